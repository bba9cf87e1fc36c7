package interactions

import (
	"context"
	"reflect"

	"github.com/rundesk/rundesk/internal/declared/catalog"
	"github.com/rundesk/rundesk/internal/work/crud"
)

// Preparer is a pointer to the input struct of [Create] or [Update] that has more to
// put into the record. Prepare is called once the inputs have been copied, in the
// transaction that writes the record. Only such a struct may have an input that is not a column.
type Preparer[T any] interface {
	Prepare(ctx context.Context, f Form, record *T) error
}

// Create returns the resource action "create", which inserts a T from the form In.
// Each input goes into the column of its name, and must have that field's type.
//
// It also fills in the column of an [InTenant] scope, the parent's under a nested
// route, and a UUID key that has no default. A record that would be outside the
// policy's scope is refused. GORM's hooks run; associations are not saved.
//
// Like the other built-in actions it is an ordinary value, so its fields can be changed.
func Create[T, In any](allow func(Actor) bool) Action[NoTarget] {
	do := ExecuteResource(func(ctx context.Context, r *Run[In]) (Result, error) {
		record, w := new(T), writerOf(r)
		w.CopyInput(&r.Input, record)
		if err := w.FillImplied(record); err != nil {
			return Result{}, err
		}
		if err := prepare(ctx, r, record); err != nil {
			return Result{}, err
		}
		if err := w.Insert(record); err != nil {
			return Result{}, err
		}
		resource := r.env.View.Resource
		result := Flash("%s has been added.", resource.TitleText(record))
		result.Redirect = resource.Name + "/" + catalog.KeySegment(resource.Table.Key(record))
		return result, nil
	})
	do.work.Creates, do.work.Check = true, checkFields[T, In](do.work)
	return Action[NoTarget]{Name: "create", Icon: "plus", Allow: allow, Do: do}
}

// Update returns the record action "edit". Its form is In, as for [Create], and opens
// on the record's values. An input that is left alone is neither checked nor
// written, and a secret that is left empty keeps its value. What hooks set is written too.
//
// If someone changes one of the form's columns after the form has opened, nothing is
// written, and the form comes back saying what they changed. A change that would
// take the record outside the policy's scope is refused.
func Update[T, In any](allow func(Actor) bool) Action[T] {
	do := Execute(func(ctx context.Context, r *Run[In], record *T) (Result, error) {
		w := writerOf(r)
		err := w.Update(record, func() error {
			w.CopyInput(&r.Input, record)
			return prepare(ctx, r, record)
		})
		return Flash("%s has been saved.", r.env.View.Resource.TitleText(record)), err
	})
	do.work.Current, do.work.Check = crud.FillInput, checkFields[T, In](do.work)
	return Action[T]{Name: "edit", Icon: "pencil", Allow: allow, Do: do}
}

// Delete returns the action "delete", for a record or for up to 1,000 in bulk: all of them, or none.
// It deletes through GORM, so hooks run, and a model with a DeletedAt is soft-deleted.
func Delete[T any](allow func(Actor) bool) Action[T] {
	return Action[T]{Name: "delete", Icon: "trash", Danger: true, Allow: allow, Do: Execute(
		func(_ context.Context, r *Run[NoInput], record *T) (Result, error) {
			return Result{}, writerOf(r).Delete(record)
		})}
}

// writerOf returns what writes the record of a built-in create, edit or delete.
func writerOf[In any](r *Run[In]) crud.Writer {
	return crud.Writer{View: r.env.View, Form: r.env.Form, Untouched: r.env.Untouched, Own: r.env.DB, App: r.DB}
}

// prepare calls the form's Prepare method on a record, if it has one.
func prepare[T, In any](ctx context.Context, r *Run[In], record *T) error {
	if preparer, ok := any(&r.Input).(Preparer[T]); ok {
		return preparer.Prepare(ctx, newForm(catalog.FormContext{View: r.env.View, DB: r.env.DB, Record: record, Targets: 1}), record)
	}
	return nil
}

// checkFields returns the start-up check that each input of In fits a column of T.
func checkFields[T, In any](work *catalog.Work) func(*catalog.Resource, *catalog.Action) []string {
	prepares := hasMethod[In, Preparer[T]](work)
	return func(resource *catalog.Resource, action *catalog.Action) []string {
		return crud.Check(reflect.TypeFor[T](), resource, action, prepares)
	}
}
