package accounts

import (
	"context"
	"reflect"

	"gorm.io/gorm/schema"

	"github.com/rundesk/rundesk/internal/store/records"
	"github.com/rundesk/rundesk/models"
)

// UserTable is the users table, for lists. Its model always parses.
var UserTable, _ = records.Parse(reflect.TypeFor[User](), schema.NamingStrategy{})

// Listing is a user with their roles.
type Listing struct {
	Email, Name string
	Admin       bool
	// Roles reads like "acme:staff globex:viewer".
	Roles string
}

// List returns the users, narrowed by each of email, tenant and role that is not "".
func (s Store) List(ctx context.Context, email, slug, role string) ([]Listing, error) {
	var users []Listing
	err := s.DB.WithContext(ctx).Raw(`
		SELECT email, users.name, admin, coalesce(string_agg(slug || ':' || role, ' ' ORDER BY slug), '') AS roles
		FROM rundesk.users
		LEFT JOIN rundesk.memberships ON user_id = users.id
		LEFT JOIN rundesk.tenants ON tenants.id = tenant_id
		WHERE lower(?) IN ('', email) AND ? IN ('', slug) AND ? IN ('', role, CASE WHEN admin THEN 'admin' END)
		GROUP BY users.id ORDER BY email`, email, slug, role).Scan(&users).Error
	return users, err
}

// Role is a user's in one tenant.
type Role struct {
	UserID                 int64
	Slug, TenantName, Role string
}

// Roles returns the roles of some users, by user.
func (s Store) Roles(ctx context.Context, userIDs ...int64) (map[int64][]Role, error) {
	var roles []Role
	err := s.DB.WithContext(ctx).Raw(`SELECT user_id, slug, name AS tenant_name, role FROM rundesk.memberships
		JOIN rundesk.tenants ON tenants.id = tenant_id WHERE user_id IN ? ORDER BY name`, userIDs).Scan(&roles).Error
	byUser := map[int64][]Role{}
	for _, role := range roles {
		byUser[role.UserID] = append(byUser[role.UserID], role)
	}
	return byUser, err
}

// RoleNames returns the commonest roles.
func (s Store) RoleNames(ctx context.Context) (names []string, err error) {
	err = s.DB.WithContext(ctx).Raw("SELECT role FROM rundesk.memberships GROUP BY role ORDER BY count(*) DESC, role LIMIT 20").Scan(&names).Error
	return names, err
}

// Tenants returns the first tenants by name.
func (s Store) Tenants(ctx context.Context, limit int) (tenants []models.Tenant, err error) {
	err = s.DB.WithContext(ctx).Session(namedColumns).Order("name").Limit(limit).Find(&tenants).Error
	return tenants, err
}
