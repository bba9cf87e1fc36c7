package undone_test

import (
	"context"
	"flag"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"sync/atomic"
	"testing"

	ix "github.com/rundesk/rundesk/interactions"
	"github.com/rundesk/rundesk/internal/testkit/slowtest"
)

var seeds = flag.Uint64("seeds", 24, "how many random schemas each property is tried on")

var everyTable = []ix.Option{
	undoable, ix.Counter[thing]("kids"), ix.Counter[part]("kids"), ix.Counter[note]("kids"), ix.Counter[link]("kids"), ix.Counter[event]("kids"),
}

func forEachSeed(t *testing.T, test func(t *testing.T, seed uint64, s *randomSchema)) {
	t.Helper()
	t.Run("seed", func(t *testing.T) {
		for seed := range *seeds {
			t.Run(fmt.Sprint(seed), func(t *testing.T) {
				t.Parallel()
				s := newRandomSchema(seed)
				test(t, seed, s)
				if t.Failed() {
					t.Log(s.sql.String())
				}
			})
		}
	})
}

// perform runs made-up work, and notes it beside the schema for a test that fails.
func (s *randomSchema) perform(r *plainRun, records ...*thing) error {
	sql := s.work(idsOf(records))
	s.add("-- for %s:\n%s", idsOf(records), sql)
	if _, err := r.DB.Statement.ConnPool.ExecContext(r.DB.Statement.Context, sql); err != nil {
		return ix.Failf("%v", err)
	}
	return nil
}

// workOfKind returns random work of the kind that a seed stands for.
func (s *randomSchema) workOfKind(seed uint64) ix.Work[thing] {
	continuing := append([]ix.Option{ix.OnFailure(ix.Continue), ix.MaxChunk(2 + s.IntN(10))}, everyTable...)
	tolerantly := func(r *plainRun, records ...*thing) error {
		sql := tolerant(s.statement(idsOf(records))) + ";" + tolerant(s.statement(idsOf(records)))
		s.add("-- for %s:\n%s", idsOf(records), sql)
		_, err := r.DB.Statement.ConnPool.ExecContext(r.DB.Statement.Context, sql)
		return err
	}
	switch seed % 4 {
	case 0:
		return ix.Async(ix.PerBatch("work", func(_ context.Context, r *plainRun, records []*thing) error { return s.perform(r, records...) }, continuing...))
	case 1:
		return ix.Execute(func(_ context.Context, r *plainRun, record *thing) (ix.Result, error) {
			return ix.Result{}, tolerantly(r, record)
		}, everyTable...)
	}
	return ix.Async(ix.PerRecord("work", func(_ context.Context, r *plainRun, record *thing) error { return s.perform(r, record) }, continuing...))
}

func TestRandomWorkOnARandomSchemaIsUndoneExactly(t *testing.T) {
	slowtest.Skip(t)
	var changed atomic.Int64
	forEachSeed(t, func(t *testing.T, seed uint64, s *randomSchema) {
		d := newDesk(t, s.sql.String(), things(s.workOfKind(seed)))
		before := d.dump()
		run := d.runAll()
		if run.Error != "" {
			t.Fatal(run.Error)
		}
		changed.Add(int64(len(before.differences(d.dump()))))
		if run.Changed > 0 {
			d.expectLeft(run, nil)
		}
		d.expectDump(before)
	})
	if changed.Load() == 0 {
		t.Error("no work changed a row")
	}
	t.Logf("%d rows were changed and put back", changed.Load())
}

// The test keeps its own account of each unit, from dumps before and after its call. What the undo says it has
// taken back is taken back in that account too, which must then be what the database holds.
func TestAnUndoLosesNoLaterWriteAndHalvesNoUnit(t *testing.T) {
	slowtest.Skip(t)
	var undone, left atomic.Int64
	forEachSeed(t, func(t *testing.T, _ uint64, s *randomSchema) {
		befores, afters := map[int64]dump{}, map[int64]dump{}
		work := func(_ context.Context, r *plainRun, record *thing) (err error) {
			if befores[record.ID], err = takeDump(r.DB); err != nil {
				return err
			}
			if err := s.perform(r, record); err != nil {
				return err
			}
			afters[record.ID], err = takeDump(r.DB)
			return err
		}
		d := newDesk(t, s.sql.String(), things(ix.Async(ix.PerRecord("work", work, append(slices.Clone(everyTable), ix.OnFailure(ix.Continue))...))))
		run := d.runAll()
		for _, failure := range run.Failures {
			id, _ := strconv.ParseInt(failure.Key, 10, 64)
			delete(afters, id)
		}
		for range 4 {
			later := tolerant(s.statement(fmt.Sprint(1 + s.IntN(rowsEach))))
			s.add("-- later:\n%s", later)
			d.exec(later)
		}
		if run.Changed == 0 {
			return
		}
		want, reasons := d.dump(), d.undo(run)
		for _, id := range slices.Backward(slices.Sorted(maps.Keys(afters))) {
			if reasons[fmt.Sprint(id)] == "" {
				want.takeBack(t, id, befores[id], afters[id])
			}
		}
		d.expectDump(want)
		left.Add(int64(len(reasons)))
		undone.Add(run.Changed - int64(len(reasons)))
	})
	if undone.Load() == 0 || left.Load() == 0 {
		t.Error("the test has not seen both outcomes")
	}
	t.Logf("%d units were undone, and %d left", undone.Load(), left.Load())
}

// takeBack undoes in a dump what one call did, and fails the test if that overwrites a later write.
func (d dump) takeBack(t *testing.T, id int64, before, after dump) {
	t.Helper()
	for _, name := range before.differences(after) {
		if (d[name] == nil) != (after[name] == nil) || before[name] == nil && !maps.Equal(d[name], after[name]) {
			t.Errorf("thing %d was undone, though it left %s as %v and that has become %v", id, name, after[name], d[name])
			continue
		}
		if before[name] == nil {
			delete(d, name)
			continue
		}
		if after[name] == nil {
			d[name] = maps.Clone(before[name])
			continue
		}
		for column, old := range before[name] {
			now, written := d[name][column], after[name][column]
			switch {
			case old == written:
			case column == "kids":
				d[name][column] = fmt.Sprint(number(now) - number(written) + number(old))
			case now != written:
				t.Errorf("thing %d was undone, though it left the %s of %s as %s and that has become %s", id, column, name, written, now)
			default:
				d[name][column] = old
			}
		}
	}
}

func number(text string) int {
	n, _ := strconv.Atoi(text)
	return n
}
