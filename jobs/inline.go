package jobs

import (
	"context"
	"errors"

	"github.com/rundesk/rundesk/internal/postgres/database"
	"github.com/rundesk/rundesk/internal/store/runstore"
	"github.com/rundesk/rundesk/internal/work/invoke"
)

// executeInline does the work of an Execute action whose caller asked for the background.
func (e *execution) executeInline(ctx context.Context) error {
	config := e.worker.config
	inline := invoke.Inline{
		Access: config.Access, Storage: config.Storage, Log: e.log,
		Run: e.claim.Run, Input: e.input, FindFile: e.fileFinder(ctx), Reporter: reporter{e},
	}
	givesWay := func(strain database.LockSample) bool {
		return invoke.BlocksOthers(strain) || e.stuckWhileStopping(strain)
	}
	err := e.transact(ctx, givesWay, func(tx *database.Tx) error { return inline.PerformClaimed(tx.Context(), tx, e.claim) })
	interrupted := ctx.Err() != nil || database.Transient(err) || errors.Is(err, runstore.ErrLost) || errors.Is(err, errStoppedCleanly)
	if err == nil || interrupted {
		return err
	}
	return mustEnd{inline.EndingFor(err)}
}
