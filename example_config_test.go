package rundesk_test

import (
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
	"regexp"
	"strings"
	"sync"
	"sync/atomic"
	"testing/fstest"
	"time"

	"gorm.io/gorm"

	"github.com/rundesk/rundesk"
	ix "github.com/rundesk/rundesk/interactions"
	"github.com/rundesk/rundesk/internal/testkit/await"
	"github.com/rundesk/rundesk/internal/testkit/exampletest"
	"github.com/rundesk/rundesk/internal/testkit/pgtest"
	"github.com/rundesk/rundesk/models"
)

// openApp opens an application on a database of its own, with a table of orders. Closing t closes both.
func openApp(config rundesk.Config) (app *rundesk.App, t *exampletest.T) {
	t = exampletest.New()
	config.DatabaseURL = pgtest.URL(t)
	config.Migrate = func(_ context.Context, db *gorm.DB) error { return db.AutoMigrate(&Order{}) }
	app, err := rundesk.New(t.Context(), config)
	check(err)
	t.Cleanup(func() { check(app.Close()) })
	check(app.Migrate(t.Context()))
	return app, t
}

func replyTo(handler http.Handler, path string) *httptest.ResponseRecorder {
	reply := httptest.NewRecorder()
	handler.ServeHTTP(reply, httptest.NewRequest(http.MethodGet, path, nil))
	return reply
}

func ExampleConfig() {
	config := rundesk.Config{
		Portals:  portals,
		Workers:  8,
		KeepRuns: 30 * 24 * time.Hour,
	}

	app, t := openApp(config)
	defer t.Close()
	fmt.Println(replyTo(app.Handler(), "/readyz").Code)

	config.KeepAudit = 24 * time.Hour
	_, err := rundesk.New(t.Context(), config)
	fmt.Println(err)
	// Output:
	// 200
	// RUNDESK_KEEP_AUDIT is 24h0m0s, but cannot be shorter than RUNDESK_KEEP_RUNS, which is 720h0m0s
}

func ExampleApp_SaveUser() {
	config := rundesk.Config{
		Portals: portals,
		Roles:   []rundesk.Role{{Name: "staff"}, {Name: "manager", Description: "Approves refunds."}},
	}

	app, t := openApp(config)
	defer t.Close()
	ctx := t.Context()
	_, err := app.SaveTenant(ctx, "acme", "Acme Ltd")
	check(err)
	for _, role := range []string{"manager", "boss"} {
		user := rundesk.User{Email: "ada@example.com", Name: "Ada", Password: rundesk.NewPassword(), Roles: map[string]string{"acme": role}}
		fmt.Println(role, "is accepted:", app.SaveUser(ctx, user) == nil)
	}
	// Output:
	// manager is accepted: true
	// boss is accepted: false
}

func ExampleIdentity() {
	app, t := openApp(rundesk.Config{Portals: portals, Identity: &rundesk.Identity{
		SignInURL: "/sign-in",
		// Yours reads a session. The address stands for one here.
		Current: func(r *http.Request) (string, error) { return r.FormValue("as"), nil },
		Load: func(_ context.Context, _ *gorm.DB, id, _ string) (*ix.Actor, error) {
			return &ix.Actor{Name: id, Admin: id == "ada"}, nil
		},
	}})
	defer t.Close()
	fmt.Println(replyTo(app.Handler(), "/admin/orders").Header().Get("Location"))
	fmt.Println(replyTo(app.Handler(), "/admin/orders?as=ada").Code, replyTo(app.Handler(), "/admin/orders?as=bo").Code)
	// Output:
	// /sign-in?return_to=%2Fadmin%2Forders
	// 200 403
}

func ExampleConfig_health() {
	var backlog atomic.Int64
	config := rundesk.Config{
		Portals:           portals,
		MaxReplicationLag: 10 * time.Second,
		Health: func(ctx context.Context) error {
			if backlog.Load() > 50_000 {
				return ix.Failf("The outbox is full.")
			}
			return nil
		},
	}

	backlog.Store(60_000)
	app, t := openApp(config)
	defer t.Close()
	ctx := t.Context()
	check(app.SaveUser(ctx, rundesk.User{Email: "ops@example.com", Name: "Ops", Password: rundesk.NewPassword(), Admin: true}))
	check(app.DB().Exec("INSERT INTO orders (status) SELECT 'paid' FROM generate_series(1, 100)").Error)
	_, err := app.Dispatch(ctx, nil, rundesk.Call{Action: "orders.archive", As: "ops@example.com", All: true})
	check(err)
	var worker sync.WaitGroup
	worker.Go(func() { check(app.Work(ctx)) })
	t.Cleanup(worker.Wait)

	var run models.Run
	await.Until(t, "the run holds back", func() bool { return app.DB().Take(&run).Error == nil && run.WaitingFor != "" })
	fmt.Println(strings.Contains(run.WaitingFor, "The outbox is full."))
	backlog.Store(0)
	await.Until(t, "the run ends", func() bool { return app.DB().Take(&run).Error == nil && !run.Active() })
	fmt.Println(run.Outcome())
	// Output:
	// true
	// completed
}

func ExampleApp_Metrics() {
	app, t := openApp(rundesk.Config{Portals: portals})
	defer t.Close()

	private := http.NewServeMux()
	private.Handle("/metrics", app.Metrics())

	fmt.Println(regexp.MustCompile(`(?m)^rundesk_leases_lost_total.*`).FindString(replyTo(private, "/metrics").Body.String()))
	// Output: rundesk_leases_lost_total 0
}

func ExampleBrand() {
	// In an application, this is an embed.FS.
	files := fstest.MapFS{"logo.svg": {Data: []byte("<svg/>")}, "shop.css": {Data: []byte("h1 { font-weight: 300 }")}}
	config := rundesk.Config{
		Name: "Shop", Portals: portals,
		Brand: rundesk.Brand{Accent: "#0e7490", Files: files, Logo: "logo.svg", Stylesheet: "shop.css"},
	}

	app, t := openApp(config)
	defer t.Close()
	fmt.Println(replyTo(app.Handler(), "/static/brand/shop.css").Body)
	// Output: h1 { font-weight: 300 }
}
