package web_test

import (
	"context"
	"net/http"
	"path"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/chromedp/kb"

	"github.com/rundesk/rundesk"
	ix "github.com/rundesk/rundesk/interactions"
	"github.com/rundesk/rundesk/internal/testkit/browsertest"
	"github.com/rundesk/rundesk/internal/testkit/slowtest"
	"github.com/rundesk/rundesk/internal/testkit/webtest"
)

type renaming struct {
	Prefix string `form:"prefix,required,max=40"`
}

// withRename adds an undoable edit, on a record and in bulk. A prefix that begins with "!" needs a manager's approval.
func withRename(d *helpDesk, _ *rundesk.Config) {
	rename := ix.Action[Ticket]{
		Name: "rename", Allow: ix.Roles("staff", "manager"), When: d.tickets.Bulk[0].When,
		Approval: &ix.Approval{
			Approvers: ix.Roles("manager"), ByInput: ix.WhenInput(func(_ ix.Actor, in renaming) bool { return strings.HasPrefix(in.Prefix, "!") }),
		},
		Do: ix.Async(ix.Edit("rename", func(_ context.Context, r *ix.EditRun[renaming], ticket *Ticket) error {
			if ticket.Status == "stuck" {
				return ix.Failf("The ticket is stuck.")
			}
			ticket.Subject, ticket.Touches = r.Input.Prefix+ticket.Subject, ticket.Touches+4242
			return nil
		}, ix.OnFailure(ix.Continue), ix.Undoable(72*time.Hour))),
	}
	d.tickets.Bulk, d.tickets.Record = append(d.tickets.Bulk, rename), append(d.tickets.Record, rename)
}

func prefixed(prefix string) string { return `"input":{"prefix":"` + prefix + `"}` }

func (s *site) wantSubjects(want ...string) {
	s.t.Helper()
	equal(s.t, "subjects", s.texts("SELECT subject FROM tickets ORDER BY id LIMIT ?", len(want)), want)
}

func TestBrowserPreviewsRunsAndUndoes(t *testing.T) {
	t.Parallel()
	s := newSite(t, withRename).work()
	s.exec("UPDATE tickets SET status = CASE id WHEN 3 THEN 'stuck' WHEN 4 THEN 'closed' ELSE status END")
	tab := s.browse(tickets).Click(box(1)).Click(box(2)).Click(box(3)).Click(box(4)).Follow("Rename").Shows("#undoable", "3 days").
		Type("[name=prefix]", "<b>").Follow("Preview").
		Shows("#preview .after", "<b>Subject 1").Shows("#preview", "The ticket is stuck.").Shows("#preview", "The ticket is closed.")
	s.wantRuns(0)
	s.wantSubjects("Subject 1", "Subject 2")

	tab.Follow("Rename 3 tickets").Shows("#outcome", "Completed").Shows("#changes .after", "<b>Subject 1").Shows("#changes", "2 tickets changed")
	s.wantSubjects("<b>Subject 1", "<b>Subject 2", "Subject 3")

	s.exec("UPDATE tickets SET subject = 'Mine' WHERE id = 2")
	tab.Follow("Undo…").Shows("#preview .after", "Subject 1").Shows("#preview", "edited since").
		Follow("Undo “Rename” on 2 tickets").Shows("#outcome", "Completed").Shows("#failures", "edited since")
	s.wantSubjects("Subject 1", "Mine", "Subject 3")
	tab.Follow("An earlier run").Follow("See the undo").Shows("h1", "Undo “Rename”")
}

func TestPreviewKeepsTheFormAndShowsOnlyDeclaredFields(t *testing.T) {
	t.Parallel()
	s := newSite(t, withRename)
	s.addTickets(11, 40)
	v := s.signIn("staff")
	page := choose(v, "Rename", span(1, 40)...)
	page.Press("Preview", form("prefix", "")).Want(http.StatusUnprocessableEntity).Has(0, "#preview")
	page = page.Press("Preview", form("prefix", "A")).Want(http.StatusOK).
		Says("#preview", "The first 20 of 40 tickets", "ASubject 20", "Touches", "not a field that is shown").Omits("4242", "4,242", "ASubject 21")
	page.Press("Rename 40 tickets", nil).Follow().Says("#inputs", "A")

	v.Get(tickets+"/1").Click("Rename").Follow().Press("Preview", form("prefix", "B")).Says("#preview", "BSubject 1")
	closing := choose(v, "Close", "1").Has(0, "button[value=preview]")
	closing.Submit(form("reason", "x", "_do", "preview")).Want(http.StatusBadRequest).Says("#action", "has no preview")
	s.wantRuns(1)
}

func TestChangesArePagedAndReadThroughTheReadersScope(t *testing.T) {
	t.Parallel()
	s := newSite(t, withRename).work()
	s.addTickets(11, 120)
	v := s.signIn("staff")
	run := choose(v, "Rename", span(1, 120)...).Submit(form("prefix", "A")).Follow()
	run.Ends("Completed")
	s.exec("UPDATE tickets SET tenant_id = 2 WHERE id = 52")
	all := run.Reload().Has(10, "#changes .record").Click("List them all").Has(50, ".record")
	all.Click("Next").Says("#changes", "ASubject 51", "not available to you", "ASubject 100").Omits("Subject 52").Click("Next").Has(20, ".record")

	address := runs + "/" + s.texts("SELECT id FROM rundesk.runs")[0]
	s.signIn("viewer").Get(address).Has(0, "#changes").Has(0, "#control-undo")
	s.signIn("viewer").Get(address + "/changes").Want(http.StatusForbidden)
	s.signIn("colleague").Post(address+"/undo", nil).Want(http.StatusForbidden)
	s.signIn("outsider").Get("/t/globex/runs/" + path.Base(address) + "/changes").Want(http.StatusNotFound)
	s.signIn("admin").Get("/admin/runs/"+path.Base(address)).Says("#changes", "ASubject 1").Has(1, "#control-undo")
}

func TestRecordPageListsTheRunsThatReachedIt(t *testing.T) {
	slowtest.Skip(t)
	t.Parallel()
	s := newSite(t, withRename).work()
	s.exec("UPDATE tickets SET status = 'stuck' WHERE id = 3")
	v := s.signIn("staff")
	choose(v, "Rename", "1", "3", "10").Submit(form("prefix", "A")).Follow().Ends("Completed with errors")
	choose(v, "Flag", "1").Submit(nil)
	choose(v, "Step", "1", "2").Submit(nil)

	v.Get(tickets+"/1").Has(2, "#recent-runs tbody tr").Says("#recent-runs tbody tr:first-child", "Flag 1 ticket", "Succeeded")
	v.Get(tickets+"/3").Says("#recent-runs", "Rename 3 tickets", "Failed")
	v.Get(tickets+"/2").Has(0, "#recent-runs")
	s.signIn("outsider").Get("/t/globex/tickets/9001").Has(0, "#recent-runs")
}

func TestJSONPreviewsListsChangesAndUndoes(t *testing.T) {
	t.Parallel()
	s := newSite(t, withRename).work()
	s.exec("UPDATE tickets SET status = 'closed' WHERE id = 3")
	c := s.bearer("staff").withKey("one")
	c.call("rename", onIDs("1,2,3,9001"), prefixed("A"), `"preview":true`).want(http.StatusOK).is(
		"status", "previewed", "left_out", "2", "preview.total", "2", "preview.records.0.outcome", "changed",
		"preview.records.0.fields.subject.before", "Subject 1", "preview.records.0.fields.subject.after", "ASubject 1",
		"preview.records.0.fields.touches.hidden", "true", "preview.records.2.outcome", "unauthorized")
	c.call("close", onIDs("1"), because("x"), `"preview":true`).refused(http.StatusBadRequest, "has no preview")
	s.wantNothingMade()

	run := c.call("rename", onIDs("1,2"), prefixed("A")).execution()
	c.ended(run, "completed").is("changed", "2")
	next := c.get(run+"/changes?limit=1").is("changes.0.fields.subject.after", "ASubject 1").at("next")
	c.get(run+"/changes?after="+next).is("changes.0.id", "2")
	c.post(run+"/undo", `{"preview":true}`).want(http.StatusOK).is("preview.records.0.fields.subject.after", "Subject 2")
	s.wantRuns(1)

	undo := c.post(run+"/undo", "").want(http.StatusAccepted).execution()
	c.ended(undo, "completed").is("undo_of", path.Base(run))
	equal(t, "a second request's run", c.post(run+"/undo", "").execution(), undo)
	s.wantSubjects("Subject 1", "Subject 2")
	equal(t, "audited", s.texts("SELECT event FROM rundesk.audit_log WHERE run_id = ? ORDER BY id", path.Base(undo)),
		s.texts("SELECT event FROM rundesk.audit_log WHERE run_id = ? ORDER BY id", path.Base(run)))
	c.post(undo+"/undo", "").refused(http.StatusConflict, "cannot be undone")
}

func TestApproverSeesThePreviewAndUndoIsGatedLikeItsRun(t *testing.T) {
	t.Parallel()
	s, requester, manager := newGatedSite(t, withRename)
	s.work()
	approval := requester.call("rename", onIDs("1,2"), prefixed("!")).pending()
	manager.get(approval+"/preview").is("records.1.fields.subject.after", "!Subject 2")
	s.bearer("colleague").get(approval + "/preview").want(http.StatusNotFound)
	s.signIn("manager").Get(approvalPage(approval)).Says("#preview", "!Subject 1")
	run := "/v1/executions/" + manager.post(approval+"/approve", "").at("execution.id")
	requester.ended(run, "completed")
	manager.get(approval+"/preview").refused(http.StatusConflict, "no longer open")

	asked := requester.post(run+"/undo", "").pending()
	equal(t, "a second request", requester.post(run+"/undo", "").pending(), asked)
	s.wantSubjects("!Subject 1")
	s.signIn("manager").Get(approvalPage(asked)).Says("#preview .after", "Subject 1").Omits("Approve and remember")
	requester.ended("/v1/executions/"+manager.post(asked+"/approve", "").at("execution.id"), "completed")
	s.wantSubjects("Subject 1", "Subject 2")
}

func TestBrowserUndoesTickedRecords(t *testing.T) {
	t.Parallel()
	s := newSite(t, withRename).work()
	s.browse(tickets).Click(box(1)).Click(box(2)).Click(box(3)).Follow("Rename").Type("[name=prefix]", "A").Follow("Rename 3 tickets").
		Shows("#outcome", "Completed").Click(box(2)).Follow("Undo the ticked ones…").
		Follow("Undo “Rename” on 1 ticket").Shows("#progress", "Put back the ticket.")
	s.wantSubjects("ASubject 1", "Subject 2", "ASubject 3")
}

func TestBrowserMarksAPreviewOutOfDateWhileAnInputDiffers(t *testing.T) {
	t.Parallel()
	s := newSite(t, withRename)
	const current = `document.querySelector("#out-of-date").hidden`
	tab := s.browse(tickets).Click(box(1)).Follow("Rename").Type("[name=prefix]", "10").Follow("Preview").
		Shows("#preview .after", "10Subject 1").Until(current)
	tab.Type("[name=prefix]", "5").Shows("#preview", "out of date").Type("[name=prefix]", kb.Backspace).Until(current).
		Type("[name=prefix]", "5").Shows("#preview", "out of date").
		Type("[name=prefix]", kb.Enter).Shows("#preview .after", "105Subject 1").Until(current)
	s.wantRuns(0)
}

func TestBrowserEnterPreviewsWithScriptsOff(t *testing.T) {
	t.Parallel()
	s := newSite(t, withRename)
	tab := browsertest.Open(t, s.url).WithoutScripts().Go(tickets).SignIn("staff@example.com", webtest.Password).
		Click(box(1)).Follow("Rename").Type("[name=prefix]", "A"+kb.Enter).Shows("#preview .after", "ASubject 1")
	s.wantRuns(0)
	tab.Go(tickets).Click(box(1)).Follow("Close").Type("[name=reason]", "x"+kb.Enter).Shows("#outcome", "Queued")
}
