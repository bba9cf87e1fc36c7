package service

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"strconv"
	"time"

	"gorm.io/gorm"

	"github.com/rundesk/rundesk/internal/declared/catalog"
	"github.com/rundesk/rundesk/internal/store/accounts"
	"github.com/rundesk/rundesk/internal/store/runstore"
	"github.com/rundesk/rundesk/internal/text/fault"
	"github.com/rundesk/rundesk/internal/text/locale"
	"github.com/rundesk/rundesk/internal/text/message"
	"github.com/rundesk/rundesk/internal/work/dispatch"
)

// Origin is the front end that a request came through. Runs and the audit log record it.
type Origin string

// The origins.
const (
	FromForm        Origin = "form"
	FromJSON        Origin = "json"
	FromMCP         Origin = "mcp"
	FromCommandLine Origin = "cli"
	FromGo          Origin = "go"
	FromTest        Origin = "test"
)

// Caller is one person, in at most one tenant, for the length of one request.
type Caller struct {
	// Actor has no ID if the person does not belong in the tenant that they named.
	Actor catalog.Actor

	service *Service
	ctx     context.Context
	db      *gorm.DB
	origin  Origin
	userID  string
	// credentialMakers are the other users who have known the password or the token that the caller came with.
	credentialMakers []string
	// tokenID is set if they came with an API token, and limited if that has limits. See limits.go.
	tokenID int64
	limited *accounts.LimitedToken
	// operator is set for whoever holds the database itself, and so sees every run.
	operator bool
	// portal is set once a page has entered one. Only the runs that it shows are then visible.
	portal *catalog.Portal
}

// The errors of identifying a caller.
var (
	ErrSignedOut    = errors.New("not signed in")
	ErrBadToken     = errors.New("no valid token")
	ErrTokenExpired = accounts.ErrTokenExpired
)

// AsActor returns a caller who has been identified elsewhere.
func (s *Service) AsActor(ctx context.Context, origin Origin, actor catalog.Actor) *Caller {
	return &Caller{Actor: actor, service: s, ctx: ctx, db: s.database(ctx), origin: origin, userID: actor.ID}
}

// AsUser returns a user as a caller in a tenant, or with "" outside any. who is an email address,
// or an id of the application's own identity. Some portal must admit them there.
func (s *Service) AsUser(ctx context.Context, origin Origin, who, tenant string) (*Caller, error) {
	actor, err := s.loadUser(ctx, who, tenant)
	switch {
	case err != nil:
		return nil, err
	case s.admits(actor):
		return s.AsActor(ctx, origin, actor), nil
	case tenant == "":
		return nil, fault.New(fault.Forbidden, "%s can enter no portal outside a tenant; name one with --tenant, or Call.Tenant", who)
	}
	return nil, fault.New(fault.Forbidden, "%s can enter no portal of %s", who, tenant)
}

// loadUser loads a user in a tenant, from the application's own identity or the built-in accounts.
func (s *Service) loadUser(ctx context.Context, who, tenant string) (catalog.Actor, error) {
	if s.identity != nil {
		return s.identity.Actor(ctx, s.database(ctx), who, tenant)
	}
	return s.accounts().ActorByEmail(ctx, who, tenant)
}

// AsOperator returns the caller for whoever holds the database itself: the command line
// when it names no user, or the application's code. They are an admin with no scope.
func (s *Service) AsOperator(ctx context.Context, origin Origin) *Caller {
	name := theApplication
	if origin == FromCommandLine {
		name = theCommandLine
	}
	caller := s.AsActor(ctx, origin, catalog.Actor{Name: name, Admin: true, Zone: time.UTC})
	caller.operator = true
	return caller
}

// AsOperatorIn is AsOperator for one tenant's runs.
func (s *Service) AsOperatorIn(ctx context.Context, origin Origin, tenant string) (*Caller, error) {
	caller := s.AsOperator(ctx, origin)
	if s.identity != nil {
		caller.Actor.TenantID = tenant
		return caller, nil
	}
	found, err := s.accounts().Tenant(ctx, tenant)
	if err != nil {
		return nil, err
	}
	caller.Actor.TenantID = strconv.FormatInt(found.ID, 10)
	return caller, nil
}

// AsTokenHolder returns the user whose API token it is, held to its limits, or ErrBadToken or ErrTokenExpired.
func (s *Service) AsTokenHolder(ctx context.Context, origin Origin, token string) (*Caller, error) {
	holder, err := s.accounts().TokenHolder(ctx, token)
	if holder == nil {
		return nil, cmp.Or(err, ErrBadToken)
	}
	return s.asHolder(ctx, origin, holder), nil
}

// AsSignedIn returns the user of a browser's session, in the tenant with that slug if they belong there, or ErrSignedOut.
func (s *Service) AsSignedIn(ctx context.Context, login Login, tenant string) (*Caller, error) {
	if login.UserID == "" {
		return nil, ErrSignedOut
	}
	holder, err := s.accounts().SessionHolder(ctx, login.UserID, login.Stamp, tenant)
	if holder == nil {
		return nil, cmp.Or(err, ErrSignedOut)
	}
	return s.asHolder(ctx, FromForm, holder), nil
}

// asHolder returns the caller behind a password or a token.
func (s *Service) asHolder(ctx context.Context, origin Origin, holder *accounts.Holder) *Caller {
	caller := s.AsActor(ctx, origin, holder.Actor)
	caller.credentialMakers, caller.tokenID, caller.limited = holder.MadeBy, holder.TokenID, holder.Limited
	return caller
}

// Identity returns the application's own users and sign-in, or nil if it uses the built-in accounts.
func (s *Service) Identity() *Identity { return s.identity }

// AsHostUser returns whoever the application's own Identity finds behind a request, or ErrSignedOut.
func (s *Service) AsHostUser(r *http.Request, origin Origin, tenant string) (*Caller, error) {
	id, actor, err := s.identity.Visitor(r, s.database(r.Context()), tenant)
	if id == "" || err != nil {
		return nil, cmp.Or(err, ErrSignedOut)
	}
	caller := s.AsActor(r.Context(), origin, actor)
	caller.userID = id
	return caller, nil
}

// ReadIn gives the application's code, and searches, the language of the page that the caller is reading.
func (c *Caller) ReadIn(lang *locale.Language) {
	c.ctx = locale.With(c.ctx, lang)
	c.db = c.service.database(c.ctx)
}

// WithoutCancel returns the caller with a context that the end of the request does not end.
func (c *Caller) WithoutCancel() *Caller {
	detached := *c
	detached.ctx = context.WithoutCancel(c.ctx)
	detached.db = c.service.database(detached.ctx)
	return &detached
}

// IsOperator reports whether the caller is no user, and so has no scope and can start no run.
func (c *Caller) IsOperator() bool { return c.operator }

// auditActor names the caller for the audit log.
func (c *Caller) auditActor() runstore.Actor {
	return runstore.Actor{ID: c.Actor.ID, Name: c.Actor.Name, Origin: string(c.origin)}
}

// decider names the caller for a step on an approval.
func (c *Caller) decider() dispatch.Decider {
	return dispatch.Decider{Actor: c.Actor, Origin: string(c.origin)}
}

// An operator has no name, so a run or an entry of the audit log stores one of these.
const (
	theApplication = "the application"
	theCommandLine = "the command line"
)

// NameText is the stored name of whoever did something. Only an operator's is translated.
func NameText(name string) message.Text {
	switch name {
	case theApplication:
		return message.New(theApplication)
	case theCommandLine:
		return message.New(theCommandLine)
	}
	return message.Literal(name)
}
