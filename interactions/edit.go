package interactions

import (
	"context"
	"fmt"

	"github.com/rundesk/rundesk/internal/declared/catalog"
	"github.com/rundesk/rundesk/models"
)

// EditRun is what [Edit] work is handed: a [Run] with no database.
type EditRun[In any] struct {
	// ID is the run's, as in its page's address.
	ID string
	// Input is the submitted form, validated.
	Input In
	// Actor is who started the run, with their tenant, as they are now.
	Actor Actor

	reporter catalog.Reporter
}

// Heartbeat is like [Run.Heartbeat].
func (r *EditRun[In]) Heartbeat(ctx context.Context) error { return r.reporter.Heartbeat(ctx) }

// Logf is like [Run.Logf].
func (r *EditRun[In]) Logf(ctx context.Context, format string, args ...any) error {
	return r.reporter.Log(ctx, fmt.Sprintf(format, args...))
}

// Edit declares work that changes a record in memory. Rundesk finds the columns
// that differ, changes inside pointers, slices, maps and JSON included, and
// writes a chunk of records in one statement, exactly once through any crash.
//
// GORM's hooks do not run, and associations are not saved. The database's own
// triggers and constraints do apply: a violation is that record's failure. A
// changed record's UpdatedAt is kept current. A change to the key is refused.
//
// Every edit has a Preview button. The function is also called for that, and
// again after a rollback, so it must do nothing but change the record.
//
// A record that does not differ is not written. A change to a read-only or generated column, to a field whose type has
// a GormValue method, or to one that the model's hooks would encode, fails the record.
//
// Its preview only reads: PostgreSQL is asked about NOT NULL, checks, unique indexes and foreign keys, and the preview
// says so if the table has triggers. Records that trade unique values may be refused there and accepted in the run. An
// undo cannot reverse a swap that only a deferred constraint allowed, and lists those records.
//
// It takes the options [Undoable], [OnFailure], [PauseOnFailures], [Lanes], [MaxChunk], [Queue], [Timeout] and [StallAfter].
func Edit[T, In any](name string, work func(ctx context.Context, r *EditRun[In], record *T) error, options ...Option) RunType[T, In] {
	if work == nil {
		return RunType[T, In]{}
	}
	erased := newWork(models.Edit, name, work, options)
	erased.Each = func(ctx context.Context, env *catalog.Env, record any, _ string) error {
		return work(ctx, &EditRun[In]{ID: env.RunID, Input: env.Input.(In), Actor: Actor(env.View.Actor), reporter: env.Reporter}, record.(*T))
	}
	return RunType[T, In]{erased}
}
