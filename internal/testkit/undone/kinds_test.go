package undone_test

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"slices"
	"strings"
	"testing"

	"gorm.io/gorm"

	ix "github.com/rundesk/rundesk/interactions"
	"github.com/rundesk/rundesk/interactions/interactiontest"
	"github.com/rundesk/rundesk/internal/postgres/database"
	"github.com/rundesk/rundesk/internal/testkit/pgtest"
	"github.com/rundesk/rundesk/internal/testkit/slowtest"
)

type item struct {
	ID        int64
	Shop      string
	Name      string
	Stock     int
	DeletedAt gorm.DeletedAt
}

type itemForm struct {
	Name  string `form:"name,required"`
	Stock int    `form:"stock"`
}

const items = `
	CREATE TABLE items (id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY, shop text NOT NULL DEFAULT 'ours', name text UNIQUE, stock integer, deleted_at timestamptz);
	INSERT INTO items (name, stock) VALUES ('a', 1), ('b', 2)`

func itemsResource() ix.Resource[item] {
	upsert := ix.PerRow("items.import", func(_ context.Context, r *ix.Run[ix.Upload], row itemForm) error {
		return r.DB.Exec("INSERT INTO items (name, stock) VALUES (?, ?) ON CONFLICT (name) DO UPDATE SET stock = excluded.stock", row.Name, row.Stock).Error
	}, undoable, ix.OnFailure(ix.Continue))
	return ix.Resource[item]{
		Name:   "items",
		Policy: ix.Policy{Name: "ours", Scope: func(db *gorm.DB, _ ix.Actor) *gorm.DB { return db.Where("shop <> 'theirs'") }},
		Record: []ix.Action[item]{ix.Update[item, itemForm](anyone).With(undoable)},
		Bulk:   []ix.Action[item]{ix.Delete[item](anyone).With(undoable)},
		Resource: []ix.Action[ix.NoTarget]{
			ix.Create[item, itemForm](anyone).With(undoable),
			{Name: "import", Allow: anyone, Do: ix.Async(upsert)},
		},
	}
}

func importing(content string) interactiontest.Call {
	return interactiontest.Call{Action: "items.import", Files: []interactiontest.File{{Field: "file", Name: "items.csv", Content: []byte(content)}}}
}

func TestTheBuiltInActionsAndAnImportAreUndone(t *testing.T) {
	for name, call := range map[string]interactiontest.Call{
		"create":      {Action: "items.create", Input: url.Values{"name": {"c"}}},
		"edit":        {Action: "items.edit", IDs: []string{"1"}, Input: url.Values{"stock": {"5"}}},
		"soft delete": {Action: "items.delete", IDs: []string{"1", "2"}},
		"import":      importing("name,stock\na,7\nc,8\nc,9\nd,many\nb,2\n"),
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			d := newDesk(t, items, itemsResource())
			before := d.dump()
			run, err := d.Submit(call)
			if err != nil || len(before.differences(d.dump())) == 0 {
				t.Fatalf("it changed nothing: %+v, %v", run, err)
			}
			d.expectLeft(run, nil)
			d.expectDump(before)
		})
	}
}

func TestTheUndoOfAnImportLeavesRecordsThatHaveLeftTheScope(t *testing.T) {
	t.Parallel()
	d := newDesk(t, items, itemsResource())
	run, err := d.Submit(importing("name,stock,colour\na,7,red\nb,8,red\n"))
	if err == nil && !slices.Equal(run.Warnings, []string{"Not imported: colour."}) {
		t.Errorf("the warnings are %q", run.Warnings)
	}
	if err != nil {
		t.Fatal(err)
	}
	d.exec("UPDATE items SET shop = 'theirs' WHERE name = 'b'")
	d.expectLeft(run, map[string]string{"3": "moved out of this run's reach"})
	d.expect("SELECT string_agg(stock::text, ' ' ORDER BY id) FROM items", "1 8")
}

func TestARunStoredBeforeItsWorkBecameUndoableIsPerformedAsItWas(t *testing.T) {
	t.Parallel()
	d := newDesk(t, family, things(perRecord(closeAndAdd)))
	run, err := d.Submit(interactiontest.Call{Action: "things.work", All: true, Meanwhile: func() {
		d.exec("UPDATE rundesk.runs SET kind = 'per_record', undo_for_ms = 0")
	}})
	if err != nil || run.Succeeded != 3 || run.Changed != 0 {
		t.Fatalf("the run: %+v, %v", run, err)
	}
	d.expect("SELECT count(*) FROM rundesk.run_changes", "0")
}

func TestATargetThatWritesTooMuchFailsAlone(t *testing.T) {
	slowtest.Skip(t)
	t.Parallel()
	const large = "UPDATE things SET status = 'closed' WHERE id = $id; INSERT INTO events SELECT repeat('x', 1 << 20) FROM generate_series(1, 40) WHERE $id = 3"
	d := newDesk(t, family+"INSERT INTO things (id) VALUES (4), (5); CREATE TABLE events (what text)", things(perRecord(large, ix.Writes[event](), ix.OnFailure(ix.Continue))))
	run := d.runAll()
	if run.Succeeded != 4 || len(run.Failures) != 1 || run.Failures[0].Key != "3" || !strings.Contains(run.Failures[0].Reason, "more than can be recorded") {
		t.Fatalf("the run: %+v", run)
	}
	d.expect("SELECT count(*) FROM events", "0")
	d.expectLeft(run, nil)
	d.expect("SELECT count(*) FROM things WHERE status = 'open'", "5")
}

func TestExecuteAsAResourceActionIsCalledOnceAndUndone(t *testing.T) {
	t.Parallel()
	resource := things(perRecord(remove))
	resource.Resource = []ix.Action[ix.NoTarget]{{Name: "restock", Allow: anyone, Do: ix.Execute(func(_ context.Context, r *plainRun, _ *ix.NoTarget) (ix.Result, error) {
		return ix.Result{}, r.DB.Exec("UPDATE things SET stock = stock + 1").Error
	}, undoable)}}
	d := newDesk(t, family, resource)
	run, err := d.Submit(interactiontest.Call{Action: "things.restock"})
	if err != nil {
		t.Fatal(err)
	}
	d.expect("SELECT sum(stock) FROM things", "33")
	d.expectLeft(run, nil)
	d.expect("SELECT sum(stock) FROM things", "30")
}

func TestWorkWithTransactionsOfItsOwnComesBack(t *testing.T) {
	t.Parallel()
	d := newDesk(t, withEvents, things(ix.Async(ix.PerRecord("things.work", func(_ context.Context, r *plainRun, record *thing) error {
		return r.DB.Transaction(func(outer *gorm.DB) error {
			_ = outer.Transaction(func(inner *gorm.DB) error {
				return errors.Join(inner.Exec("DELETE FROM parts; INSERT INTO events VALUES ('x')").Error, errors.New("never mind"))
			})
			return outer.Transaction(func(inner *gorm.DB) error {
				return inner.Exec(strings.ReplaceAll(closeAndAdd, "$id", fmt.Sprint(record.ID))).Error
			})
		})
	}, undoable))))
	d.roundTrip()
}

func TestALostConnectionBetweenRecordsIsNoFailureOfInlineWork(t *testing.T) {
	t.Parallel()
	url := pgtest.URL(t)
	if err := pgtest.Open(t, url).Exec(family).Error; err != nil {
		t.Fatal(err)
	}
	var d *desk
	d = openDesk(t, url, things(ix.Execute(func(context.Context, *plainRun, *thing) (ix.Result, error) {
		// The work itself sends nothing, so it is the journal's next statement that meets the loss.
		d.exec("SELECT pg_terminate_backend(pid, 60000) FROM pg_stat_activity WHERE datname = current_database() AND state = 'idle in transaction'")
		return ix.Result{}, nil
	}, undoable)))
	if _, err := d.Submit(interactiontest.Call{Action: "things.work", All: true}); !database.Transient(err) {
		t.Errorf("it ended with %v, which would not be tried again", err)
	}
}
