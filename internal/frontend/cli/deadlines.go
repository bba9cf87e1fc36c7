package cli

import (
	"io"
	"net/http"
	"time"
)

// stallLimit is how long a sender or a reader may stand still. A whole request has
// no limit, since a large upload or download can honestly take very long.
const stallLimit = time.Minute

// withStallLimit breaks a connection on which one read of the body, or one write of the reply, takes longer than limit.
func withStallLimit(limit time.Duration, next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		control := http.NewResponseController(w)
		body := &limitedBody{ReadCloser: r.Body, control: control, limit: limit, ended: r.Body == http.NoBody}
		// A copy, because the server looks at the original's body to decide what to do with the rest of it.
		limited := r.WithContext(r.Context())
		limited.Body = body
		// For what the handler leaves unread, which the server reads before it answers.
		body.renewDeadline()
		next.ServeHTTP(&limitedWriter{w, control, limit}, limited)
	})
}

// limitedBody renews the deadline before each read.
type limitedBody struct {
	io.ReadCloser
	control *http.ResponseController
	limit   time.Duration
	ended   bool
}

// renewDeadline sets none once the body has ended: the server is then watching for a hang-up, and would take it for one.
func (b *limitedBody) renewDeadline() {
	if !b.ended {
		_ = b.control.SetReadDeadline(time.Now().Add(b.limit))
	}
}

func (b *limitedBody) Read(p []byte) (int, error) {
	b.renewDeadline()
	n, err := b.ReadCloser.Read(p)
	b.ended = b.ended || err != nil
	return n, err
}

// limitedWriter renews the deadline before each write.
type limitedWriter struct {
	http.ResponseWriter
	control *http.ResponseController
	limit   time.Duration
}

func (w *limitedWriter) Write(p []byte) (int, error) {
	_ = w.control.SetWriteDeadline(time.Now().Add(w.limit))
	return w.ResponseWriter.Write(p)
}

func (w *limitedWriter) Unwrap() http.ResponseWriter { return w.ResponseWriter }
