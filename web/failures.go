package web

import (
	"net/http"
	"net/url"
	"strconv"

	"github.com/google/uuid"

	"github.com/rundesk/rundesk/internal/declared/catalog"
	"github.com/rundesk/rundesk/internal/declared/kinds"
	"github.com/rundesk/rundesk/internal/frontend/ui"
	"github.com/rundesk/rundesk/internal/service"
	"github.com/rundesk/rundesk/internal/text/fault"
	"github.com/rundesk/rundesk/internal/text/message"
	"github.com/rundesk/rundesk/internal/text/words"
	"github.com/rundesk/rundesk/views"
)

const (
	shownGroups  = 10
	shownSamples = 6
)

// withinScope tells a reader who did not start a run why it lists less than it counts.
const withinScope = "Only the records that you can open are listed."

func failuresTitle(run *service.Run) string {
	if run.IsUndo() {
		return "What was left alone"
	}
	return "What did not succeed"
}

// targetCell names a failure's target. One that the reader can open has its title, and a link.
func targetCell(run *service.Run, failure service.Failure) ui.Cell {
	if failure.Record != nil {
		return refCell(failure.Record)
	}
	return ui.Cell{Text: keyTitle(run.Noun, failure.Key)}
}

// addFailures groups the run's failures by reason, with uncertain calls apart.
func (p runPage) addFailures(page *ui.Run) error {
	run := p.run
	if !run.May.ReadRecords {
		return nil
	}
	listing := page.URL + "/failures"
	for _, part := range []struct {
		section   ui.Failures
		uncertain bool
		count     int64
	}{
		{ui.Failures{
			ID: "uncertain", Title: "Uncertain calls",
			Note: "These calls may or may not have had their effect. They are not made again unless someone chooses to.",
		}, true, run.Uncertain},
		{ui.Failures{ID: "failures", Title: failuresTitle(run)}, false, run.Problems() - run.Uncertain},
	} {
		if part.count == 0 {
			continue
		}
		groups, err := run.FailureGroups(part.uncertain, shownGroups, shownSamples)
		if err != nil {
			return err
		}
		section, unlisted := part.section, part.count
		for _, group := range groups {
			unlisted -= group.Count
			shown := failureGroup(run, group, listing)
			if group.Count < run.Problems() {
				shown.Select = selectFailures(p.request, run, group.ID)
			}
			section.Groups = append(section.Groups, shown)
		}
		switch {
		case unlisted > 0 && run.IsFiltered():
			section.Note += " " + withinScope + " The full list may have more."
		case unlisted > 0 && len(groups) == shownGroups:
			section.Note += " These are the first reasons met; the full list has " + words.Number(unlisted) + " more " + run.Nouns + "."
		}
		page.Failures = append(page.Failures, section)
	}
	if last := len(page.Failures) - 1; last >= 0 {
		page.Failures[last].Links = append([]ui.Link{selectFailures(p.request, run, ""), {Label: "List them all", URL: listing}}, failureDownloads(run, page.URL)...)
	}
	return nil
}

func failureGroup(run *service.Run, group service.FailureGroup, listing string) ui.FailureGroup {
	shown := ui.FailureGroup{
		ID: group.ID, Disposition: dispositionOf(run.IsUndo(), group.Disposition), Reason: group.Reason.String(), Count: targetCount(run, group.Count),
	}
	for _, sample := range group.Samples {
		cell := targetCell(run, sample)
		if sample.Reference != "" {
			cell.Text += " (reference " + sample.Reference + ")"
		}
		shown.Samples = append(shown.Samples, cell)
	}
	if more := group.Count - int64(len(group.Samples)); more > 0 {
		shown.More = ui.Link{Label: "and " + words.Number(more) + " more", URL: listing + "?group=" + group.ID}
	}
	return shown
}

// selectFailures leads to the resource's list, with one group of the run's failures selected or, for "", all of them.
// The link has no URL if the reader could do nothing with them there.
func selectFailures(c *request, run *service.Run, groupID string) ui.Link {
	view := run.FailuresView()
	if view == nil || len(c.caller.Records(view).Actions(catalog.InBulk)) == 0 {
		return ui.Link{}
	}
	query := url.Values{service.FailedFilter: {run.FailedValue(groupID)}, "select": {"all"}}
	link := ui.Link{Label: "Select these", URL: withQuery(listURL(view), query)}
	if groupID == "" {
		link.Label, link.Icon = message.New("Select them in %s", message.Label(view.Resource.Label)).String(), "table"
	}
	return link
}

// failuresFilter shows, above a resource's list, that it is narrowed to a run's failures, if it is.
func failuresFilter(c *request, view *catalog.View, l list) ([]ui.Filter, error) {
	value := l.match.Get(service.FailedFilter)
	if value == "" {
		return nil, nil
	}
	run, groupID, err := c.caller.Records(view).FailedIn(value)
	if err != nil {
		return nil, err
	}
	label := message.New("“%s”", titleOf(run))
	if groupID != "" {
		label = message.New("“%s”, for one reason", titleOf(run))
	}
	return []ui.Filter{l.chip("Did not succeed in", label.String(), service.FailedFilter)}, nil
}

// failureDownloads links to the failures of the run at an address, as files.
func failureDownloads(run *service.Run, address string) []ui.Link {
	if !kinds.Of(run.Kind).TargetsAreRows {
		return []ui.Link{
			{Label: "Download CSV", Icon: "download", URL: address + "/failures.csv"},
			{Label: "Download XLSX", Icon: "download", URL: address + "/failures.xlsx"},
		}
	}
	label := "Download the failed rows"
	if run.StoppedShort() {
		label = "Download the failed and remaining rows"
	}
	return []ui.Link{{Label: label, Icon: "download", URL: address + "/failed-rows"}}
}

// isGroupID reports whether text is a UUID as this program writes them.
func isGroupID(text string) bool {
	parsed, err := uuid.Parse(text)
	return err == nil && parsed.String() == text
}

func listFailures(c *request, run *service.Run) error {
	address, group := c.runURL(run.ID), c.query.Get("group")
	from, err := strconv.ParseInt("0"+c.query.Get("from"), 10, 64)
	if err != nil || group != "" && !isGroupID(group) {
		return fault.New(fault.BadRequest, "This link to a list of failures is not valid.")
	}
	failures, next, err := run.Failures(group, from, pageSize)
	if err != nil {
		return err
	}
	table := ui.Table{
		Headers: []ui.Header{{Label: words.Capitalize(run.Noun)}, {Label: "Result"}, {Label: "Reason"}},
		Pager:   ui.Pager{Summary: targetCount(run, run.Problems()) + " in the whole run", PreviousLabel: "First"},
		Empty:   ui.Empty{Icon: "check", Title: "Nothing to list", Text: "No record of this run has had such a problem."},
	}
	if from > 0 {
		table.Pager.Previous = withQuery(address+"/failures", url.Values{"group": {group}})
	}
	if next > 0 {
		table.Pager.Next = withQuery(address+"/failures", url.Values{"group": {group}, "from": {strconv.FormatInt(next, 10)}})
	}
	if run.IsFiltered() {
		table.Pager.Summary += ". " + withinScope
		table.Empty.Text, table.Empty.Next = withinScope, ui.Link{Label: "Look further", URL: table.Pager.Next}
	}
	for _, f := range failures {
		reason := fault.WithReference(f.ReasonText, f.Reference).String()
		table.Rows = append(table.Rows, []ui.Cell{targetCell(run, f), dispositionOf(run.IsUndo(), f.Disposition), {Text: reason, Wrap: true}})
	}
	page := ui.ListPage{Table: table, Actions: append([]ui.Link{selectFailures(c, run, group)}, failureDownloads(run, address)...)}
	if page.Frame, err = frameOf(c, failuresTitle(run), runsSection, ui.Link{Label: titleOf(run), URL: address}); err != nil {
		return err
	}
	return c.render(http.StatusOK, views.TablePage(page))
}
