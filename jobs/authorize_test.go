package jobs_test

import (
	"context"
	"testing"

	ix "github.com/rundesk/rundesk/interactions"
	"github.com/rundesk/rundesk/models"
)

const revokeAnn = "UPDATE rundesk.memberships SET role = 'viewer' WHERE user_id = 1"

// targeted gives work that only writes, as each kind that has targets.
func targeted(options ...ix.Option) map[string]ix.Work[item] {
	return map[string]ix.Work[item]{
		"per record": perRecord(justHit, options...),
		"external":   external(func(ctx context.Context, r *plainRun, it *item, _ string) error { return justHit(ctx, r, it) }, options...),
	}
}

func TestTargetsThatChangedSinceSubmissionAreReportedAndLeftAlone(t *testing.T) {
	t.Parallel()
	for name, work := range targeted(carryOn) {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			w := newWorld(t, 7, app{each: work})
			id := w.submit(inBox)
			w.exec(`UPDATE items SET deleted_at = now() WHERE id = 2; UPDATE items SET tenant_id = 2 WHERE id = 3;
				UPDATE items SET box_id = 2 WHERE id = 4; UPDATE items SET locked = true WHERE id = 5; DELETE FROM items WHERE id = 7`)
			w.expect(w.perform(id), models.Completed, counts{Total: 7, Succeeded: 2, Missing: 4, Unauthorized: 1})
			w.expectFailures(id, "2 missing", "3 missing", "4 missing", "5 unauthorized", "7 missing")
			same(t, "the predicate's reason", w.failures(id)[3].Reason, "The item is locked.")
			w.expectHits("100001")
		})
	}
}

func TestTargetThatMovesWhileTheWorkerWaitsForItsLockIsMissing(t *testing.T) {
	t.Parallel()
	w := newWorld(t, 4, app{each: perRecord(justHit, carryOn)})
	id := w.submit()
	mover := w.db.Begin()
	w.must(mover.Exec("UPDATE items SET tenant_id = 2 WHERE id = 3").Error)
	turn := w.begin(id)
	w.untilBlocked()
	w.must(mover.Commit().Error)
	turn.wait()
	w.expectFailures(id, "3 missing")
	w.expectHits("1101")
}

func TestRoleRevokedMidRunStopsTheRestWithinOneChunk(t *testing.T) {
	t.Parallel()
	for policy, applied := range map[ix.FailurePolicy]int{ix.Continue: 3, ix.Transactional: 0} {
		t.Run(string(policy), func(t *testing.T) {
			t.Parallel()
			g := newGate(t)
			w := newWorld(t, 6, app{each: perRecord(g.hitAndHoldAt(3), ix.OnFailure(policy), ix.MaxChunk(1))})
			id := w.submit()
			turn := w.begin(id)
			g.await(1)
			w.exec(revokeAnn)
			g.open()
			turn.wait()
			run := w.expect(id, models.Failed, counts{Total: 6, Succeeded: int64(applied)})
			contains(t, "detail", run.ErrorDetail, "Ann does not have permission")
			w.expectHits(ones(applied) + zeros(6-applied))
		})
	}
}

type picking struct {
	Box int64 `form:"box,required,pick=boxes"`
}

func TestNothingRunsOnceWhatPermittedItIsGone(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct{ change, policy, detail string }{
		"user":          {change: "DELETE FROM rundesk.users WHERE id = 1", detail: "account"},
		"tenant":        {change: "DELETE FROM rundesk.tenants WHERE id = 1", detail: "tenant no longer exists"},
		"membership":    {change: "DELETE FROM rundesk.memberships", detail: "no longer a member"},
		"role":          {change: revokeAnn, detail: "does not have permission"},
		"parent":        {change: "DELETE FROM boxes WHERE id = 1", detail: "box does not exist"},
		"parent moved":  {change: "UPDATE boxes SET tenant_id = 2 WHERE id = 1", detail: "box does not exist"},
		"picked record": {change: "UPDATE boxes SET tenant_id = 2 WHERE id = 2", detail: "box chosen as"},
		"policy":        {change: "SELECT", policy: "renamed", detail: `replaced by "renamed"`},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			var calls tally
			perItem := app{
				each: ix.Async(ix.PerRecord("each", func(context.Context, *ix.Run[picking], *item) error { calls.add(1); return nil }, carryOn)),
				whole: ix.Async(ix.Opaque("whole", func(context.Context, *ix.Run[picking]) (ix.Result, error) {
					calls.add(1)
					return ix.Result{}, nil
				})),
			}
			calling := app{each: ix.Async(ix.External("call",
				func(context.Context, *ix.Run[picking], *item, string) error { calls.add(1); return nil }, carryOn))}
			w, pick := newWorld(t, 3, perItem), typed("box", "2")
			each, report, call := w.submit(inBox, pick), w.submit(inBox, pick, whole), w.deploy(calling).submit(inBox, pick)
			w.exec(c.change)
			perItem.policy, calling.policy = c.policy, c.policy
			w = w.deploy(perItem)
			for _, run := range []*models.Run{
				w.expect(w.perform(each), models.Failed, counts{Total: 3}),
				w.expect(w.perform(report), models.Failed, counts{}),
				w.expect(w.deploy(calling).perform(call), models.Failed, counts{Total: 3}),
			} {
				contains(t, string(run.Kind)+" detail", run.ErrorDetail, c.detail)
			}
			same(t, "calls", calls.upTo(1), "0")
		})
	}
}

func TestOpaqueWorkIsAuthorizedAtEachHeartbeat(t *testing.T) {
	t.Parallel()
	var before, after error
	w := newWorld(t, 0, app{whole: opaque(func(ctx context.Context, r *plainRun) (ix.Result, error) {
		before = r.Heartbeat(ctx)
		r.DB.Exec(revokeAnn)
		after = r.Heartbeat(ctx)
		return ix.Value("figures"), nil // Ignoring the refusal does not help.
	})})
	run := w.expect(w.perform(w.submit(whole)), models.Failed, counts{})
	if before != nil || after == nil || run.Result != nil {
		t.Errorf("the heartbeats gave %v, then %v, and the result is %+v", before, after, run.Result)
	}
	contains(t, "detail", run.ErrorDetail, "does not have permission")
}

func TestScopedQuerySeesOnlyTheActorsRecords(t *testing.T) {
	t.Parallel()
	var seen int64
	w := newWorld(t, 3, app{whole: opaque(func(_ context.Context, r *plainRun) (ix.Result, error) {
		return ix.Result{}, r.Scoped("items").Where("id = 1").Or("TRUE").Count(&seen).Error
	})})
	w.addItems(2, 5)
	w.expect(w.perform(w.submit(whole)), models.Completed, counts{})
	same(t, "items seen", seen, 3)
}
