package scaffold

import (
	"crypto/rand"
	"flag"
	"go/format"
	"net/url"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/rundesk/rundesk/internal/testkit/pgtest"
)

var update = flag.Bool("update", false, "rewrite the expected files in testdata/shop")

func TestAnOrdinarySchemaGivesTheExpectedFiles(t *testing.T) {
	t.Parallel()
	w := scaffoldOf(t, databaseWith(t, readFile(t, "testdata/shop.sql")))
	w.reports("Wrote a back office for 7 tables and 1 view")
	w.has("main.go", `Name: "admin", Path: "/admin", Allow: ix.Admins`,
		"customers, orderItems, orders, products, productTags, returns, tags, ordersByDay, ix.Runs(),")
	// main.go has the database's name, which is new each time.
	for _, name := range slices.DeleteFunc(fileNames(w.folder, "*.go"), func(name string) bool { return name == "main.go" }) {
		got := readFile(t, w.folder, name)
		if *update {
			writeFile(t, "testdata/shop", name+".txt", got)
		}
		if diff := cmp.Diff(readFile(t, "testdata/shop", name+".txt"), got); diff != "" {
			t.Errorf("%s has changed; to accept that, run with -update:\n%s", name, diff)
		}
	}
}

func TestAnAwkwardSchema(t *testing.T) {
	t.Parallel()
	database := pgtest.URL(t)
	execute(t, database, readFile(t, "testdata/awkward.sql"))
	program := scaffoldOf(t, database)
	about := func(name string, test func(w written)) {
		t.Run(name, func(t *testing.T) { test(written{t, program.folder, program.report}) })
	}

	about("types", func(w written) {
		w.has("every_type.go", "Big *int64", "Exact *decimal.Decimal", "Day *time.Time `gorm:\"type:date\"`", "Amount int32",
			"Cash *string `gorm:\"type:money\"`", "Moods *string `gorm:\"type:mood[]\"`", "Doubled *int32 `gorm:\"->\"`",
			`{Name: "feeling", Multiple: true}`, `"words"`)
		w.lacks("every_type.go", "Picture", "Words")
		w.has("limits.go", "Ratio *string", "ValidUntil *string", "Since *string", "EndsAt *string", "Finite *decimal.Decimal")
		w.has("stamps.go", "CreatedAt *int64 `gorm:\"autoCreateTime:false\"`", "DeletedAt *bool")
		w.has("soft.go", "DeletedAt *time.Time", `{Name: "deleted_at", Empty: true}`, "return orEmpty(s.Name)")
		w.has("outer_joined.go", "Amount *int32")
		w.reports("every_type.picture: a page cannot show bytea", "limits.ratio: it is a string, since decimal.Decimal cannot hold")
	})
	about("names", func(w written) {
		w.has("users.go", `return "users"`, `Name: "users"`)
		w.has("users_2.go", `return "Users"`, `Name: "users-2"`)
		w.lacks("user.go", "Label:")
		w.has("billing_users.go", `return "billing.users"`, `Name: "billing-users"`, `Link: "users"`)
		w.has("order_items.go", `return "Old Stuff.Order Items"`, "ItemID int32 `gorm:\"column:ItemID;", "ItemID2 *int32", "TableNameValue *string",
			"X名前 *string", `"gorm:\"column:back`+"`"+`tick\""`)
		w.has("public_runs.go", `Name: "public-runs"`)
		w.has("main_resource.go", "var mains =")
		w.has("ab_test_resource.go", `Name: "ab-test"`)
		w.has("on_linux_resource.go", `Name: "on-linux"`)
		w.has("bucher.go", `Label: "Bücher"`)
		w.has("table_2024.go", `Label: "2024"`)
		w.has("filters.go", `Filters: []ix.Filter{{Name: "kind", Choices: ix.Choices("it's", "a\", \"b", "x, y"), Multiple: true}}`)
		w.reports("runs: it is at /admin/public-runs", "dotted.table, two lines: a name cannot have", `Order Items.quo"te`)
	})
	about("keys", func(w written) {
		w.has("countries.go", "struct { Code string `gorm:\"primaryKey\"` ID *int32 Name")
		w.has("devices.go", `{ {Name: "name", Sort: true}`, `{Name: "id", DetailOnly: true}`)
		w.has("readings.go", "struct { Day time.Time `gorm:\"primaryKey;type:date\"` Place string `gorm:\"primaryKey\"` At")
		w.has("visits.go", `Title: func(v *Visit) string { return fmt.Sprint("Visit ", v.VisitNo) }`)
		w.lacks("readings.go", "Title:")
		for _, file := range []string{"log_lines.go", "partly_unique.go", "hosts.go", "api_keys.go", "capitals.go", "filled.go"} {
			w.has(file, "Keyless: true")
		}
		w.reports("hosts: its key has address, and Rundesk cannot use that inet in a key", "api_keys: its key has key, which is left out")
	})
	about("relations", func(w written) {
		w.has("tickets.go", `{Name: "team_id", Link: "teams"`, `{Name: "owner_id", Link: "users"`, `{Resource: "users", Column: "author_id"}`)
		w.lacks("tickets.go", `Column: "owner_id"`, "Through")
		w.has("teams.go", `{Resource: "teams", Column: "parent_id"}`, `{Resource: "users", Through: "teams-users"}`)
		w.has("users.go", `{Resource: "tickets", Through: "watchers"}`)
		w.lacks("users.go", `Through: "follows"`)
		w.has("events.go", `Parents: []ix.Parent{{Resource: "users", Column: "user_id"}}`)
		w.has("event_notes.go", `{Name: "event_at,event_id", Label: "Event", Link: "events"}`)
		w.reports("tickets (mail) to users: it does not refer to that table's key", "tickets (host) to hosts: that table has no record pages",
			"tickets under users through watchers: it is already listed there")
	})
	about("secrets", func(w written) {
		w.has("users.go", "// Left out as secret: password_hash, apiKey.", "TokenCount")
		w.lacks("users.go", "PasswordHash", `"password_hash"`, `"apiKey"`)
		w.lacks("key_uses.go", "Used")
		w.lacks("all_keys_in_use.go", "Key *string")
		w.reports("users.password_hash", "user_names.password_hash", "user_names: it reads users.apiKey")
	})
	about("what is left out", func(w written) {
		w.reports("the schema rundesk: it is Rundesk's own", "3 partitions of events", "1 partition of cities", "no_columns: it has no columns",
			"goose_db_version, schema_migrations: it is a migration tool's", "owned: it belongs to the extension hstore",
			"remote: it is a foreign table", "unfilled: it cannot be read until REFRESH", "on_unfilled: reading it failed",
			"only_secrets: none of its columns can be shown")
		w.lacks("main.go", "river", "eventsOld", "unfilled", "Migrations", "owned", "remote")
	})
	about("comments stay comments", func(w written) {
		w.has("main_resource.go", `// Name: +build ignore } var _ = panic("out")`)
		for _, name := range fileNames(w.folder, "*.go") {
			source := readFile(w.t, w.folder, name)
			if formatted, err := format.Source([]byte(source)); err != nil || string(formatted) != source {
				w.t.Errorf("%s is not as gofmt has it: %v", name, err)
			}
			for line := range strings.Lines(source) {
				if strings.Contains(line, "panic") && !strings.HasPrefix(strings.TrimSpace(line), "// ") || strings.HasPrefix(line, "//go:") {
					w.t.Errorf("%s has the line %q", name, line)
				}
			}
		}
	})
	about("nothing is written to the database", func(w written) {
		w.reports("writing: reading it failed")
		var used bool
		must(w.t, pgtest.Open(w.t, database).Raw("SELECT is_called FROM counter").Scan(&used).Error)
		if used {
			w.t.Error("reading the view moved its sequence")
		}
	})
}

func TestALargeTableIsSortedOnlyByItsIndexes(t *testing.T) {
	t.Parallel()
	w := scaffoldOf(t, databaseWith(t, `CREATE TABLE items (id integer PRIMARY KEY, name text, city text, weight real);
		CREATE INDEX ON items (weight);
		UPDATE pg_class SET reltuples = 1e6 WHERE relname = 'items'`))
	w.has("items.go", `{Name: "name"},`, `{Name: "weight", Sort: true}`, `Search: []string{"id", "name"},`)
	w.lacks("items.go", "Order:")
}

func TestASlowViewIsKeptAndReported(t *testing.T) {
	t.Parallel()
	w := scaffoldOf(t, databaseWith(t, "CREATE VIEW slow AS SELECT 1 AS n FROM pg_sleep(30); CREATE VIEW then_quick AS SELECT 1 AS n"))
	w.has("main.go", "slow, thenQuick,")
	w.reports("slow: reading its first rows took too long")
}

func TestTablesThatTheRoleCannotReadAreLeftOut(t *testing.T) {
	t.Parallel()
	role := "reader_" + strings.ToLower(rand.Text())
	database := databaseWith(t, strings.ReplaceAll(`CREATE ROLE reader LOGIN PASSWORD 'hunter2';
		CREATE TABLE closed (id integer PRIMARY KEY);
		CREATE TABLE half (id integer PRIMARY KEY, pay integer);
		CREATE TABLE open (id integer PRIMARY KEY, closed_id integer REFERENCES closed);
		ALTER TABLE open ENABLE ROW LEVEL SECURITY;
		CREATE SCHEMA private;
		CREATE TABLE private.notes (id integer PRIMARY KEY);
		GRANT SELECT ON open, private.notes TO reader;
		GRANT SELECT (id) ON half TO reader`, "reader", role))
	asReader, err := url.Parse(database)
	must(t, err)
	asReader.User = url.UserPassword(role, "hunter2")

	w := scaffoldOf(t, asReader.String())
	w.reports("for 1 table and 0 views", "closed, half, private.notes: this role may not read all of it",
		"open (closed_id) to closed: that table has no resource", "open: row-level security",
		"this role: it may not create the schema rundesk", role+":PASSWORD@")
	wantNone(t, w.report, "hunter2")
	for _, name := range fileNames(w.folder, "*") {
		w.lacks(name, "hunter2")
	}
}

func TestTheSchemaFlagNarrowsWhatIsRead(t *testing.T) {
	t.Parallel()
	database := databaseWith(t, "CREATE SCHEMA a; CREATE TABLE a.notes (id integer PRIMARY KEY); CREATE TABLE notes (id integer PRIMARY KEY)")
	w := scaffoldOf(t, database, "--schema", "a")
	w.reports("for 1 table and")
	w.has("notes.go", `return "a.notes"`, `Name: "notes"`)

	_, err := rundesk(t, "scaffold", "--database-url", database, "--out", t.TempDir(), "--schema", "a,b")
	wantError(t, err, `no table or view in a schema named "b"`)
}

func TestADatabaseWithNothingToShowIsAnError(t *testing.T) {
	t.Parallel()
	folder := t.TempDir()
	report, err := rundesk(t, "scaffold", "--database-url", pgtest.URL(t), "--out", folder)
	wantError(t, err, "has no table or view to show")
	wantPhrases(t, report, "the schema rundesk")
	if left := fileNames(folder, "*"); len(left) > 0 {
		t.Errorf("it wrote %q", left)
	}
}
