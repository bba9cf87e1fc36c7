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

// recordWork is what one kind of work does with the records of one chunk.
type recordWork struct {
	// read returns the records to check and work on.
	read func(keys []string) (records.ByKey, error)
	each func(position int64, key string, record any) error
	// flush and batch are as in [chunk].
	flush func() error
	batch func() *catalog.Batch
	// finish, if set, is called after the work on the whole chunk.
	finish func(step *runstore.Step) error
}

// recordWorkMaker returns the recordWork of a chunk whose records tx has locked.
type recordWorkMaker func(s *recordSource, tx *database.Tx, grant *access.Grant, env *catalog.Env) (recordWork, error)

// perRecordWork calls the application's function for each record.
func perRecordWork(s *recordSource, tx *database.Tx, grant *access.Grant, env *catalog.Env) (recordWork, error) {
	ctx := tx.Context()
	return recordWork{
		read: func(keys []string) (records.ByKey, error) { return s.inScope(tx, grant).LoadAll(keys) },
		each: func(_ int64, _ string, record any) error { return s.action.Work.Each(ctx, env, record, "") },
	}, nil
}

// perBatchWork gathers records, and calls the application's function with all of them at each flush.
func perBatchWork(s *recordSource, tx *database.Tx, grant *access.Grant, env *catalog.Env) (recordWork, error) {
	ctx := tx.Context()
	gathered := &catalog.Batch{Table: s.table}
	return recordWork{
		read: func(keys []string) (records.ByKey, error) { return s.inScope(tx, grant).LoadAll(keys) },
		each: func(_ int64, key string, record any) error {
			gathered.Keys, gathered.Records = append(gathered.Keys, key), append(gathered.Records, record)
			return nil
		},
		flush: func() error {
			env.Batch, gathered = gathered, &catalog.Batch{Table: s.table}
			_, err := s.action.Work.Whole(ctx, env, env.Batch.Records)
			return err
		},
		batch: func() *catalog.Batch { return env.Batch },
	}, nil
}

// recordSource locks and reads the records of each chunk, all in one query. If the work on one turns
// out to write to another, whose copy is then stale, it reads each just before its work instead.
type recordSource struct {
	*execution
	table    *records.Table
	targets  runstore.KeyReader
	makeWork recordWorkMaker
	// readEach is set once records must be read one by one.
	readEach bool

	// work is the present chunk's. So is watch, which if set tells whether that wrote to records yet to be worked on.
	work  recordWork
	watch *records.WriteWatch
}

// openRecords returns the opener of a run's selection, for one kind of work. It does the precheck.
func openRecords(makeWork recordWorkMaker) sourceOpener {
	return func(e *execution, ctx context.Context) (source, error) {
		run, config := e.claim.Run, e.worker.config
		s := &recordSource{
			execution: e, makeWork: makeWork, targets: runstore.KeyReader{SelectionID: *run.SelectionID},
			table: config.Access.Catalog.Portal(run.Portal).Resource(run.Resource).Table,
		}
		err := e.retryTransient(ctx, func() error {
			watchable, err := s.table.Watchable(config.Pools.Work.WithContext(ctx))
			s.readEach = !watchable
			return err
		})
		if err != nil {
			return nil, err
		}
		return s, e.precheck(ctx, &s.targets)
	}
}

func (s *recordSource) next(ctx context.Context, tx *database.Tx, from int64, plan chunkPlan) (chunk, error) {
	wanted, err := s.targets.From(tx.DB, from, plan.limit)
	if err != nil {
		return chunk{}, err
	}
	keys, err := s.lock(tx, s.table, wanted, plan)
	if err != nil {
		return chunk{}, err
	}
	// In new statements, so that they see whatever committed while the lock was awaited.
	var loaded loadedRecords
	if loaded.grant, err = s.authorize(ctx, tx.DB); err != nil {
		return chunk{}, err
	}
	env, err := s.newEnv(ctx, loaded.grant, tx.WorkDB)
	if err != nil {
		return chunk{}, err
	}
	if s.work, err = s.makeWork(s, tx, loaded.grant, env); err != nil {
		return chunk{}, err
	}
	if loaded.records, err = s.work.read(keys); err != nil {
		return chunk{}, err
	}
	// A watch would also count the writes that a savepoint takes back.
	readAgain := !plan.together && (s.readEach || plan.savepoints)
	s.watch = nil
	if len(keys) > 1 && !readAgain && !plan.together {
		if s.watch, err = s.table.WatchWrites(tx.DB, keys); err != nil {
			return chunk{}, err
		}
	}
	targets := make([]target, len(keys))
	for i, key := range keys {
		position := from + int64(i)
		targets[i] = target{
			key: key,
			check: func() (failure *runstore.Failure, err error) {
				if readAgain && i > 0 {
					if loaded.records, err = s.work.read([]string{key}); err != nil {
						return nil, err
					}
				}
				_, failure = s.checkTarget(loaded, position, key)
				return failure, nil
			},
			work: func() error { return s.work.each(position, key, loaded.records[key][0]) },
		}
	}
	return chunk{targets: targets, flush: s.work.flush, batch: s.work.batch, cutShort: len(keys) < len(wanted)}, nil
}

func (s *recordSource) finish(tx *database.Tx, step *runstore.Step) error {
	if s.watch != nil {
		overlapped, err := s.watch.HasExtraWrites(tx.DB)
		if err != nil {
			return err
		}
		if overlapped {
			s.readEach = true
			return errRedo
		}
	}
	if s.work.finish == nil {
		return nil
	}
	return s.work.finish(step)
}

func (*recordSource) seek(context.Context, func(*gorm.DB) (int64, error)) error { return nil }

func (*recordSource) close() {}

// inScope returns the records that the actor may see. If the scope works values out for them,
// a watch on the table cannot tell when those go stale, so from then on each is read before its work.
func (s *recordSource) inScope(tx *database.Tx, grant *access.Grant) records.Query {
	set := grant.Records(tx.DB)
	s.readEach = s.readEach || set.HasDerivedFields()
	return set
}

// lock returns the keys whose records it has locked: all of them if the plan waits
// for locks, and otherwise those before the first that is locked already, or errLocked.
func (e *execution) lock(tx *database.Tx, table *records.Table, keys []string, plan chunkPlan) ([]string, error) {
	if !plan.waitForLocks {
		free, err := table.LockAvailable(tx.DB, keys)
		if err != nil {
			return nil, err
		}
		if free == 0 {
			return nil, errLocked
		}
		return keys[:free], nil
	}
	if err := tx.LiftTimeout(); err != nil {
		return nil, err
	}
	if len(keys) == 1 {
		e.activity.key.Store(&keys[0])
	}
	e.activity.locking.Store(true)
	defer e.activity.locking.Store(false)
	return keys, table.Lock(tx.DB, keys)
}
