package accounts

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"strconv"
	"sync"
	"time"

	"gorm.io/gorm"

	"github.com/rundesk/rundesk/internal/declared/catalog"
	"github.com/rundesk/rundesk/internal/text/fault"
	"github.com/rundesk/rundesk/internal/text/storable"
)

// standing is a user in at most one tenant.
type standing struct {
	User
	TenantID   *string
	TenantSlug string
	TenantName string
	Role       string
}

const standings = `
	SELECT users.id, email, users.name, password_hash, session_epoch, admin, time_zone,
		tenants.id::text AS tenant_id, slug AS tenant_slug, tenants.name AS tenant_name, role
	FROM rundesk.users`

func standingIn(db *gorm.DB, userID, tenantColumn string, tenant any) (s standing, found bool, err error) {
	result := db.Raw(standings+`
		LEFT JOIN rundesk.tenants ON tenants.`+tenantColumn+` = ?
		LEFT JOIN rundesk.memberships ON user_id = users.id AND tenant_id = tenants.id
		WHERE users.id = ?`, tenant, idOrZero(userID)).Scan(&s)
	return s, result.RowsAffected > 0, result.Error
}

// idOrZero gives an id that no row has for text that is not one.
func idOrZero(text string) int64 {
	id, _ := strconv.ParseInt(text, 10, 64)
	return id
}

func (s standing) inTenant() bool { return s.TenantID != nil && (s.Admin || s.Role != "") }

func (s standing) actor() catalog.Actor {
	actor := catalog.Actor{
		ID: strconv.FormatInt(s.ID, 10), Name: s.Name, Email: s.Email, Admin: s.Admin, Zone: time.UTC,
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
	s, found, err := standingIn(db, actorID, "id", idOrZero(tenantID))
	switch {
	case err != nil:
		return catalog.Actor{}, err
	case !found:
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

// Visitor returns a session's actor, in the tenant with that slug if they belong there.
func (s Store) Visitor(ctx context.Context, userID, stamp, slug string) (actor catalog.Actor, signedIn bool, err error) {
	if !slugPattern.MatchString(slug) {
		slug = ""
	}
	visitor, found, err := standingIn(s.DB.WithContext(ctx), userID, "slug", slug)
	if err != nil || !found || Stamp(visitor.User) != stamp {
		return catalog.Actor{}, false, err
	}
	return visitor.actor(), true, nil
}

// InTenants returns the user as an actor in each of their first tenants, those with a role first.
func (s Store) InTenants(ctx context.Context, userID string, limit int) ([]catalog.Actor, error) {
	var found []standing
	err := s.DB.WithContext(ctx).Raw(standings+` CROSS JOIN rundesk.tenants
		LEFT JOIN rundesk.memberships ON user_id = users.id AND tenant_id = tenants.id
		WHERE users.id = ? AND (admin OR role IS NOT NULL)
		ORDER BY role IS NULL, tenants.name LIMIT ?`, idOrZero(userID), limit).Scan(&found).Error
	actors := make([]catalog.Actor, len(found))
	for i, one := range found {
		actors[i] = one.actor()
	}
	return actors, err
}

var zones sync.Map

// Zone returns the IANA time zone with a name, or nil.
func Zone(name string) *time.Location {
	if zone, ok := zones.Load(name); ok {
		return zone.(*time.Location)
	}
	if name == "" || name == "Local" || len(name) > 64 || !storable.Valid(name) {
		return nil
	}
	zone, err := time.LoadLocation(name)
	if err != nil {
		return nil
	}
	zones.Store(name, zone)
	return zone
}

// SetZone stores the time zone that a user's browser reported, if it is one and they have not chosen their own.
func (s Store) SetZone(ctx context.Context, user User, name string) error {
	if user.ZoneChosen || name == user.TimeZone || Zone(name) == nil {
		return nil
	}
	return s.DB.WithContext(ctx).Model(&user).Update("time_zone", name).Error
}

// ChooseZone sets a user's time zone for good, or with "" has it follow their browser again.
func (s Store) ChooseZone(ctx context.Context, user User, name string) error {
	changes := map[string]any{"zone_chosen": name != ""}
	if name != "" {
		if changes["time_zone"] = name; Zone(name) == nil {
			return fault.New(fault.Invalid, "%q is not the name of a time zone, such as Europe/Lisbon", storable.Clean(name, 80))
		}
	}
	return s.DB.WithContext(ctx).Model(&user).Updates(changes).Error
}
