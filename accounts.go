package rundesk

import (
	"context"
	"maps"
	"slices"
	"strconv"

	"github.com/rundesk/rundesk/internal/service"
	"github.com/rundesk/rundesk/internal/text/fault"
)

// SaveTenant creates a tenant, or renames the one with that slug. It returns
// the id that actors there have as their TenantID, which is an integer.
func (a *App) SaveTenant(ctx context.Context, slug, name string) (id string, err error) {
	accounts, err := a.engine.Service.AsOperator(ctx, service.FromGo).Accounts()
	if err != nil {
		return "", err
	}
	tenant, err := accounts.SaveTenant(slug, name)
	return strconv.FormatInt(tenant.ID, 10), err
}

// Role is one of [Config.Roles].
type Role struct {
	// Name is what rules ask for: 1 to 63 lower-case letters, digits, - or _.
	Name string
	// Description tells an admin what the role is for.
	Description string
}

// User is an account for [App.SaveUser].
type User struct {
	Email string
	Name  string
	// Password has 8 to 1,000 characters. See [NewPassword].
	Password string
	Admin    bool
	// Roles gives the user's one role in each tenant, by slug.
	Roles map[string]string
}

// SaveUser creates a user. If the address is taken, it sets that user's
// password, Admin and roles instead; their roles in other tenants stay.
func (a *App) SaveUser(ctx context.Context, user User) error {
	accounts, err := a.engine.Service.AsOperator(ctx, service.FromGo).Accounts()
	if err != nil {
		return err
	}
	return accounts.Atomically(func(tx service.Accounts) error {
		account, err := addOrReset(tx, user)
		if err != nil {
			return err
		}
		for _, slug := range slices.Sorted(maps.Keys(user.Roles)) {
			if err := account.Grant(slug, user.Roles[slug]); err != nil {
				return err
			}
		}
		return account.SetAdmin(user.Admin, keepTokens)
	})
}

// keepTokens is for the service's endTokens: a program that saves its users at each start must not end their tokens.
const keepTokens = false

// addOrReset creates a user's account, or sets the password of the one that they have.
func addOrReset(accounts service.Accounts, user User) (*service.Account, error) {
	account, err := accounts.Add(user.Email, user.Name, user.Password)
	if !fault.Is(err, fault.Conflict) {
		return account, err
	}
	if account, err = accounts.WithEmail(user.Email); err != nil {
		return nil, err
	}
	return account, account.SetPassword(user.Password, keepTokens)
}

// NewPassword returns a random password that is easy to copy.
func NewPassword() string { return service.NewPassword() }
