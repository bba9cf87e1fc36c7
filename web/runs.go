package web

import (
	"maps"
	"net/http"
	"slices"
	"strings"

	"github.com/rundesk/rundesk/internal/frontend/ui"
	"github.com/rundesk/rundesk/internal/input/forms"
	"github.com/rundesk/rundesk/internal/service"
	"github.com/rundesk/rundesk/internal/text/message"
	"github.com/rundesk/rundesk/models"
	"github.com/rundesk/rundesk/views"
)

// outcomeChoice is an outcome in a filter's menu.
func (p place) outcomeChoice(outcome models.Outcome) forms.Choice {
	if outcome == models.CompletedWithErrors {
		return forms.Choice{Value: string(outcome), Label: p.lang.Say("Completed, some failed or left alone")}
	}
	return forms.Choice{Value: string(outcome), Label: p.lang.Text(outcomes[outcome].text)}
}

func runFilters(c *request) []menuFilter {
	byOutcome := []forms.Choice{{Value: "active", Label: c.lang.Say("Not yet ended")}, {Value: "scheduled", Label: c.lang.Say("Scheduled")}}
	for _, outcome := range slices.Sorted(maps.Keys(outcomes)) {
		byOutcome = append(byOutcome, c.outcomeChoice(outcome))
	}
	var byResource []forms.Choice
	for _, resource := range c.portal.Resources {
		byResource = append(byResource, forms.Choice{Value: resource.Name, Label: c.lang.Label(resource.Label)})
	}
	return []menuFilter{
		{"outcome", c.lang.Say("Outcome"), byOutcome},
		{"resource", c.lang.Say("Resource"), byResource},
		{"action", c.lang.Say("Action"), actionChoices(c)},
		{"by", c.lang.Say("Started by"), []forms.Choice{{Value: "me", Label: c.lang.Say("Started by me")}, {Value: "unseen", Label: c.lang.Say("Mine, not yet seen")}}},
	}
}

// readRunList reads the address of the runs index.
func readRunList(c *request) (list, ui.Toolbar, service.RunFilter, error) {
	l, toolbar, err := readFilteredList(c.lang, c.root+"/runs", c.query, historySearchBox(c), runFilters(c), []string{"created_at", "total"}, "-created_at")
	if err != nil {
		return l, toolbar, service.RunFilter{}, err
	}
	filter := service.RunFilter{
		Search: l.match.Get("q"), Outcomes: l.match["outcome"], Resource: l.match.Get("resource"), Actions: l.match["action"],
		Mine: l.match.Get("by") == "me", Unseen: l.match.Get("by") == "unseen",
	}
	// Here the scheduled ones have a choice of their own.
	if l.match.Get("outcome") == string(models.Pending) {
		filter.Outcomes = []string{"queued"}
	}
	if tag := strings.TrimSpace(c.query.Get("tag")); tag != "" {
		if err := service.CheckTag(tag); err != nil {
			return l, toolbar, filter, err
		}
		l.keep("tag", tag)
		filter.Tags = []string{tag}
		toolbar.Filters = append(toolbar.Filters, l.filter("tag", c.lang.Say("Tag"), []forms.Choice{{Value: tag, Label: tag}}))
	}
	filter.Dates, err = readDates(c, l, &toolbar, c.lang.Say("Submitted"))
	return l, toolbar, filter, err
}

// runList is the part of the runs index that polls, with the toolbar above it.
func runList(c *request) (ui.RunList, ui.Toolbar, error) {
	l, toolbar, filter, err := readRunList(c)
	if err != nil {
		return ui.RunList{}, toolbar, err
	}
	// Asked first: a run that ends in between is then polled once more, and not left showing as active.
	underWay, err := c.caller.Runs().Active(mostPinned)
	if err != nil {
		return ui.RunList{}, toolbar, err
	}
	underWay = slices.DeleteFunc(underWay, (*service.Run).IsScheduled)
	found, err := c.caller.Runs().List(filter, l.request)
	if err != nil {
		return ui.RunList{}, toolbar, err
	}
	runs := found.Items
	if len(l.match) == 0 && found.Previous == "" && l.request.Sort == "created_at" && l.request.Descending {
		runs = withPinned(runs, underWay)
	}
	listed := int64(len(runs))
	shown := ui.RunList{
		ShowTenants: c.showsTenants, Empty: l.noMatch(message.New("runs")),
		Pager: l.pager(found.Previous, found.Next, c.lang.Plural(listed, "%s run on this page", "%s runs on this page", message.Number(listed))),
		Headers: []ui.Header{
			{Label: c.lang.Say("Run")}, {Label: c.lang.Say("Outcome")}, l.sortHeader(c.lang.Say("Records"), "total"),
			{Label: c.lang.Say("Started by")}, l.sortHeader(c.lang.Say("Submitted"), "created_at"),
		},
	}
	if len(l.match) == 0 {
		shown.Empty = ui.Empty{
			Icon: "pulse", Title: c.lang.Say("No runs yet"), Text: c.lang.Say("Tick some records in a list and choose an action. Its run is listed here."),
			Next: navigation(c, "")[0],
		}
	}
	sayHowFar(c.place, found.SearchedTo, &shown.Pager, &shown.Empty)
	listsUnderWay := false
	for _, run := range runs {
		shown.Runs = append(shown.Runs, runSummary(c.place, run))
		listsUnderWay = listsUnderWay || run.Active() && !run.IsScheduled()
	}
	shown.WakeURL = withQuery(l.path+"/list", l.current)
	// A long search is not repeated every second for the sake of runs that it does not list.
	if listsUnderWay || len(underWay) > 0 && found.SearchedTo.IsZero() {
		shown.PollURL = shown.WakeURL
	}
	return shown, toolbar, nil
}

const mostPinned = 10

// withPinned puts above the newest runs those under way that newer ones have pushed off the page.
func withPinned(newest, underWay []*service.Run) []*service.Run {
	pushedOff := slices.DeleteFunc(slices.Clone(underWay), func(run *service.Run) bool {
		return slices.ContainsFunc(newest, func(listed *service.Run) bool { return listed.ID == run.ID })
	})
	return append(pushedOff, newest...)
}

func showRuns(c *request) error {
	shown, toolbar, err := runList(c)
	if err != nil {
		return showBadFilter(c, c.lang.Say("Runs"), runsSection, toolbar, err)
	}
	frame, err := frameOf(c, c.lang.Say("Runs"), runsSection)
	if err != nil {
		return err
	}
	if shown.PollURL != "" {
		// Slower than a run's page, to leave time for using the filters.
		frame.Refresh = 5 * refreshSeconds
	}
	page := ui.RunsIndex{Frame: frame, Toolbar: toolbar, List: shown}
	if slices.ContainsFunc(shown.Runs, func(run ui.RunSummary) bool { return run.Unseen }) {
		page.Controls = []ui.Link{{Label: c.lang.Say("Mark mine as seen"), Icon: "check", URL: c.root + "/runs/seen"}}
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
