package web

import (
	"net/http"
	"time"

	"github.com/gorilla/mux"
)

// Route is one that the handler has registered.
type Route struct{ Method, Template string }

// RoutesOf lists a handler's routes, but for HEAD, which each GET also takes.
func RoutesOf(handler http.Handler) (routes []Route, err error) {
	err = handler.(*server).router.Walk(func(route *mux.Route, _ *mux.Router, _ []*mux.Route) error {
		template, err := route.GetPathTemplate()
		if err != nil {
			return err
		}
		methods, err := route.GetMethods()
		for _, method := range methods {
			if method != http.MethodHead {
				routes = append(routes, Route{method, template})
			}
		}
		return err
	})
	return routes, err
}

// SetQueryLimit shortens a handler's limit on reads. No request may be under way.
func SetQueryLimit(handler http.Handler, limit time.Duration) {
	site := handler.(*server).Site
	site.Service = site.Service.WithReadLimit(limit)
}

// TemplateOf returns the template of the route that serves a request, or "".
func TemplateOf(handler http.Handler, r *http.Request) string {
	var match mux.RouteMatch
	if !handler.(*server).router.Match(r, &match) || match.Route == nil {
		return ""
	}
	template, _ := match.Route.GetPathTemplate() // Every route has one.
	return template
}
