package web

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

type (
	requestIDKey struct{}
	beganKey     struct{}
)

// withRequestID gives each request an id, and a line in the log. The line leaves out the query, which may hold a search.
func (s *server) withRequestID(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		id := r.Header.Get(requestIDHeader)
		if !s.trusts(peerOf(r)) || !requestIDPattern.MatchString(id) {
			id = rand.Text()[:12]
		}
		w.Header().Set(requestIDHeader, id)
		ctx, began, noted := context.WithValue(r.Context(), requestIDKey{}, id), time.Now(), &statusNoter{ResponseWriter: w, status: http.StatusOK}
		ctx = context.WithValue(ctx, beganKey{}, began)
		next.ServeHTTP(noted, r.WithContext(ctx))
		s.Log.LogAttrs(ctx, slog.LevelDebug, "answered a request", slog.String("request", id), slog.String("method", r.Method),
			slog.String("path", r.URL.Path), slog.Int("status", noted.status), slog.Duration("took", time.Since(began)))
	})
}

type statusNoter struct {
	http.ResponseWriter
	status int
}

func (n *statusNoter) WriteHeader(status int) {
	n.status = status
	n.ResponseWriter.WriteHeader(status)
}

func (n *statusNoter) Unwrap() http.ResponseWriter { return n.ResponseWriter }

// logMade ties a request's id to the run or the approval that it has made.
func (c *request) logMade(runID, approvalID string) {
	if runID != "" {
		c.Log.Info("a run was submitted", "run", runID)
	} else if approvalID != "" {
		c.Log.Info("approval was asked for", "approval", approvalID)
	}
}
