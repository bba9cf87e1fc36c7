package interactions

import (
	"context"
	"errors"

	"gorm.io/gorm"

	"github.com/rundesk/rundesk/internal/declared/catalog"
	"github.com/rundesk/rundesk/internal/postgres/database"
	"github.com/rundesk/rundesk/models"
)

// RunType is background work on records of T, with the input In. Its name is
// stored with each run and looked up by the worker, so keep it stable. A
// worker that does not know the name leaves the run for one that does.
type RunType[T, In any] struct {
	work *catalog.Work
}

// PerRecord declares work on one record at a time. Whatever it does through
// r.DB takes effect exactly once for each record, through any crash.
//
// The record is locked, and was read and authorized in r.DB's transaction,
// which other records share. When one of them fails or the transaction is
// lost, it is rolled back and the function is called again. So the function
// must act only through r.DB: mail and HTTP calls belong in [External].
//
// The records of a chunk are read together. If the work turns out to write to other records of their table, or twice to
// its own, the chunk is done again with each record read just before its turn. Work that writes only to another target,
// and not to its own, can still leave that one's copy stale: give it MaxChunk(1).
//
// A chunk gives way, and ctx ends, once it has waited 200 ms in all for locks, or has been open for 400 ms while
// someone waits for it. A single record may wait until someone has waited 600 ms for it. Past 32 savepoints, a
// [Transactional] run leaves out those of r.DB.Transaction, and starts again if one was needed.
//
// It takes the options [OnFailure], [PauseOnFailures], [Lanes], [MaxChunk], [Previewable], [Undoable], [Queue], [Timeout] and [StallAfter].
func PerRecord[T, In any](name string, work func(ctx context.Context, r *Run[In], record *T) error, options ...Option) RunType[T, In] {
	if work == nil {
		return RunType[T, In]{}
	}
	erased := newWork(models.PerRecord, name, work, options)
	erased.Each = func(ctx context.Context, env *catalog.Env, record any, _ string) error {
		return work(ctx, newRun[In](env), record.(*T))
	}
	return RunType[T, In]{erased}
}

// PerBatch is [PerRecord] for work that can do many records in one statement.
// It is handed from 1 to 1,000 of them, locked, authorized and in key order.
//
// If it fails, its writes are rolled back, and it is called with fewer records
// until the ones at fault are alone. So a failure is one record's, as with
// PerRecord, and the function must act only through r.DB. [FailRecord] is quicker.
//
// It takes the options [OnFailure], [PauseOnFailures], [Lanes], [MaxChunk], [Previewable], [Undoable], [Queue], [Timeout] and [StallAfter].
func PerBatch[T, In any](name string, work func(ctx context.Context, r *Run[In], records []*T) error, options ...Option) RunType[T, In] {
	if work == nil {
		return RunType[T, In]{}
	}
	erased := newWork(models.PerBatch, name, work, options)
	erased.Whole = func(ctx context.Context, env *catalog.Env, records []any) (catalog.Result, error) {
		return catalog.Result{}, work(ctx, newRun[In](env), typedRecords[T](records))
	}
	return RunType[T, In]{erased}
}

// InSQL is [PerBatch] for work that needs no record in memory, and is the quickest
// kind. It is handed a query of from 1 to 5,000 records, locked and authorized.
//
// The query can be used for any number of statements, and as a subquery. No
// condition chained to it can make it reach another row, and it cannot insert.
// Raw and Exec are not held to it, nor is r.DB.
//
// The action's WhenSQL decides under the lock which records are permitted, so an
// action with When must have WhenSQL too. Name T in the call, as in InSQL[Order].
//
// Update sets UpdatedAt and calls hooks once, on an empty model. Delete is soft if the model is, unless Unscoped. A
// session with NewDB is not held to the records. The query holds them by key, so it still reaches one that an earlier
// statement has moved out of scope, but not one whose key was changed.
//
// It takes the options [OnFailure], [PauseOnFailures], [Lanes], [MaxChunk], [Previewable], [Undoable], [Queue], [Timeout] and [StallAfter].
func InSQL[T, In any](name string, work func(ctx context.Context, r *Run[In], records *gorm.DB) error, options ...Option) RunType[T, In] {
	if work == nil {
		return RunType[T, In]{}
	}
	erased := newWork(models.InSQL, name, work, options)
	erased.Whole = func(ctx context.Context, env *catalog.Env, _ []any) (catalog.Result, error) {
		r := newRun[In](env)
		return catalog.Result{}, work(ctx, r, env.Batch.Query(r.DB))
	}
	return RunType[T, In]{erased}
}

// FailRecord fails one record of [PerBatch] or [InSQL] work, while the others go on.
// The reason is treated as if [PerRecord] work had returned it.
//
// Call it before the work writes anything, and then write nothing for that record.
// The query of InSQL work leaves it out by itself. If it is called later, or the
// record's row is written all the same, the batch is rolled back and done again without it.
//
// It panics, which fails the call, in other work, for a nil reason, and for a record that is not in the batch.
//
// The batch is also done again if the function returns an error as well, or if the row cannot be checked, as in a view.
// What the work writes to other rows for the record is kept if it comes after this call, or from a function in a
// SELECT.
func FailRecord[T, In any](r *Run[In], record *T, reason error) {
	var err error
	switch {
	case r.env.Batch == nil:
		err = errors.New("it is for PerBatch and InSQL work; other work returns its error")
	case reason == nil:
		err = errors.New("it needs a reason")
	default:
		err = r.env.Batch.Fail(record, reason, database.MayHaveWritten(r.env.DB))
	}
	if err != nil {
		panic("interactions.FailRecord: " + err.Error())
	}
}

// External declares work that reaches outside the database for each record,
// such as mail or an HTTP call. It is never repeated silently.
//
// The intent is authorized and committed before each call, and the result
// after it. No transaction is open in between: the record is not locked, and
// each statement through r.DB commits by itself. A call that timed out,
// panicked or was in flight at a crash is reported as uncertain, and is made
// again only if a person asks, or the work is [Idempotent].
//
// idempotencyKey is the same for a record throughout the run and its retries.
//
// It takes the options [OnFailure], [PauseOnFailures], [Idempotent], [Concurrency], [RateLimit],
// [CallTimeout], [Retries], [Queue], [Timeout] and [StallAfter].
func External[T, In any](name string, work func(ctx context.Context, r *Run[In], record *T, idempotencyKey string) error, options ...Option) RunType[T, In] {
	if work == nil {
		return RunType[T, In]{}
	}
	erased := newWork(models.External, name, work, options)
	erased.Each = func(ctx context.Context, env *catalog.Env, record any, idempotencyKey string) error {
		return work(ctx, newRun[In](env), record.(*T), idempotencyKey)
	}
	return RunType[T, In]{erased}
}

// Opaque declares background work with no targets, such as a report. No
// transaction is open: each statement through r.DB commits by itself.
//
// Work that may outlast [StallAfter] must call [Run.Heartbeat]. If its worker
// stops, the run fails as interrupted, unless the work is [Repeatable].
//
// It takes the options [Repeatable], [Queue], [Timeout] and [StallAfter].
func Opaque[In any](name string, work func(ctx context.Context, r *Run[In]) (Result, error), options ...Option) RunType[NoTarget, In] {
	if work == nil {
		return RunType[NoTarget, In]{}
	}
	erased := newWork(models.Opaque, name, work, options)
	erased.Whole = func(ctx context.Context, env *catalog.Env, _ []any) (catalog.Result, error) {
		result, err := work(ctx, newRun[In](env))
		return result.erase(), err
	}
	return RunType[NoTarget, In]{erased}
}
