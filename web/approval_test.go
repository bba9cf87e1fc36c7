package web_test

import (
	"context"
	"path"
	"strconv"
	"testing"

	"github.com/rundesk/rundesk"
	ix "github.com/rundesk/rundesk/interactions"
	"github.com/rundesk/rundesk/internal/testkit/await"
)

func manualCall(_ *helpDesk, config *rundesk.Config) { config.DisableAutoCall = true }

type deedSigning struct {
	Key   string  `form:"key,required,secret"`
	Paper ix.File `form:"paper,required"`
}

// gatedActions adds refund (Async, by actor), waive (Execute, over two targets or for the reason "large") and sign (always).
func gatedActions(d *helpDesk, _ *rundesk.Config) {
	managers, both := ix.Roles("manager"), ix.Roles("staff", "manager")
	note := func(_ context.Context, r *ix.Run[closing], ticket *Ticket) error {
		return touch(r.DB, ticket, r.Input.Reason)
	}
	d.tickets.Bulk = append(d.tickets.Bulk, ix.Action[Ticket]{
		Name: "refund", Allow: both, Approval: &ix.Approval{Approvers: managers, ByActor: staff},
		Do: ix.Async(ix.PerRecord("refund", note, ix.OnFailure(ix.Continue))),
	}, ix.Action[Ticket]{
		Name: "waive", Allow: both,
		Approval: &ix.Approval{
			Approvers: managers, OverTargets: 2, ByInput: ix.WhenInput(func(_ ix.Actor, in closing) bool { return len(in.Reason) >= len("large") }),
		},
		Do: ix.Execute(func(ctx context.Context, r *ix.Run[closing], ticket *Ticket) (ix.Result, error) {
			err := note(ctx, r, ticket)
			if r.Input.Reason == "held up" && err == nil {
				err = d.gate.pass(ctx)
			}
			return ix.Result{}, err
		}),
	})
	d.tickets.Resource = append(d.tickets.Resource, ix.Action[ix.NoTarget]{
		Name: "sign", Allow: both, Approval: &ix.Approval{Approvers: managers},
		Do: ix.ExecuteResource(func(ctx context.Context, r *ix.Run[deedSigning]) (ix.Result, error) {
			return ix.Value(contentOf(ctx, r.Input.Paper) + " " + strconv.Itoa(len(r.Input.Key))), nil
		}),
	})
}

// newGatedSite adds Manager and Boss, who approve.
func newGatedSite(t *testing.T, changes ...change) (s *site, requester, manager caller) {
	t.Helper()
	s = newSite(t, append(changes, gatedActions)...)
	s.exec(`INSERT INTO rundesk.users (email, name, admin, password_hash) SELECT lower(given) || '@example.com', given, false, password_hash
		FROM rundesk.users, unnest(ARRAY['Manager', 'Boss']) AS given WHERE id = 1;
		INSERT INTO rundesk.memberships SELECT id, 1, 'manager' FROM rundesk.users WHERE id > 5`)
	return s, s.bearer("staff"), s.bearer("manager")
}

func (c caller) refund(ids string) answer {
	c.t.Helper()
	return c.call("refund", onIDs(ids), because("x"))
}

func (c caller) waive(ids, reason string, fields ...string) answer {
	c.t.Helper()
	return c.call("waive", append(fields, onIDs(ids), because(reason))...)
}

func approvalPage(approval string) string { return "/t/acme/approvals/" + path.Base(approval) }

func TestApprovalIsNeededByActorInputOrNumberInEveryMode(t *testing.T) {
	t.Parallel()
	s, c, manager := newGatedSite(t)
	c.refund("1").pending()
	c.waive("1,2,3", "x").pending()
	for _, execution := range []string{"sync", "async", "hybrid"} {
		c.get(c.waive("1", "large", executed(execution)).pending()).is("state", "pending", "execution_mode", execution, "execution", "")
	}
	c.call("refund", onIDs("1")).refused(422, "is required")
	c.call("refund", onIDs("1"), because("x"), executed("sync")).refused(400)
	s.wantRuns(0)
	equal(t, "jobs", s.texts("SELECT kind FROM rundesk.river_job"), nil)

	manager.refund("1").want(202).is("status", "accepted")
	c.waive("1,2", "x").want(200)
}

func TestWhatIsApprovedIsWhatRuns(t *testing.T) {
	t.Parallel()
	s, c, manager := newGatedSite(t)
	s.exec("UPDATE tickets SET status = 'closed' WHERE id > 3")
	approval := c.call("refund", `"targets":{"filter":{"status":"open"},"except":[2]}`, because("as asked"), `"tags":["a"]`).pending()
	s.exec("UPDATE tickets SET status = 'open'")
	page := manager.get(approval+"/targets?limit=1").is("ids", `["1"]`)
	manager.get(approval+"/targets?after="+page.at("next")).is("ids", `["3"]`, "next", "")
	manager.post(approval+"/approve", because("other")).refused(400)
	run := manager.post(approval+"/approve", "").want(202).is("state", "approved", "execution_mode", "async", "poll_after_ms", "1000",
		"execution.queued", "true", "execution.started_by", "Staff", "execution.tags", `["a"]`, "ready_to_call", "false").execution()
	c.post(approval+"/call", "").refused(409, "already")
	s.work()
	c.ended(run, "completed").is("approval_id", path.Base(approval))
	s.wantTouched("1", "3")
	equal(t, "notes", s.texts("SELECT DISTINCT note FROM tickets WHERE touches > 0"), []string{"as asked"})
}

func TestOnlyAnotherApproverDecides(t *testing.T) {
	t.Parallel()
	s, c, manager := newGatedSite(t)
	own, staffs := manager.waive("1", "large").pending(), c.refund("2").pending()
	manager.post(own+"/approve", "").refused(403, "their own")
	manager.post(own+"/deny", `{"reason":"no"}`).refused(403, "their own")
	c.post(staffs+"/approve", "").refused(403)
	c.post(staffs+"/call", "").refused(409, "not been approved")
	manager.post(staffs+"/cancel", "").refused(403)
	s.exec("UPDATE rundesk.memberships SET role = 'manager' WHERE tenant_id = 2")
	for _, name := range []string{"colleague", "viewer", "outsider"} {
		other := s.bearer(name)
		other.get("/v1/approvals").is("approvals", "[]")
		other.get(staffs + "/targets").refused(404)
		other.post(staffs+"/approve", "").refused(404)
	}
	manager.get("/v1/approvals?to_decide=true").is("approvals.#", "1", "approvals.0.id", path.Base(staffs))
	s.wantRuns(0)
	s.bearer("boss").post(own+"/approve", "").want(200).is("execution.queued", "false", "execution.outcome", "completed")
	s.wantTouched("1")
}

func TestADeniedWithdrawnOrExpiredRequestNeverRuns(t *testing.T) {
	t.Parallel()
	s, c, manager := newGatedSite(t, manualCall)
	denied, withdrawn, expired, uncalled := c.refund("1").pending(), c.refund("1").pending(), c.refund("2").pending(), c.refund("2").pending()
	manager.post(denied+"/deny", "").refused(422, "is required")
	manager.post(denied+"/deny", `{"reason":"\u0000"}`).refused(422, `"reason"`)
	manager.post(denied+"/deny", `{"reason":"too much"}`).want(200)
	c.get(denied).is("state", "denied", "reason", "too much", "decided_by", "Manager")
	c.post(withdrawn+"/cancel", "").want(200).is("state", "withdrawn")
	manager.post(uncalled+"/approve", "").want(200)
	s.exec("UPDATE rundesk.approvals SET expires_at = now() WHERE closed_at IS NULL")
	c.get(uncalled).is("state", "expired", "ready_to_call", "false")
	c.get(expired).is("state", "expired", "poll_after_ms", "")
	for approval, state := range map[string]string{denied: "denied", withdrawn: "withdrawn", expired: "expired", uncalled: "expired"} {
		manager.post(approval+"/approve", "").refused(409, state)
		c.post(approval+"/call", "").refused(409, state)
		c.post(approval+"/cancel", "").refused(409, state)
	}
	c.refund("3").pending()
	s.exec("UPDATE rundesk.approvals SET expires_at = now() WHERE closed_at IS NULL")
	c.get("/v1/approvals?state=expired").is("approvals.#", "3")
	s.work()
	await.Until(t, "the sweep closes it", func() bool { return len(s.texts("SELECT id FROM rundesk.approvals WHERE closed_at IS NULL")) == 0 })
	s.wantRuns(0)
}

func TestWithoutAutoCallTheRequesterTriggersIt(t *testing.T) {
	t.Parallel()
	s, c, manager := newGatedSite(t, manualCall)
	queued, hybrid := c.refund("1").pending(), c.waive("2", "large", executed("hybrid")).pending()
	manager.post(queued+"/approve", "").want(200).is("state", "approved", "execution", "")
	s.wantRuns(0)
	c.get("/v1/approvals?ready_to_call=true").is("approvals.#", "1", "approvals.0.ready_to_call", "true")
	c.get("/v1/approvals?ready_to_call=false").is("approvals.#", "1", "approvals.0.id", path.Base(hybrid))
	manager.post(queued+"/call", "").refused(403)
	c.post(queued+"/call", "").want(202).is("execution_mode", "async", "poll_after_ms", "1000", "execution.queued", "true")
	c.get("/v1/approvals?ready_to_call=true").is("approvals", "[]")

	s.work()
	manager.post(hybrid+"/approve", "").want(200)
	c.ended(c.post(hybrid+"/call", "").is("execution_mode", "hybrid", "execution.queued", "true").execution(), "completed")
}

func TestAKeyLeadsToOneApprovalAndThenToItsRun(t *testing.T) {
	t.Parallel()
	s, c, manager := newGatedSite(t)
	c = c.withKey("k")
	same := func() answer { return c.refund("1") }
	got := s.collide("LOCK rundesk.approvals IN SHARE MODE", same, same)
	equal(t, "the twin's approval", got[1].pending(), got[0].pending())
	c.refund("2").refused(409, "different call")
	run := manager.post(got[0].pending()+"/approve", "").execution()
	equal(t, "the repeat", same().want(202).execution(), run)
	c.refund("2").refused(409, "different call")
}

func TestRacingStepsGiveOneExecutionAndAConflict(t *testing.T) {
	t.Parallel()
	s, c, manager := newGatedSite(t)
	manual, off := serve(t, s.database, gatedActions, manualCall), serve(t, s.database, gatedActions, asyncOff)
	type step struct {
		by   caller
		name string
	}
	approve, call, inline, withdraw := step{manager, "approve"}, step{c, "call"}, step{c.on(off), "call"}, step{c, "cancel"}
	for i, race := range []struct {
		first, second step
		modes         []string
	}{
		{approve, step{s.bearer("boss"), "approve"}, []string{"async"}},
		{call, call, []string{"async"}},
		{call, inline, []string{"async"}},
		{inline, call, []string{"inline"}},
		{inline, inline, []string{"inline"}},
		{withdraw, call, nil},
	} {
		approval := c.waive(strconv.Itoa(i+1), "large", executed("async")).pending()
		if race.first.name != "approve" {
			manager.on(manual).post(approval+"/approve", "").want(200)
		}
		take := func(one step) func() answer { return func() answer { return one.by.post(approval+"/"+one.name, "") } }
		got := s.collide("SELECT FROM rundesk.approvals FOR UPDATE", take(race.first), take(race.second))
		got[0].is("status", "")
		got[1].refused(409, "already")
		equal(t, "runs", s.texts("SELECT mode FROM rundesk.runs WHERE approval_id = ?", path.Base(approval)), race.modes)
	}
	s.wantTouched("4", "5")

	approval := c.refund("7").pending()
	manager.on(manual).post(approval+"/approve", "").want(200)
	got := s.collide("SELECT FROM rundesk.approvals FOR UPDATE",
		func() answer { return c.post(approval+"/call", "") }, func() answer { return c.post(approval+"/cancel", "") })
	got[1].want(200).is("state", "approved", "execution.state", "cancelled")
}

func TestOnlyTheLegalShapesOfARunCanBeStored(t *testing.T) {
	t.Parallel()
	s, c, manager := newGatedSite(t)
	direct, queued := c.waive("1", "x").execution(), c.call("report").execution()
	approved := manager.post(c.waive("2", "large").pending()+"/approve", "").execution()
	for change, run := range map[string]string{
		"state = 'failed'": direct, "mode = 'async'": direct, "mode = 'inline'": queued, "queued_at = NULL": queued, "mode = 'other'": queued,
		"job_id = 1": approved, "queued_at = now()": approved, "state = 'expired'": approved,
	} {
		err := s.db.Exec("UPDATE rundesk.runs SET "+change+" WHERE id = ?", path.Base(run)).Error
		wantRefusal(t, change, err, "runs_legal_shape")
	}
	wantRefusal(t, "approving one's own", s.db.Exec("UPDATE rundesk.approvals SET approver_id = initiator_id").Error, "approvals_not_ones_own")
}

// approveHeld starts an approved inline call that waits at the gate, and returns a function that waits for the reply.
func approveHeld(c, manager caller) (approval string, reply <-chan answer) {
	approval = c.waive("1", "held up").pending()
	replied := make(chan answer, 1)
	go func() { replied <- manager.post(approval+"/approve", "") }()
	c.until(approval, "execution.state", "running")
	return approval, replied
}

func TestAnUnfinishedInlineCallIsFailedAndNeverHandedToAWorker(t *testing.T) {
	t.Parallel()
	s, c, manager := newGatedSite(t)
	approval, reply := approveHeld(c, manager)
	s.exec("UPDATE rundesk.runs SET lease_until = now()")
	s.work()
	c.until(approval, "execution.state", "failed").is("execution.queued", "false", "execution.attempts", "0").Says("body", "time limit")
	s.desk.gate.let(1)
	(<-reply).is("execution.state", "failed")
	s.wantTouched()
	equal(t, "jobs", s.texts("SELECT kind FROM rundesk.river_job"), nil)
	equal(t, "endings", s.texts("SELECT outcome FROM rundesk.audit_log WHERE event = 'run.ended'"), []string{"failed"})
}

func TestCancellingThroughTheApprovalCancelsItsRun(t *testing.T) {
	t.Parallel()
	s, c, manager := newGatedSite(t)
	queued := c.refund("2").pending()
	manager.post(queued+"/approve", "").want(202)
	s.bearer("boss").post(queued+"/cancel", "").refused(403)
	c.post(queued+"/cancel", "").want(200).is("execution.state", "cancelled")
	c.post(queued+"/cancel", "").refused(409, "already ended")

	inline, reply := approveHeld(c, manager)
	c.post(inline+"/cancel", "").want(200).is("execution.stopping", "true")
	s.desk.gate.let(1)
	(<-reply).is("execution.state", "cancelled")
	s.wantTouched()
}

func TestWithAsyncSwitchedOffExecuteRunsInlineAndAsyncIsRefused(t *testing.T) {
	t.Parallel()
	s, c, manager := newGatedSite(t)
	execute, async := c.waive("1", "large", executed("async")).pending(), c.refund("2").pending()
	off := serve(t, s.database, gatedActions, asyncOff)
	manager.on(off).post(execute+"/approve", "").want(200).is("execution.queued", "false", "execution.state", "completed")
	manager.on(off).post(async+"/approve", "").want(200).is("execution", "").Says("body", "RUNDESK_ASYNC")
	c.on(off).post(async+"/call", "").refused(409, "RUNDESK_ASYNC")
	s.wantTouched("1")
	c.post(async+"/call", "").want(202)
}

func TestApprovalDoesNotLiftTheRequestersAuthorization(t *testing.T) {
	t.Parallel()
	s, c, manager := newGatedSite(t)
	queued, inline, called := c.refund("1").pending(), c.waive("2", "large").pending(), c.refund("3").pending()
	s.exec("UPDATE rundesk.memberships SET role = 'viewer' WHERE user_id = 1")
	manager.on(serve(t, s.database, gatedActions, manualCall)).post(called+"/approve", "").want(200)
	c.post(called+"/call", "").refused(403)
	manager.post(inline+"/approve", "").is("execution.state", "failed")
	s.work()
	manager.ended(manager.post(queued+"/approve", "").execution(), "failed")
	s.wantTouched()
}

func TestRetryingAGatedActionNeedsApprovalAgain(t *testing.T) {
	t.Parallel()
	s, c, manager := newGatedSite(t)
	run := manager.post(c.refund("1,2").pending()+"/approve", "").execution()
	c.post(run+"/cancel", "").want(200)
	denied := c.post(run+"/retry", "").pending()
	equal(t, "a second retry", c.post(run+"/retry", "").pending(), denied)
	manager.post(denied+"/deny", `{"reason":"no"}`).want(200)
	retry := manager.post(c.post(run+"/retry", "").pending()+"/approve", "").is("execution.retry_of", path.Base(run)).execution()
	s.work()
	c.ended(retry, "completed")
	s.wantTouched("1", "2")
}

func TestARequestKeepsItsFilesAndItsSecretsOnlyWhileItNeedsThem(t *testing.T) {
	t.Parallel()
	s, c, manager := newGatedSite(t)
	sign := func(execution string) string {
		return c.callWithParts("call", callJSON("sign", `"input":{"key":"hunter2"}`, executed(execution)), "paper", "the deed").pending()
	}
	inline, queued, denied, withdrawn := sign("sync"), sign("async"), sign("sync"), sign("sync")
	equal(t, "files that would be swept before their request ends",
		s.texts("SELECT files.id FROM rundesk.files, rundesk.approvals WHERE files.expires_at < approvals.expires_at"), nil)
	manager.get(inline).is("input.key.secret", "true", "input.paper.text", `["paper.bin"]`).Omits("hunter2")
	approver := s.signIn("manager")
	file := func() string {
		link := approver.Get(approvalPage(inline)).Want(200).Omits("hunter2").Find("a[href*='/files/']")
		return string(approver.Get(link.AttrOr("href", "/none")).Want(200).Body)
	}
	equal(t, "the file", file(), "the deed")

	manager.post(denied+"/deny", `{"reason":"no"}`).want(200)
	c.post(withdrawn+"/cancel", "").want(200)
	s.work()
	for _, approval := range []string{inline, queued} {
		c.ended(manager.post(approval+"/approve", "").execution(), "completed").is("result", "the deed 7")
	}
	equal(t, "the file, after the run", file(), "the deed")
	equal(t, "rows with the secret", s.texts(`SELECT whole FROM (SELECT a::text FROM rundesk.approvals a UNION ALL SELECT r::text FROM rundesk.runs r
		UNION ALL SELECT l::text FROM rundesk.audit_log l) AS stored (whole) WHERE whole LIKE '%hunter2%'`), nil)
}

func TestAnApprovedInlineCallKeepsTheTimeoutThatWasAskedFor(t *testing.T) {
	t.Parallel()
	s, c, manager := newGatedSite(t)
	// The limit also covers the request for approval, which can take longer than that on a loaded machine.
	var asked answer
	await.Until(t, "the request is made in time", func() bool {
		asked = c.waive("1", "held up", `"timeout_ms":300`)
		return asked.Status != 409
	})
	approval := asked.pending()
	manager.post(approval+"/approve", "").want(200).is("execution.state", "failed")
	c.get(approval).Says("body", "limit of 300ms")
	s.wantTouched()
}
