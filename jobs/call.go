package jobs

import (
	"context"
	"crypto/tls"
	"errors"
	"io"
	"net"
	"net/url"

	"github.com/google/uuid"

	"github.com/rundesk/rundesk/internal/declared/catalog"
	"github.com/rundesk/rundesk/internal/text/fault"
	"github.com/rundesk/rundesk/models"
)

// answer is how one outside call ended.
type answer struct {
	position  int64
	succeeded bool
	temporary bool
	// unsure is set if the call may have had its effect.
	unsure    bool
	reason    string
	reference string
}

// call makes one call. Work that ignores its timeout is left behind, and keeps its slot until it returns.
func (c *caller) call(ctx context.Context, s start) *answer {
	limit := c.action.Work.CallTimeout
	ctx, cancel := context.WithTimeout(ctx, limit)
	defer cancel()
	s.env.DB = s.env.DB.WithContext(ctx)
	idempotencyKey := uuid.NewSHA1(uuid.MustParse(c.claim.Run.Lineage), []byte(s.call.Key)).String()

	a := &answer{position: s.call.Position}
	type result struct {
		err      error
		returned bool
	}
	done := make(chan result, 1)
	returned := c.worker.calls.add(ctx, c.claim.Run.RunType)
	go func() {
		var r result
		r.err = fault.Catch(func() error {
			if ctx.Err() != nil {
				return ctx.Err()
			}
			err := c.action.Work.Each(ctx, s.env, s.record, idempotencyKey)
			r.returned = true
			return err
		})
		returned()
		done <- r
	}()
	var r result
	select {
	case r = <-done:
	case <-ctx.Done():
		r.err = ctx.Err()
	}
	switch {
	case r.err == nil:
		a.succeeded = true
	case ctx.Err() != nil:
		a.unsure, a.reason = true, "No answer came within "+limit.String()+"."
	default:
		marked, _ := errors.AsType[*catalog.CallError](r.err)
		a.temporary = marked != nil && marked.Temporary
		a.unsure = !r.returned || marked != nil && marked.Uncertain || mayHaveArrived(r.err)
		failure := c.failure(a.position, s.call.Key, models.TargetFailed, r.err)
		a.reason, a.reference = failure.Reason, failure.Reference
		// The error's own text stays in the log, but its kind tells staff what to check.
		if _, network := errors.AsType[net.Error](r.err); network && a.reference != "" {
			if a.reason = "The other side could not be reached."; a.unsure {
				a.reason = "No clear answer came from the other side."
			}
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
	if _, ok := errors.AsType[*tls.CertificateVerificationError](err); ok {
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
