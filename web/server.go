// Package web serves the pages: routes, sessions and handlers. A handler reads its request,
// calls the service, and fills in the structs that package views renders.
//
// Applications reach it through the rundesk package.
package web

import (
	"errors"
	"net/http"

	"github.com/alexedwards/scs/v2"
	"github.com/gorilla/mux"

	"github.com/rundesk/rundesk/internal/declared/catalog"
	"github.com/rundesk/rundesk/internal/frontend/httpapi"
	"github.com/rundesk/rundesk/internal/frontend/httpbase"
	"github.com/rundesk/rundesk/internal/frontend/mcpapi"
	"github.com/rundesk/rundesk/internal/service"
	"github.com/rundesk/rundesk/internal/text/fault"
)

// server holds what every request shares.
type server struct {
	*httpbase.Site
	api      *httpapi.API
	sessions *scs.SessionManager
	router   *mux.Router
	handler  http.Handler
}

// New returns the handler of every page, with the JSON routes beside them.
func New(site *httpbase.Site) http.Handler {
	s := &server{Site: site, api: httpapi.New(site)}
	s.sessions = s.newSessions()
	s.router = s.routes()
	s.handler = site.Wrap(s.router, s.fail)
	return s
}

func (s *server) ServeHTTP(w http.ResponseWriter, r *http.Request) { s.handler.ServeHTTP(w, r) }

// handler answers a request, or returns an error to be shown in its place.
type handler func(*request) error

// fail answers a request that has reached no handler.
func (s *server) fail(w http.ResponseWriter, r *http.Request, err error) {
	if s.api.Covers(r) || s.MCP && r.URL.Path == s.Prefix()+mcpapi.Path {
		s.api.Fail(w, r, err)
		return
	}
	showError(s.newRequest(w, r), err)
}

// withoutSession serves a route that needs no database.
func (s *server) withoutSession(handle handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		c := s.newRequest(w, r)
		if err := fault.Catch(func() error { return handle(c) }); err != nil {
			showError(c, err)
		}
	})
}

// withSession serves a route that anyone may ask for.
func (s *server) withSession(handle handler) http.Handler {
	inSession := s.sessions.LoadAndSave(s.withoutSession(handle))
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if err := s.Service.Migrated(r.Context()); err != nil {
			s.fail(w, r, err)
			return
		}
		inSession.ServeHTTP(&sessionWriter{ResponseWriter: w, https: s.Proxies.IsHTTPS(r)}, r)
	})
}

// inPortal serves a route for those who may enter the portal.
func (s *server) inPortal(portal *catalog.Portal, handle handler) http.Handler {
	return s.withSession(func(c *request) error {
		if err := c.identify(c.Param("tenant")); err != nil {
			return err
		}
		err := c.caller.Enter(portal)
		if errors.Is(err, service.ErrNotAdmitted) {
			return fault.New(fault.Forbidden, "You do not have access to this part of %s.", s.Name)
		}
		if err != nil {
			return err
		}
		c.place = newPlace(s.Service.Catalog, portal, c.caller.Actor, c.lang)
		c.ctx = forComponents(c.ctx, c.Log, renderer{lang: c.lang, caller: c.caller, root: c.root, within: true})
		if c.R.Method == http.MethodGet && c.query.Has(replyParam) {
			return showKeptReply(c)
		}
		if err := c.takeDraft(); err != nil {
			return err
		}
		return handle(c)
	})
}

// health answers while the process lives.
func health(c *request) error {
	_, err := c.W.Write([]byte("ok\n"))
	return err
}

// ready answers while the database is migrated and within reach.
func ready(c *request) error {
	if err := c.Service.Ping(c.ctx); err != nil {
		return err
	}
	return health(c)
}
