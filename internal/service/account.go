package service

import (
	"context"
	"slices"
	"strconv"

	"github.com/rundesk/rundesk/internal/store/accounts"
	"github.com/rundesk/rundesk/internal/store/runstore"
	"github.com/rundesk/rundesk/internal/text/fault"
	"github.com/rundesk/rundesk/internal/text/message"
	"github.com/rundesk/rundesk/models"
)

// Account is one user, as an admin manages them. Where a method takes endTokens, the
// user's API tokens otherwise go on working, or work again when access is given back.
type Account struct {
	ID          int64
	Email, Name string
	Admin       bool

	accounts Accounts
}

func (as Accounts) newAccount(user accounts.User) *Account {
	return &Account{ID: user.ID, Email: user.Email, Name: user.Name, Admin: user.Admin, accounts: as}
}

// ErrOwnAccount keeps the last admin from locking everyone out.
var ErrOwnAccount = fault.New(fault.Forbidden, "Only another admin can do that to your account.")

// IsMine reports whether it is the caller's own account.
func (a *Account) IsMine() bool { return a.accounts.caller.Actor.ID == strconv.FormatInt(a.ID, 10) }

func (a *Account) ctx() context.Context { return a.accounts.caller.ctx }

// Rename sets the name that pages and the audit log show.
func (a *Account) Rename(name string) error {
	if name == a.Name {
		return nil
	}
	return a.accounts.Atomically(func(tx Accounts) error {
		if err := tx.store().Rename(a.ctx(), a.ID, name); err != nil {
			return err
		}
		return tx.audit(runstore.AccountChange{Event: models.UserRenamed, Title: message.New("Rename %s from “%s” to “%s”", a.Email, a.Name, name)})
	})
}

// SetPassword replaces another user's password, which ends their sessions.
func (a *Account) SetPassword(password string, endTokens bool) error {
	if a.IsMine() {
		return ErrOwnAccount
	}
	return a.replacePassword(password, a.accounts.makers(), endTokens)
}

// replacePassword sets and audits a password. madeBy lists the other users who know it.
func (a *Account) replacePassword(password string, madeBy []string, endTokens bool) error {
	return a.accounts.Atomically(func(tx Accounts) error {
		if err := tx.store().SetPassword(a.ctx(), a.ID, password, madeBy); err != nil {
			return err
		}
		err := tx.audit(runstore.AccountChange{Event: models.PasswordSet, Title: message.New("Set the password of %s", a.Email)})
		if err != nil || !endTokens {
			return err
		}
		return a.endTokens(tx, everyTenant)
	})
}

const everyTenant = 0

// endTokens revokes the user's tokens in one tenant, or in everyTenant.
func (a *Account) endTokens(tx Accounts, tenantID int64) error {
	revoked, err := tx.store().RevokeTokensOf(a.ctx(), a.ID, tenantID)
	if err != nil {
		return err
	}
	return tx.afterRevoking(revoked)
}

// SetAdmin says whether the user is an admin of every tenant. endTokens applies if they stop being one.
func (a *Account) SetAdmin(admin, endTokens bool) error {
	if a.IsMine() && !admin {
		return ErrOwnAccount
	}
	return a.accounts.Atomically(func(tx Accounts) error {
		changed, err := tx.store().SetAdmin(a.ctx(), a.ID, admin)
		if err != nil || !changed {
			return err
		}
		if admin {
			return tx.audit(runstore.AccountChange{Event: models.AdminGranted, Title: message.New("Make %s an admin", a.Email)})
		}
		err = tx.audit(runstore.AccountChange{Event: models.AdminRevoked, Title: message.New("Stop %s being an admin", a.Email)})
		if err != nil || !endTokens {
			return err
		}
		return a.endTokens(tx, everyTenant)
	})
}

// changeIn describes a change of access to one tenant, for the audit log.
func changeIn(tenant models.Tenant, event models.AuditEvent, title message.Text) runstore.AccountChange {
	return runstore.AccountChange{Event: event, Title: title, TenantID: new(strconv.FormatInt(tenant.ID, 10)), TenantName: tenant.Name}
}

// Grant gives the user a role in the tenant with a slug, in place of any that they had there.
func (a *Account) Grant(slug, role string) error {
	if err := accounts.CheckDeclared(a.accounts.DeclaredRoles(), role); err != nil {
		return err
	}
	return a.accounts.Atomically(func(tx Accounts) error {
		tenant, err := tx.Tenant(slug)
		if err != nil {
			return err
		}
		changed, err := tx.store().Grant(a.ctx(), a.ID, tenant.ID, role)
		if err != nil || !changed {
			return err
		}
		return tx.audit(changeIn(tenant, models.RoleGranted, message.New("Give %s the role %s", a.Email, role)))
	})
}

// Revoke takes the user out of a tenant, and ends their sessions. If role is not "", it must
// be the one they have. endTokens applies to their tokens for that tenant.
func (a *Account) Revoke(slug, role string, endTokens bool) error {
	return a.accounts.Atomically(func(tx Accounts) error {
		tenant, err := tx.Tenant(slug)
		if err != nil {
			return err
		}
		revoked, err := tx.store().Revoke(a.ctx(), a.ID, tenant.ID, role)
		switch {
		case err != nil:
			return err
		case revoked == "" && role == "":
			return fault.New(fault.NotFound, "%s has no role in %s", a.Email, slug)
		case revoked == "":
			return fault.New(fault.NotFound, "%s has no role %s in %s", a.Email, role, slug)
		}
		err = tx.audit(changeIn(tenant, models.RoleRevoked, message.New("Take the role %s from %s", revoked, a.Email)))
		if err != nil || !endTokens {
			return err
		}
		return a.endTokens(tx, tenant.ID)
	})
}

// Remove deletes another user, with their roles and tokens.
func (a *Account) Remove() error {
	if a.IsMine() {
		return ErrOwnAccount
	}
	return a.accounts.Atomically(func(tx Accounts) error {
		if err := tx.store().Remove(a.ctx(), a.ID); err != nil {
			return err
		}
		return tx.audit(runstore.AccountChange{Event: models.UserRemoved, Title: message.New("Remove the user %s", a.Email)})
	})
}

// RevokeToken ends one of the user's tokens, by its id.
func (a *Account) RevokeToken(id string) error {
	tokens, err := a.accounts.Tokens(a.Email)
	if err != nil {
		return err
	}
	if !slices.ContainsFunc(tokens, func(t Token) bool { return strconv.FormatInt(t.ID, 10) == id }) {
		return fault.New(fault.NotFound, "%s has no such token, or it is already revoked.", a.Name)
	}
	return a.accounts.RevokeToken(id)
}
