package cascade_test

import (
	"fmt"
	"os"
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/uuid"
	"gorm.io/gorm"
	"gorm.io/gorm/schema"

	"github.com/rundesk/rundesk/internal/store/cascade"
	"github.com/rundesk/rundesk/internal/store/records"
	"github.com/rundesk/rundesk/internal/testkit/pgtest"
	"github.com/rundesk/rundesk/internal/testkit/slowtest"
)

func TestMain(m *testing.M) { os.Exit(pgtest.Main(m)) }

type thing struct{ ID int64 }

const things = "CREATE TABLE things (id bigint PRIMARY KEY); INSERT INTO things VALUES (1), (2), (3);"

var ample = cascade.Limits{Rows: 1000, Statement: time.Minute, Total: time.Minute}

func open(t *testing.T, statements string) *gorm.DB {
	t.Helper()
	db := pgtest.Open(t, pgtest.EmptyURL(t))
	must(t, db.Exec(statements).Error)
	return db
}

// wantEffects counts a delete of the things 1 and 2. A count that is not exact ends in a plus.
func wantEffects(t *testing.T, db *gorm.DB, partial bool, limits cascade.Limits, want ...string) {
	t.Helper()
	table, err := records.Parse(reflect.TypeFor[thing](), schema.NamingStrategy{})
	must(t, err)
	effects, err := cascade.Count(db, table, cascade.Targets{Set: table.All, Keys: []string{"1", "2"}, Partial: partial}, limits)
	must(t, err)
	var got []string
	for _, e := range effects {
		got = append(got, fmt.Sprintf("%s %s%s %d%s", e.Rule, e.Table, strings.Join(append([]string{""}, e.Columns...), "."), e.Rows, map[bool]string{false: "+"}[e.Exact]))
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("the effects (-want +got):\n%s", diff)
	}
}

func TestCount(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		schema string
		want   []string
	}{
		"a diamond counts its bottom once, and what goes is neither cleared nor in the way": {things + `
			CREATE TABLE lefts (id int PRIMARY KEY REFERENCES things ON DELETE CASCADE); INSERT INTO lefts TABLE things;
			CREATE TABLE rights (id int PRIMARY KEY REFERENCES things ON DELETE CASCADE); INSERT INTO rights TABLE things;
			CREATE TABLE bottoms (l int REFERENCES lefts ON DELETE CASCADE, r int REFERENCES rights ON DELETE CASCADE, a int REFERENCES things, b int REFERENCES things ON DELETE SET NULL);
			INSERT INTO bottoms VALUES (1, 2, 1, 1), (1, 3, 1, 1), (3, 3, NULL, 2)`,
			[]string{"clears bottoms.b 1", "deletes bottoms 2", "deletes lefts 2", "deletes rights 2"}},
		"a cycle through two tables": {things + `
			CREATE TABLE teams (id int PRIMARY KEY, owner int REFERENCES things ON DELETE CASCADE); INSERT INTO teams VALUES (1, 1), (3, 3);
			ALTER TABLE things ADD team int REFERENCES teams ON DELETE CASCADE; UPDATE things SET team = 3; UPDATE things SET team = 1 WHERE id = 3`,
			[]string{"deletes teams 2", "deletes things 1"}},
		"two keys in the way on one row": {things + `CREATE TABLE pairs (a int REFERENCES things, b int REFERENCES things ON DELETE RESTRICT); INSERT INTO pairs VALUES (1, 2), (3, 3)`,
			[]string{"blocks pairs 1"}},
		"keys of two columns, to a key that is not the primary one, under odd names": {things + `
			ALTER TABLE things ADD "Zone ?" text DEFAULT 'a', ADD UNIQUE ("Zone ?", id); CREATE SCHEMA other;
			CREATE TABLE other."A @b" (z text, n int DEFAULT 3, FOREIGN KEY (z, n) REFERENCES things ("Zone ?", id) ON DELETE SET DEFAULT);
			INSERT INTO other."A @b" VALUES ('a', 1), (NULL, 1), ('a', 3)`,
			[]string{"resets other.A @b.z.n 1"}},
		"keys on some partitions only": {things + `
			CREATE TABLE payment (month int, thing_id int) PARTITION BY LIST (month);
			CREATE TABLE p1 PARTITION OF payment FOR VALUES IN (1); CREATE TABLE p2 PARTITION OF payment FOR VALUES IN (2); CREATE TABLE p3 PARTITION OF payment DEFAULT;
			ALTER TABLE p1 ADD FOREIGN KEY (thing_id) REFERENCES things; ALTER TABLE p2 ADD FOREIGN KEY (thing_id) REFERENCES things;
			INSERT INTO payment SELECT month, id FROM things, generate_series(1, 3) AS month`,
			[]string{"blocks payment 4"}},
		"partitions on both sides": {`
			CREATE TABLE things (id bigint PRIMARY KEY) PARTITION BY LIST (id);
			CREATE TABLE t1 PARTITION OF things FOR VALUES IN (1); CREATE TABLE t2 PARTITION OF things FOR VALUES IN (2); CREATE TABLE t3 PARTITION OF things DEFAULT;
			INSERT INTO things VALUES (1), (2), (3);
			CREATE TABLE parts (id int REFERENCES things ON DELETE CASCADE) PARTITION BY LIST (id);
			CREATE TABLE p1 PARTITION OF parts FOR VALUES IN (1); CREATE TABLE p2 PARTITION OF parts DEFAULT; INSERT INTO parts TABLE things;
			CREATE TABLE pins (id int REFERENCES t2); INSERT INTO pins VALUES (2)`,
			[]string{"deletes parts 2", "blocks pins 1"}},
		"a key does not cover a table that inherits": {things + `
			CREATE TABLE parts (id int REFERENCES things ON DELETE CASCADE); CREATE TABLE old_parts () INHERITS (parts);
			INSERT INTO parts VALUES (1); INSERT INTO old_parts TABLE things`,
			[]string{"deletes parts 1"}},
		"a view": {"CREATE VIEW things AS SELECT 1::bigint AS id", nil},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			wantEffects(t, open(t, c.schema), false, ample, c.want...)
		})
	}
}

const levels = things + `
	CREATE TABLE parts (id int PRIMARY KEY, thing_id int REFERENCES things ON DELETE CASCADE); INSERT INTO parts SELECT n, 1 FROM generate_series(1, 10) AS n;
	CREATE TABLE screws (part_id int REFERENCES parts ON DELETE CASCADE); INSERT INTO screws SELECT id FROM parts;
	CREATE TABLE tags (thing_id int REFERENCES things ON DELETE CASCADE); INSERT INTO tags TABLE things;`

func TestACountThatMeetsALimitIsNotExact(t *testing.T) {
	t.Parallel()
	db := open(t, levels)
	limits := ample
	limits.Rows = 10
	wantEffects(t, db, false, limits, "deletes parts 10", "deletes screws 10", "deletes tags 2")
	wantEffects(t, db, true, limits, "deletes parts 10+", "deletes screws 10+", "deletes tags 2+")
	limits.Rows = 4
	wantEffects(t, db, false, limits, "deletes parts 4+", "deletes screws 4+", "deletes tags 2")
	limits.Total = 0
	wantEffects(t, db, false, limits, "deletes parts 0+", "deletes screws 0+", "deletes tags 0+")
}

func TestATableThatDoesNotAnswerIsNamedWithoutACount(t *testing.T) {
	slowtest.Skip(t)
	t.Parallel()
	db := open(t, levels)
	holder := db.Begin()
	defer holder.Rollback()
	must(t, holder.Exec("LOCK parts").Error)
	limits := ample
	limits.Statement = 2 * time.Second
	wantEffects(t, db, false, limits, "deletes parts 0+", "deletes screws 0+", "deletes tags 2")
}

func TestWhatTheRoleMayNotReadIsNamedWithoutACount(t *testing.T) {
	t.Parallel()
	role := "reader_" + strings.ReplaceAll(uuid.NewString(), "-", "")
	db := open(t, levels+"CREATE ROLE "+role+"; GRANT SELECT ON things, screws, tags TO "+role+`;
		ALTER TABLE tags ENABLE ROW LEVEL SECURITY; CREATE POLICY first ON tags USING (thing_id = 1)`)
	must(t, db.Connection(func(session *gorm.DB) error {
		session = session.Session(&gorm.Session{NewDB: true})
		must(t, session.Exec("SET ROLE "+role).Error)
		wantEffects(t, session, false, ample, "deletes parts 0+", "deletes screws 0+", "deletes tags 1+")
		return session.Exec("RESET ROLE").Error
	}))
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
