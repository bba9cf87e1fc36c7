// Package httpapi serves the JSON routes under /v1, and their OpenAPI document.
package httpapi

import (
	"bytes"
	"encoding/json"
	"net/http"
	"slices"
	"strings"

	"github.com/gorilla/mux"

	"github.com/rundesk/rundesk/internal/frontend/httpbase"
	"github.com/rundesk/rundesk/internal/frontend/script"
	"github.com/rundesk/rundesk/internal/service"
	"github.com/rundesk/rundesk/internal/text/fault"
)

const pathPrefix = "/v1/"

// API is the JSON routes of a site.
type API struct {
	site *httpbase.Site
	// declaredEntries is how many entries of inputs a body must have room for.
	declaredEntries int
}

// New returns the JSON routes of a site.
func New(site *httpbase.Site) *API {
	return &API{site: site, declaredEntries: script.DeclaredEntries(site.Service.Catalog)}
}

// request is one call, from a caller who has been identified.
type request struct {
	httpbase.Exchange
	script.Client
	api *API
}

// AddRoutes registers the routes.
func (a *API) AddRoutes(router *mux.Router) {
	prefix := a.site.Prefix()
	var operations []operation
	for _, e := range slices.Concat(endpoints(), recordEndpoints(), scheduleEndpoints(a.site.Service)) {
		operations = append(operations, e.operation)
		router.Handle(prefix+e.Path, a.serve(e)).Methods(e.Method)
	}
	document := openAPI(a.site, operations)
	router.HandleFunc(prefix+pathPrefix+"openapi.json", func(w http.ResponseWriter, r *http.Request) {
		_ = sendJSON(a.site.Begin(w, r), http.StatusOK, document) // It holds only what encodes.
	}).Methods(http.MethodGet, http.MethodHead)
}

// Covers reports whether a request's path is under /v1, whether or not it is a route.
func (a *API) Covers(r *http.Request) bool {
	return strings.HasPrefix(r.URL.Path, a.site.Prefix()+pathPrefix)
}

// Fail answers with an error, as JSON.
func (a *API) Fail(w http.ResponseWriter, r *http.Request, err error) {
	x := a.site.Begin(w, r)
	if x.CanAnswer(err) {
		refusal := x.Refuse(err)
		_ = sendJSON(x, refusal.Status, script.Refusal(err, refusal.Text.String())) // Text always encodes.
	}
}

// serve identifies the caller, runs a handler, and answers any error as JSON.
func (a *API) serve(e endpoint) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		err := fault.Catch(func() error {
			caller, err := a.site.IdentifyScript(r, service.FromJSON)
			if err != nil {
				return err
			}
			if err := caller.CheckUnlimited(); err != nil && !e.knowsLimits() {
				return err
			}
			x := a.site.Begin(w, r)
			return e.handle(&request{Exchange: x, Client: script.Client{Caller: caller, Prefix: a.site.Prefix(), Log: x.Log}, api: a})
		})
		if err != nil {
			a.Fail(w, r, err)
		}
	})
}

// replyJSON sends a reply, unless making it gave an error.
func (c *request) replyJSON(status int, reply any, err error) error {
	if err != nil {
		return err
	}
	return sendJSON(c.Exchange, status, reply)
}

func sendJSON(x httpbase.Exchange, status int, reply any) error {
	var body bytes.Buffer
	if err := json.NewEncoder(&body).Encode(reply); err != nil {
		return err
	}
	x.Send(status, "application/json", &body)
	return nil
}
