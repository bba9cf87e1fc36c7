package web

import (
	"slices"

	"github.com/rundesk/rundesk/internal/declared/catalog"
	"github.com/rundesk/rundesk/internal/frontend/ui"
	"github.com/rundesk/rundesk/internal/service"
	"github.com/rundesk/rundesk/internal/text/storable"
	"github.com/rundesk/rundesk/internal/text/words"
	"github.com/rundesk/rundesk/models"
)

// This file sets records side by side, before and after: in a preview, or as a run has changed them.

var previewOutcomes = map[string]ui.Cell{
	service.Unchanged:                 {Text: "No change", Tone: "neutral"},
	service.Concealed:                 concealedOutcome,
	service.Deleted:                   {Text: "Would be deleted", Tone: "warn"},
	service.Hidden:                    {Text: "Not available to you", Tone: "neutral"},
	string(models.TargetFailed):       {Text: "Would fail", Tone: "bad"},
	string(models.TargetMissing):      {Text: "Missing", Tone: "warn"},
	string(models.TargetUnauthorized): {Text: "Would be refused", Tone: "warn"},
}

var undoPreviewOutcomes = map[string]ui.Cell{
	service.Unchanged:                 previewOutcomes[service.Unchanged],
	service.Concealed:                 concealedOutcome,
	service.Deleted:                   previewOutcomes[service.Deleted],
	service.Hidden:                    previewOutcomes[service.Hidden],
	string(models.TargetFailed):       wouldBeLeftAlone,
	string(models.TargetMissing):      wouldBeLeftAlone,
	string(models.TargetUnauthorized): wouldBeLeftAlone,
}

var wouldBeLeftAlone = ui.Cell{Text: "Would be left alone", Tone: "neutral"}

var recordedOutcomes = map[string]ui.Cell{
	service.Hidden:    {Text: "Deleted since, or not available to you", Tone: "neutral"},
	service.Concealed: concealedOutcome,
}

var concealedOutcome = ui.Cell{Text: "No change in what you can see", Tone: "neutral"}

// previewTable formats a preview.
func previewTable(c *request, made *service.Preview) (*ui.Comparison, error) {
	outcomes := previewOutcomes
	if made.OfUndo {
		outcomes = undoPreviewOutcomes
	}
	shown, err := comparisonTable(c, made.Comparison, outcomes)
	if err != nil {
		return nil, err
	}
	resource := made.View.Resource
	for _, note := range made.Notes {
		shown.Notes = append(shown.Notes, note.String())
	}
	shown.Pager.Summary = words.Count(made.Total, resource.Noun, resource.Nouns)
	if made.Tried < made.Total {
		shown.Pager.Summary = "The first " + words.Number(made.Tried) + " of " + shown.Pager.Summary
	}
	return shown, nil
}

// comparisonTable formats changes as the resource's own pages would. outcomes holds the badge of each outcome that has one.
func comparisonTable(c *request, comparison service.Comparison, outcomes map[string]ui.Cell) (*ui.Comparison, error) {
	view := comparison.View
	if view == nil {
		return &ui.Comparison{}, nil
	}
	// All are formatted together, so that a column of links takes one query. Each change gives two records: before, then after.
	var compared []any
	var columns []*catalog.Column
	for _, change := range comparison.Changes {
		if len(change.Fields) > 0 {
			compared = append(compared, change.Before, change.After)
		}
		for _, field := range change.Fields {
			if field.Column != nil && !slices.Contains(columns, field.Column) {
				columns = append(columns, field.Column)
			}
		}
	}
	cells, err := recordCells(c.caller, view, columns, compared, secondLayout)
	if err != nil {
		return nil, err
	}
	redacted := func(cell ui.Cell) ui.Cell {
		const longestValue = 2000
		cell.Text, cell.Items = storable.Clean(comparison.Redact(cell.Text), longestValue), nil
		return cell
	}
	shown := &ui.Comparison{Noun: words.Capitalize(view.Resource.Noun)}
	for _, change := range comparison.Changes {
		record := ui.Compared{
			Record: ui.Cell{Text: keyTitle(view.Resource.Noun, change.Key)}, Outcome: outcomes[change.Outcome()], Reason: change.Reason.String(),
		}
		if change.Before != nil {
			record.Record = ui.Cell{Text: view.Title(change.Before), URL: recordURL(view, change.Key)}
		}
		for _, field := range change.Fields {
			difference := ui.Difference{Label: field.Label, Hidden: field.Column == nil}
			if i := slices.Index(columns, field.Column); i >= 0 {
				difference.Before, difference.After = redacted(cells[0][i]), redacted(cells[1][i])
			}
			record.Fields = append(record.Fields, difference)
		}
		if len(change.Fields) > 0 {
			cells = cells[2:]
		}
		shown.Records = append(shown.Records, record)
	}
	return shown, nil
}
