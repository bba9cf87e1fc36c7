package rundesk

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"text/tabwriter"

	"github.com/spf13/cobra"
	"gorm.io/gorm"

	"github.com/rundesk/rundesk/internal/input/forms"
	"github.com/rundesk/rundesk/internal/store/accounts"
	"github.com/rundesk/rundesk/internal/text/fault"
)

// adminRole, with no tenant, stands for being an admin of them all.
const adminRole = "admin"

// userRequest is one use of the user command.
type userRequest struct {
	email, tenant, role, name, password string

	store accounts.Store
	// out is printed only once the change has committed.
	out strings.Builder
}

func (c *cli) userCommand() *cobra.Command {
	u := &userRequest{}
	parent := group("user", "Manage accounts and their roles")
	parent.PersistentFlags().StringVar(&u.tenant, "tenant", "", "the tenant's slug; add and grant create it if it is new")
	parent.PersistentFlags().StringVar(&u.role, "role", "", "the role there (staff, if left out); with no tenant, admin is an admin of them all")
	add := func(use, summary string, args cobra.PositionalArgs, run func(context.Context) error) *cobra.Command {
		cmd := &cobra.Command{Use: use, Short: summary, Args: args}
		cmd.RunE = c.withApp(false, func(cmd *cobra.Command, app *App, args []string) error {
			if len(args) > 0 {
				u.email = args[0]
			}
			err := app.own().WithContext(cmd.Context()).Transaction(func(tx *gorm.DB) error {
				u.store.DB = tx
				return run(cmd.Context())
			})
			if err == nil {
				_, err = fmt.Fprint(cmd.OutOrStdout(), u.out.String())
			}
			return err
		})
		parent.AddCommand(cmd)
		return cmd
	}
	oneEmail := func(cmd *cobra.Command, args []string) error {
		return unless(len(args) == 1, fmt.Errorf("give one email address: %s", cmd.UseLine()))
	}
	const passwordHelp = "the password; if left out, one is generated and printed"
	flags := add("add EMAIL", "Create an account", oneEmail, u.add).Flags()
	flags.StringVar(&u.name, "name", "", "the name shown on pages")
	flags.StringVar(&u.password, "password", "", passwordHelp)
	add("password EMAIL", "Set a new password, and end the account's sessions", oneEmail, u.resetPassword).
		Flags().StringVar(&u.password, "password", "", passwordHelp)
	add("list [EMAIL]", "List accounts", cobra.MaximumNArgs(1), u.list)
	add("grant EMAIL", "Give a role in a tenant, in place of any other there", oneEmail, u.grant)
	add("revoke EMAIL", "Take an account out of a tenant", oneEmail, u.revoke)
	return parent
}

func (u *userRequest) choosePassword() string {
	if u.password == "" {
		u.password = NewPassword()
		fmt.Fprintf(&u.out, "Password for %s: %s\n", u.email, u.password)
	}
	return u.password
}

func (u *userRequest) add(ctx context.Context) error {
	mailbox, _, _ := strings.Cut(u.email, "@")
	fmt.Fprintf(&u.out, "Added %s.\n", u.email)
	if err := u.store.AddUser(ctx, u.email, cmp.Or(u.name, mailbox), u.choosePassword()); err != nil {
		return err
	}
	if u.tenant == "" && u.role == "" {
		return nil
	}
	return u.grant(ctx)
}

func (u *userRequest) resetPassword(ctx context.Context) error {
	if u.password != "" {
		fmt.Fprintf(&u.out, "Changed the password of %s.\n", u.email)
	}
	return u.store.SetPassword(ctx, u.email, u.choosePassword())
}

func (u *userRequest) grant(ctx context.Context) error {
	if u.tenant == "" {
		return u.setAdmin(ctx, true, "is an admin")
	}
	_, err := u.store.Tenant(ctx, u.tenant)
	if fault.Is(err, fault.NotFound) {
		fmt.Fprintf(&u.out, "Created the tenant %s.\n", u.tenant)
		_, err = u.store.SaveTenant(ctx, u.tenant, forms.Humanize(u.tenant))
	}
	if err != nil {
		return err
	}
	role := cmp.Or(u.role, "staff")
	fmt.Fprintf(&u.out, "%s has the role %s in %s.\n", u.email, role, u.tenant)
	return u.store.Grant(ctx, u.email, u.tenant, role)
}

func (u *userRequest) revoke(ctx context.Context) error {
	if u.tenant != "" {
		fmt.Fprintf(&u.out, "%s has no role in %s now.\n", u.email, u.tenant)
		return u.store.Revoke(ctx, u.email, u.tenant, u.role)
	}
	return u.setAdmin(ctx, false, "is not an admin")
}

func (u *userRequest) setAdmin(ctx context.Context, admin bool, report string) error {
	if u.role != adminRole {
		return errors.New("name the tenant with --tenant, or give --role admin alone for an admin of them all")
	}
	fmt.Fprintf(&u.out, "%s %s.\n", u.email, report)
	return u.store.SetAdmin(ctx, u.email, admin)
}

func (u *userRequest) list(ctx context.Context) error {
	users, err := u.store.List(ctx, u.email, u.tenant, u.role)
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
