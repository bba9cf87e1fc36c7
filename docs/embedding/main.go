// Command embedding is the application that docs/embedding.md describes: it has its
// own database, server and sign-in, and mounts Rundesk under /office.
package main

import (
	"cmp"
	"context"
	"errors"
	"log"
	"net"
	"net/http"
	"os"
	"os/signal"
	"syscall"
	"time"

	"golang.org/x/sync/errgroup"
	"gorm.io/driver/postgres"
	"gorm.io/gorm"

	"github.com/rundesk/rundesk"
	ix "github.com/rundesk/rundesk/interactions"
)

func main() {
	if os.Getenv("DATABASE_URL") == "" {
		log.Fatal("set DATABASE_URL to an empty PostgreSQL database")
	}
	db, err := gorm.Open(postgres.Open(os.Getenv("DATABASE_URL")))
	if err != nil {
		log.Fatal(err)
	}

	config := rundesk.Config{
		Name: "Club", DB: db, Prefix: "/office", Identity: identity,
		Portals: []ix.Portal{{
			Name: "club", Path: "/clubs/{tenant}", Allow: ix.Members,
			Resources: []ix.Registration{members, ix.Runs()},
		}},
		Migrate: func(_ context.Context, db *gorm.DB) error { return db.AutoMigrate(&User{}, &Member{}) },
	}

	if len(os.Args) > 1 {
		rundesk.Main(config) // does not return
	}

	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	err = run(ctx, config)
	stop()
	if err != nil {
		log.Fatal(err)
	}
}

func run(ctx context.Context, config rundesk.Config) error {
	office, err := rundesk.New(ctx, config)
	if err != nil {
		return err
	}
	defer office.Close()
	if err := office.Migrate(ctx); err != nil {
		return err
	}
	routes := http.NewServeMux()
	routes.Handle("/office/", office.Handler())

	routes.Handle("POST /join", joinHandler(config.DB, office))
	listener, err := net.Listen("tcp", cmp.Or(os.Getenv("ADDR"), "127.0.0.1:8080"))
	if err != nil {
		return err
	}
	if err := addSignIn(ctx, routes, config.DB, "http://"+listener.Addr().String()); err != nil {
		return errors.Join(err, listener.Close())
	}
	server := &http.Server{Handler: sessions.LoadAndSave(routes), ReadHeaderTimeout: 10 * time.Second}

	group, ctx := errgroup.WithContext(ctx)
	group.Go(func() error { return office.Work(ctx) })
	group.Go(func() error { return serve(ctx, server, listener) })
	return group.Wait() // and only then the deferred office.Close
}

// serve answers requests until ctx ends, and then gives those in progress five seconds.
func serve(ctx context.Context, server *http.Server, listener net.Listener) error {
	failed := make(chan error, 1)
	go func() { failed <- server.Serve(listener) }()
	select {
	case err := <-failed:
		return err
	case <-ctx.Done():
	}
	stopping, cancel := context.WithTimeout(context.WithoutCancel(ctx), 5*time.Second)
	defer cancel()
	return server.Shutdown(stopping)
}
