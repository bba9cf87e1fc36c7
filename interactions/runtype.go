package interactions

import (
	"context"

	"github.com/rundesk/rundesk/internal/declared/catalog"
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
// It takes the options [OnFailure], [Lanes], [MaxChunk], [Previewable], [Undoable], [Queue], [Timeout] and [StallAfter].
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
// PerRecord, and the function must act only through r.DB.
//
// It takes the options [OnFailure], [Lanes], [MaxChunk], [Previewable], [Undoable], [Queue], [Timeout] and [StallAfter].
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
// It takes the options [OnFailure], [Idempotent], [Concurrency], [RateLimit],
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
