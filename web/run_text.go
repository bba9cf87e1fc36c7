package web

import (
	"github.com/rundesk/rundesk/internal/declared/kinds"
	"github.com/rundesk/rundesk/internal/frontend/ui"
	"github.com/rundesk/rundesk/internal/service"
	"github.com/rundesk/rundesk/internal/text/message"
	"github.com/rundesk/rundesk/models"
)

// This file puts a run's row into words for staff. It reads nothing else.

var outcomes = map[models.Outcome]badge{
	models.Outcome(models.Pending):   {message.New("Queued"), "neutral"},
	models.Outcome(models.Running):   {message.New("Running"), "info"},
	models.Outcome(models.Paused):    {message.New("Paused"), "neutral"},
	models.Outcome(models.Completed): {message.New("Completed"), "good"},
	models.CompletedWithErrors:       {message.New("Completed with errors"), "warn"},
	models.Outcome(models.Failed):    {message.New("Failed"), "bad"},
	models.Outcome(models.Cancelled): {message.New("Cancelled"), "neutral"},
	models.Outcome(models.Expired):   {message.New("Expired"), "warn"},
}

var dispositions = map[models.Disposition]badge{
	models.TargetFailed:       {message.New("Failed"), "bad"},
	models.TargetMissing:      {message.New("Missing"), "warn"},
	models.TargetUnauthorized: {message.New("Unauthorized"), "warn"},
	models.TargetUncertain:    {message.New("Uncertain"), "warn"},
}

// leftAlone takes the place of every disposition in an undo, which passes over a record to lose nobody's work.
var leftAlone = badge{message.New("Left alone"), "neutral"}

// dispositionOf is the badge of a target on which a run did not succeed.
func (p place) dispositionOf(isUndo bool, disposition models.Disposition) ui.Cell {
	if isUndo {
		return p.badge(leftAlone)
	}
	return p.badge(dispositions[disposition])
}

// statusOf is a run's badge.
func (p place) statusOf(run *service.Run) ui.Cell {
	switch {
	case run.State == models.Running && run.CancelBy != nil:
		return ui.Cell{Text: p.lang.Say("Stopping…"), Tone: "warn"}
	case run.State == models.Running && run.PauseBy != nil:
		return ui.Cell{Text: p.lang.Say("Pausing…"), Tone: "info"}
	case run.State == models.Running && run.IsHeldUp():
		return ui.Cell{Text: p.lang.Say("Waiting"), Tone: "warn"}
	case run.IsScheduled():
		return ui.Cell{Text: p.lang.Say("Scheduled"), Tone: "neutral"}
	case run.Mended:
		return ui.Cell{Text: p.lang.Say("Completed by a retry"), Tone: "good"}
	}
	return p.outcomeOf(run)
}

func (p place) outcomeOf(run *service.Run) ui.Cell {
	if run.State == models.Completed && run.LeftAlone() > 0 {
		return p.completedLeaving(run.LeftAlone())
	}
	return p.badge(outcomes[run.Outcome()])
}

// completedLeaving is the badge of an undo that has passed over some targets.
func (p place) completedLeaving(left int64) ui.Cell {
	return ui.Cell{Text: p.lang.Plural(left, "Completed, %s left alone", "Completed, %s left alone", message.Number(left)), Tone: "neutral"}
}

// targetCount words a number of a run's targets.
func (p place) targetCount(run *service.Run, n int64) string {
	return p.lang.Count(n, run.Noun, run.Nouns)
}

// titleOf names a run by its action and the number of its targets.
func (p place) titleOf(run *service.Run) string {
	return p.lang.Text(message.Title(run.ActionLabel, run.Total, run.Noun, run.Nouns))
}

// runSummary is a run as a list or a banner shows it.
func runSummary(p place, run *service.Run) ui.RunSummary {
	s := ui.RunSummary{
		ID: run.ID, Title: p.titleOf(run), URL: p.runURL(run.ID), Status: p.statusOf(run),
		By: p.person(run.InitiatorName), Tenant: run.TenantName, When: p.when(run.CreatedAt, minuteLayout),
		Unseen: !run.Active() && !run.Seen && run.IsMine(),
	}
	if run.IsScheduled() {
		s.Starts = p.lang.Say("Starts %s", p.when(*run.ScheduledAt, minuteLayout))
	}
	progress := run.Progress()
	done, total := progress.Done, progress.Total
	switch {
	case total > 0:
		s.Bar, s.Tally = ui.Bar{Value: min(done, total), Max: total}, p.lang.Say("%s of %s", message.Number(done), message.Number(total))
	case run.State == models.Completed:
		s.Bar = ui.Bar{Value: 1, Max: 1}
	case !run.Active() || run.IsScheduled():
		s.Bar = ui.Bar{Max: 1}
	case done > 0:
		s.Tally = p.lang.Say("%s so far", message.Number(done))
	}
	switch {
	case progress.Uncommitted:
		s.Tally = p.lang.Say("%s of %s prepared", message.Number(done), message.Number(total))
	case run.Mended && run.Total > 0:
		s.Bar.Value, s.Tally = s.Bar.Max, p.lang.Say("%s of %s", message.Number(run.Total), message.Number(run.Total))
	case !run.Active() && run.Succeeded < run.Total && run.IsUndo():
		s.Tally = p.lang.Say("%s of %s put back", message.Number(run.Succeeded), message.Number(run.Total))
	case !run.Active() && run.Succeeded < run.Total:
		s.Tally = p.lang.Say("%s of %s applied", message.Number(run.Succeeded), message.Number(run.Total))
	}
	return s
}

// headline says in one sentence how a run stands.
func headline(p place, run *service.Run) string {
	progress := run.Progress()
	done, targets := message.Number(progress.Done), message.Count(progress.Total, run.Noun, run.Nouns)
	switch {
	case run.IsScheduled():
		return p.lang.Say("Starts on %s.", p.when(*run.ScheduledAt, secondLayout))
	case run.State == models.Pending && run.StartedAt != nil:
		return p.lang.Say("Waiting for a worker to carry on.")
	case run.State == models.Pending:
		return p.lang.Say("Waiting for a worker.")
	case run.State == models.Paused && run.StartedAt == nil:
		return p.lang.Say("Paused before it had started.")
	case run.State == models.Paused:
		return p.lang.Say("Paused after %s of %s.", done, targets)
	case !run.Active() && run.IsUndo():
		return p.lang.Text(undoneText(run))
	case !run.Active():
		return p.lang.Text(appliedText(run))
	case progress.Uncommitted:
		return p.lang.Say("%s of %s prepared, not yet committed.", done, targets)
	case run.Total > 0:
		return p.lang.Say("%s of %s done.", done, targets)
	case progress.Total > 0:
		return p.lang.Say("%s of %s done.", done, message.Number(progress.Total))
	case progress.Done > 0:
		return p.lang.Say("%s done so far.", done)
	}
	return p.lang.Say("Working…")
}

// appliedText says what a finished run has changed.
func appliedText(run *service.Run) message.Text {
	kind := kinds.Of(run.Kind)
	succeeded, targets := message.Number(run.Succeeded), message.Count(run.Total, run.Noun, run.Nouns)
	switch {
	case run.Total == 0 && run.State == models.Completed:
		return message.New("The work is done.")
	case kind.ReportsOwnProgress && run.State == models.Completed:
		return message.New("The work is done, with %s of %s.", succeeded, targets)
	case (run.Total == 0 || kind.ReportsOwnProgress) && run.StartedAt == nil:
		return message.New("The work was never started.")
	case run.Total == 0 && kind.RunsInRequest:
		return message.New("Nothing was applied.")
	case run.Total == 0 || kind.ReportsOwnProgress:
		return message.New("The work did not finish. Whatever it had already done stays.")
	case kind.Upserts && run.Succeeded > 0:
		return importedText(run)
	case run.Succeeded == run.Total && run.Total > 1:
		return message.New("Applied to all %s.", targets)
	case run.Succeeded == run.Total:
		return message.New("Applied to the %s.", message.Label(run.Noun))
	case run.Succeeded == 0 && run.OnFailure == models.Transactional:
		return message.New("Nothing was applied.")
	}
	applied := message.New("Applied to %s of %s.", succeeded, targets)
	if run.Succeeded+run.Uncertain == 0 {
		applied = message.New("Nothing was applied.")
	}
	return message.Join(" ", applied, notAttemptedText(run))
}

// notAttemptedText is zero if the run has reached every target.
func notAttemptedText(run *service.Run) message.Text {
	left := run.Total - run.Settled()
	if left <= 0 {
		return message.Text{}
	}
	return message.Plural(left, "%s was not attempted.", "%s were not attempted.", message.Number(left))
}

// retriedText says what a run's retries have done of what it left. It is zero if they have done nothing.
func retriedText(run *service.Run) message.Text {
	left := message.Count(run.Total-run.Succeeded, run.Noun, run.Nouns)
	switch {
	case run.Mended && run.Total == 0:
		return message.New("It has been run again since, and the work is done.")
	case run.Mended:
		return message.New("A retry has since done the %s that this run left, so nothing remains to do.", left)
	case run.RetriesDid > 0:
		return message.New("A retry has since done %s of the %s that this run left.", message.Number(run.RetriesDid), left)
	}
	return message.Text{}
}

// importedText says what the rows of a finished built-in import have done.
func importedText(run *service.Run) message.Text {
	imported := message.New("Imported %s of %s: %s new, %s changed, %s unchanged.", message.Number(run.Succeeded), message.Count(run.Total, run.Noun, run.Nouns),
		message.Number(run.RecordsCreated), message.Number(run.RecordsUpdated), message.Number(run.RecordsUnchanged()))
	return message.Join(" ", imported, notAttemptedText(run))
}

// undoneText says what a finished undo has put back.
func undoneText(run *service.Run) message.Text {
	targets := message.Count(run.Total, run.Noun, run.Nouns)
	text := message.New("Put back %s of %s.", message.Number(run.Succeeded), targets)
	switch {
	case run.Succeeded == 0:
		text = message.New("Nothing was put back.")
	case run.Total == 1:
		text = message.New("Put back the %s.", message.Label(run.Noun))
	case run.Succeeded == run.Total:
		text = message.New("Put back all %s.", targets)
	}
	var leftAlone message.Text
	if left := run.LeftAlone(); left > 0 {
		leftAlone = message.Plural(left, "%s was left alone.", "%s were left alone.", message.Number(left))
	}
	return message.Join(" ", text, leftAlone, notAttemptedText(run))
}

// percentOf is empty unless an active run knows its total.
func (p place) percentOf(run *service.Run) string {
	progress := run.Progress()
	done, total := progress.Done, progress.Total
	if total == 0 || !run.Active() {
		return ""
	}
	return p.lang.Say("%[1]d%%", int(100*float64(min(done, total))/float64(total)))
}

// tabTitle is what goes before a run's name in the title of the browser's tab.
func (p place) tabTitle(run *service.Run) string {
	if percent := p.percentOf(run); percent != "" && p.statusOf(run).Text == p.badge(outcomes[models.Outcome(models.Running)]).Text {
		return percent
	}
	return p.statusOf(run).Text
}

// countsOf lists how the run's targets have ended.
func (p place) countsOf(run *service.Run) []ui.Fact {
	kind := kinds.Of(run.Kind)
	if run.Total == 0 || kind.ReportsOwnProgress && run.State != models.Completed {
		return nil
	}
	var counts []ui.Fact
	add := func(label, tone string, n int64) {
		if n == 0 {
			tone = "neutral"
		}
		counts = append(counts, ui.Fact{Label: label, Cells: []ui.Cell{{Text: p.lang.Number(n), Tone: tone}}})
	}
	addProblem := func(d models.Disposition, n int64) { add(p.lang.Text(dispositions[d].text), dispositions[d].tone, n) }
	if kind.IsUndo {
		add(p.lang.Say("Put back"), "good", run.Succeeded)
		add(p.lang.Text(leftAlone.text), leftAlone.tone, run.LeftAlone())
	} else {
		add(p.lang.Say("Succeeded"), "good", run.Succeeded)
		addProblem(models.TargetFailed, run.Failed)
		addProblem(models.TargetMissing, run.Missing)
		addProblem(models.TargetUnauthorized, run.Unauthorized)
	}
	if kind.CallsOutside {
		addProblem(models.TargetUncertain, run.Uncertain)
	}
	switch left := run.Total - run.Settled(); {
	case run.Active():
		add(p.lang.Say("Remaining"), "neutral", left)
	case run.OnFailure == models.Transactional:
		add(p.lang.Say("Not applied"), "neutral", left)
	default:
		add(p.lang.Say("Not attempted"), "neutral", left)
	}
	return counts
}

var policyWords = map[models.FailurePolicy]message.Text{
	models.Halt:          message.New("Stop, and keep what is done"),
	models.Continue:      message.New("Carry on"),
	models.Transactional: message.New("Apply nothing"),
}
