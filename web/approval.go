package web

import (
	"cmp"
	"net/http"
	"strconv"
	"strings"
	"time"

	"github.com/rundesk/rundesk/internal/service"
	"github.com/rundesk/rundesk/internal/text/fault"
	"github.com/rundesk/rundesk/internal/text/message"
	"github.com/rundesk/rundesk/internal/text/storable"
	"github.com/rundesk/rundesk/models"
	"github.com/rundesk/rundesk/views"
)

// onApproval serves a route about the request that its path names.
func onApproval(handle func(*request, *service.Approval) error) handler {
	return func(c *request) error {
		a, err := c.caller.Approvals().Get(c.Param("approval"))
		if err != nil {
			return err
		}
		return handle(c, a)
	}
}

func showApproval(c *request, a *service.Approval) error {
	return renderApproval(c, a, http.StatusOK, c.draft.Get("reason"), message.Text{})
}

// renderApproval shows the page, with a reason for denial as it was typed and what is wrong with it.
func renderApproval(c *request, a *service.Approval, status int, reason string, problem message.Text) error {
	builder := approvalPage{c, a}
	page, err := builder.build()
	if err != nil {
		return err
	}
	inputs, err := a.Inputs()
	if err != nil {
		return err
	}
	page.Inputs = c.inputFacts(inputs, c.approvalURL(a.ID))
	if page.Targets, err = builder.targets(); err != nil {
		return err
	}
	if page.Decision != nil && a.HasPreview() {
		page.Preview = builder.preview()
	}
	if page.Decision != nil {
		c.announceDraft()
		// A request can be decided without it.
		page.Changes, _ = c.importChanges(a.CheckID())
		page.Decision.Cascade = c.cascadeSentences(a.Cascade())
		page.Decision.Summary, page.Decision.SummaryNote = c.summedUp(page.Title, a.Summary())
	}
	// Before the frame, which counts what is unread.
	if err := c.caller.Notices().MarkRead(a.ID); err != nil {
		return err
	}
	frame, err := frameOf(c, page.Title, approvalsSection)
	if err != nil {
		return err
	}
	frame.Back = c.wayBackFrom(c.approvalURL(a.ID))
	frame.Progress, frame.Pulse.URL = page.Status.Text, pulseURL(c, a.ID)
	if d := page.Decision; d != nil {
		d.Hidden = c.keptInDraft(d.Reason.Name)
		d.Reason.Value, d.Reason.Problem = storable.Clean(reason, maxSmallForm), problemSentence(c.lang, d.Reason.Label, problem)
	} else if page.PollURL != "" {
		// Not for an approver: reloading would wipe what they are typing.
		frame.Refresh = refreshSeconds
	}
	return c.render(status, views.ApprovalPage(frame, page))
}

func pollApproval(c *request, a *service.Approval) error {
	page, err := approvalPage{c, a}.build()
	if err != nil {
		return err
	}
	return c.renderFragment(views.ApprovalFragment(page))
}

func downloadApprovalFile(c *request, a *service.Approval) error {
	file, err := a.OpenFile(c.Param("file"))
	if err != nil {
		return err
	}
	return c.AttachFile(file)
}

// approve serves the approver's button.
func approve(c *request, a *service.Approval) error {
	form, err := c.readForm(maxSmallForm)
	if err != nil {
		return err
	}
	var remember time.Duration
	if form.Has("remember") {
		days, err := strconv.ParseUint(form.Get("days"), 10, 8)
		if err != nil || days == 0 {
			return fault.New(fault.BadRequest, "Choose for how many days to remember the approval.")
		}
		remember = time.Duration(days) * 24 * time.Hour
	}
	_, err = a.Approve(remember)
	if review := a.Review; fault.Is(err, fault.Forbidden) && review != nil && review.ApprovedByID == c.actor.ID {
		return c.redirect(c.approvalURL(a.ID)) // The second of two clicks, and the request is now for others to decide.
	}
	return afterDecision(c, a, models.Approved, err)
}

// afterDecision leads back to a request's page. A decision that has been made already, as it has for the second of two clicks, is no error.
func afterDecision(c *request, a *service.Approval, wanted models.ApprovalState, err error) error {
	if err == nil {
		return c.redirect(c.approvalURL(a.ID))
	}
	a, err = unlessDone(c, a, err, func(latest *service.Approval) bool { return latest.State == wanted })
	if err != nil {
		return err
	}
	if *a.ApproverID != c.actor.ID {
		c.flash("info", c.lang.Say("%s had already decided this, so nothing of yours was recorded.", c.person(a.ApproverName)))
	}
	return c.redirect(c.approvalURL(a.ID))
}

// unlessDone returns the error of a step, unless that is a conflict and the request is already as the step would leave it.
func unlessDone(c *request, a *service.Approval, err error, isDone func(*service.Approval) bool) (*service.Approval, error) {
	if !fault.Is(err, fault.Conflict) {
		return nil, err
	}
	latest, readErr := c.caller.Approvals().Get(a.ID)
	if readErr != nil || !isDone(latest) {
		return nil, cmp.Or(readErr, err)
	}
	return latest, nil
}

// deny serves the approver's form for a denial.
func deny(c *request, a *service.Approval) error {
	form, err := c.readForm(maxSmallForm)
	if err != nil {
		return err
	}
	reason := strings.ReplaceAll(form.Get("reason"), "\r\n", "\n")
	_, err = a.Deny(reason)
	if invalid := fault.Merge(err); invalid != nil && !invalid.Fields["reason"].IsZero() {
		return renderApproval(c, a, http.StatusUnprocessableEntity, reason, invalid.Fields["reason"])
	}
	return afterDecision(c, a, models.Denied, err)
}

func isCalled(a *service.Approval) bool { return a.RunID != nil }

// isStopped is asked after a conflict, which a request that has a run meets only if that has ended.
func isStopped(a *service.Approval) bool { return a.State == models.Withdrawn || a.RunID != nil }

// approvalStep serves a step that leads to the request's run, if it then has one. isDone recognises its repeat.
func approvalStep(step func(*service.Approval) (*service.Approval, error), isDone func(*service.Approval) bool) handler {
	return onApproval(func(c *request, before *service.Approval) error {
		after, err := step(before)
		if err != nil {
			after, err = unlessDone(c, before, err, isDone)
		}
		if err != nil {
			return err
		}
		if after.Run != nil {
			return c.redirect(c.runURL(after.Run.ID))
		}
		return c.redirect(c.approvalURL(after.ID))
	})
}
