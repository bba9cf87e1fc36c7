package interactions

import (
	"errors"
	"slices"
	"time"

	"gorm.io/gorm"
	"gorm.io/gorm/clause"

	"github.com/rundesk/rundesk/internal/work/crud"
)

// Actor is a signed-in person, as they are at this moment. A worker loads the
// actor again for every chunk, so rules must depend on nothing else.
type Actor struct {
	ID    string
	Name  string
	Email string
	// Admin is set for those who read and control every run. A built-in admin also enters every tenant.
	Admin bool
	// Roles are the actor's in this tenant.
	Roles []string
	// The tenant fields are empty in a portal whose path has no {tenant}.
	TenantID   string
	TenantSlug string
	TenantName string
	// Zone is the time zone that the actor reads and types times in. For dates in SQL, see [Actor.Days].
	Zone *time.Location
	// Language is the tag, such as "de", of the language that the actor has chosen. If it is empty, pages follow the browser.
	// Away from a page, a built-in user who has chosen none has that of the browser they last signed in with. To translate, see [Say].
	Language string
}

// HasRole reports whether the actor has any of the roles.
func (a Actor) HasRole(roles ...string) bool {
	return slices.ContainsFunc(roles, func(role string) bool { return slices.Contains(a.Roles, role) })
}

// Roles returns a rule that allows admins, and actors with any of the roles.
func Roles(roles ...string) func(Actor) bool {
	return func(a Actor) bool { return a.Admin || a.HasRole(roles...) }
}

// Admins is a rule that allows admins alone.
func Admins(a Actor) bool { return a.Admin }

// Members is a rule that allows admins, and everyone with a role in the tenant.
func Members(a Actor) bool { return a.Admin || len(a.Roles) > 0 }

// Policy says who may open a resource, and which of its records they can see
// and act on. A record out of scope reads as one that does not exist.
type Policy struct {
	// Name is required. A run stores it, and is refused if its resource has a
	// policy of another name when a worker takes it. Rename a policy to stop
	// the runs that were permitted under its old meaning.
	Name string
	// Scope is required.
	Scope Scope
	// Allow may close the resource to some who can enter the portal.
	Allow func(Actor) bool

	wider []Scope
}

// Narrow returns a policy that reaches only the records in both p's scope and
// scope. An OR in scope cannot reach past p's.
func (p Policy) Narrow(name string, scope Scope) Policy {
	return Policy{Name: name, Scope: scope, Allow: p.Allow, wider: append(slices.Clone(p.wider), p.Scope)}
}

// Scope adds conditions to a query of a resource's table. A scope that adds
// none fails the query, because GORM drops zero values from a struct
// condition: to allow all records, return [Everything].
//
// Each scope, filter and search reads from the one before it as a subquery, so an OR or a join in one cannot reach past
// another. A scope that replaces the query, with Raw or a From of its own, fails it.
//
// A Select in a scope can fill computed fields. It must include the key, and cannot replace a stored column, which Save
// would write back. A Preload is read afresh for each record of [PerRecord], and is not locked; as anywhere in GORM,
// saving the record puts its foreign key back to the association's unless you Omit that. Joins only narrows, and
// [Run.Scoped] leaves preloading to you.
type Scope func(db *gorm.DB, actor Actor) *gorm.DB

// Everything is the [Scope] of all records.
func Everything(db *gorm.DB, _ Actor) *gorm.DB { return db.Where("TRUE") }

// InTenant returns the [Scope] of records whose column holds the actor's
// TenantID. In a portal without tenants it fails the query.
func InTenant(column string) Scope {
	return func(db *gorm.DB, actor Actor) *gorm.DB {
		if actor.TenantID == "" {
			_ = db.AddError(errors.New("InTenant is the scope of a resource in a portal without {tenant} in its Path"))
			return db
		}
		return db.Set(crud.TenantColumn, column).Where("? = ?", clause.Column{Table: clause.CurrentTable, Name: column}, actor.TenantID)
	}
}
