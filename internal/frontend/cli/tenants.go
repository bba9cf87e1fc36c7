package cli

import (
	"fmt"
	"time"

	"github.com/spf13/cobra"

	"github.com/rundesk/rundesk/internal/service"
)

func (c Program) tenantCommand() *cobra.Command {
	const summary = "Show or set a tenant's own, lower, ceiling on the running time of background runs"
	return group("tenant", "Manage tenants", c.command("timeout SLUG [DURATION|none]", summary, 1, 2, tenantTimeout))
}

// tenantTimeout is the body of the command tenant timeout.
func tenantTimeout(cmd *cobra.Command, app *App, args []string) error {
	operator, err := app.Service.AsOperatorIn(cmd.Context(), service.FromCommandLine, args[0])
	if err != nil {
		return err
	}
	if len(args) == 2 {
		most := app.Service.LongestRun()
		ceiling, err := time.ParseDuration(args[1])
		if args[1] != "none" && (err != nil || ceiling < time.Second || ceiling > most) {
			return fmt.Errorf("the ceiling must be none, or a duration from 1s to RUNDESK_ASYNC_TIMEOUT_MAX (%s)", most)
		}
		if err := operator.SetLongestRun(ceiling); err != nil {
			return err
		}
	}
	longest, err := operator.LongestRun()
	if err != nil {
		return err
	}
	_, err = fmt.Fprintf(cmd.OutOrStdout(), "A background run in %s may run for %s.\n", args[0], longest)
	return err
}
