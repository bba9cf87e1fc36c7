package web

import (
	"maps"
	"net/http"
	"slices"

	"gorm.io/gorm"

	"github.com/rundesk/rundesk/internal/declared/access"
	"github.com/rundesk/rundesk/internal/frontend/ui"
	"github.com/rundesk/rundesk/internal/input/forms"
	"github.com/rundesk/rundesk/internal/store/records"
	"github.com/rundesk/rundesk/internal/store/runstore"
	"github.com/rundesk/rundesk/models"
	"github.com/rundesk/rundesk/views"
)

func (c *request) runFilters() []listFilter {
	byOutcome := []forms.Choice{{Value: "active", Label: "Not yet ended"}}
	for _, outcome := range slices.Sorted(maps.Keys(outcomes)) {
		byOutcome = append(byOutcome, forms.Choice{Value: string(outcome), Label: outcomes[outcome].Text})
	}
	var byResource []forms.Choice
	for _, resource := range c.portal.Resources {
		byResource = append(byResource, forms.Choice{Value: resource.Name, Label: resource.Label})
	}
	return []listFilter{
		{"outcome", "Outcome", byOutcome, runstore.WithOutcome},
		{"resource", "Resource", byResource, equals("resource")},
		{"by", "Started by", []forms.Choice{{Value: "me", Label: "Started by me"}, {Value: "unseen", Label: "Mine, not yet seen"}},
			func(db *gorm.DB, value string) *gorm.DB {
				if value == "unseen" {
					return runstore.Unseen(db, c.actor.ID)
				}
				return db.Where("initiator_id = ?", c.actor.ID)
			}},
	}
}

func byTag(set records.Query, tag string) records.Query {
	return set.Scope(func(db *gorm.DB) *gorm.DB { return runstore.WithTag(db, tag) })
}

func (c *request) runList() (ui.RunList, ui.Toolbar, error) {
	visible := runstore.Table.All(c.db).Scope(func(db *gorm.DB) *gorm.DB { return access.VisibleRuns(c.portal, db, c.actor) })
	l, err := filtered(visible, c.root+"/runs", c.query, c.runFilters(), search{"tag", "Find by tag", byTag},
		[]string{"created_at", "total"}, "-created_at")
	toolbar := l.bar
	if err != nil {
		return ui.RunList{}, toolbar, err
	}

	// Asked first: a run that ends in between is then polled once more, and not left showing as active.
	active, err := runstore.AnyActive(c.visibleRuns())
	if err != nil {
		return ui.RunList{}, toolbar, err
	}
	page, err := l.set.Page(l.request)
	shown := ui.RunList{
		ShowTenants: c.showsTenants(), Pager: l.pager(page, ""), Empty: l.noMatch("runs"),
		Headers: []ui.Header{
			{Label: "Run"}, {Label: "Outcome"}, l.sortHeader("Records", "total"),
			{Label: "Started by"}, l.sortHeader("Submitted", "created_at"),
		},
	}
	if len(l.match) == 0 {
		shown.Empty = ui.Empty{
			Icon: "pulse", Title: "No runs yet", Text: "Tick some records in a list and choose an action. Its run is listed here.",
			Next: c.navigation("")[0],
		}
	}
	for _, record := range page.Records {
		run := record.(*models.Run)
		shown.Runs, active = append(shown.Runs, c.summary(run)), active || run.Active()
	}
	shown.Pager.Summary = countText(int64(len(shown.Runs)), true, "run", "runs") + " on this page"
	if active {
		shown.PollURL = withQuery(l.path+"/list", l.current)
	}
	return shown, toolbar, err
}

func showRuns(c *request) error {
	shown, toolbar, err := c.runList()
	if err != nil {
		return err
	}
	frame, err := c.frame("Runs", runsSection)
	if err != nil {
		return err
	}
	if shown.PollURL != "" {
		// Slower than a run's page, to leave time for using the filters.
		frame.Refresh = 5 * refreshSeconds
	}
	page := ui.RunsIndex{Frame: frame, Toolbar: toolbar, List: shown}
	if slices.ContainsFunc(frame.Nav, func(link ui.Link) bool { return link.Current && link.Count != "" }) {
		page.Controls = []ui.Link{{Label: "Mark mine as seen", Icon: "check", URL: c.root + "/runs/seen"}}
	}
	return c.render(http.StatusOK, views.RunsIndexPage(page))
}

func markAllSeen(c *request) error {
	if err := runstore.MarkAllSeen(c.visibleRuns(), c.actor.ID); err != nil {
		return err
	}
	return c.redirect(c.root + "/runs")
}

func pollRuns(c *request) error {
	shown, _, err := c.runList()
	if err != nil {
		return err
	}
	return c.renderFragment(views.RunListFragment(shown))
}
