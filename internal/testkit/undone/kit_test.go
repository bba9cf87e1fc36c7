package undone_test

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"gorm.io/gorm"

	"github.com/rundesk/rundesk"
	ix "github.com/rundesk/rundesk/interactions"
	"github.com/rundesk/rundesk/interactions/interactiontest"
	"github.com/rundesk/rundesk/internal/testkit/pgtest"
)

func TestMain(m *testing.M) { os.Exit(pgtest.Main(m)) }

// The models only name their tables. The work is SQL.
type (
	thing struct{ ID int64 }
	part  struct{ ID int64 }
	note  struct{ ID int64 }
	link  struct{ ID int64 }
	event struct{ ID int64 }
)

type plainRun = ix.Run[ix.NoInput]

var undoable = ix.Undoable(time.Hour)

func anyone(ix.Actor) bool { return true }

// desk is an application with one action, "things.work".
type desk struct {
	*interactiontest.Desk
	t          *testing.T
	url        string
	complaints *complaints
}

func things(do ix.Work[thing]) ix.Resource[thing] {
	return ix.Resource[thing]{
		Name: "things", Policy: ix.Policy{Name: "all", Scope: ix.Everything},
		Bulk: []ix.Action[thing]{{Name: "work", Allow: anyone, Do: do}},
	}
}

func newDesk(t *testing.T, schema string, resource ix.Registration) *desk {
	t.Helper()
	url := pgtest.URL(t)
	if err := pgtest.Open(t, url).Exec(schema).Error; err != nil {
		t.Fatalf("%v\n%s", err, schema)
	}
	return openDesk(t, url, resource)
}

func openDesk(t *testing.T, url string, resource ix.Registration) *desk {
	t.Helper()
	portal := ix.Portal{Name: "office", Path: "/office", Allow: anyone, Resources: []ix.Registration{resource}}
	told := keepComplaints(t)
	return &desk{Desk: interactiontest.New(told, rundesk.Config{DatabaseURL: url, Portals: []ix.Portal{portal}}), t: t, url: url, complaints: told}
}

// perRecord is undoable work that runs some SQL for each thing, with its id in place of $id.
func perRecord(sql string, options ...ix.Option) ix.Work[thing] {
	return ix.Async(ix.PerRecord("things.work", func(_ context.Context, r *plainRun, record *thing) error {
		return r.DB.Exec(strings.ReplaceAll(sql, "$id", fmt.Sprint(record.ID))).Error
	}, append(options, undoable)...))
}

// idsOf lists the ids of things, for SQL's IN.
func idsOf(records []*thing) string {
	ids := make([]string, len(records))
	for i, record := range records {
		ids[i] = fmt.Sprint(record.ID)
	}
	return strings.Join(ids, ", ")
}

func (d *desk) exec(sql string) {
	d.t.Helper()
	if err := d.DB.Exec(sql).Error; err != nil {
		d.t.Fatalf("%s: %v", sql, err)
	}
}

// text returns the one value of a query.
func (d *desk) text(query string) (value string) {
	d.t.Helper()
	if err := d.DB.Raw("SELECT coalesce((" + query + ")::text, 'NULL')").Scan(&value).Error; err != nil {
		d.t.Fatalf("%s: %v", query, err)
	}
	return value
}

func (d *desk) expect(query, want string) {
	d.t.Helper()
	if got := d.text(query); got != want {
		d.t.Errorf("%s = %s, want %s", query, got, want)
	}
}

// runAll runs the action on every thing.
func (d *desk) runAll() *interactiontest.Run {
	d.t.Helper()
	run, err := d.Submit(interactiontest.Call{Action: "things.work", All: true})
	if err != nil {
		d.t.Fatal(err)
	}
	return run
}

// complete is runAll for work that must succeed.
func (d *desk) complete() *interactiontest.Run {
	d.t.Helper()
	run := d.runAll()
	if run.Outcome != "completed" {
		d.t.Fatalf("the run: %+v", run)
	}
	return run
}

// undo takes a run back, and returns why each key was left.
func (d *desk) undo(run *interactiontest.Run) map[string]string {
	d.t.Helper()
	undo, err := d.Undo(run, interactiontest.Call{})
	if err != nil {
		d.t.Fatal(err)
	}
	if undo.Error != "" {
		d.t.Fatalf("the undo failed: %s", undo.Error)
	}
	left := map[string]string{}
	for _, failure := range undo.Failures {
		left[failure.Key] = failure.Reason
	}
	return left
}

// expectLeft checks that an undo leaves just some keys, each for a reason that says some words.
func (d *desk) expectLeft(run *interactiontest.Run, want map[string]string) {
	d.t.Helper()
	if left := d.undo(run); !maps.EqualFunc(left, want, strings.Contains) {
		d.t.Errorf("the undo left %q, want %q", left, want)
	}
}

// roundTrip runs the action on every thing and undoes it, and checks that it changed the tables and that they are as they were.
func (d *desk) roundTrip() {
	d.t.Helper()
	before := d.dump()
	run := d.complete()
	if len(before.differences(d.dump())) == 0 {
		d.t.Fatal("the run changed nothing")
	}
	d.expectLeft(run, nil)
	d.expectDump(before)
}

// dump holds every table of the schema public: the text of each column of each row. A row goes by its table and its column
// tag if it has one, and otherwise by all its values.
type dump map[string]map[string]string

// stamps are left out of a dump.
var stamps = []string{"updated_at", "last_update", "version"}

func (d *desk) dump() dump {
	d.t.Helper()
	taken, err := takeDump(d.DB)
	if err != nil {
		d.t.Fatal(err)
	}
	return taken
}

func takeDump(db *gorm.DB) (dump, error) {
	var query string
	err := db.Raw(`
		SELECT string_agg(format('SELECT %L AS name, json_build_object(%s)::text AS columns FROM ONLY %s AS t', name, pairs, name), ' UNION ALL ') FROM (
			SELECT attrelid::regclass::text AS name, string_agg(format('%L, coalesce(t.%I::text, ''NULL'')', attname, attname), ', ') AS pairs
			FROM pg_attribute JOIN pg_class ON oid = attrelid
			WHERE relnamespace = 'public'::regnamespace AND relkind = 'r' AND attnum > 0 AND NOT attisdropped AND attname NOT IN ? GROUP BY 1
		) AS tables`, stamps).Scan(&query).Error
	if err != nil {
		return nil, err
	}
	rows, err := db.Statement.ConnPool.QueryContext(db.Statement.Context, query)
	if err != nil {
		return nil, err
	}
	defer rows.Close()
	taken := dump{}
	for rows.Next() {
		var table, encoded string
		if err := rows.Scan(&table, &encoded); err != nil {
			return nil, err
		}
		columns := map[string]string{}
		if err := json.Unmarshal([]byte(encoded), &columns); err != nil {
			return nil, err
		}
		name := cmp.Or(columns["tag"], fmt.Sprint(table, " ", columns))
		for taken[name] != nil {
			name += " again"
		}
		taken[name] = columns
	}
	return taken, rows.Err()
}

// differences names the rows that two dumps do not have alike.
func (d dump) differences(other dump) (names []string) {
	for _, either := range []dump{d, other} {
		for name := range either {
			if !maps.Equal(d[name], other[name]) {
				names = append(names, name)
			}
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}

func (d *desk) expectDump(want dump) {
	d.t.Helper()
	got := d.dump()
	for _, name := range want.differences(got) {
		d.t.Errorf("%s is %v, want %v", name, got[name], want[name])
	}
}
