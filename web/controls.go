package web

import (
	"time"

	"github.com/rundesk/rundesk/internal/declared/access"
	"github.com/rundesk/rundesk/internal/frontend/ui"
	"github.com/rundesk/rundesk/internal/store/runstore"
	"github.com/rundesk/rundesk/internal/work/dispatch"
	"github.com/rundesk/rundesk/models"
)

// addControls offers what the reader can do with a run as it stands.
func (c *request) addControls(page *ui.Run, run *models.Run) error {
	mayControl := access.MayControl(c.actor, run)
	control := func(label, icon, path string) {
		if mayControl {
			page.Controls = append(page.Controls, ui.Link{Label: label, Icon: icon, URL: page.URL + path, Danger: icon == "x"})
		}
	}
	if run.Active() {
		if run.CancelBy != nil {
			return nil
		}
		if run.State == models.Paused || run.PauseBy != nil {
			control("Resume", "play", "/resume")
		} else if run.Stoppable() {
			control("Pause", "pause", "/pause")
		}
		control("Cancel", "x", "/cancel")
		return nil
	}
	if run.Outcome() == models.Outcome(models.Completed) && run.UndoUntil() == nil {
		return nil
	}
	retries, err := runstore.Retries(c.db, run.ID)
	again := "Retry what did not succeed"
	if run.Total == 0 {
		again = "Run again"
	}
	for _, offer := range []struct {
		scope             models.RetryScope
		label, icon, made string
	}{
		{models.RetryUnfinished, again, "retry", "See the retry"},
		{models.RetryUncertain, "Repeat the uncertain calls…", "alert", "See the repeated calls"},
	} {
		if id, ok := retries[offer.scope]; ok {
			page.Links = append(page.Links, ui.Link{Label: offer.made, Icon: "retry", URL: c.runURL(id)})
		} else if _, ok := dispatch.Retryable(run, offer.scope); ok && retries[models.RetryUndo] == "" && c.Dispatcher.Access.MayRepeat(c.actor, run) {
			control(offer.label, offer.icon, "/retry?scope="+string(offer.scope))
		}
	}
	if id, ok := retries[models.RetryUndo]; ok {
		page.Notices = append(page.Notices, ui.Notice{
			Tone: "info", Text: "This run has since been undone, in whole or in part.", Link: ui.Link{Label: "See the undo", URL: c.runURL(id)},
		})
	} else if c.mayUndo(run) {
		control("Undo…", "undo", "/undo")
	}
	return err
}

func (c *request) mayUndo(run *models.Run) bool {
	action, until := c.Dispatcher.Access.Action(access.SubjectOf(run)), run.UndoUntil()
	return action != nil && action.Undo != nil && until != nil && time.Until(*until) > 0 && c.Dispatcher.Access.MayRepeat(c.actor, run)
}
