package web

import (
	"github.com/rundesk/rundesk/internal/service"
	"github.com/rundesk/rundesk/internal/text/message"
	"github.com/rundesk/rundesk/models"
)

// trialText says how a run's trial stands.
func trialText(run *service.Run) message.Text {
	tried, rest := message.Count(*run.TrialEnd, run.Noun, run.Nouns), message.Count(run.Total-*run.TrialEnd, run.Noun, run.Nouns)
	switch {
	case !run.AwaitsGoOn():
		return message.New("This is a trial: it will pause after %s.", tried)
	case *run.TrialEnd < run.TryFirst:
		return message.New("The trial has stopped early, after %s, since the next can only be undone together. Going on does the other %s.", tried, rest)
	}
	return message.New("The trial of %s is done. Going on does the other %s.", tried, rest)
}

// addTrial says how many targets a request tries first, if it does.
func (l *factList) addTrial(r *models.Request) {
	if r.TryFirst > 0 {
		l.add("Tries first", message.Count(r.TryFirst, r.Noun, r.Nouns).String(), "")
	}
}

// cancelAndUndo cancels a paused run, and opens the form of its undo.
func cancelAndUndo(c *request, run *service.Run) error {
	if _, err := run.CancelForUndo(); err != nil {
		return err
	}
	return onFollowUp(models.RetryUndo, startFollowUp)(c)
}
