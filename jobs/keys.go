package jobs

import (
	"context"

	"gorm.io/gorm"

	"github.com/rundesk/rundesk/internal/declared/access"
	"github.com/rundesk/rundesk/internal/declared/catalog"
	"github.com/rundesk/rundesk/internal/postgres/database"
	"github.com/rundesk/rundesk/internal/store/records"
	"github.com/rundesk/rundesk/internal/store/runstore"
)

// keySource gives InSQL work its targets. It locks the rows of each chunk, and resolves the scope and WhenSQL to keys.
type keySource struct {
	*execution
	table   *records.Table
	targets runstore.KeyReader
}

// openKeys opens a run's selection for InSQL work. It does the precheck.
func (e *execution) openKeys(ctx context.Context) (source, error) {
	run := e.claim.Run
	s := &keySource{
		execution: e, targets: runstore.KeyReader{SelectionID: *run.SelectionID},
		table: e.worker.config.Access.Catalog.Portal(run.Portal).Resource(run.Resource).Table,
	}
	return s, e.precheck(ctx, &s.targets)
}

func (s *keySource) next(ctx context.Context, tx *database.Tx, from int64, plan chunkPlan) (chunk, error) {
	wanted, err := s.targets.Span(tx.DB, from, plan.limit)
	if err != nil {
		return chunk{}, err
	}
	keys, err := s.lock(tx, s.table, wanted, plan)
	if err != nil {
		return chunk{}, err
	}
	// In new statements, so that they see whatever committed while the lock was awaited.
	grant, err := s.authorize(ctx, tx.DB)
	if err != nil {
		return chunk{}, err
	}
	env, err := s.newEnv(ctx, grant, tx.WorkDB)
	if err != nil {
		return chunk{}, err
	}
	var permitted *access.Permitted
	if plan.together {
		if permitted, err = grant.Resolve(tx.DB, keys); err != nil {
			return chunk{}, err
		}
	}
	var gathered []string
	targets := make([]target, len(keys))
	for i, key := range keys {
		targets[i] = target{
			key: key,
			check: func() (_ *runstore.Failure, err error) {
				// One by one, the work on a target may change what is permitted of the next.
				if !plan.together {
					if permitted, err = grant.Resolve(tx.DB, keys[i:i+1]); err != nil {
						return nil, err
					}
				}
				return s.checkKey(permitted, from+int64(i), key), nil
			},
			work: func() error {
				gathered = append(gathered, key)
				return nil
			},
		}
	}
	flush := func() error {
		env.Batch = &catalog.Batch{Table: s.table, Keys: gathered, Rows: permitted.Eligible}
		env.Batch.Versions = func() ([]any, error) { return s.versions(tx, grant, env.Batch) }
		gathered = nil
		_, err := s.action.Work.Whole(tx.Context(), env, nil)
		return err
	}
	return chunk{targets: targets, flush: flush, batch: func() *catalog.Batch { return env.Batch }, cutShort: len(keys) < len(wanted)}, nil
}

// versions loads a batch's records as they are committed, and as tx has them now.
func (s *keySource) versions(tx *database.Tx, grant *access.Grant, batch *catalog.Batch) ([]any, error) {
	committed, err := grant.Records(s.worker.config.Pools.Side.WithContext(tx.Context())).LoadAll(batch.Keys)
	return append(committed.Records(), batch.Written(tx.DB)...), err
}

func (*keySource) finish(*database.Tx, *runstore.Step) error { return nil }

func (*keySource) seek(context.Context, func(*gorm.DB) (int64, error)) error { return nil }

func (*keySource) close() {}
