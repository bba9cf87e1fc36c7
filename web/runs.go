package web

import (
	"maps"
	"net/http"
	"slices"

	"github.com/rundesk/rundesk/internal/declared/catalog"
	"github.com/rundesk/rundesk/internal/frontend/ui"
	"github.com/rundesk/rundesk/internal/input/forms"
	"github.com/rundesk/rundesk/internal/service"
	"github.com/rundesk/rundesk/models"
	"github.com/rundesk/rundesk/views"
)

// outcomeChoice is an outcome in a filter's menu.
func outcomeChoice(outcome models.Outcome) forms.Choice {
	if outcome == models.CompletedWithErrors {
		return forms.Choice{Value: string(outcome), Label: "Completed, some failed or left alone"}
	}
	return forms.Choice{Value: string(outcome), Label: outcomes[outcome].Text}
}

func runFilters(portal *catalog.Portal) []menuFilter {
	byOutcome := []forms.Choice{{Value: "active", Label: "Not yet ended"}}
	for _, outcome := range slices.Sorted(maps.Keys(outcomes)) {
		byOutcome = append(byOutcome, outcomeChoice(outcome))
	}
	var byResource []forms.Choice
	for _, resource := range portal.Resources {
		byResource = append(byResource, forms.Choice{Value: resource.Name, Label: resource.Label})
	}
	return []menuFilter{
		{"outcome", "Outcome", byOutcome},
		{"resource", "Resource", byResource},
		{"by", "Started by", []forms.Choice{{Value: "me", Label: "Started by me"}, {Value: "unseen", Label: "Mine, not yet seen"}}},
	}
}

// runList is the part of the runs index that polls, with the toolbar above it.
func runList(c *request) (ui.RunList, ui.Toolbar, error) {
	l, toolbar, err := readFilteredList(c.root+"/runs", c.query, searchBox{"tag", "Find by tag"}, runFilters(c.portal),
		[]string{"created_at", "total"}, "-created_at")
	if err != nil {
		return ui.RunList{}, toolbar, err
	}
	// Asked first: a run that ends in between is then polled once more, and not left showing as active.
	active, err := c.caller.Runs().AnyActive()
	if err != nil {
		return ui.RunList{}, toolbar, err
	}
	page, err := c.caller.Runs().List(service.RunFilter{
		Outcomes: l.match["outcome"], Tags: l.match["tag"], Resource: l.match.Get("resource"),
		Mine: l.match.Get("by") == "me", Unseen: l.match.Get("by") == "unseen",
	}, l.request)
	shown := ui.RunList{
		ShowTenants: c.showsTenants, Pager: l.pager(page.Previous, page.Next, ""), Empty: l.noMatch("runs"),
		Headers: []ui.Header{
			{Label: "Run"}, {Label: "Outcome"}, l.sortHeader("Records", "total"),
			{Label: "Started by"}, l.sortHeader("Submitted", "created_at"),
		},
	}
	if len(l.match) == 0 {
		shown.Empty = ui.Empty{
			Icon: "pulse", Title: "No runs yet", Text: "Tick some records in a list and choose an action. Its run is listed here.",
			Next: navigation(c, "")[0],
		}
	}
	for _, run := range page.Items {
		shown.Runs = append(shown.Runs, runSummary(c.place, run))
		active = active || run.Active()
	}
	shown.Pager.Summary = countText(int64(len(shown.Runs)), true, "run", "runs") + " on this page"
	if active {
		shown.PollURL = withQuery(l.path+"/list", l.current)
	}
	return shown, toolbar, err
}

func showRuns(c *request) error {
	shown, toolbar, err := runList(c)
	if err != nil {
		return err
	}
	frame, err := frameOf(c, "Runs", runsSection)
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
	// The index's filters and pages do not apply to these.
	if len(c.query) == 0 {
		if page.Outside, err = latestOutsideRuns(c); err != nil {
			return err
		}
	}
	return c.render(http.StatusOK, views.RunsIndexPage(page))
}

func markAllSeen(c *request) error {
	if err := c.caller.Runs().MarkAllSeen(); err != nil {
		return err
	}
	return c.redirect(c.root + "/runs")
}

func pollRuns(c *request) error {
	shown, _, err := runList(c)
	if err != nil {
		return err
	}
	return c.renderFragment(views.RunListFragment(shown))
}
