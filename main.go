package rundesk

import (
	"context"
	"flag"
	"io"
	"os"

	"github.com/rundesk/rundesk/internal/frontend/cli"
)

// Command is an application's own command, such as one that seeds data.
type Command struct {
	Name    string
	Summary string
	// Flags, if set, declares the command's flags.
	Flags func(*flag.FlagSet)
	// Run is called once the database is migrated. out is standard output.
	Run func(ctx context.Context, app *App, args []string, out io.Writer) error
}

// Main gives an application its command line: serve (the default), web,
// worker, migrate, check, user, token, tenant, call, runs, schedules, read-sheet, language, version, and Config.Commands. It does not return.
//
// Its server gives a client 10 seconds for its headers, drops one that stands still for a minute within a body, and at
// SIGTERM gives requests five seconds.
func Main(config Config) {
	os.Exit(cli.Run(config.program()))
}

// program describes the application to the command line, whose flags then write to c.
func (c *Config) program() cli.Program {
	// A command opens the application once, before it runs.
	var app *App
	program := cli.Program{Settings: c.settings(), BuiltInAccounts: c.Identity == nil, Schedules: c.StaffSchedules || len(c.Schedules) > 0}
	program.Open = func(ctx context.Context) (_ *cli.App, err error) {
		if app, err = New(ctx, *c); err != nil {
			return nil, err
		}
		return app.forCommands(), nil
	}
	for _, own := range c.Commands {
		program.Commands = append(program.Commands, cli.Command{
			Name: own.Name, Summary: own.Summary, Flags: own.Flags,
			Run: func(ctx context.Context, args []string, out io.Writer) error { return own.Run(ctx, app, args, out) },
		})
	}
	return program
}

// forCommands returns what the command line needs of the application.
func (a *App) forCommands() *cli.App {
	config := a.config
	opened := &cli.App{
		Process: a, Database: a.engine, Service: a.engine.Service, Log: config.Logger, LocalDatabase: a.engine.Local != nil,
		Name: config.Name, Addr: config.Addr, Prefix: config.Prefix, MetricsAddr: config.MetricsAddr, Workers: config.Workers,
	}
	if config.FirstStart != nil {
		opened.FirstStart = func(ctx context.Context, out io.Writer) error { return config.FirstStart(ctx, a, out) }
	}
	return opened
}
