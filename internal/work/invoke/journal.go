package invoke

import (
	"cmp"

	"github.com/rundesk/rundesk/internal/declared/catalog"
	"github.com/rundesk/rundesk/internal/postgres/constraint"
	"github.com/rundesk/rundesk/internal/postgres/database"
	"github.com/rundesk/rundesk/internal/store/journal"
	"github.com/rundesk/rundesk/internal/text/fault"
)

// InlineTargets returns the targets of inline work on some keys. A resource action has one, so that it can be undone.
func InlineTargets(keys []string) []journal.Target {
	if len(keys) == 0 {
		return []journal.Target{{Key: "1"}}
	}
	targets := make([]journal.Target, len(keys))
	for i, key := range keys {
		targets[i] = journal.Target{Position: int64(i), Key: key}
	}
	return targets
}

// RecordInline journals call, which does inline work in tx with env, and returns what that wrote.
// Work that goes through its records one by one says so, and each then has a unit of its own.
func RecordInline(tx *database.Tx, declared *journal.Declared, env *catalog.Env, targets []journal.Target, call func() error) ([]journal.Unit, error) {
	recorder, err := journal.Begin(tx.DB, declared)
	if err != nil {
		return nil, err
	}
	if err := recorder.Call(targets...); err != nil {
		return nil, err
	}
	// It comes back through the work, and must not be taken for the work's own failure.
	var recordErr error
	env.OnRecord = func(index int) error {
		recordErr = recorder.Call(targets[index])
		return recordErr
	}
	if err := call(); err != nil {
		return nil, cmp.Or(recordErr, err)
	}
	if err := recorder.EndCalls(); err != nil {
		return nil, err
	}
	if err := tx.CheckDeferred(); err != nil {
		if database.Transient(err) || database.SQLState(err) == database.Cancelled {
			return nil, err
		}
		return nil, fault.Detach(constraint.Explain(tx.WorkDB, err))
	}
	return recorder.Collect(nil)
}
