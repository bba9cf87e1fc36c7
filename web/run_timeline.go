package web

import (
	"net/http"
	"net/url"
	"slices"
	"strconv"

	"github.com/rundesk/rundesk/internal/frontend/ui"
	"github.com/rundesk/rundesk/internal/service"
	"github.com/rundesk/rundesk/internal/text/fault"
	"github.com/rundesk/rundesk/views"
)

const shownEvents = 30

var events = map[service.EventKind]ui.Moment{
	service.EventQueued:     {Text: "Queued"},
	service.EventStarted:    {Text: "Started", Tone: "info"},
	service.EventWorkerLost: {Text: "Worker lost", Tone: "warn"},
	service.EventStalled:    {Text: "Stalled, and taken from its worker", Tone: "warn"},
	service.EventJobLost:    {Text: "Queued again, after its job was lost", Tone: "warn"},
	service.EventHandedBack: {Text: "Its worker shut down"},
	service.EventContinued:  {Text: "Resumed on a worker", Tone: "info"},
	service.EventPaused:     {Text: "Paused"},
	service.EventResumed:    {Text: "Resumed"},
	service.EventStopAsked:  {Text: "Asked to stop"},

	service.EventLimited:     {Text: "Rate limited"},
	service.EventLimitLifted: {Text: "Limit lifted"},
}

// momentOf words one of a run's events.
func momentOf(p place, run *service.Run, event service.Event) ui.Moment {
	moment, ok := events[event.Kind]
	if !ok {
		moment = ui.Moment{Text: outcomeOf(run).Text, Tone: outcomeOf(run).Tone}
	}
	if event.Actor != "" {
		moment.Text += " by " + event.Actor
	}
	moment.When = p.when(event.At, secondLayout)
	return moment
}

func (p runPage) addTimeline(page *ui.Run) error {
	latest, more, err := p.run.Timeline(0, shownEvents)
	for _, event := range latest {
		page.Timeline = append(page.Timeline, momentOf(p.place, p.run, event))
	}
	if more {
		page.EarlierEvents = ui.Link{Label: "There are earlier events. See them all", URL: page.URL + "/timeline"}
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
		Headers: []ui.Header{{Label: "Event"}, {Label: "When"}}, Pager: ui.Pager{Summary: "Newest first", PreviousLabel: "First"},
		Empty: ui.Empty{Icon: "clock", Title: "Nothing to list", Text: "The run has no earlier events."},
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
	if page.Frame, err = frameOf(c, "Timeline", runsSection, ui.Link{Label: titleOf(run), URL: address}); err != nil {
		return err
	}
	return c.render(http.StatusOK, views.TablePage(page))
}
