package web

import (
	"net/http"
	"net/url"
	"strconv"

	"github.com/google/uuid"

	"github.com/rundesk/rundesk/internal/declared/catalog"
	"github.com/rundesk/rundesk/internal/frontend/ui"
	"github.com/rundesk/rundesk/internal/store/runstore"
	"github.com/rundesk/rundesk/internal/text/fault"
	"github.com/rundesk/rundesk/internal/text/message"
	"github.com/rundesk/rundesk/internal/text/storable"
	"github.com/rundesk/rundesk/internal/text/words"
	"github.com/rundesk/rundesk/models"
	"github.com/rundesk/rundesk/views"
)

const (
	shownGroups  = 10
	shownSamples = 6
)

// targetCells names some targets by key, in one query. Those that the reader can see have their titles, and links.
func (c *request) targetCells(run *models.Run, failures []models.Failure) (map[string]ui.Cell, error) {
	cells, keys := map[string]ui.Cell{}, make([]string, len(failures))
	for i, f := range failures {
		keys[i], cells[f.Key] = f.Key, ui.Cell{Text: storable.Clean(catalog.KeyTitle(run.Noun, f.Key), 120)}
	}
	view, refusal := c.portal.View(c.actor, run.Resource)
	if visible := refusal == nil && run.Kind != models.PerRow; !visible {
		return cells, nil
	}
	keys, _ = view.Resource.Table.ParseKeys(keys)
	found, err := view.Records(c.db).Load(keys)
	for key, record := range found {
		cells[key] = ui.Cell{Text: view.Resource.Title(record), URL: recordURL(view, key)}
	}
	return cells, err
}

// failureSections groups a run's failures by reason, with uncertain calls apart.
func (c *request) failureSections(run *models.Run) ([]ui.Failures, error) {
	var sections []ui.Failures
	listing := c.runURL(run.ID) + "/failures"
	for _, part := range []struct {
		ui.Failures
		uncertain bool
		count     int64
	}{
		{ui.Failures{
			ID: "uncertain", Title: "Uncertain calls",
			Note: "These calls may or may not have had their effect. They are not made again unless someone chooses to.",
		}, true, run.Uncertain},
		{ui.Failures{ID: "failures", Title: "What did not succeed"}, false, run.Problems() - run.Uncertain},
	} {
		if part.count == 0 {
			continue
		}
		groups, err := runstore.FailureGroups(c.db, run.ID, part.uncertain, shownGroups, shownSamples)
		if err != nil {
			return nil, err
		}
		var samples []models.Failure
		for _, group := range groups {
			samples = append(samples, group.Samples...)
		}
		names, err := c.targetCells(run, samples)
		if err != nil {
			return nil, err
		}
		others := part.count
		for _, group := range groups {
			others -= group.Count
			part.Groups = append(part.Groups, failureGroup(run, group, names, listing))
		}
		if others > 0 && len(groups) == shownGroups {
			part.Note += " These are the first reasons met; the full list has " + words.Number(others) + " more " + run.Nouns + "."
		}
		sections = append(sections, part.Failures)
	}
	if len(sections) > 0 {
		sections[len(sections)-1].Links = append([]ui.Link{{Label: "List them all", URL: listing}}, c.failureDownloads(run)...)
	}
	return sections, nil
}

func failureGroup(run *models.Run, group runstore.FailureGroup, names map[string]ui.Cell, listing string) ui.FailureGroup {
	shown := ui.FailureGroup{
		ID: group.ID, Disposition: dispositions[group.Disposition], Reason: group.Reason, Count: targetCount(run, group.Count),
	}
	for _, sample := range group.Samples {
		cell := names[sample.Key]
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

func listFailures(c *request, run *models.Run) error {
	path, group := c.runURL(run.ID)+"/failures", c.query.Get("group")
	from, err := strconv.ParseInt("0"+c.query.Get("from"), 10, 64)
	if parsed, groupErr := uuid.Parse(group); err != nil || group != "" && (groupErr != nil || parsed.String() != group) {
		return fault.New(fault.BadRequest, "This link to a list of failures is not valid.")
	}
	failures, err := runstore.Failures(c.db, run.ID, group, from, pageSize+1)
	if err != nil {
		return err
	}
	table := ui.Table{
		Headers: []ui.Header{{Label: words.Capitalize(run.Noun)}, {Label: "Result"}, {Label: "Reason"}},
		Pager:   ui.Pager{Summary: targetCount(run, run.Problems()) + " in the whole run", PreviousLabel: "First"},
		Empty:   ui.Empty{Icon: "check", Title: "Nothing to list", Text: "No record of this run has had such a problem."},
	}
	if from > 0 {
		table.Pager.Previous = withQuery(path, url.Values{"group": {group}})
	}
	if len(failures) > pageSize {
		table.Pager.Next = withQuery(path, url.Values{"group": {group}, "from": {strconv.FormatInt(failures[pageSize].Position, 10)}})
		failures = failures[:pageSize]
	}
	names, err := c.targetCells(run, failures)
	if err != nil {
		return err
	}
	for _, f := range failures {
		table.Rows = append(table.Rows,
			[]ui.Cell{names[f.Key], dispositions[f.Disposition], {Text: fault.WithReference(message.Literal(f.Reason), f.Reference).String(), Wrap: true}})
	}
	page := ui.ListPage{Table: table, Actions: c.failureDownloads(run)}
	page.Frame, err = c.frame("What did not succeed", runsSection, ui.Link{Label: titleOf(run), URL: c.runURL(run.ID)})
	if err != nil {
		return err
	}
	return c.render(http.StatusOK, views.TablePage(page))
}
