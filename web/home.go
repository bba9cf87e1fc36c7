package web

import (
	"net/http"
	"time"

	"gorm.io/gorm"

	"github.com/rundesk/rundesk/internal/frontend/ui"
	"github.com/rundesk/rundesk/internal/store/records"
	"github.com/rundesk/rundesk/internal/store/runstore"
	"github.com/rundesk/rundesk/models"
	"github.com/rundesk/rundesk/views"
)

const (
	homeSection = "-home"
	homeRows    = 8
	homePeriod  = 7 * 24 * time.Hour
)

func portalHome(c *request) error {
	overview, err := c.overview()
	if err != nil {
		return err
	}
	frame, err := c.frame("Home", homeSection)
	if err != nil {
		return err
	}
	if overview.PollURL != "" {
		frame.Refresh = 5 * refreshSeconds
	}
	return c.render(http.StatusOK, views.HomePage(frame, overview))
}

func pollHome(c *request) error {
	overview, err := c.overview()
	if err != nil {
		return err
	}
	return c.renderFragment(views.OverviewFragment(overview))
}

func (c *request) overview() (overview ui.Overview, err error) {
	// The active ones first: a run that ends in between is then in both lists for a second, and not in neither.
	active, err := runstore.InFlight(c.visibleRuns(), homeRows+1)
	if err != nil {
		return overview, err
	}
	ended, err := runstore.EndedSince(c.visibleRuns(), time.Now().Add(-homePeriod), homeRows)
	if err != nil {
		return overview, err
	}
	overview.Active, overview.Ended = c.shortList(active[:min(len(active), homeRows)]), c.shortList(ended)
	if len(active) > 0 {
		overview.PollURL = c.root + "/-/overview"
	}
	if c.portal.HasRuns {
		overview.AllRuns = ui.Link{Label: "All runs", URL: c.root + "/runs"}
	}
	if c.portal.HasRuns && len(active) > homeRows {
		overview.AllActive = ui.Link{Label: "All that have yet to end", URL: c.root + "/runs?outcome=active"}
	}
	if c.catalog.HasApprovals() {
		overview.AllApprovals = ui.Link{Label: "All requests", URL: c.root + "/approvals"}
		overview.Approvals, err = c.waitingApprovals()
	}
	return overview, err
}

func (c *request) shortList(runs []*models.Run) ui.RunList {
	list := ui.RunList{
		ShowTenants: c.showsTenants(),
		Headers:     []ui.Header{{Label: "Run"}, {Label: "Outcome"}, {Label: "Records"}, {Label: "Started by"}, {Label: "Submitted"}},
	}
	for _, run := range runs {
		list.Runs = append(list.Runs, c.summary(run))
	}
	return list
}

// waitingApprovals lists the open requests that the reader can see, the nearest to expiring first.
func (c *request) waitingApprovals() (ui.Table, error) {
	found, err := runstore.ApprovalTable.All(c.db).
		Scope(func(db *gorm.DB) *gorm.DB {
			return c.visibleApprovals(db).Where("closed_at IS NULL AND expires_at > now()")
		}).
		Page(records.PageRequest{Sort: "expires_at", Size: homeRows})
	table := ui.Table{Headers: c.withTenantHeader("Request", "Status", "Asked by", "Asked")}
	for _, record := range found.Records {
		a := record.(*models.Approval)
		table.Rows = append(table.Rows, c.withTenantCell(a.TenantName, ui.Cell{Text: approvalTitle(a), URL: c.approvalURL(a.ID)},
			approvalStatus(a), ui.Cell{Text: a.InitiatorName}, ui.Cell{Text: c.when(a.CreatedAt, minuteLayout)}))
	}
	return table, err
}
