package web

import (
	"fmt"

	"github.com/rundesk/rundesk/internal/declared/kinds"
	"github.com/rundesk/rundesk/internal/frontend/ui"
	"github.com/rundesk/rundesk/internal/service"
	"github.com/rundesk/rundesk/internal/text/message"
	"github.com/rundesk/rundesk/internal/text/words"
	"github.com/rundesk/rundesk/models"
)

// This file puts a run's row into words for staff. It reads nothing else.

var outcomes = map[models.Outcome]ui.Cell{
	models.Outcome(models.Pending):   {Text: "Queued", Tone: "neutral"},
	models.Outcome(models.Running):   {Text: "Running", Tone: "info"},
	models.Outcome(models.Paused):    {Text: "Paused", Tone: "neutral"},
	models.Outcome(models.Completed): {Text: "Completed", Tone: "good"},
	models.CompletedWithErrors:       {Text: "Completed with errors", Tone: "warn"},
	models.Outcome(models.Failed):    {Text: "Failed", Tone: "bad"},
	models.Outcome(models.Cancelled): {Text: "Cancelled", Tone: "neutral"},
	models.Outcome(models.Expired):   {Text: "Expired", Tone: "warn"},
}

var dispositions = map[models.Disposition]ui.Cell{
	models.TargetFailed:       {Text: "Failed", Tone: "bad"},
	models.TargetMissing:      {Text: "Missing", Tone: "warn"},
	models.TargetUnauthorized: {Text: "Unauthorized", Tone: "warn"},
	models.TargetUncertain:    {Text: "Uncertain", Tone: "warn"},
}

// leftAlone takes the place of every disposition in an undo, which passes over a record to lose nobody's work.
var leftAlone = ui.Cell{Text: "Left alone", Tone: "neutral"}

// dispositionOf is the badge of a target on which a run did not succeed.
func dispositionOf(isUndo bool, disposition models.Disposition) ui.Cell {
	if isUndo {
		return leftAlone
	}
	return dispositions[disposition]
}

// statusOf is a run's badge.
func statusOf(run *service.Run) ui.Cell {
	switch {
	case run.State == models.Running && run.CancelBy != nil:
		return ui.Cell{Text: "Stopping…", Tone: "warn"}
	case run.State == models.Running && run.PauseBy != nil:
		return ui.Cell{Text: "Pausing…", Tone: "info"}
	case run.State == models.Running && run.IsHeldUp():
		return ui.Cell{Text: "Waiting", Tone: "warn"}
	case run.IsScheduled():
		return ui.Cell{Text: "Scheduled", Tone: "neutral"}
	case run.Mended:
		return ui.Cell{Text: "Completed by a retry", Tone: "good"}
	}
	return outcomeOf(run)
}

func outcomeOf(run *service.Run) ui.Cell {
	if run.State == models.Completed && run.LeftAlone() > 0 {
		return completedLeaving(run.LeftAlone())
	}
	return outcomes[run.Outcome()]
}

// completedLeaving is the badge of an undo that has passed over some targets.
func completedLeaving(left int64) ui.Cell {
	return ui.Cell{Text: "Completed, " + words.Number(left) + " left alone", Tone: "neutral"}
}

// targetCount words a number of a run's targets.
func targetCount(run *service.Run, n int64) string { return words.Count(n, run.Noun, run.Nouns) }

// titleOf names a run by its action and the number of its targets.
func titleOf(run *service.Run) string {
	return words.Title(run.ActionLabel, run.Total, run.Noun, run.Nouns)
}

// runSummary is a run as a list or a banner shows it.
func runSummary(p place, run *service.Run) ui.RunSummary {
	s := ui.RunSummary{
		ID: run.ID, Title: titleOf(run), URL: p.runURL(run.ID), Status: statusOf(run),
		By: run.InitiatorName, Tenant: run.TenantName, When: p.when(run.CreatedAt, minuteLayout),
		Unseen: !run.Active() && !run.Seen && run.IsMine(),
	}
	if run.IsScheduled() {
		s.Starts = message.New("Starts %s", p.when(*run.ScheduledAt, minuteLayout)).String()
	}
	progress := run.Progress()
	done, total := progress.Done, progress.Total
	switch {
	case total > 0:
		s.Bar, s.Tally = ui.Bar{Value: min(done, total), Max: total}, words.Number(done)+" of "+words.Number(total)
	case run.State == models.Completed:
		s.Bar = ui.Bar{Value: 1, Max: 1}
	case !run.Active() || run.IsScheduled():
		s.Bar = ui.Bar{Max: 1}
	case done > 0:
		s.Tally = words.Number(done) + " so far"
	}
	switch {
	case progress.Uncommitted:
		s.Tally += " prepared"
	case run.Mended && run.Total > 0:
		s.Bar.Value, s.Tally = s.Bar.Max, words.Number(run.Total)+" of "+words.Number(run.Total)
	case !run.Active() && run.Succeeded < run.Total:
		verb := " applied"
		if run.IsUndo() {
			verb = " put back"
		}
		s.Tally = words.Number(run.Succeeded) + " of " + words.Number(run.Total) + verb
	}
	return s
}

// headline says in one sentence how a run stands.
func headline(p place, run *service.Run) string {
	progress := run.Progress()
	done, total := progress.Done, progress.Total
	soFar := words.Number(done) + " of " + targetCount(run, total)
	switch {
	case run.IsScheduled():
		return "Starts on " + p.when(*run.ScheduledAt, secondLayout) + "."
	case run.State == models.Pending && run.StartedAt != nil:
		return "Waiting for a worker to carry on."
	case run.State == models.Pending:
		return "Waiting for a worker."
	case run.State == models.Paused && run.StartedAt == nil:
		return "Paused before it had started."
	case run.State == models.Paused:
		return "Paused after " + soFar + "."
	case !run.Active() && run.IsUndo():
		return undoneText(run)
	case !run.Active():
		return appliedText(run)
	case progress.Uncommitted:
		return soFar + " prepared, not yet committed."
	case run.Total > 0:
		return soFar + " done."
	case total > 0:
		return words.Number(done) + " of " + words.Number(total) + " done."
	case done > 0:
		return words.Number(done) + " done so far."
	}
	return "Working…"
}

// appliedText says what a finished run has changed.
func appliedText(run *service.Run) string {
	kind := kinds.Of(run.Kind)
	switch {
	case run.Total == 0 && run.State == models.Completed:
		return "The work is done."
	case kind.ReportsOwnProgress && run.State == models.Completed:
		return "The work is done, with " + words.Number(run.Succeeded) + " of " + targetCount(run, run.Total) + "."
	case (run.Total == 0 || kind.ReportsOwnProgress) && run.StartedAt == nil:
		return "The work was never started."
	case run.Total == 0 && kind.RunsInRequest:
		return "Nothing was applied."
	case run.Total == 0 || kind.ReportsOwnProgress:
		return "The work did not finish. Whatever it had already done stays."
	case kind.Upserts && run.Succeeded > 0:
		return importedText(run)
	case run.Succeeded == run.Total && run.Total > 1:
		return "Applied to all " + targetCount(run, run.Total) + "."
	case run.Succeeded == run.Total:
		return "Applied to the " + run.Noun + "."
	case run.Succeeded == 0 && run.OnFailure == models.Transactional:
		return "Nothing was applied."
	}
	text := "Applied to " + words.Number(run.Succeeded) + " of " + targetCount(run, run.Total) + "."
	if run.Succeeded+run.Uncertain == 0 {
		text = "Nothing was applied."
	}
	if left := run.Total - run.Settled(); left > 0 {
		text += " " + words.Count(left, "was", "were") + " not attempted."
	}
	return text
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
func importedText(run *service.Run) string {
	applied := message.New("Imported %s of %s: %s new, %s changed, %s unchanged.", message.Number(run.Succeeded), message.Count(run.Total, run.Noun, run.Nouns),
		message.Number(run.RecordsCreated), message.Number(run.RecordsUpdated), message.Number(run.RecordsUnchanged())).String()
	if left := run.Total - run.Settled(); left > 0 {
		applied += " " + words.Count(left, "was", "were") + " not attempted."
	}
	return applied
}

// undoneText says what a finished undo has put back.
func undoneText(run *service.Run) string {
	text := "Put back " + words.Number(run.Succeeded) + " of " + targetCount(run, run.Total) + "."
	switch {
	case run.Succeeded == 0:
		text = "Nothing was put back."
	case run.Total == 1:
		text = "Put back the " + run.Noun + "."
	case run.Succeeded == run.Total:
		text = "Put back all " + targetCount(run, run.Total) + "."
	}
	if left := run.LeftAlone(); left > 0 {
		text += " " + words.Count(left, "was", "were") + " left alone."
	}
	if left := run.Total - run.Settled(); left > 0 {
		text += " " + words.Count(left, "was", "were") + " not attempted."
	}
	return text
}

// percentOf is empty unless an active run knows its total.
func percentOf(run *service.Run) string {
	progress := run.Progress()
	done, total := progress.Done, progress.Total
	if total == 0 || !run.Active() {
		return ""
	}
	return fmt.Sprintf("%d%%", int(100*float64(min(done, total))/float64(total)))
}

// tabTitle is what goes before a run's name in the title of the browser's tab.
func tabTitle(run *service.Run) string {
	if percent := percentOf(run); percent != "" && statusOf(run).Text == outcomes[models.Outcome(models.Running)].Text {
		return percent
	}
	return statusOf(run).Text
}

// countsOf lists how the run's targets have ended.
func countsOf(run *service.Run) []ui.Fact {
	kind := kinds.Of(run.Kind)
	if run.Total == 0 || kind.ReportsOwnProgress && run.State != models.Completed {
		return nil
	}
	var counts []ui.Fact
	add := func(label, tone string, n int64) {
		if n == 0 {
			tone = "neutral"
		}
		counts = append(counts, ui.Fact{Label: label, Cells: []ui.Cell{{Text: words.Number(n), Tone: tone}}})
	}
	addProblem := func(d models.Disposition, n int64) { add(dispositions[d].Text, dispositions[d].Tone, n) }
	if kind.IsUndo {
		add("Put back", "good", run.Succeeded)
		add(leftAlone.Text, leftAlone.Tone, run.LeftAlone())
	} else {
		add("Succeeded", "good", run.Succeeded)
		addProblem(models.TargetFailed, run.Failed)
		addProblem(models.TargetMissing, run.Missing)
		addProblem(models.TargetUnauthorized, run.Unauthorized)
	}
	if kind.CallsOutside {
		addProblem(models.TargetUncertain, run.Uncertain)
	}
	switch left := run.Total - run.Settled(); {
	case run.Active():
		add("Remaining", "neutral", left)
	case run.OnFailure == models.Transactional:
		add("Not applied", "neutral", left)
	default:
		add("Not attempted", "neutral", left)
	}
	return counts
}

var policyWords = map[models.FailurePolicy]string{
	models.Halt: "Stop, and keep what is done", models.Continue: "Carry on", models.Transactional: "Apply nothing",
}
