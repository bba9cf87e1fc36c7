package interactions

import (
	"context"
	"reflect"

	"github.com/rundesk/rundesk/internal/declared/catalog"
	"github.com/rundesk/rundesk/internal/work/crud"
	"github.com/rundesk/rundesk/models"
)

// Preparer is a pointer to the input struct of [Create] or [Update] that has more to
// put into the record. Prepare is called once the inputs have been copied, in the
// transaction that writes the record. Only such a struct may have an input that is not a column.
type Preparer[T any] interface {
	Prepare(ctx context.Context, f Form, record *T) error
}

// Create returns the resource action "create", which inserts a T from the form In.
// Each input goes into the column of its name, and must have that field's type. One whose
// column the actor may not see is left off their form. A pick= input of a resource whose key
// has several columns is a string, and fills the Link or the [Parent] to that resource.
//
// A nested struct tagged form:"address,group" is a record of another resource, written in the same
// transaction: the one that a Link or a Parent of that name leads to, or else the one that refers back
// to T from the resource of that name. That resource's own Create or Update says who may write it.
//
// It also fills in the column of an [InTenant] scope, the parent's under a nested
// route, and a UUID key that has no default. A record that would be outside the
// policy's scope is refused. GORM's hooks run; associations are not saved.
//
// Like the other built-in actions it is an ordinary value, so its fields can be changed.
//
// If several links lead to a resource with a key of several columns, or none is declared, name the columns in the key's
// order: form:"line,pick=order-items,columns=order_id|line_no". Emptying the input clears those that can be NULL. An
// input for a Link or a parent's column must have a pick=. One that only narrows another's choices is no column, so its
// struct needs a [Preparer], even an empty one.
//
// A group's record is locked and checked for changes as the form's own is. If there is none yet, the group may be left
// empty unless the link cannot be NULL; any value in it, a default included, adds the record. The group is absent if
// its record is out of scope, refused by When, one of several that link back, or could be written only with an
// approval. It cannot change together with its link. Both records must be in scope afterwards. The other form's
// Validate and Prepare are not called, and the run is only in the history of the form's own record.
func Create[T, In any](allow func(Actor) bool) Action[NoTarget] {
	do := ExecuteResource(func(ctx context.Context, r *Run[In]) (Result, error) {
		record := new(T)
		if err := writerOf(r).Create(&r.Input, record, func() error { return prepare(ctx, r, record) }); err != nil {
			return Result{}, err
		}
		resource := r.env.View.Resource
		result := Flash("%s has been added.", resource.TitleText(record))
		result.Redirect = resource.Name + "/" + catalog.KeySegment(resource.Table.Key(record))
		return result, nil
	})
	do.work.Creates, do.work.Bind = true, bindFields[T, In](do.work)
	return Action[NoTarget]{Name: "create", Icon: "plus", Allow: allow, Do: do}
}

// Update returns the record action "edit". Its form is In, as for [Create], and opens
// on the record's values. An input that is left alone is neither checked nor
// written, and a secret that is left empty keeps its value. What hooks set is written too.
//
// If someone changes one of the form's columns after the form has opened, nothing is
// written, and the form comes back saying what they changed. A change that would
// take the record outside the policy's scope is refused.
//
// A script's edit changes only the inputs that it gives. If it waits for a worker or an approval, it fails when one of
// those has changed since the call, or any input if the form has a Validate. A retry fails in the same way, so make the
// call again.
func Update[T, In any](allow func(Actor) bool) Action[T] {
	do := Execute(func(ctx context.Context, r *Run[In], record *T) (Result, error) {
		err := writerOf(r).Update(&r.Input, record, func() error { return prepare(ctx, r, record) })
		return Flash("%s has been saved.", r.env.View.Resource.TitleText(record)), err
	})
	do.work.Updates, do.work.Bind = true, bindFields[T, In](do.work)
	return Action[T]{Name: "edit", Icon: "pencil", Allow: allow, Do: do}
}

// Delete returns the action "delete", for a record or for up to 1,000 in bulk: all of them, or none.
// It deletes through GORM, so hooks run, and a model with a DeletedAt is soft-deleted. A record goes
// after those that refer to it. The form first says what else foreign keys would delete or clear, and what is in the way.
//
// That warning gives only "at least", or a table's name, where row security or the role hides rows, or a step takes
// over 2 seconds. It is empty for a model that is soft-deleted, and for a view, although the keys of the table behind
// it do act.
func Delete[T any](allow func(Actor) bool) Action[T] {
	do := Execute(func(_ context.Context, r *Run[NoInput], record *T) (Result, error) {
		return Result{}, writerOf(r).Delete(record)
	})
	do.work.Deletes = true
	return Action[T]{Name: "delete", Icon: "trash", Danger: true, Allow: allow, Do: do}
}

// BulkDelete is [Delete] in the background, for a selection of any size. It commits a chunk at a time, goes
// on past a record that cannot be deleted, and has a preview. Its run type is "delete." and the resource's name.
//
// It takes the options of [PerBatch]. A model with a BeforeDelete or AfterDelete hook takes a statement for
// each record, and the hooks may be called again after a rollback, so they must act only through their *gorm.DB.
//
// A selection is frozen with children before their parents, through any foreign keys and tables. If records have moved
// since its form opened, retry what did not succeed. A child that cannot be deleted holds back its parents, except
// under CASCADE, where it goes with them and its hooks are not asked. Records in a ring all go under CASCADE, and some
// may be listed as missing.
func BulkDelete[T any](allow func(Actor) bool, options ...Option) Action[T] {
	work := newWork(models.PerBatch, "", deleteBatch, append([]Option{OnFailure(Continue), Previewable()}, options...))
	work.Deletes, work.Whole = true, deleteBatch
	do := withForm[T](work, func(in NoInput) NoInput { return in })
	return Action[T]{Name: "delete", Icon: "trash", Danger: true, Allow: allow, Do: do}
}

// deleteBatch is the work of [BulkDelete]. It is not generic, so that resources of one name in two portals can share their run type.
func deleteBatch(_ context.Context, env *catalog.Env, records []any) (catalog.Result, error) {
	return catalog.Result{}, writerOf(newRun[NoInput](env)).DeleteAll(records)
}

// writerOf returns what writes the record of a built-in create, edit or delete.
func writerOf[In any](r *Run[In]) crud.Writer {
	return crud.Writer{View: r.env.View, Action: r.env.Action, Untouched: r.env.Untouched, Related: r.env.Related, Own: r.env.DB, App: r.DB}
}

// prepare calls the form's Prepare method on a record, if it has one.
func prepare[T, In any](ctx context.Context, r *Run[In], record *T) error {
	if preparer, ok := any(&r.Input).(Preparer[T]); ok {
		return preparer.Prepare(ctx, newForm(catalog.FormContext{View: r.env.View, DB: r.env.DB, Record: record, Targets: 1}), record)
	}
	return nil
}

// bindFields returns the step of start-up that finds the columns for each input of In.
func bindFields[T, In any](work *catalog.Work) func(*catalog.Portal, *catalog.Resource, *catalog.Action) []string {
	prepares := hasMethod[In, Preparer[T]](work)
	return func(portal *catalog.Portal, resource *catalog.Resource, action *catalog.Action) []string {
		return crud.Bind(reflect.TypeFor[T](), portal, resource, action, prepares)
	}
}
