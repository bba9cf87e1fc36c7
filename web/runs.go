package web

import (
	"maps"
	"net/http"
	"slices"

	"gorm.io/gorm"

	"github.com/rundesk/rundesk/internal/fault"
	"github.com/rundesk/rundesk/internal/forms"
	"github.com/rundesk/rundesk/internal/runstore"
	"github.com/rundesk/rundesk/models"
	"github.com/rundesk/rundesk/views"
)

// runFilter is a menu of the runs index.
type runFilter struct {
	name, label string
	choices     []forms.Choice
	where       func(db *gorm.DB, value string) *gorm.DB
}

func (c *request) runFilters() []runFilter {
	byOutcome := []forms.Choice{{Value: "active", Label: "Not yet ended"}}
	for _, outcome := range slices.Sorted(maps.Keys(outcomes)) {
		byOutcome = append(byOutcome, forms.Choice{Value: string(outcome), Label: outcomes[outcome].Text})
	}
	var byResource []forms.Choice
	for _, resource := range c.portal.Resources {
		byResource = append(byResource, forms.Choice{Value: resource.Name, Label: resource.Label})
	}
	return []runFilter{
		{"outcome", "Outcome", byOutcome, runstore.WithOutcome},
		{"resource", "Resource", byResource, func(db *gorm.DB, name string) *gorm.DB { return db.Where("resource = ?", name) }},
		{"by", "Started by", []forms.Choice{{Value: "me", Label: "Started by me"}},
			func(db *gorm.DB, _ string) *gorm.DB { return db.Where("initiator_id = ?", c.actor.ID) }},
	}
}

func (c *request) runList() (views.RunList, views.Toolbar, error) {
	filters := c.runFilters()
	names := make([]string, len(filters))
	for i, filter := range filters {
		names[i] = filter.name
	}
	l, err := readList(c.root+"/runs", c.query, names, []string{"created_at", "total"}, "-created_at")
	if err != nil {
		return views.RunList{}, views.Toolbar{}, err
	}
	toolbar := l.toolbar()
	matching := runstore.Table.All(c.db).Scope(func(db *gorm.DB) *gorm.DB { return c.portal.VisibleRuns(db, c.actor) })
	for _, filter := range filters {
		toolbar.Filters = append(toolbar.Filters, l.filter(filter.name, filter.label, filter.choices))
		value := l.match.Get(filter.name)
		if value == "" {
			continue
		}
		if !slices.ContainsFunc(filter.choices, func(choice forms.Choice) bool { return choice.Value == value }) {
			return views.RunList{}, toolbar,
				fault.New(fault.BadRequest, "The filter “%s” has no choice %q.", filter.label, fault.Clean(value, 50))
		}
		matching = matching.Scope(func(db *gorm.DB) *gorm.DB { return filter.where(db, value) })
	}

	// Asked first: a run that ends in between is then polled once more, and not left showing as active.
	active, err := runstore.AnyActive(c.visibleRuns())
	if err != nil {
		return views.RunList{}, toolbar, err
	}
	page, err := matching.Page(l.request)
	shown := views.RunList{
		ShowTenants: !c.portal.Tenanted() && c.catalog.HasTenants(), Pager: l.pager(page, ""), Empty: l.noMatch("runs"),
		Headers: []views.Header{{Label: "Run"}, {Label: "Outcome"}, l.sortHeader("Records", "total")},
	}
	if shown.ShowTenants {
		shown.Headers = append(shown.Headers, views.Header{Label: "Tenant"})
	}
	shown.Headers = append(shown.Headers, views.Header{Label: "Started by"}, l.sortHeader("Submitted", "created_at"))
	if len(l.match) == 0 {
		shown.Empty = views.Empty{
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
	return c.render(http.StatusOK, views.RunsIndexPage(views.RunsIndex{Frame: frame, Toolbar: toolbar, List: shown}))
}

func pollRuns(c *request) error {
	shown, _, err := c.runList()
	if err != nil {
		return err
	}
	return c.renderFragment(views.RunListFragment(shown))
}
