package web

import (
	"time"

	"github.com/rundesk/rundesk/internal/frontend/ui"
	"github.com/rundesk/rundesk/internal/service"
	"github.com/rundesk/rundesk/internal/text/message"
	"github.com/rundesk/rundesk/models"
)

// addUndo says how far the run has been undone, and offers Undo while something is left to put back.
func (p runPage) addUndo(page *ui.Run) error {
	status, err := p.run.UndoStatus()
	if status == nil {
		return err
	}
	if latest := status.Latest; latest != nil {
		text := message.Join(" ", p.undoState(latest), putBackText(p.run, status))
		page.Notices = append(page.Notices, ui.Notice{Tone: "info", Text: p.lang.Text(text), Link: ui.Link{Label: p.lang.Say("See the undo"), URL: p.runURL(latest.ID)}})
	}
	if status.Requested {
		text := message.New("An undo of this run is waiting for approval.")
		if status.ReadyToCall {
			text = message.New("An undo of this run has been approved, and is waiting to be started.")
		}
		notice := ui.Notice{Tone: "info", Text: p.lang.Text(text)}
		if status.RequestID != "" {
			notice.Link = ui.Link{Label: p.lang.Say("See the request"), URL: p.approvalURL(status.RequestID)}
		}
		page.Notices = append(page.Notices, notice)
	}
	if status.SwitchedOff {
		text := message.New("This run cannot be undone while background runs are switched off.")
		page.Notices = append(page.Notices, ui.Notice{Tone: "info", Text: p.lang.Text(text)})
	} else if status.PutBack < status.Changed && !status.Until.IsZero() {
		page.Facts = append(page.Facts, ui.Fact{Label: p.lang.Say("Undo open until"), Cells: []ui.Cell{{Text: p.when(status.Until, secondLayout)}}})
	}
	if status.Offered {
		label := p.lang.Say("Undo…")
		if status.PutBack > 0 {
			label = p.lang.Say("Undo the rest…")
		}
		page.Controls = append(page.Controls, ui.Link{Label: label, Icon: "undo", URL: page.URL + "/undo"})
	}
	return nil
}

var undoStates = map[models.State]message.Text{
	models.Pending:   message.New("An undo of this run is waiting for a worker."),
	models.Running:   message.New("An undo of this run is running."),
	models.Paused:    message.New("An undo of this run is paused."),
	models.Cancelled: message.New("An undo of this run was cancelled."),
	models.Failed:    message.New("An undo of this run failed."),
	models.Expired:   message.New("An undo of this run expired before it could finish."),
}

// undoState is zero for an undo that has completed, of which the counts say enough.
func (p runPage) undoState(undo *service.LatestUndo) message.Text {
	if undo.StartsAt != nil {
		return message.New("An undo of this run is scheduled for %s.", p.when(*undo.StartsAt, secondLayout))
	}
	return undoStates[undo.State]
}

func putBackText(run *service.Run, status *service.UndoStatus) message.Text {
	changed := message.Count(status.Changed, run.Noun, run.Nouns)
	switch {
	case status.PutBack >= status.Changed:
		return message.New("This run has been undone.")
	case status.PutBack > 0:
		return message.New("Undo has put back %s of %s.", message.Number(status.PutBack), changed)
	case status.Latest.State == models.Completed:
		return message.New("An undo of this run has ended without putting anything back.")
	}
	return message.New("Nothing has been put back.")
}

// offerChosenUndo marks the listed changes that have been put back, and lets the others be ticked for an undo.
func offerChosenUndo(c *request, run *service.Run, changes []service.Change, shown *ui.Comparison) error {
	status, err := run.UndoStatus()
	if status == nil {
		return err
	}
	putBack, err := run.PutBack(changes)
	until := run.UndoUntil()
	offered := status.Offered && status.Changed > 1 && until != nil && time.Until(*until) > 0
	for i, change := range changes {
		switch record := &shown.Records[i]; {
		case putBack[change.Key]:
			record.Record.Note = c.lang.Say("Put back")
		case offered:
			record.Tick, shown.UndoURL = &change.Key, c.runURL(run.ID)+"/undo?"+chosenParam
		}
	}
	return err
}
