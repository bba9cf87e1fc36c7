package accounts

import (
	"cmp"
	"context"
	"net/http"
	"time"

	"gorm.io/gorm"

	"github.com/rundesk/rundesk/internal/declared/catalog"
	"github.com/rundesk/rundesk/internal/postgres/database"
	"github.com/rundesk/rundesk/internal/text/fault"
	"github.com/rundesk/rundesk/internal/text/storable"
)

// Host is an application's own identity. rundesk.Identity documents its fields.
type Host struct {
	Current    func(*http.Request) (string, error)
	Load       func(ctx context.Context, db *gorm.DB, id, tenant string) (*catalog.Actor, error)
	Tenants    func(ctx context.Context, db *gorm.DB, id string) ([]string, error)
	Approvers  func(ctx context.Context, db *gorm.DB, tenant string) ([]string, error)
	SignInURL  string
	SignOutURL string
}

const maxHostName = 255

var errNoActor = fault.New(fault.Forbidden, "The account no longer exists, or does not belong here.")

// Actor implements access.Directory.
func (h *Host) Actor(ctx context.Context, db *gorm.DB, id, tenant string) (catalog.Actor, error) {
	if id == "" || len(id) > maxHostName || len(tenant) > maxHostName || !storable.Valid(id) || !storable.Valid(tenant) {
		return catalog.Actor{}, errNoActor
	}
	var loaded *catalog.Actor
	err := fault.Catch(func() (err error) {
		loaded, err = h.Load(ctx, database.ForApp(db), id, tenant)
		return err
	})
	if err != nil || loaded == nil {
		return catalog.Actor{}, cmp.Or(err, error(errNoActor))
	}
	actor := *loaded
	actor.ID, actor.TenantID, actor.TenantSlug, actor.Zone = id, tenant, tenant, cmp.Or(actor.Zone, time.UTC)
	actor.Name = storable.Clean(cmp.Or(actor.Name, actor.Email, id), maxName)
	actor.TenantName = storable.Clean(cmp.Or(actor.TenantName, tenant), maxName)
	if tenant == "" {
		actor.TenantName = ""
	}
	return actor, nil
}

// Visitor returns the id of whoever makes a request, or "", and them as an actor. Where they
// do not belong, the actor has no ID, which no portal admits.
func (h *Host) Visitor(r *http.Request, db *gorm.DB, tenant string) (id string, actor catalog.Actor, err error) {
	id, err = h.Current(r)
	if err != nil || id == "" {
		return "", actor, err
	}
	actor, err = h.Actor(r.Context(), db, id, tenant)
	if fault.Is(err, fault.Forbidden) {
		return id, catalog.Actor{Zone: time.UTC}, nil
	}
	return id, actor, err
}

// InTenants returns an actor in each of their first tenants.
func (h *Host) InTenants(ctx context.Context, db *gorm.DB, id string, limit int) ([]catalog.Actor, error) {
	if h.Tenants == nil {
		return nil, nil
	}
	tenants, err := h.Tenants(ctx, database.ForApp(db), id)
	if err != nil {
		return nil, err
	}
	var actors []catalog.Actor
	for _, tenant := range tenants[:min(limit, len(tenants))] {
		switch actor, err := h.Actor(ctx, db, id, tenant); {
		case err == nil:
			actors = append(actors, actor)
		case !fault.Is(err, fault.Forbidden):
			return nil, err
		}
	}
	return actors, nil
}
