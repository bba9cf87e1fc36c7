package web

import (
	"net/http"
	"strconv"
	"strings"
	"time"

	"github.com/rundesk/rundesk/internal/service"
	"github.com/rundesk/rundesk/internal/text/fault"
	"github.com/rundesk/rundesk/internal/text/message"
	"github.com/rundesk/rundesk/internal/text/storable"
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
	return renderApproval(c, a, http.StatusOK, "", message.Text{})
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
	page.Inputs = inputFacts(inputs, c.approvalURL(a.ID))
	if page.Targets, err = builder.targets(); err != nil {
		return err
	}
	if page.Decision != nil && a.HasPreview() {
		page.Preview = builder.preview()
	}
	if page.Decision != nil {
		page.Decision.Cascade = c.cascadeSentences(a.Cascade())
	}
	frame, err := frameOf(c, page.Title, approvalsSection)
	if err != nil {
		return err
	}
	frame.Back = c.wayBackFrom(c.approvalURL(a.ID))
	if d := page.Decision; d != nil {
		d.Reason.Value, d.Reason.Problem = storable.Clean(reason, maxSmallForm), problemSentence(d.Reason.Label, problem)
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
	if _, err := a.Approve(remember); err != nil {
		return err
	}
	return c.redirect(c.approvalURL(a.ID))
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
	if err != nil {
		return err
	}
	return c.redirect(c.approvalURL(a.ID))
}

// approvalStep serves a step that leads to the request's run, if it then has one.
func approvalStep(step func(*service.Approval) (*service.Approval, error)) handler {
	return onApproval(func(c *request, before *service.Approval) error {
		after, err := step(before)
		if err != nil {
			return err
		}
		if after.Run != nil {
			return c.redirect(c.runURL(after.Run.ID))
		}
		return c.redirect(c.approvalURL(after.ID))
	})
}
