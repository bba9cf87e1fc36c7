// Package httpbase is what the pages and the JSON routes share of HTTP: the middleware
// around both, the one mapping from errors to statuses, and downloads.
package httpbase

import (
	"compress/gzip"
	"log/slog"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/klauspost/compress/gzhttp"

	"github.com/rundesk/rundesk/internal/frontend/ui"
	"github.com/rundesk/rundesk/internal/service"
	"github.com/rundesk/rundesk/internal/text/fault"
)

// Site is an application as it is served.
type Site struct {
	Name    string
	Brand   ui.Brand
	Service *service.Service
	Log     *slog.Logger
	Proxies Proxies
	// MCP is set if agents are served.
	MCP bool
	// Origin is where people reach the site, such as https://admin.example.com, or "" if that is not set.
	Origin string
}

// ReadLimit is how long one read of a page or of a JSON route may take.
const ReadLimit = 30 * time.Second

// Prefix is the path that the site is mounted at, or "".
func (s *Site) Prefix() string { return s.Service.Catalog.Prefix }

// Wrap puts the middleware around a router. refuse answers a request that the middleware turns away.
func (s *Site) Wrap(router http.Handler, refuse func(http.ResponseWriter, *http.Request, error)) http.Handler {
	crossOrigin := http.NewCrossOriginProtection()
	crossOrigin.SetDenyHandler(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		refuse(w, r, fault.New(fault.Forbidden, "This form was sent from another site, so it was refused."))
	}))
	return s.withPrefix(s.withRequestID(compress(withHeaders(crossOrigin.Handler(router)))))
}

// withPrefix puts the prefix back if the application has stripped it, since the routes have it.
func (s *Site) withPrefix(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if s.Prefix() != "" && strings.HasPrefix(r.RequestURI, s.Prefix()) {
			if whole, err := url.ParseRequestURI(r.RequestURI); err == nil {
				r = r.WithContext(r.Context())
				r.URL = whole
			}
		}
		next.ServeHTTP(w, r)
	})
}

// compress gzips text. Downloads of other types go as they are, with their length. Fixed options are always valid.
var compress, _ = gzhttp.NewWrapper(gzhttp.CompressionLevel(gzip.BestSpeed), gzhttp.EnableZstd(false),
	gzhttp.ContentTypes([]string{"text/html", "text/css", "text/javascript", "image/svg+xml", "application/json"}))

// withHeaders sets the security headers, and forbids caching.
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
