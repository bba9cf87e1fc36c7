// Package rundesk is an admin web application that makes bulk actions on
// business data safe to run.
//
// Declare resources and actions with package interactions, then call [Main]
// for a whole command line, or [New] to serve and work from code of your own.
package rundesk

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	_ "time/tzdata" // Readers' time zones must load on a machine that has no zone files.

	"gorm.io/gorm"

	"github.com/rundesk/rundesk/internal/engine"
	"github.com/rundesk/rundesk/internal/frontend/httpbase"
	"github.com/rundesk/rundesk/internal/frontend/ui"
	"github.com/rundesk/rundesk/internal/postgres/database"
	"github.com/rundesk/rundesk/internal/settings"
	"github.com/rundesk/rundesk/web"
)

// App is a configured application. It is safe for concurrent use.
type App struct {
	config  Config
	engine  *engine.Engine
	handler http.Handler
}

// New checks the settings and the declarations, and prepares the database's
// connections. Its error lists every faulty declaration. It does not migrate.
// ctx bounds only the start.
func New(ctx context.Context, config Config) (*App, error) {
	options, badSettings := config.options()
	brand, badBrand := ui.NewBrand(ui.BrandSource(config.Brand))
	if err := errors.Join(badSettings, badBrand); err != nil {
		return nil, err
	}
	e, err := engine.New(ctx, options)
	if err != nil {
		return nil, err
	}
	proxies, _ := settings.ParseProxies(config.TrustedProxies) // Checked with the other settings.
	// The command line and Go callers have no limit on a read.
	site := &httpbase.Site{Name: config.Name, Brand: brand, Service: e.Service.WithReadLimit(httpbase.ReadLimit), Log: config.Logger, Proxies: proxies}
	site.MCP, site.Origin = config.MCP, config.origin()
	return &App{config: config, engine: e, handler: web.New(site)}, nil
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

// Handler serves the pages, at Config.Prefix. Until the database is migrated, it answers 503 and says so.
func (a *App) Handler() http.Handler { return a.handler }

// Metrics serves this process's metrics to Prometheus. It asks for no sign-in, so Handler does not include it.
func (a *App) Metrics() http.Handler { return a.engine.Metrics }

// Work performs background runs, and recovers those of lost workers, until ctx
// ends. It then hands its runs back for another worker, within about 3 seconds.
func (a *App) Work(ctx context.Context) error {
	err := a.engine.Ready(ctx)
	if ctx.Err() != nil {
		return nil //nolint:nilerr // Being told to stop is no error, however far the start had got.
	}
	if err != nil {
		return err
	}
	return a.engine.Worker.Run(ctx)
}

// DB is the application's database: Config.DB, if that is set. It is not scoped to any tenant.
func (a *App) DB() *gorm.DB { return cmp.Or(a.config.DB, database.ForApp(a.engine.Pools.Pages.DB)) }

// Close closes Rundesk's own connections, and stops the local PostgreSQL if this process started it.
func (a *App) Close() error { return a.engine.Close() }
