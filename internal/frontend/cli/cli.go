// Package cli is the command line that rundesk.Main gives an application.
package cli

import (
	"context"
	"flag"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"os"
	"os/signal"
	"path/filepath"
	"strings"
	"syscall"

	"github.com/rundesk/rundesk/internal/declared/check"
	"github.com/rundesk/rundesk/internal/declared/labels"
	"github.com/rundesk/rundesk/internal/service"
	"github.com/rundesk/rundesk/internal/settings"
)

// Program is an application before its settings have been read.
type Program struct {
	Settings []settings.Setting
	// BuiltInAccounts is false for an application with an identity of its own, which has no commands for users or tokens.
	BuiltInAccounts bool
	// Schedules is set if the application has set them up.
	Schedules bool
	Commands  []Command
	// Open connects the application, with its settings as they are by then.
	Open func(context.Context) (*App, error)
}

// Command is an application's own command. rundesk.Command documents its fields.
type Command struct {
	Name, Summary string
	Flags         func(*flag.FlagSet)
	Run           func(ctx context.Context, args []string, out io.Writer) error
}

// App is an application that has been opened. rundesk.Config documents its settings.
type App struct {
	Process
	Database Database
	Service  *service.Service
	Log      *slog.Logger

	Name, Addr, Prefix, MetricsAddr string
	Workers                         int
	// LocalDatabase is set if Rundesk runs a PostgreSQL of its own.
	LocalDatabase bool
	FirstStart    func(ctx context.Context, out io.Writer) error
}

// Process is what the long-running commands start and stop. It is a *rundesk.App.
type Process interface {
	Migrate(context.Context) error
	Handler() http.Handler
	Metrics() http.Handler
	Work(context.Context) error
	Close() error
}

// Database says whether the database fits the program. It is an *engine.Engine.
type Database interface {
	Migrated(context.Context) error
	Check(context.Context) ([]check.Finding, error)
	TriggerSQL(context.Context) ([]string, error)
	SearchIndexes(context.Context) ([]string, error)
	Labels(context.Context) (labels.List, error)
	Warn(context.Context)
}

// ProgramName is the name of the binary, for messages that give a command.
func ProgramName() string { return strings.TrimSuffix(filepath.Base(os.Args[0]), ".exe") }

// Run runs the command that the process was started with, and returns its exit status.
func Run(program Program) int {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	// A second signal then ends the process at once.
	context.AfterFunc(ctx, stop)
	err := program.Root().ExecuteContext(ctx)
	if err == nil {
		return 0
	}
	if service.IsUnreachable(err) {
		err = fmt.Errorf("cannot reach PostgreSQL; check DATABASE_URL: %w", err)
	}
	fmt.Fprintf(os.Stderr, "%s: %v\n", ProgramName(), err)
	return 1
}
