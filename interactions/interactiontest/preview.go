package interactiontest

import (
	"reflect"

	"github.com/rundesk/rundesk/internal/work/dispatch"
)

// Previewed is one record of a preview.
type Previewed[T any] struct {
	ID string
	// Before is nil if an undo would bring the record back, and both are if the target is no record.
	// After is nil if the record would be deleted, or would not succeed.
	Before, After *T
	// Reason says why it would fail or be refused.
	Reason string
	// Others counts the rows that undoable work other than an Edit, or its undo, would write for it besides its own.
	Others Written
}

// Preview presses a form's Preview button, for a resource of T. The error is as for [Desk.Submit].
func Preview[T any](d *Desk, call Call) ([]Previewed[T], error) {
	d.t.Helper()
	submission, err := d.fillIn(&call)
	if err != nil {
		return nil, d.refusalOf(err)
	}
	return previewOf[T](d, submission)
}

func previewOf[T any](d *Desk, submission *dispatch.Submission) ([]Previewed[T], error) {
	d.t.Helper()
	grant, made, err := d.engine.Dispatcher.Preview(d.t.Context(), *submission)
	if err != nil {
		return nil, d.refusalOf(err)
	}
	if model := grant.Resource.Table.Model(); model != reflect.TypeFor[T]() {
		d.t.Fatalf("the records of %s.%s are of type %s", grant.Resource.Name, grant.Action.Name, model)
	}
	records := make([]Previewed[T], len(made.Lines))
	for i, line := range made.Lines {
		records[i] = Previewed[T]{ID: line.Key}
		if line.Disposition != "" {
			records[i].Reason = line.Reason.String()
		}
		records[i].Before, _ = line.Before.(*T)
		records[i].After, _ = line.After.(*T)
		for _, count := range line.Counts {
			records[i].Others = records[i].Others.plus(count.Count)
		}
	}
	return records, nil
}
