package dispatch

import (
	"context"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/google/uuid"
	"gorm.io/gorm"

	"github.com/rundesk/rundesk/internal/declared/access"
	"github.com/rundesk/rundesk/internal/store/runstore"
	"github.com/rundesk/rundesk/internal/text/fault"
	"github.com/rundesk/rundesk/internal/text/message"
	"github.com/rundesk/rundesk/internal/text/storable"
	"github.com/rundesk/rundesk/models"
)

const notChanged = "include %s, which this run did not change"

// Choose narrows an undo to some of the targets that were changed.
func (r *Retry) Choose(grant *access.Grant, keys []string) error {
	switch {
	case len(keys) == 0:
		return fault.New(fault.Invalid, "No %s are chosen. Choose at least one, or undo the whole run.", message.Label(r.Of.Nouns))
	case len(keys) > MaxTicked:
		return fault.New(fault.TooLarge, "At most %s %s can be chosen for one undo.", message.Number(MaxTicked), message.Label(r.Of.Nouns))
	}
	parse := func(key string) (string, bool) { return key, storable.Valid(key) }
	if grant.Action.Work.Traits().TargetsAreRecords {
		parse = grant.Resource.Table.ParseKey
	}
	var chosen, malformed []string
	for _, given := range keys {
		if key, ok := parse(given); ok {
			chosen = append(chosen, key)
		} else {
			malformed = append(malformed, given)
		}
	}
	if len(malformed) > 0 {
		return errAtTargets(message.New(notChanged, nameKeys(malformed)))
	}
	r.chosen = slices.Compact(slices.Sorted(slices.Values(chosen)))
	return nil
}

func errAtTargets(problem message.Text) error {
	return fault.AtField(fault.Invalid, TargetsField, problem)
}

// nameKeys lists the first few of some keys, and counts the rest.
func nameKeys(keys []string) message.Text {
	const named, longest = 10, 100
	slices.Sort(keys)
	names := make([]string, min(len(keys), named))
	for i := range names {
		names[i] = strconv.Quote(storable.Clean(keys[i], longest))
	}
	listed := message.Literal(strings.Join(names, ", "))
	if len(keys) <= named {
		return listed
	}
	return message.New("%s and %s more", listed, message.Number(len(keys)-named))
}

// freezeChanges stores the targets that an undo is to put back as a selection, and returns its id.
// The actor's scope does not narrow it: the undo checks each record, and lists those that it leaves.
func (d *Dispatcher) freezeChanges(ctx context.Context, grant *access.Grant, retry *Retry) (string, error) {
	if err := d.CheckAsyncEnabled(grant); err != nil {
		return "", err
	}
	if err := retry.checkUndo(d.DB.WithContext(ctx)); err != nil {
		return "", err
	}
	selection := &runstore.Selection{ID: uuid.NewString(), Subject: selectionSubject(grant, retry), Ticked: retry.chosen != nil}
	return selection.ID, d.slowPool().WithContext(ctx).Transaction(func(tx *gorm.DB) error {
		// Read after the transaction has begun, so that whatever ends later is seen to have ended since the freeze.
		chain, err := runstore.ChainOf(tx, retry.Of.ID)
		if err != nil {
			return err
		}
		if err := checkConflict(chain, true, time.Time{}); err != nil {
			return err
		}
		targets := runstore.UndoTargets{Chain: chain, Runs: chain.Undoable(), Keys: retry.chosen}
		if retry.Scope != models.RetryUndo {
			targets.Runs, targets.LeftBy = chain.Runs, retry.Of
		}
		areRecords := grant.Action.Work.Traits().TargetsAreRecords
		if selection.Total, err = runstore.PackChanged(tx, selection.ID, targets, areRecords && grant.Resource.Table.IntegerKeys()); err != nil {
			return err
		}
		if selection.Total < int64(len(targets.Keys)) {
			return errChosenInVain(tx, targets)
		}
		if selection.Total == 0 {
			return fault.New(fault.Conflict, "Nothing is left to put back.")
		}
		if areRecords {
			if err := addSamples(tx, grant, selection); err != nil {
				return err
			}
		}
		selection.Asked, selection.DescriptionText = selection.Total, describeUndo(targets)
		return runstore.SaveSelection(tx, selection)
	})
}

// errChosenInVain names the chosen keys that have nothing to put back, and says why.
func errChosenInVain(db *gorm.DB, targets runstore.UndoTargets) error {
	unchanged, err := runstore.NotChanged(db, targets.Chain.Runs, targets.Keys)
	if err != nil {
		return err
	}
	if len(unchanged) > 0 {
		return errAtTargets(message.New(notChanged, nameKeys(unchanged)))
	}
	putBack, err := targets.Chain.PutBackBy(db, targets.Keys)
	if err != nil {
		return err
	}
	if len(putBack) > 0 {
		return errAtTargets(message.New("include %s, which an undo has already put back", nameKeys(slices.Collect(maps.Keys(putBack)))))
	}
	tooOld, err := runstore.NotChanged(db, targets.Runs, targets.Keys)
	if err != nil {
		return err
	}
	return errAtTargets(message.New("include %s, for which the time to undo has passed", nameKeys(tooOld)))
}

// addSamples names the first of an undo's records, of those that are there and in scope.
func addSamples(tx *gorm.DB, grant *access.Grant, selection *runstore.Selection) error {
	keys, err := (&runstore.KeyReader{SelectionID: selection.ID}).From(tx, 0, maxSamples)
	if err != nil {
		return err
	}
	found, err := grant.Records(tx).Load(keys)
	for _, key := range keys {
		if record, ok := found[key]; ok {
			selection.Samples = append(selection.Samples, runstore.ListedRecord{Key: key, Title: grant.Resource.Title(record)})
		}
	}
	return err
}

func describeUndo(targets runstore.UndoTargets) message.Text {
	switch {
	case targets.Keys != nil:
		return message.New("Chosen from what an earlier run changed")
	case targets.LeftBy != nil || targets.Chain.PutBack() > 0:
		return message.New("What an earlier undo did not put back")
	case len(targets.Chain.Runs) > 1:
		return message.New("What an earlier run and its retries changed")
	}
	return message.New("What an earlier run changed")
}
