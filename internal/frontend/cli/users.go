package cli

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"text/tabwriter"

	"github.com/spf13/cobra"

	"github.com/rundesk/rundesk/internal/input/forms"
	"github.com/rundesk/rundesk/internal/service"
	"github.com/rundesk/rundesk/internal/text/fault"
)

// adminRole, with no tenant, stands for being an admin of them all.
const adminRole = "admin"

// userRequest is one use of the user command.
type userRequest struct {
	email, tenant, role, name, password string

	endTokens bool

	accounts service.Accounts
	// out and warning are printed only once the change has committed.
	out     strings.Builder
	warning string
}

func (c Program) userCommand() *cobra.Command {
	u := &userRequest{}
	parent := group("user", "Manage accounts and their roles")
	parent.PersistentFlags().StringVar(&u.tenant, "tenant", "", "the tenant's slug; add and grant create it if it is new")
	parent.PersistentFlags().StringVar(&u.role, "role", "", "the role there (staff, if left out); with no tenant, admin is an admin of them all")
	add := func(use, summary string, args cobra.PositionalArgs, run func() error) *cobra.Command {
		cmd := &cobra.Command{Use: use, Short: summary, Args: args}
		cmd.RunE = c.withApp(false, func(cmd *cobra.Command, app *App, args []string) error {
			if len(args) > 0 {
				u.email = args[0]
			}
			accounts, err := operatorAccounts(cmd, app)
			if err != nil {
				return err
			}
			err = accounts.Atomically(func(tx service.Accounts) error {
				u.accounts = tx
				return run()
			})
			if err != nil {
				return err
			}
			_, err = fmt.Fprint(cmd.OutOrStdout(), u.out.String())
			fmt.Fprint(cmd.ErrOrStderr(), u.warning)
			return err
		})
		parent.AddCommand(cmd)
		return cmd
	}
	oneEmail := func(cmd *cobra.Command, args []string) error {
		if len(args) != 1 {
			return fmt.Errorf("give one email address: %s", cmd.UseLine())
		}
		return nil
	}
	const passwordHelp = "the password; if left out, one is generated and printed"
	flags := add("add EMAIL", "Create an account", oneEmail, u.add).Flags()
	flags.StringVar(&u.name, "name", "", "the name shown on pages")
	flags.StringVar(&u.password, "password", "", passwordHelp)
	flags = add("password EMAIL", "Set a new password, and end the account's sessions", oneEmail, u.resetPassword).Flags()
	flags.StringVar(&u.password, "password", "", passwordHelp)
	flags.BoolVar(&u.endTokens, "revoke-tokens", false, "revoke the account's API tokens too")
	add("list [EMAIL]", "List accounts", cobra.MaximumNArgs(1), u.list)
	add("grant EMAIL", "Give a role in a tenant, in place of any other there", oneEmail, u.grant)
	add("revoke EMAIL", "Take an account out of a tenant", oneEmail, u.revoke).
		Flags().BoolVar(&u.endTokens, "revoke-tokens", false, "revoke its API tokens for that tenant too; for an admin, all of them")
	return parent
}

// choosePassword returns the password that was given, or makes one and prints it.
func (u *userRequest) choosePassword() string {
	if u.password == "" {
		u.password = service.NewPassword()
		fmt.Fprintf(&u.out, "Password for %s: %s\n", u.email, u.password)
	}
	return u.password
}

func (u *userRequest) add() error {
	mailbox, _, _ := strings.Cut(u.email, "@")
	fmt.Fprintf(&u.out, "Added %s.\n", u.email)
	if _, err := u.accounts.Add(u.email, cmp.Or(u.name, mailbox), u.choosePassword()); err != nil {
		return err
	}
	if u.tenant == "" && u.role == "" {
		return nil
	}
	return u.grant()
}

func (u *userRequest) resetPassword() error {
	account, err := u.accounts.WithEmail(u.email)
	if err != nil {
		return err
	}
	if u.password != "" {
		fmt.Fprintf(&u.out, "Changed the password of %s.\n", u.email)
	}
	if err := account.SetPassword(u.choosePassword(), u.endTokens); err != nil {
		return err
	}
	return u.warnOfTokens("")
}

// warnOfTokens says so if the user still has tokens, in a tenant or with "" anywhere. They are
// kept unless a flag says otherwise, since a script that changes passwords may rely on them.
func (u *userRequest) warnOfTokens(tenant string) error {
	tokens, err := u.accounts.Tokens(u.email)
	if slices.ContainsFunc(tokens, func(token service.Token) bool { return tenant == "" || token.Tenant == tenant }) {
		u.warning = fmt.Sprintf("%s still has API tokens. See them with “%s token list”; --revoke-tokens revokes them in the same step.\n",
			u.email, ProgramName())
	}
	return err
}

func (u *userRequest) grant() error {
	if u.tenant == "" {
		return u.setAdmin(true, "is an admin")
	}
	_, err := u.accounts.Tenant(u.tenant)
	if fault.Is(err, fault.NotFound) {
		fmt.Fprintf(&u.out, "Created the tenant %s.\n", u.tenant)
		_, err = u.accounts.SaveTenant(u.tenant, forms.Humanize(u.tenant))
	}
	if err != nil {
		return err
	}
	account, err := u.accounts.WithEmail(u.email)
	if err != nil {
		return err
	}
	role := cmp.Or(u.role, "staff")
	fmt.Fprintf(&u.out, "%s has the role %s in %s.\n", u.email, role, u.tenant)
	return account.Grant(u.tenant, role)
}

func (u *userRequest) revoke() error {
	if u.tenant == "" {
		if err := u.setAdmin(false, "is not an admin"); err != nil {
			return err
		}
		return u.warnOfTokens("")
	}
	account, err := u.accounts.WithEmail(u.email)
	if err != nil {
		return err
	}
	fmt.Fprintf(&u.out, "%s has no role in %s now.\n", u.email, u.tenant)
	if err := account.Revoke(u.tenant, u.role, u.endTokens); err != nil {
		return err
	}
	return u.warnOfTokens(u.tenant)
}

// setAdmin makes or unmakes an admin. report follows the user's address in what is printed.
func (u *userRequest) setAdmin(admin bool, report string) error {
	if u.role != adminRole {
		return errors.New("name the tenant with --tenant, or give --role admin alone for an admin of them all")
	}
	account, err := u.accounts.WithEmail(u.email)
	if err != nil {
		return err
	}
	fmt.Fprintf(&u.out, "%s %s.\n", u.email, report)
	return account.SetAdmin(admin, u.endTokens)
}

func (u *userRequest) list() error {
	users, err := u.accounts.Summaries(u.email, u.tenant, u.role)
	table := tabwriter.NewWriter(&u.out, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "EMAIL\tNAME\tROLES")
	for _, user := range users {
		if user.Admin {
			user.Roles = strings.TrimSpace(adminRole + " " + user.Roles)
		}
		fmt.Fprintf(table, "%s\t%s\t%s\n", user.Email, user.Name, user.Roles)
	}
	return errors.Join(err, table.Flush())
}
