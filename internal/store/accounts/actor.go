package accounts

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"strconv"
	"time"

	"gorm.io/gorm"

	"github.com/rundesk/rundesk/internal/declared/catalog"
	"github.com/rundesk/rundesk/internal/text/fault"
)

// member is a user in at most one tenant. Role is empty if they have none there.
type member struct {
	User
	TenantID   *string
	TenantSlug string
	TenantName string
	Role       string
	// Language is their browser's at their last sign-in, unless LanguageChosen.
	Language       string
	LanguageChosen bool
	// PasswordMadeBy holds the ids of the other users who have known the password.
	PasswordMadeBy []string `gorm:"serializer:json"`
}

// memberColumns is selected from users, joined with tenants and memberships.
const memberColumns = `users.id, email, users.name, password_hash, session_epoch, admin, time_zone,
	(SELECT made_by FROM rundesk.password_makers AS makers WHERE makers.user_id = users.id AND for_hash = password_hash) AS password_made_by,
	coalesce((SELECT language FROM rundesk.preferences WHERE preferences.user_id = users.id::text), '') AS language,
	EXISTS (SELECT FROM rundesk.preferences WHERE preferences.user_id = users.id::text AND language_chosen) AS language_chosen,
	tenants.id::text AS tenant_id, slug AS tenant_slug, tenants.name AS tenant_name, role`

// findMember loads a user, in the tenant whose tenantColumn holds tenant if there is one. It returns nil if the user is gone.
func findMember(db *gorm.DB, userID, tenantColumn string, tenant any) (*member, error) {
	var found member
	result := db.Raw(`SELECT `+memberColumns+` FROM rundesk.users
		LEFT JOIN rundesk.tenants ON tenants.`+tenantColumn+` = ?
		LEFT JOIN rundesk.memberships ON user_id = users.id AND tenant_id = tenants.id
		WHERE users.id = ?`, tenant, idOrZero(userID)).Scan(&found)
	if result.Error != nil || result.RowsAffected == 0 {
		return nil, result.Error
	}
	return &found, nil
}

// idOrZero gives an id that no row has for text that is not one.
func idOrZero(text string) int64 {
	id, _ := strconv.ParseInt(text, 10, 64)
	return id
}

// inTenant reports whether there is a tenant and the user may enter it.
func (s member) inTenant() bool { return s.TenantID != nil && (s.Admin || s.Role != "") }

// actor returns the user as rules see them, in the tenant only if they may enter it.
func (s member) actor() catalog.Actor {
	actor := catalog.Actor{
		ID: strconv.FormatInt(s.ID, 10), Name: s.Name, Email: s.Email, Admin: s.Admin, Zone: time.UTC, Language: s.Language,
	}
	if zone := Zone(s.TimeZone); zone != nil {
		actor.Zone = zone
	}
	if s.inTenant() {
		actor.TenantID, actor.TenantSlug, actor.TenantName = *s.TenantID, s.TenantSlug, s.TenantName
	}
	if s.Role != "" {
		actor.Roles = []string{s.Role}
	}
	return actor
}

// Actor implements access.Directory.
func (Store) Actor(_ context.Context, db *gorm.DB, actorID, tenantID string) (catalog.Actor, error) {
	s, err := findMember(db, actorID, "id", idOrZero(tenantID))
	switch {
	case err != nil:
		return catalog.Actor{}, err
	case s == nil:
		return catalog.Actor{}, fault.New(fault.Forbidden, "The account that started this no longer exists.")
	case tenantID != "" && s.TenantID == nil:
		return catalog.Actor{}, fault.New(fault.Forbidden, "The tenant no longer exists.")
	case tenantID != "" && !s.inTenant():
		return catalog.Actor{}, fault.New(fault.Forbidden, "%s is no longer a member of %s.", s.Name, s.TenantName)
	}
	return s.actor(), nil
}

// Stamp changes with a user's password, and when a role is taken from them. A session keeps it, and ends when it differs.
func Stamp(user User) string {
	sum := sha256.Sum256([]byte(user.PasswordHash + " " + strconv.Itoa(user.SessionEpoch)))
	return hex.EncodeToString(sum[:16])
}

// Holder is the user behind a password or a token.
type Holder struct {
	Actor catalog.Actor
	// MadeBy holds the ids of the other users who have known that credential.
	MadeBy []string
	// TokenID is set if the credential is a token, and Limited if that has limits.
	TokenID int64
	Limited *LimitedToken
}

// SessionHolder returns a session's user, in the tenant with that slug if they belong there, or nil if the session has ended.
func (s Store) SessionHolder(ctx context.Context, userID, stamp, slug string) (*Holder, error) {
	if !slugPattern.MatchString(slug) {
		slug = ""
	}
	found, err := findMember(s.DB.WithContext(ctx), userID, "slug", slug)
	if found == nil || Stamp(found.User) != stamp {
		return nil, err
	}
	// This browser may not be the one that they last signed in with.
	if !found.LanguageChosen {
		found.Language = ""
	}
	return &Holder{Actor: found.actor(), MadeBy: found.PasswordMadeBy}, nil
}

// InTenants returns the user as an actor in each of their first tenants, those with a role first.
func (s Store) InTenants(ctx context.Context, userID string, limit int) ([]catalog.Actor, error) {
	var found []member
	err := s.DB.WithContext(ctx).Raw(`SELECT `+memberColumns+` FROM rundesk.users CROSS JOIN rundesk.tenants
		LEFT JOIN rundesk.memberships ON user_id = users.id AND tenant_id = tenants.id
		WHERE users.id = ? AND (admin OR role IS NOT NULL)
		ORDER BY role IS NULL, tenants.name LIMIT ?`, idOrZero(userID), limit).Scan(&found).Error
	actors := make([]catalog.Actor, len(found))
	for i, one := range found {
		actors[i] = one.actor()
	}
	return actors, err
}

// ActorByEmail loads a user in the tenant with a slug, or with "" outside any.
func (s Store) ActorByEmail(ctx context.Context, email, slug string) (catalog.Actor, error) {
	user, err := s.User(ctx, email)
	if err != nil {
		return catalog.Actor{}, err
	}
	var tenantID string
	if slug != "" {
		tenant, err := s.Tenant(ctx, slug)
		if err != nil {
			return catalog.Actor{}, err
		}
		tenantID = strconv.FormatInt(tenant.ID, 10)
	}
	actor, err := s.Actor(ctx, s.DB.WithContext(ctx), strconv.FormatInt(user.ID, 10), tenantID)
	if fault.Is(err, fault.Forbidden) {
		err = fault.New(fault.Forbidden, "%s has no role in %s", user.Email, slug)
	}
	return actor, err
}
