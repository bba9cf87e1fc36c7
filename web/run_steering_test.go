package web_test

import (
	"context"
	"net/http"
	"strings"
	"testing"
	"time"

	ix "github.com/rundesk/rundesk/interactions"
	"github.com/rundesk/rundesk/internal/testkit/slowtest"
)

func touching(name string, options ...ix.Option) change {
	return withBulk(name, ix.Async(ix.PerRecord(name, func(_ context.Context, r *ix.Run[ix.NoInput], ticket *Ticket) error {
		return touch(r.DB, ticket, "")
	}, options...)))
}

var marking = withBulk("mark", ix.Async(ix.Edit("mark", func(_ context.Context, _ *ix.EditRun[ix.NoInput], ticket *Ticket) error {
	ticket.Touches++
	return nil
}, ix.Undoable(time.Hour))))

func TestATrialShowsItsChangesAndGoesOnOrIsUndone(t *testing.T) {
	t.Parallel()
	s := newSite(t, marking).work()
	v := s.signIn("staff")
	run := choose(v, "Mark", span(1, 5)...).Submit(form("_try_first", "2")).Follow().Until("#outcome", "Paused").
		Says("#progress", "The trial of 2 tickets is done. Going on does the other 3 tickets.").
		Says("#changes", "2 tickets changed").Has(1, "#changes table").Says("#details", "Tries first", "2 tickets").Omits("Resume")
	s.wantTouched("1", "2")
	s.signIn("colleague").Post(run.Path+"/cancel-and-undo", nil).Want(403)
	run.Confirm("Cancel and undo…").Follow().Submit(nil).Follow().Ends("Completed").Says("#progress", "Put back all 2 tickets.")
	s.wantTouched()
	run.Reload().Says("#outcome", "Cancelled").Omits("trial of")

	run = choose(v, "Mark", span(1, 5)...).Submit(form("_try_first", "4")).Follow().Until("#outcome", "Paused")
	run.Press("Go on", nil).Follow().Ends("Completed")
	s.wantTouched(span(1, 5)...)
}

func TestATrialOfWorkWithNoUndoOffersCancelAndItsRetryAsks(t *testing.T) {
	t.Parallel()
	s := newSite(t, touching("poke")).work()
	v := s.signIn("staff")
	run := choose(v, "Poke", span(1, 5)...).Submit(form("_try_first", "2")).Follow().Until("#outcome", "Paused").Omits("and undo")
	equal(t, "records to look at", run.Attrs("#tried a", "href"), []string{tickets + "/1", tickets + "/2"})
	v.Post(run.Path+"/cancel-and-undo", nil).Want(409).Says("main", "cannot be undone, so it was left as it is")
	again := run.Confirm("Cancel…").Follow().Press(retry, nil).Follow().Has(1, "#action")
	again.Submit(form("_try_first", "1")).Follow().Until("#outcome", "Paused")
	s.wantTouched("1", "2", "3")
}

func TestATrialIsRefusedWithItsReason(t *testing.T) {
	t.Parallel()
	s := newSite(t, touching("poke"), touching("all", ix.OnFailure(ix.Transactional)))
	v, c := s.signIn("staff"), s.bearer("staff")
	for _, typed := range []string{"0", "-1", "1.5", "few", "1000001", "99999999999999999999"} {
		choose(v, "Poke", "1", "2").Submit(form("_try_first", typed)).Want(422).Says("#try-first[open] .problem", "from 1 to 1,000,000")
	}
	choose(v, "Poke", "1").Has(0, "#try-first")
	for _, label := range []string{"All", "Flag"} {
		choose(v, label, "1", "2").Has(0, "#try-first").Submit(form("_try_first", "1")).Want(422).Says("#action", "cannot stop part-way")
	}
	c.call("poke", onIDs("1,2"), `"try_first":0`).refused(422, `"try_first"`, "from 1")
	c.call("all", onIDs("1,2"), `"try_first":1`).refused(422, `"try_first"`, "cannot stop part-way")
	s.wantRuns(0)
}

func TestAScriptTriesFirstThenGoesOnOrUndoes(t *testing.T) {
	t.Parallel()
	s := newSite(t, marking).work()
	c := s.bearer("staff")
	run := c.call("mark", onIDs("1,2,3"), `"try_first":1`).execution()
	c.until(run, "state", "paused").is("awaits_go_on", "true", "try_first", "1", "counts.succeeded", "1", "tried_ids.0", "1")
	c.post(run+"/resume", "").refused(409, "go on")
	c.post(run+"/undo", `{"cancel":true,"preview":true}`).refused(400, "changes nothing")
	undo := c.post(run+"/undo", `{"cancel":true}`).want(http.StatusAccepted).execution()
	c.ended(undo, "completed")
	equal(t, "asked again", c.post(run+"/undo", `{"cancel":true}`).execution(), undo)
	s.wantTouched()

	run = c.call("mark", onIDs("1,2,3"), `"try_first":2`).execution()
	c.until(run, "state", "paused")
	c.post(run+"/go-on", "").want(200)
	c.ended(run, "completed")
	s.wantTouched("1", "2", "3")
}

func TestARunsPageSaysWhyFailuresPausedIt(t *testing.T) {
	t.Parallel()
	s := newSite(t, withBulk("spoil", ix.Async(ix.PerRecord("spoil", func(context.Context, *ix.Run[ix.NoInput], *Ticket) error {
		return ix.Failf("No good.")
	}, ix.OnFailure(ix.Continue), ix.MaxChunk(1), ix.PauseOnFailures(3, 100))))).work()
	const reason = "The run paused by itself, because at least 3 of 100 tickets in a row failed."
	run := choose(s.signIn("staff"), "Spoil", span(1, 5)...).Submit(nil).Follow().Until("#outcome", "Paused").Says("#progress", reason, "3 of 5")
	s.bearer("staff").get(executionOf(run.Path)).is("pause_reason", reason)
	run.Press("Resume", nil).Follow().Ends("Completed with errors").Omits("by itself")
}

func executionOf(page string) string {
	return "/v1/executions/" + page[strings.LastIndex(page, "/")+1:]
}

func TestARunIsSlowedDownAndItsRateIsDrawn(t *testing.T) {
	slowtest.Skip(t)
	t.Parallel()
	s := newSite(t, touching("poke"))
	s.addTickets(11, 900)
	v, c := s.signIn("staff"), s.bearer("staff")
	run := choose(v, "Poke", span(1, 900)...).Submit(nil).Follow()
	execution, limit := executionOf(run.Path), run.Click("Slow down…")
	for _, typed := range []string{"", "0", "-2", "2.5", "1000001"} {
		limit.Submit(form("per_second", typed)).Want(422).Says(".problem", "from 1 to 1,000,000")
	}
	c.post(execution+"/limit", `{}`).refused(400, "per_second")
	c.post(execution+"/limit", `{"per_second":-1}`).refused(422, "from 1 to 1,000,000")
	c.post(execution+"/limit", `{"per_second":7}`).want(200).is("rate_limit", "7")
	limit.Submit(form("per_second", "10")).LeadsTo(run.Path).Follow().Says("#progress", "It is limited to 10 tickets a second.")

	s.work()
	run = run.Until("#progress", "Rate over time").Says("#pace", "left").Says("#outcome", "Running").Has(1, "#rate svg[role=img][aria-label^='The rate over']")
	if pace := c.get(execution); pace.find("pace.left_ms") == nil || len(pace.find("pace.history").([]any)) < 2 {
		t.Errorf("the pace is %v", pace.find("pace"))
	}
	run.Press("Lift the limit", nil).Follow().Ends("Completed").Has(1, "#rate").Omits("It is limited", "Slow down").
		Says("#timeline", "Rate limited by Staff", "Limit lifted by Staff")
	equal(t, "audited", s.texts("SELECT actor_name || ': ' || detail FROM rundesk.audit_log WHERE event = 'run.rate_limited' ORDER BY id"),
		[]string{"Staff: At most 7 tickets a second.", "Staff: At most 10 tickets a second.", "Staff: The limit was lifted."})
	v.Get(run.Path+"/limit").Want(409).Says("main", "already ended")
}

func TestTheEstimateIsWithdrawnWhileNothingMoves(t *testing.T) {
	slowtest.Skip(t)
	t.Parallel()
	leave := make(gate, 1)
	s := newSite(t, withBulk("plod", ix.Async(ix.PerRecord("plod", func(ctx context.Context, _ *ix.Run[ix.NoInput], ticket *Ticket) error {
		if ticket.ID == 9 {
			return leave.pass(ctx)
		}
		return nil
	}, ix.MaxChunk(1))))).work()
	run := choose(s.signIn("staff"), "Plod", span(1, 10)...).Submit(nil).Follow().Until("#progress", "Nothing has moved for")
	equal(t, "figures", len(run.Find("#pace li").Nodes), 1)
	if got := s.bearer("staff").get(executionOf(run.Path)); got.find("pace.left_ms") != nil || got.find("pace.standstill_ms") == nil {
		t.Errorf("the pace is %v", got.find("pace"))
	}
	leave.let(1)
	run.Ends("Completed").Omits("Nothing has moved")
}

func TestBrowserDrawsTheRateAsItPollsAndFindsNoAccessibilityFault(t *testing.T) {
	slowtest.Skip(t)
	t.Parallel()
	axe, s := fetchAxe(t), newSite(t, touching("poke"))
	s.addTickets(11, 900)
	run := choose(s.signIn("staff"), "Poke", span(1, 900)...).Submit(form("_try_first", "800")).Follow()
	tab := s.browse(run.Path).Follow("Slow down…").Type("[name=per_second]", "0").Follow("Set the limit").Shows(".problem", "whole number")
	wantAccessible(t, tab, axe)
	tab.Go(run.Path+"/limit").Type("[name=per_second]", "10").Follow("Set the limit")
	s.work()
	tab.Until(`document.querySelector("#rate .line")?.getBBox().width === 600`)
	wantAccessible(t, tab, axe)
	tab.Follow("Lift the limit").Shows("#tried", "and 780 more")
	wantAccessible(t, tab, axe)
}
