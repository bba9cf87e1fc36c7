package scaffold

import (
	"cmp"
	"errors"
	"strings"

	"github.com/spf13/cobra"
)

// Root returns the commands of the rundesk program. environmentURL is the value of DATABASE_URL.
//
// Its errors repeat no argument, since any of them may be a URL with a password.
func Root(environmentURL string) *cobra.Command {
	root := &cobra.Command{
		Use: "rundesk", Short: "Start a Rundesk back office",
		Args: refuseArguments("the only command is scaffold; see rundesk scaffold --help"),
		RunE: func(cmd *cobra.Command, _ []string) error { return cmd.Help() },

		SilenceUsage: true, SilenceErrors: true,
		CompletionOptions: cobra.CompletionOptions{DisableDefaultCmd: true},
	}
	root.SetFlagErrorFunc(func(_ *cobra.Command, err error) error {
		withoutValue, _, _ := strings.Cut(err.Error(), "=")
		withoutValue, _, _ = strings.Cut(withoutValue, "://")
		return errors.New(withoutValue)
	})
	root.AddCommand(scaffoldCommand(environmentURL))
	return root
}

func scaffoldCommand(environmentURL string) *cobra.Command {
	var o options
	command := &cobra.Command{
		Use:   "scaffold --database-url URL --out DIR",
		Short: "Write a back office for the tables of a database",
		Long: "Reads a PostgreSQL database and writes a Go program with a read-only page for each table and view.\n" +
			"It changes nothing in the database, and overwrites no file.",
		Args: refuseArguments("scaffold takes only flags: --database-url URL --out DIR"),
		RunE: func(cmd *cobra.Command, _ []string) error {
			o.databaseURL = cmp.Or(o.databaseURL, environmentURL)
			if o.databaseURL == "" {
				return errors.New("name the database with --database-url or DATABASE_URL")
			}
			if o.folder == "" {
				return errors.New("name the folder to write to with --out")
			}
			return run(cmd.Context(), o, cmd.OutOrStdout())
		},
		DisableFlagsInUseLine: true,
	}
	flags := command.Flags()
	flags.StringVar(&o.databaseURL, "database-url", "", "DATABASE_URL: the database to read")
	flags.StringVar(&o.folder, "out", "", "the folder to write to, which is made if it is missing")
	flags.StringSliceVar(&o.schemas, "schema", nil, "the schemas to read, with commas; the default is all of them")
	return command
}

func refuseArguments(reason string) cobra.PositionalArgs {
	return func(_ *cobra.Command, args []string) error {
		if len(args) > 0 {
			return errors.New(reason)
		}
		return nil
	}
}
