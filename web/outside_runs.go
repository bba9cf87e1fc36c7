package web

import (
	"net/http"
	"net/url"
	"strconv"
	"time"

	"github.com/rundesk/rundesk/internal/frontend/ui"
	"github.com/rundesk/rundesk/internal/text/fault"
	"github.com/rundesk/rundesk/models"
	"github.com/rundesk/rundesk/views"
)

// This file lists the runs on a tenant's records that were started outside it.

// latestOutsideRuns is the section under the runs index. It is nil if there are none.
func latestOutsideRuns(c *request) (*ui.Table, error) {
	const shown = 5
	table, err := outsideRunsTable(c, 0, shown)
	if err != nil || len(table.Rows) == 0 {
		return nil, err
	}
	return &table, nil
}

func listOutsideRuns(c *request) error {
	below, err := strconv.ParseInt("0"+c.query.Get("below"), 10, 64)
	if err != nil {
		return fault.New(fault.BadRequest, "This link to a list of runs is not valid.")
	}
	var page ui.ListPage
	if page.Table, err = outsideRunsTable(c, below, pageSize); err != nil {
		return err
	}
	if page.Frame, err = frameOf(c, c.lang.Say("Started outside %s", c.actor.TenantName), runsSection, ui.Link{Label: c.lang.Say("Runs"), URL: c.root + "/runs"}); err != nil {
		return err
	}
	return c.render(http.StatusOK, views.TablePage(page))
}

// outsideRunsTable shows up to limit runs, from below an id or, with 0, from the newest.
func outsideRunsTable(c *request, below int64, limit int) (ui.Table, error) {
	runs, err := c.caller.Runs().OutsideRuns(below, limit+1)
	path := c.root + "/runs/outside"
	table := ui.Table{
		Headers: []ui.Header{{Label: c.lang.Say("Run")}, {Label: c.lang.Say("Outcome")}, {Label: c.lang.Say("Started by")}, {Label: c.lang.Say("Submitted")}},
		Pager:   ui.Pager{Summary: c.lang.Say("Newest first. Each counts only the records of %s.", c.actor.TenantName), PreviousLabel: c.lang.Say("First")},
		Empty:   ui.Empty{Icon: "pulse", Title: c.lang.Say("Nothing to list"), Text: c.lang.Say("A run is listed here if it is started elsewhere, on records of yours.")},
	}
	if below > 0 {
		table.Pager.Previous = path
	}
	if len(runs) > limit {
		runs = runs[:limit]
		table.Pager.Next = withQuery(path, url.Values{"below": {strconv.FormatInt(runs[limit-1].ID, 10)}})
	}
	for _, run := range runs {
		// The state alone: whether every target succeeded would tell of other tenants' too.
		status := c.badge(outcomes[models.Outcome(run.State)])
		if run.State == models.Pending && run.ScheduledAt != nil && run.ScheduledAt.After(time.Now()) {
			status = ui.Cell{Text: c.lang.Say("Scheduled"), Tone: "neutral", Note: c.when(*run.ScheduledAt, minuteLayout)}
		}
		table.Rows = append(table.Rows, []ui.Cell{{Text: c.lang.Text(run.Title)}, status, {Text: c.person(run.ActorName)}, {Text: c.when(run.At, minuteLayout)}})
	}
	return table, err
}
