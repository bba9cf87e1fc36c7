package cli

import (
	"fmt"
	"strings"
	"text/tabwriter"
	"time"

	"github.com/spf13/cobra"

	"github.com/rundesk/rundesk/internal/service"
)

// operatorAccounts returns the accounts, as whoever runs the command manages them.
func operatorAccounts(cmd *cobra.Command, app *App) (service.Accounts, error) {
	return app.Service.AsOperator(cmd.Context(), service.FromCommandLine).Accounts()
}

func (c Program) tokenCommand() *cobra.Command {
	var tenant, name string
	create := c.command("create EMAIL", "Print a new API token, which is shown only now", 1, 1,
		func(cmd *cobra.Command, app *App, args []string) error {
			return createToken(cmd, app, args[0], tenant, name)
		})
	create.Flags().StringVar(&tenant, "tenant", "", "the tenant's slug; leave it out for a portal without tenants")
	create.Flags().StringVar(&name, "name", "unnamed", "what the token is for")
	return group("token", "Manage API tokens", create,
		c.command("list [EMAIL]", "List the tokens that have not been revoked", 0, 1, listTokens),
		c.command("revoke ID|TOKEN", "Revoke a token", 1, 1, revokeToken))
}

func createToken(cmd *cobra.Command, app *App, email, tenant, name string) error {
	// Its refusal names the flag to give.
	if _, err := app.Service.AsUser(cmd.Context(), service.FromCommandLine, email, tenant); err != nil {
		return err
	}
	accounts, err := operatorAccounts(cmd, app)
	if err != nil {
		return err
	}
	account, err := accounts.WithEmail(email)
	if err != nil {
		return err
	}
	token, err := account.MakeToken(tenant, name)
	if err != nil {
		return err
	}
	_, err = fmt.Fprintln(cmd.OutOrStdout(), token)
	return err
}

func listTokens(cmd *cobra.Command, app *App, args []string) error {
	accounts, err := operatorAccounts(cmd, app)
	if err != nil {
		return err
	}
	tokens, err := accounts.Tokens(strings.Join(args, ""))
	if err != nil {
		return err
	}
	table := tabwriter.NewWriter(cmd.OutOrStdout(), 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "ID\tEMAIL\tTENANT\tNAME\tCREATED\tLAST USED")
	for _, t := range tokens {
		lastUsed := "-"
		if t.LastUsedAt != nil {
			lastUsed = t.LastUsedAt.UTC().Format(time.RFC3339)
		}
		fmt.Fprintf(table, "%d\t%s\t%s\t%s\t%s\t%s\n", t.ID, t.Email, t.Tenant, t.Name, t.CreatedAt.UTC().Format(time.RFC3339), lastUsed)
	}
	return table.Flush()
}

func revokeToken(cmd *cobra.Command, app *App, args []string) error {
	accounts, err := operatorAccounts(cmd, app)
	if err != nil {
		return err
	}
	if err := accounts.RevokeToken(args[0]); err != nil {
		return err
	}
	_, err = fmt.Fprintln(cmd.OutOrStdout(), "The token is revoked.")
	return err
}
