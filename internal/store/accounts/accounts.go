// Package accounts is the built-in identity: tenants, users, their roles and their sessions.
package accounts

import (
	"context"
	"errors"
	"net/mail"
	"regexp"
	"strings"
	"unicode/utf8"

	"gorm.io/gorm"
	"gorm.io/gorm/clause"

	"github.com/rundesk/rundesk/internal/text/fault"
	"github.com/rundesk/rundesk/internal/text/storable"
	"github.com/rundesk/rundesk/models"
)

// Store reads and writes accounts.
type Store struct{ DB *gorm.DB }

const (
	maxEmail = 254
	maxName  = 200
)

var slugPattern = regexp.MustCompile(`^[a-z0-9][a-z0-9_-]{0,62}$`)

func checkSlug(what, slug string) error {
	if !slugPattern.MatchString(slug) {
		return fault.New(fault.Invalid, "the %s %q must be 1 to 63 lower-case letters, digits, - or _", what, storable.Clean(slug, 80))
	}
	return nil
}

func checkName(name string) error {
	if name == "" || !storable.Valid(name) || utf8.RuneCountInString(name) > maxName {
		return fault.New(fault.Invalid, "a name must be 1 to %d characters of text", maxName)
	}
	return nil
}

func normalEmail(email string) (string, error) {
	email = strings.ToLower(strings.TrimSpace(email))
	address, err := mail.ParseAddress(email)
	if err != nil || address.Address != email || len(email) > maxEmail || !storable.Valid(email) {
		return "", fault.New(fault.Invalid, "%q is not an email address", storable.Clean(email, 80))
	}
	return email, nil
}

// SaveTenant creates a tenant, or renames the one with that slug.
func (s Store) SaveTenant(ctx context.Context, slug, name string) (models.Tenant, error) {
	tenant := models.Tenant{Slug: slug, Name: name}
	if err := errors.Join(checkSlug("tenant", slug), checkName(name)); err != nil {
		return tenant, err
	}
	err := s.DB.WithContext(ctx).Clauses(clause.OnConflict{
		Columns: []clause.Column{{Name: "slug"}}, DoUpdates: clause.AssignmentColumns([]string{"name"}),
	}).Create(&tenant).Error
	return tenant, err
}

// Tenant returns the tenant with a slug.
func (s Store) Tenant(ctx context.Context, slug string) (models.Tenant, error) {
	var tenant models.Tenant
	if err := checkSlug("tenant", slug); err != nil {
		return tenant, err
	}
	err := s.DB.WithContext(ctx).Where("slug = ?", slug).Take(&tenant).Error
	if errors.Is(err, gorm.ErrRecordNotFound) {
		err = fault.New(fault.NotFound, "there is no tenant %q", slug)
	}
	return tenant, err
}

// User returns the user with an email address.
func (s Store) User(ctx context.Context, email string) (User, error) {
	var user User
	email, err := normalEmail(email)
	if err != nil {
		return user, err
	}
	err = s.DB.WithContext(ctx).Where("email = ?", email).Take(&user).Error
	if errors.Is(err, gorm.ErrRecordNotFound) {
		err = fault.New(fault.NotFound, "there is no user %s", email)
	}
	return user, err
}

// AddUser creates a user. It gives a fault.Conflict if the address is taken.
func (s Store) AddUser(ctx context.Context, email, name, password string) error {
	email, err := normalEmail(email)
	if err != nil {
		return err
	}
	if err := checkName(name); err != nil {
		return err
	}
	hash, err := hashPassword(password)
	if err != nil {
		return err
	}
	added := s.DB.WithContext(ctx).Clauses(clause.OnConflict{DoNothing: true}).
		Create(&User{Email: email, Name: name, PasswordHash: hash})
	if added.Error == nil && added.RowsAffected == 0 {
		return fault.New(fault.Conflict, "the user %s already exists", email)
	}
	return added.Error
}

func (s Store) update(ctx context.Context, email, column string, value any) error {
	user, err := s.User(ctx, email)
	if err != nil {
		return err
	}
	return s.DB.WithContext(ctx).Model(&user).Update(column, value).Error
}

// SetPassword replaces a user's password, which ends their sessions.
func (s Store) SetPassword(ctx context.Context, email, password string) error {
	hash, err := hashPassword(password)
	if err != nil {
		return err
	}
	return s.update(ctx, email, "password_hash", hash)
}

// SetAdmin says whether a user is an admin of every tenant. One who no longer is has their sessions ended.
func (s Store) SetAdmin(ctx context.Context, email string, admin bool) error {
	user, err := s.User(ctx, email)
	if err != nil {
		return err
	}
	return s.DB.WithContext(ctx).Exec("UPDATE rundesk.users SET admin = ?, session_epoch = session_epoch + (admin AND NOT ?)::int WHERE id = ?",
		admin, admin, user.ID).Error
}

func (s Store) membership(ctx context.Context, email, slug string) (Membership, error) {
	user, err := s.User(ctx, email)
	if err != nil {
		return Membership{}, err
	}
	tenant, err := s.Tenant(ctx, slug)
	return Membership{UserID: user.ID, TenantID: tenant.ID}, err
}

// Grant gives a user a role in a tenant, in place of any that they had there.
func (s Store) Grant(ctx context.Context, email, slug, role string) error {
	if err := checkSlug("role", role); err != nil {
		return err
	}
	membership, err := s.membership(ctx, email, slug)
	if err != nil {
		return err
	}
	membership.Role = role
	return s.DB.WithContext(ctx).Clauses(clause.OnConflict{UpdateAll: true}).Create(&membership).Error
}

// Revoke takes a user out of a tenant, and ends their sessions. If role is not "", it must be the one they have.
func (s Store) Revoke(ctx context.Context, email, slug, role string) error {
	membership, err := s.membership(ctx, email, slug)
	if err != nil {
		return err
	}
	removed := s.DB.WithContext(ctx).Exec(`
		WITH removed AS (DELETE FROM rundesk.memberships WHERE user_id = ? AND tenant_id = ? AND ? IN ('', role) RETURNING user_id)
		UPDATE rundesk.users SET session_epoch = session_epoch + 1 WHERE id IN (SELECT user_id FROM removed)`,
		membership.UserID, membership.TenantID, role)
	if removed.Error == nil && removed.RowsAffected == 0 {
		return fault.New(fault.NotFound, "%s has no %s in %s", email, strings.TrimSpace("role "+role), slug)
	}
	return removed.Error
}

// UserByID returns the user with an id.
func (s Store) UserByID(ctx context.Context, id string) (user User, err error) {
	if err = s.DB.WithContext(ctx).Where("id = ?", idOrZero(id)).Take(&user).Error; errors.Is(err, gorm.ErrRecordNotFound) {
		err = fault.New(fault.NotFound, "There is no such user.")
	}
	return user, err
}

// Rename sets the name that pages show for a user.
func (s Store) Rename(ctx context.Context, email, name string) error {
	if err := checkName(name); err != nil {
		return err
	}
	return s.update(ctx, email, "name", name)
}

// Remove deletes a user, with their roles and tokens.
func (s Store) Remove(ctx context.Context, user User) error {
	return s.DB.WithContext(ctx).Delete(&user).Error
}
