package web

import (
	"cmp"
	"net/http"
	"net/url"
	"strconv"

	"github.com/rundesk/rundesk/internal/declared/catalog"
	"github.com/rundesk/rundesk/internal/frontend/ui"
	"github.com/rundesk/rundesk/internal/input/forms"
	"github.com/rundesk/rundesk/internal/store/runstore"
	"github.com/rundesk/rundesk/internal/text/fault"
	"github.com/rundesk/rundesk/internal/text/storable"
	"github.com/rundesk/rundesk/internal/text/words"
	"github.com/rundesk/rundesk/internal/work/preview"
	"github.com/rundesk/rundesk/models"
	"github.com/rundesk/rundesk/views"
)

const shownChanges = 10

// preview shows the form again, with what submitting it would do.
func (a *actionRequest) preview(values forms.Values) error {
	form, err := a.openForm()
	if err != nil {
		return err
	}
	if form.values = values; form.earlier.Request() != nil {
		return form.show(nil)
	}
	grant, made, problem := a.Dispatcher.Preview(a.ctx, a.submission(values))
	if problem == nil {
		form.preview, problem = a.previewed(grant.View, made)
	}
	return form.show(problem)
}

// approvalPreview never fails: a request can be decided without it.
func (c *request) approvalPreview(a *models.Approval) *ui.Comparison {
	var shown *ui.Comparison
	view, made, err := c.Dispatcher.PreviewApproval(c.ctx, c.actor, a.ID)
	if err == nil {
		shown, err = c.previewed(view, made)
	}
	if err != nil {
		return &ui.Comparison{Notes: []string{"There is no preview. " + c.describe(err)}}
	}
	return shown
}

func (c *request) previewed(view *catalog.View, made *preview.Preview) (*ui.Comparison, error) {
	shown, err := c.comparison(view, made.Lines, made.Hide, previewWords)
	shown.Notes, shown.Pager.Summary = made.Notes, words.Count(made.Total, view.Resource.Noun, view.Resource.Nouns)
	if made.Tried < made.Total {
		shown.Pager.Summary = "The first " + words.Number(made.Tried) + " of " + shown.Pager.Summary
	}
	return shown, err
}

var previewWords = map[string]ui.Cell{
	preview.Unchanged:                 {Text: "No change", Tone: "neutral"},
	preview.Deleted:                   {Text: "Would be deleted", Tone: "warn"},
	preview.Hidden:                    {Text: "Not available to you", Tone: "neutral"},
	string(models.TargetFailed):       {Text: "Would fail", Tone: "bad"},
	string(models.TargetMissing):      {Text: "Missing", Tone: "warn"},
	string(models.TargetUnauthorized): {Text: "Would be refused", Tone: "warn"},
}

var recordedWords = map[string]ui.Cell{preview.Hidden: {Text: "Deleted since, or not available to you", Tone: "neutral"}}

// comparison formats lines as the resource's own pages would.
func (c *request) comparison(view *catalog.View, lines []preview.Line, hide func(string) string, outcomes map[string]ui.Cell) (*ui.Comparison, error) {
	resource := view.Resource
	shown := &ui.Comparison{Noun: words.Capitalize(resource.Noun)}
	var compared []any
	var columns []*catalog.Column
	places := map[*catalog.Column]int{}
	for _, line := range lines {
		if len(line.Fields) > 0 {
			compared = append(compared, line.Before, line.After)
		}
		for _, field := range line.Fields {
			if _, ok := places[field.Column]; !ok && field.Column != nil {
				places[field.Column], columns = len(columns), append(columns, field.Column)
			}
		}
	}
	cells, err := c.cells(view, columns, compared, secondLayout)
	if err != nil {
		return shown, err
	}
	value := func(cell ui.Cell) ui.Cell {
		const longestValue = 2000
		cell.Text = storable.Clean(hide(cell.Text), longestValue)
		return cell
	}
	for _, line := range lines {
		record := ui.Compared{Record: ui.Cell{Text: storable.Clean(catalog.KeyTitle(resource.Noun, line.Key), 120)}}
		if line.Before != nil {
			record.Record = ui.Cell{Text: resource.Title(line.Before), URL: recordURL(view, line.Key)}
		}
		record.Outcome, record.Reason = outcomes[line.Outcome()], line.Reason
		for _, field := range line.Fields {
			difference := ui.Difference{Label: field.Label, Hidden: field.Column == nil}
			if !difference.Hidden {
				difference.Before, difference.After = value(cells[0][places[field.Column]]), value(cells[1][places[field.Column]])
			}
			record.Fields = append(record.Fields, difference)
		}
		if len(line.Fields) > 0 {
			cells = cells[2:]
		}
		shown.Records = append(shown.Records, record)
	}
	return shown, nil
}

// recorded shows up to limit of a run's changes, and returns the position of the next, or 0.
func (c *request) recorded(run *models.Run, from int64, limit int) (shown *ui.Comparison, next int64, err error) {
	view, err := c.Dispatcher.Access.ViewOf(c.actor, run)
	if err != nil {
		return nil, 0, err
	}
	changes, err := runstore.Changes(c.db, run.ID, from, limit+1)
	if err != nil {
		return nil, 0, err
	}
	if len(changes) > limit {
		changes, next = changes[:limit], changes[limit].Position
	}
	lines, err := preview.Recorded(c.db, view, changes)
	if err != nil {
		return nil, 0, err
	}
	shown, err = c.comparison(view, lines, func(text string) string { return text }, recordedWords)
	shown.Pager.Summary = targetCount(run, run.Changed) + " changed"
	return shown, next, err
}

// changesSection shows a run's first changes. While the run is active it only leads to them, so that a poll stays cheap.
func (c *request) changesSection(run *models.Run) (*ui.Comparison, error) {
	all := ui.Link{Label: "List them all", URL: c.runURL(run.ID) + "/changes"}
	switch {
	case run.Changed == 0:
		return nil, nil
	case run.Active():
		return &ui.Comparison{Pager: ui.Pager{Summary: targetCount(run, run.Changed) + " changed so far"}, More: all}, nil
	}
	shown, next, err := c.recorded(run, 0, shownChanges)
	if err != nil {
		// The rest of the page holds even if, say, a column's type has changed since.
		return &ui.Comparison{Notes: []string{"The changes cannot be shown here. " + c.describe(err)}}, c.ctx.Err()
	}
	if next > 0 {
		shown.More = all
	}
	return shown, nil
}

func listChanges(c *request, run *models.Run) error {
	from, err := strconv.ParseInt(cmp.Or(c.query.Get("from"), "0"), 10, 64)
	if err != nil || from < 0 {
		return fault.New(fault.BadRequest, "This link to a list of changes is not valid.")
	}
	shown, next, err := c.recorded(run, from, pageSize)
	if err != nil {
		return err
	}
	path := c.runURL(run.ID) + "/changes"
	if shown.Pager.PreviousLabel = "First"; from > 0 {
		shown.Pager.Previous = path
	}
	if next > 0 {
		shown.Pager.Next = withQuery(path, url.Values{"from": {strconv.FormatInt(next, 10)}})
	}
	if run.Changed == 0 {
		shown.Notes, shown.Pager = []string{"This run has recorded no change. Only an action that can be undone records them."}, ui.Pager{}
	}
	frame, err := c.frame("What changed", runsSection, ui.Link{Label: titleOf(run), URL: c.runURL(run.ID)})
	if err != nil {
		return err
	}
	return c.render(http.StatusOK, views.ChangesPage(frame, *shown))
}
