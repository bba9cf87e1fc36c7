package web

import (
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/gorilla/mux"

	"github.com/rundesk/rundesk/internal/declared/catalog"
	"github.com/rundesk/rundesk/internal/text/storable"
)

// listURL is the address of a view's index.
func listURL(view *catalog.View) string {
	root := view.Portal.Root(view.Actor.TenantSlug)
	if view.Parent != nil {
		root += "/" + view.Parent.Resource + "/" + catalog.KeySegment(view.Parent.Key)
	}
	return root + "/" + view.Resource.Name
}

// recordURL is the address of one record of a view.
func recordURL(view *catalog.View, key string) string {
	return listURL(view) + "/" + catalog.KeySegment(key)
}

// withQuery adds the parameters that are not empty to a path.
func withQuery(path string, query url.Values) string {
	query = maps.Clone(query)
	maps.DeleteFunc(query, func(_ string, values []string) bool { return len(values) == 0 || values[0] == "" })
	if len(query) == 0 {
		return path
	}
	return path + "?" + query.Encode()
}

// withParam returns a query with one parameter set.
func withParam(query url.Values, name, value string) url.Values {
	query = maps.Clone(query)
	query.Set(name, value)
	return query
}

// ownURL returns address if it is a route of this application's with one of the names, and otherwise "".
func (s *server) ownURL(address string, routeNames ...string) string {
	const maxAddress = 16_000
	parsed, err := url.Parse(address)
	if err != nil || len(address) > maxAddress || !storable.Valid(address) || parsed.Scheme != "" || parsed.Host != "" ||
		!strings.HasPrefix(address, "/") || strings.HasPrefix(address, "//") || slices.Contains(strings.Split(parsed.Path, "/"), "..") {
		return ""
	}
	var match mux.RouteMatch
	if !s.router.Match(&http.Request{Method: http.MethodGet, URL: parsed}, &match) || match.MatchErr != nil ||
		!slices.Contains(routeNames, match.Route.GetName()) {
		return ""
	}
	return parsed.RequestURI()
}

// resolveRedirect returns where an interaction's Result.Redirect leads, or "" if it is not an address.
func resolveRedirect(root, redirect string) string {
	parsed, err := url.Parse(redirect)
	switch {
	case err != nil || redirect == "" || strings.HasPrefix(redirect, "//") || strings.Contains(redirect, `\`):
		return ""
	case parsed.Scheme == "http" || parsed.Scheme == "https" || strings.HasPrefix(redirect, "/"):
		return parsed.String()
	case parsed.Scheme != "":
		return ""
	}
	return root + "/" + parsed.String()
}
