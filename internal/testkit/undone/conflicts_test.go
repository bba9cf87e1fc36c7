package undone_test

import (
	"context"
	"fmt"
	"strings"
	"testing"

	"gorm.io/gorm"

	ix "github.com/rundesk/rundesk/interactions"
	"github.com/rundesk/rundesk/interactions/interactiontest"
	"github.com/rundesk/rundesk/internal/testkit/await"
	"github.com/rundesk/rundesk/internal/testkit/slowtest"
)

// family is three things with a part each. A note belongs to a part.
const family = `
	CREATE TABLE things (id bigint PRIMARY KEY, status text NOT NULL DEFAULT 'open', remark text, stock integer NOT NULL DEFAULT 10);
	CREATE TABLE parts (id bigint PRIMARY KEY, thing_id bigint NOT NULL REFERENCES things ON DELETE CASCADE, code text UNIQUE);
	CREATE TABLE notes (id bigint PRIMARY KEY, part_id bigint REFERENCES parts ON DELETE CASCADE);
	INSERT INTO things (id) VALUES (1), (2), (3);
	INSERT INTO parts SELECT id, id, 'p' || id FROM things;`

const (
	closeAndAdd = "UPDATE things SET status = 'closed' WHERE id = $id; INSERT INTO parts VALUES (10 + $id, $id, 'new $id')"
	remove      = "DELETE FROM things WHERE id = $id"
)

func TestAUnitThatWouldLoseLaterWorkIsLeftWhole(t *testing.T) {
	slowtest.Skip(t)
	for _, c := range []struct{ name, work, later, reason string }{
		{"a changed column", closeAndAdd, "UPDATE things SET status = 'paid' WHERE id = 2", "The row 2 of “things” has been edited since, in “Status”."},
		{"an added row that was edited", closeAndAdd, "UPDATE parts SET code = 'x' WHERE id = 12", "The row 12 of “parts” has been edited since, in “Code”."},
		{"an added row that was deleted", closeAndAdd, "DELETE FROM parts WHERE id = 12", "The row 12 of “parts” has been deleted since."},
		{"an added row with a child", closeAndAdd, "INSERT INTO notes VALUES (1, 12)", "The row 12 of “parts” is now referred to from “notes”."},
		{"a child in a new table", closeAndAdd, "CREATE TABLE tags (part_id bigint REFERENCES parts); INSERT INTO tags VALUES (12)", "referred to from “tags”"},
		{"a new column that was filled in", closeAndAdd, "ALTER TABLE parts ADD colour text; UPDATE parts SET colour = 'red' WHERE id = 12", "in “Colour”"},
		{"a key that is taken", remove, "INSERT INTO things (id, status) VALUES (2, 'other')", "The row 2 of “things” cannot be put back: another row has its key now."},
		{"a unique value that is taken", remove, "INSERT INTO things (id) VALUES (9); INSERT INTO parts VALUES (9, 9, 'p2')", "Another record already has the new value of “Code”"},
	} {
		t.Run(c.name, func(t *testing.T) {
			t.Parallel()
			d := newDesk(t, family, things(perRecord(c.work)))
			run := d.complete()
			d.exec(c.later)
			const second = "SELECT concat((SELECT things FROM things WHERE id = 2), ARRAY(SELECT parts FROM parts WHERE thing_id = 2 ORDER BY id), ARRAY(SELECT notes FROM notes))"
			asLeft := d.text(second)
			d.expectLeft(run, map[string]string{"2": c.reason})
			d.expect(second, asLeft)
			d.expect("SELECT string_agg(concat(status, ' ', code), ', ' ORDER BY code) FROM things JOIN parts ON thing_id = things.id WHERE things.id IN (1, 3)", "open p1, open p3")
		})
	}
}

func TestLaterWorkOnOtherColumnsAndOnCountersStays(t *testing.T) {
	t.Parallel()
	d := newDesk(t, family, things(perRecord("UPDATE things SET status = 'closed' WHERE id = $id; UPDATE things SET stock = stock + $id WHERE id = 1", ix.Counter[thing]("stock"))))
	run := d.complete()
	d.exec("UPDATE things SET remark = 'later', stock = stock - 4")
	d.expectLeft(run, nil)
	d.expect("SELECT string_agg(concat_ws(' ', status, remark, stock), ', ' ORDER BY id) FROM things", "open later 6, open later 6, open later 6")
}

func TestAChildThatCommitsWhileTheUndoWaitsIsNotDeleted(t *testing.T) {
	t.Parallel()
	d := newDesk(t, family, things(perRecord(closeAndAdd)))
	run := d.complete()
	other := d.DB.Begin()
	defer other.Rollback()
	if err := other.Exec("INSERT INTO notes VALUES (1, 12)").Error; err != nil {
		t.Fatal(err)
	}
	committed := make(chan error, 1)
	go func() {
		await.Until(t, "the undo waits for the part", func() bool {
			return d.text("SELECT count(*) FROM pg_stat_activity WHERE datname = current_database() AND wait_event_type = 'Lock'") != "0"
		})
		committed <- other.Commit().Error
	}()
	d.expectLeft(run, map[string]string{"2": "referred to from “notes”"})
	if err := <-committed; err != nil {
		t.Fatal(err)
	}
	d.expect("SELECT count(*) FROM notes", "1")
}

func inBatches(sql string, options ...ix.Option) ix.Work[thing] {
	return ix.ExecuteBulk(func(_ context.Context, r *plainRun, records []*thing) (ix.Result, error) {
		return ix.Result{}, r.DB.Exec(strings.ReplaceAll(sql, "$ids", idsOf(records))).Error
	}, append(options, undoable)...)
}

func TestABatchsRowsGoToTheTargetThatTheirForeignKeysLeadTo(t *testing.T) {
	t.Parallel()
	d := newDesk(t, family, things(inBatches(`INSERT INTO parts SELECT 10 + id, id FROM things WHERE id IN ($ids);
		INSERT INTO notes SELECT id, id FROM parts WHERE id > 10`)))
	run := d.complete()
	d.exec("UPDATE notes SET part_id = NULL WHERE id = 12")
	d.expectLeft(run, map[string]string{"2": "The row 12 of “notes”"})
	d.expect("SELECT string_agg(id::text, ' ' ORDER BY id) FROM parts", "1 2 3 12")
}

func TestABatchsRowsGoToTheirTargetThroughRowsThatItDidNotWrite(t *testing.T) {
	t.Parallel()
	d := newDesk(t, family, things(inBatches("INSERT INTO notes SELECT id, id FROM parts WHERE thing_id IN ($ids)")))
	run := d.complete()
	d.exec("UPDATE notes SET part_id = NULL WHERE id = 2")
	d.expectLeft(run, map[string]string{"2": "The row 2 of “notes”"})
	d.expect("SELECT string_agg(id::text, ' ') FROM notes", "2")
}

func TestARowThatLeadsToNoTargetBindsTheCallsTargets(t *testing.T) {
	t.Parallel()
	d := newDesk(t, family, things(inBatches("UPDATE things SET status = 'closed' WHERE id IN ($ids); INSERT INTO notes VALUES (1, NULL)")))
	run := d.complete()
	d.exec("UPDATE things SET status = 'paid' WHERE id = 2")
	const reason = "The row 2 of “things” has been edited"
	d.expectLeft(run, map[string]string{"1": reason, "2": reason, "3": reason})
	d.expect("SELECT count(*) FROM notes", "1")
	d.expect("SELECT count(*) FROM things WHERE status = 'open'", "0")
}

type statusThing struct {
	ID             int64
	Status, Remark string
}

func (statusThing) TableName() string { return "things" }

func TestAnUndoAsksTheScopeAndWhenOfEachRecordAsRestored(t *testing.T) {
	t.Parallel()
	d := newDesk(t, family, ix.Resource[statusThing]{
		Name:   "things",
		Policy: ix.Policy{Name: "open", Scope: func(db *gorm.DB, _ ix.Actor) *gorm.DB { return db.Where("status = 'open' AND stock > 0") }},
		Bulk: []ix.Action[statusThing]{{
			Name: "work", Allow: anyone,
			When: func(_ ix.Actor, record *statusThing) error {
				if record.Remark == "frozen" {
					return ix.Failf("It is frozen.")
				}
				return nil
			},
			Do: ix.Async(ix.PerRecord("work", func(_ context.Context, r *plainRun, record *statusThing) error {
				return r.DB.Exec(strings.ReplaceAll(closeAndAdd, "$id", fmt.Sprint(record.ID))).Error
			}, undoable)),
		}},
	})
	run := d.complete()
	d.exec("UPDATE things SET stock = 0 WHERE id = 2; UPDATE things SET remark = 'frozen' WHERE id = 3")
	undo, err := d.Undo(run, interactiontest.Call{})
	if err != nil || undo.Succeeded != 1 || undo.Missing != 1 || undo.Unauthorized != 1 {
		t.Fatalf("the undo: %+v, %v", undo, err)
	}
	d.expect("SELECT string_agg(status, ' ' ORDER BY id) FROM things", "open closed closed")
	d.expect("SELECT string_agg(id::text, ' ' ORDER BY id) FROM parts", "1 2 3 12 13")
}

func TestARowThatCountsTowardsAnotherTotalNowIsLeft(t *testing.T) {
	t.Parallel()
	d := newDesk(t, family+`
		INSERT INTO things (id, stock) VALUES (9, 0);
		ALTER TABLE parts ADD quantity integer NOT NULL DEFAULT 10;
		CREATE FUNCTION total() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN
			UPDATE things SET stock = stock - OLD.quantity WHERE id = OLD.thing_id;
			UPDATE things SET stock = stock + NEW.quantity WHERE id = NEW.thing_id;
			RETURN NULL;
		END $$;
		CREATE TRIGGER total AFTER UPDATE ON parts FOR EACH ROW EXECUTE FUNCTION total()`,
		things(perRecord("UPDATE parts SET quantity = 15 WHERE id = $id", ix.Counter[thing]("stock"))))
	run := d.complete()
	d.exec("UPDATE parts SET thing_id = 9 WHERE id = 2")
	d.expectLeft(run, map[string]string{"2": "The row 9 of “things” now counts what the run changed, in “Stock”."})
	d.expect("SELECT string_agg(stock::text, ' ' ORDER BY id) FROM things", "10 0 10 15")
}
