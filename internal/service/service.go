// Package service is every operation that can be asked of Rundesk. It decides who may see
// and do what, and audits reads, so what it returns is already fit for the caller.
//
// A front end identifies a [Caller], asks it for runs, approvals, records, forms or
// accounts, and renders the answer.
package service

import (
	"context"
	"errors"
	"time"

	"golang.org/x/sync/singleflight"
	"gorm.io/gorm"

	"github.com/rundesk/rundesk/internal/declared/access"
	"github.com/rundesk/rundesk/internal/declared/catalog"
	"github.com/rundesk/rundesk/internal/postgres/database"
	"github.com/rundesk/rundesk/internal/store/accounts"
	"github.com/rundesk/rundesk/internal/work/dispatch"
)

// Config is what a Service is made from.
type Config struct {
	Dispatcher *dispatch.Dispatcher
	Worker     Worker
	// Identity is the application's own users, or nil for the built-in accounts.
	Identity *accounts.Host
	// Roles, if set, are the only ones that can be given.
	Roles []accounts.DeclaredRole
	// WebhookHost is where this process sends events, or "".
	WebhookHost string
	HasMail     bool
	// Scheduling is what recurs.
	Scheduling Scheduling
	// Migrated returns an error for as long as the database is not ready for this release.
	Migrated func(context.Context) error
}

// Service is the operations of one application. It is safe for concurrent use.
type Service struct {
	// Catalog is what the application has declared.
	Catalog *catalog.Catalog

	dispatcher *dispatch.Dispatcher
	access     *access.Authorizer
	worker     Worker
	identity   *accounts.Host
	roles      []accounts.DeclaredRole
	migrated   func(context.Context) error
	panels     *panelLoad
	runReads   *singleflight.Group

	webhookHost string
	hasMail     bool
	scheduling  Scheduling
	// readLimit is 0 unless WithReadLimit has set it.
	readLimit time.Duration
}

// New returns a Service.
func New(config Config) *Service {
	authorizer := config.Dispatcher.Access
	return &Service{
		Catalog: authorizer.Catalog, dispatcher: config.Dispatcher, access: authorizer,
		worker: config.Worker, identity: config.Identity, roles: config.Roles, migrated: config.Migrated,
		panels: newPanelLoad(config.Dispatcher.InlineDB), runReads: &singleflight.Group{},

		webhookHost: config.WebhookHost, hasMail: config.HasMail,
		scheduling: config.Scheduling,
	}
}

// Migrated returns an error that says what to do, unless the database is ready for this release.
func (s *Service) Migrated(ctx context.Context) error { return s.migrated(ctx) }

// Ping returns an error unless the database is migrated and answers.
func (s *Service) Ping(ctx context.Context) error {
	if err := s.migrated(ctx); err != nil {
		return err
	}
	return s.database(ctx).Exec("SELECT").Error
}

// InTransaction calls use with a Service that works in the application's transaction tx, and so
// only queues. If use fails, tx is as it was and can go on.
func (s *Service) InTransaction(ctx context.Context, tx *gorm.DB, use func(*Service) error) error {
	db, ok := database.InTransactionOf(s.database(ctx), tx)
	if !ok {
		return errors.New("the handle given to Dispatch is not in a transaction; pass nil to have none")
	}
	const savepoint = "SAVEPOINT rundesk_dispatch"
	if err := db.Exec(savepoint).Error; err != nil {
		return err
	}
	within := *s
	within.dispatcher = s.dispatcher.InTransaction(db)
	err := use(&within)
	finish := "RELEASE " + savepoint
	if err != nil {
		finish = "ROLLBACK TO " + savepoint + "; " + finish
	}
	// A ctx that has ended must not leave half a call in the application's transaction.
	if failed := db.WithContext(context.WithoutCancel(ctx)).Exec(finish).Error; failed != nil {
		return errors.Join(err, failed)
	}
	return err
}

func (s *Service) database(ctx context.Context) *gorm.DB { return s.dispatcher.DB.WithContext(ctx) }
