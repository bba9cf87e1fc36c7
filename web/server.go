// Package web serves the pages: routes, sessions and handlers. It is the one
// place that maps errors to statuses.
//
// Applications reach it through the rundesk package.
package web

import (
	"cmp"
	"compress/gzip"
	"context"
	"log/slog"
	"net/http"
	"net/netip"
	"net/url"
	"strings"
	"time"

	"github.com/alexedwards/scs/v2"
	"github.com/gorilla/mux"
	"github.com/klauspost/compress/gzhttp"
	"gorm.io/gorm"

	"github.com/rundesk/rundesk/internal/api"
	"github.com/rundesk/rundesk/internal/declared/catalog"
	"github.com/rundesk/rundesk/internal/store/accounts"
	"github.com/rundesk/rundesk/internal/text/fault"
	"github.com/rundesk/rundesk/internal/work/dispatch"
)

// Config is what the handler is made from. Only package rundesk can fill it in.
type Config struct {
	AppName    string
	Dispatcher *dispatch.Dispatcher
	Log        *slog.Logger
	// Migrated returns an error for as long as the database is not ready for this release.
	Migrated func(context.Context) error
	// Identity replaces the built-in accounts.
	Identity       *accounts.Host
	TrustedProxies []netip.Prefix
}

type server struct {
	Config
	catalog  *catalog.Catalog
	pool     *gorm.DB
	reads    *limitedReads
	accounts accounts.Store
	sessions *scs.SessionManager
	router   *mux.Router
	handler  http.Handler
	// prefix is the path that the handler is mounted at, or "".
	prefix string
	// declaredEntries is how many entries of inputs a JSON body must have room for.
	declaredEntries int
}

const (
	sessionCookie   = "rundesk_session"
	sessionLifetime = 7 * 24 * time.Hour
)

// New returns the handler of every page.
func New(config Config) http.Handler {
	pool, reads := limitReads(config.Dispatcher.DB)
	// A copy, so that the command line and Go callers have no such limit.
	dispatcher := *config.Dispatcher
	dispatcher.DB = pool
	config.Dispatcher = &dispatcher
	s := &server{Config: config, catalog: config.Dispatcher.Access.Catalog, pool: pool, reads: reads, accounts: accounts.Store{DB: pool}}

	s.prefix = s.catalog.Prefix
	s.declaredEntries = api.DeclaredEntries(s.catalog)
	// Not scs.New, which starts a goroutine for a store in memory that nothing can safely stop.
	s.sessions = &scs.SessionManager{
		Store: accounts.Sessions{DB: pool}, Codec: textCodec{}, Lifetime: sessionLifetime, ErrorFunc: s.sessionFailed,
		Cookie: scs.SessionCookie{
			Name: sessionCookie, Path: cmp.Or(s.prefix, "/"), HttpOnly: true, SameSite: http.SameSiteLaxMode, Persist: true,
		},
	}

	s.router = s.routes()
	crossOrigin := http.NewCrossOriginProtection()
	crossOrigin.SetDenyHandler(s.bare(func(*request) error {
		return fault.New(fault.Forbidden, "This form was sent from another site, so it was refused.")
	}))
	s.handler = s.withRequestID(compress(withHeaders(crossOrigin.Handler(s.router))))
	return s
}

func (s *server) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	// The routes have the prefix, so put it back if the host has stripped it.
	if s.prefix != "" && strings.HasPrefix(r.RequestURI, s.prefix) {
		if whole, err := url.ParseRequestURI(r.RequestURI); err == nil {
			r = r.WithContext(r.Context())
			r.URL = whole
		}
	}
	s.handler.ServeHTTP(w, r)
}

// Fixed options are always valid. Downloads of other types go as they are, with their length.
var compress, _ = gzhttp.NewWrapper(gzhttp.CompressionLevel(gzip.BestSpeed), gzhttp.EnableZstd(false),
	gzhttp.ContentTypes([]string{"text/html", "text/css", "text/javascript", "image/svg+xml", "application/json"}))

func withHeaders(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		header := w.Header()
		header.Set("Content-Security-Policy", "default-src 'self'; base-uri 'none'; object-src 'none'; frame-ancestors 'none'")
		header.Set("X-Content-Type-Options", "nosniff")
		header.Set("X-Frame-Options", "DENY")
		header.Set("Cross-Origin-Opener-Policy", "same-origin")
		header.Set("Cross-Origin-Resource-Policy", "same-origin")
		header.Set("Permissions-Policy", "camera=(), microphone=(), geolocation=()")
		header.Set("Referrer-Policy", "same-origin")
		header.Set("Cache-Control", "no-store")
		next.ServeHTTP(w, r)
	})
}

type handler func(*request) error

// bare serves a route that needs no database.
func (s *server) bare(handle handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		c := s.newRequest(w, r)
		if err := fault.Catch(func() error { return handle(c) }); err != nil {
			c.fail(err)
		}
	})
}

// withSession serves a route that anyone may ask for.
func (s *server) withSession(handle handler) http.Handler {
	inSession := s.sessions.LoadAndSave(s.bare(handle))
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if err := s.Migrated(r.Context()); err != nil {
			s.newRequest(w, r).fail(err)
			return
		}
		inSession.ServeHTTP(&reply{ResponseWriter: w, https: s.isHTTPS(r)}, r)
	})
}

// inPortal serves a route for those who may enter the portal.
func (s *server) inPortal(portal *catalog.Portal, handle handler) http.Handler {
	return s.withSession(func(c *request) error {
		if err := c.identify(c.param("tenant")); err != nil {
			return err
		}
		switch {
		case portal.Tenanted() && c.actor.TenantID == "":
			return errNoPage // Another's tenant reads the same as one that does not exist.
		case !portal.Admits(c.actor):
			return fault.New(fault.Forbidden, "You do not have access to this part of %s.", s.AppName)
		}
		c.portal, c.root = portal, portal.Root(c.actor.TenantSlug)
		return handle(c)
	})
}

func health(c *request) error {
	_, err := c.w.Write([]byte("ok\n"))
	return err
}

func ready(c *request) error {
	if err := c.Migrated(c.ctx); err != nil {
		return err
	}
	if err := c.db.Exec("SELECT").Error; err != nil {
		return err
	}
	return health(c)
}
