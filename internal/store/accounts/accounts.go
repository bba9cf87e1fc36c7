// Package accounts is the built-in identity: tenants, users, their roles and their sessions.
package accounts

import (
	"context"
	"errors"
	"net/mail"
	"regexp"
	"strconv"
	"strings"
	"unicode/utf8"

	"gorm.io/gorm"
	"gorm.io/gorm/clause"

	"github.com/rundesk/rundesk/internal/text/fault"
	"github.com/rundesk/rundesk/internal/text/message"
	"github.com/rundesk/rundesk/internal/text/storable"
	"github.com/rundesk/rundesk/models"
)

// Store reads and writes accounts.
type Store struct{ DB *gorm.DB }

// namedColumns keeps a query from SELECT *, whose cached plan fails once after a later release adds a column.
var namedColumns = &gorm.Session{QueryFields: true}

const (
	maxEmail = 254
	maxName  = 200
)

var slugPattern = regexp.MustCompile(`^[a-z0-9][a-z0-9_-]{0,62}$`)

// checkSlug refuses text that cannot name a tenant or a role. what says which.
func checkSlug(what message.Text, slug string) error {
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

// normalEmail returns an address as it is stored: trimmed, and in lower case.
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
	if err := errors.Join(checkSlug(message.New("tenant"), slug), checkName(name)); err != nil {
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
	if err := checkSlug(message.New("tenant"), slug); err != nil {
		return tenant, err
	}
	err := s.DB.WithContext(ctx).Session(namedColumns).Where("slug = ?", slug).Take(&tenant).Error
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
	err = s.DB.WithContext(ctx).Session(namedColumns).Where("email = ?", email).Take(&user).Error
	if errors.Is(err, gorm.ErrRecordNotFound) {
		err = fault.New(fault.NotFound, "there is no user %s", email)
	}
	return user, err
}

// AddUser creates a user. It gives a fault.Conflict if the address is taken. madeBy is as in [Holder].
func (s Store) AddUser(ctx context.Context, email, name, password string, madeBy []string) (User, error) {
	email, err := normalEmail(email)
	if err != nil {
		return User{}, err
	}
	if err := checkName(name); err != nil {
		return User{}, err
	}
	hash, err := hashPassword(password)
	if err != nil {
		return User{}, err
	}
	user := User{Email: email, Name: name, PasswordHash: hash}
	added := s.DB.WithContext(ctx).Clauses(clause.OnConflict{DoNothing: true}).Create(&user)
	if added.Error != nil {
		return User{}, added.Error
	}
	if added.RowsAffected == 0 {
		return User{}, fault.New(fault.Conflict, "the user %s already exists", email)
	}
	return user, s.saveMakers(ctx, user.ID, hash, madeBy)
}

// saveMakers notes who has known the password with a hash. It shares the transaction that sets the password.
func (s Store) saveMakers(ctx context.Context, userID int64, hash string, madeBy []string) error {
	if len(madeBy) == 0 {
		return nil
	}
	return s.DB.WithContext(ctx).Exec(`INSERT INTO rundesk.password_makers (user_id, for_hash, made_by) VALUES (?, ?, ?::jsonb)
		ON CONFLICT (user_id) DO UPDATE SET for_hash = excluded.for_hash, made_by = excluded.made_by`, userID, hash, asJSON(madeBy)).Error
}

// SetPassword replaces a user's password, which ends their sessions. madeBy is as in [Holder].
func (s Store) SetPassword(ctx context.Context, userID int64, password string, madeBy []string) error {
	hash, err := hashPassword(password)
	if err != nil {
		return err
	}
	if err := s.DB.WithContext(ctx).Model(&User{ID: userID}).Update("password_hash", hash).Error; err != nil {
		return err
	}
	if len(madeBy) == 0 {
		if madeBy, err = s.makersOf(ctx, userID, password); err != nil {
			return err
		}
	}
	return s.saveMakers(ctx, userID, hash, madeBy)
}

// makersOf returns who made a password, if it is the last one that others made for the user.
// Setting that one again, at once or after another, does not make it the user's own.
func (s Store) makersOf(ctx context.Context, userID int64, password string) ([]string, error) {
	var last struct {
		ForHash string
		MadeBy  []string `gorm:"serializer:json"`
	}
	err := s.DB.WithContext(ctx).Raw("SELECT for_hash, made_by FROM rundesk.password_makers WHERE user_id = ?", userID).Scan(&last).Error
	if err != nil || !passwordMatches(password, last.ForHash) {
		return nil, err
	}
	return last.MadeBy, nil
}

// SetAdmin says whether a user is an admin of every tenant, and reports whether that is a change.
// One who no longer is has their sessions ended.
func (s Store) SetAdmin(ctx context.Context, userID int64, admin bool) (changed bool, err error) {
	result := s.DB.WithContext(ctx).Exec(
		"UPDATE rundesk.users SET admin = NOT admin, session_epoch = session_epoch + admin::int WHERE id = ? AND admin <> ?", userID, admin)
	return result.RowsAffected > 0, result.Error
}

// Grant gives a user a role in a tenant, in place of any that they had there, and reports whether that is a change.
func (s Store) Grant(ctx context.Context, userID, tenantID int64, role string) (changed bool, err error) {
	if err := checkSlug(message.New("role"), role); err != nil {
		return false, err
	}
	result := s.DB.WithContext(ctx).Exec(`INSERT INTO rundesk.memberships (user_id, tenant_id, role) VALUES (?, ?, ?)
		ON CONFLICT (user_id, tenant_id) DO UPDATE SET role = excluded.role WHERE memberships.role <> excluded.role`, userID, tenantID, role)
	return result.RowsAffected > 0, result.Error
}

// Revoke takes a user out of a tenant, and ends their sessions. If role is not "", it must be
// the one they have. It returns the role that they had, or "" if nothing was revoked.
func (s Store) Revoke(ctx context.Context, userID, tenantID int64, role string) (revoked string, err error) {
	err = s.DB.WithContext(ctx).Raw(`
		WITH removed AS (DELETE FROM rundesk.memberships WHERE user_id = ? AND tenant_id = ? AND ? IN ('', role) RETURNING user_id, role)
		UPDATE rundesk.users SET session_epoch = session_epoch + 1 FROM removed WHERE id = user_id RETURNING role`,
		userID, tenantID, role).Scan(&revoked).Error
	return revoked, err
}

// UserByID returns the user with an id.
func (s Store) UserByID(ctx context.Context, id string) (User, error) {
	var user User
	err := s.DB.WithContext(ctx).Session(namedColumns).Where("id = ?", idOrZero(id)).Take(&user).Error
	if errors.Is(err, gorm.ErrRecordNotFound) {
		err = fault.New(fault.NotFound, "There is no such user.")
	}
	return user, err
}

// Rename sets the name that pages show for a user.
func (s Store) Rename(ctx context.Context, userID int64, name string) error {
	if err := checkName(name); err != nil {
		return err
	}
	return s.DB.WithContext(ctx).Model(&User{ID: userID}).Update("name", name).Error
}

// Remove deletes a user, with their roles and tokens.
func (s Store) Remove(ctx context.Context, userID int64) error {
	db := s.DB.WithContext(ctx)
	if err := db.Exec("DELETE FROM rundesk.preferences WHERE user_id = ?", strconv.FormatInt(userID, 10)).Error; err != nil {
		return err
	}
	return db.Delete(&User{ID: userID}).Error
}
