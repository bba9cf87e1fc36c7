package web_test

import (
	"net/http"
	"path"
	"testing"

	"github.com/rundesk/rundesk/internal/testkit/browsertest"
	"github.com/rundesk/rundesk/internal/testkit/webtest"
)

const notices = "/t/acme/-/notices"

// wantNotices wants a person's list to say those things, in order, and returns it.
func wantNotices(t *testing.T, v *webtest.Visitor, texts ...string) *webtest.Page {
	t.Helper()
	page := v.Get(notices).Want(200)
	var got []string
	for _, item := range page.Find("#notices .news p").EachIter() {
		got = append(got, item.Text())
	}
	equal(t, "the notices", got, texts)
	return page
}

func TestARequestIsToldToItsApproversAndItsDecisionToItsRequester(t *testing.T) {
	t.Parallel()
	s, c, manager := newGatedSite(t)
	requester, approver, boss := s.signIn("staff"), s.signIn("manager"), s.signIn("boss")
	const asking = "Staff is asking for your approval."
	request := c.refund("1").pending()
	wantNotices(t, requester)
	wantNotices(t, s.signIn("viewer"))
	wantNotices(t, approver, asking).Says(unseenCount, "1").Click("Refund 1 ticket").Has(0, unseenCount).Says(approvalsCount, "1")
	wantNotices(t, approver, asking).Has(0, ".unread")
	wantNotices(t, boss, asking).Has(1, ".unread")
	s.signIn("admin").Get("/t/globex/-/notices").Want(200).Has(0, "#notices li")

	manager.post(request+"/deny", `{"reason":"the private reason"}`).want(200)
	wantNotices(t, boss)
	wantNotices(t, requester, "Manager has denied your request.").Omits("private").Press("Mark as read", nil).LeadsTo(notices)
	wantNotices(t, requester).Has(0, unseenCount)

	c.post(c.refund("2").pending()+"/cancel", "").want(200)
	wantNotices(t, requester)
	s.bearer("admin").post(c.refund("2").pending()+"/cancel", "").want(200).is("withdrawn_by", "Admin")
	s.exec("UPDATE rundesk.approvals SET expires_at = now() WHERE id = ?", path.Base(c.refund("3").pending()))
	manager.post(c.refund("4").pending()+"/approve", "").want(202)
	wantNotices(t, requester, "Manager has approved your request.", "Your request has expired, and nothing was run.", "Someone else has withdrawn your request.")

	// The end of its run takes the place of the approval.
	s.work()
	list := requester.Get(notices).Until("#notices li:first-child", "Your run has completed.").Has(3, "#notices li")
	list.Press("Mark all as read", nil).Follow().Says("#notices", "You are up to date")
	requester.Post(notices+"/read", form("id", "no id")).Want(400)
}

func TestARunThatIsHeldUpIsToldEachTime(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	v, admin := s.signIn("staff"), s.signIn("admin")
	run := startClosing(v, "1")
	run.Press("Pause", nil).Want(303)
	wantNotices(t, v)
	for range 2 {
		admin.Post(run.Path+"/resume", nil).Want(303)
		wantNotices(t, v)
		admin.Post(run.Path+"/pause", nil).Want(303)
		wantNotices(t, v, "Someone else has paused your run.").Says(unseenCount, "1").Click("Close 1 ticket").Has(0, unseenCount)
	}
	wantNotices(t, admin)

	admin.Post(run.Path+"/resume", nil).Want(303)
	s.exec(`UPDATE rundesk.runs SET queued_at = now() - interval '6 min'; UPDATE rundesk.run_events SET at = now() - interval '6 min'`)
	wantNotices(t, v, "Your run is still waiting for a worker.")
	s.exec(`UPDATE rundesk.runs SET state = 'running', lease_until = now() + interval '1 hour',
		waiting_for = 'Waiting for a lock on a private record.', waiting_since = now() - interval '30 s'`)
	wantNotices(t, v)
	s.exec("UPDATE rundesk.runs SET waiting_since = now() - interval '61 s'")
	wantNotices(t, v, "Your run is held up. It will carry on by itself when it can.").Omits("private")
}

func TestAPulseWritesNothingAndSaysWhenNothingHasChanged(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	v := s.signIn("staff")
	address := v.Get(tickets).Attrs("#pulse", "data-pulse")[0]
	ask := func(etag string) *webtest.Page {
		return v.Do(http.MethodGet, address, http.Header{"Rundesk-Fragment": {"1"}, "If-None-Match": {etag}}, nil)
	}
	idle := ask("").Want(200).Header.Get("ETag")
	s.signIn("outsider").Get("/t/globex/tickets").Press("Close", form("ids", "9001")).Follow().Submit(form("reason", "x")).Follow()
	ask(idle).Want(304)
	run := startClosing(s.signIn("colleague"), "1")
	begun := ask(idle).Want(200).Has(0, "#pulse li").Header.Get("ETag")
	run.Confirm("Cancel…")
	ask(begun).Want(200)

	s.signIn("admin").Post(startClosing(v, "2").Path+"/cancel", nil).Want(303)
	ask("").Says("#pulse li", "Your run was cancelled.")
	equal(t, "runs that are seen", s.texts("SELECT id FROM rundesk.runs WHERE seen"), nil)
}

// comeBack has the page take its pulse, as it does when its tab is shown and otherwise every few seconds.
const comeBack = `document.dispatchEvent(new Event("visibilitychange"))`

func TestBrowserAnIdlePageLearnsOfARunAndOfItsEnd(t *testing.T) {
	t.Parallel()
	s := newSite(t).work()
	tab := s.browse(tickets).Run(comeBack).Until(element("#pulse") + ".dataset.activity").Click(box(7))
	plain := browsertest.Eval[string](tab, "document.title")
	run := choose(s.signIn("staff"), "Step", span(1, 4)...).Submit(nil).Follow()
	s.desk.gate.let(1)
	tab.Run(comeBack).Shows("#banner", "1 of 4").Until(`document.title.startsWith("25% · Tickets")`)
	s.desk.gate.let(3)
	tab.Shows("#banner", "Completed").Run(comeBack).Shows("#pulse", "Your run has completed.").Shows(unseenCount, "1")
	equal(t, "the title", browsertest.Eval[string](tab, "document.title"), "(1) "+plain)
	tab.Click("#pulse button").Until("!" + element("#pulse li") + " && !" + element(unseenCount) + " && " + element(box(7)) + ".checked")
	equal(t, "runs that are seen", s.texts("SELECT id FROM rundesk.runs WHERE seen"), []string{path.Base(run.Path)})
}

func TestBrowserTheTitleFollowsARunAndWhatIsWatchedIsRead(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	run := choose(s.signIn("staff"), "Step", span(1, 4)...).Submit(nil).Follow().Says("title", "Queued · Step 4 tickets")
	tab, admin := s.browse(run.Path), s.signIn("admin")
	admin.Post(run.Path+"/pause", nil).Want(303)
	tab.Shows("#outcome", "Paused").Run(comeBack)
	s.signIn("staff").Get(notices).Until("#notices li:not(.unread)", "paused your run")
	admin.Post(run.Path+"/resume", nil).Want(303)
	s.work().desk.gate.let(2)
	tab.Until(`document.title.startsWith("50% · Step 4 tickets · ")`)
	s.desk.gate.let(2)
	tab.Until(`document.title.startsWith("Completed · Step 4 tickets · ")`)
}

func TestAHostsOwnUsersAreToldUnderItsPrefix(t *testing.T) {
	t.Parallel()
	s := newHost(t)
	const root = office + "/t/1"
	sam := s.enter("sam")
	run := sam.Get(root+"/tickets").Press("Close", form("ids", "2")).Follow().Submit(form("reason", "x")).Follow()
	s.enter("own").Post(office+"/admin/runs/"+path.Base(run.Path)+"/pause", nil).Want(303)
	s.enter("val").Get(root+"/-/notices").Has(0, "#notices li")
	sam.Get(run.Attrs("#pulse", "data-pulse")[0]).Has(1, "#pulse[data-unread='1'][data-in-sight='"+path.Base(run.Path)+"']")
	sam.Get(root+"/-/notices").Has(1, "#notices .unread a[href='"+run.Path+"']").Press("Mark as read", nil).Follow().Has(0, ".unread")
}
