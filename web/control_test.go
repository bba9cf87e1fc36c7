package web_test

import (
	"context"
	"errors"
	"strings"
	"sync"
	"testing"
	"time"

	ix "github.com/rundesk/rundesk/interactions"
	"github.com/rundesk/rundesk/internal/testkit/await"
	"github.com/rundesk/rundesk/internal/testkit/webtest"
)

const retry = "Retry what did not succeed"

func TestAWaitingRunIsControlledByItsInitiatorAndAdmins(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	v, colleague := s.signIn("staff"), s.signIn("colleague")
	run := startClosing(v, "1")
	colleague.Get(run.Path).Has(0, "#run button, #stop-x")
	for _, control := range []string{"/cancel", "/pause", "/resume", "/retry"} {
		colleague.Post(run.Path+control, nil).Want(403)
	}
	for _, control := range []string{"/pause", "/resume", "/retry"} {
		v.Get(run.Path + control).Want(405)
	}
	colleague.Get(run.Path + "/cancel").Want(403)
	run.Click("Cancel…").Says("#action", "nothing will be changed").Click("Leave it as it is").Says("#outcome", "Queued")
	v.Post(run.Path+"/retry", nil).Want(409)

	paused := run.Press("Pause", nil).LeadsTo(run.Path).Follow().Says("#outcome", "Paused")
	paused.Press("Resume", nil).Follow().Says("#outcome", "Queued").Press("Pause", nil)
	s.signIn("admin").Get(strings.Replace(run.Path, "/t/acme", "/admin", 1)).Confirm("Cancel…").Follow().Says("#outcome", "Cancelled").
		Says("#progress", "Nothing was applied.").Says("#timeline", "Paused by Staff", "Resumed by Staff", "Cancelled by Admin")
	v.Post(run.Path+"/cancel", nil).LeadsTo(run.Path).Follow().Has(0, "#flash")
	for _, control := range []string{"/pause", "/resume", "/go-on", "/limit?lift"} {
		v.Post(run.Path+control, nil).LeadsTo(run.Path).Follow().Says("#flash", "already ended").Says("#outcome", "Cancelled")
	}
}

func TestARunningRunPausesAndStopsAfterItsRecord(t *testing.T) {
	t.Parallel()
	entered, leave := make(gate, 10), make(gate, 10)
	s := newSite(t, withBulk("plod", ix.Async(ix.PerRecord("plod", func(_ context.Context, r *ix.Run[ix.NoInput], ticket *Ticket) error {
		entered.let(1)
		return errors.Join(leave.pass(t.Context()), touch(r.DB, ticket, ""))
	}, ix.MaxChunk(1))))).work()
	v := s.signIn("staff")
	run := choose(v, "Plod", span(1, 5)...).Submit(nil).Follow()
	await.Receive(t, "the next record", entered)
	run.Press("Pause", nil).Follow().Says("#outcome", "Pausing…")
	leave.let(1)
	run.Until("#outcome", "Paused").Says("#progress", "Paused after 1 of 5 tickets.").Press("Resume", nil).Want(303)

	await.Receive(t, "the next record", entered)
	run.Confirm("Cancel…").Follow().Says("#outcome", "Stopping…").Has(0, "#run button, #stop-x").Has(1, "[data-poll]")
	v.Post(run.Path+"/pause", nil).Want(409)
	leave.let(10)
	run = run.Ends("Cancelled")
	applied := s.texts("SELECT count(*) FROM tickets WHERE touches > 0")[0]
	run.Says("#progress", "Applied to "+applied+" of 5 tickets.", "not attempted").Press(retry, nil).Follow().
		Says("#action", "The earlier run was cancelled").Submit(nil).Follow().Ends("Completed")
	s.wantTouched(span(1, 5)...)
}

func TestARunHasOneRetryOverWhatDidNotSucceed(t *testing.T) {
	t.Parallel()
	s := newSite(t).work()
	s.exec("UPDATE tickets SET status = 'stuck' WHERE id IN (2, 3)")
	v := s.signIn("staff")
	first := startClosing(v, "1", "2", "3").Ends("Completed with errors")
	replies := make([]*webtest.Page, 2)
	var pressing sync.WaitGroup
	for i := range replies {
		pressing.Go(func() { replies[i] = first.Press(retry, nil) })
	}
	pressing.Wait()
	second := replies[0].LeadsTo(replies[1].Location()).Follow().Ends("Completed with errors").
		Says("h1", "Close 2 tickets").Says("#inputs", "the private reason").Has(2, ".samples a")
	first.Press(retry, nil).LeadsTo(second.Path)
	equal(t, "the link to the retry", first.Reload().Has(0, "#run button").Click("See the retry").Path, second.Path)
	equal(t, "the link back", second.Click("An earlier run").Path, first.Path)
	s.wantRuns(2)

	s.exec("UPDATE tickets SET status = CASE id WHEN 2 THEN 'open' ELSE 'closed' END WHERE id IN (2, 3)")
	third := second.Press(retry, nil).Follow().Says("#left-out", "Ticket 3: The ticket is closed.").Submit(nil).Follow().Ends("Completed")
	v.Post(third.Path+"/retry", nil).Want(409)
	s.wantTouched("1", "2")
}

func TestAnAdminRetriesARecordActionFromOutsideItsTenant(t *testing.T) {
	t.Parallel()
	s := newSite(t).work()
	s.exec("UPDATE tickets SET status = 'stuck' WHERE id = 2")
	run := s.signIn("staff").Get("/t/acme/folders/2/tickets/2").Click("Close").Submit(form("reason", "x")).Follow().Ends("Completed with errors")
	s.exec("UPDATE tickets SET status = 'open'")
	s.signIn("admin").Get(strings.Replace(run.Path, "/t/acme", "/admin", 1)).Press(retry, nil).Follow().Ends("Completed").Says("#details", "Admin", "Acme")
	s.wantTouched("2")
}

func TestOpaqueWorkThatDidNotFinishCanRunAgain(t *testing.T) {
	t.Parallel()
	s := newSite(t).work()
	run := s.signIn("staff").Get(tickets).Click("Report").Submit(nil).Follow().Confirm("Cancel…").Follow().Ends("Cancelled")
	s.desk.gate.let(1)
	again := run.Press("Run again", nil).Follow().Submit(nil).Follow().Ends("Completed").Says("#result", "a private result")
	run.Press("Run again", nil).LeadsTo(again.Path)
}

func TestUncertainCallsAreRepeatedOnlyAfterAWarning(t *testing.T) {
	t.Parallel()
	s := newSite(t, withBulk("call", ix.Async(ix.External("call", func(_ context.Context, r *ix.Run[ix.NoInput], ticket *Ticket, _ string) error {
		if ticket.Status == "stuck" {
			return ix.Failf("The line was busy.")
		}
		return ix.Uncertain(touch(r.DB, ticket, ""))
	}, ix.OnFailure(ix.Continue))))).work()
	s.exec("UPDATE tickets SET status = CASE id WHEN 2 THEN 'stuck' ELSE 'broken' END WHERE id IN (2, 3)")
	run := choose(s.signIn("staff"), "Call", "1", "2", "3").Submit(nil).Follow().Ends("Completed with errors").
		Says("#uncertain", "Ticket 3").Says("#failures", "Ticket 2").Says("#counts", "Uncertain1")
	s.exec("UPDATE tickets SET status = 'open'")
	run.Press(retry, nil).Follow().Submit(nil).Follow().Ends("Completed")
	asked := run.Press("Repeat the uncertain calls…", nil).Follow().Says("#action", "could do it twice").Says("#targets", "Ticket 3")
	s.wantTouched("1", "2", "3")
	repeated := asked.Submit(nil).Follow().Ends("Completed")
	run.Press("Repeat the uncertain calls…", nil).LeadsTo(repeated.Path)
	s.wantTouched("1", "2", "3", "3")
}

func TestARunCanStartLaterInTheReadersZone(t *testing.T) {
	t.Parallel()
	s := newSite(t).work()
	s.exec("UPDATE rundesk.users SET time_zone = 'Asia/Tokyo'")
	v := s.signIn("staff")
	opened := choose(v, "Close", "1")
	for typed, want := range map[string]string{"2020-01-01T10:00": "is in the past", "2999-01-01T10:00": "within a year", "soon": "Start at"} {
		opened.Submit(form("reason", "x", "_start_at", typed)).Want(422).Says("details[open] .problem", want)
	}
	choose(v, "Flag", "1").Has(0, "[name=_start_at]").Submit(form("_start_at", "2999-01-01T10:00")).Want(422).Says("#action", "runs at once")

	at := time.Now().Add(48 * time.Hour).Truncate(time.Minute).In(time.FixedZone("JST", 9*3600))
	run := opened.Submit(form("reason", "x", "_start_at", at.Format("2006-01-02T15:04"))).Follow()
	startClosing(v, "2").Ends("Completed")
	run.Reload().Says("#outcome", "Scheduled").Says("#progress", at.Format("Starts on 2 Jan 2006, 15:04:05 MST")).Confirm("Cancel…").Follow().Ends("Cancelled")
	s.wantTouched("2")
}
