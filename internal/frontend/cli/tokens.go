package cli

import (
	"cmp"
	"errors"
	"fmt"
	"strings"
	"text/tabwriter"
	"time"

	"github.com/spf13/cobra"

	"github.com/rundesk/rundesk/internal/service"
	"github.com/rundesk/rundesk/internal/settings"
)

// operatorAccounts returns the accounts, as whoever runs the command manages them.
func operatorAccounts(cmd *cobra.Command, app *App) (service.Accounts, error) {
	return app.Service.AsOperator(cmd.Context(), service.FromCommandLine).Accounts()
}

func (c Program) tokenCommand() *cobra.Command {
	var tenant, name, expiresIn string
	var limits service.TokenLimits
	create := c.command("create EMAIL", "Print a new API token, which is shown only now", 1, 1,
		func(cmd *cobra.Command, app *App, args []string) error {
			if err := readLimitFlags(cmd, expiresIn, &limits); err != nil {
				return err
			}
			return createToken(cmd, app, args[0], tenant, name, limits)
		})
	create.Flags().StringVar(&tenant, "tenant", "", "the tenant's slug; leave it out for a portal without tenants")
	create.Flags().StringVar(&name, "name", "unnamed", "what the token is for")
	create.Flags().BoolVar(&limits.ReadOnly, "read-only", false, "let it read, and run nothing")
	create.Flags().StringSliceVar(&limits.Actions, "action", nil, "let it run only these actions, such as orders.archive")
	create.Flags().StringSliceVar(&limits.Approvers, "approver", nil, "have each change wait for one of these users, by email; its owner may be one")
	create.Flags().StringVar(&expiresIn, "expires-in", "", "how long it lasts, such as 12h or 30d; by default until it is revoked")
	return group("token", "Manage API tokens", create,
		c.command("list [EMAIL]", "List the tokens that have not been revoked", 0, 1, listTokens),
		c.command("revoke ID|TOKEN", "Revoke a token", 1, 1, revokeToken))
}

// readLimitFlags completes the limits. An empty flag, as from a variable that is not set, must not make a token with none.
func readLimitFlags(cmd *cobra.Command, expiresIn string, limits *service.TokenLimits) error {
	given := cmd.Flags().Changed
	if given("action") && len(limits.Actions) == 0 || given("approver") && len(limits.Approvers) == 0 {
		return errors.New("--action and --approver cannot be empty")
	}
	if !given("expires-in") {
		return nil
	}
	return settings.Retention("--expires-in", "", &limits.Lifetime, 0).Set(expiresIn)
}

func createToken(cmd *cobra.Command, app *App, email, tenant, name string, limits service.TokenLimits) error {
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
	token, err := account.MakeToken(tenant, name, limits)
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
	fmt.Fprintln(table, "ID\tEMAIL\tTENANT\tNAME\tCREATED\tLAST USED\tEXPIRES\tLIMITS")
	for _, t := range tokens {
		fmt.Fprintf(table, "%d\t%s\t%s\t%s\t%s\t%s\t%s\t%s\n", t.ID, t.Email, t.Tenant, t.Name,
			timeOrDash(&t.CreatedAt), timeOrDash(t.LastUsedAt), timeOrDash(t.ExpiresAt), cmp.Or(service.DescribeLimits(t).String(), "-"))
	}
	return table.Flush()
}

func timeOrDash(at *time.Time) string {
	if at == nil {
		return "-"
	}
	return at.UTC().Format(time.RFC3339)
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
