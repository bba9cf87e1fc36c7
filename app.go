// Package rundesk is an admin web application that makes bulk actions on
// business data safe to run.
//
// Declare resources and actions with package interactions, then call [Main]
// for a whole command line, or [New] to serve and work from code of your own.
package rundesk

import (
	"cmp"
	"context"
	"net/http"
	"strconv"
	_ "time/tzdata" // Readers' time zones must load on a machine that has no zone files.

	"gorm.io/gorm"

	"github.com/rundesk/rundesk/internal/engine"
	"github.com/rundesk/rundesk/internal/postgres/database"
	"github.com/rundesk/rundesk/internal/store/accounts"
	"github.com/rundesk/rundesk/internal/text/fault"
	"github.com/rundesk/rundesk/web"
)

// App is a configured application. It is safe for concurrent use.
type App struct {
	config  Config
	engine  *engine.Engine
	handler http.Handler
	// identity is nil for the built-in accounts.
	identity *accounts.Host
}

// New checks the settings and the declarations, and prepares the database's
// connections. Its error lists every faulty declaration. It does not migrate.
// ctx bounds only the start.
func New(ctx context.Context, config Config) (*App, error) {
	options, err := config.options()
	if err != nil {
		return nil, err
	}
	e, err := engine.New(ctx, options)
	if err != nil {
		return nil, err
	}
	proxies, _ := parseProxies(config.TrustedProxies) // Checked with the other settings.
	app := &App{config: config, engine: e, identity: options.Identity}
	app.handler = web.New(web.Config{
		AppName: config.Name, Dispatcher: e.Dispatcher, Log: config.Logger, Migrated: app.ready, Identity: options.Identity, TrustedProxies: proxies,
	})
	return app, nil
}

// Migrate brings Rundesk's tables up to date, and then calls Config.Migrate.
// Several processes may call it at once. It logs any declaration that does not fit the database.
func (a *App) Migrate(ctx context.Context) error {
	if err := a.engine.Migrate(ctx); err != nil {
		return err
	}
	a.engine.Warn(ctx)
	return nil
}

// ready is for what serves or works: in a process that does not migrate, that is the start.
func (a *App) ready(ctx context.Context) error {
	if err := a.engine.Migrated(ctx); err != nil {
		return err
	}
	a.engine.Warn(ctx)
	return nil
}

// Handler serves the pages, at Config.Prefix. Until the database is migrated, it answers 503 and says so.
func (a *App) Handler() http.Handler { return a.handler }

// Metrics serves this process's metrics to Prometheus. It asks for no sign-in, so Handler does not include it.
func (a *App) Metrics() http.Handler { return a.engine.Metrics }

// Work performs background runs, and recovers those of lost workers, until ctx
// ends. It then hands its runs back for another worker, within about 3 seconds.
func (a *App) Work(ctx context.Context) error {
	if err := a.ready(ctx); err != nil {
		return unless(ctx.Err() != nil, err)
	}
	return a.engine.Worker.Run(ctx)
}

// DB is the application's database: Config.DB, if that is set. It is not scoped to any tenant.
func (a *App) DB() *gorm.DB { return cmp.Or(a.config.DB, database.ForApp(a.own())) }

// own is the handle for Rundesk's own tables.
func (a *App) own() *gorm.DB { return a.engine.Pools.Pages.DB }

// Close closes Rundesk's own connections, and stops the local PostgreSQL if this process started it.
func (a *App) Close() error { return a.engine.Close() }

func (a *App) accounts() accounts.Store { return accounts.Store{DB: a.own()} }

// SaveTenant creates a tenant, or renames the one with that slug. It returns
// the id that actors there have as their TenantID, which is an integer.
func (a *App) SaveTenant(ctx context.Context, slug, name string) (id string, err error) {
	tenant, err := a.accounts().SaveTenant(ctx, slug, name)
	return strconv.FormatInt(tenant.ID, 10), err
}

// User is an account for [App.SaveUser].
type User struct {
	Email string
	Name  string
	// Password has 8 to 1,000 characters. See [NewPassword].
	Password string
	Admin    bool
	// Roles gives the user's one role in each tenant, by slug.
	Roles map[string]string
}

// SaveUser creates a user. If the address is taken, it sets that user's
// password, Admin and roles instead; their roles in other tenants stay.
func (a *App) SaveUser(ctx context.Context, user User) error {
	return a.own().WithContext(ctx).Transaction(func(tx *gorm.DB) error {
		store := accounts.Store{DB: tx}
		err := store.AddUser(ctx, user.Email, user.Name, user.Password)
		if fault.Is(err, fault.Conflict) {
			err = store.SetPassword(ctx, user.Email, user.Password)
		}
		if err != nil {
			return err
		}
		for slug, role := range user.Roles {
			if err := store.Grant(ctx, user.Email, slug, role); err != nil {
				return err
			}
		}
		return store.SetAdmin(ctx, user.Email, user.Admin)
	})
}

// NewPassword returns a random password that is easy to copy.
func NewPassword() string { return accounts.NewPassword() }
