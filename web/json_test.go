package web_test

import (
	"context"
	"io"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/rundesk/rundesk"
	ix "github.com/rundesk/rundesk/interactions"
	"github.com/rundesk/rundesk/internal/store/accounts"
	"github.com/rundesk/rundesk/internal/store/runstore"
)

func asyncOff(_ *helpDesk, config *rundesk.Config) { config.DisableAsync = true }

type copying struct {
	Paper ix.File `form:"paper,required,size=1KB"`
}

// copyPaper gives back the file that it was given.
func copyPaper(ctx context.Context, r *ix.Run[copying]) (ix.Result, error) {
	return ix.Download("copy.bin", "application/octet-stream", func(w io.Writer) error {
		_, err := io.WriteString(w, contentOf(ctx, r.Input.Paper))
		return err
	}), nil
}

const awkwardBytes = "\x00\xff\xfe\r\n--\x1a<html>"

func TestExecutionFollowsTheDeclarationUnlessTheCallSays(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	c := s.bearer("staff")
	inline := c.call("annotate", onIDs("1"), because("now")).want(200).is("status", "called", "result.message", "Noted: now")
	c.get(inline.execution()).is("queued", "false", "outcome", "completed", "origin", "json")
	declared := c.call("close", onIDs("2"), because("x")).want(202).is("status", "accepted", "poll_after_ms", "1000")
	moved := c.call("annotate", onIDs("3"), because("later"), executed("async")).want(202).is("status", "accepted")
	s.wantTouched("1")

	s.work()
	c.ended(declared.execution(), "completed").is("counts.succeeded", "1")
	c.ended(moved.execution(), "completed").is("queued", "true", "result.message", "Noted: later")
	s.wantTouched("1", "2", "3")
}

func TestHybridGivesTheResultOrElseAccepts(t *testing.T) {
	t.Parallel()
	s := newSite(t).work()
	c := s.bearer("staff")
	slow := c.call("report", executed("hybrid")).want(202).is("status", "accepted")
	s.desk.gate.let(2)
	c.ended(slow.execution(), "completed")
	c.call("report", executed("hybrid")).want(200).is("status", "called", "result", "a private result")

	s.exec("UPDATE tickets SET status = 'stuck' WHERE id = 2")
	c.call("flag", onIDs("1,2"), executed("hybrid")).refused(422, "The ticket is stuck.")
	s.wantTouched()
}

func TestAModeOrTimeoutThatCannotBeGivenIsRefusedAtOnce(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	c := s.bearer("staff")
	c.call("report", executed("sync")).refused(400, "cannot be sync", "async")
	c.call("report", executed("soon")).refused(400, "sync, async or hybrid")
	c.call("flag", onIDs("1"), `"timeout_ms":110001`).refused(400, "110000", `"async"`)
	c.call("flag", onIDs("1"), `"timeout_ms":0`).refused(400, "timeout_ms")
	c.call("report", `"timeout_ms":86400001`).refused(400, "86400000")
	c.call("report", `"timeout_ms":9223372036854775807`, executed("hybrid")).refused(400, "86400000")
	c.call("annotate", onIDs("1"), executed("async")).refused(422, `"reason":"is required"`)
	c.call("flag", onIDs("1"), `"start_at":"2030-01-01T00:00:00Z"`).refused(422, `"start_at"`)
	off := c.on(serve(t, s.database, asyncOff))
	off.call("report").refused(409, "RUNDESK_ASYNC")
	off.call("flag", onIDs("1"), executed("async")).refused(409, "RUNDESK_ASYNC")
	s.wantNothingMade()

	c.call("flag", onIDs("1"), `"timeout_ms":110000`).want(200)
	c.call("flag", onIDs("2"), `"timeout_ms":110001`, executed("async")).want(202)
}

func TestATenantsLowerCeilingRefusesLongerTimeoutsAndEndsItsRuns(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	if err := runstore.SetTenantTimeout(s.db, "1", 100*time.Millisecond); err != nil {
		t.Fatal(err)
	}
	c := s.bearer("staff")
	c.call("report", `"timeout_ms":101`).refused(400, "at most 100", "tenant")
	s.bearer("outsider").call("close", onIDs("9001"), because("x"), `"timeout_ms":600000`).want(202)
	s.work()
	c.ended(c.call("report").execution(), "failed")
}

func TestASyncCallPastItsTimeoutChangesNothing(t *testing.T) {
	t.Parallel()
	s := newSite(t, withRecord("hang", ix.Execute(func(ctx context.Context, r *ix.Run[ix.NoInput], ticket *Ticket) (ix.Result, error) {
		err := touch(r.DB, ticket, "")
		<-ctx.Done()
		return ix.Result{}, err
	})))
	s.bearer("staff").call("hang", onIDs("1"), `"timeout_ms":300`).refused(409, "limit of 300ms")
	s.wantTouched()
	s.wantRuns(0)
}

func TestAResultIsServedByteForByteAndItsFirstReadRecordedOnce(t *testing.T) {
	t.Parallel()
	var times atomic.Int32
	s := newSite(t, withResource("copy", ix.Async(ix.Opaque("copy", func(ctx context.Context, r *ix.Run[copying]) (ix.Result, error) {
		times.Add(1)
		return copyPaper(ctx, r)
	}))))
	c := s.bearer("staff")
	run := c.callWithParts("call", callJSON("copy"), "paper", awkwardBytes).want(202).execution()
	c.get(run+"/result").refused(409, "not ended")
	s.work()
	c.ended(run, "completed").is("result.file.url", run+"/result")
	c.get(run).is("result_read_at", "")

	read := func() answer { return c.get(run + "/result") }
	for _, got := range append(s.collide("SELECT FROM rundesk.runs FOR UPDATE", read, read), read()) {
		equal(t, "the result", string(got.want(200).Body), awkwardBytes)
	}
	if c.get(run).at("result_read_at") == "" {
		t.Error("the read is not recorded")
	}
	equal(t, "readers", s.texts("SELECT actor_name FROM rundesk.audit_log WHERE event = 'run.result_read'"), []string{"Staff"})
	equal(t, "times run", times.Load(), 1)
}

func TestAValueComesBackAsItWasGiven(t *testing.T) {
	t.Parallel()
	c := newSite(t, withResource("value", ix.ExecuteResource(func(context.Context, *ix.Run[ix.NoInput]) (ix.Result, error) {
		return ix.Value(map[string]any{"big": uint64(1<<64 - 1), "text": "a\x00é"}), nil
	}))).work().bearer("staff")
	for _, execution := range []string{"sync", "async"} {
		run := c.call("value", executed(execution)).execution()
		c.ended(run, "completed")
		c.get(run+"/result").want(200).is("big", "18446744073709551615", "text", "a\x00é")
	}
}

func TestListsFilterByTagAndPage(t *testing.T) {
	t.Parallel()
	c := newSite(t).bearer("staff")
	first := c.call("report", `"tags":["b","a","a"]`).at("execution_id")
	second := c.call("flag", onIDs("1"), `"tags":["a","it's \"?\""]`).at("execution_id")
	c.call("report")
	c.get("/v1/executions?tag=a&tag=b").is("executions.#", "1", "executions.0.tags", `["a","b"]`)
	c.get("/v1/executions?tag=it's+%22%3F%22").is("executions.#", "1")
	c.get("/v1/executions?action=tickets.report&state=pending&outcome=active").is("executions.#", "2")
	page := c.get("/v1/executions?tag=a&limit=1").is("executions.#", "1", "executions.0.id", second)
	c.get("/v1/executions?tag=a&limit=1&after="+page.at("next")).is("executions.0.id", first, "next", "")
}

func TestARunIsControlledAndRetriedOverJSON(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	c := s.bearer("staff")
	s.exec("UPDATE tickets SET status = 'stuck' WHERE id IN (3, 4)")
	run := c.call("close", `"targets":{"filter":{"status":"stuck"}}`, because("x")).execution()
	c.post(run+"/pause", "").want(200).is("state", "paused")
	s.bearer("colleague").post(run+"/resume", "").refused(403)
	c.post(run+"/retry", "").refused(409)
	c.post(run+"/resume", "{}").want(200).is("state", "pending")
	s.work()
	c.ended(run, "completed_with_errors")
	page := c.get(run+"/failures?limit=1").is("failures.0.id", "3", "failures.0.reason", "The ticket is stuck.")
	c.get(run+"/failures?after="+page.at("next")).is("failures.#", "1", "failures.0.id", "4")
	c.post(run+"/cancel", "").refused(409, "already ended")

	s.exec("UPDATE tickets SET status = 'open'")
	retry := c.post(run+"/retry", "").want(202).execution()
	c.ended(retry, "completed")
	equal(t, "a second retry", c.post(run+"/retry", "").execution(), retry)
	s.wantTouched("3", "4")
}

func TestAnIdempotencyKeyLeadsToOneRun(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	c := s.bearer("staff").withKey("one")
	first := c.call("annotate", onIDs("1"), because("x")).want(200)
	s.exec("UPDATE tickets SET status = 'closed' WHERE id = 1")
	c.call("annotate", because("x"), " "+onIDs(" 1 ")).want(200).is("execution_id", first.at("execution_id"), "result.message", "Noted: x")
	c.call("annotate", onIDs("1"), because("y")).refused(409, "different call")
	c.call("annotate", onIDs("2"), because("x")).refused(409, "different call")
	s.bearer("colleague").withKey("one").call("annotate", onIDs("2"), because("x")).want(200)
	c.withKey(strings.Repeat("k", 256)).call("report").refused(400, "255")
	s.wantTouched("1", "2")
}

func TestConcurrentCallsWithOneKeyMakeOneRun(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	for execution, id := range map[string]string{"sync": "1", "async": "2"} {
		c := s.bearer("staff").withKey(execution)
		same := func() answer { return c.call("flag", onIDs(id), executed(execution)) }
		got := s.collide("LOCK rundesk.runs IN SHARE MODE", same, same, func() answer { return c.call("flag", onIDs("3")) })
		equal(t, "the twin's run", got[1].execution(), got[0].execution())
		got[2].refused(409, "different call")
	}
	s.wantRuns(2)
	s.wantTouched("1")
}

func TestAKeyCoversTheBytesOfAFile(t *testing.T) {
	t.Parallel()
	s := newSite(t, withResource("copy", ix.ExecuteResource(copyPaper)))
	c := s.bearer("staff").withKey("k")
	run := c.callWithParts("call", callJSON("copy"), "paper", "one").want(200).execution()
	equal(t, "the repeat", c.callWithParts("call", callJSON("copy"), "paper", "one").execution(), run)
	c.callWithParts("call", callJSON("copy"), "paper", "two").refused(409, "different call")
	s.wantRuns(1)
}

func TestATokenIsStoredHashedAndEndsWithItsRevocationOrMembership(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	c, colleague := s.bearer("staff"), s.bearer("colleague")
	equal(t, "tokens found by their hash", s.texts(
		"SELECT user_id FROM rundesk.tokens WHERE hash = sha256(convert_to(?, 'UTF8')) AND strpos(tokens::text, ?) = 0", c.token, c.token), []string{"1"})
	c.get("/v1/actions").want(200)
	if _, err := (accounts.Store{DB: s.db}).RevokeToken(t.Context(), c.token); err != nil {
		t.Fatal(err)
	}
	c.call("report").refused(401, "Bearer")
	colleague.get("/v1/actions").want(200)
	s.exec("DELETE FROM rundesk.memberships WHERE user_id = 2")
	colleague.call("report").refused(401)
	c.token = ""
	c.call("report").refused(401)
	s.signIn("viewer").Get("/v1/executions").Want(http.StatusUnauthorized)
	s.wantNothingMade()
}

func TestATokenReachesOnlyWhatItsUserMay(t *testing.T) {
	t.Parallel()
	s := newSite(t, withResource("crash", ix.Async(ix.Opaque("crash", func(context.Context, *ix.Run[closing]) (ix.Result, error) {
		return ix.Result{}, ix.Failf("a private error")
	})))).work()
	c, viewer, outsider := s.bearer("staff"), s.bearer("viewer"), s.bearer("outsider")
	noted := c.call("annotate", onIDs("1"), because("private")).execution()
	crashed := c.call("crash", because("private")).execution()
	c.ended(crashed, "failed").Says("body", "a private error").Says("body", `"reason"`)

	for _, run := range []string{noted, crashed} {
		viewer.get(run).want(200).Omits("private")
		for _, detail := range []string{"/result", "/failures"} {
			viewer.get(run + detail).refused(403)
			outsider.get(run + detail).refused(404)
		}
		outsider.get(run).refused(404)
		for _, control := range []string{"/cancel", "/pause", "/resume", "/retry"} {
			outsider.post(run+control, "").refused(404)
		}
	}
	viewer.get("/v1/executions").is("executions.#", "2").Omits("private")
	viewer.get("/v1/actions").is("actions", "[]")
	viewer.call("report").refused(403)
	viewer.post(crashed+"/retry", "").refused(403)
	outsider.get("/v1/executions").is("executions", "[]")
	outsider.call("annotate", onIDs("2"), because("x")).refused(404)
	s.bearer("admin").get(noted).is("result.message", "Noted: private")
	s.wantTouched("1")
}
