package web_test

import (
	"testing"

	"github.com/rundesk/rundesk/internal/testkit/browsertest"
	"github.com/rundesk/rundesk/internal/testkit/webtest"
)

const (
	inbox          = "/t/acme/approvals"
	approvalsCount = `nav a[href="` + inbox + `"] .count`
	unseenCount    = `nav a[href="` + notices + `"] .count`
)

func TestAFormLeadsThroughTheInboxToRunNow(t *testing.T) {
	t.Parallel()
	s, c, _ := newGatedSite(t, manualCall)
	requester, manager := s.signIn("staff"), s.signIn("manager")
	request := choose(requester, "Refund", "2", "4").Submit(form("reason", "the private reason")).Follow().Says("#standing", "Waiting")
	request.Has(0, "#decision").Has(0, approvalsCount).Poll().Want(200).Has(1, "[data-poll]")
	s.signIn("viewer").Get(request.Path).Want(404)

	decision := manager.Get(inbox).Says(approvalsCount, "1").Click("Refund 2 tickets")
	decision.Says("main", "the private reason", "Subject 2", "Subject 4").Has(2, "#targets tbody tr")
	decision.Press("Deny the request", nil).Want(422).Says("#decision", "Reason is required")
	decision.Press("Approve", nil).Follow().Has(0, approvalsCount).Omits("Run now")
	decision.Press("Approve", nil).LeadsTo(request.Path).Follow().Has(0, "#flash")

	ready := requester.Get(inbox+"?view=ready").Says(approvalsCount, "1").Click("Refund 2 tickets").Has(0, "#approval[data-poll]")
	run := ready.Press("Run now", nil).Follow().Says("#outcome", "Queued")
	ready.Press("Run now", nil).LeadsTo(run.Path)
	ready.Reload().Omits("Run now").Has(0, approvalsCount)
	requester.Get(inbox+"?view=ready").Has(0, "tbody tr")
	s.work()
	c.until("/v1/executions", "executions.0.outcome", "completed")
	s.wantTouched("2", "4")
}

func TestARunThatEndedUnseenIsMarkedInTheNavigation(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	requester := s.signIn("staff")
	run := startClosing(requester, "1")
	list := requester.Get(tickets).Has(0, unseenCount)
	s.work()
	list.Until(unseenCount, "1 unread")
	s.signIn("colleague").Get(run.Path).Want(200).Has(0, unseenCount)
	list.Reload().Has(1, unseenCount)
	run.Reload().Has(0, unseenCount)
}

func TestBrowserPollsAnApprovalUntilItIsDecidedAndKeepsATypedReason(t *testing.T) {
	t.Parallel()
	s, c, _ := newGatedSite(t)
	approval := c.refund("1").pending()
	tab := browsertest.Open(t, s.url).Go(approvalPage(approval)).SignIn("manager@example.com", webtest.Password)
	tab.Click("#decision > details summary").Type("[name=reason]", "half typ")
	s.exec("UPDATE rundesk.approvals SET initiator_name = 'Renamed'")
	tab.Shows("#standing", "Renamed is asking")
	equal(t, "the focused text", browsertest.Eval[string](tab, "document.activeElement.value"), "half typ")
	s.bearer("boss").post(approval+"/deny", `{"reason":"Not this time."}`).want(200)
	wantNoMoreRequests(t, tab.Shows("#standing", "Denied by Boss").Shows("#targets", "Subject 1"))
}

func TestARequestIsDeniedWithdrawnOrRememberedFromItsPage(t *testing.T) {
	t.Parallel()
	s, _, _ := newGatedSite(t)
	requester, manager := s.signIn("staff"), s.work().signIn("manager")
	ask := func(id string) *webtest.Page {
		return choose(requester, "Refund", id).Submit(form("reason", "why")).Follow()
	}

	denied := ask("1")
	manager.Get(denied.Path).Press("Deny the request", form("reason", "Too <late>")).Want(303)
	denied.Reload().Says("#standing", "Denied by Manager", "Too <late>")
	ask("1").Press("Withdraw", nil).Follow().Says("#outcome", "Withdrawn").Says("#standing", "withdrawn by Staff")

	manager.Get(ask("2").Path).Press("Approve and remember", nil).Follow().Click("See the run").Ends("Completed")
	ask("4").Ends("Completed").Says("#details", "Covered by a rule")
	manager.Get(inbox+"/rules").Says("tbody", "up to 1 ticket", "In force").Confirm("Revoke…").Follow().Says("#flash", "revoked")
	ask("1").Says("#outcome", "Waiting for approval")
	s.wantTouched("2", "4")
}
