package dispatch

import (
	"context"
	"encoding/json"
	"slices"

	"gorm.io/gorm"

	"github.com/rundesk/rundesk/internal/declared/access"
	"github.com/rundesk/rundesk/internal/declared/catalog"
	"github.com/rundesk/rundesk/internal/declared/kinds"
	"github.com/rundesk/rundesk/internal/input/forms"
	"github.com/rundesk/rundesk/internal/store/runstore"
	"github.com/rundesk/rundesk/internal/text/fault"
	"github.com/rundesk/rundesk/internal/text/message"
	"github.com/rundesk/rundesk/internal/work/invoke"
	"github.com/rundesk/rundesk/internal/work/runinput"
	"github.com/rundesk/rundesk/models"
)

// An undo is a retry whose scope is what a run and its retries have changed, less what earlier undos
// have put back. The retry of an undo takes, of that, the records that it did not put back.

// isUndo reports whether the follow-up puts changes back: it is an undo, or the retry of one.
func (r *Retry) isUndo() bool { return r.Scope == models.RetryUndo || kinds.Of(r.Of.Kind).IsUndo }

// undoneRunID returns the run whose changes are taken back, or "" if it is no longer stored.
func (r *Retry) undoneRunID() string {
	switch {
	case r.Scope == models.RetryUndo:
		return r.Of.ID
	case r.Of.UndoOf != nil:
		return *r.Of.UndoOf
	}
	return ""
}

// newUndo returns the undo of the chain that a run is in, or says why there can be none.
func newUndo(db *gorm.DB, actor catalog.Actor, run *models.Run, chain *runstore.Chain) (*Retry, error) {
	undoable := func(run *models.Run) bool { return run.UndoForMs > 0 }
	unknown := func(run *models.Run) bool { return !kinds.Of(run.Kind).Known }
	switch {
	case kinds.Of(run.Kind).IsUndo:
		return nil, fault.New(fault.Conflict, "An undo cannot be undone. Run the action again instead.")
	case slices.ContainsFunc(slices.Concat(chain.Runs, chain.Undos), unknown):
		return nil, fault.New(fault.Conflict, "This run was made by a later release, so it cannot be undone by this one.")
	case !slices.ContainsFunc(chain.Runs, undoable):
		return nil, fault.New(fault.Conflict, "This run's action is not one that can be undone.")
	case run.Active():
		return nil, fault.New(fault.Conflict, "This run has not ended yet. Cancel it, or wait, and then undo it.")
	case chain.Changed() == 0 && slices.ContainsFunc(chain.Runs, (*models.Run).Active):
		return nil, errRetryActive
	case chain.Changed() == 0:
		return nil, fault.New(fault.Conflict, "This run changed nothing, so there is nothing to undo.")
	case !actor.Admin && actor.ID != chain.Runs[0].InitiatorID:
		return nil, fault.New(fault.Forbidden, "This run is a retry of someone else's, and the two are undone together. Only they, or an admin, can do that.")
	}
	first, err := runstore.Get(db, chain.Runs[0].ID)
	return &Retry{Of: first, Scope: models.RetryUndo, chain: chain}, err
}

// checkUndo refuses an undo whose run is gone, or whose time has passed. It comes after the
// check for a repeat, which still leads to the earlier undo.
func (r *Retry) checkUndo(db *gorm.DB) error {
	chain, err := runstore.ChainOf(db, r.Of.ID)
	switch {
	case err != nil:
		return err
	case r.undoneRunID() == "":
		return fault.New(fault.Conflict, "The run that this was to undo is no longer stored.")
	case TooLate(chain, r.Of):
		return fault.New(fault.Conflict, "The time to undo this run has passed.")
	}
	return nil
}

// TooLate reports whether the time has passed to undo a run or, if it is an undo, to retry it. The undo
// of an Edit can be retried for as long as it is kept, but a journal is deleted when its time ends.
func TooLate(chain *runstore.Chain, run *models.Run) bool {
	if traits := kinds.Of(run.Kind); traits.IsUndo && !traits.Journaled {
		return false
	}
	return len(chain.Undoable()) == 0 && !slices.ContainsFunc(chain.Runs, (*models.Run).Active)
}

// changedRuns returns, whole, the runs of the chain that have changed something.
func (r *Retry) changedRuns(db *gorm.DB) (runs []*models.Run, err error) {
	for _, listed := range r.chain.Runs {
		if listed.Changed == 0 {
			continue
		}
		run, err := runstore.Get(db, listed.ID)
		if err != nil {
			return nil, err
		}
		runs = append(runs, run)
	}
	return runs, nil
}

// Notes say what an undo's form should: that it takes several runs, or cannot take them all. A retry's says what it reverses.
func (r *Retry) Notes() []message.Text {
	if r.Scope != models.RetryUndo {
		return r.restartNotes()
	}
	var notes []message.Text
	if retries := len(r.chain.Runs) - 1; retries > 0 {
		notes = append(notes, message.Plural(retries,
			"The run has had %s retry. They are undone together, the newest change first.",
			"The run has had %s retries. They are undone together, the newest change first.", message.Number(retries)))
	}
	tooOld := r.chain.Changed()
	for _, run := range r.chain.Undoable() {
		tooOld -= run.Changed
	}
	if tooOld > 0 {
		notes = append(notes, message.New("The time to undo has passed for the earlier changes, to %s. This undo does not take those.",
			message.Count(tooOld, r.Of.Noun, r.Of.Nouns)))
	}
	return notes
}

// undoneForm returns inputs of the runs that are being undone, so that a rule about inputs gates
// the undo as it did them. A retry may have had its own, and those that need approval are preferred.
func (d *Dispatcher) undoneForm(ctx context.Context, s *submission) (form any, err error) {
	runs, err := s.Retry.changedRuns(d.DB.WithContext(ctx))
	if err != nil {
		return nil, err
	}
	for _, run := range runs {
		if form, err = d.formOf(run); err != nil {
			return nil, err
		}
		if _, byInput := s.grant.NeedsApproval(0, form); byInput {
			break
		}
	}
	return form, nil
}

// formOf returns a finished run's input struct, or access.UnknownForm if that can no longer be built.
func (d *Dispatcher) formOf(run *models.Run) (any, error) {
	var shown []forms.Shown
	if err := json.Unmarshal(run.ShownInput, &shown); err != nil {
		return nil, err
	}
	input, err := runinput.Of(run)
	if err != nil || slices.ContainsFunc(shown, func(s forms.Shown) bool { return s.Secret || len(s.Files) > 0 }) {
		return access.UnknownForm{}, err
	}
	form, err := invoke.FormValue(d.Storage, d.Access.Action(access.SubjectOf(run)), input, nil)
	if err != nil {
		return access.UnknownForm{}, nil //nolint:nilerr // The form has changed since.
	}
	return form, nil
}

// These nouns are stored with a run, and translated when it is shown. The calls list them as phrases.
var _ = []message.Text{message.Count(0, "row", "rows"), message.Count(0, "change", "changes"), message.Label("row"), message.Label("change")}

// UndoNouns returns what the targets of an undo are called: records, the rows of a file, or the one change of a resource action.
func (r *Retry) UndoNouns(grant *access.Grant) (noun, nouns string) {
	retried := kinds.Of(r.Of.Kind)
	switch {
	case grant.Action.Work.Traits().TargetsAreRecords:
		return grant.Resource.Noun, grant.Resource.Nouns
	case retried.TargetsAreRows || retried.IsUndo:
		return r.Of.Noun, r.Of.Nouns
	}
	return "change", "changes"
}
