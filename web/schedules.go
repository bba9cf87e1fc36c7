package web

import (
	"cmp"
	"net/http"
	"net/url"

	"github.com/google/uuid"

	"github.com/rundesk/rundesk/internal/frontend/ui"
	"github.com/rundesk/rundesk/internal/service"
	"github.com/rundesk/rundesk/internal/text/fault"
	"github.com/rundesk/rundesk/internal/text/message"
	"github.com/rundesk/rundesk/views"
)

// This file is the list of schedules, and what can be done with one.

const (
	schedulesSection = "-schedules"
	// zonedLayout is for times beside a rule, which may be in another zone than the reader's.
	zonedLayout = "2 Jan 2006, 15:04 MST"
)

func (p place) schedulesURL() string { return p.root + "/-/schedules" }

func (p place) scheduleURL(id string) string { return p.schedulesURL() + "/" + url.PathEscape(id) }

// onSchedule serves a route about the schedule that its path names.
func onSchedule(handle func(*request, *service.Schedule) error) handler {
	return func(c *request) error {
		schedule, err := c.caller.Schedules().Get(c.Param("schedule"))
		if err != nil {
			return err
		}
		return handle(c, schedule)
	}
}

func showSchedules(c *request) error {
	lang := c.lang
	found, err := c.caller.Schedules().List(c.query.Get("after"), pageSize)
	if err != nil {
		return err
	}
	listed := int64(len(found.Items))
	page := ui.Schedules{
		Headers: append(c.withTenantHeader(lang.Say("Schedule"), lang.Say("Next run"), lang.Say("Last run"), lang.Say("Owner")), ui.Header{Label: lang.Say("Controls")}),
		Empty:   ui.Empty{Icon: "clock", Title: lang.Say("No schedules")},
		Pager:   ui.Pager{Summary: lang.Plural(listed, "%s schedule on this page", "%s schedules on this page", message.Number(listed))},
	}
	if c.Service.OffersRepeat() {
		page.Empty.Text = lang.Say("To make one, filter a list, select all matching, choose an action, and open “Repeat” on its form.")
	}
	if c.query.Get("after") != "" {
		page.Pager.First = c.schedulesURL()
	}
	if found.Next != "" {
		page.Pager.Next = withQuery(c.schedulesURL(), url.Values{"after": {found.Next}})
	}
	for _, schedule := range found.Items {
		page.Rows = append(page.Rows, scheduleRow(c, schedule))
	}
	if page.Frame, err = frameOf(c, lang.Say("Schedules"), schedulesSection); err != nil {
		return err
	}
	return c.render(http.StatusOK, views.SchedulesPage(page))
}

// scheduleSummary says when a schedule runs, and on what.
func scheduleSummary(s *service.Schedule) message.Text {
	parts := []message.Text{s.Rule.Text(), s.Description}
	if s.MovesDates {
		parts = append(parts, message.New("Dates move with each run"))
	}
	return message.Join(" · ", parts...)
}

func scheduleRow(c *request, s *service.Schedule) ui.ScheduleRow {
	lang := c.lang
	what := ui.Cell{Text: lang.Text(s.Title()), URL: c.scheduleURL(s.ID), Note: lang.Text(scheduleSummary(s)), Wrap: true}
	owner := ui.Cell{Text: s.InitiatorName}
	if s.Name != nil {
		owner.Note = lang.Say("Declared in code")
	}
	next := c.scheduleStatus(s)
	if !s.IsPaused() && !s.Undeclared && !s.AwaitsOwner() {
		next = ui.Cell{Text: c.when(*s.NextAt, dateLayout), Note: c.when(*s.NextAt, "15:04 MST")}
	}
	var last ui.Cell
	if len(s.Occurrences) > 0 {
		latest := s.Occurrences[0]
		last = c.occurrenceOutcome(latest)
		last.Note = c.when(latest.At, minuteLayout)
		if address := c.occurrenceURL(latest); address != "" {
			last.Note, last.More = "", ui.Link{Label: last.Note, URL: address}
		}
	}
	buttons := c.scheduleButtons(s)
	if buttons.Toggle.URL != "" {
		buttons.Toggle.URL = withQuery(buttons.Toggle.URL, url.Values{"return_to": {c.R.URL.RequestURI()}})
	}
	return ui.ScheduleRow{Cells: c.withTenantCell(s.TenantName, what, next, last, owner), ScheduleButtons: buttons}
}

func (p place) scheduleButtons(s *service.Schedule) (buttons ui.ScheduleButtons) {
	if !s.MayControl {
		return buttons
	}
	address := p.scheduleURL(s.ID)
	buttons.Toggle = ui.Link{Label: p.lang.Say("Pause"), Icon: "pause", URL: address + "/pause"}
	if s.IsPaused() {
		buttons.Toggle = ui.Link{Label: p.lang.Say("Resume"), Icon: "play", URL: address + "/resume"}
	}
	buttons.RunNow = ui.Link{Label: p.lang.Say("Run now…"), Icon: "send", URL: address + "/run"}
	if s.CanRemove() {
		buttons.Remove = ui.Link{Label: p.lang.Say("Remove…"), Icon: "trash", Danger: true, URL: address + "/remove"}
	}
	return buttons
}

// backToSchedule returns to the page on which a schedule's button was pressed.
func (c *request) backToSchedule(s *service.Schedule) error {
	return c.redirect(cmp.Or(c.ownURL(c.query.Get("return_to"), pageRoute), c.scheduleURL(s.ID)))
}

func pauseSchedule(c *request, s *service.Schedule) error {
	if err := s.Pause(); err != nil {
		return err
	}
	c.flash("good", c.lang.Say("The schedule is paused. A run that it has begun goes on."))
	return c.backToSchedule(s)
}

func resumeSchedule(c *request, s *service.Schedule) error {
	if err := s.Resume(); err != nil {
		return err
	}
	c.flash("good", c.lang.Say("The schedule is resumed. Times that have passed are not made up."))
	return c.backToSchedule(s)
}

// confirmOnSchedule asks a question about a schedule.
func confirmOnSchedule(c *request, s *service.Schedule, question string, submit ui.Link, effects ...string) error {
	title, address := c.lang.Text(s.Title()), c.scheduleURL(s.ID)
	page := ui.Confirmation{
		Standing: c.lang.Text(message.Join(" · ", s.Title(), scheduleSummary(s))), Effects: effects,
		Submit: submit, Back: ui.Link{Label: c.lang.Say("Back to the schedule"), URL: address},
	}
	return confirm(c, page, question, schedulesSection, ui.Link{Label: c.lang.Say("Schedules"), URL: c.schedulesURL()}, ui.Link{Label: title, URL: address})
}

func confirmRunNow(c *request, s *service.Schedule) error {
	if err := s.CheckControl(); err != nil {
		return err
	}
	effects := []string{c.lang.Say("This starts one run now. The schedule's next time stays as it is.")}
	if !s.IsMine() {
		effects = append(effects, c.lang.Say("It runs as you, and not as %s: with your permissions, on the records that you can reach.", s.InitiatorName))
	}
	address := withQuery(c.scheduleURL(s.ID)+"/run", url.Values{"form": {uuid.NewString()}})
	return confirmOnSchedule(c, s, c.lang.Say("Run this schedule now?"), ui.Link{Label: c.lang.Say("Run now"), Icon: "send", URL: address}, effects...)
}

func runScheduleNow(c *request, s *service.Schedule) error {
	if err := s.CheckControl(); err != nil {
		return err
	}
	receipt, err := s.RunNow(c.query.Get("form"))
	switch {
	case err == nil:
		return c.redirect(c.receiptURL(receipt))
	case fault.Merge(err) == nil:
		return err
	}
	c.flash("warn", c.lang.Say("Nothing was run. %s", c.Describe(err)))
	return c.redirect(c.scheduleURL(s.ID))
}

func confirmRemoveSchedule(c *request, s *service.Schedule) error {
	if err := s.CheckRemove(); err != nil {
		return err
	}
	submit := ui.Link{Label: c.lang.Say("Remove the schedule"), Icon: "trash", URL: c.scheduleURL(s.ID) + "/remove"}
	return confirmOnSchedule(c, s, c.lang.Say("Remove this schedule?"), submit, c.lang.Say("It will not run again. The runs and requests that it has made stay."))
}

func removeSchedule(c *request, s *service.Schedule) error {
	if err := s.Remove(); err != nil {
		return err
	}
	c.flash("good", c.lang.Say("The schedule is removed."))
	return c.redirect(c.schedulesURL())
}
