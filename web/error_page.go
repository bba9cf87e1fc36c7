package web

import (
	"errors"
	"net/http"

	"github.com/rundesk/rundesk/internal/frontend/ui"
	"github.com/rundesk/rundesk/internal/service"
	"github.com/rundesk/rundesk/views"
)

// showError answers with an error page, or by leading to sign-in.
func showError(c *request, err error) {
	if !c.CanAnswer(err) {
		return
	}
	if errors.Is(err, service.ErrSignedOut) && signInURL(c) != "" {
		askToSignIn(c)
		return
	}
	refusal := c.Refuse(err)
	status, title, text := refusal.Status, c.lang.Text(refusal.Title), c.lang.Text(refusal.Text)
	if c.isFragment() {
		http.Error(c.W, text, status)
		return
	}
	page := ui.Problem{
		App: c.Name, Title: title, Text: text, SignOut: signOutURL(c),
		Back: ui.Link{Label: c.lang.Say("Go to the start page"), URL: c.Prefix() + "/"},
	}
	if c.portal != nil && status != http.StatusServiceUnavailable {
		if frame, err := frameOf(c, title, ""); err == nil {
			page.Frame, page.Back.URL = &frame, c.root
		}
	}
	if runID := c.Param("run"); c.portal != nil && status == http.StatusConflict && runID != "" {
		page.Back = ui.Link{Label: c.lang.Say("Back to the run"), URL: c.runURL(runID)}
	}
	if id := c.Param("approval"); c.portal != nil && status == http.StatusConflict && id != "" {
		page.Back = ui.Link{Label: c.lang.Say("Back to the request"), URL: c.approvalURL(id)}
	}
	if err := c.render(status, views.ProblemPage(page)); err != nil {
		http.Error(c.W, text, status)
	}
}
