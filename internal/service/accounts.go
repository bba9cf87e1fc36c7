package service

import (
	"slices"

	"gorm.io/gorm"
	"gorm.io/gorm/clause"

	"github.com/rundesk/rundesk/internal/store/accounts"
	"github.com/rundesk/rundesk/internal/store/records"
	"github.com/rundesk/rundesk/internal/store/runstore"
	"github.com/rundesk/rundesk/internal/text/fault"
	"github.com/rundesk/rundesk/internal/text/message"
	"github.com/rundesk/rundesk/models"
)

// Accounts is the built-in users, tenants and tokens, as an admin manages them. Each change is audited in its transaction.
type Accounts struct {
	caller *Caller
	// db is the caller's handle, or the transaction of Atomically.
	db *gorm.DB
}

// Accounts returns the accounts, if the caller is an admin.
func (c *Caller) Accounts() (Accounts, error) {
	if !c.Actor.Admin {
		return Accounts{}, fault.New(fault.Forbidden, "Users are managed by admins.")
	}
	if err := c.CheckUnlimited(); err != nil {
		return Accounts{}, err
	}
	return Accounts{caller: c, db: c.db}, nil
}

// NewPassword returns a random password that is easy to copy.
func NewPassword() string { return accounts.NewPassword() }

func (as Accounts) store() accounts.Store { return accounts.Store{DB: as.db} }

// Atomically makes several changes in one transaction.
func (as Accounts) Atomically(change func(Accounts) error) error {
	return as.db.Transaction(func(tx *gorm.DB) error { return change(Accounts{caller: as.caller, db: tx}) })
}

// audit records a change. It is called within Atomically.
func (as Accounts) audit(change runstore.AccountChange) error {
	return as.caller.service.dispatcher.Runs.AuditAccountChange(as.db, change, as.caller.auditActor())
}

// makers returns the ids of those who will know a credential that the caller makes: the caller,
// and whoever knows the one that the caller came with, since it may be they who are making it.
func (as Accounts) makers() []string {
	if as.caller.operator {
		return nil
	}
	return slices.Compact(slices.Sorted(slices.Values(append([]string{as.caller.Actor.ID}, as.caller.credentialMakers...))))
}

// Get returns the account with an id.
func (as Accounts) Get(id string) (*Account, error) {
	user, err := as.store().UserByID(as.caller.ctx, id)
	return as.newAccount(user), err
}

// WithEmail returns the account with an email address.
func (as Accounts) WithEmail(email string) (*Account, error) {
	user, err := as.store().User(as.caller.ctx, email)
	return as.newAccount(user), err
}

// Add creates an account. It gives a fault.Conflict if the address is taken.
func (as Accounts) Add(email, name, password string) (*Account, error) {
	var user accounts.User
	err := as.Atomically(func(tx Accounts) (err error) {
		if user, err = tx.store().AddUser(as.caller.ctx, email, name, password, as.makers()); err != nil {
			return err
		}
		return tx.audit(runstore.AccountChange{Event: models.UserAdded, Title: message.New("Add the user %s", user.Email)})
	})
	return as.newAccount(user), err
}

// AccountFilter narrows a list of accounts.
type AccountFilter struct {
	// Search is part of a name or of an email address.
	Search string
	// Members takes those with a role in the caller's tenant.
	Admins, Members bool
}

// List returns a page of accounts.
func (as Accounts) List(filter AccountFilter, request PageRequest) (Page[*Account], error) {
	set := accounts.UserTable.All(as.db)
	if filter.Search != "" {
		set = set.Where(records.AnyOf([]clause.Expr{set.Table.Matches("email", filter.Search), set.Table.Matches("name", filter.Search)}))
	}
	if filter.Admins {
		set = set.Where(gorm.Expr("admin"))
	}
	if filter.Members {
		set = set.Where(gorm.Expr("id IN (SELECT user_id FROM rundesk.memberships WHERE tenant_id = ?)", as.caller.Actor.TenantID))
	}
	return readPage(set, request, func(user *accounts.User) *Account { return as.newAccount(*user) })
}

// Roles returns the roles of some accounts, by account, in one query.
func (as Accounts) Roles(of ...*Account) (map[int64][]Role, error) {
	ids := make([]int64, len(of))
	for i, account := range of {
		ids[i] = account.ID
	}
	return as.store().Roles(as.caller.ctx, ids...)
}

// Summaries returns every account with its roles, narrowed by each of email, tenant and role that is not "".
func (as Accounts) Summaries(email, tenant, role string) ([]UserSummary, error) {
	return as.store().List(as.caller.ctx, email, tenant, role)
}

// FirstEmail returns the address of the oldest account, or "" if there is none.
func (as Accounts) FirstEmail() (email string, err error) {
	err = as.db.Model(&accounts.User{}).Select("email").Order("id").Limit(1).Scan(&email).Error
	return email, err
}

// DeclaredRoles returns the roles that can be given, or nil if any can.
func (as Accounts) DeclaredRoles() []accounts.DeclaredRole { return as.caller.service.roles }

// Once is Atomically for a form that has an id. If that id has been used, it changes nothing and returns ErrFormUsed.
func (as Accounts) Once(formID string, change func(Accounts) error) error {
	return as.Atomically(func(tx Accounts) error {
		if err := tx.store().UseForm(as.caller.ctx, formID); err != nil {
			return err
		}
		return change(tx)
	})
}

// ErrFormUsed is the refusal of Once.
var ErrFormUsed = accounts.ErrFormUsed

// CommonRoles returns the names of the roles that are most in use.
func (as Accounts) CommonRoles() ([]string, error) { return as.store().RoleNames(as.caller.ctx) }

// Tenants returns the first tenants by name.
func (as Accounts) Tenants(limit int) ([]models.Tenant, error) {
	return as.store().Tenants(as.caller.ctx, limit)
}

// Tenant returns the tenant with a slug.
func (as Accounts) Tenant(slug string) (models.Tenant, error) {
	return as.store().Tenant(as.caller.ctx, slug)
}

// SaveTenant creates a tenant, or renames the one with that slug.
func (as Accounts) SaveTenant(slug, name string) (models.Tenant, error) {
	return as.store().SaveTenant(as.caller.ctx, slug, name)
}

// Tokens lists the tokens that have not been revoked, of one user if email is not "".
func (as Accounts) Tokens(email string) ([]Token, error) {
	return as.store().Tokens(as.caller.ctx, email)
}

// RevokeToken ends a token, given as itself or as its id.
func (as Accounts) RevokeToken(tokenOrID string) error {
	return as.Atomically(func(tx Accounts) error {
		revoked, err := tx.store().RevokeToken(as.caller.ctx, tokenOrID)
		if err != nil {
			return err
		}
		if len(revoked) == 0 {
			return fault.New(fault.NotFound, "there is no such token, or it is already revoked")
		}
		return tx.afterRevoking(revoked)
	})
}

// afterRevoking audits each token that has been revoked, and withdraws what it has asked for and is yet to start.
func (as Accounts) afterRevoking(tokens []Token) error {
	for _, token := range tokens {
		err := as.audit(runstore.AccountChange{
			Event: models.TokenRevoked, Title: message.New("Revoke the token “%s” of %s", token.Name, token.Email),
			TenantID: token.TenantID, TenantName: token.TenantName,
		})
		if err != nil {
			return err
		}
		if err := as.caller.service.dispatcher.Runs.WithdrawAskedByToken(as.db, token.ID, as.caller.auditActor()); err != nil {
			return err
		}
	}
	return nil
}
