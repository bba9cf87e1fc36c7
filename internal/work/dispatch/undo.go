package dispatch

import (
	"context"
	"encoding/json"
	"slices"
	"time"

	"github.com/google/uuid"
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

// An undo is a retry whose scope is what a run has changed. The retry of an undo takes the records that it did not put back.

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

// checkUndo refuses an undo whose run is gone, or whose time has passed. It comes after the
// check for a repeat, which still leads to the earlier undo.
func (r *Retry) checkUndo() error {
	switch {
	case r.undoneRunID() == "":
		return fault.New(fault.Conflict, "The run that this was to undo is no longer stored.")
	case r.Scope == models.RetryUndo && time.Until(*r.Of.UndoUntil()) < 0:
		return fault.New(fault.Conflict, "The time to undo this run has passed.")
	}
	return nil
}

// errNothingToUndo says why a run cannot be undone.
func errNothingToUndo(run *models.Run) error {
	switch {
	case kinds.Of(run.Kind).IsUndo:
		return fault.New(fault.Conflict, "An undo cannot be undone. Run the action again instead.")
	case run.UndoForMs == 0:
		return fault.New(fault.Conflict, "This run's action is not one that can be undone.")
	case run.Active():
		return fault.New(fault.Conflict, "This run has not ended yet. Cancel it, or wait, and then undo it.")
	}
	return fault.New(fault.Conflict, "This run changed nothing, so there is nothing to undo.")
}

// freezeChanges stores the records that a run has changed as a selection, and returns its id.
// The actor's scope does not narrow it: the undo checks each record, and lists those that it leaves.
func (d *Dispatcher) freezeChanges(ctx context.Context, grant *access.Grant, retry *Retry) (string, error) {
	if err := d.CheckAsyncEnabled(grant); err != nil {
		return "", err
	}
	if err := retry.checkUndo(); err != nil {
		return "", err
	}
	selection := &runstore.Selection{ID: uuid.NewString(), Subject: selectionSubject(grant, retry), DescriptionText: message.New("What an earlier run changed")}
	var unfinished *models.Run
	if retry.Scope != models.RetryUndo {
		unfinished = retry.Of
		selection.DescriptionText = message.New("What an earlier undo did not put back")
	}
	return selection.ID, d.slowPool().WithContext(ctx).Transaction(func(tx *gorm.DB) (err error) {
		resource := grant.Resource
		if selection.Total, err = runstore.PackChanged(tx, selection.ID, retry.undoneRunID(), unfinished, resource.Table.IntegerKeys()); err != nil {
			return err
		}
		keys, err := (&runstore.KeyReader{SelectionID: selection.ID}).From(tx, 0, maxSamples)
		if err != nil {
			return err
		}
		found, err := grant.Records(tx).Load(keys)
		if err != nil {
			return err
		}
		for _, key := range keys {
			if record, ok := found[key]; ok {
				selection.Samples = append(selection.Samples, runstore.ListedRecord{Key: key, Title: resource.Title(record)})
			}
		}
		selection.Asked = selection.Total
		return runstore.SaveSelection(tx, selection)
	})
}

// undoneForm returns the inputs of the run that is being undone, so that a rule about inputs gates the undo as it did the run.
func (d *Dispatcher) undoneForm(ctx context.Context, s *submission) (any, error) {
	run, err := runstore.Get(d.DB.WithContext(ctx), s.Retry.undoneRunID())
	if err != nil {
		return nil, err
	}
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

// undoNouns returns what the targets of an undo are called: records, the rows of a file, or the one change of a resource action.
func (r *Retry) undoNouns(work *catalog.Work, resource *catalog.Resource) (noun, nouns string) {
	retried := kinds.Of(r.Of.Kind)
	switch {
	case work.Traits().TargetsAreRecords:
		return resource.Noun, resource.Nouns
	case retried.TargetsAreRows || retried.IsUndo:
		return r.Of.Noun, r.Of.Nouns
	}
	return "change", "changes"
}
