package web_test

import (
	"context"
	"net/http"
	"testing"
	"time"

	"github.com/rundesk/rundesk"
	ix "github.com/rundesk/rundesk/interactions"
	"github.com/rundesk/rundesk/internal/testkit/slowtest"
)

// This file asks for the undo of journaled work in the ways that undo_again_test.go does for an Edit.

// withJournaledWork adds "purge", which deletes tickets that are not stuck, and "sweep", an inline action on no record that needs approval.
func withJournaledWork(d *helpDesk, _ *rundesk.Config) {
	staff := ix.Roles("staff", "manager")
	d.tickets.Bulk = append(d.tickets.Bulk, ix.Action[Ticket]{
		Name: "purge", Allow: staff,
		Do: ix.Async(ix.PerRecord("purge", func(_ context.Context, r *ix.Run[ix.NoInput], ticket *Ticket) error {
			if ticket.Status == "stuck" {
				return ix.Failf("The ticket is stuck.")
			}
			return r.DB.Exec("DELETE FROM tickets WHERE id = ?", ticket.ID).Error
		}, ix.OnFailure(ix.Continue), ix.Undoable(time.Hour))),
	})
	d.tickets.Resource = append(d.tickets.Resource, ix.Action[ix.NoTarget]{
		Name: "sweep", Allow: staff, Approval: &ix.Approval{Approvers: ix.Roles("manager")},
		Do: ix.ExecuteResource(func(_ context.Context, r *ix.Run[ix.NoInput]) (ix.Result, error) {
			return ix.Result{}, r.DB.Exec("UPDATE tickets SET subject = 'Swept' WHERE id = 2").Error
		}, ix.Undoable(time.Hour)),
	})
}

func (s *site) withTriggers() *site {
	s.t.Helper()
	if err := s.app.Migrate(s.t.Context()); err != nil {
		s.t.Fatal(err)
	}
	return s
}

func TestDeletedRecordsComeBackInPartsAcrossARetry(t *testing.T) {
	t.Parallel()
	s := newSite(t, withJournaledWork).withTriggers().work()
	c, v := s.bearer("staff"), s.signIn("staff")
	s.exec("UPDATE tickets SET status = 'stuck' WHERE id = 2")
	run := c.call("purge", onIDs("1,2,3")).execution()
	c.ended(run, "completed_with_errors")
	s.exec("UPDATE tickets SET status = 'open'")
	retry := c.post(run+"/retry", "").execution()
	c.ended(retry, "completed")

	c.ended(c.post(retry+"/undo", undoOnly("3")).execution(), "completed")
	s.wantSubjects("Subject 3", "Subject 4")
	v.Get(runPageOf(retry)).Says("#progress", "Undo has put back 1 of 3 tickets.").
		Press("Undo the rest…", nil).Follow().Want(http.StatusOK).Says("#targets", "2 tickets").Submit(nil).Follow().Ends("Completed")
	s.wantSubjects("Subject 1", "Subject 2", "Subject 3", "Subject 4")
}

func TestTheUndoOfWorkOnNoRecordNamesNone(t *testing.T) {
	t.Parallel()
	s, c, manager := newGatedSite(t, withJournaledWork)
	s.withTriggers().work()
	v := s.signIn("staff")
	run := "/v1/executions/" + manager.post(c.call("sweep").pending()+"/approve", "").at("execution.id")
	c.ended(run, "completed").is("queued", "false", "changed", "1")
	s.wantSubjects("Subject 1", "Swept")
	v.Get(runPageOf(run)).Press("Undo…", nil).Follow().Says("#targets", "1 change").Omits("Ticket 1")

	s.exec("UPDATE tickets SET subject = 'Mine' WHERE id = 2")
	undo := manager.post(c.post(run+"/undo", "").pending()+"/approve", "").execution()
	c.ended(undo, "completed_with_errors").is("left_alone", "1")
	v.Get(runPageOf(undo)).Says("#failures", "Left alone").Has(0, "#failures .samples a")
	v.Get(runPageOf(run)).Says("#progress", "without putting anything back").Has(1, "#control-undo")

	s.exec("UPDATE tickets SET subject = 'Swept' WHERE id = 2")
	undo = manager.post(c.post(run+"/undo", "").pending()+"/approve", "").execution()
	c.ended(undo, "completed")
	v.Get(runPageOf(undo)).Says("h1", "Undo “Sweep”").Omits("on 1 change", "”1 change", "change changed")
	s.wantSubjects("Subject 1", "Subject 2")
}

func TestAJournaledUndoIsNotRetriedOnceItsTimeHasPassed(t *testing.T) {
	t.Parallel()
	s := newSite(t, withJournaledWork).withTriggers()
	c, v := s.bearer("staff"), s.signIn("staff")
	run := c.call("purge", onIDs("1")).execution()
	s.workUntil(func() { c.ended(run, "completed") })
	undo := c.post(run+"/undo", "").execution()
	c.post(undo+"/cancel", "").want(http.StatusOK)
	v.Get(runPageOf(undo)).Has(1, "#control-retry")

	s.exec("UPDATE rundesk.runs SET finished_at = finished_at - interval '2 hours'")
	v.Get(runPageOf(undo)).Has(0, "#control-retry")
	v.Get(runPageOf(run)).Has(0, "#control-undo")
	c.post(undo+"/retry", "").refused(http.StatusConflict, "has passed")
}

func TestNoUndoIsPromisedWhileBackgroundRunsAreOff(t *testing.T) {
	t.Parallel()
	s := newSite(t, asyncOff, func(d *helpDesk, _ *rundesk.Config) {
		d.tickets.Record = append(d.tickets.Record, ix.Action[Ticket]{
			Name: "blank", Allow: ix.Roles("staff"),
			Do: ix.Execute(func(_ context.Context, r *ix.Run[ix.NoInput], ticket *Ticket) (ix.Result, error) {
				return ix.Result{}, r.DB.Exec("UPDATE tickets SET subject = 'Blank' WHERE id = ?", ticket.ID).Error
			}, ix.Undoable(time.Hour)),
		})
	}).withTriggers()
	c, v := s.bearer("staff"), s.signIn("staff")
	v.Get(tickets+"/1").Click("Blank").Has(0, "#undoable").Submit(nil)
	run := "/v1/executions/" + s.texts("SELECT id FROM rundesk.runs")[0]
	v.Get(runPageOf(run)).Has(0, "#control-undo").Says("#progress", "cannot be undone while background runs are switched off").Omits("Undo open until")
	c.post(run+"/undo", "").refused(http.StatusConflict, "switched off")
}

func TestARunInLanesIsShownAndUndone(t *testing.T) {
	slowtest.Skip(t)
	t.Parallel()
	s := newSite(t, func(d *helpDesk, _ *rundesk.Config) {
		d.tickets.Bulk = append(d.tickets.Bulk, ix.Action[Ticket]{
			Name: "mark", Allow: ix.Roles("staff"),
			Do: ix.Async(ix.PerRecord("mark", func(_ context.Context, r *ix.Run[ix.NoInput], ticket *Ticket) error {
				return r.DB.Exec("UPDATE tickets SET subject = subject || ' marked' WHERE id = ?", ticket.ID).Error
			}, ix.OnFailure(ix.Continue), ix.Lanes(3), ix.Undoable(time.Hour))),
		})
	}).withTriggers().work()
	s.addTickets(11, 3000)
	c, v := s.bearer("staff"), s.signIn("staff")
	run := c.call("mark", `"targets":{"filter":{}}`).execution()
	c.ended(run, "completed").is("changed", "3000", "tables.0.changed", "3000")
	v.Get(runPageOf(run)).Says("#changes", "changed 3,000 tickets")
	c.ended(c.post(run+"/undo", "").execution(), "completed").is("changed", "3000")
	equal(t, "marked", s.texts("SELECT count(*)::text FROM tickets WHERE subject LIKE '% marked'")[0], "0")
	v.Get(tickets+"/2999").Lists("#changes", "Subject 2999 Subject 2999 marked", "Subject 2999 marked Subject 2999")
}
