package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net"
	"net/http"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"golang.org/x/sync/errgroup"

	"github.com/rundesk/rundesk/internal/service"
)

// roles is what a long-running command does.
type roles struct{ migrate, web, worker bool }

// role returns a long-running command.
func (c Program) role(name, summary string, r roles) *cobra.Command {
	run := c.withApp(r.migrate, func(cmd *cobra.Command, app *App, _ []string) error {
		return app.serve(cmd.Context(), r, cmd.OutOrStdout())
	})
	return &cobra.Command{
		Use: name, Short: summary, Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, args []string) error {
			if err := run(cmd, args); cmd.Context().Err() == nil {
				return err
			}
			return nil // Being told to stop is a clean exit, however far the start had got.
		},
	}
}

// serve runs the pages, the worker and the metrics that r asks for, until ctx ends or one fails.
func (a *App) serve(ctx context.Context, r roles, out io.Writer) error {
	a.Database.Warn(ctx)
	group, ctx := errgroup.WithContext(ctx)
	if a.MetricsAddr != "" {
		listener, err := listen(a.MetricsAddr, "RUNDESK_METRICS_ADDR")
		if err != nil {
			return err
		}
		defer listener.Close()
		group.Go(func() error { return a.serveHTTP(ctx, listener, a.Metrics()) })
	}
	if r.web {
		listener, err := listen(a.Addr, "RUNDESK_ADDR or --addr")
		if err != nil {
			return err
		}
		defer listener.Close()
		signIn, err := a.signInHelp(ctx, r.migrate)
		if err != nil {
			return err
		}
		fmt.Fprintf(out, "%s is at http://%s%s\n%s", a.Name, listener.Addr(), a.Prefix, signIn)
		group.Go(func() error { return a.serveHTTP(ctx, listener, a.Handler()) })
	}
	if r.worker {
		if !r.web {
			fmt.Fprintf(out, "%s is working on runs, up to %d at once.\n", a.Name, a.Workers)
		}
		group.Go(func() error { return a.Work(ctx) })
	}
	return group.Wait()
}

// listen opens an address. setting names what to change if that fails.
func listen(addr, setting string) (net.Listener, error) {
	listener, err := net.Listen("tcp", addr)
	if err != nil {
		return nil, fmt.Errorf("cannot listen on %s; choose another address with %s: %w", addr, setting, err)
	}
	return listener, nil
}

// signInHelp says how to sign in. On a first start, it has the application make its accounts.
func (a *App) signInHelp(ctx context.Context, mayBeFirst bool) (string, error) {
	if a.Service.Identity() != nil {
		return "", nil
	}
	accounts, err := a.Service.AsOperator(ctx, service.FromCommandLine).Accounts()
	if err != nil {
		return "", err
	}
	email, err := accounts.FirstEmail()
	if err != nil {
		return "", err
	}
	local := a.LocalDatabase
	switch {
	case email != "" && local:
		return fmt.Sprintf("Sign in as %[1]s or another account. For a new password, run: %[2]s user password %[1]s\n",
			email, ProgramName()), nil
	case email != "":
		return fmt.Sprintf("Sign in with an account from “%s user list”.\n", ProgramName()), nil
	case mayBeFirst && local && a.FirstStart != nil:
		var help strings.Builder
		err := a.FirstStart(ctx, &help)
		return help.String(), err
	}
	return fmt.Sprintf("There are no accounts yet. Make one with: %s user add you@example.com --role admin\n", ProgramName()), nil
}

// drainTime is how long requests in progress get at shutdown.
const drainTime = 5 * time.Second

// serveHTTP serves until ctx ends, and then lets requests in progress finish.
func (a *App) serveHTTP(ctx context.Context, listener net.Listener, handler http.Handler) error {
	server := &http.Server{
		Handler: withStallLimit(stallLimit, handler), ReadHeaderTimeout: 10 * time.Second, IdleTimeout: 2 * time.Minute,
		ErrorLog: slog.NewLogLogger(a.Log.Handler(), slog.LevelWarn),
	}
	failed := make(chan error, 1)
	go func() { failed <- server.Serve(listener) }()
	select {
	case err := <-failed:
		return err
	case <-ctx.Done():
	}
	drain, cancel := context.WithTimeout(context.WithoutCancel(ctx), drainTime)
	defer cancel()
	if err := server.Shutdown(drain); !errors.Is(err, context.DeadlineExceeded) {
		return err
	}
	return server.Close()
}
