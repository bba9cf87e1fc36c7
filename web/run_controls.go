package web

import (
	"github.com/rundesk/rundesk/internal/frontend/ui"
	"github.com/rundesk/rundesk/internal/service"
	"github.com/rundesk/rundesk/models"
)

var controlButtons = map[service.Control]ui.Link{
	service.Cancel: {Label: "Cancel…", Icon: "x"},
	service.Pause:  {Label: "Pause", Icon: "pause"},
	service.Resume: {Label: "Resume", Icon: "play"},
	service.GoOn:   {Label: "Go on", Icon: "play", Current: true},
}

// addControls offers what the reader can do with the run as it stands, and links to its retries.
func (p runPage) addControls(page *ui.Run) error {
	p.addRateLimit(page)
	for _, control := range p.run.Controls() {
		button := controlButtons[control]
		button.URL = page.URL + "/" + string(control)
		if control == service.Cancel {
			page.Stops = append(page.Stops, button)
		} else {
			page.Controls = append(page.Controls, button)
		}
	}
	if p.run.State == models.Paused && p.run.CheckCancelForUndo() == nil {
		page.Stops = append(page.Stops, ui.Link{Label: "Cancel and undo…", Icon: "undo", URL: page.URL + "/cancel-and-undo"})
	}
	followUps, err := p.run.FollowUps()
	retryLabel := "Retry what did not succeed"
	if p.run.Total == 0 {
		retryLabel = "Run again"
	} else if p.run.IsUndo() {
		retryLabel = "Retry what was not put back…"
	}
	for _, retry := range []struct {
		scope                  models.RetryScope
		label, icon, linkLabel string
	}{
		{models.RetryUnfinished, retryLabel, "retry", "See the retry"},
		{models.RetryUncertain, "Repeat the uncertain calls…", "alert", "See the repeated calls"},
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
