package catalog

import (
	"time"

	"gorm.io/gorm"

	"github.com/rundesk/rundesk/internal/store/records"
	"github.com/rundesk/rundesk/internal/text/fault"
)

// Actor is the person on whose behalf something is done. It has the fields of interactions.Actor, which documents them.
type Actor struct {
	ID         string
	Name       string
	Email      string
	Admin      bool
	Roles      []string
	TenantID   string
	TenantSlug string
	TenantName string
	Zone       *time.Location
	Language   string
}

// Scope narrows a query to what an actor may reach.
type Scope func(*gorm.DB, Actor) *gorm.DB

// Policy says who may open a resource and which records they reach.
type Policy struct {
	// Name is stored with runs, so that a worker notices if the policy has been replaced.
	Name string
	// Allow is nil if everyone in the portal may open the resource.
	Allow func(Actor) bool
	// Scopes all apply, each narrowing the one before.
	Scopes []Scope
}

// Allows asks an application's rule about an actor. One that is missing, or panics, refuses.
func Allows(rule func(Actor) bool, actor Actor) bool {
	allowed := false
	_ = fault.Catch(func() error {
		allowed = rule != nil && rule(actor)
		return nil
	})
	return allowed
}

// ApplyScopes narrows a query by each scope, for an actor.
func ApplyScopes(query records.Query, actor Actor, scopes ...Scope) records.Query {
	for _, scope := range scopes {
		query = query.Scope(func(db *gorm.DB) *gorm.DB { return scope(db, actor) })
	}
	return query
}
