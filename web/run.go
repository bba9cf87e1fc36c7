package web

import (
	"cmp"
	"net/http"

	"github.com/rundesk/rundesk/internal/service"
	"github.com/rundesk/rundesk/internal/text/fault"
	"github.com/rundesk/rundesk/models"
	"github.com/rundesk/rundesk/views"
)

const (
	shownLogLines = 20
	// refreshSeconds is how often a live page reloads where scripts are off.
	refreshSeconds = 2
)

// onRun serves a route about the run that its path names.
func onRun(handle func(*request, *service.Run) error) handler {
	return func(c *request) error {
		run, err := c.caller.Runs().Get(c.Param("run"))
		if err != nil {
			return err
		}
		return handle(c, run)
	}
}

func showRun(c *request, run *service.Run) error {
	page, err := runPage{c, run}.build()
	if err != nil {
		return err
	}
	inputs, err := run.Inputs()
	if err != nil {
		return err
	}
	page.Inputs = c.inputFacts(inputs, page.URL)
	// Before the frame, which counts what is unread.
	if err := run.MarkRead(); err != nil {
		return err
	}
	frame, err := frameOf(c, page.Title, runsSection)
	if err != nil {
		return err
	}
	frame.Back = c.wayBackFromRun(run)
	frame.Progress, frame.Pulse.URL = page.TabTitle, pulseURL(c, run.ID)
	if run.Active() {
		frame.Refresh = refreshSeconds
	}
	return c.render(http.StatusOK, views.RunPage(frame, page))
}

func pollRun(c *request, run *service.Run) error {
	page, err := runPage{c, run}.build()
	if err != nil {
		return err
	}
	// The poll's tab may be hidden, so the script says when the ending has been seen.
	if page.Unseen {
		page.SeenURL = page.URL + "/seen"
	}
	return c.renderFragment(views.RunFragment(page))
}

// markSeen is posted by the script of a run's page, and by the button that dismisses a banner.
func markSeen(c *request, run *service.Run) error {
	form, err := c.readForm(maxSmallForm)
	if err != nil {
		return err
	}
	if err := run.MarkSeen(); err != nil {
		return err
	}
	if to := c.ownURL(form.Get("return_to"), pageRoute); to != "" {
		return c.redirect(to)
	}
	c.W.WriteHeader(http.StatusNoContent)
	return nil
}

func controlRun(control service.Control) handler {
	return onRun(func(c *request, run *service.Run) error {
		return afterControl(c, run, control, run.Control(control))
	})
}

// afterControl leads back to a run's page. A step that comes after the run's end, as the second of two clicks may, is no error.
func afterControl(c *request, run *service.Run, control service.Control, err error) error {
	if fault.Is(err, fault.Conflict) {
		latest, readErr := c.caller.Runs().Get(run.ID)
		if readErr != nil || latest.Active() {
			return cmp.Or(readErr, err)
		}
		if control != service.Cancel || latest.State != models.Cancelled {
			c.flash("info", c.lang.Say("This run has already ended."))
		}
	} else if err != nil {
		return err
	}
	return c.redirect(c.runURL(run.ID))
}
