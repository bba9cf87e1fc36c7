package interactiontest

import (
	"errors"

	"github.com/rundesk/rundesk/internal/store/checks"
	"github.com/rundesk/rundesk/internal/work/dispatch"
)

// ImportCheck is what the check page of an Import says of a file.
type ImportCheck struct {
	Created, Updated, Unchanged, Problems int64
	// Rows are those that are not unchanged.
	Rows []CheckedRow
	// Warnings are as in [Run].
	Warnings []string
}

// CheckedRow is a row that would create a record, update one or fail.
type CheckedRow struct {
	Number int
	// ID is that of the record that it would update. Reason says why it would fail.
	ID, Reason string
	// Before and After have the values that would be written, by field. Before lacks those that are NULL or are not shown.
	Before, After map[string]string
}

// CheckImport says what an Import would do with a call's file, and changes nothing. The error is as for [Desk.Submit].
func (d *Desk) CheckImport(call Call) (*ImportCheck, error) {
	d.t.Helper()
	submission, err := d.fillIn(&call)
	if err != nil {
		return nil, d.refusalOf(err)
	}
	_, made, err := d.engine.Dispatcher.Preview(d.t.Context(), *submission)
	if err != nil {
		return nil, d.refusalOf(err)
	}
	stored, err := checks.Find(d.own(), made.CheckID)
	if err != nil {
		return nil, err
	}
	if stored == nil || stored.Result.Counts == nil {
		return nil, errors.New(call.Action + " is not an Import")
	}
	counts := stored.Result.Counts
	check := &ImportCheck{Created: counts.Created, Updated: counts.Updated, Unchanged: counts.Unchanged, Problems: counts.Problems}
	for _, warning := range made.Warnings {
		check.Warnings = append(check.Warnings, warning.String())
	}
	for lines, err := range checks.Packs(d.own(), stored.ID, 0, false) {
		if err != nil {
			return nil, err
		}
		for _, line := range lines {
			check.Rows = append(check.Rows, checkedRow(line))
		}
	}
	return check, nil
}

func checkedRow(line checks.Line) CheckedRow {
	row := CheckedRow{Number: line.Number, ID: line.Key, Reason: line.Reason.String(), Before: map[string]string{}, After: map[string]string{}}
	for _, field := range line.Fields {
		row.After[field.Name] = field.After
		if field.Before != nil {
			row.Before[field.Name] = *field.Before
		}
	}
	return row
}

// confirmCheck checks the file of an Import, so that its run is held to that. Whatever stops it there is left for the submission to report.
func (d *Desk) confirmCheck(submission *dispatch.Submission) {
	action := d.engine.Dispatcher.Access.Action(submission.Subject)
	if action == nil || submission.Retry != nil || !action.Work.Traits().Upserts {
		return
	}
	if _, made, err := d.engine.Dispatcher.Preview(d.t.Context(), *submission); err == nil && made.CheckID != "" {
		submission.HoldTo = made.CheckID
	}
}
