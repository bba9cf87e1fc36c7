package rundesk

import (
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/rundesk/rundesk/internal/text/words"
)

// checkCommand writes nothing, and needs no migrated database, so it can run before a deploy.
func (c *cli) checkCommand() *cobra.Command {
	return &cobra.Command{
		Use: "check", Short: "Compare the declarations with the database, and say what to change", Args: cobra.NoArgs,
		RunE: c.withUnmigratedApp(func(cmd *cobra.Command, app *App, _ []string) error {
			findings, err := app.engine.Check(cmd.Context())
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
			return unless(failing == 0, errors.New(words.Count(failing, "declaration does", "declarations do")+" not fit the database"))
		}),
	}
}
