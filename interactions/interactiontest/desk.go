// Package interactiontest tests an application's interactions through the real
// pipeline: it submits as an actor, performs the run with the real executor
// on real PostgreSQL, and returns how it ended.
package interactiontest

import (
	"cmp"
	"context"
	"log/slog"
	"os"
	"sync"
	"testing"
	"time"

	"gorm.io/gorm"

	"github.com/rundesk/rundesk"
	"github.com/rundesk/rundesk/interactions"
	"github.com/rundesk/rundesk/internal/declared/catalog"
	"github.com/rundesk/rundesk/internal/engine"
	"github.com/rundesk/rundesk/internal/postgres/database"
	"github.com/rundesk/rundesk/internal/store/journal"
	"github.com/rundesk/rundesk/internal/text/fault"
)

// Desk is an application under test. It needs no accounts: actors are the values that the test gives.
type Desk struct {
	// DB is for arranging and checking the application's data.
	DB *gorm.DB

	t         testing.TB
	engine    *engine.Engine
	actors    *directory
	asRefusal func(error) error
}

// New checks the declarations, migrates the database, and closes everything
// when the test ends. If config has no DB and no DatabaseURL, it starts an empty
// PostgreSQL of the test's own, which takes a second or two.
// It does not read DATABASE_URL.
//
// The test fails if undoable work writes to a table that it does not declare.
func New(t testing.TB, config rundesk.Config) *Desk {
	t.Helper()
	config.DataDir = tempDir(t)
	if config.Logger == nil {
		config.Logger = slog.New(slog.NewTextHandler(t.Output(), nil))
	}
	var options engine.Options
	err := config.Resolve(&options)
	if err != nil {
		t.Fatal(err)
	}
	d := &Desk{t: t, actors: &directory{}, asRefusal: options.AsRefusal}
	options.Directory = d.actors
	// A test has no deployment to be healthy, and would wait for one for ever.
	options.Health, options.MaxReplicationLag = nil, 0
	options.Local.Settings = map[string]string{"fsync": "off"}
	if d.engine, err = engine.New(t.Context(), options); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		if err := d.engine.Close(); err != nil {
			t.Error(err)
		}
	})
	if err := d.engine.Migrate(t.Context()); err != nil {
		t.Fatal(err)
	}
	d.failOnRefusals()
	d.DB = cmp.Or(config.DB, database.ForApp(d.own()))
	return d
}

// failOnRefusals fails the test if undoable work writes what could not be taken back. That is a mistake in its
// declaration, which a test that expects some failure would otherwise take for that one.
func (d *Desk) failOnRefusals() {
	var told sync.Map
	for _, declared := range d.engine.Dispatcher.Access.Catalog.Journaled() {
		declared.OnRefusal = func(refusal *journal.Refusal) {
			if _, again := told.LoadOrStore(refusal.Error(), true); !again {
				d.t.Errorf("undoable work on %s: %v", declared.Own.Name(), refusal)
			}
		}
	}
}

// own is the handle for Rundesk's own tables.
func (d *Desk) own() *gorm.DB { return d.engine.Pools.Pages.DB }

// tempDir is not t.TempDir, whose parent a server that does not run as root could not enter.
func tempDir(t testing.TB) string {
	t.Helper()
	dir, err := os.MkdirTemp("", "interactiontest-")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = os.RemoveAll(dir) })
	return dir
}

// SetActor changes what the worker learns of an actor from now on. Call it
// from [Call.Meanwhile], or from the work, to test a permission that is revoked.
func (d *Desk) SetActor(actor interactions.Actor) {
	if actor.Zone == nil {
		actor.Zone = time.UTC
	}
	d.actors.byID.Store(actorKey{actor.ID, actor.TenantID}, catalog.Actor(actor))
}

// actorKey identifies an actor in one tenant.
type actorKey struct{ id, tenantID string }

// directory holds the actors that a test has set, in place of accounts.
type directory struct{ byID sync.Map }

func (d *directory) Actor(_ context.Context, _ *gorm.DB, actorID, tenantID string) (catalog.Actor, error) {
	actor, ok := d.byID.Load(actorKey{actorID, tenantID})
	if !ok {
		return catalog.Actor{}, fault.New(fault.Forbidden, "The test has set no such actor.")
	}
	return actor.(catalog.Actor), nil
}
