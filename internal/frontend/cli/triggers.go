package cli

import (
	"fmt"
	"strings"

	"github.com/spf13/cobra"
)

// triggersCommand writes nothing. It is for teams that change their tables only through migrations of their own.
func (c Program) triggersCommand() *cobra.Command {
	return &cobra.Command{
		Use: "triggers", Short: "Print the SQL for the triggers that undoable work needs", Args: cobra.NoArgs,
		RunE: c.withUnmigratedApp(func(cmd *cobra.Command, app *App, _ []string) error {
			statements, err := app.Database.TriggerSQL(cmd.Context())
			if err != nil {
				return err
			}
			out := cmd.OutOrStdout()
			if len(statements) == 0 {
				fmt.Fprintln(out, "-- No action needs a trigger.")
				return nil
			}
			fmt.Fprintln(out, "-- Run these after Rundesk's own migration. Each holds up its table's writers while it waits, so")
			fmt.Fprintln(out, "-- give each a transaction of its own, and run it again if it times out.")
			fmt.Fprintf(out, "SET lock_timeout = '100ms';\n%s\nRESET lock_timeout;\n", strings.Join(statements, "\n"))
			return nil
		}),
	}
}
