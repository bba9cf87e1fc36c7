package interactiontest

import (
	"reflect"

	"github.com/rundesk/rundesk/internal/declared/catalog"
	"github.com/rundesk/rundesk/internal/service"
	"github.com/rundesk/rundesk/internal/work/dispatch"
	"github.com/rundesk/rundesk/models"
)

// Previewed is one record of a preview.
type Previewed[T any] struct {
	ID string
	// After is nil if the record would be deleted, or would not succeed.
	Before, After *T
	// Reason says why it would fail or be refused.
	Reason string
}

// Preview presses a form's Preview button, for a resource of T. The error is as for [Desk.Submit].
func Preview[T any](d *Desk, call Call) ([]Previewed[T], error) {
	d.t.Helper()
	submission, err := d.fillIn(&call)
	if err != nil {
		return nil, refusalOf(err)
	}
	grant, made, err := d.engine.Dispatcher.Preview(d.t.Context(), *submission)
	if err != nil {
		return nil, refusalOf(err)
	}
	if model := grant.Resource.Table.Model(); model != reflect.TypeFor[T]() {
		d.t.Fatalf("the records of %s are of type %s", call.Action, model)
	}
	records := make([]Previewed[T], len(made.Lines))
	for i, line := range made.Lines {
		records[i] = Previewed[T]{ID: line.Key, Reason: line.Reason.String()}
		records[i].Before, _ = line.Before.(*T)
		records[i].After, _ = line.After.(*T)
	}
	return records, nil
}

// Undo takes a run back and returns the undo's own run. Of call, it uses As, ApprovedBy and Meanwhile.
func (d *Desk) Undo(run *Run, call Call) (*Run, error) {
	d.t.Helper()
	d.introduce(&call)
	ctx, dispatcher := d.t.Context(), d.engine.Dispatcher
	if err := d.engine.Service.AsActor(ctx, service.FromTest, catalog.Actor(call.As)).Runs().CheckControl(run.ID); err != nil {
		return nil, refusalOf(err)
	}
	grant, retry, err := dispatcher.AuthorizeRetry(ctx, catalog.Actor(call.As), run.ID, models.RetryUndo)
	if err != nil {
		return nil, refusalOf(err)
	}
	submission := &dispatch.Submission{Subject: grant.Subject(), Origin: "test", Retry: retry}
	if submission.Token, _, err = dispatcher.OpenRetry(ctx, grant, retry); err != nil {
		return nil, refusalOf(err)
	}
	return d.perform(call, submission)
}
