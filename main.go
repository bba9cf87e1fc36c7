package rundesk

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"os/signal"
	"slices"
	"strings"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/rundesk/rundesk/internal/postgres/database"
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
// worker, migrate, check, user, token, tenant, call, runs, read-sheet, version, and Config.Commands. It does not return.
func Main(config Config) {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	// A second signal then ends the process at once.
	context.AfterFunc(ctx, stop)
	err := (&cli{config: config}).root().ExecuteContext(ctx)
	if err == nil {
		os.Exit(0)
	}
	// Not for every network error: the address to listen on may be taken, or a command may call elsewhere.
	if database.Unreachable(err) && database.FromPostgres(err) {
		err = fmt.Errorf("cannot reach PostgreSQL; check DATABASE_URL: %w", err)
	}
	fmt.Fprintf(os.Stderr, "%s: %v\n", programName(), err)
	os.Exit(1)
}

type cli struct {
	config   Config
	settings []setting
}

// action is the body of a command.
type action func(cmd *cobra.Command, app *App, args []string) error

func (c *cli) root() *cobra.Command {
	serve := c.role("serve", "Migrate, then serve the pages and work on runs (the default)", roles{migrate: true, web: true, worker: true})
	root := &cobra.Command{
		Use: programName(), Args: cobra.NoArgs, RunE: serve.RunE, Version: version(),
		Long:         "A back office. Each flag can also be given as the environment variable in its description.",
		SilenceUsage: true, SilenceErrors: true,
		CompletionOptions: cobra.CompletionOptions{DisableDefaultCmd: true},
	}
	root.SetVersionTemplate("{{.Version}}\n")
	c.settings = c.config.settings()
	for _, s := range c.settings {
		root.PersistentFlags().String(s.flag(), s.fallback, s.name+": "+s.help)
		root.PersistentFlags().Lookup(s.flag()).NoOptDefVal = s.bare
	}
	root.AddCommand(
		serve,
		c.role("web", "Serve the pages only", roles{web: true}),
		c.role("worker", "Work on runs only", roles{worker: true}),
		&cobra.Command{
			Use: "migrate", Short: "Bring the database up to date", Args: cobra.NoArgs,
			RunE: c.withApp(true, func(cmd *cobra.Command, _ *App, _ []string) error {
				_, err := fmt.Fprintln(cmd.OutOrStdout(), "The database is up to date.")
				return err
			}),
		},
		c.tenantCommand(), c.callCommand(), c.runsCommand(), readSheetCommand(), versionCommand(),
	)
	if c.config.Identity == nil {
		root.AddCommand(c.userCommand(), c.tokenCommand())
	}
	// An application may have had a command of this name first.
	if !slices.ContainsFunc(c.config.Commands, func(own Command) bool { name, _, _ := strings.Cut(own.Name, " "); return name == "check" }) {
		root.AddCommand(c.checkCommand())
	}
	for _, command := range c.config.Commands {
		root.AddCommand(c.ownCommand(command))
	}
	return root
}

func (c *cli) ownCommand(command Command) *cobra.Command {
	cmd := &cobra.Command{
		Use: command.Name, Short: command.Summary,
		RunE: c.withApp(true, func(cmd *cobra.Command, app *App, args []string) error {
			return command.Run(cmd.Context(), app, args, cmd.OutOrStdout())
		}),
	}
	if command.Flags != nil {
		flags := flag.NewFlagSet(command.Name, flag.ContinueOnError)
		command.Flags(flags)
		cmd.Flags().AddGoFlagSet(flags)
	}
	return cmd
}

// readSettings lets a flag override the environment, and that the Config.
func (c *cli) readSettings(cmd *cobra.Command) error {
	var problems []error
	for _, s := range c.settings {
		if given := cmd.Flags().Lookup(s.flag()); given.Changed {
			problems = append(problems, s.set(given.Value.String()))
		} else if text := os.Getenv(s.name); text != "" {
			problems = append(problems, s.set(text))
		}
	}
	return errors.Join(problems...)
}

// withApp runs a command on a database that it has migrated, or found migrated.
func (c *cli) withApp(migrate bool, run action) func(*cobra.Command, []string) error {
	return c.withUnmigratedApp(func(cmd *cobra.Command, app *App, args []string) error {
		prepare := app.engine.Migrated
		if migrate {
			prepare = app.Migrate
		}
		if err := prepare(cmd.Context()); err != nil {
			return err
		}
		return run(cmd, app, args)
	})
}

func (c *cli) withUnmigratedApp(run action) func(*cobra.Command, []string) error {
	return func(cmd *cobra.Command, args []string) (err error) {
		if err := c.readSettings(cmd); err != nil {
			return err
		}
		app, err := New(cmd.Context(), c.config)
		if err != nil {
			return err
		}
		defer func() { err = errors.Join(err, app.Close()) }()
		return run(cmd, app, args)
	}
}

// group returns a command that only holds others.
func group(name, summary string, commands ...*cobra.Command) *cobra.Command {
	parent := &cobra.Command{
		Use: name, Short: summary, Args: cobra.NoArgs, RunE: func(cmd *cobra.Command, _ []string) error { return cmd.Help() },
	}
	parent.AddCommand(commands...)
	return parent
}

// command returns a command that takes from least to most arguments, and works on a migrated database.
func (c *cli) command(use, summary string, least, most int, run action) *cobra.Command {
	return &cobra.Command{
		Use: use, Short: summary, RunE: c.withApp(false, run),
		Args: func(cmd *cobra.Command, args []string) error {
			return unless(len(args) >= least && len(args) <= most, fmt.Errorf("use it like this: %s", cmd.UseLine()))
		},
	}
}
