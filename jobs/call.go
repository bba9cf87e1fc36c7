package jobs

import (
	"context"
	"crypto/tls"
	"errors"
	"io"
	"net"
	"net/http"
	"net/url"

	"github.com/google/uuid"

	"github.com/rundesk/rundesk/internal/declared/catalog"
	"github.com/rundesk/rundesk/internal/store/runstore"
	"github.com/rundesk/rundesk/internal/text/fault"
	"github.com/rundesk/rundesk/internal/text/message"
	"github.com/rundesk/rundesk/models"
)

// answer is how one outside call ended.
type answer struct {
	position  int64
	succeeded bool
	// temporary is set if the application says that another try may succeed.
	temporary bool
	// unsure is set if the call may have had its effect.
	unsure    bool
	reason    message.Text
	reference string
}

// callReturn is what the application's function gave.
type callReturn struct {
	err error
	// returned is false if it panicked, or was never called.
	returned bool
}

// call makes one call. Work that ignores its timeout is left behind, and keeps its slot until it returns.
func (c *caller) call(ctx context.Context, s callStart) *answer {
	limit := c.action.Work.CallTimeout
	ctx, cancel := context.WithTimeout(ctx, limit)
	defer cancel()
	r := c.callUntilDone(ctx, s)
	switch {
	case r.err == nil:
		return &answer{position: s.call.Position, succeeded: true}
	case ctx.Err() != nil:
		return &answer{position: s.call.Position, unsure: true, reason: message.New("No answer came within %s.", limit)}
	}
	return c.answerToError(s.call, r)
}

// callUntilDone calls the application's function in a goroutine, and waits until it returns or ctx ends.
func (c *caller) callUntilDone(ctx context.Context, s callStart) callReturn {
	s.env.DB = s.env.DB.WithContext(ctx)
	// The same for a record in every retry of the run.
	idempotencyKey := uuid.NewSHA1(uuid.MustParse(c.claim.Run.Lineage), []byte(s.call.Key)).String()
	done := make(chan callReturn, 1)
	remove := c.worker.calls.add(ctx, c.claim.Run.RunType)
	go func() {
		var r callReturn
		r.err = fault.Catch(func() error {
			if ctx.Err() != nil {
				return ctx.Err()
			}
			err := c.action.Work.Each(ctx, s.env, s.record, idempotencyKey)
			r.returned = true
			return err
		})
		remove()
		done <- r
	}()
	select {
	case r := <-done:
		return r
	case <-ctx.Done():
		return callReturn{err: ctx.Err()}
	}
}

// answerToError decides whether a failed call may be tried again, and whether it may have had its effect.
func (c *caller) answerToError(call runstore.Call, r callReturn) *answer {
	marked, _ := errors.AsType[*catalog.CallError](r.err)
	failure := c.newFailure(call.Position, call.Key, models.TargetFailed, r.err)
	a := &answer{
		position: call.Position, reason: failure.ReasonText, reference: failure.Reference,
		temporary: marked != nil && marked.Temporary,
		unsure:    !r.returned || marked != nil && marked.Uncertain || mayHaveArrived(r.err),
	}
	// The error's own text stays in the log, but its kind tells staff what to check.
	_, isNetwork := errors.AsType[net.Error](r.err)
	if isNetwork && a.reference != "" {
		switch {
		case a.unsure:
			a.reason = message.New("No clear answer came from the other side.")
		case isUntrusted(r.err):
			a.reason = message.New("The other side's certificate was refused.")
		case lacksTLS(r.err):
			a.reason = message.New("The other side does not speak TLS.")
		default:
			a.reason = message.New("The other side could not be reached.")
		}
	}
	return a
}

// mayHaveArrived recognises a call with no clear answer. It overrides
// Temporary: a blanket mark on every network error must not repeat a call.
func mayHaveArrived(err error) bool {
	if netErr, ok := errors.AsType[*net.OpError](err); ok {
		return netErr.Op != "dial" && netErr.Op != "proxyconnect"
	}
	if isUntrusted(err) || lacksTLS(err) {
		return false
	}
	// Any other error of an HTTP client, such as a garbled reply, may have come after the request was sent.
	if clientErr, ok := errors.AsType[*url.Error](err); ok {
		return clientErr.Op != "parse"
	}
	if netErr, ok := errors.AsType[net.Error](err); ok && netErr.Timeout() {
		return true
	}
	return errors.Is(err, context.DeadlineExceeded) || errors.Is(err, context.Canceled) ||
		errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF)
}

// isUntrusted reports whether a handshake failed on the other side's certificate.
func isUntrusted(err error) bool {
	_, ok := errors.AsType[*tls.CertificateVerificationError](err)
	return ok
}

// lacksTLS reports whether a handshake was answered in some other protocol. Only then does the error have a Conn.
func lacksTLS(err error) bool {
	garbled, _ := errors.AsType[tls.RecordHeaderError](err)
	return garbled.Conn != nil || errors.Is(err, http.ErrSchemeMismatch)
}
