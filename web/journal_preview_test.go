package web_test

import (
	"context"
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/rundesk/rundesk"
	ix "github.com/rundesk/rundesk/interactions"
	"github.com/rundesk/rundesk/internal/testkit/slowtest"
	"github.com/rundesk/rundesk/internal/testkit/webtest"
)

const previewing = `"preview":true`

func (s *site) wantUnrepaired() {
	s.t.Helper()
	equal(s.t, "what is stored", s.texts(`SELECT concat_ws(' ', (SELECT count(*) FROM tickets WHERE status = 'closed'), (SELECT count(*) FROM charges),
		(SELECT sum(stock) FROM spares), (SELECT count(*) FROM rundesk.journal_staging))`), []string{"0 0 1400 0"})
}

func hingeOf(v *webtest.Visitor) *webtest.Page { return v.Get("/t/acme/spares").Click("Hinge") }

func TestAPreviewCountsEveryTableAndListsWhatItsReaderCanOpen(t *testing.T) {
	t.Parallel()
	s := newWorkshop(t, repairWith(repairSQL, nil))
	s.exec("UPDATE tickets SET status = 'stuck' WHERE id = 3")
	page := choose(s.signIn("staff"), "Repair", "1", "2", "3").Press("Preview", form("pin", "hunter2")).Want(http.StatusOK).
		Says("#preview .written", "Repair 3 tickets: changes 2 tickets and 2 spares, adds 2 charges, 2 visits, 2 wages and 2 rows of “ledgers”.").
		Lists("#preview", "Would fail The ticket is stuck.").Has(2, "#preview details").
		Lists("#preview details", "Also changes 2 spares, adds 1 charge, 1 visit, 1 wage and 1 row of “ledgers”", "Stock 500 499", "Stock 499 498",
			"Shelf? Differs", "Would be added", "Labour", "Place — On site", "3 rows are only counted")
	if text := page.Words("#preview"); containsAny(text, append(unseenByStaff, "hunter2", "Cost")) {
		t.Errorf("the preview says %s", text)
	}
	s.bearer("manager").call("repair", onIDs("1"), `"input":{"pin":"hunter2"}`, previewing).want(http.StatusOK).is(
		"preview.tables.#", "6", "preview.tables.1", `{"added":0,"changed":2,"deleted":0,"resource":"spares","table":"spares"}`,
		"preview.records.0.fields.status.after", "closed", "preview.records.0.rows.#", "4",
	).Omits("hunter2", "Globex", "a private line")
	choose(s.signIn("manager"), "Repair", "1").Press("Preview", nil).Lists("#preview details", "Cost 7001 7002", "Amount — 8642", "2 rows are only counted")
	s.wantUnrepaired()
	s.wantRuns(0)
}

func containsAny(text string, parts []string) bool {
	return slices.ContainsFunc(parts, func(part string) bool { return strings.Contains(text, part) })
}

func TestAPreviewDoesNotTellWhetherAHiddenColumnWouldChange(t *testing.T) {
	t.Parallel()
	s := newWorkshop(t, repairWith("UPDATE spares SET cost = $pin WHERE tenant_id = 1", nil))
	guess := func(who, cost string) string {
		return s.bearer(who).call("repair", onIDs("1"), `"input":{"pin":"`+cost+`"}`, previewing).want(http.StatusOK).at("preview")
	}
	equal(t, "a right guess and a wrong one", guess("staff", "7001"), guess("staff", "7005"))
	if guess("manager", "7001") == guess("manager", "7005") {
		t.Error("a manager is not shown the change")
	}
}

func TestAPreviewRefusesAnUndeclaredWrite(t *testing.T) {
	t.Parallel()
	s := newWorkshop(t, repairWith("UPDATE folders SET name = 'x'", nil))
	s.bearer("staff").call("repair", onIDs("1"), previewing).refused(http.StatusConflict, "the table folders, which it does not declare")
}

func TestAnApproverSeesTheSameCountsAndTheirOwnRows(t *testing.T) {
	t.Parallel()
	s := newWorkshop(t, repairWith(repairSQL, &ix.Approval{Approvers: managersOnly}))
	staff, boss := s.bearer("staff"), s.bearer("boss")
	request := staff.call("repair", onIDs("1,2")).pending()
	own := staff.get(request+"/preview").is("records.1.rows.#", "3")
	own.Omits("7002", "8642")
	boss.get(request+"/preview").is("summary", own.at("summary"), "records.0.rows.#", "4", "records.1", `{"id":"2","outcome":"hidden"}`)
	s.signIn("boss").Get("/t/acme"+request[len("/v1"):]).Says(".written", "Repair 2 tickets: changes 2 tickets and 2 spares").Lists("main", "Cost 7001 7002").Omits("Globex")
	s.wantUnrepaired()

	// So it is with the undo, where a reason is given only for a record in reach.
	run := boss.post(request+"/approve", "{}").execution()
	staff.ended(run, "completed")
	s.exec("UPDATE tickets SET status = 'reopened' WHERE id = 2")
	undo := staff.post(run+"/undo", "").pending()
	staff.get(undo+"/preview").is("records.0.id", "2", "records.0.left_alone", "true")
	boss.get(undo+"/preview").is("records.0", `{"id":"2","outcome":"hidden"}`)
}

func TestAnUndoIsPreviewedWithoutCallingTheWork(t *testing.T) {
	slowtest.Skip(t)
	t.Parallel()
	s := newWorkshop(t, repairWith("UPDATE spares SET stock = stock - 1 WHERE tenant_id = 1; DELETE FROM tickets WHERE id = $id", nil), withJournaledWork)
	c := s.bearer("staff")
	run := repaired(c, "1,2")
	s.exec("INSERT INTO tickets (id, subject) VALUES (2, 'Taken since')")
	s.signIn("staff").Get(runPageOf(run)).Press("Undo…", nil).Follow().Press("Preview", nil).Want(http.StatusOK).
		Says("#preview .written", "changes 1 spare, adds 1 ticket.").
		Lists("#preview", "Ticket 2 Would be left alone", "Would come back", "Subject — Subject 1", "Stock 498 499")
	equal(t, "stock", s.texts("SELECT stock FROM spares WHERE tenant_id = 1"), []string{"498"})

	// It gives way to a lock, and needs no Previewable.
	purged := c.call("purge", onIDs("5")).execution()
	c.ended(purged, "completed")
	c.post(purged+"/undo", "{"+previewing+"}").is("preview.records.0.outcome", "added")
	holder := s.db.Begin()
	defer holder.Rollback()
	if err := holder.Exec("SELECT FROM spares FOR UPDATE").Error; err != nil {
		t.Fatal(err)
	}
	c.post(run+"/undo", "{"+previewing+"}").refused(http.StatusConflict, "Preview again in a moment")
}

func TestInlineWorkAndBuiltInFormsArePreviewed(t *testing.T) {
	t.Parallel()
	s := newWorkshop(t, repairWith("", nil), func(d *helpDesk, _ *rundesk.Config) {
		d.tickets.Resource = append(d.tickets.Resource, ix.Action[ix.NoTarget]{Name: "tour", Allow: repairers, Approval: &ix.Approval{Approvers: managersOnly},
			Do: ix.ExecuteResource(func(_ context.Context, r *ix.Run[ix.NoInput]) (ix.Result, error) {
				return ix.Result{}, r.DB.Exec("INSERT INTO visits VALUES (1, 'Harbour'), (2, 'Globex private')").Error
			}, journalsAll...)})
	}, withBulk("mark", ix.Execute(func(_ context.Context, r *ix.Run[ix.NoInput], ticket *Ticket) (ix.Result, error) {
		return ix.Result{}, touch(r.DB, ticket, "marked")
	}, ix.Previewable())))
	v, c := s.signIn("staff"), s.bearer("staff")
	hingeOf(v).Click("Edit").Press("Preview", form("name", "Latch")).Want(http.StatusOK).Lists("#preview", "changes 1 spare.", "Name Hinge Latch").
		Submit(nil).Follow()
	equal(t, "names", s.texts("SELECT name FROM spares WHERE tenant_id = 1"), []string{"Latch"})
	v.Get("/t/acme/spares").Click("Latch").Click("Delete").Press("Preview", nil).Lists("#preview", "Would be deleted")

	v.Get(tickets).Click("Tour").Press("Preview", nil).Lists("#preview", "Tour: adds 2 visits.", "Harbour", "1 row is only counted").Omits("Globex")
	request := c.call("tour").pending()
	s.bearer("boss").get(request+"/preview").is("total", "0", "records.0.rows.0.fields.place.after", "Harbour").Omits("Globex")
	equal(t, "visits", s.texts("SELECT place FROM visits"), nil)
	run := s.bearer("boss").post(request+"/approve", "{}").execution()
	v.Get(runPageOf(run)).Lists("#changes", "Tour: added 2 visits.", "This action", "Harbour").Omits("Globex")
	c.post(run+"/undo", "{"+previewing+"}").is("preview.tables.0.deleted", "2", "preview.records.0.rows.0.outcome", "deleted")

	// Work that is not journaled shows its targets alone, and one failure refuses them all.
	c.call("mark", onIDs("1,2"), previewing).is("preview.records.1.fields.note.after", "marked", "preview.tables", "")
	s.exec("UPDATE tickets SET status = 'stuck' WHERE id = 2")
	c.call("mark", onIDs("1,2"), previewing).refused(http.StatusUnprocessableEntity, "stuck")
	s.wantTouched()
}
