package release_test

import (
	"context"
	"flag"
	"net/url"
	"os"
	"os/exec"
	"regexp"
	"testing"

	"github.com/rundesk/rundesk"
	"github.com/rundesk/rundesk/internal/store/accounts"
	"github.com/rundesk/rundesk/internal/testkit/await"
	"github.com/rundesk/rundesk/internal/testkit/pgtest"
	"github.com/rundesk/rundesk/internal/testkit/webtest"
)

var writeFixture = flag.Bool("write-fixture", false, "write the fixture of a schema version that has none; needs pg_dump")

func TestThisSchemaHasAFixture(t *testing.T) {
	database := pgtest.EmptyURL(t)
	l := openLibrary(t, database)
	path := "testdata/schema-" + l.text("SELECT max(version_id) FROM rundesk.migrations") + ".sql"
	if _, err := os.Stat(path); err == nil {
		return
	} else if !*writeFixture {
		t.Fatalf("%v: run go test ./internal/release -write-fixture", err)
	}
	l.fill()
	dump, err := exec.Command("pg_dump", "--no-owner", "--no-privileges", "--rows-per-insert=200", database).Output()
	l.must(err)
	// Comments, psql's own commands, and settings that not every version has.
	dump = regexp.MustCompile(`(?m)^(--.*|\\\w+ .*|SET transaction_timeout.*|)\n`).ReplaceAll(dump, nil)
	l.must(os.WriteFile(path, dump, 0o600))
}

// fill leaves runs in every state, with two of them in a worker's hands.
func (l *library) fill() {
	t, ctx := l.t, l.t.Context()
	l.must(l.db.Exec(`CREATE TABLE notes (name text PRIMARY KEY, value text);
		CREATE TABLE books AS SELECT n::bigint AS id, 1::bigint AS tenant_id, 'Book ' || n AS title, 0 AS stamps FROM generate_series(1, 99) AS n;
		ALTER TABLE books ADD PRIMARY KEY (id)`).Error)
	note := func(name, value string) { l.must(l.db.Exec("INSERT INTO notes VALUES (?, ?)", name, value).Error) }
	_, err := l.app.SaveTenant(ctx, "town", "Town")
	l.must(err)
	l.must(l.app.SaveUser(ctx, rundesk.User{Email: clerk, Name: "Clerk", Password: password, Roles: map[string]string{"town": "clerk"}}))
	l.must(l.app.SaveUser(ctx, rundesk.User{Email: admin, Name: "Admin", Password: password, Admin: true}))
	actor, err := accounts.Store{DB: l.db}.ActorByEmail(ctx, clerk, "town")
	l.must(err)
	token, err := accounts.Store{DB: l.db}.CreateToken(ctx, actor, "fixture", nil)
	l.must(err)
	note("token", token)

	v := webtest.SignIn(t, l.url, clerk, password)
	noted := func(name string, submitted *webtest.Page) *webtest.Page {
		note(name, submitted.Location())
		return submitted.Follow()
	}
	start := func(name, action string, input url.Values, ids ...string) *webtest.Page {
		return noted(name, v.Post("/t/town/books/actions/"+action+"/select", url.Values{"ids": ids}).Follow().Submit(input))
	}
	reached, leave := make(chan int64, 1), make(chan struct{})
	l.before = func(ctx context.Context, id int64) error {
		if id == 42 || id == 52 || id == 62 {
			reached <- id
			select {
			case <-leave:
			case <-ctx.Done():
			}
		}
		return ctx.Err()
	}
	start("cancelled", "stamp", nil, "21").Confirm("Cancel…").Want(303)
	expired := start("expired", "stamp", nil, "95")
	l.must(l.db.Exec("UPDATE rundesk.runs SET expires_at = now() WHERE state = 'pending'").Error)
	l.work()
	expired.Ends("Expired")
	start("completed", "retitle", nil, "1", "2").Ends("Completed")
	start("export", "export", nil, "1", "2").Ends("Completed")
	start("with errors", "stamp", nil, "8", "9").Ends("Completed with errors")
	start("failed", "stamp-or-halt", nil, "18", "19", "20").Ends("Failed")
	start("approval", "stamp-if-approved", nil, "91")

	paused := start("paused", "stamp", nil, "41", "42", "43")
	await.Receive(t, "the second book", reached)
	paused.Reload().Press("Pause", nil).Want(303)
	leave <- struct{}{}
	paused.Until("#outcome", "Paused")
	start("running", "stamp", nil, "51", "52", "53")
	await.Receive(t, "the second book", reached)
	start("calling", "send", nil, "61", "62", "63")
	await.Receive(t, "the second call", reached)

	// The worker must leave these two waiting.
	l.must(l.db.Exec(`CREATE FUNCTION hold() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN NEW.scheduled_at = now() + interval ''50 s''; RETURN NEW; END';
		CREATE TRIGGER hold BEFORE INSERT ON rundesk.river_job FOR EACH ROW EXECUTE FUNCTION hold()`).Error)
	start("pending", "stamp", url.Values{"by": {"5"}, "word": {"a stored secret"}}, "71", "72")
	noted("import", v.Get("/t/town/books").Click("Import").Upload(nil, webtest.TextFile("file", "books.csv", "book\n81\n82\n")).Submit(nil))
	l.must(l.db.Exec("DROP FUNCTION hold CASCADE").Error)
	note("written", l.text("SELECT now()::text"))
}
