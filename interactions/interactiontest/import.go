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
		return nil, refusalOf(err)
	}
	_, made, err := d.engine.Dispatcher.Preview(d.t.Context(), *submission)
	if err != nil {
		return nil, refusalOf(err)
	}
	stored, err := checks.Find(d.own(), made.CheckID)
	if err != nil {
		return nil, err
	}
	if stored == nil {
		return nil, errors.New(call.Action + " is not an Import")
	}
	counts := stored.Counts
	check := &ImportCheck{Created: counts.Created, Updated: counts.Updated, Unchanged: counts.Unchanged, Problems: counts.Problems}
	for line, err := range checks.Lines(d.own(), stored.ID, 0) {
		if err != nil {
			return nil, err
		}
		row := CheckedRow{Number: line.Number, ID: line.Key, Reason: line.Reason.String(), Before: map[string]string{}, After: map[string]string{}}
		for _, field := range line.Fields {
			row.After[field.Name] = field.After
			if field.Before != nil {
				row.Before[field.Name] = *field.Before
			}
		}
		check.Rows = append(check.Rows, row)
	}
	return check, nil
}

// confirmCheck takes an Import through its check page, so that its run is held to that. Whatever stops it there is left for the submission to report.
func (d *Desk) confirmCheck(submission *dispatch.Submission) {
	action := d.engine.Dispatcher.Access.Action(submission.Subject)
	if action == nil || !action.Work.Traits().Upserts {
		return
	}
	unchecked := *submission
	unchecked.Checked = new("")
	_, err := d.engine.Dispatcher.Submit(d.t.Context(), unchecked)
	if page, ok := errors.AsType[*dispatch.SheetNotReviewed](err); ok && page.Ready() {
		submission.Checked = &page.Fingerprint
	}
}
