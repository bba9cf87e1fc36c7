package undone_test

import (
	"context"
	"fmt"
	"net/url"
	"strings"
	"testing"
	"time"

	"github.com/google/uuid"
	"github.com/jackc/pgx/v5/pgconn"

	"github.com/rundesk/rundesk"
	ix "github.com/rundesk/rundesk/interactions"
	"github.com/rundesk/rundesk/interactions/interactiontest"
	"github.com/rundesk/rundesk/internal/testkit/await"
	"github.com/rundesk/rundesk/internal/testkit/pgtest"
	"github.com/rundesk/rundesk/internal/testkit/slowtest"
)

// refusal runs the action on every thing, and returns why it was refused or stopped.
func (d *desk) refusal(meanwhile func()) string {
	d.t.Helper()
	defer d.complaints.take()
	run, err := d.Submit(interactiontest.Call{Action: "things.work", All: true, Meanwhile: meanwhile})
	if err != nil {
		return err.Error()
	}
	return run.Error
}

const withEvents = family + "CREATE TABLE events (what text); INSERT INTO events VALUES ('first');"

const logsUpdates = `
	CREATE FUNCTION log() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN INSERT INTO events VALUES (NEW.status); RETURN NULL; END $$;
	CREATE TRIGGER log AFTER UPDATE ON things FOR EACH ROW EXECUTE FUNCTION log();`

func TestWorkThatCouldNotBeUndoneIsRefusedAndChangesNothing(t *testing.T) {
	slowtest.Skip(t)
	for _, c := range []struct {
		name, schema, work, then, cause string
		options                         []ix.Option
	}{
		{name: "an undeclared table", work: "INSERT INTO events VALUES ('x')", cause: "It wrote to the table events, which it does not declare. Give its model to ix.Writes"},
		{name: "one that a trigger writes", schema: logsUpdates, cause: "the table events"},
		{name: "a truncate", work: "TRUNCATE notes", cause: "truncated or altered the table notes"},
		{name: "a reset", work: "SET LOCAL rundesk.journal = ''; DELETE FROM parts", cause: "reset the setting rundesk.journal"},
		{name: "triggers that the work disables for a time", cause: "It disabled the trigger rundesk_journal on the table parts",
			work: "ALTER TABLE parts DISABLE TRIGGER USER; UPDATE parts SET code = NULL; ALTER TABLE parts ENABLE TRIGGER USER"},
		{name: "a trigger that is gone", then: "DROP TRIGGER rundesk_journal ON notes", cause: "The table public.notes lacks the trigger rundesk_journal. Run the command “migrate”"},
		{name: "a trigger that is disabled", then: "ALTER TABLE parts DISABLE TRIGGER rundesk_journal", cause: "on the table public.parts is disabled"},
		{name: "one disabled in a partition", schema: "CREATE TABLE links (id bigint) PARTITION BY LIST (id); CREATE TABLE links_0 PARTITION OF links DEFAULT",
			options: []ix.Option{ix.Writes[link]()}, then: "ALTER TABLE links_0 DISABLE TRIGGER rundesk_journal", cause: "on the table public.links is disabled"},
		{name: "a new table that cascades", then: "CREATE TABLE tags (thing_id bigint REFERENCES things ON DELETE SET NULL)", cause: "public.tags lacks the trigger"},
		{name: "a view", schema: "CREATE VIEW links AS TABLE notes", options: []ix.Option{ix.Writes[link]()}, cause: "is a view or a foreign table"},
		{name: "a counter of text", options: []ix.Option{ix.Counter[thing]("status")}, cause: "must be an integer or a numeric"},
		{name: "a stamp that is no column", options: []ix.Option{ix.Stamp[thing]("edited")}, cause: "has no column “edited”"},
		{name: "a deferred trigger in an all-or-nothing run", options: []ix.Option{ix.Writes[event](), ix.OnFailure(ix.Transactional)}, cause: "A deferred trigger wrote to the table public.events",
			schema: strings.Replace(logsUpdates, "TRIGGER log AFTER UPDATE ON things", "CONSTRAINT TRIGGER log AFTER UPDATE ON things INITIALLY DEFERRED", 1)},
	} {
		t.Run(c.name, func(t *testing.T) {
			t.Parallel()
			d := newDesk(t, withEvents+c.schema, things(perRecord(closeAndAdd+";"+c.work, c.options...)))
			before := d.dump()
			// Once the run is stored, so that it is the worker that must notice.
			if got := d.refusal(func() { d.exec("SELECT;" + c.then) }); !strings.Contains(got, c.cause) {
				t.Errorf("it ended with %q, want %q", got, c.cause)
			}
			if got := d.refusal(nil); !strings.Contains(got, c.cause) {
				t.Errorf("asked again, it ended with %q, want %q", got, c.cause)
			}
			d.expectDump(before)
		})
	}
}

func TestAWriteToAForeignTableIsRefusedAndRolledBackThere(t *testing.T) {
	t.Parallel()
	d := newDesk(t, withEvents, things(perRecord(closeAndAdd+"; INSERT INTO far VALUES ('x')")))
	own, err := pgconn.ParseConfig(d.url)
	if err != nil {
		t.Fatal(err)
	}
	// The foreign table leads back to this database's events.
	d.exec(fmt.Sprintf(`
		CREATE EXTENSION postgres_fdw;
		CREATE SERVER own FOREIGN DATA WRAPPER postgres_fdw OPTIONS (host '%s', port '%d', dbname '%s');
		CREATE USER MAPPING FOR CURRENT_USER SERVER own OPTIONS (user '%s', password '%s');
		CREATE FOREIGN TABLE far (what text) SERVER own OPTIONS (table_name 'events')`, own.Host, own.Port, own.Database, own.User, own.Password))
	before := d.dump()
	if got := d.refusal(nil); !strings.Contains(got, "It wrote to the foreign table far") {
		t.Errorf("it ended with %q", got)
	}
	d.expectDump(before)
}

func TestATableThatIsLeftIsWrittenAndNotTakenBack(t *testing.T) {
	t.Parallel()
	d := newDesk(t, withEvents+logsUpdates, things(perRecord(closeAndAdd, ix.Leaves("events", "notes"))))
	d.expectLeft(d.complete(), nil)
	d.expect("SELECT string_agg(what, ' ' ORDER BY what) FROM events", "closed closed closed first open open open")
	d.expect("SELECT string_agg(tgrelid::regclass::text, ' ' ORDER BY tgrelid) FROM pg_trigger WHERE tgname = 'rundesk_journal'", "things parts")
}

func TestAnUndoWhoseTriggersWriteAnUndeclaredTableIsStopped(t *testing.T) {
	t.Parallel()
	d := newDesk(t, withEvents, things(perRecord(closeAndAdd)))
	run := d.complete()
	d.exec(logsUpdates)
	after := d.dump()
	if got := d.undoRefusal(run); !strings.Contains(got, "the table events") {
		t.Errorf("the undo ended with %q", got)
	}
	d.expectDump(after)
}

// undoRefusal is refusal for an undo.
func (d *desk) undoRefusal(run *interactiontest.Run) string {
	d.t.Helper()
	defer d.complaints.take()
	undo, err := d.Undo(run, interactiontest.Call{})
	if err != nil {
		return err.Error()
	}
	return undo.Error
}

// The backend's counters still hold the writes of its earlier transactions.
func TestAStatementThatWritesNoRowIsNoWrite(t *testing.T) {
	t.Parallel()
	resource := things(perRecord(closeAndAdd + "; DELETE FROM events WHERE FALSE"))
	resource.Bulk = append(resource.Bulk, ix.Action[thing]{Name: "log", Allow: anyone, Do: ix.Async(ix.PerRecord("log",
		func(_ context.Context, r *plainRun, _ *thing) error {
			return r.DB.Exec("INSERT INTO events VALUES ('x')").Error
		}))})
	d := newDesk(t, withEvents, resource)
	if _, err := d.Submit(interactiontest.Call{Action: "things.log", All: true}); err != nil {
		t.Fatal(err)
	}
	d.roundTrip()
}

func newApp(t *testing.T, url string, resource ix.Registration) *rundesk.App {
	t.Helper()
	portal := ix.Portal{Name: "office", Path: "/office", Allow: anyone, Resources: []ix.Registration{resource}}
	app, err := rundesk.New(t.Context(), rundesk.Config{DatabaseURL: url, Portals: []ix.Portal{portal}, KeepRuns: time.Hour})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = app.Close() })
	return app
}

const journalTriggers = "SELECT count(*) FROM pg_trigger WHERE tgname = 'rundesk_journal'"

func TestTriggersRecordNothingOfTheApplicationsAndGoWithTheDeclaration(t *testing.T) {
	t.Parallel()
	d := newDesk(t, family, things(perRecord(closeAndAdd)))
	d.complete()
	d.exec("DELETE FROM things")
	d.expect("SELECT count(*) FROM rundesk.journal_staging", "0")
	d.expect(journalTriggers, "3")
	openDesk(t, d.url, things(ix.Delete[thing](anyone).Do))
	d.expect(journalTriggers, "0")
}

func TestMigratingDoesNotQueueWritersBehindALongTransaction(t *testing.T) {
	t.Parallel()
	d := newDesk(t, family, things(ix.Delete[thing](anyone).Do))
	long := d.DB.Begin()
	defer long.Rollback()
	if err := long.Exec("UPDATE things SET stock = 1 WHERE id = 1").Error; err != nil {
		t.Fatal(err)
	}
	app := newApp(t, d.url, things(perRecord(closeAndAdd)))
	migrated := make(chan error, 1)
	go func() { migrated <- app.Migrate(t.Context()) }()
	await.Until(t, "the migration waits for the table", func() bool {
		return d.text("SELECT count(*) FROM pg_locks WHERE relation = 'things'::regclass AND NOT granted") != "0"
	})
	// Behind a CREATE TRIGGER that went on waiting, this would not end while the long transaction is open.
	d.exec("UPDATE things SET stock = 2 WHERE id = 2")
	long.Rollback()
	if err := <-migrated; err != nil {
		t.Fatal(err)
	}
	d.expect(journalTriggers, "3")
}

func TestARoleThatMayNotCreateTheTriggerStartsAndIsToldWhoMust(t *testing.T) {
	t.Parallel()
	owner := pgtest.EmptyURL(t)
	role := "app_" + strings.ReplaceAll(uuid.NewString(), "-", "")
	err := pgtest.Open(t, owner).Exec(family + strings.ReplaceAll(`
		CREATE ROLE $role LOGIN; CREATE SCHEMA rundesk AUTHORIZATION $role; GRANT SELECT, INSERT, UPDATE, DELETE ON ALL TABLES IN SCHEMA public TO $role`, "$role", role)).Error
	if err != nil {
		t.Fatal(err)
	}
	d := openDesk(t, asRole(t, owner, role), things(perRecord(closeAndAdd)))
	if got := d.refusal(nil); !strings.Contains(got, "this role has no privilege to create it") {
		t.Errorf("it ended with %q", got)
	}
}

func asRole(t *testing.T, databaseURL, role string) string {
	t.Helper()
	parsed, err := url.Parse(databaseURL)
	if err != nil {
		t.Fatal(err)
	}
	query := parsed.Query()
	query.Set("options", "-crole="+role)
	parsed.RawQuery = query.Encode()
	return parsed.String()
}

func TestWithoutTrackCountsWorkIsRefused(t *testing.T) {
	t.Parallel()
	databaseURL := pgtest.URL(t)
	err := pgtest.Open(t, databaseURL).Exec(family + "DO $$ BEGIN EXECUTE format('ALTER DATABASE %I SET track_counts = off', current_database()); END $$").Error
	if err != nil {
		t.Fatal(err)
	}
	if got := openDesk(t, databaseURL, things(perRecord(closeAndAdd))).refusal(nil); !strings.Contains(got, "track_counts is off") {
		t.Errorf("it ended with %q", got)
	}
}

func TestRowsAreDeletedOnceTheTimeToUndoHasEnded(t *testing.T) {
	t.Parallel()
	resource := things(perRecord("UPDATE things SET stock = stock + 1"))
	d := newDesk(t, family, resource)
	expired := d.complete()
	d.expectLeft(expired, nil)
	fresh := d.complete()
	d.exec("UPDATE rundesk.runs SET undo_for_ms = 1 WHERE id = '" + expired.ID + "'")
	ctx, stop := context.WithCancel(t.Context())
	stopped := make(chan error, 1)
	app := newApp(t, d.url, resource)
	go func() { stopped <- app.Work(ctx) }()
	await.Until(t, "the sweep has passed", func() bool { return d.text("SELECT count(*) FROM rundesk.journal_counts WHERE NOT rows_kept") == "2" })
	stop()
	if err := <-stopped; err != nil {
		t.Fatal(err)
	}
	d.expect("SELECT string_agg(DISTINCT run_id::text, ' ') FROM (SELECT run_id FROM rundesk.run_changes UNION SELECT run_id FROM rundesk.journal_rows) AS kept", fresh.ID)
	// Each of three rows was changed three times, in more than one chunk.
	d.expect("SELECT string_agg(DISTINCT concat_ws(' ', added, changed, deleted), ', ') FROM rundesk.journal_counts", "0 3 0")
}
