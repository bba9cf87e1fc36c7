package web

import (
	"net/http"
	"time"

	"github.com/rundesk/rundesk/internal/frontend/ui"
	"github.com/rundesk/rundesk/internal/service"
	"github.com/rundesk/rundesk/views"
)

const (
	homeSection = "-home"
	homeRows    = 8
	homePeriod  = 7 * 24 * time.Hour
)

func portalHome(c *request) error {
	widgets := homeWidgets(c)
	overview, err := overviewOf(c)
	if err != nil {
		return err
	}
	frame, err := frameOf(c, c.lang.Say("Home"), homeSection)
	if err != nil {
		return err
	}
	if overview.PollURL != "" {
		frame.Refresh = 5 * refreshSeconds
	}
	return c.render(http.StatusOK, views.HomePage(frame, widgets, overview))
}

func pollHome(c *request) error {
	overview, err := overviewOf(c)
	if err != nil {
		return err
	}
	return c.renderFragment(views.OverviewFragment(overview))
}

// overviewOf is the part of the home page that polls.
func overviewOf(c *request) (overview ui.Overview, err error) {
	// The active ones first: a run that ends in between is then in both lists for a second, and not in neither.
	active, err := c.caller.Runs().Active(homeRows + 1)
	if err != nil {
		return overview, err
	}
	ended, err := c.caller.Runs().EndedSince(time.Now().Add(-homePeriod), homeRows)
	if err != nil {
		return overview, err
	}
	overview.Active, overview.Ended = shortRunList(c.place, active[:min(len(active), homeRows)]), shortRunList(c.place, ended)
	overview.WakeURL = c.root + "/-/overview"
	// Scheduled runs come last.
	if len(active) > 0 && !active[0].IsScheduled() {
		overview.PollURL = overview.WakeURL
	}
	if c.portal.HasRuns {
		overview.AllRuns = ui.Link{Label: c.lang.Say("All runs"), URL: c.root + "/runs"}
	}
	if c.portal.HasRuns && len(active) > homeRows {
		overview.AllActive = ui.Link{Label: c.lang.Say("All that have yet to end"), URL: c.root + "/runs?outcome=active"}
	}
	if c.Service.Catalog.HasApprovals() {
		overview.AllApprovals = ui.Link{Label: c.lang.Say("All requests"), URL: c.root + "/approvals"}
		overview.Approvals, err = waitingApprovals(c)
	}
	return overview, err
}

// shortRunList is a list of runs with no sorting or pages.
func shortRunList(p place, runs []*service.Run) ui.RunList {
	list := ui.RunList{
		ShowTenants: p.showsTenants,
		Headers:     []ui.Header{{Label: p.lang.Say("Run")}, {Label: p.lang.Say("Outcome")}, {Label: p.lang.Say("Records")}, {Label: p.lang.Say("Started by")}, {Label: p.lang.Say("Submitted")}},
	}
	for _, run := range runs {
		list.Runs = append(list.Runs, runSummary(p, run))
	}
	return list
}

// waitingApprovals lists the open requests that the reader can see, the nearest to expiring first.
func waitingApprovals(c *request) (ui.Table, error) {
	found, err := c.caller.Approvals().List(service.ApprovalFilter{Open: true}, service.PageRequest{Sort: "expires_at", Size: homeRows})
	table := ui.Table{Headers: c.withTenantHeader(c.lang.Say("Request"), c.lang.Say("Status"), c.lang.Say("Asked by"), c.lang.Say("Asked"))}
	for _, a := range found.Items {
		table.Rows = append(table.Rows, c.withTenantCell(a.TenantName, ui.Cell{Text: c.approvalTitle(a), URL: c.approvalURL(a.ID)},
			c.approvalStatus(a), ui.Cell{Text: a.InitiatorName}, ui.Cell{Text: c.when(a.CreatedAt, minuteLayout)}))
	}
	return table, err
}
