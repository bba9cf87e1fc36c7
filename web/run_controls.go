package web

import (
	"github.com/rundesk/rundesk/internal/frontend/ui"
	"github.com/rundesk/rundesk/internal/service"
	"github.com/rundesk/rundesk/models"
)

func (p runPage) controlButton(control service.Control) ui.Link {
	switch control {
	case service.Cancel:
		return ui.Link{Label: p.lang.Say("Cancel…"), Icon: "x"}
	case service.Pause:
		return ui.Link{Label: p.lang.Say("Pause"), Icon: "pause"}
	case service.Resume:
		return ui.Link{Label: p.lang.Say("Resume"), Icon: "play"}
	}
	return ui.Link{Label: p.lang.Say("Go on"), Icon: "play", Current: true}
}

// addControls offers what the reader can do with the run as it stands, and links to its retries.
func (p runPage) addControls(page *ui.Run) error {
	p.addRateLimit(page)
	for _, control := range p.run.Controls() {
		button := p.controlButton(control)
		button.URL = page.URL + "/" + string(control)
		if control == service.Cancel {
			page.Stops = append(page.Stops, button)
		} else {
			page.Controls = append(page.Controls, button)
		}
	}
	if p.run.State == models.Paused && p.run.CheckCancelForUndo() == nil {
		page.Stops = append(page.Stops, ui.Link{Label: p.lang.Say("Cancel and undo…"), Icon: "undo", URL: page.URL + "/cancel-and-undo"})
	}
	followUps, err := p.run.FollowUps()
	retryLabel := p.lang.Say("Retry what did not succeed")
	if p.run.Total == 0 {
		retryLabel = p.lang.Say("Run again")
	} else if p.run.IsUndo() {
		retryLabel = p.lang.Say("Retry what was not put back…")
	}
	for _, retry := range []struct {
		scope                  models.RetryScope
		label, icon, linkLabel string
	}{
		{models.RetryUnfinished, retryLabel, "retry", p.lang.Say("See the retry")},
		{models.RetryUncertain, p.lang.Say("Repeat the uncertain calls…"), "alert", p.lang.Say("See the repeated calls")},
	} {
		switch followUp := followUps[retry.scope]; {
		case followUp.RunID != "":
			page.Links = append(page.Links, ui.Link{Label: retry.linkLabel, Icon: "retry", URL: p.runURL(followUp.RunID)})
		case followUp.Offered:
			page.Controls = append(page.Controls, ui.Link{Label: retry.label, Icon: retry.icon, URL: page.URL + "/retry?scope=" + string(retry.scope)})
		}
	}
	return err
}
