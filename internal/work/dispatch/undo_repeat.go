package dispatch

import (
	"slices"

	"gorm.io/gorm"

	"github.com/rundesk/rundesk/internal/store/runstore"
	"github.com/rundesk/rundesk/models"
)

// A run may have many undos, one after another. A request repeats an earlier one if it comes from
// the same form, or if all that it asks for is being put back or has been.

// repeatedUndo returns the undo, or the request for one, that a request repeats. token is "" before its form is open.
func (r *Retry) repeatedUndo(db *gorm.DB, actorID, token string) (made runstore.Created, err error) {
	if token != "" {
		made, err = runstore.FindDuplicate(db, &models.Request{InitiatorID: actorID, Token: token})
		if err != nil || made.Request() != nil {
			return made, err
		}
		// A form for chosen records has its keys only in its selection.
		if frozen, err := runstore.FreezingOf(db, &token); err != nil || frozen.Ticked && r.chosen == nil {
			return made, err
		}
	}
	chain, err := runstore.ChainOf(db, r.Of.ID)
	if err != nil {
		return made, err
	}
	if made.Run = chain.ActiveUndo(); made.Run == nil {
		made.Approval = chain.UndoRequest()
	}
	if open := made.Request(); open != nil {
		covered, err := r.isCoveredBy(db, open)
		if err != nil || !covered {
			return runstore.Created{}, err
		}
		return made, nil
	}
	made.Run, err = r.finishedBy(db, chain)
	return made, err
}

// isCoveredBy reports whether an undo that has not ended takes all that this one asks for.
func (r *Retry) isCoveredBy(db *gorm.DB, open *models.Request) (bool, error) {
	if r.chosen != nil {
		return runstore.Selects(db, open.SelectionID, r.chosen)
	}
	frozen, err := runstore.FreezingOf(db, open.SelectionID)
	return !frozen.Ticked, err
}

// finishedBy returns the first undo that put back some of what this one asks for, if all of that has been.
func (r *Retry) finishedBy(db *gorm.DB, chain *runstore.Chain) (*models.Run, error) {
	didPart := func(undo *models.Run) bool { return undo.Succeeded > 0 }
	finished := chain.PutBack() >= chain.Changed()
	if r.chosen != nil {
		by, err := chain.PutBackBy(db, r.chosen)
		if err != nil {
			return nil, err
		}
		undoIDs := map[string]bool{}
		for _, id := range by {
			undoIDs[id] = true
		}
		finished, didPart = len(by) == len(r.chosen), func(undo *models.Run) bool { return undoIDs[undo.ID] }
	}
	if i := slices.IndexFunc(chain.Undos, didPart); finished && i >= 0 {
		return chain.Undos[i], nil
	}
	return nil, nil
}
