package cli

import (
	"errors"
	"flag"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"
)

// action is the body of a command.
type action func(cmd *cobra.Command, app *App, args []string) error

// Root returns the tree of commands.
func (c Program) Root() *cobra.Command {
	serve := c.role("serve", "Migrate, then serve the pages and work on runs (the default)", roles{migrate: true, web: true, worker: true})
	root := &cobra.Command{
		Use: ProgramName(), Args: cobra.NoArgs, RunE: serve.RunE, Version: version(),
		Long:         "A back office. Each flag can also be given as the environment variable in its description.",
		SilenceUsage: true, SilenceErrors: true,
		CompletionOptions: cobra.CompletionOptions{DisableDefaultCmd: true},
	}
	root.SetVersionTemplate("{{.Version}}\n")
	for _, s := range c.Settings {
		root.PersistentFlags().String(s.Flag(), s.Default, s.Name+": "+s.Help)
		root.PersistentFlags().Lookup(s.Flag()).NoOptDefVal = s.Bare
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
	if c.BuiltInAccounts {
		root.AddCommand(c.userCommand(), c.tokenCommand())
	}
	later := []*cobra.Command{c.checkCommand(), c.triggersCommand(), c.languageCommand()}
	if c.Schedules {
		later = append(later, c.schedulesCommand())
	}
	// An application may have had a command of such a name first.
	root.AddCommand(slices.DeleteFunc(later, c.hasOwn)...)
	for _, command := range c.Commands {
		root.AddCommand(c.ownCommand(command))
	}
	return root
}

// hasOwn reports whether the application has a command with the name of a built-in one.
func (c Program) hasOwn(builtIn *cobra.Command) bool {
	return slices.ContainsFunc(c.Commands, func(own Command) bool { return strings.HasPrefix(own.Name+" ", builtIn.Name()+" ") })
}

// ownCommand wraps one of the application's own commands.
func (c Program) ownCommand(command Command) *cobra.Command {
	cmd := &cobra.Command{
		Use: command.Name, Short: command.Summary,
		RunE: c.withApp(true, func(cmd *cobra.Command, _ *App, args []string) error {
			return command.Run(cmd.Context(), args, cmd.OutOrStdout())
		}),
	}
	if command.Flags != nil {
		flags := flag.NewFlagSet(command.Name, flag.ContinueOnError)
		command.Flags(flags)
		cmd.Flags().AddGoFlagSet(flags)
	}
	return cmd
}

// sharedFlags are the settings that a command's own flag of the same name also sets, as programs rely on. Add none: an
// application may have had a flag of a newer setting's name first, and mean something else by it.
var sharedFlags = strings.Fields(`addr async async-storage async-timeout-max auto-call data-dir database-url files-dir keep-audit
	keep-runs lease log-format log-level max-attempts metrics-addr postgres-bin prefix queue queue-ttl stall-after storage
	sync-timeout-max trusted-proxies workers`)

// readSettings lets a flag override the environment, and that the Config.
func (c Program) readSettings(cmd *cobra.Command) error {
	var problems []error
	for _, s := range c.Settings {
		given := cmd.Root().PersistentFlags().Lookup(s.Flag())
		if slices.Contains(sharedFlags, s.Flag()) {
			given = cmd.Flags().Lookup(s.Flag())
		}
		if given.Changed {
			problems = append(problems, s.Set(given.Value.String()))
			continue
		}
		if text := os.Getenv(s.Name); text != "" {
			problems = append(problems, s.Set(text))
		}
	}
	return errors.Join(problems...)
}

// withApp runs a command on a database that it has migrated, or found migrated.
func (c Program) withApp(migrate bool, run action) func(*cobra.Command, []string) error {
	return c.withUnmigratedApp(func(cmd *cobra.Command, app *App, args []string) error {
		prepare := app.Database.Migrated
		if migrate {
			prepare = app.Migrate
		}
		if err := prepare(cmd.Context()); err != nil {
			return err
		}
		return run(cmd, app, args)
	})
}

// withUnmigratedApp runs a command on the application, whatever the state of its database.
func (c Program) withUnmigratedApp(run action) func(*cobra.Command, []string) error {
	return func(cmd *cobra.Command, args []string) (err error) {
		if err := c.readSettings(cmd); err != nil {
			return err
		}
		app, err := c.Open(cmd.Context())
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
func (c Program) command(use, summary string, least, most int, run action) *cobra.Command {
	return &cobra.Command{
		Use: use, Short: summary, RunE: c.withApp(false, run),
		Args: func(cmd *cobra.Command, args []string) error {
			if len(args) < least || len(args) > most {
				return fmt.Errorf("use it like this: %s", cmd.UseLine())
			}
			return nil
		},
	}
}
