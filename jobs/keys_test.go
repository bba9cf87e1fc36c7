package jobs_test

import (
	"context"
	"fmt"
	"math"
	"slices"
	"testing"

	"github.com/google/uuid"

	ix "github.com/rundesk/rundesk/interactions"
	"github.com/rundesk/rundesk/internal/store/runstore"
	"github.com/rundesk/rundesk/internal/work/dispatch"
	"github.com/rundesk/rundesk/models"
)

type keyed[K any] struct {
	Code K `gorm:"primaryKey"`
	Hits int
}

func (keyed[K]) TableName() string { return "keyeds" }

func TestEveryKindOfKeySurvivesFailureAndRetry(t *testing.T) {
	t.Parallel()
	texts := []string{"", " ", "NULL", "null", `a"b`, "a'b", "a,b", "{a}", "}", `a\b`, `\`, "?", "@a", "$1", "a\nb", "é✓", "007", "7"}
	ids := []uuid.UUID{uuid.Nil, uuid.Max, uuid.NewSHA1(uuid.Nil, nil)}
	t.Run("integer", func(t *testing.T) { testKeys(t, "bigint", []int64{math.MinInt64, -1, 0, 9, 10, math.MaxInt64}) })
	t.Run("UUID", func(t *testing.T) { testKeys(t, "uuid", ids) })
	t.Run("text", func(t *testing.T) { testKeys(t, "text", texts) })
	t.Run("varchar", func(t *testing.T) { testKeys(t, "varchar(8)", texts) })
}

func testKeys[K any](t *testing.T, column string, keys []K) {
	t.Parallel()
	failing := true
	each := func(_ context.Context, r *plainRun, record *keyed[K]) error {
		if failing {
			return ix.Failf("Not yet.")
		}
		return r.DB.Exec("UPDATE keyeds SET hits = hits + 1 WHERE code = ?", record.Code).Error
	}
	call := func(ctx context.Context, r *plainRun, record *keyed[K], _ string) error { return each(ctx, r, record) }
	w := newWorld(t, 0, app{more: []ix.Registration{ix.Resource[keyed[K]]{
		Name: "keyeds", Policy: ix.Policy{Name: "by-tenant", Scope: ix.Everything},
		Bulk: []ix.Action[keyed[K]]{
			{Name: "each", Allow: ix.Members, Do: ix.Async(ix.PerRecord("keyeds.each", each, carryOn))},
			{Name: "call", Allow: ix.Members, Do: ix.Async(ix.External("keyeds.call", call, carryOn, ix.Concurrency(4)))},
		},
	}}})
	w.exec("CREATE TABLE keyeds (code " + column + " PRIMARY KEY, hits integer NOT NULL DEFAULT 0)")
	var want []string
	for _, key := range keys {
		w.exec("INSERT INTO keyeds (code) VALUES (?)", key)
		want = append(want, fmt.Sprint(key))
	}
	slices.Sort(want)
	total := int64(len(keys))
	for round, action := range []string{"each", "call"} {
		to := func(s *dispatch.Submission) { s.Subject.Resource, s.Subject.Action = "keyeds", action }
		failing = true
		failed := w.perform(w.submit(to))
		w.expect(failed, models.Completed, counts{Total: total, Failed: total})
		var got []string
		for _, failure := range w.failures(failed) {
			got = append(got, failure.Key)
		}
		slices.Sort(got)
		same(t, "failed keys", got, want)

		// A retry reads failed keys from one table, and unattempted ones from another.
		failing = false
		unattempted := w.retry(failed, models.RetryUnfinished)
		w.must(w.runs.Cancel(t.Context(), unattempted, runstore.Actor{Name: "Ann"}))
		w.expect(w.perform(w.retry(unattempted, models.RetryUnfinished)), models.Completed, counts{Total: total, Succeeded: total})
		same(t, "records changed once", w.number("SELECT count(*) FROM keyeds WHERE hits = ?", round+1), total)
	}
}
