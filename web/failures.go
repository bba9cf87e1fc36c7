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
	"github.com/rundesk/rundesk/views"
)

const (
	shownGroups  = 10
	shownSamples = 6
)

// withinScope tells a reader who did not start a run why it lists less than it counts.
var withinScope = message.New("Only the records that you can open are listed.")

func (p place) failuresTitle(run *service.Run) string {
	if run.IsUndo() {
		return p.lang.Say("What was left alone")
	}
	return p.lang.Say("What did not succeed")
}

// targetCell names a failure's target. One that the reader can open has its title, and a link.
func (p place) targetCell(run *service.Run, failure service.Failure) ui.Cell {
	if failure.Record != nil {
		return refCell(p.lang, failure.Record)
	}
	return ui.Cell{Text: keyTitle(p.lang, run.Noun, failure.Key)}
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
			ID: "uncertain", Title: p.lang.Say("Uncertain calls"),
			Note: p.lang.Say("These calls may or may not have had their effect. They are not made again unless someone chooses to."),
		}, true, run.Uncertain},
		{ui.Failures{ID: "failures", Title: p.failuresTitle(run)}, false, run.Problems() - run.Uncertain},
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
			shown := p.failureGroup(run, group, listing)
			if group.Count < run.Problems() {
				shown.Select = selectFailures(p.request, run, group.ID)
			}
			section.Groups = append(section.Groups, shown)
		}
		switch {
		case unlisted > 0 && run.IsFiltered():
			section.Note += " " + p.lang.Say("Only the records that you can open are listed. The full list may have more.")
		case unlisted > 0 && len(groups) == shownGroups:
			section.Note += " " + p.lang.Say("These are the first reasons met; the full list has %s more %s.",
				message.Number(unlisted), message.Agree(unlisted, run.Noun, run.Nouns))
		}
		page.Failures = append(page.Failures, section)
	}
	if last := len(page.Failures) - 1; last >= 0 {
		page.Failures[last].Links = append([]ui.Link{selectFailures(p.request, run, ""), {Label: p.lang.Say("List them all"), URL: listing}}, p.failureDownloads(run, page.URL)...)
	}
	return nil
}

func (p place) failureGroup(run *service.Run, group service.FailureGroup, listing string) ui.FailureGroup {
	shown := ui.FailureGroup{
		ID: group.ID, Disposition: p.dispositionOf(run.IsUndo(), group.Disposition), Reason: p.lang.Text(group.Reason), Count: p.targetCount(run, group.Count),
	}
	for _, sample := range group.Samples {
		cell := p.targetCell(run, sample)
		if sample.Reference != "" {
			cell.Text = p.lang.Say("%s (reference %s)", cell.Text, sample.Reference)
		}
		shown.Samples = append(shown.Samples, cell)
	}
	if more := group.Count - int64(len(group.Samples)); more > 0 {
		shown.More = ui.Link{Label: p.lang.Say("and %s more", message.Number(more)), URL: listing + "?group=" + group.ID}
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
	link := ui.Link{Label: c.lang.Say("Select these"), URL: withQuery(listURL(view), query)}
	if groupID == "" {
		link.Label, link.Icon = c.lang.Say("Select them in %s", message.Label(view.Resource.Label)), "table"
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
	label := message.New("“%[1]s”", c.titleOf(run))
	if groupID != "" {
		label = message.New("“%s”, for one reason", c.titleOf(run))
	}
	return []ui.Filter{l.chip(c.lang.Say("Did not succeed in"), c.lang.Text(label), service.FailedFilter)}, nil
}

// failureDownloads links to the failures of the run at an address, as files.
func (p place) failureDownloads(run *service.Run, address string) []ui.Link {
	if !kinds.Of(run.Kind).TargetsAreRows {
		return []ui.Link{
			{Label: p.lang.Say("Download CSV"), Icon: "download", URL: address + "/failures.csv"},
			{Label: p.lang.Say("Download XLSX"), Icon: "download", URL: address + "/failures.xlsx"},
		}
	}
	label := p.lang.Say("Download the failed rows")
	if run.StoppedShort() {
		label = p.lang.Say("Download the failed and remaining rows")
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
		Headers: []ui.Header{{Label: c.capital(run.Noun)}, {Label: c.lang.Say("Result")}, {Label: c.lang.Say("Reason")}},
		Pager:   ui.Pager{Summary: c.lang.Say("%s in the whole run", c.targetCount(run, run.Problems())), PreviousLabel: c.lang.Say("First")},
		Empty:   ui.Empty{Icon: "check", Title: c.lang.Say("Nothing to list"), Text: c.lang.Say("No record of this run has had such a problem.")},
	}
	if from > 0 {
		table.Pager.Previous = withQuery(address+"/failures", url.Values{"group": {group}})
	}
	if next > 0 {
		table.Pager.Next = withQuery(address+"/failures", url.Values{"group": {group}, "from": {strconv.FormatInt(next, 10)}})
	}
	if run.IsFiltered() {
		table.Pager.Summary += ". " + c.lang.Text(withinScope)
		table.Empty.Text, table.Empty.Next = c.lang.Text(withinScope), ui.Link{Label: c.lang.Say("Look further"), URL: table.Pager.Next}
	}
	for _, f := range failures {
		reason := c.lang.Text(fault.WithReference(f.ReasonText, f.Reference))
		table.Rows = append(table.Rows, []ui.Cell{c.targetCell(run, f), c.dispositionOf(run.IsUndo(), f.Disposition), {Text: reason, Wrap: true}})
	}
	page := ui.ListPage{Table: table, Actions: append([]ui.Link{selectFailures(c, run, group)}, c.failureDownloads(run, address)...)}
	if page.Frame, err = frameOf(c, c.failuresTitle(run), runsSection, ui.Link{Label: c.titleOf(run), URL: address}); err != nil {
		return err
	}
	return c.render(http.StatusOK, views.TablePage(page))
}
