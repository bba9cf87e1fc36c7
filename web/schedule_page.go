package web

import (
	"net/http"

	"github.com/rundesk/rundesk/internal/frontend/ui"
	"github.com/rundesk/rundesk/internal/service"
	"github.com/rundesk/rundesk/models"
	"github.com/rundesk/rundesk/views"
)

// This file is a schedule's own page.

func showSchedule(c *request, s *service.Schedule) (err error) {
	lang := c.lang
	page := ui.Schedule{
		Status: c.scheduleStatus(s), Headline: c.scheduleHeadline(s), Notices: c.scheduleNotices(s), ScheduleButtons: c.scheduleButtons(s),
		Facts: c.scheduleFacts(s), Inputs: c.inputFacts(s.Inputs, ""),
		Occurrences: ui.Table{
			Headers: []ui.Header{{Label: lang.Say("When")}, {Label: lang.Say("Outcome")}, {Label: lang.Say("What happened")}},
			Empty:   ui.Empty{Icon: "clock", Title: lang.Say("It has not run yet")},
			Pager:   ui.Pager{Summary: lang.Say("The last %d are kept.", service.KeptOccurrences)},
		},
	}
	for _, o := range s.Occurrences {
		page.Occurrences.Rows = append(page.Occurrences.Rows, []ui.Cell{c.occurrenceTime(o), c.occurrenceOutcome(o), c.occurrenceDetail(o)})
	}
	if s.FailedAt != nil {
		if err := c.caller.Notices().MarkRead(s.ID); err != nil {
			return err
		}
	}
	if page.Frame, err = frameOf(c, lang.Text(s.Title()), schedulesSection, ui.Link{Label: lang.Say("Schedules"), URL: c.schedulesURL()}); err != nil {
		return err
	}
	return c.render(http.StatusOK, views.SchedulePage(page))
}

func (p place) scheduleStatus(s *service.Schedule) ui.Cell {
	switch {
	case s.IsPaused():
		return ui.Cell{Text: p.lang.Say("Paused"), Tone: "warn"}
	case s.Undeclared:
		return ui.Cell{Text: p.lang.Say("No worker has it"), Tone: "warn"}
	case s.AwaitsOwner():
		return ui.Cell{Text: p.lang.Say("Its owner has no access"), Tone: "bad"}
	case s.Failures > 0:
		return ui.Cell{Text: p.lang.Say("Could not run"), Tone: "bad"}
	}
	return ui.Cell{Text: p.lang.Say("Active"), Tone: "good"}
}

func (p place) scheduleHeadline(s *service.Schedule) string {
	switch {
	case s.Undeclared:
		return p.lang.Say("No running worker declares this schedule. It does not run until one does.")
	case !s.IsPaused() && s.AwaitsOwner():
		return p.lang.Say("The next run is due on %s. It will fail unless its owner, %s, has access to what it does by then.",
			p.when(*s.NextAt, zonedLayout), s.InitiatorName)
	case !s.IsPaused():
		return p.lang.Say("The next run is due on %s.", p.when(*s.NextAt, zonedLayout))
	case s.PausedBy == "":
		return p.lang.Say("It could not run %d times in a row, and has paused itself.", service.PauseAfterFailures)
	}
	return p.lang.Say("Paused by %s.", p.person(s.PausedBy))
}

func (p place) scheduleNotices(s *service.Schedule) (notices []ui.Notice) {
	if !s.MayControl {
		return []ui.Notice{{Tone: "neutral", Text: p.lang.Say("Its inputs and its selection are shown only to its owner and to admins.")}}
	}
	if s.Failures > 0 && len(s.Occurrences) > 0 && s.Occurrences[0].Outcome == service.CouldNotRun {
		notices = append(notices, ui.Notice{Tone: "bad", Text: p.lang.Say("It could not run the last time. %s", s.Occurrences[0].Reason)})
	}
	if s.MovesDates {
		notices = append(notices, ui.Notice{Tone: "info", Text: p.lang.Say(
			"Its dates move with each run. They are shown here as they were entered on %s.", p.when(s.CreatedAt, dateLayout))})
	}
	return notices
}

func (p place) scheduleFacts(s *service.Schedule) (facts factList) {
	lang := p.lang
	facts.add(lang.Say("How often"), lang.Text(s.Rule.Text()), "")
	facts.add(lang.Say("Owner"), s.InitiatorName, "")
	if p.showsTenants {
		facts.add(lang.Say("Tenant"), s.TenantName, "")
	}
	facts.add(lang.Say("Selection"), lang.Text(s.Description), "")
	if s.Name != nil {
		facts.add(lang.Say("Declared in code"), *s.Name, "")
	}
	facts.add(lang.Say("Set up"), p.when(s.CreatedAt, secondLayout), "")
	return facts
}

// addSchedule links to the schedule that began a run or a request, unless that has been removed.
func (l *factList) addSchedule(c *request, r *models.Request) {
	if r.ScheduleID == nil {
		return
	}
	text, address := c.lang.Say("One that is removed, or not available to you"), ""
	if rule, found := c.caller.Schedules().RuleOf(*r.ScheduleID); found {
		text, address = c.lang.Text(rule), c.scheduleURL(*r.ScheduleID)
	}
	l.add(c.lang.Say("Schedule"), text, address)
}

// occurrenceURL is the page of an occurrence's run or request, or "" if the reader can open neither.
func (p place) occurrenceURL(o service.Occurrence) string {
	switch {
	case o.Run != nil:
		return p.runURL(o.Run.ID)
	case o.Approval != nil:
		return p.approvalURL(o.Approval.ID)
	}
	return ""
}

func (p place) occurrenceTime(o service.Occurrence) ui.Cell {
	cell := ui.Cell{Text: p.when(o.At, zonedLayout)}
	if o.DueAt == nil {
		cell.Note = p.lang.Say("Run by %s", o.StartedBy)
	}
	return cell
}

func (p place) occurrenceOutcome(o service.Occurrence) ui.Cell {
	switch {
	case o.Outcome == service.NothingMatched:
		return ui.Cell{Text: p.lang.Say("Nothing matched"), Tone: "neutral"}
	case o.Outcome == service.Skipped:
		return ui.Cell{Text: p.lang.Say("Passed over"), Tone: "warn"}
	case o.Outcome == service.CouldNotRun:
		return ui.Cell{Text: p.lang.Say("Could not run"), Tone: "bad"}
	case o.Run != nil:
		return p.statusOf(o.Run)
	case o.Approval != nil:
		return p.approvalStatus(o.Approval)
	case o.RunID == nil:
		return ui.Cell{Text: p.lang.Say("Approval asked"), Tone: "neutral"}
	}
	return ui.Cell{Text: p.lang.Say("Submitted"), Tone: "neutral"}
}

func (p place) occurrenceDetail(o service.Occurrence) ui.Cell {
	cell := ui.Cell{Text: p.lang.Text(o.Reason), URL: p.occurrenceURL(o), Wrap: true}
	switch {
	case o.Outcome == service.Skipped:
		cell.Text = p.lang.Say("An earlier run, or its request for approval, was not over.")
	case o.Run != nil:
		cell.Text = p.titleOf(o.Run)
	case o.Approval != nil:
		cell.Text = p.approvalTitle(o.Approval)
	}
	if o.MissedSince != nil {
		cell.Note = p.lang.Say("No worker had run it since it fell due on %s. This stands for all the times since.", p.when(*o.MissedSince, zonedLayout))
	}
	return cell
}
