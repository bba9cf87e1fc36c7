package service

import (
	"cmp"

	"github.com/rundesk/rundesk/internal/declared/access"
	"github.com/rundesk/rundesk/internal/declared/catalog"
	"github.com/rundesk/rundesk/internal/input/forms"
	"github.com/rundesk/rundesk/internal/store/accounts"
	"github.com/rundesk/rundesk/internal/text/fault"
	"github.com/rundesk/rundesk/internal/work/crud"
	"github.com/rundesk/rundesk/internal/work/dispatch"
	"github.com/rundesk/rundesk/models"
)

// Form is an action that the caller may run, on its way to being submitted from a page or by a script.
type Form struct {
	*access.Grant
	// Token is a UUID that makes at most one run. Freeze and BeginFollowUp set it.
	Token string
	// Key is the target of an action on one record.
	Key *string

	caller *Caller
	// retry is set on the form of a retry or an undo.
	retry *dispatch.Retry
	// opened is set once the targets are found.
	opened *dispatch.Form
}

func (f *Form) dispatcher() *dispatch.Dispatcher { return f.caller.service.dispatcher }

// RetryScope is empty unless the form is that of a retry or an undo.
func (f *Form) RetryScope() models.RetryScope {
	if f.retry == nil {
		return ""
	}
	return f.retry.Scope
}

// TargetNouns returns what one of the form's targets is called, and several.
func (f *Form) TargetNouns() (noun, nouns string) {
	switch {
	case f.Action.Row != nil:
		return "row", "rows"
	case f.Subject().Undo:
		return f.retry.UndoNouns(f.Grant)
	}
	return f.Resource.Noun, f.Resource.Nouns
}

// DefaultExecution is how the action is executed when its caller does not say.
func (f *Form) DefaultExecution() models.Execution { return dispatch.DeclaredExecution(f.Action) }

// CanTryFirst reports whether the form's run can pause after its first targets.
func (f *Form) CanTryFirst() bool { return dispatch.CanTryFirst(f.Action) }

// CheckAvailable refuses an action that this installation could not run.
func (f *Form) CheckAvailable() error { return f.dispatcher().CheckAsyncEnabled(f.Grant) }

// CheckToken refuses a Token that is not a UUID, and puts any other in its stored form.
func (f *Form) CheckToken() (err error) {
	f.Token, err = dispatch.ParseToken(f.Token)
	return err
}

// Freeze fixes which records a bulk action will run on, so that the count on its form is the set that runs.
func (f *Form) Freeze(choice Choice) error {
	resolved, err := f.resolveChoice(&choice)
	if err != nil {
		return err
	}
	resolved.MayBeEmpty = f.canRepeat(resolved)
	selection, err := f.dispatcher().Freeze(f.caller.ctx, f.Grant, *resolved)
	if err != nil {
		return err
	}
	f.Token = selection.ID
	return f.keepChoice(resolved)
}

// BeginFollowUp freezes the targets of a retry or an undo. If that has already been asked for, it returns what
// was made instead. confirm is set if a person should see the form first, and not start it at one press.
func (f *Form) BeginFollowUp() (earlier *Receipt, confirm bool, err error) {
	f.Token = ""
	earlier, err = f.earlier()
	if earlier != nil || err != nil {
		return earlier, false, err
	}
	token, confirm, err := f.dispatcher().OpenRetry(f.caller.ctx, f.Grant, f.retry)
	if fault.Merge(err) != nil {
		// The same request, sent twice, may have been stored meanwhile, and be what is in the way.
		if earlier, _ := f.earlier(); earlier != nil {
			return earlier, false, nil
		}
	}
	f.Token = token
	return nil, confirm, err
}

// earlier returns what the form has already made, or nil.
func (f *Form) earlier() (*Receipt, error) {
	made, err := f.dispatcher().FindDuplicate(f.caller.ctx, f.caller.Actor.ID, f.Token, f.retry)
	if err != nil || made.Request() == nil {
		return nil, err
	}
	return f.newReceipt(dispatch.Receipt{Created: made, Repeat: true}), nil
}

// Targets is what a form is for.
type Targets struct {
	// Selection is set if the form's targets were frozen, and Record for an action on one record.
	Selection *Selection
	Record    any
	// Stored is what an edit's record has for each input.
	Stored forms.Values
	// Earlier is what the form has already made, or nil.
	Earlier *Receipt
}

// Count is how many targets there are.
func (t Targets) Count() int64 {
	switch {
	case t.Selection != nil:
		return t.Selection.Total
	case t.Record != nil:
		return 1
	}
	return 0
}

// IsEmpty reports whether the form is on a selection with no record, so that it can only make a schedule.
func (t Targets) IsEmpty() bool { return t.Selection != nil && t.Selection.Total == 0 }

// Targets finds what the form is for, by its Token and its Key, and opens it on that. The form
// then lacks the inputs of a related record that is out of the caller's reach.
func (f *Form) Targets() (targets Targets, err error) {
	if err := f.CheckToken(); err != nil {
		return targets, err
	}
	if targets.Earlier, err = f.earlier(); err != nil {
		return targets, err
	}
	targets.Selection, targets.Record, err = f.dispatcher().Targets(f.caller.ctx, f.Grant, f.Token, f.Key, f.retry)
	// After Back, the record may be one that the form's own run has put out of reach.
	putOutOfReach := targets.Earlier != nil && fault.Merge(err) != nil
	if err != nil && !putOutOfReach {
		return targets, err
	}
	selection := func() (*Selection, error) { return targets.Selection, nil }
	if f.opened, err = f.dispatcher().OpenForm(f.caller.ctx, f.Grant, targets.Record, selection, f.retry); err != nil {
		return targets, err
	}
	f.Grant, targets.Stored = f.opened.Grant, f.opened.Stored
	return targets, nil
}

// Cascade says what else a built-in delete of the form's targets would reach. For any other action it says nothing.
func (f *Form) Cascade(targets Targets) (Cascade, error) {
	if targets.Earlier != nil || targets.IsEmpty() {
		return nil, nil
	}
	return f.dispatcher().Cascade(f.caller.ctx, f.Grant, targets.Record, targets.Selection)
}

// OpenWithoutTargets takes the place of Targets, to describe the form.
func (f *Form) OpenWithoutTargets() (err error) {
	f.opened, err = f.dispatcher().OpenForm(f.caller.ctx, f.Grant, nil, nil, nil)
	return err
}

// Defaults returns what the form shows when it opens. record is nil unless the action is on one record.
func (f *Form) Defaults(record any) (forms.Values, error) {
	return f.dispatcher().Defaults(f.caller.ctx, f.Grant, record, f.retry)
}

// Seen returns the value of the SeenField for a page that shows the form on a record, or nil if it has none.
func (f *Form) Seen(record any) []string { return crud.Seen(f.Grant, record) }

// ReadTimesIn has the form's times shown and read in the zone that its page has named, which the caller may since have left.
// It ignores a name that is no zone's.
func (f *Form) ReadTimesIn(zoneName string) {
	// A host may give a fixed zone the name of one that has summer time.
	if zone := accounts.Zone(zoneName); zone != nil && zoneName != f.Actor.Zone.String() {
		f.Grant = f.InZone(zone)
	}
}

// NarrowVersion has an edit conflict only with changes to the inputs that a script gives.
func (f *Form) NarrowVersion(values forms.Values, given func(name string) bool) {
	crud.NarrowVersion(f.Grant, values, given)
}

// The methods below are for a form that has been opened.

// IsOptional reports whether a group may be left empty as a whole, whichever of its inputs are required.
func (f *Form) IsOptional(group *forms.Group) bool { return f.opened.Env.Optional[group] }

// Choices returns the choices that the application works out for an input, with the form filled in as typed, and what they depend on.
func (f *Form) Choices(field *forms.Field, typed forms.Values) ([]forms.Choice, *forms.Others, error) {
	others := f.opened.Action.Form.Others(field, typed, f.opened.Env)
	choices, err := f.opened.Env.Choices(f.caller.ctx, field, others)
	return choices, others, cmp.Or(others.Err(), err)
}

// Pickable is Choices for a picker.
func (f *Form) Pickable(field *forms.Field, typed forms.Values) (*catalog.View, *forms.Others, error) {
	others := f.opened.Action.Form.Others(field, typed, f.opened.Env)
	view, err := f.opened.Pickable(f.caller.ctx, field, others)
	if err != nil || !field.Scoped {
		return view, others, err
	}
	// Building the query calls the scope, which shows what that reads.
	err = view.Records(f.caller.db).DB().Error
	return view, others, cmp.Or(others.Err(), err)
}

// Suggest returns the first of the Pickable records that match a search. The picker of Attach leaves out those that are
// attached already. They can still be submitted, since someone else may attach one while the form is open.
func (f *Form) Suggest(pickable *catalog.View, search string, limit int) ([]any, error) {
	if f.Action.Work.Joins {
		pickable = f.Unattached()
	}
	return f.caller.Records(pickable).Suggest(search, limit)
}

// Uploaded describes a file that the caller has uploaded for the form, or that the retried run had.
func (f *Form) Uploaded(field *forms.Field, id string) (file forms.FileInfo, found bool, err error) {
	return f.opened.Env.File(f.caller.ctx, field, id)
}

// Rebase moves an edit that met a conflict onto the record as it is now, and returns the conflict with the inputs that it concerns.
// The conflict is nil if the record has not changed since the form opened.
func (f *Form) Rebase(values forms.Values) (forms.Values, *fault.Error) {
	return f.opened.Rebase(values)
}
