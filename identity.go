package rundesk

import (
	"context"
	"errors"
	"net/http"
	"slices"
	"strings"

	"gorm.io/gorm"

	"github.com/rundesk/rundesk/interactions"
	"github.com/rundesk/rundesk/internal/declared/catalog"
	"github.com/rundesk/rundesk/internal/store/accounts"
)

// Identity is an application's own users and sign-in, in place of Rundesk's.
// A tenant then has one name, which is both its TenantID and its segment of the path.
//
// Posts from another origin are still refused. What was typed into a form whose session had ended is put back, if the
// sign-in follows return_to within 30 minutes.
type Identity struct {
	// Current is required. It returns the id of whoever makes a request, or "" for
	// nobody. It is asked for the JSON routes too, where it may accept a token of yours.
	Current func(r *http.Request) (id string, err error)
	// Load is required. It returns an actor as they are now, in a tenant or with "" outside
	// any, or nil if they are gone or do not belong there. It is asked on every request
	// and before every chunk of work, and must read only through db. Rundesk fills in
	// ID, TenantID and TenantSlug.
	Load func(ctx context.Context, db *gorm.DB, id, tenant string) (*interactions.Actor, error)
	// Tenants is required if a portal has tenants. It lists an actor's, for the start page
	// and the switcher, which take the first 200.
	Tenants func(ctx context.Context, db *gorm.DB, id string) ([]string, error)
	// Approvers is for mail. It lists up to 1,000 ids of those who may approve requests in a tenant, or with "" outside any.
	// Each is loaded and asked the action's rule, so too many do no harm. Without it, a request is mailed only to approvers
	// who appear in the tenant's recent audit log.
	Approvers func(ctx context.Context, db *gorm.DB, tenant string) ([]string, error)
	// SignInURL is where nobody is sent, with the page that they asked for in the parameter return_to.
	SignInURL string
	// SignOutURL, if set, is where the button "Sign out" posts.
	SignOutURL string
}

// erase checks an Identity, and turns it into the form that the accounts package takes.
func (i *Identity) erase(portals []interactions.Portal) (*accounts.Host, error) {
	if i.Current == nil || i.Load == nil {
		return nil, errors.New("Config.Identity needs both Current and Load")
	}
	if i.Tenants == nil && slices.ContainsFunc(portals, func(p interactions.Portal) bool { return strings.Contains(p.Path, catalog.TenantSegment) }) {
		return nil, errors.New("Config.Identity needs Tenants, since a portal's Path has {tenant}")
	}
	return &accounts.Host{
		Current: i.Current, Tenants: i.Tenants, Approvers: i.Approvers, SignInURL: i.SignInURL, SignOutURL: i.SignOutURL,
		Load: func(ctx context.Context, db *gorm.DB, id, tenant string) (*catalog.Actor, error) {
			actor, err := i.Load(ctx, db, id, tenant)
			return (*catalog.Actor)(actor), err
		},
	}, nil
}
