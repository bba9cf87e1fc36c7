package httpbase

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"mime"
	"net/http"
	"net/url"
	"strconv"

	"github.com/gorilla/mux"

	"github.com/rundesk/rundesk/internal/service"
)

// Exchange is one request and its reply.
type Exchange struct {
	W http.ResponseWriter
	R *http.Request
	// Log is the site's, with the request's id.
	Log *slog.Logger

	site *Site
}

// Begin returns the Exchange of a request.
func (s *Site) Begin(w http.ResponseWriter, r *http.Request) Exchange {
	return Exchange{W: w, R: r, Log: s.Log.With("request", traceOf(r).id), site: s}
}

// Param returns a segment of the path.
func (x Exchange) Param(name string) string {
	value, _ := url.PathUnescape(mux.Vars(x.R)[name]) // The server has already refused a bad escape.
	return value
}

// Send answers with a body that is already whole.
func (x Exchange) Send(status int, contentType string, body *bytes.Buffer) {
	x.W.Header().Set("Content-Type", contentType)
	x.W.WriteHeader(status)
	_, _ = body.WriteTo(x.W) // The reader has gone.
}

// errCutShort says that a download failed after it had begun.
var errCutShort = errors.New("a download was cut short")

// Attach streams an attachment, which a browser saves and never runs.
func (x Exchange) Attach(name, contentType string, write func(io.Writer) error) error {
	header := x.W.Header()
	header.Set("Content-Type", contentType)
	header.Set("Content-Disposition", mime.FormatMediaType("attachment", map[string]string{"filename": name}))
	header.Set("Content-Security-Policy", "default-src 'none'; sandbox allow-downloads")
	if err := write(x.W); err != nil {
		return fmt.Errorf("%w: %w", errCutShort, err)
	}
	return nil
}

// AttachFile sends a stored file, and closes it.
func (x Exchange) AttachFile(file *service.File) error {
	defer file.Close()
	x.W.Header().Set("Content-Length", strconv.FormatInt(file.Size, 10))
	return x.Attach(file.Name, file.ContentType, func(w io.Writer) error {
		_, err := io.Copy(w, file)
		return err
	})
}

// LogSubmitted ties the request's id to the run or the approval that it has made.
func (x Exchange) LogSubmitted(runID, approvalID string) {
	if runID != "" {
		x.Log.Info("a run was submitted", "run", runID)
	} else if approvalID != "" {
		x.Log.Info("approval was asked for", "approval", approvalID)
	}
}
