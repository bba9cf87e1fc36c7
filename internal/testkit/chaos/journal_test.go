//go:build unix

package chaos

import (
	"context"
	"fmt"
	"math/rand/v2"
	"net/http"
	"path"
	"slices"
	"strings"
	"testing"
	"time"

	"gorm.io/gorm"

	ix "github.com/rundesk/rundesk/interactions"
	"github.com/rundesk/rundesk/models"
)

// Journaled work sells an item: it updates that, deletes its tag, adds a receipt and adds to a till. Each job has items and a
// till of its own, and is undone once it has ended. The tables are read exactly, after the run and after the undo.

const journaledTables = `
ALTER TABLE items ADD parent_id bigint REFERENCES items, ADD deleted_by text;
CREATE INDEX ON items (parent_id);
CREATE TABLE tags (id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY, item bigint NOT NULL UNIQUE REFERENCES items ON DELETE CASCADE);
CREATE TABLE receipts (id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY, item bigint NOT NULL REFERENCES items);
CREATE INDEX ON receipts (item);
CREATE TABLE tills (job text PRIMARY KEY, total bigint NOT NULL);`

// recordingDeletes count a delete under the name in deleted_by, and a worker's insert, which only an undo makes, as an update.
const recordingDeletes = `
CREATE FUNCTION count_delete() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
	INSERT INTO updates VALUES (OLD.deleted_by, OLD.id);
	RETURN NULL;
END $$;
CREATE TRIGGER deleted AFTER DELETE ON items FOR EACH ROW EXECUTE FUNCTION count_delete();
CREATE TRIGGER restored AFTER INSERT ON items FOR EACH ROW
	WHEN (current_setting('application_name') LIKE 'worker%') EXECUTE FUNCTION count_update();`

type (
	tag     struct{ ID int64 }
	receipt struct{ ID int64 }
	till    struct {
		Job string `gorm:"primaryKey"`
	}
)

// journaled returns the options of undoable work. The oracle's own table must not be taken back.
func journaled(more ...ix.Option) []ix.Option {
	return append(more, ix.Undoable(time.Hour), ix.Writes[tag](), ix.Writes[receipt](), ix.Counter[till]("total"), ix.Leaves("updates"))
}

// inSmallChunks gives an undo several chunks, since it cannot be slowed.
func inSmallChunks() []ix.Option { return journaled(ix.OnFailure(ix.Continue), ix.MaxChunk(10)) }

func journaledPerRecord(options ...ix.Option) declaration {
	options = append(options, inSmallChunks()...)
	return inBulk(func(name string) ix.Work[item] { return ix.Async(ix.PerRecord(name, sell, options...)) })
}

func journaledPerBatch() declaration {
	work := func(ctx context.Context, r *ix.Run[jobInput], records []*item) error {
		for _, record := range records {
			if err := sell(ctx, r, record); err != nil {
				return err
			}
		}
		return nil
	}
	return inBulk(func(name string) ix.Work[item] { return ix.Async(ix.PerBatch(name, work, inSmallChunks()...)) })
}

func journaledInline() declaration {
	work := func(ctx context.Context, r *ix.Run[jobInput], record *item) (ix.Result, error) {
		return ix.Result{}, sell(ctx, r, record)
	}
	return inBulk(func(string) ix.Work[item] { return ix.Execute(work, journaled()...) })
}

func journaledDelete() declaration {
	return func(items *ix.Resource[item], _ string) {
		items.Bulk = append(items.Bulk, ix.BulkDelete[item](ix.Admins, ix.MaxChunk(10), ix.Undoable(time.Hour), ix.Leaves("updates")))
	}
}

// sell fails only after it has written to every table.
func sell(_ context.Context, r *ix.Run[jobInput], record *item) error {
	for _, statement := range []string{
		"DELETE FROM tags WHERE item = @item", "INSERT INTO receipts (item) VALUES (@item)", "UPDATE tills SET total = total + @item WHERE job = @job",
	} {
		if err := r.DB.Exec(statement, map[string]any{"item": record.ID, "job": r.Input.Job}).Error; err != nil {
			return err
		}
	}
	return updateItem(r.DB, r.Input, record.ID)
}

// laterSales is what the application adds to a till between a run and its undo.
const laterSales = 7

// submitJournaled returns a loop that runs each kind of journaled work in turn, on new items from first on, and undoes each run.
func (c *cluster) submitJournaled(first int64) func(context.Context, *testing.T, *rand.Rand) {
	return func(ctx context.Context, t *testing.T, random *rand.Rand) {
		for k := range c.shuffledKinds(ctx, random, journalSubmitter) {
			work, undo := c.jobs.add(k, random), c.jobs.add(journaledUndoKind, random)
			work.first, undo.first, undo.undone = first, first, work
			first += k.targets
			c.makeItems(t, work, undo)
			work.before = c.rowsOf(t, work)
			c.submit(t, work)
			awaitEnd(ctx, t, "the journaled run ends", func() bool {
				undo.undoes = queryValue[string](t, c, "SELECT coalesce(min(id::text), '') FROM rundesk.runs WHERE finished_at IS NOT NULL AND "+runsOfJob, work.runArguments())
				return undo.undoes != ""
			})
			work.after = c.rowsOf(t, work)
			// The till is given its value, and not added to, since the statement may be sent twice.
			queryValue[[]string](t, c, "UPDATE tills SET total = ? WHERE job = ? RETURNING job", work.after.Till+laterSales, work.Job)
			form := c.post(t, "/admin/runs/"+undo.undoes+"/undo", nil, http.StatusSeeOther)
			undoID := path.Base(c.post(t, form, nil, http.StatusSeeOther))
			c.jobs.kinds.Store(undoID, journaledUndoKind)
			awaitEnd(ctx, t, "the undo ends", func() bool {
				return queryValue[bool](t, c, "SELECT finished_at IS NOT NULL FROM rundesk.runs WHERE id = ?", undoID)
			})
		}
	}
}

// makeItems makes a job's items, as a tree whose parents have the lower keys. They begin with the undo's name, so each that is put back shows as its update.
func (c *cluster) makeItems(t *testing.T, work, undo *job) {
	queryValue[[]string](t, c, `
		WITH made AS (
			INSERT INTO items SELECT n, @undo, nullif((n - @first + 1) / 2, 0) + @first - 1, @work FROM generate_series(CAST(@first AS bigint), @last) AS n
			ON CONFLICT DO NOTHING RETURNING id
		), tagged AS (INSERT INTO tags (item) TABLE made)
		INSERT INTO tills VALUES (@work, 0) ON CONFLICT DO NOTHING RETURNING job`,
		map[string]any{"first": work.first, "last": slices.Max(work.ids()), "work": work.Job, "undo": undo.Job})
}

// journaledRows is all that the tables hold for one job.
type journaledRows struct {
	Items, Tags []ownedRow
	// Receipts lists the item of each.
	Receipts []int64
	Till     int64
}

// ownedRow is a row as text, with its item.
type ownedRow struct {
	Item int64
	Row  string
}

func (c *cluster) rowsOf(t *testing.T, j *job) journaledRows {
	within := gorm.Expr("BETWEEN ? AND ?", j.first, slices.Max(j.ids()))
	return journaledRows{
		Items:    queryValue[[]ownedRow](t, c, "SELECT id AS item, items::text AS row FROM items WHERE id ? ORDER BY 1", within),
		Tags:     queryValue[[]ownedRow](t, c, "SELECT item, tags::text AS row FROM tags WHERE item ? ORDER BY 1", within),
		Receipts: queryValue[[]int64](t, c, "SELECT item FROM receipts WHERE item ? ORDER BY 1", within),
		Till:     queryValue[int64](t, c, "SELECT total FROM tills WHERE job = ?", j.Job),
	}
}

// hasRows wants the tables to hold exactly some rows.
func (e *evidence) hasRows(when string, got, want journaledRows) {
	if fmt.Sprint(got) != fmt.Sprint(want) {
		e.violated("the tables are wrong %s: %+v, want %+v", when, got, want)
	}
}

// soldOnce wants each item that succeeded to be sold in every table, and the others in none.
func soldOnce(e *evidence) {
	allButFailuresRecorded(e)
	good, _ := e.job.split()
	isSold := func(row ownedRow) bool { return slices.Contains(good, row.Item) }
	want := journaledRows{Items: slices.Clone(e.job.before.Items), Tags: slices.DeleteFunc(slices.Clone(e.job.before.Tags), isSold), Receipts: good}
	for i, row := range want.Items {
		if isSold(row) {
			want.Items[i].Row = strings.Replace(row.Row, jobPattern.FindString(row.Row), e.job.Job, 1)
			want.Till += row.Item
		}
	}
	e.hasRows("after a journaled run", e.job.after, want)
}

func deletedOnce(e *evidence) {
	allButFailuresRecorded(e)
	e.hasRows("after a delete", e.job.after, journaledRows{})
}

// restoredOnce wants the tables as they were before the run, but for what the application has added since.
func restoredOnce(e *evidence) {
	good, _ := e.job.undone.split()
	e.updatedOnce(good)
	e.ended(models.Completed, len(good), nil, nil)
	want := e.job.undone.before
	want.Till += laterSales
	e.hasRows("after an undo", e.job.after, want)
}
