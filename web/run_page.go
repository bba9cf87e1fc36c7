package web

import (
	"strings"
	"time"

	"github.com/rundesk/rundesk/internal/declared/kinds"
	"github.com/rundesk/rundesk/internal/frontend/ui"
	"github.com/rundesk/rundesk/internal/service"
	"github.com/rundesk/rundesk/internal/text/message"
	"github.com/rundesk/rundesk/internal/text/words"
)

// runPage builds the part of a run's page that polls.
type runPage struct {
	*request
	run *service.Run
}

func (p runPage) build() (ui.Run, error) {
	run := p.run
	page := ui.Run{
		RunSummary: runSummary(p.place, run), Headline: headline(p.place, run), Percent: percentOf(run),
		Counts: countsOf(run), Notices: p.notices(), Facts: p.facts(), TabTitle: tabTitle(run),
	}
	if run.Active() {
		page.PollURL = page.URL + "/progress"
	}
	if p.portal.HasRuns {
		page.Crumbs = []ui.Link{{Label: "Runs", URL: p.root + "/runs"}}
	}
	for _, add := range []func(*ui.Run) error{p.addPace, p.addTimeline, p.addControls, p.addUndo, p.addResult, p.addChanges, p.addTried, p.addFailures, p.addLog} {
		if err := add(&page); err != nil {
			return page, err
		}
	}
	return page, nil
}

func (p runPage) notices() []ui.Notice {
	run, messages := p.run, p.run.Messages
	var notices []ui.Notice
	if text := retriedText(run); run.Mended {
		notices = append(notices, ui.Notice{Tone: "good", Text: text.String()})
	} else if !text.IsZero() {
		notices = append(notices, ui.Notice{Tone: "info", Text: text.String()})
	}
	if !messages.Error.IsZero() {
		notices = append(notices, ui.Notice{Tone: outcomeOf(run).Tone, Text: messages.Error.String()})
	}
	if !messages.PauseReason.IsZero() {
		notices = append(notices, ui.Notice{Tone: "warn", Text: messages.PauseReason.String()})
	}
	if run.TrialEnd != nil && run.Active() {
		notices = append(notices, ui.Notice{Tone: "info", Text: trialText(run).String()})
	}
	if wait := messages.WaitingFor; !wait.IsZero() {
		if since := messages.WaitingSince; !since.IsZero() {
			wait = message.New("%s It has waited since %s, and will carry on by itself.", wait, p.when(since, secondLayout))
		}
		notices = append(notices, ui.Notice{Tone: "info", Text: wait.String()})
	}
	for _, warning := range run.Warnings() {
		notices = append(notices, ui.Notice{Tone: "warn", Text: warning.String()})
	}
	if private := privacyNote(run.May); private != "" {
		notices = append(notices, ui.Notice{Tone: "neutral", Text: private})
	}
	return notices
}

// privacyNote says what the page leaves out for its reader.
func privacyNote(may service.RunAccess) string {
	const whoMay = " shown only to the person who started it and to admins."
	switch {
	case may.ReadOutput && may.ReadRecords:
		return ""
	case may.ReadOutput:
		return "Its file and its errors are not shown, because they hold a column that you may not see."
	case may.ReadInputs && may.ReadRecords:
		return "Its result and log are" + whoMay
	case may.ReadInputs:
		return "Its result, log and errors are" + whoMay
	case may.ReadRecords:
		return "Its inputs, result and log are" + whoMay
	}
	return "Its inputs, result and errors are" + whoMay
}

func (p runPage) facts() []ui.Fact {
	run := p.run
	var facts factList
	facts.add("Started by", run.InitiatorName, "")
	facts.add("Submitted", p.when(run.CreatedAt, secondLayout), "")
	if run.ScheduledAt != nil {
		facts.add("Set for", p.when(*run.ScheduledAt, secondLayout), "")
	}
	if !p.portal.HasTenants() {
		facts.add("Tenant", run.TenantName, "")
	}
	if view, err := p.caller.Open(run.Resource); err == nil {
		facts.add("On", view.Resource.Label, listURL(view))
	} else {
		facts.add("On", words.Capitalize(run.Nouns), "")
	}
	facts.add("Selection", run.Messages.Selection.String(), "")
	if run.Total > 1 && kinds.Of(run.Kind).SettlesEachTarget && !run.IsUndo() {
		facts.add("On a failure", policyWords[run.OnFailure], "")
	}
	facts.addTrial(&run.Request)
	if run.Origin != string(service.FromForm) {
		facts.add("From", origins[run.Origin], "")
	}
	facts.add("Tags", strings.Join(run.Tags, ", "), "")
	switch {
	case run.May.OpenApproval:
		facts.add("Approval", "Approved on request", p.approvalURL(*run.ApprovalID))
	case run.ApprovalID != nil:
		facts.add("Approval", "Approved on request", "")
	case run.RuleID != nil:
		facts.add("Approval", "Covered by a rule", "")
	}
	facts.addLineage(p.place, &run.Request)
	return facts
}

func (p runPage) addLog(page *ui.Run) error {
	run := p.run
	if !run.May.ReadOutput || run.LogLines == 0 {
		return nil
	}
	lines, err := run.Log(shownLogLines)
	for _, line := range lines {
		page.Log = append(page.Log, ui.Moment{Text: line.Line, When: p.when(line.At, time.TimeOnly)})
	}
	if run.LogLines > shownLogLines {
		page.LogMore = ui.Link{
			Label: "Download the latest " + words.Number(min(run.LogLines, service.MaxLogLines)) + " lines", URL: page.URL + "/log",
		}
	}
	return err
}
