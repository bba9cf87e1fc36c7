package interactions

import (
	"context"
	"encoding/json"
	"fmt"

	"gorm.io/gorm"

	"github.com/rundesk/rundesk/internal/declared/catalog"
	"github.com/rundesk/rundesk/internal/postgres/database"
)

// Run is what work is handed. It is valid until the work returns.
type Run[In any] struct {
	// ID is the run's, as in its page's address.
	ID string
	// Input is the submitted form, validated.
	Input In
	// Actor is who started the run, with their tenant, as they are now.
	Actor Actor
	// DB is not scoped to the tenant: it reaches every row. To read other
	// records under the actor's permissions, use Scoped.
	DB *gorm.DB

	env *catalog.Env
}

// newRun returns what typed work is handed.
func newRun[In any](env *catalog.Env) *Run[In] {
	db := env.View.Resource.Table.KeepingTo(database.ForApp(env.DB), env.ZeroKeyed)
	return &Run[In]{ID: env.RunID, Input: env.Input.(In), Actor: Actor(env.View.Actor), DB: db, env: env}
}

// Scoped returns a query, on DB, of the records of the portal's named resource
// that the actor may see. It is for reading, and no OR added to it can widen it.
func (r *Run[In]) Scoped(resource string) *gorm.DB { return r.env.View.Scoped(r.env.DB, resource) }

// Heartbeat says that the work is still moving, which resets the stall clock.
// It is never called for you. It returns an error once the run is cancelled,
// has passed to another worker, or its actor has lost permission: return that
// error. Each call goes to the database, outside any transaction of the work's.
//
// In [External] work a cancel does not fail it, since the call in flight is left to finish.
func (r *Run[In]) Heartbeat(ctx context.Context) error { return r.env.Reporter.Heartbeat(ctx) }

// Progress fills the bar of [Opaque] work. Give a total of 0 when it is not
// known. It is cheap enough to call in a loop, and is not a heartbeat.
func (r *Run[In]) Progress(done, total int64) { r.env.Reporter.Progress(done, total) }

// Logf adds a line to the run's page, outside any transaction of the work's.
// A run keeps its latest 1,000 lines, of up to 1,000 characters each.
func (r *Run[In]) Logf(ctx context.Context, format string, args ...any) error {
	return r.env.Reporter.Log(ctx, fmt.Sprintf(format, args...))
}

// SaveCheckpoint stores, as at most 1 MB of JSON, where [Opaque] work has got
// to. It is also a heartbeat, and returns the same errors.
func SaveCheckpoint[C, In any](ctx context.Context, r *Run[In], checkpoint C) error {
	encoded, err := json.Marshal(checkpoint)
	if err != nil {
		return fmt.Errorf("encode the checkpoint: %w", err)
	}
	return r.env.Reporter.SaveCheckpoint(ctx, encoded)
}

// LastCheckpoint returns what [SaveCheckpoint] last stored for this run, or the zero C.
func LastCheckpoint[C, In any](r *Run[In]) (checkpoint C, err error) {
	if encoded := r.env.Reporter.LastCheckpoint(); encoded != nil {
		err = json.Unmarshal(encoded, &checkpoint)
	}
	return checkpoint, err
}
