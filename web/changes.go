package web

import (
	"cmp"
	"net/http"
	"net/url"
	"strconv"

	"github.com/rundesk/rundesk/internal/frontend/ui"
	"github.com/rundesk/rundesk/internal/service"
	"github.com/rundesk/rundesk/internal/text/fault"
	"github.com/rundesk/rundesk/models"
	"github.com/rundesk/rundesk/views"
)

const shownChanges = 10

// changesTable shows up to limit of a run's changes, and returns the position of the next, or 0.
func changesTable(c *request, run *service.Run, from int64, limit int) (*ui.Comparison, int64, error) {
	changes, next, err := run.Changes(from, limit)
	if err != nil {
		return nil, 0, err
	}
	shown, err := comparisonTable(c, changes, recordedOutcomes, service.TableCounts.Past)
	if err != nil {
		return nil, 0, err
	}
	for i, change := range changes.Changes {
		if cursor := service.RowsCursor(change); cursor > 0 {
			shown.Records[i].Others.More = ui.Link{Label: c.lang.Say("List more"), URL: changesURL(c, run, cursor)}
		}
	}
	if run.Total > 0 {
		shown.Pager.Summary = c.changedText(run)
	}
	if run.IsFiltered() {
		shown.Notes = []string{c.lang.Text(withinScope)}
	}
	return shown, next, offerChosenUndo(c, run, changes.Changes, shown)
}

// changedText counts the targets that a run has changed.
func (p place) changedText(run *service.Run) string {
	if run.IsUndo() {
		return p.lang.Say("%s put back", p.targetCount(run, run.Changed))
	}
	return p.lang.Say("%s changed", p.targetCount(run, run.Changed))
}

func changesURL(c *request, run *service.Run, from int64) string {
	return withQuery(c.runURL(run.ID)+"/changes", url.Values{"from": {strconv.FormatInt(from, 10)}})
}

// addWritten says what a journaled run has written in every table. written is nil for any other.
func (p place) addWritten(shown *ui.Comparison, run *service.Run, written *service.Written) {
	switch {
	case written == nil:
	case run.Active():
		shown.Summary = p.lang.Say("%s: so far %s.", p.titleOf(run), written.Tables.Past())
	default:
		shown.Summary = p.lang.Say("%s: %s.", p.titleOf(run), written.Tables.Past())
	}
	if written != nil && !written.RowsKept {
		shown.Notes, shown.Pager = []string{p.lang.Say("The time to undo has passed, so the rows are no longer kept. Only their counts are.")}, ui.Pager{}
	}
}

// addChanges shows the run's first changes. While the run is under way it only leads to them, so that a poll stays cheap.
func (p runPage) addChanges(page *ui.Run) error {
	run, all := p.run, ui.Link{Label: p.lang.Say("List them all"), URL: page.URL + "/changes"}
	if !run.May.ReadRecords || run.Changed == 0 {
		return nil
	}
	written, err := run.Written()
	if err != nil {
		return err
	}
	defer func() { p.addWritten(page.Changes, run, written) }()
	if run.Active() && run.State != models.Paused {
		page.Changes = &ui.Comparison{Pager: ui.Pager{Summary: p.lang.Say("%s so far", p.changedText(run))}, More: all}
		return nil
	}
	shown, next, err := changesTable(p.request, run, 0, shownChanges)
	if err != nil {
		// The rest of the page holds even if, say, a column's type has changed since.
		page.Changes = &ui.Comparison{Notes: []string{p.lang.Say("The changes cannot be shown here. %s", p.Describe(err))}}
		return p.ctx.Err()
	}
	if next > 0 {
		shown.More = all
	}
	page.Changes = shown
	return nil
}

func listChanges(c *request, run *service.Run) error {
	from, err := strconv.ParseInt(cmp.Or(c.query.Get("from"), "0"), 10, 64)
	if err != nil || from < 0 {
		return fault.New(fault.BadRequest, "This link to a list of changes is not valid.")
	}
	shown, next, err := changesTable(c, run, from, pageSize)
	if err != nil {
		return err
	}
	path := c.runURL(run.ID) + "/changes"
	shown.Pager.PreviousLabel = c.lang.Say("First")
	if from > 0 {
		shown.Pager.Previous = path
	}
	if next > 0 {
		shown.Pager.Next = changesURL(c, run, next)
	}
	written, err := run.Written()
	if err != nil {
		return err
	}
	c.addWritten(shown, run, written)
	if run.Changed == 0 {
		shown.Notes, shown.Pager = []string{c.lang.Say("This run has recorded no change. Only an action that can be undone records them.")}, ui.Pager{}
	}
	frame, err := frameOf(c, c.lang.Say("What changed"), runsSection, ui.Link{Label: c.titleOf(run), URL: c.runURL(run.ID)})
	if err != nil {
		return err
	}
	return c.render(http.StatusOK, views.ChangesPage(frame, *shown))
}
