// Package engine connects the parts of Rundesk. The rundesk package and
// interactiontest are both built on it.
package engine

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"net/http"
	"path/filepath"
	"slices"
	"sync/atomic"
	"time"

	"gorm.io/gorm"
	"gorm.io/gorm/schema"

	"github.com/rundesk/rundesk/internal/declared/access"
	"github.com/rundesk/rundesk/internal/declared/catalog"
	"github.com/rundesk/rundesk/internal/declared/check"
	"github.com/rundesk/rundesk/internal/declared/compile"
	"github.com/rundesk/rundesk/internal/frontend/noticemail"
	"github.com/rundesk/rundesk/internal/frontend/ui"
	"github.com/rundesk/rundesk/internal/frontend/webhook"
	"github.com/rundesk/rundesk/internal/postgres/database"
	"github.com/rundesk/rundesk/internal/postgres/localpg"
	"github.com/rundesk/rundesk/internal/service"
	"github.com/rundesk/rundesk/internal/store/accounts"
	"github.com/rundesk/rundesk/internal/store/blobs"
	"github.com/rundesk/rundesk/internal/store/desk"
	"github.com/rundesk/rundesk/internal/store/runstore"
	"github.com/rundesk/rundesk/internal/text/fault"
	"github.com/rundesk/rundesk/internal/text/locale"
	"github.com/rundesk/rundesk/internal/work/dispatch"
	"github.com/rundesk/rundesk/internal/work/runfiles"
	"github.com/rundesk/rundesk/jobs"
	"github.com/rundesk/rundesk/migrations"
	"github.com/rundesk/rundesk/models"
)

// The built-in storage backends.
const (
	PostgresStorage  = "postgres"
	DirectoryStorage = "directory"
)

// Options are an application's configuration, checked and with its defaults filled in.
type Options struct {
	// AsRefusal turns an error that staff would read into a *rundesk.Refusal, which interactiontest cannot make itself.
	AsRefusal func(error) error

	Portals   []*catalog.Portal
	Directory access.Directory
	Migrate   func(context.Context, *gorm.DB) error
	OnEvent   func(context.Context, models.AuditEntry) error
	Log       *slog.Logger
	// Webhook and Mail are nil unless they have been set up.
	Mail    *noticemail.Sender
	Webhook *webhook.Sender
	// Program is the name of the binary, for messages that give a command.
	Program string
	// Scheduling is what recurs.
	Scheduling service.Scheduling

	// Host and Identity are an application's own handle and its own users, or nil.
	Host        *gorm.DB
	Identity    *accounts.Host
	Roles       []accounts.DeclaredRole
	Prefix      string
	Languages   *locale.Set
	DatabaseURL string
	Local       localpg.Options

	Storage        map[string]blobs.Backend
	FilesDir       string
	DefaultStorage string
	AsyncStorage   string

	DisableAsync    bool
	DisableAutoCall bool
	Queues          []string
	Workers         int
	MaxConnections  int
	Lease           time.Duration
	StallAfter      time.Duration
	QueueTTL        time.Duration
	MaxAttempts     int
	SyncTimeoutMax  time.Duration
	AsyncTimeoutMax time.Duration
	KeepRuns        time.Duration
	KeepAudit       time.Duration

	MaxReplicationLag time.Duration
	Health            func(context.Context) error
}

// Engine is a connected application.
type Engine struct {
	Service    *service.Service
	Pools      *database.Pools
	Dispatcher *dispatch.Dispatcher
	Worker     *jobs.Worker
	Metrics    http.Handler
	// Local is the server that was started or attached to for want of a DatabaseURL.
	Local *localpg.Server

	options          Options
	migrated, warned atomic.Bool
}

// New checks the declarations and prepares the pools. It does not migrate.
func New(ctx context.Context, o Options) (*Engine, error) {
	var namer schema.Namer = schema.NamingStrategy{IdentifierMaxLength: 64}
	if o.Host != nil {
		// Rundesk's own tables are read through the same strategy.
		namer = o.Host.NamingStrategy
		if namer.ColumnName("", "InitiatorID") != "initiator_id" {
			return nil, errors.New("the NamingStrategy of Config.DB must leave column names in snake case; name others with column tags")
		}
	}
	declared, err := compile.Build(o.Portals, compile.Rules{
		Namer: namer, Prefix: o.Prefix, Languages: o.Languages, Icons: ui.Icons(),
		Storage: append(slices.Collect(maps.Keys(o.Storage)), PostgresStorage, DirectoryStorage),
	})
	if err != nil {
		return nil, err
	}
	if err := service.CheckSchedules(declared, o.Scheduling.Declared); err != nil {
		return nil, err
	}
	e := &Engine{options: o}
	if o.DatabaseURL == "" && o.Host == nil {
		if e.Local, err = localpg.Start(ctx, o.Local); err != nil {
			return nil, err
		}
		o.DatabaseURL = e.Local.URL()
	}
	if err := e.connect(ctx, o, declared); err != nil {
		return nil, errors.Join(err, e.Close())
	}
	return e, nil
}

// connect opens the pools, and builds the dispatcher, the worker and the service on them.
func (e *Engine) connect(ctx context.Context, o Options, declared *catalog.Catalog) (err error) {
	if e.Pools, err = database.Open(ctx, database.Source{URL: o.DatabaseURL, Host: o.Host, Slots: o.Workers, Budget: o.MaxConnections}); err != nil {
		return err
	}
	runs, err := runstore.New(e.Pools.Pages, o.QueueTTL)
	if err != nil {
		return err
	}
	backends := map[string]blobs.Backend{
		PostgresStorage:  blobs.Postgres(e.Pools.Side.DB),
		DirectoryStorage: blobs.Directory(cmp.Or(o.FilesDir, filepath.Join(o.Local.DataDir, "files"))),
	}
	maps.Copy(backends, o.Storage)
	storage := &runfiles.Storage{Store: blobs.New(e.Pools.Side.DB, backends), Default: o.DefaultStorage, Async: o.AsyncStorage}
	storage.Log = o.Log

	authorizer := &access.Authorizer{Catalog: declared, Directory: o.Directory}
	queues := o.Queues
	if len(queues) == 0 {
		queues = append([]string{"default"}, declared.Queues()...)
	}
	runs.DeliverEvents = o.OnEvent != nil
	e.Metrics = measure(runs, queues)
	e.Dispatcher = &dispatch.Dispatcher{
		Access: authorizer, DB: e.Pools.Pages.DB, InlineDB: e.Pools.Inline.DB, Runs: runs, Storage: storage, Log: o.Log,
		DisableAsync: o.DisableAsync, DefaultQueue: queues[0], LargeChecks: make(chan struct{}, dispatch.LargeChecksAtOnce),
		DisableAutoCall: o.DisableAutoCall, SyncTimeoutMax: o.SyncTimeoutMax, AsyncTimeoutMax: o.AsyncTimeoutMax,
	}
	checker := &dispatch.CheckWorker{Dispatcher: e.Dispatcher, Control: e.Pools.Control.DB, Queues: queues, Lease: o.Lease, MaxAttempts: o.MaxAttempts}
	side := e.Pools.Side.DB
	e.Worker = jobs.New(jobs.Config{
		Access: authorizer, Pools: e.Pools, Runs: runs, Storage: storage, Log: o.Log,
		Queues: queues, Slots: o.Workers, MaxAttempts: o.MaxAttempts, ApplyRule: e.Dispatcher.ApplyRule, CheckFiles: checker.Run, OnEvent: o.OnEvent,
		KeepRuns: o.KeepRuns, KeepAudit: o.KeepAudit, MaxReplicationLag: o.MaxReplicationLag, Health: o.Health,
		Channels:    e.channels(runs),
		ClaimLimits: runstore.ClaimLimits{Lease: o.Lease, StallAfter: o.StallAfter, MaxTimeout: o.AsyncTimeoutMax},
		Schedules:   func(ctx context.Context) { e.Service.RunSchedules(ctx) },
		Sweeps: []func(context.Context) error{
			accounts.Sessions{DB: side}.Sweep, accounts.Store{DB: side}.SweepTries, accounts.Store{DB: side}.SweepUsedForms,
			desk.Replies{DB: side}.Sweep,
		},
	})
	e.Service = service.New(service.Config{
		WebhookHost: o.Webhook.Host(), HasMail: o.Mail != nil, Dispatcher: e.Dispatcher, Worker: e.Worker, Identity: o.Identity, Roles: o.Roles,
		Migrated: e.Ready, Scheduling: o.Scheduling,
	})
	return nil
}

// Migrate brings Rundesk's schema up to date, then the application's, and then the journal's triggers.
func (e *Engine) Migrate(ctx context.Context) error {
	ctx = database.WithLog(ctx, e.options.Log)
	// Not the pages' pool, which may be sized down to one: migrating takes two connections.
	if err := migrations.Up(ctx, e.Pools.Control.SQL); err != nil {
		return err
	}
	if err := e.subscribe(ctx); err != nil {
		return err
	}
	pool := e.Pools.Migrations
	defer pool.Pgx.Reset()
	if e.options.Migrate != nil {
		err := database.WithLock(ctx, e.Pools.Side.SQL, database.AppMigrationLock, func() error {
			return e.options.Migrate(ctx, database.ForApp(pool.WithContext(ctx)))
		})
		if err != nil {
			return fmt.Errorf("migrate the application's tables: %w", err)
		}
	}
	return e.syncTriggers(ctx)
}

// Check compares the declarations with the database as it is.
func (e *Engine) Check(ctx context.Context) ([]check.Finding, error) {
	db := e.Pools.Pages.WithContext(ctx)
	findings, err := check.Declarations(db, e.Dispatcher.Access.Catalog)
	if err != nil || e.options.MaxReplicationLag == 0 {
		return findings, err
	}
	ofReplication, err := check.Replication(db)
	return append(findings, ofReplication...), err
}

// SearchIndexes returns the SQL for the indexes that the searches of large tables lack.
func (e *Engine) SearchIndexes(ctx context.Context) ([]string, error) {
	return check.SearchIndexes(e.Pools.Pages.WithContext(ctx), e.Dispatcher.Access.Catalog)
}

// Warn logs what Check finds, the first time that it is called. Nothing that it finds stops a program from starting.
func (e *Engine) Warn(ctx context.Context) {
	if e.warned.Swap(true) {
		return
	}
	ctx, cancel := context.WithTimeout(ctx, 5*time.Second)
	defer cancel()
	findings, err := e.Check(ctx)
	for _, finding := range findings {
		e.options.Log.Warn(finding.Text, "in", finding.Place, "fails", finding.Fails)
	}
	if err != nil {
		e.options.Log.Warn("could not check the declarations against the database", "error", err)
	}
}

// Ready is Migrated for what serves or works. In a process that does not migrate that is the start, so it also warns.
func (e *Engine) Ready(ctx context.Context) error {
	if err := e.Migrated(ctx); err != nil {
		return err
	}
	e.Warn(ctx)
	return nil
}

// Migrated returns an error that says what to do, unless the schema is this release's.
func (e *Engine) Migrated(ctx context.Context) error {
	if e.migrated.Load() {
		return nil
	}
	err := migrations.Check(ctx, e.Pools.Pages.SQL)
	switch {
	case errors.Is(err, migrations.ErrBehind):
		return fault.New(fault.Unavailable, "The database has not been migrated for this version. Run “%s migrate”, or call App.Migrate.", e.options.Program)
	case errors.Is(err, migrations.ErrAhead):
		return fault.New(fault.Unavailable, "The database was migrated by a newer version of this program: run that version.")
	case err == nil:
		err = e.subscribe(ctx)
	}
	e.migrated.Store(err == nil)
	return err
}

// Close closes the pools, and stops the local server if this process started it.
func (e *Engine) Close() error {
	if e.options.Webhook != nil {
		e.options.Webhook.Close()
	}
	if e.Pools != nil {
		e.Pools.Close()
	}
	if e.Local != nil {
		return e.Local.Stop()
	}
	return nil
}
