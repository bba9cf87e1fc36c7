package web

import (
	"github.com/rundesk/rundesk/internal/frontend/ui"
	"github.com/rundesk/rundesk/internal/service"
	"github.com/rundesk/rundesk/internal/text/fault"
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

// addTried links to the records of a trial that has no changes to show.
func (p runPage) addTried(page *ui.Run) error {
	if p.run.Changed > 0 {
		return nil
	}
	tried, err := p.run.Tried()
	for _, record := range tried {
		page.Tried = append(page.Tried, refCell(p.lang, record))
	}
	if len(tried) > 0 && int64(len(tried)) < *p.run.TrialEnd {
		page.Tried = append(page.Tried, ui.Cell{Text: p.lang.Say("and %s more", message.Number(*p.run.TrialEnd-int64(len(tried))))})
	}
	return err
}

// addTrial says how many targets a request tries first, if it does.
func (l *factList) addTrial(p place, r *models.Request) {
	if r.TryFirst > 0 {
		l.add(p.lang.Say("Tries first"), p.lang.Count(r.TryFirst, r.Noun, r.Nouns), "")
	}
}

// cancelAndUndo cancels a paused run, and opens the form of its undo.
func cancelAndUndo(c *request, run *service.Run) error {
	_, err := run.CancelForUndo()
	if fault.Is(err, fault.Conflict) {
		// The first of two clicks may have cancelled it since it was read.
		if run, err = c.caller.Runs().Get(run.ID); err == nil {
			_, err = run.CancelForUndo()
		}
	}
	if err != nil {
		return err
	}
	return onFollowUp(models.RetryUndo, startFollowUp)(c)
}
