package rundesk_test

import (
	"context"
	"fmt"
	"log"
	"net/http"
	"net/http/httptest"
	"os"

	"gorm.io/gorm"

	"github.com/rundesk/rundesk"
	ix "github.com/rundesk/rundesk/interactions"
	"github.com/rundesk/rundesk/internal/testkit/exampletest"
	"github.com/rundesk/rundesk/internal/testkit/pgtest"
	"github.com/rundesk/rundesk/models"
)

type Order struct {
	ID     int64
	Status string
}

var archive = ix.PerRecord("orders.archive", func(_ context.Context, r *ix.Run[ix.NoInput], o *Order) error {
	return r.DB.Model(o).Update("status", "archived").Error
})

var portals = []ix.Portal{{Name: "admin", Path: "/admin", Allow: ix.Admins, Resources: []ix.Registration{
	ix.Resource[Order]{
		Name:   "orders",
		Policy: ix.Policy{Name: "all-orders", Scope: ix.Everything},
		Bulk:   []ix.Action[Order]{{Name: "archive", Allow: ix.Admins, Do: ix.Async(archive)}},
	},
	ix.Runs(),
}}}

func ExampleMain() {
	rundesk.Main(rundesk.Config{
		Portals: portals,
		Migrate: func(_ context.Context, db *gorm.DB) error { return db.AutoMigrate(&Order{}) },
	})
}

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}

// With no DB and no DatabaseURL, New starts a PostgreSQL of its own.
func ExampleNew() {
	ctx := context.Background()
	dir, err := os.MkdirTemp("", "rundesk-example-")
	check(err)
	defer os.RemoveAll(dir)

	app, err := rundesk.New(ctx, rundesk.Config{Portals: portals, Prefix: "/office", DataDir: dir})
	check(err)
	defer app.Close()
	check(app.Migrate(ctx))

	routes := http.NewServeMux()
	routes.Handle("/office/", app.Handler())
	reply := httptest.NewRecorder()
	routes.ServeHTTP(reply, httptest.NewRequest(http.MethodGet, "/office/admin/orders", nil))
	fmt.Println(reply.Code, reply.Header().Get("Location"))
	// Output: 303 /office/login?return_to=%2Foffice%2Fadmin%2Forders
}

func ExampleApp_Dispatch() {
	ctx, stop := context.WithCancel(context.Background())
	t := exampletest.New()
	defer t.Close()

	app, err := rundesk.New(ctx, rundesk.Config{
		Portals: portals, DatabaseURL: pgtest.URL(t),
		Migrate: func(_ context.Context, db *gorm.DB) error { return db.AutoMigrate(&Order{}) },
		OnEvent: func(_ context.Context, event models.AuditEntry) error {
			if event.Event == models.RunEnded {
				fmt.Println(event.Title+":", event.Outcome)
				stop()
			}
			return nil
		},
	})
	check(err)
	defer app.Close()
	check(app.Migrate(ctx))
	check(app.SaveUser(ctx, rundesk.User{Email: "ops@example.com", Name: "Ops", Password: rundesk.NewPassword(), Admin: true}))

	check(app.DB().Transaction(func(tx *gorm.DB) error {
		if err := tx.Create([]Order{{ID: 1}, {ID: 2}}).Error; err != nil {
			return err
		}
		_, err := app.Dispatch(ctx, tx, rundesk.Call{Action: "orders.archive", As: "ops@example.com", All: true})
		return err
	}))
	check(app.Work(ctx))
	// Output: Archive 2 orders: completed
}
