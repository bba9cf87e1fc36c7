package undone_test

import (
	"testing"

	ix "github.com/rundesk/rundesk/interactions"
	"github.com/rundesk/rundesk/internal/testkit/pgtest"
	"github.com/rundesk/rundesk/internal/testkit/slowtest"
)

func TestWorkOnAwkwardTablesComesBackExactly(t *testing.T) {
	slowtest.Skip(t)
	for _, c := range []struct {
		name, schema, work string
		options            []ix.Option
	}{
		{name: "required references both ways", schema: `
			CREATE TABLE things (id bigint PRIMARY KEY, boss_id bigint NOT NULL);
			CREATE TABLE parts (id bigint PRIMARY KEY, thing_id bigint NOT NULL REFERENCES things ON DELETE CASCADE);
			INSERT INTO things VALUES (1, 1), (2, 2); INSERT INTO parts VALUES (1, 1), (2, 2);
			ALTER TABLE things ADD FOREIGN KEY (boss_id) REFERENCES parts`, work: remove},
		{name: "a trigger that reads the parent", schema: family + `
			CREATE FUNCTION needs() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN
				IF NOT EXISTS (SELECT FROM things WHERE id = NEW.thing_id) THEN RAISE 'no thing'; END IF; RETURN NEW; END $$;
			CREATE TRIGGER needs BEFORE INSERT ON parts FOR EACH ROW EXECUTE FUNCTION needs()`, work: remove},
		{name: "a trigger that makes a child of its own", schema: family + `
			CREATE UNIQUE INDEX ON parts (thing_id);
			CREATE FUNCTION first_part() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN INSERT INTO parts VALUES (100 + NEW.id, NEW.id, NULL); RETURN NULL; END $$;
			CREATE TRIGGER first_part AFTER INSERT ON things FOR EACH ROW EXECUTE FUNCTION first_part()`, work: remove},
		{name: "a counter with an upper bound", schema: family + `
			ALTER TABLE things ADD CHECK (stock <= 10);
			CREATE FUNCTION count_parts() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN
				UPDATE things SET stock = stock + CASE TG_OP WHEN 'INSERT' THEN 1 ELSE -1 END WHERE id IN (NEW.thing_id, OLD.thing_id); RETURN NULL; END $$;
			CREATE TRIGGER count_parts AFTER INSERT OR DELETE ON parts FOR EACH ROW EXECUTE FUNCTION count_parts()`, work: "DELETE FROM parts WHERE thing_id = $id"},
		{name: "a deferred trigger that writes", schema: family + `
			CREATE TABLE events (what text);
			CREATE FUNCTION log() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN INSERT INTO events VALUES (NEW.status); RETURN NULL; END $$;
			CREATE CONSTRAINT TRIGGER log AFTER UPDATE ON things DEFERRABLE INITIALLY DEFERRED FOR EACH ROW EXECUTE FUNCTION log()`,
			work: closeAndAdd, options: []ix.Option{ix.Writes[event]()}},
		{name: "a version that a trigger raises", schema: family + `
			ALTER TABLE things ADD version integer NOT NULL DEFAULT 0;
			CREATE FUNCTION raise() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN NEW.version = OLD.version + 1; RETURN NEW; END $$;
			CREATE TRIGGER raise BEFORE UPDATE ON things FOR EACH ROW EXECUTE FUNCTION raise()`,
			work: closeAndAdd, options: []ix.Option{ix.Stamp[thing]("version")}},
		{name: "a rule", schema: family + "CREATE RULE also AS ON INSERT TO things DO ALSO NOTIFY things", work: remove},
		{name: "a table that inherits", schema: `
			CREATE TABLE things (id bigint PRIMARY KEY, status text); CREATE TABLE heirs (more json) INHERITS (things);
			INSERT INTO things VALUES (1, 'a'); INSERT INTO heirs VALUES (2, 'b', 'null'), (3, 'c', NULL)`,
			work: "UPDATE things SET status = 'x'; DELETE FROM things WHERE id = $id AND id <> 3"},
		{name: "rows that are all alike", schema: family + "CREATE TABLE events (what json); INSERT INTO events VALUES ('1'), ('1'), ('1'), (NULL), (NULL)",
			work:    "DELETE FROM events WHERE ctid = (SELECT min(ctid) FROM events); INSERT INTO events VALUES ('2'), ('2'); UPDATE events SET what = '3' WHERE what IS NULL",
			options: []ix.Option{ix.Writes[event]()}},
		{name: "names that need quotes", schema: family + `
			CREATE SCHEMA "Odd one"; CREATE TABLE "t ""x""" ("t" bigint REFERENCES things ON DELETE CASCADE, "v" text, "c0" text, "Key, 1" text PRIMARY KEY);
			INSERT INTO "t ""x""" SELECT id, 'v', NULL, repeat('k', 200) || id FROM things`, work: remove},
		{name: "a booking moved under an exclusion constraint", schema: family + `
			CREATE TABLE events (id bigint PRIMARY KEY, during int4range, EXCLUDE USING gist (during WITH &&));
			INSERT INTO events SELECT id, int4range(id::int * 10, id::int * 10 + 5) FROM things`,
			work:    "DELETE FROM events WHERE id = $id; INSERT INTO events VALUES (10 + $id, int4range($id * 10 + 1, $id * 10 + 6))",
			options: []ix.Option{ix.Writes[event]()}},
		{name: "work that changes how values are written", schema: family + `
			ALTER TABLE things ADD f float8 DEFAULT 0.1::float8 + 0.2, ADD at timestamptz DEFAULT '2026-02-03 04:05+00', ADD span interval DEFAULT '-1 day +2 hours', ADD b bytea DEFAULT 'a'`,
			work: `SET LOCAL extra_float_digits = 0; SET LOCAL DateStyle = 'SQL, DMY'; SET LOCAL TimeZone = 'Asia/Kolkata'; SET LOCAL IntervalStyle = sql_standard;
				SET LOCAL bytea_output = escape; DELETE FROM things WHERE id = $id; SET LOCAL DateStyle = ISO`},
		{name: "all or nothing", schema: family, work: closeAndAdd, options: []ix.Option{ix.OnFailure(ix.Transactional), ix.MaxChunk(2)}},
	} {
		t.Run(c.name, func(t *testing.T) {
			t.Parallel()
			newDesk(t, c.schema, things(perRecord(c.work, c.options...))).roundTrip()
		})
	}
}

func TestWorkIsUndoneBehindAPooler(t *testing.T) {
	t.Parallel()
	url := pgtest.URL(t)
	if err := pgtest.Open(t, url).Exec(family).Error; err != nil {
		t.Fatal(err)
	}
	openDesk(t, pgtest.Bouncer(t, url, 4), things(perRecord(remove))).roundTrip()
}

func TestAnUndoCopesWithColumnsThatHaveChangedSince(t *testing.T) {
	slowtest.Skip(t)
	const all = "SELECT string_agg(things::text, ' ' ORDER BY id) FROM things WHERE id < 3"
	const work = "UPDATE things SET status = 'closed', stock = 0 WHERE id = $id; DELETE FROM things WHERE id = $id AND id = 2"
	for _, c := range []struct{ name, migration, want string }{
		{"added", "ALTER TABLE things ADD colour text NOT NULL DEFAULT 'red'", "(1,open,,10,red) (2,open,,10,red)"},
		{"dropped", "ALTER TABLE things DROP status", "(1,,10) (2,,10)"},
		{"renamed", "ALTER TABLE things RENAME status TO state", "(1,open,,10) (2,open,,10)"},
		{"of a new type", "ALTER TABLE things ALTER stock TYPE numeric(6, 2)", "(1,open,,10.00) (2,open,,10.00)"},
		{"in a renamed table", "ALTER TABLE parts RENAME TO pieces", "(1,open,,10) (2,open,,10)"},
	} {
		t.Run(c.name, func(t *testing.T) {
			t.Parallel()
			d := newDesk(t, family, things(perRecord(work)))
			run := d.complete()
			d.exec(c.migration)
			d.expectLeft(run, nil)
			d.expect(all, c.want)
		})
	}
}

func TestAUnitThatWillNotSettleIsLeft(t *testing.T) {
	t.Parallel()
	d := newDesk(t, family+`
		CREATE FUNCTION keep() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN IF OLD.id = 2 AND OLD.status = 'closed' THEN NEW.status = OLD.status; END IF; RETURN NEW; END $$;
		CREATE TRIGGER keep BEFORE UPDATE ON things FOR EACH ROW EXECUTE FUNCTION keep()`, things(perRecord(closeAndAdd)))
	d.expectLeft(d.complete(), map[string]string{"2": "a trigger or a rule keeps changing “Status”"})
	d.expect("SELECT string_agg(id::text, ' ' ORDER BY id) FROM parts", "1 2 3 12")
}

func TestAnUndoSetsStampsToItsOwnTime(t *testing.T) {
	t.Parallel()
	d := newDesk(t, family+"ALTER TABLE things ADD updated_at timestamptz DEFAULT '2001-01-01'",
		things(perRecord("UPDATE things SET status = 'closed', updated_at = '2002-01-01' WHERE id = $id")))
	run := d.complete()
	d.exec("UPDATE things SET updated_at = '2003-01-01'")
	d.expectLeft(run, nil)
	d.expect("SELECT count(*) FROM things WHERE status = 'open' AND updated_at > now() - interval '1 hour'", "3")
}
