package interactions

import (
	"context"

	"gorm.io/gorm"

	"github.com/rundesk/rundesk/internal/declared/catalog"
	"github.com/rundesk/rundesk/models"
)

// Action is an interaction on records of T: a button, a form made from the
// work's input struct, and the rules for who may run it.
//
// A form makes one run. Opened again, it is closed, and links to a new one. Sent again unchanged, it leads to that run.
// Sent with other entries, it does nothing and comes back with them. Its times are read in the zone that its page
// named.
type Action[T any] struct {
	// Name is in the action's path, and is stored with runs, so keep it stable.
	Name string
	// Label is on its button. It defaults to the Name in words. The form's own
	// button adds the targets ("Archive 12 orders"), or puts them in place of {}
	// in a label such as "Mark {} paid". Words within the braces show only before
	// targets: "Notify warehouse {of}".
	Label string
	// Description is shown above the form.
	Description string
	// Icon names a built-in icon.
	Icon string
	// Danger makes the buttons red.
	Danger bool
	// Confirm is a question shown just above the form's button. An action with
	// no inputs always asks one, in general words if this is empty.
	Confirm string

	// Allow is required. It says who may run the action, and is asked again before every chunk.
	Allow func(Actor) bool
	// AllowInputs limits some inputs to some actors, by the name of an input, of a group, or of a field of an import's
	// rows. Anyone else neither sees such an input nor can give it: it takes its default, or in an [Update] keeps the
	// record's value. If it is required and has no default, they cannot run the action.
	//
	// The rules hold for admins too. Such an input is not shown to others in a run or a request, nor are the file and the
	// failures of an import that has a column for it. It counts as given unless it was left empty, at its tag's default,
	// or in an Update as it was. Whoever may not give it cannot decide, retry or undo a call in which it was given.
	AllowInputs map[string]func(Actor) bool
	// When is asked about each record as the form opens, and again under the
	// record's lock just before the work. Any error refuses the record; staff
	// read the reason if it comes from [Failf].
	When func(Actor, *T) error
	// WhenSQL is When as a condition. It keeps refused records out of an "all
	// matching" selection beyond the 10,000 that the form asks When about.
	// For [InSQL] work it is the rule itself, and When only adds a reason.
	WhenSQL Scope
	// ConflictsOn names columns that the action's form on one record relies on. If someone changes one of them after the form
	// has opened, nothing is done, and the form comes back saying what they changed. [Update] does this for its inputs by itself.
	//
	// It is checked again under the record's lock, so a run that has waited for a worker or an approval fails. A column
	// that the person may not see is not checked. InSQL, External and Opaque work cannot ask for it.
	ConflictsOn []string

	// Summary, if set, says in a few words what the targets come to, on the form and for an approver. Its text
	// follows the action's title, as in "Refund 4 orders, 1,681.48 €", and is shown as it is, up to 200 characters.
	// Return "" for a reader who may not see a column that it would tell of.
	//
	// targets is a query of just those targets that are in the reader's scope, of which there is at least one. There
	// may be millions, so aggregate in SQL. It is read-only, has five seconds, and gives the records as they are now.
	// An error is shown in the summary's place, and stops nothing.
	Summary func(ctx context.Context, targets *gorm.DB, reader Actor) (string, error)

	// Approval, if set, says when a second person must agree.
	Approval *Approval
	// ShareWith, if set, says who else may read the inputs, the result and the log of the action's runs, besides
	// whoever started each and admins. No scope filters those: an export holds all that its initiator could reach.
	//
	// They must also be able to see the run, and to open its resource.
	ShareWith func(Actor) bool

	// Do is required: [Execute], [ExecuteBulk] or [ExecuteResource] to work in
	// the request, [Async] or [AsyncWith] to work in the background.
	Do Work[T]
}

// With returns the action with more options for its work. It is how a built-in action gets any:
//
//	ix.Delete[Order](managers).With(ix.Undoable(24 * time.Hour))
func (a Action[T]) With(options ...Option) Action[T] {
	if a.Do.work != nil {
		a.Do.work = new(*a.Do.work)
		applyOptions(a.Do.work, options)
	}
	return a
}

// NoTarget is the record type of a resource action.
type NoTarget struct{}

// NoInput is the input of work that asks for nothing.
type NoInput struct{}

// Work is what an [Action] on records of T does.
type Work[T any] struct {
	work *catalog.Work
}

// Execute does work on a record within the request, in one transaction: all
// of it is kept, or none. In bulk, it is called for each record, and the last
// Result is used.
//
// After a deadlock the function is called again, so it must act only through
// r.DB. Mail and HTTP calls belong in [External].
//
// It waits 10 seconds for records that are locked. It is also rolled back and called again while others need its locks
// or its connection.
//
// It takes the options [Undoable], [MaxTargets] and [Timeout].
func Execute[T, In any](work func(ctx context.Context, r *Run[In], record *T) (Result, error), options ...Option) Work[T] {
	if work == nil {
		return Work[T]{}
	}
	return executeAs(work, func(ctx context.Context, r *Run[In], records []*T) (result Result, err error) {
		// As a resource action it has no records, and is called once.
		if none, isResourceAction := any(&NoTarget{}).(*T); isResourceAction {
			return work(ctx, r, none)
		}
		for i, record := range records {
			if err := r.env.BeginRecord(i); err != nil {
				return Result{}, err
			}
			if result, err = work(ctx, r, record); err != nil {
				break
			}
		}
		return result, err
	}, options)
}

// ExecuteBulk is [Execute] with all the records at once, locked and in key
// order. There are at most 1,000, unless [MaxTargets] says otherwise.
func ExecuteBulk[T, In any](work func(ctx context.Context, r *Run[In], records []*T) (Result, error), options ...Option) Work[T] {
	if work == nil {
		return Work[T]{}
	}
	return executeAs(work, work, options)
}

// executeAs makes inline work from a function over all its records. declared is the author's own function.
func executeAs[T, In any](declared any, work func(context.Context, *Run[In], []*T) (Result, error), options []Option) Work[T] {
	erased := newWork(models.Inline, "", declared, options)
	erased.Whole = func(ctx context.Context, env *catalog.Env, records []any) (catalog.Result, error) {
		result, err := work(ctx, newRun[In](env), typedRecords[T](records))
		return result.erase(), err
	}
	return withForm[T](erased, func(in In) In { return in })
}

// ExecuteResource is [Execute] for a resource action, which has no target.
func ExecuteResource[In any](work func(ctx context.Context, r *Run[In]) (Result, error), options ...Option) Work[NoTarget] {
	if work == nil {
		return Work[NoTarget]{}
	}
	return executeAs(work, func(ctx context.Context, r *Run[In], _ []*NoTarget) (Result, error) {
		return work(ctx, r)
	}, options)
}

// Async stores a run of a run type, for a worker to do. The form is the run type's input.
func Async[T, In any](runType RunType[T, In]) Work[T] {
	return AsyncWith(runType, func(in In) In { return in })
}

// AsyncWith is [Async] with a form of the action's own, so that actions with
// different forms and rules can share a run type. The form is what the run
// stores and shows; the worker calls convert, which must depend on nothing else.
func AsyncWith[T, In, Form any](runType RunType[T, In], convert func(Form) In) Work[T] {
	if runType.work == nil || convert == nil {
		return Work[T]{}
	}
	return withForm[T](runType.work, convert)
}
