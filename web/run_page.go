package web

import (
	"strings"
	"time"

	"github.com/rundesk/rundesk/internal/declared/kinds"
	"github.com/rundesk/rundesk/internal/frontend/ui"
	"github.com/rundesk/rundesk/internal/service"
	"github.com/rundesk/rundesk/internal/text/message"
)

// runPage builds the part of a run's page that polls.
type runPage struct {
	*request
	run *service.Run
}

func (p runPage) build() (ui.Run, error) {
	run := p.run
	page := ui.Run{
		RunSummary: runSummary(p.place, run), Headline: headline(p.place, run), Percent: p.percentOf(run),
		Counts: p.countsOf(run), Notices: p.notices(), Facts: p.facts(), TabTitle: p.tabTitle(run),
	}
	if run.Active() {
		page.PollURL = page.URL + "/progress"
	}
	if p.portal.HasRuns {
		page.Crumbs = []ui.Link{{Label: p.lang.Say("Runs"), URL: p.root + "/runs"}}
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
		notices = append(notices, ui.Notice{Tone: "good", Text: p.lang.Text(text)})
	} else if !text.IsZero() {
		notices = append(notices, ui.Notice{Tone: "info", Text: p.lang.Text(text)})
	}
	if !messages.Error.IsZero() {
		notices = append(notices, ui.Notice{Tone: p.outcomeOf(run).Tone, Text: p.lang.Text(messages.Error)})
	}
	if !messages.PauseReason.IsZero() {
		notices = append(notices, ui.Notice{Tone: "warn", Text: p.lang.Text(messages.PauseReason)})
	}
	if run.TrialEnd != nil && run.Active() {
		notices = append(notices, ui.Notice{Tone: "info", Text: p.lang.Text(trialText(run))})
	}
	if wait := messages.WaitingFor; !wait.IsZero() {
		if since := messages.WaitingSince; !since.IsZero() {
			wait = message.New("%s It has waited since %s, and will carry on by itself.", wait, p.when(since, secondLayout))
		}
		notices = append(notices, ui.Notice{Tone: "info", Text: p.lang.Text(wait)})
	}
	for _, warning := range run.Warnings() {
		notices = append(notices, ui.Notice{Tone: "warn", Text: p.lang.Text(warning)})
	}
	if private := p.privacyNote(run.May); private != "" {
		notices = append(notices, ui.Notice{Tone: "neutral", Text: private})
	}
	return notices
}

// privacyNote says what the page leaves out for its reader.
func (p runPage) privacyNote(may service.RunAccess) string {
	switch {
	case may.ReadOutput && may.ReadRecords:
		return ""
	case may.ReadOutput:
		return p.lang.Say("Its file and its errors are not shown, because they hold a column that you may not see.")
	case may.ReadInputs && may.ReadRecords:
		return p.lang.Say("Its result and log are shown only to the person who started it and to admins.")
	case may.ReadInputs:
		return p.lang.Say("Its result, log and errors are shown only to the person who started it and to admins.")
	case may.ReadRecords:
		return p.lang.Say("Its inputs, result and log are shown only to the person who started it and to admins.")
	}
	return p.lang.Say("Its inputs, result and errors are shown only to the person who started it and to admins.")
}

func (p runPage) facts() []ui.Fact {
	run := p.run
	var facts factList
	facts.add(p.lang.Say("Started by"), p.person(run.InitiatorName), "")
	facts.add(p.lang.Say("Submitted"), p.when(run.CreatedAt, secondLayout), "")
	if run.ScheduledAt != nil {
		facts.add(p.lang.Say("Set for"), p.when(*run.ScheduledAt, secondLayout), "")
	}
	if !p.portal.HasTenants() {
		facts.add(p.lang.Say("Tenant"), run.TenantName, "")
	}
	if view, err := p.caller.Open(run.Resource); err == nil {
		facts.add(p.lang.Say("On"), p.lang.Label(view.Resource.Label), listURL(view))
	} else {
		facts.add(p.lang.Say("On"), p.capital(run.Nouns), "")
	}
	facts.add(p.lang.Say("Selection"), p.lang.Text(run.Messages.Selection), "")
	if run.Total > 1 && kinds.Of(run.Kind).SettlesEachTarget && !run.IsUndo() {
		facts.add(p.lang.Say("On a failure"), p.lang.Text(policyWords[run.OnFailure]), "")
	}
	facts.addTrial(p.place, &run.Request)
	if run.Origin != string(service.FromForm) {
		facts.add(p.lang.Say("From"), p.origin(run.Origin), "")
	}
	facts.add(p.lang.Say("Tags"), strings.Join(run.Tags, ", "), "")
	switch {
	case run.May.OpenApproval:
		facts.add(p.lang.Say("Approval"), p.lang.Say("Approved on request"), p.approvalURL(*run.ApprovalID))
	case run.ApprovalID != nil:
		facts.add(p.lang.Say("Approval"), p.lang.Say("Approved on request"), "")
	case run.RuleID != nil:
		facts.add(p.lang.Say("Approval"), p.lang.Say("Covered by a rule"), "")
	}
	facts.addSchedule(p.request, &run.Request)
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
		kept := int64(min(run.LogLines, service.MaxLogLines))
		page.LogMore = ui.Link{
			Label: p.lang.Plural(kept, "Download the latest %s line", "Download the latest %s lines", message.Number(kept)), URL: page.URL + "/log",
		}
	}
	return err
}
