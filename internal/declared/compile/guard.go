package compile

import (
	"context"
	"fmt"
	"slices"

	"github.com/rundesk/rundesk/internal/declared/catalog"
	"github.com/rundesk/rundesk/internal/text/fault"
)

// guardWork wraps an application's functions, where the resource needs it, so that every caller of them gets two things:
// a failure that quotes a restricted column is stored without it, and a key with a zero in it still names one row.
func guardWork(r *catalog.Resource, a *catalog.Action) {
	if r.Table == nil || len(r.RestrictedColumns()) == 0 && len(r.Table.KeyNames()) < 2 {
		return
	}
	if when := a.When; when != nil {
		a.When = func(actor catalog.Actor, record any) error {
			return catalog.ConcealIn(when(actor, record), r.RestrictedValues(record))
		}
	}
	if a.Placement == catalog.OnResource {
		return
	}
	if each := a.Work.Each; each != nil {
		a.Work.Each = func(ctx context.Context, env *catalog.Env, record any, idempotencyKey string) error {
			return guardCall(r, env, []any{record}, func(env *catalog.Env) error { return each(ctx, env, record, idempotencyKey) })
		}
	}
	if whole := a.Work.Whole; whole != nil {
		a.Work.Whole = func(ctx context.Context, env *catalog.Env, records []any) (result catalog.Result, err error) {
			err = guardCall(r, env, records, func(env *catalog.Env) (err error) {
				result, err = whole(ctx, env, records)
				return err
			})
			return result, err
		}
	}
}

// guardCall makes one call of work on some records.
func guardCall(r *catalog.Resource, env *catalog.Env, records []any, call func(*catalog.Env) error) error {
	if zeroKeyed := r.Table.WithZeroInKey(records); len(zeroKeyed) > 0 {
		env = new(*env)
		env.ZeroKeyed = zeroKeyed
	}
	// The work may change the records, and quote either value.
	before := r.RestrictedValues(records...)
	err := call(env)
	batch := env.Batch
	if batch == nil {
		batch = &catalog.Batch{}
	}
	if fault.Merge(err) == nil && len(batch.Failed) == 0 || len(r.RestrictedColumns()) == 0 {
		return err
	}
	records = slices.Concat(records, batch.Named)
	if batch.Versions != nil {
		versions, loadErr := batch.Versions()
		if loadErr != nil {
			clear(batch.Failed)
			return fmt.Errorf("read the records, to conceal their restricted values in a failure: %w", loadErr)
		}
		records = append(records, versions...)
	}
	values := slices.Concat(before, r.RestrictedValues(records...))
	for key, reason := range batch.Failed {
		batch.Failed[key] = catalog.ConcealIn(reason, values)
	}
	return catalog.ConcealIn(err, values)
}
