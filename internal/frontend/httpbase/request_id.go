package httpbase

import (
	"context"
	"crypto/rand"
	"log/slog"
	"net/http"
	"regexp"
	"time"
)

const requestIDHeader = "X-Request-Id"

var requestIDPattern = regexp.MustCompile(`^[\w.:-]{1,100}$`)

// trace is kept in a request's context.
type trace struct {
	id    string
	began time.Time
}

type traceKey struct{}

// traceOf is zero for a request that has not been through the middleware.
func traceOf(r *http.Request) trace {
	found, _ := r.Context().Value(traceKey{}).(trace)
	return found
}

// withRequestID gives each request an id, and a line in the log. The line leaves out the query, which may hold a search.
func (s *Site) withRequestID(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		id := r.Header.Get(requestIDHeader)
		if !s.Proxies.trusts(peerOf(r)) || !requestIDPattern.MatchString(id) {
			id = rand.Text()[:12]
		}
		w.Header().Set(requestIDHeader, id)
		began := time.Now()
		ctx := context.WithValue(r.Context(), traceKey{}, trace{id, began})
		recorder := &statusRecorder{ResponseWriter: w, status: http.StatusOK}
		next.ServeHTTP(recorder, r.WithContext(ctx))
		s.Log.LogAttrs(ctx, slog.LevelDebug, "answered a request", slog.String("request", id), slog.String("method", r.Method),
			slog.String("path", r.URL.Path), slog.Int("status", recorder.status), slog.Duration("took", time.Since(began)))
	})
}

// statusRecorder keeps a reply's status for the log.
type statusRecorder struct {
	http.ResponseWriter
	status int
}

func (r *statusRecorder) WriteHeader(status int) {
	r.status = status
	r.ResponseWriter.WriteHeader(status)
}

func (r *statusRecorder) Unwrap() http.ResponseWriter { return r.ResponseWriter }
