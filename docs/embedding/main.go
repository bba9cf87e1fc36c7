// Command embedding is the application that docs/embedding.md describes: it has its
// own database, server and sign-in, and mounts Rundesk under /office.
package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log"
	"net"
	"net/http"
	"os"
	"os/signal"
	"syscall"
	"time"

	"gorm.io/driver/postgres"
	"gorm.io/gorm"

	"github.com/rundesk/rundesk"
	ix "github.com/rundesk/rundesk/interactions"
)

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	err := run(ctx)
	if stop(); err != nil {
		log.Fatal(err)
	}
}

func run(ctx context.Context) error {
	if os.Getenv("DATABASE_URL") == "" {
		return errors.New("set DATABASE_URL to an empty PostgreSQL database")
	}
	db, err := gorm.Open(postgres.Open(os.Getenv("DATABASE_URL")))
	if err != nil {
		return err
	}
	if err := db.AutoMigrate(&User{}, &Member{}); err != nil {
		return err
	}

	office, err := rundesk.New(ctx, rundesk.Config{
		Name: "Club", DB: db, Prefix: "/office", Identity: identity(db),
		Portals: []ix.Portal{{
			Name: "club", Path: "/clubs/{tenant}", Allow: ix.Members,
			Resources: []ix.Registration{members, ix.Runs()},
		}},
	})
	if err != nil {
		return err
	}
	defer office.Close()
	if err := office.Migrate(ctx); err != nil {
		return err
	}
	routes := http.NewServeMux()
	routes.Handle("/office/", office.Handler())

	routes.HandleFunc("GET /sign-in", signIn)
	routes.HandleFunc("POST /sign-out", signOut)
	routes.Handle("POST /join", joinHandler(db, office))
	user, err := firstUser(db)
	if err != nil {
		return err
	}
	listener, err := net.Listen("tcp", cmp.Or(os.Getenv("ADDR"), "127.0.0.1:8080"))
	if err != nil {
		return err
	}
	server := &http.Server{Handler: routes, ReadHeaderTimeout: 10 * time.Second}
	defer server.Close()
	go func() { log.Print(server.Serve(listener)) }()
	fmt.Printf("Sign in at http://%s/sign-in?secret=%s\n", listener.Addr(), user.Secret)

	return office.Work(ctx)
}
