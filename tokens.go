package rundesk

import (
	"errors"
	"fmt"
	"strings"
	"text/tabwriter"
	"time"

	"github.com/spf13/cobra"

	"github.com/rundesk/rundesk/internal/store/runstore"
)

func (c *cli) tokenCommand() *cobra.Command {
	var tenant, name string
	create := c.command("create EMAIL", "Print a new API token, which is shown only now", 1, 1,
		func(cmd *cobra.Command, app *App, args []string) error {
			actor, err := app.actor(cmd.Context(), args[0], tenant)
			if err != nil {
				return err
			}
			token, err := app.accounts().CreateToken(cmd.Context(), actor, name)
			if err == nil {
				_, err = fmt.Fprintln(cmd.OutOrStdout(), token)
			}
			return err
		})
	create.Flags().StringVar(&tenant, "tenant", "", "the tenant's slug; leave it out for a portal without tenants")
	create.Flags().StringVar(&name, "name", "unnamed", "what the token is for")

	list := c.command("list [EMAIL]", "List the tokens that have not been revoked", 0, 1,
		func(cmd *cobra.Command, app *App, args []string) error {
			tokens, err := app.accounts().Tokens(cmd.Context(), strings.Join(args, ""))
			table := tabwriter.NewWriter(cmd.OutOrStdout(), 0, 0, 2, ' ', 0)
			fmt.Fprintln(table, "ID\tEMAIL\tTENANT\tNAME\tCREATED")
			for _, t := range tokens {
				fmt.Fprintf(table, "%d\t%s\t%s\t%s\t%s\n", t.ID, t.Email, t.Tenant, t.Name, t.CreatedAt.UTC().Format(time.RFC3339))
			}
			return errors.Join(err, table.Flush())
		})
	revoke := c.command("revoke ID|TOKEN", "Revoke a token", 1, 1, func(cmd *cobra.Command, app *App, args []string) error {
		err := app.accounts().RevokeToken(cmd.Context(), args[0])
		if err == nil {
			_, err = fmt.Fprintln(cmd.OutOrStdout(), "The token is revoked.")
		}
		return err
	})
	return group("token", "Manage API tokens", create, list, revoke)
}

func (c *cli) tenantCommand() *cobra.Command {
	const summary = "Show or set a tenant's own, lower, ceiling on the running time of background runs"
	return group("tenant", "Manage tenants", c.command("timeout SLUG [DURATION|none]", summary, 1, 2, tenantTimeout))
}

func tenantTimeout(cmd *cobra.Command, app *App, args []string) error {
	id, err := app.tenantID(cmd.Context(), args[0])
	if err != nil {
		return err
	}
	db, most := app.own().WithContext(cmd.Context()), app.config.AsyncTimeoutMax
	if len(args) == 2 {
		ceiling, err := time.ParseDuration(args[1])
		if args[1] != "none" && (err != nil || ceiling < time.Second || ceiling > most) {
			return fmt.Errorf("the ceiling must be none, or a duration from 1s to RUNDESK_ASYNC_TIMEOUT_MAX (%s)", most)
		}
		if err := runstore.SetTenantTimeout(db, id, ceiling); err != nil {
			return err
		}
	}
	own, err := runstore.TenantTimeout(db, id)
	if own > 0 {
		most = min(most, own)
	}
	if err == nil {
		_, err = fmt.Fprintf(cmd.OutOrStdout(), "A background run in %s may run for %s.\n", args[0], most)
	}
	return err
}
