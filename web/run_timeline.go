package web

import (
	"net/http"
	"net/url"
	"slices"
	"strconv"

	"github.com/rundesk/rundesk/internal/frontend/ui"
	"github.com/rundesk/rundesk/internal/service"
	"github.com/rundesk/rundesk/internal/text/fault"
	"github.com/rundesk/rundesk/internal/text/message"
	"github.com/rundesk/rundesk/views"
)

const shownEvents = 30

var events = map[service.EventKind]badge{
	service.EventQueued:     {message.New("Queued"), ""},
	service.EventStarted:    {message.New("Started"), "info"},
	service.EventWorkerLost: {message.New("Worker lost"), "warn"},
	service.EventStalled:    {message.New("Stalled, and taken from its worker"), "warn"},
	service.EventJobLost:    {message.New("Queued again, after its job was lost"), "warn"},
	service.EventHandedBack: {message.New("Its worker shut down"), ""},
	service.EventContinued:  {message.New("Resumed on a worker"), "info"},
	service.EventPaused:     {message.New("Paused"), ""},
	service.EventResumed:    {message.New("Resumed"), ""},
	service.EventStopAsked:  {message.New("Asked to stop"), ""},

	service.EventLimited:     {message.New("Rate limited"), ""},
	service.EventLimitLifted: {message.New("Limit lifted"), ""},
}

// momentOf words one of a run's events.
func momentOf(p place, run *service.Run, event service.Event) ui.Moment {
	happened, known := events[event.Kind]
	shown := p.badge(happened)
	if !known {
		shown = p.outcomeOf(run)
	}
	if event.Actor != "" {
		shown.Text = p.lang.Say("%s by %s", shown.Text, p.person(event.Actor))
	}
	return ui.Moment{Text: shown.Text, Tone: shown.Tone, When: p.when(event.At, secondLayout)}
}

func (p runPage) addTimeline(page *ui.Run) error {
	latest, more, err := p.run.Timeline(0, shownEvents)
	for _, event := range latest {
		page.Timeline = append(page.Timeline, momentOf(p.place, p.run, event))
	}
	if more {
		page.EarlierEvents = ui.Link{Label: p.lang.Say("There are earlier events. See them all"), URL: page.URL + "/timeline"}
	}
	return err
}

// listTimeline pages through all of a run's events, newest first.
func listTimeline(c *request, run *service.Run) error {
	before, err := strconv.ParseInt("0"+c.query.Get("before"), 10, 64)
	if err != nil {
		return fault.New(fault.BadRequest, "This link to a run's timeline is not valid.")
	}
	found, more, err := run.Timeline(before, pageSize)
	if err != nil {
		return err
	}
	address := c.runURL(run.ID)
	page := ui.ListPage{Table: ui.Table{
		Headers: []ui.Header{{Label: c.lang.Say("Event")}, {Label: c.lang.Say("When")}}, Pager: ui.Pager{Summary: c.lang.Say("Newest first"), PreviousLabel: c.lang.Say("First")},
		Empty: ui.Empty{Icon: "clock", Title: c.lang.Say("Nothing to list"), Text: c.lang.Say("The run has no earlier events.")},
	}}
	if before > 0 {
		page.Table.Pager.Previous = address + "/timeline"
	}
	if more {
		page.Table.Pager.Next = withQuery(address+"/timeline", url.Values{"before": {strconv.FormatInt(found[0].ID, 10)}})
	}
	for _, event := range slices.Backward(found) {
		moment := momentOf(c.place, run, event)
		page.Table.Rows = append(page.Table.Rows, []ui.Cell{{Text: moment.Text}, {Text: moment.When}})
	}
	if page.Frame, err = frameOf(c, c.lang.Say("Timeline"), runsSection, ui.Link{Label: c.titleOf(run), URL: address}); err != nil {
		return err
	}
	return c.render(http.StatusOK, views.TablePage(page))
}
