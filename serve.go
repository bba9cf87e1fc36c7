package rundesk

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

	"github.com/rundesk/rundesk/internal/store/accounts"
)

// roles is what a long-running command does.
type roles struct{ migrate, web, worker bool }

func (c *cli) role(name, summary string, r roles) *cobra.Command {
	run := c.withApp(r.migrate, func(cmd *cobra.Command, app *App, _ []string) error {
		return app.serve(cmd.Context(), r, cmd.OutOrStdout())
	})
	return &cobra.Command{
		Use: name, Short: summary, Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, args []string) error {
			// Being told to stop is a clean exit, however far the start had got.
			err := run(cmd, args)
			return unless(cmd.Context().Err() != nil, err)
		},
	}
}

func (a *App) serve(ctx context.Context, r roles, out io.Writer) error {
	a.engine.Warn(ctx)
	group, ctx := errgroup.WithContext(ctx)
	if a.config.MetricsAddr != "" {
		listener, err := listen(a.config.MetricsAddr, "RUNDESK_METRICS_ADDR")
		if err != nil {
			return err
		}
		defer listener.Close()
		group.Go(func() error { return a.serveHTTP(ctx, listener, a.Metrics()) })
	}
	if r.web {
		listener, err := listen(a.config.Addr, "RUNDESK_ADDR or --addr")
		if err != nil {
			return err
		}
		defer listener.Close()
		signIn, err := a.signInHelp(ctx, r.migrate)
		if err != nil {
			return err
		}
		fmt.Fprintf(out, "%s is at http://%s%s\n%s", a.config.Name, listener.Addr(), a.config.Prefix, signIn)
		group.Go(func() error { return a.serveHTTP(ctx, listener, a.Handler()) })
	}
	if r.worker {
		if !r.web {
			fmt.Fprintf(out, "%s is working on runs, up to %d at once.\n", a.config.Name, a.config.Workers)
		}
		group.Go(func() error { return a.Work(ctx) })
	}
	return group.Wait()
}

func listen(addr, setting string) (net.Listener, error) {
	listener, err := net.Listen("tcp", addr)
	if err != nil {
		return nil, fmt.Errorf("cannot listen on %s; choose another address with %s: %w", addr, setting, err)
	}
	return listener, nil
}

// signInHelp says how to sign in. On a first start, it has the application make its accounts.
func (a *App) signInHelp(ctx context.Context, mayBeFirst bool) (string, error) {
	if a.identity != nil {
		return "", nil
	}
	var emails []string
	if err := a.own().WithContext(ctx).Model(&accounts.User{}).Order("id").Limit(1).Pluck("email", &emails).Error; err != nil {
		return "", err
	}
	local := a.engine.Local != nil
	switch {
	case len(emails) > 0 && local:
		return fmt.Sprintf("Sign in as %[1]s or another account. For a new password, run: %[2]s user password %[1]s\n",
			emails[0], programName()), nil
	case len(emails) > 0:
		return fmt.Sprintf("Sign in with an account from “%s user list”.\n", programName()), nil
	case mayBeFirst && local && a.config.FirstStart != nil:
		var help strings.Builder
		err := a.config.FirstStart(ctx, a, &help)
		return help.String(), err
	}
	return fmt.Sprintf("There are no accounts yet. Make one with: %s user add you@example.com --role admin\n", programName()), nil
}

// drainTime is how long requests in progress get at shutdown.
const drainTime = 5 * time.Second

func (a *App) serveHTTP(ctx context.Context, listener net.Listener, handler http.Handler) error {
	server := &http.Server{
		Handler: withStallLimit(stallLimit, handler), ReadHeaderTimeout: 10 * time.Second, IdleTimeout: 2 * time.Minute,
		ErrorLog: slog.NewLogLogger(a.config.Logger.Handler(), slog.LevelWarn),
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
