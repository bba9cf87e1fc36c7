package web

import (
	"bufio"
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"io"
	"log/slog"
	"net/http"
	"net/url"
	"strings"

	"github.com/a-h/templ"
	"github.com/gorilla/mux"
	"gorm.io/gorm"

	"github.com/rundesk/rundesk/internal/declared/catalog"
	"github.com/rundesk/rundesk/internal/frontend/ui"
	"github.com/rundesk/rundesk/internal/input/forms"
	"github.com/rundesk/rundesk/internal/text/fault"
	"github.com/rundesk/rundesk/internal/text/words"
)

// request is one request, with as much as is known of who makes it.
type request struct {
	*server
	w     http.ResponseWriter
	r     *http.Request
	ctx   context.Context
	db    *gorm.DB
	query url.Values
	// Log is the server's, with the request's id.
	Log *slog.Logger

	// userID is set for anyone who is signed in, even where they have no standing.
	userID string
	actor  catalog.Actor
	// portal and root are set once the actor has been admitted.
	portal *catalog.Portal
	root   string
}

func (s *server) newRequest(w http.ResponseWriter, r *http.Request) *request {
	ctx := ui.WithPrefix(r.Context(), s.prefix)
	return &request{
		server: s, w: w, r: r, ctx: ctx, db: s.pool.WithContext(ctx), query: r.URL.Query(), Log: s.Log.With("request", ctx.Value(requestIDKey{})),
	}
}

// param returns a segment of the path.
func (c *request) param(name string) string {
	value, _ := url.PathUnescape(mux.Vars(c.r)[name]) // The server has already refused a bad escape.
	return value
}

// isFragment reports whether the script made the request.
func (c *request) isFragment() bool { return c.r.Header.Get("Rundesk-Fragment") != "" }

func (c *request) redirect(to string) error {
	http.Redirect(c.w, c.r, to, http.StatusSeeOther)
	return nil
}

func (c *request) render(status int, page templ.Component) error {
	var body bytes.Buffer
	if err := page.Render(c.ctx, &body); err != nil {
		return err
	}
	c.send(status, &body)
	return nil
}

// renderFragment answers 304 when a poll would change nothing.
func (c *request) renderFragment(fragment templ.Component) error {
	var body bytes.Buffer
	if err := fragment.Render(c.ctx, &body); err != nil {
		return err
	}
	sum := sha256.Sum256(body.Bytes())
	etag := `"` + hex.EncodeToString(sum[:12]) + `"`
	c.w.Header().Set("ETag", etag)
	if strings.Contains(c.r.Header.Get("If-None-Match"), etag) {
		c.w.WriteHeader(http.StatusNotModified)
		return nil
	}
	c.send(http.StatusOK, &body)
	return nil
}

func (c *request) send(status int, body *bytes.Buffer) {
	c.w.Header().Set("Content-Type", "text/html; charset=utf-8")
	c.w.WriteHeader(status)
	_, _ = body.WriteTo(c.w) // The reader has gone.
}

const (
	// maxFormBytes bounds a form's text. Files have their fields' limits.
	maxFormBytes = 16 << 20
	// maxSmallForm is for forms that take no list and no long text.
	maxSmallForm = 64 << 10

	maxFormValues = 250_000
	maxFormNames  = 10_000
)

func errFormTooLarge(limit int64) error {
	return fault.New(fault.TooLarge, "The form is larger than its limit of %s.", forms.FormatSize(limit))
}

var errBadForm = fault.New(fault.BadRequest, "The form did not arrive whole, or is not encoded as a form. Send it again.")

// readForm reads a URL-encoded body. The standard parser stops at 10,000 values, which is too few ticks.
func (c *request) readForm(limit int64) (url.Values, error) {
	body := bufio.NewReader(http.MaxBytesReader(c.w, c.r.Body, limit))
	var values url.Values
	var problem error = errBadForm
	_, err := body.Peek(1)
	if errors.Is(err, io.EOF) {
		return url.Values{}, nil
	}
	if err == nil && strings.HasPrefix(c.r.Header.Get("Content-Type"), "application/x-www-form-urlencoded") {
		values, problem = readPairs(body)
	}
	// Many clients read no reply until they have sent everything.
	_, err = io.Copy(io.Discard, body)
	if _, tooLarge := errors.AsType[*http.MaxBytesError](err); tooLarge {
		return nil, errFormTooLarge(limit)
	}
	return values, problem
}

// readPairs counts values as they arrive, so that too many are refused before they fill the memory.
func readPairs(body *bufio.Reader) (url.Values, error) {
	values, count := url.Values{}, 0
	for more := true; more; {
		pair, err := body.ReadString('&')
		more = err == nil
		if !more && !errors.Is(err, io.EOF) {
			return nil, errBadForm
		}
		pair = strings.TrimSuffix(pair, "&")
		if pair == "" {
			continue
		}
		if count++; count > maxFormValues {
			return nil, fault.New(fault.TooLarge, "The form has more than %s values.", words.Number(maxFormValues))
		}
		rawName, rawValue, _ := strings.Cut(pair, "=")
		name, nameErr := url.QueryUnescape(rawName)
		value, valueErr := url.QueryUnescape(rawValue)
		if nameErr != nil || valueErr != nil {
			return nil, errBadForm
		}
		values.Add(name, value)
		if len(values) > maxFormNames {
			return nil, fault.New(fault.TooLarge, "The form has more than %s fields.", words.Number(maxFormNames))
		}
	}
	return values, nil
}
