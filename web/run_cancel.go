package web

import (
	"net/http"

	"github.com/rundesk/rundesk/internal/declared/kinds"
	"github.com/rundesk/rundesk/internal/frontend/ui"
	"github.com/rundesk/rundesk/internal/service"
	"github.com/rundesk/rundesk/models"
	"github.com/rundesk/rundesk/views"
)

// A confirmation has a page of its own, since with scripts off a run's page reloads while one reads.

func confirm(c *request, page ui.Confirmation, title, section string, crumbs ...ui.Link) (err error) {
	if page.Frame, err = frameOf(c, title, section, crumbs...); err != nil {
		return err
	}
	return c.render(http.StatusOK, views.ConfirmationPage(page))
}

func confirmCancel(c *request, run *service.Run) error {
	if err := run.CheckAllowed(service.Cancel); err != nil {
		return err
	}
	address := c.runURL(run.ID)
	if !run.Active() || run.CancelBy != nil {
		return c.redirect(address)
	}
	return confirm(c, ui.Confirmation{
		Standing: headline(c.place, run), Effects: cancelEffects(c.place, run),
		Submit: ui.Link{Label: c.lang.Say("Cancel the run"), Icon: "x", URL: address + "/cancel"}, Back: ui.Link{Label: c.lang.Say("Leave it as it is"), URL: address},
	}, c.lang.Say("Cancel “%s”?", c.titleOf(run)), runsSection, ui.Link{Label: c.titleOf(run), URL: address})
}

// cancelEffects says what cancelling a run would leave.
func cancelEffects(p place, run *service.Run) []string {
	kind, final := kinds.Of(run.Kind), p.lang.Say("A cancelled run cannot be resumed. What it left can be started again as a new run.")
	switch {
	case run.StartedAt == nil:
		return []string{p.lang.Say("It has not started, so nothing will be changed."), final}
	case kind.ReportsOwnProgress:
		return []string{p.lang.Say("The work is asked to stop. Whatever it has already done stays."), final}
	case run.OnFailure == models.Transactional:
		return []string{p.lang.Say("It is all or nothing, so nothing will be applied."), final}
	case kind.CallsOutside:
		return []string{p.lang.Say("The calls that have been made cannot be taken back. No further call is begun."), final}
	}
	return []string{p.lang.Say("What is already done stays, and the rest is not attempted."), final}
}

func confirmCancelAndUndo(c *request, run *service.Run) error {
	address := c.runURL(run.ID)
	if !run.Active() && run.May.Control {
		return c.redirect(address)
	}
	if err := run.CheckCancelForUndo(); err != nil {
		return err
	}
	return confirm(c, ui.Confirmation{
		Standing: headline(c.place, run),
		Effects:  []string{c.lang.Say("The run is cancelled at once, and cannot be resumed. The form of its undo comes next: nothing is put back until you submit that.")},
		Submit:   ui.Link{Label: c.lang.Say("Cancel the run, and go on to undo it"), Icon: "undo", URL: address + "/cancel-and-undo"},
		Back:     ui.Link{Label: c.lang.Say("Leave it as it is"), URL: address},
	}, c.lang.Say("Cancel and undo “%s”?", c.titleOf(run)), runsSection, ui.Link{Label: c.titleOf(run), URL: address})
}

// confirmCancelApproved is confirmCancel from the request's page, also for an approver who cannot open its run.
func confirmCancelApproved(c *request, a *service.Approval) error {
	if err := a.CheckMayCancel(); err != nil {
		return err
	}
	address := c.approvalURL(a.ID)
	can, err := a.CanCancel()
	switch {
	case err != nil:
		return err
	case !can || a.RunID == nil:
		return c.redirect(address)
	case a.Run != nil:
		return confirmCancel(c, a.Run)
	}
	return confirm(c, ui.Confirmation{
		Standing: c.lang.Say("Its run has yet to end."), Effects: []string{c.lang.Say("Whatever it has already done stays. A cancelled run cannot be resumed.")},
		Submit: ui.Link{Label: c.lang.Say("Cancel the run"), Icon: "x", URL: address + "/cancel"}, Back: ui.Link{Label: c.lang.Say("Leave it as it is"), URL: address},
	}, c.lang.Say("Cancel “%s”?", c.approvalTitle(a)), approvalsSection, ui.Link{Label: c.approvalTitle(a), URL: address})
}
