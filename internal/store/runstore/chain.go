package runstore

import (
	"slices"
	"time"

	"gorm.io/gorm"
	"gorm.io/gorm/clause"

	"github.com/rundesk/rundesk/internal/declared/kinds"
	"github.com/rundesk/rundesk/models"
)

// Chain is a run with all that has followed from it. Every link is a retry_of: a retry's leads to the run that
// it retried, the first undo's to the first run, and a further undo's to the undo before it.
type Chain struct {
	// Runs are the first run and its retries, oldest first. No two have changed the same target.
	Runs []*models.Run
	// Undos are the undos of those, and their retries, oldest first. No two have put back the same target.
	Undos []*models.Run
	// Requests are the retries and undos that wait for approval, or to be called.
	Requests []*models.Approval
}

// firstRunID is a subquery of the id of the first run in the chain that has a run in it.
func firstRunID(runID string) clause.Expr {
	return gorm.Expr(`
		WITH RECURSIVE earlier AS (
			SELECT id, retry_of FROM rundesk.runs WHERE id = ?
			UNION ALL SELECT runs.id, runs.retry_of FROM rundesk.runs JOIN earlier ON runs.id = earlier.retry_of
		) SELECT id FROM earlier WHERE retry_of IS NULL`, runID)
}

// chainIDs is an array of the ids of all the runs in that chain.
func chainIDs(runID string) clause.Expr {
	return gorm.Expr(`ARRAY(
		WITH RECURSIVE chain AS (
			(?) UNION ALL SELECT runs.id FROM rundesk.runs JOIN chain ON runs.retry_of = chain.id
		) SELECT id FROM chain)`, firstRunID(runID))
}

// LockChain makes every other retry or undo in a run's chain wait until tx ends, and then returns the chain.
func LockChain(tx *gorm.DB, runID string) (*Chain, error) {
	err := tx.Exec("SELECT "+knowsSchema+", pg_advisory_xact_lock(hashtextextended('rundesk retry ' || (?), 0))", firstRunID(runID)).Error
	if err != nil {
		return nil, err
	}
	return ChainOf(tx, runID)
}

// ChainOf returns the chain that a run is in, wherever it stands in that.
func ChainOf(db *gorm.DB, runID string) (*Chain, error) {
	// The requests first: one that is called in between then shows as its run, and is not missed.
	chain := &Chain{}
	err := db.Omit("input", "secrets").Where("retry_of = ANY(?) AND closed_at IS NULL AND expires_at > clock_timestamp()", chainIDs(runID)).
		Order("created_at").Find(&chain.Requests).Error
	if err != nil {
		return nil, err
	}
	var runs []*models.Run
	err = db.Omit(detailColumns...).Where("id = ANY(?)", chainIDs(runID)).Order("retry_of IS NOT NULL, created_at").Find(&runs).Error
	if err != nil {
		return nil, err
	}
	for _, run := range runs {
		if run.UndoOf != nil || kinds.Of(run.Kind).IsUndo {
			chain.Undos = append(chain.Undos, run)
		} else {
			chain.Runs = append(chain.Runs, run)
		}
	}
	if len(runs) == 0 {
		return nil, ErrNoRun
	}
	return chain, nil
}

// Changed is how many targets the runs have changed.
func (c *Chain) Changed() (changed int64) {
	for _, run := range c.Runs {
		changed += run.Changed
	}
	return changed
}

// PutBack is how many of those the undos have put back.
func (c *Chain) PutBack() (putBack int64) {
	for _, undo := range c.Undos {
		putBack += undo.Succeeded
	}
	return putBack
}

// Undoable returns the runs that have changes, and whose time to undo has not passed.
func (c *Chain) Undoable() []*models.Run {
	return slices.DeleteFunc(slices.Clone(c.Runs), func(run *models.Run) bool {
		until := run.UndoUntil()
		return until == nil || time.Until(*until) < 0
	})
}

// KeepsRows is false from when the rows that the chain has journaled are due to be deleted.
func (c *Chain) KeepsRows() bool {
	return len(c.Requests) > 0 || len(c.Undoable()) > 0 || slices.ContainsFunc(slices.Concat(c.Runs, c.Undos), (*models.Run).Active)
}

// ActiveUndo returns the undo that has yet to end, or nil.
func (c *Chain) ActiveUndo() *models.Run {
	if i := slices.IndexFunc(c.Undos, (*models.Run).Active); i >= 0 {
		return c.Undos[i]
	}
	return nil
}

// LastLink returns the id of the run that a further undo is linked to.
func (c *Chain) LastLink() string {
	all := slices.Concat(c.Runs[:min(1, len(c.Runs))], c.Undos)
	return all[len(all)-1].ID
}

// UndoRequest returns the open request for an undo, or nil.
func (c *Chain) UndoRequest() *models.Approval {
	if i := slices.IndexFunc(c.Requests, func(a *models.Approval) bool { return a.UndoOf != nil }); i >= 0 {
		return c.Requests[i]
	}
	return nil
}
