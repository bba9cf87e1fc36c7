package jobs

import (
	"context"
	"errors"

	"github.com/rundesk/rundesk/internal/postgres/database"
	"github.com/rundesk/rundesk/internal/store/blobs"
	"github.com/rundesk/rundesk/internal/store/runstore"
	"github.com/rundesk/rundesk/internal/work/inline"
)

// workInline does the work of an Execute action whose caller asked for the background.
func (e *execution) workInline(ctx context.Context) error {
	config, run := e.worker.config, e.claim.Run
	call := inline.Call{
		Access: config.Access, Storage: config.Storage, Log: e.log, Run: run, Input: e.input, Reporter: reporter{e},
		FindFile: func(id string) (blobs.File, error) { return config.Storage.OfRun(ctx, run.ID, id) },
	}
	err := e.transact(ctx, e.inlineGivesWay, func(tx *database.Tx) error { return call.Complete(tx.Context(), tx, e.claim) })
	if err == nil || ctx.Err() != nil || database.Transient(err) || errors.Is(err, runstore.ErrLost) || errors.Is(err, errWoundDown) {
		return err
	}
	return ended{call.Ending(err)}
}

func (e *execution) inlineGivesWay(strain database.Strain) bool {
	return inline.Hinders(strain) || e.waitsInVain(strain)
}
