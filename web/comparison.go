package web

import (
	"strings"

	"github.com/rundesk/rundesk/internal/declared/catalog"
	"github.com/rundesk/rundesk/internal/frontend/ui"
	"github.com/rundesk/rundesk/internal/service"
	"github.com/rundesk/rundesk/internal/text/message"
	"github.com/rundesk/rundesk/internal/text/storable"
	"github.com/rundesk/rundesk/models"
)

// This file sets records side by side, before and after: in a preview, or as a run has changed them.

var previewOutcomes = map[string]badge{
	service.Added:                     {message.New("Would be added"), "good"},
	service.Unchanged:                 {message.New("No change"), "neutral"},
	service.Concealed:                 concealedOutcome,
	service.Deleted:                   {message.New("Would be deleted"), "warn"},
	service.Hidden:                    {message.New("Not available to you"), "neutral"},
	string(models.TargetFailed):       {message.New("Would fail"), "bad"},
	string(models.TargetMissing):      {message.New("Missing"), "warn"},
	string(models.TargetUnauthorized): {message.New("Would be refused"), "warn"},
}

var undoPreviewOutcomes = map[string]badge{
	service.Added:                     {message.New("Would come back"), "good"},
	service.Unchanged:                 previewOutcomes[service.Unchanged],
	service.Concealed:                 concealedOutcome,
	service.Deleted:                   previewOutcomes[service.Deleted],
	service.Hidden:                    previewOutcomes[service.Hidden],
	string(models.TargetFailed):       wouldBeLeftAlone,
	string(models.TargetMissing):      wouldBeLeftAlone,
	string(models.TargetUnauthorized): wouldBeLeftAlone,
}

var wouldBeLeftAlone = badge{message.New("Would be left alone"), "neutral"}

var recordedOutcomes = map[string]badge{
	service.Added:     {message.New("Added"), "good"},
	service.Deleted:   {message.New("Deleted"), "warn"},
	service.Unchanged: previewOutcomes[service.Unchanged],
	service.Hidden:    {message.New("Deleted since, or not available to you"), "neutral"},
	service.Concealed: concealedOutcome,
}

var concealedOutcome = badge{message.New("No change in what you can see"), "neutral"}

// previewTable formats a preview.
func previewTable(c *request, made *service.Preview) (*ui.Comparison, error) {
	outcomes := previewOutcomes
	if made.OfUndo {
		outcomes = undoPreviewOutcomes
	}
	shown, err := comparisonTable(c, made.Comparison, outcomes, service.TableCounts.Present)
	if err != nil {
		return nil, err
	}
	shown.Summary = c.lang.Text(made.Summary)
	for _, note := range made.Notes {
		shown.Notes = append(shown.Notes, c.lang.Text(note))
	}
	if made.Noun == "" {
		return shown, nil
	}
	shown.Pager.Summary = c.lang.Count(made.Total, made.Noun, made.Nouns)
	if made.Tried < made.Total {
		shown.Pager.Summary = c.lang.Say("The first %s of %s", message.Number(made.Tried), shown.Pager.Summary)
	}
	return shown, nil
}

// comparisonTable formats changes as their resources' own pages would. outcomes holds the badge
// of each outcome that has one, and tense words what is written besides the targets.
func comparisonTable(c *request, comparison service.Comparison, outcomes map[string]badge, tense func(service.TableCounts) message.Text) (*ui.Comparison, error) {
	view := comparison.View
	if view == nil {
		return &ui.Comparison{}, nil
	}
	f := comparer{c, comparison.Redact, outcomes}
	records, err := f.compare(view, comparison.Changes)
	if err != nil {
		return nil, err
	}
	others, err := f.compareRows(comparison.Changes)
	if err != nil {
		return nil, err
	}
	shown := &ui.Comparison{Noun: c.lang.Say("Action"), Records: records}
	if comparison.Noun != "" {
		shown.Noun = c.capital(comparison.Noun)
	}
	for i, change := range comparison.Changes {
		record := &records[i]
		if change.Numbered {
			record.Record = ui.Cell{Text: "This action"}
		}
		if change.Numbered && comparison.Noun != "" {
			record.Record.Text = keyTitle(c.lang, comparison.Noun, change.Key)
		}
		if change.Together > 1 {
			record.Record.Note = c.lang.Say("One of %s changed together", message.Number(change.Together))
		}
		if len(change.Counts) > 0 {
			record.Others = c.otherRows(change, others[i], tense)
			record.Others.Open = len(comparison.Changes) == 1
		}
	}
	return shown, nil
}

// otherRows sets out what is written for a target besides its own row.
func (p place) otherRows(change service.Change, rows []ui.Compared, tense func(service.TableCounts) message.Text) *ui.OtherRows {
	others := &ui.OtherRows{Summary: p.lang.Say("Also %s", tense(change.Counts)), Rows: rows}
	if change.Numbered {
		others.Summary = p.lang.Text(message.Capitalize(tense(change.Counts)))
	}
	if n := change.Unlisted; n > 0 {
		others.Notes = append(others.Notes, p.lang.Plural(int64(n),
			"%s row is only counted: not available to you, or deleted since.",
			"%s rows are only counted: not available to you, or deleted since.", message.Number(n)))
	}
	if change.NextRow > 0 {
		others.Notes = append(others.Notes, p.lang.Say("There are more rows than are listed here."))
	}
	return others
}

// comparer formats the lines of one comparison.
type comparer struct {
	*request
	redact   func(string) string
	outcomes map[string]badge
}

// compareRows formats the other rows of each change, resource by resource.
func (f comparer) compareRows(changes []service.Change) ([][]ui.Compared, error) {
	rows := make([][]ui.Compared, len(changes))
	lines, places := map[*catalog.View][]service.Change{}, map[*catalog.View][]*ui.Compared{}
	for i, change := range changes {
		rows[i] = make([]ui.Compared, len(change.Rows))
		for j, row := range change.Rows {
			lines[row.View], places[row.View] = append(lines[row.View], row.Line), append(places[row.View], &rows[i][j])
		}
	}
	for view := range lines {
		compared, err := f.compare(view, lines[view])
		if err != nil {
			return nil, err
		}
		for i, row := range compared {
			// Rows of several resources are listed together, so each says what it is.
			if noun := f.capital(view.Resource.Noun); !strings.HasPrefix(row.Record.Text, noun) {
				row.Record.Note = noun
			}
			*places[view][i] = row
		}
	}
	return rows, nil
}

// compare formats changes to the records of one view.
func (f comparer) compare(view *catalog.View, changes []service.Change) ([]ui.Compared, error) {
	cells, err := f.cellsOf(view, changes)
	if err != nil {
		return nil, err
	}
	records := make([]ui.Compared, len(changes))
	for i, change := range changes {
		records[i] = ui.Compared{Record: f.title(view, change), Outcome: f.badge(f.outcomes[change.Outcome()]), Reason: f.lang.Text(change.Reason)}
		for _, field := range change.Fields {
			records[i].Fields = append(records[i].Fields, ui.Difference{
				Label: f.lang.Label(field.Label), Hidden: field.Column == nil,
				Before: cells[recordColumn{change.Before, field.Column}], After: cells[recordColumn{change.After, field.Column}],
			})
		}
	}
	return records, nil
}

// title names a changed record, and links to it if it has a page.
func (f comparer) title(view *catalog.View, change service.Change) ui.Cell {
	record := change.Record()
	if record == nil {
		return ui.Cell{Text: keyTitle(f.lang, view.Resource.Noun, change.Key)}
	}
	title := ui.Cell{Text: strings.TrimSpace(f.lang.Text(view.TitleText(record).Rewrite(f.redact)))}
	if !change.Absent {
		title.URL = recordURL(view, change.Key)
	}
	return title
}

// recordColumn names one cell. A record is a pointer.
type recordColumn struct {
	record any
	column *catalog.Column
}

// cellsOf formats the fields of some changes. Each column is read for all its records together, so that one of links takes one query.
func (f comparer) cellsOf(view *catalog.View, changes []service.Change) (map[recordColumn]ui.Cell, error) {
	const longestValue = 2000
	compared := map[*catalog.Column][]any{}
	for _, change := range changes {
		for _, field := range change.Fields {
			for _, record := range []any{change.Before, change.After} {
				if field.Column != nil && record != nil {
					compared[field.Column] = append(compared[field.Column], record)
				}
			}
		}
	}
	all := map[recordColumn]ui.Cell{}
	for column, records := range compared {
		cells, err := recordCells(f.lang, f.caller, view, []*catalog.Column{column}, records, secondLayout)
		if err != nil {
			return nil, err
		}
		for i, record := range records {
			cell := cells[i][0]
			cell.Text, cell.Items = storable.Clean(f.redact(cell.Text), longestValue), nil
			all[recordColumn{record, column}] = cell
		}
	}
	return all, nil
}
