package runstore_test

import (
	"slices"
	"strconv"
	"testing"

	"github.com/google/uuid"
	"gorm.io/gorm"

	"github.com/rundesk/rundesk/internal/store/runstore"
	"github.com/rundesk/rundesk/internal/text/message"
	"github.com/rundesk/rundesk/models"
)

// overKeys gives a run a selection of count integer keys: 10, 20, 30 and so on.
func (f fixture) overKeys(count int64) func(*models.Run) {
	f.t.Helper()
	selection := &runstore.Selection{ID: uuid.NewString(), Total: count}
	f.must(runstore.SaveSelection(f.db, selection))
	f.exec(`INSERT INTO rundesk.selection_packs (selection_id, number, int_keys, low_key, high_key)
		SELECT ?, (n - 1) / 1000, array_agg(n * 10 ORDER BY n), min(n * 10), max(n * 10)
		FROM generate_series(1, ?::bigint) AS n GROUP BY 2`, selection.ID, count)
	return func(run *models.Run) { run.SelectionID, run.Total, run.Resource = &selection.ID, count, "orders" }
}

// stopAt cancels a run at a position, with a failure at the position 1 if it has got past that.
func (f fixture) stopAt(id string, position int64) *models.Run {
	f.t.Helper()
	claim, step := f.claim(id), runstore.Step{To: position, Succeeded: position}
	if position > 1 {
		step.Succeeded--
		step.Failures = []runstore.Failure{runstore.NewFailure(1, "20", models.TargetFailed, message.New("No."), "")}
	}
	f.checkpoint(claim, step)
	f.must(claim.End(f.t.Context(), runstore.Ending{State: models.Cancelled}, nil))
	return f.get(id)
}

func TestRetriesAndHistoryAgreeOnWhatIsSettled(t *testing.T) {
	t.Parallel()
	const total = 2001
	f := newFixture(t)
	for _, position := range []int64{0, 999, 1000, 1001, total} {
		run := f.stopAt(f.queue(f.overKeys(total)), position)
		var got, want []int64
		if position > 1 {
			want = append(want, 20)
		}
		for p := position; p < total; p++ {
			want = append(want, (p+1)*10)
		}
		f.must(f.db.Raw("SELECT key::bigint FROM (?) AS retried ORDER BY 1", runstore.RetryKeys(run, models.RetryUnfinished)).Scan(&got).Error)
		if !slices.Equal(got, want) {
			t.Errorf("stopped at %d: a retry takes %d keys, want %d", position, len(got), len(want))
		}
		for key, settled := range map[int64]bool{position * 10: position > 0, (position + 1) * 10: false} {
			history, err := runstore.RecordHistory(f.db, []*gorm.DB{f.db.Where("id = ?", run.ID)}, strconv.FormatInt(key, 10), true, 10)
			f.must(err)
			if (len(history) == 1) != settled {
				t.Errorf("stopped at %d: the history of %d is %v", position, key, history)
			}
		}
	}
}

func TestACallInFlightIsNotYetInItsRecordsHistory(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	claim := f.claim(f.queue(f.overKeys(3), func(run *models.Run) { run.Kind = models.External }))
	f.checkpoint(claim, runstore.Step{To: 2, Succeeded: 1, Calls: []runstore.Call{{Call: models.Call{Position: 0, Key: "10"}}}})
	for key, want := range map[string]int{"10": 0, "20": 1, "30": 0} {
		history, err := runstore.RecordHistory(f.db, []*gorm.DB{f.db}, key, true, 10)
		f.must(err)
		if len(history) != want {
			t.Errorf("the history of %s is %v", key, history)
		}
	}
}

func TestAnImportsRemainingRowsAreThoseThatItsRetryAdds(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	asImport := func(run *models.Run) { run.Kind = models.PerRow }
	for name, c := range map[string]struct {
		id        string
		remaining []int64
		retried   []string
	}{
		"a whole file": {f.queue(asImport), []int64{4, 5}, []string{"1", "4", "5"}},
		"a retry":      {f.queue(asImport, f.overKeys(targets)), []int64{50, 60}, []string{"20", "50", "60"}},
	} {
		run := f.stopAt(c.id, 4)
		var remaining []int64
		for index, err := range runstore.UnsettledRows(f.db, run) {
			f.must(err)
			remaining = append(remaining, index)
		}
		selection := &runstore.Selection{ID: uuid.NewString()}
		f.must(runstore.SaveSelection(f.db, selection))
		_, err := runstore.PackRows(f.db, selection.ID, run)
		f.must(err)
		retried, err := (&runstore.KeyReader{SelectionID: selection.ID}).From(f.db, 0, 10)
		f.must(err)
		if !slices.Equal(remaining, c.remaining) || !slices.Equal(retried, c.retried) {
			t.Errorf("%s: %v remain, and a retry takes %v", name, remaining, retried)
		}
	}
}
