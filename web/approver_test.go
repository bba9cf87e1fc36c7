package web_test

import (
	"context"
	"net/http"
	"path"
	"sync"
	"testing"

	"gorm.io/gorm"

	"github.com/rundesk/rundesk"
	ix "github.com/rundesk/rundesk/interactions"
	"github.com/rundesk/rundesk/internal/testkit/webtest"
)

func TestAnApproverStopsWhatTheyApprovedAndNothingElse(t *testing.T) {
	t.Parallel()
	s, c, manager := newGatedSite(t)
	approver, boss := s.signIn("manager"), s.bearer("boss")
	request := c.refund("1").pending()
	manager.post(request+"/cancel", "").refused(403)
	run := manager.post(request+"/approve", "").execution()
	boss.post(run+"/cancel", "").refused(403, "whoever approved it")
	boss.post(request+"/cancel", "").refused(403)
	manager.post(run+"/pause", "").refused(403)
	approver.Get(runPage(run)).Has(0, "#run button").Has(1, "#stop-x")
	approver.Get(approvalPage(request)).Confirm("Cancel the run…").Follow().Says("#timeline", "Cancelled by Manager").Has(0, "#run button")
	manager.post(run+"/retry", "").refused(403)
}

func TestAnApproverWithdrawsWhatIsReadyToRun(t *testing.T) {
	t.Parallel()
	s, c, _ := newGatedSite(t, manualCall)
	request := c.refund("1").pending()
	s.signIn("manager").Get(approvalPage(request)).Press("Approve", nil).Follow().Press("Withdraw", nil).Follow().Says("#standing", "withdrawn by Manager")
	c.post(request+"/call", "").refused(409, "withdrawn")
}

func TestRevokingARuleSaysWhatIsUnderItAndItsMakerCanStopThat(t *testing.T) {
	t.Parallel()
	s, c, manager := newGatedSite(t)
	manager.post(c.refund("1").pending()+"/approve", `{"remember":true}`).want(202)
	approver := s.signIn("manager")
	approver.Get(rulesPage).Click("Revoke…").Says("#action", "No run and no request depends on it")
	s.exec("UPDATE rundesk.approval_rules SET in_force = true")
	stopped, waiting := c.refund("2").execution(), c.refund("3").execution()
	s.bearer("boss").post(stopped+"/cancel", "").refused(403)
	manager.post(stopped+"/cancel", "").want(200)
	approver.Get(rulesPage).Click("Revoke…").Says("#action", "1 run that it approved will stop").Has(1, "#affected a[href$='"+path.Base(waiting)+"']").
		Submit(nil).Follow().Says("#flash", "revoked", "1 run that it approved will stop")
}

// pressTwice posts a button's form twice at once, and then once more. Each must lead on to the result.
func pressTwice(t *testing.T, page *webtest.Page, button string, filled ...string) *webtest.Page {
	t.Helper()
	var clicks sync.WaitGroup
	for range 2 {
		clicks.Go(func() {
			equal(t, "the answer to "+button, page.Press(button, form(filled...)).Status, http.StatusSeeOther)
		})
	}
	clicks.Wait()
	return page.Press(button, form(filled...)).Want(http.StatusSeeOther).Follow()
}

func TestADoubleClickGivesTheResultWhereJSONGivesAConflict(t *testing.T) {
	t.Parallel()
	s, c, manager := newGatedSite(t, manualCall)
	requester, approver := s.signIn("staff"), s.signIn("manager")
	denied, withdrawn, approved := c.refund("1").pending(), c.refund("2").pending(), c.refund("3").pending()
	stale, late := approver.Get(approvalPage(denied)), s.signIn("boss").Get(approvalPage(approved))
	pressTwice(t, stale, "Deny the request", "reason", "No.").Says("#outcome", "Denied")
	stale.Press("Approve", nil).Want(409).Says("main", "already been denied")
	pressTwice(t, requester.Get(approvalPage(withdrawn)), "Withdraw").Says("#outcome", "Withdrawn")
	pressTwice(t, approver.Get(approvalPage(approved)), "Approve and remember").Says("#outcome", "Ready to run")
	late.Press("Approve", nil).Follow().Says("#flash", "Manager had already decided this")
	pressTwice(t, approver.Get(rulesPage).Click("Revoke…"), "Revoke the rule").Says("#flash", "revoked")

	run := pressTwice(t, requester.Get(approvalPage(approved)), "Run now").Says("#outcome", "Queued")
	run = pressTwice(t, pressTwice(t, run, "Pause"), "Resume").Says("#outcome", "Queued")
	pressTwice(t, run.Click("Cancel…"), "Cancel the run").Says("#outcome", "Cancelled").Has(0, "#flash")
	s.wantRuns(1)
	equal(t, "what was audited twice", s.texts("SELECT event FROM rundesk.audit_log GROUP BY event, approval_id HAVING count(*) > 1"), nil)

	manager.post(approved+"/approve", "").refused(409)
	manager.post(denied+"/deny", `{"reason":"No."}`).refused(409)
	c.post(withdrawn+"/cancel", "").refused(409)
	c.post(approved+"/call", "").refused(409)
	c.post("/v1/executions/"+path.Base(run.Path)+"/cancel", "").refused(409)
}

type summing = func(context.Context, *gorm.DB, ix.Actor) (string, error)

// withSummed adds an action that sums up by a function, for approvers who see only the folder 1 if they are called Boss.
func withSummed(summary summing) change {
	return func(d *helpDesk, _ *rundesk.Config) {
		pay := ix.Action[Ticket]{
			Name: "pay", Allow: staff, Summary: summary, Approval: &ix.Approval{Approvers: ix.Roles("manager")},
			Do: ix.Async(ix.PerRecord("pay", func(context.Context, *ix.Run[ix.NoInput], *Ticket) error { return nil })),
		}
		d.tickets.Bulk, d.tickets.Record = append(d.tickets.Bulk, pay), append(d.tickets.Record, pay)
		d.tickets.Policy = byTenant.Narrow("own", func(db *gorm.DB, actor ix.Actor) *gorm.DB {
			return db.Where("? OR folder_id = 1", actor.Name != "Boss")
		})
	}
}

func TestAnActionSumsUpItsTargetsWithinEachReadersScope(t *testing.T) {
	t.Parallel()
	s, _, manager := newGatedSite(t, withSummed(func(_ context.Context, tickets *gorm.DB, _ ix.Actor) (text string, err error) {
		err = tickets.Where("id < 0").Or("id > 0").Select("sum(id) || ' <points>'").Scan(&text).Error
		return text, err
	}))
	v := s.signIn("staff")
	v.Get(tickets+"/7").Click("Pay").Says("h1", "Pay Ticket 7, 7 <points>")
	request := choose(v, "Pay", "1", "2", "3", "9001").Says("h1", "Pay 3 tickets, 6 <points>").
		Press("Pay 3 tickets, 6 <points>", nil).Follow().Omits("points")
	s.signIn("manager").Get(request.Path).Says("#sum", "Pay 3 tickets, 6 <points>")
	s.signIn("boss").Get(request.Path).Says("#sum", "Only 2 of the 3 tickets can be summed up for you: 4 <points>")
	manager.get("/v1/approvals/"+path.Base(request.Path)).is("summary", "6 <points>")
}

func TestASummaryThatFailsOrWritesStopsNothing(t *testing.T) {
	t.Parallel()
	for name, summary := range map[string]summing{
		"panics": func(context.Context, *gorm.DB, ix.Actor) (string, error) { panic(rawError) },
		"writes": func(_ context.Context, tickets *gorm.DB, _ ix.Actor) (string, error) {
			return "", tickets.Exec("UPDATE tickets SET touches = 1").Error
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s, _, _ := newGatedSite(t, withSummed(summary))
			request := choose(s.signIn("staff"), "Pay", "1").Says("#action", "could not be summed up").Omits(rawError).Submit(nil).Follow()
			s.signIn("manager").Get(request.Path).Says("#sum", "could not be summed up").Press("Approve", nil).Follow().Says("#outcome", "Approved")
			s.wantTouched()
		})
	}
}
