package httpbase

import (
	"errors"
	"net/http"
	"strconv"
	"time"

	"github.com/rundesk/rundesk/internal/service"
	"github.com/rundesk/rundesk/internal/text/fault"
	"github.com/rundesk/rundesk/internal/text/message"
)

// The errors of a request that is wrong as HTTP.
var (
	ErrMethod  = errors.New("method not allowed")
	ErrBadForm = fault.New(fault.BadRequest, "The form did not arrive whole, or is not encoded as a form. Send it again.")
)

// Refusal is how an error is answered.
type Refusal struct {
	Status int
	// Title heads an error page. It and Text are safe to show.
	Title, Text message.Text
}

var refusals = map[fault.Code]Refusal{
	fault.BadRequest:  {Status: http.StatusBadRequest, Title: message.New("That request is not valid")},
	fault.Invalid:     {Status: http.StatusUnprocessableEntity, Title: message.New("That could not be done")},
	fault.Forbidden:   {Status: http.StatusForbidden, Title: message.New("Not permitted")},
	fault.NotFound:    {Status: http.StatusNotFound, Title: message.New("Not found")},
	fault.Conflict:    {Status: http.StatusConflict, Title: message.New("That cannot be done now")},
	fault.Gone:        {Status: http.StatusGone, Title: message.New("No longer available")},
	fault.TooLarge:    {Status: http.StatusRequestEntityTooLarge, Title: message.New("Too large")},
	fault.Unavailable: {Status: http.StatusServiceUnavailable, Title: message.New("Not available yet")},
}

var tooSlow = message.New("The query took too long, and was stopped. Narrow it with a filter or a more exact search, or try again later.")

// Refuse maps an error to its status and its words, and sets any header that goes with them.
func (x Exchange) Refuse(err error) Refusal {
	if safe := fault.Merge(err); safe != nil {
		refusal := refusals[safe.Code]
		refusal.Text = fault.Describe(x.Log, safe)
		return refusal
	}
	header, log := x.W.Header(), x.Log.With("path", x.R.URL.Path)
	switch {
	case errors.Is(err, service.ErrThrottled):
		header.Set("Retry-After", strconv.Itoa(int(service.ThrottleWindow.Seconds())))
		return Refusal{http.StatusTooManyRequests, message.New("Too many tries"),
			message.New("There have been too many wrong passwords. Try again in 15 minutes.")}
	case errors.Is(err, service.ErrSignedOut):
		return Refusal{http.StatusUnauthorized, message.New("Not signed in"), message.New("Sign in, and then come back to this page.")}
	case errors.Is(err, service.ErrBadToken):
		header.Set("WWW-Authenticate", "Bearer")
		return Refusal{Status: http.StatusUnauthorized, Text: message.New("Send a valid token in the header Authorization: Bearer TOKEN.")}
	case errors.Is(err, service.ErrTokenExpired):
		header.Set("WWW-Authenticate", `Bearer error="invalid_token"`)
		return Refusal{Status: http.StatusUnauthorized, Text: message.New("This token has expired. Ask an admin for a new one.")}
	case errors.Is(err, ErrMethod):
		return Refusal{http.StatusMethodNotAllowed, refusals[fault.BadRequest].Title, message.New("This address does not take %s requests.", x.R.Method)}
	case x.tookTooLong(err):
		log.Warn("a query took too long", "error", err)
		return Refusal{http.StatusServiceUnavailable, message.New("That took too long"), tooSlow}
	case service.IsTransient(err):
		log.Warn("the database did not serve a request", "error", err)
		header.Set("Retry-After", "2")
		return Refusal{http.StatusServiceUnavailable, message.New("Briefly unavailable"),
			message.New("The database is not answering. Try again in a moment: a form, or a call with an idempotency key, never runs twice.")}
	}
	return Refusal{http.StatusInternalServerError, message.New("Something went wrong"), fault.Describe(log, err)}
}

func (x Exchange) tookTooLong(err error) bool {
	return x.site.Service.TookTooLong(err, time.Since(traceOf(x.R).began))
}

// Describe words an error for a note on a page whose other parts hold.
func (x Exchange) Describe(err error) message.Text {
	if x.tookTooLong(err) {
		return tooSlow
	}
	return fault.Describe(x.Log, err)
}

// CanAnswer reports whether anyone is left to be told of an error. If a download has begun,
// it breaks the connection instead, so that the part is not taken for the whole.
func (x Exchange) CanAnswer(err error) bool {
	// A body that breaks off ends the context too, but its sender may still be listening.
	if x.R.Context().Err() != nil && !fault.Is(err, fault.BadRequest) {
		return false
	}
	if errors.Is(err, errCutShort) {
		x.Log.Error("a download failed", "path", x.R.URL.Path, "error", err)
		panic(http.ErrAbortHandler)
	}
	return true
}
