package cli

import (
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/rundesk/rundesk/internal/text/words"
)

// checkCommand writes nothing, and needs no migrated database, so it can run before a deploy.
func (c Program) checkCommand() *cobra.Command {
	return &cobra.Command{
		Use: "check", Short: "Compare the declarations with the database, and say what to change", Args: cobra.NoArgs,
		RunE: c.withUnmigratedApp(func(cmd *cobra.Command, app *App, _ []string) error {
			findings, err := app.Database.Check(cmd.Context())
			if err != nil {
				return err
			}
			out, failing := cmd.OutOrStdout(), 0
			for _, finding := range findings {
				level := "warning"
				if finding.Fails {
					level, failing = "error", failing+1
				}
				fmt.Fprintf(out, "%s: %s: %s\n", level, finding.Place, finding.Text)
			}
			if len(findings) == 0 {
				fmt.Fprintln(out, "The declarations fit the database.")
			}
			if failing > 0 {
				return errors.New(words.Count(failing, "declaration does", "declarations do") + " not fit the database")
			}
			statements, err := app.Database.SearchIndexes(cmd.Context())
			if len(statements) > 0 {
				fmt.Fprintf(out, "\n-- For searches to be fast, run each of these, outside a transaction:\n%s\n", strings.Join(statements, "\n"))
			}
			return err
		}),
	}
}
