package engine

import (
	"context"
	"fmt"
	"time"

	"github.com/rundesk/rundesk/internal/postgres/database"
	"github.com/rundesk/rundesk/internal/store/journal"
)

// triggerPatience is how long Migrate keeps trying for the lock of one table.
const triggerPatience = time.Minute

// syncTriggers puts the journal's trigger on each table that undoable work writes, and takes it off all others.
func (e *Engine) syncTriggers(ctx context.Context) error {
	db := e.Pools.Migrations.WithContext(ctx)
	changes, err := journal.Triggers(db, e.Dispatcher.Access.Catalog.Journaled(), false)
	if err != nil {
		return fmt.Errorf("find the tables that undoable work writes: %w", err)
	}
	var added, removed []string
	for _, change := range changes {
		const forbidden = "42501"
		err := change.Apply(ctx, db, triggerPatience)
		switch {
		case err == nil && change.Removes:
			removed = append(removed, change.Table)
		case err == nil:
			added = append(added, change.Table)
		// A team may keep that privilege for its own migrations, and a trigger that is not needed does no harm.
		case database.SQLState(err) == forbidden, change.Removes && ctx.Err() == nil:
			e.options.Log.Warn("could not change the journal's trigger; have the table's owner run the SQL that the command triggers prints",
				"table", change.Table, "error", err)
		default:
			return fmt.Errorf("put the journal's trigger on %s: %w", change.Table, err)
		}
	}
	// These are the application's own tables, so whoever migrates should hear of it.
	if len(added) > 0 {
		e.options.Log.Info("added the trigger that undo needs", "tables", added)
	}
	if len(removed) > 0 {
		e.options.Log.Info("removed the trigger that undo no longer needs", "tables", removed)
	}
	return nil
}

// TriggerSQL returns the statements that install every trigger that is needed, and remove those that are not.
func (e *Engine) TriggerSQL(ctx context.Context) ([]string, error) {
	changes, err := journal.Triggers(e.Pools.Pages.WithContext(ctx), e.Dispatcher.Access.Catalog.Journaled(), true)
	statements := make([]string, len(changes))
	for i, change := range changes {
		statements[i] = change.SQL + ";"
	}
	return statements, err
}
