package undone_test

import (
	"context"
	"slices"
	"testing"

	"gorm.io/gorm"

	ix "github.com/rundesk/rundesk/interactions"
)

func TestARunWithFailuresByNameIsUndone(t *testing.T) {
	const schema = `CREATE TABLE things (id bigint PRIMARY KEY, status text DEFAULT 'open'); INSERT INTO things SELECT generate_series(1, 60);
		CREATE TABLE events (what text)`
	// From 2 to 21 are whole batches, whose calls then write a row for no target.
	fails := func(record *thing) bool { return record.ID >= 2 && record.ID <= 21 || record.ID%10 == 0 }
	options := []ix.Option{ix.OnFailure(ix.Continue), ix.Writes[event](), undoable}
	inSQL := ix.InSQL[thing]("things.work", func(_ context.Context, r *plainRun, query *gorm.DB) error {
		var records []*thing
		query.Find(&records)
		for _, record := range records {
			if fails(record) {
				ix.FailRecord(r, record, ix.Failf("No good."))
			}
		}
		r.DB.Exec("INSERT INTO events SELECT count(*) FROM (?) AS rest", query.Select("id"))
		return query.Update("status", "closed").Error
	}, options...)
	perBatch := ix.PerBatch("things.work", func(_ context.Context, r *plainRun, records []*thing) error {
		for _, record := range records {
			if fails(record) {
				ix.FailRecord(r, record, ix.Failf("No good."))
			}
		}
		rest := append(slices.DeleteFunc(records, fails), &thing{})
		r.DB.Exec("INSERT INTO events VALUES (?::bigint)", len(rest)-1)
		return r.DB.Exec("UPDATE things SET status = 'closed' WHERE id IN (" + idsOf(rest) + ")").Error
	}, options...)
	for name, work := range map[string]ix.RunType[thing, ix.NoInput]{"InSQL": inSQL, "PerBatch": perBatch} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			d := newDesk(t, schema, things(ix.Async(work)))
			before := d.dump()
			run := d.runAll()
			if run.Succeeded != 36 || run.Failed != 24 || run.Changed != 36 {
				t.Fatalf("the run: %+v", run)
			}
			d.expect("SELECT count(*) FROM things WHERE status = 'closed'", "36")
			d.expect("SELECT count(*) FROM events WHERE what = '0'", "0")
			d.expectLeft(run, nil)
			d.expectDump(before)
		})
	}
}
