package api

import (
	"context"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"hash"
	"io"
	"iter"
	"maps"
	"math"
	"strings"
	"time"

	"github.com/google/uuid"

	"github.com/rundesk/rundesk/internal/declared/access"
	"github.com/rundesk/rundesk/internal/declared/catalog"
	"github.com/rundesk/rundesk/internal/declared/matching"
	"github.com/rundesk/rundesk/internal/input/forms"
	"github.com/rundesk/rundesk/internal/store/runstore"
	"github.com/rundesk/rundesk/internal/text/fault"
	"github.com/rundesk/rundesk/internal/text/message"
	"github.com/rundesk/rundesk/internal/text/storable"
	"github.com/rundesk/rundesk/internal/text/words"
	"github.com/rundesk/rundesk/internal/work/crud"
	"github.com/rundesk/rundesk/internal/work/dispatch"
	"github.com/rundesk/rundesk/models"
)

// Service is the operations, as one caller.
type Service struct {
	Dispatcher *dispatch.Dispatcher
	dispatch.Decider
	// Operator is set for whoever runs the command line as nobody. They hold the database anyway, and see every run.
	Operator bool
}

const (
	// HybridWait is how long a hybrid call waits for its result.
	HybridWait = 5 * time.Second
	// MaxIdempotencyKey is in bytes.
	MaxIdempotencyKey = 255
)

// Envelope is what comes with a Call outside its JSON.
type Envelope struct {
	IdempotencyKey string
	// Typed holds inputs as a person types them, from the command line.
	Typed   forms.Values
	Uploads iter.Seq2[Upload, error]
	// Length is the declared length of the body that holds the Uploads, if it is known.
	Length int64
}

// Upload is a file for an input. Its Content is valid until the next is asked for.
type Upload struct {
	Field, Name, ContentType string
	Content                  io.Reader
}

// Call takes a call through dispatch.
func (s Service) Call(ctx context.Context, call Call, envelope Envelope) (Reply, error) {
	if call.Action == "" {
		return Reply{}, badRequest("The field \"action\" is required.")
	}
	if len(envelope.IdempotencyKey) > MaxIdempotencyKey {
		return Reply{}, badRequest("An idempotency key can be at most %d bytes.", MaxIdempotencyKey)
	}
	reference := access.Reference{Name: call.Action, Portal: call.Portal, Parent: call.Parent}
	grant, err := s.Dispatcher.Access.Resolve(s.Dispatcher.DB.WithContext(ctx), s.Actor, reference)
	if errors.Is(err, access.ErrNoAction) {
		err = fault.New(fault.NotFound, "There is no action %q.", storable.Clean(call.Action, 130))
	}
	if err != nil {
		return Reply{}, err
	}
	submission := dispatch.Submission{
		Subject: grant.Subject(), Origin: s.Origin, Token: uuid.NewString(), Execution: call.Execution, Tags: call.Tags,
	}
	if submission.Timeout, err = milliseconds("timeout_ms", call.TimeoutMs); err != nil {
		return Reply{}, err
	}
	submission.Sheet = map[string][]string{}
	for name, value := range call.Sheet {
		submission.Sheet[name] = []string{string(value)}
	}
	if call.StartAt != nil {
		// Go reads some offsets that it will not write.
		text, err := call.StartAt.MarshalText()
		if err != nil {
			return Reply{}, errStartAt
		}
		submission.StartAt = string(text)
	}
	if err := readTargets(grant, call.Targets, &submission); err != nil {
		return Reply{}, err
	}

	// Keyed, and the key is stored only hashed, so that a secret input cannot be guessed from the digest.
	digest := hmac.New(sha256.New, []byte(envelope.IdempotencyKey))
	if err := json.NewEncoder(digest).Encode([]any{call, envelope.Typed}); err != nil {
		return Reply{}, err
	}
	if submission.Input, err = s.readInputs(ctx, grant, submission.Record, call, envelope, digest); err != nil {
		return Reply{}, err
	}
	if call.Preview {
		return s.preview(ctx, submission)
	}
	if key := envelope.IdempotencyKey; key != "" {
		submission.Token = uuid.NewSHA1(uuid.NameSpaceOID, fmt.Appendf(nil, "%q %q", s.Actor.TenantID, key)).String()
		submission.RequestHash = hex.EncodeToString(digest.Sum(nil))
	}
	receipt, err := s.Dispatcher.Submit(ctx, submission)
	if err != nil {
		return Reply{}, renameStartAt(err)
	}
	return s.reply(ctx, receipt, call.Execution == models.Hybrid)
}

func milliseconds(name string, ms *int64) (time.Duration, error) {
	switch {
	case ms == nil:
		return 0, nil
	case *ms < 1:
		return 0, badRequest("%s must be at least 1.", name)
	}
	// Past any ceiling, and short of overflowing.
	return time.Duration(min(*ms, math.MaxInt64/int64(time.Millisecond))) * time.Millisecond, nil
}

func renameStartAt(err error) error {
	if invalid := fault.Merge(err); invalid != nil && !invalid.Fields[dispatch.StartAtField].IsZero() {
		invalid.Fields["start_at"] = invalid.Fields[dispatch.StartAtField]
		delete(invalid.Fields, dispatch.StartAtField)
		return invalid
	}
	return err
}

func readTargets(grant *access.Grant, t *Targets, submission *dispatch.Submission) error {
	invalid := func(problem string) error {
		return &fault.Error{Code: fault.Invalid, Fields: map[string]message.Text{dispatch.TargetsField: message.Literal(problem)}}
	}
	placement := grant.Action.Placement
	switch {
	case placement == catalog.OnResource && t == nil:
		return nil
	case placement == catalog.OnResource:
		return invalid("cannot be given: this action has none")
	case t == nil || t.IDs == nil && t.Filter == nil && strings.TrimSpace(t.Q) == "":
		return invalid("are required: give ids, or a filter, which is empty for every record")
	case t.IDs != nil && (t.Filter != nil || t.Q != "" || t.Except != nil):
		return invalid("can be ids or a filter, and not both")
	case placement == catalog.OnRecord && len(t.IDs) != 1:
		return invalid("must be exactly one id for this action")
	case placement == catalog.OnRecord:
		submission.Record = new(string(t.IDs[0]))
	case t.IDs != nil && len(t.IDs) == 0:
		return invalid("must have at least one id")
	case t.IDs != nil:
		submission.Choice = &dispatch.Choice{Ticked: texts(t.IDs), Exact: !t.SkipUnavailable}
	default:
		// A mistyped exception would silently let its record in.
		if _, malformed := grant.Resource.Table.ParseKeys(texts(t.Except)); malformed > 0 {
			return invalid("have an id in except that cannot be one of " + grant.Resource.Nouns)
		}
		match := &matching.Match{Search: strings.TrimSpace(t.Q), Filters: map[string]string{}}
		for name, value := range t.Filter {
			match.Filters[name] = string(value)
		}
		submission.Choice = &dispatch.Choice{Match: match, Unticked: texts(t.Except)}
	}
	return nil
}

func texts(keys []Key) []string {
	out := make([]string, len(keys))
	for i, key := range keys {
		out[i] = string(key)
	}
	return out
}

func (s Service) readInputs(ctx context.Context, grant *access.Grant, key *string, call Call, envelope Envelope, digest hash.Hash) (forms.Values, error) {
	var record any
	if key != nil {
		// Only for the defaults. Submit reports a record that is gone, unless this call is a repeat.
		record, _ = grant.Find(s.Dispatcher.DB.WithContext(ctx), *key)
	}
	values, err := s.Dispatcher.Defaults(ctx, grant, record, nil)
	if err != nil {
		return nil, err
	}
	form := grant.Action.Form
	if err := readInput(form, call.Input, values); err != nil {
		return nil, err
	}
	invalid := func(name, problem string) error {
		return &fault.Error{Code: fault.Invalid, Fields: map[string]message.Text{storable.Clean(name, 60): message.Literal(problem)}}
	}
	for name := range envelope.Typed {
		if field := form.Field(name); field == nil || field.Kind == forms.File {
			return nil, invalid(name, "is not a typed input of this action")
		}
	}
	maps.Copy(values, envelope.Typed)
	crud.KeepVersionOf(grant, values, func(name string) bool {
		_, typed := envelope.Typed[name]
		return typed || call.Input[name] != nil
	})
	if envelope.Uploads == nil {
		return values, nil
	}
	if err := CheckLength(form, envelope.Length); err != nil {
		return nil, err
	}
	for upload, err := range envelope.Uploads {
		if err != nil {
			return nil, err
		}
		field := form.Field(upload.Field)
		switch {
		case field == nil || field.Kind != forms.File:
			return nil, invalid(upload.Field, "is not a file input of this action")
		case len(values[field.Name]) == field.MaxItems:
			return nil, invalid(field.Name, "takes at most "+words.Count(field.MaxItems, "file", "files"))
		}
		sum := sha256.New()
		id, err := s.Dispatcher.Stage(ctx, grant, field, upload.Name, upload.ContentType, io.TeeReader(upload.Content, sum))
		if err != nil {
			return nil, err
		}
		fmt.Fprintf(digest, "%q %q %x\n", upload.Field, upload.Name, sum.Sum(nil))
		values[field.Name] = append(values[field.Name], id)
	}
	return values, nil
}

func (s Service) reply(ctx context.Context, receipt dispatch.Receipt, wait bool) (Reply, error) {
	if a := receipt.Approval; a != nil {
		if a.ClosedAt != nil || a.Overdue() {
			return Reply{}, runstore.ErrDecided(a)
		}
		return Reply{Status: PendingApproval, ApprovalID: a.ID, PollAfterMs: pollAfterMs, LeftOut: receipt.LeftOut}, nil
	}
	run := receipt.Run
	if wait {
		var err error
		if run, err = s.await(ctx, run); err != nil {
			return Reply{}, err
		}
	}
	if run.Active() || run.Mode == models.OnWorker && !wait {
		return Reply{Status: Accepted, ExecutionID: run.ID, PollAfterMs: pollAfterMs, LeftOut: receipt.LeftOut}, nil
	}
	execution, err := s.execution(ctx, run, true)
	reply := Reply{
		Status: Called, ExecutionID: run.ID, Result: execution.Result, Outcome: execution.Outcome, Counts: &execution.Counts,
		LeftOut: receipt.LeftOut,
	}
	if run.State != models.Completed {
		reply.Status, reply.Result = Failed, nil
		reply.Message = strings.TrimSpace("The execution ended as " + string(run.State) + ". " + execution.Error)
	}
	return reply, err
}

// await returns a run once it has ended, or as it is after HybridWait.
func (s Service) await(ctx context.Context, run *models.Run) (*models.Run, error) {
	deadline := time.Now().Add(HybridWait)
	for pause := 5 * time.Millisecond; run.Active() && time.Now().Before(deadline); pause = min(pause*3/2, 100*time.Millisecond) {
		select {
		case <-ctx.Done():
			return nil, ctx.Err()
		case <-time.After(min(pause, time.Until(deadline))):
		}
		// The call has been accepted, so a failed look must not read as its failure.
		if latest, err := runstore.Find(s.Dispatcher.DB.WithContext(ctx), run.ID); err == nil {
			run = latest
		}
	}
	return run, nil
}

// Refusal is the reply for an error. message is what may be shown of it.
func Refusal(err error, text string) Reply {
	reply := Reply{Status: Failed, Message: text}
	if safe := fault.Merge(err); safe != nil {
		reply.Fields = message.Strings(safe.Fields)
	}
	return reply
}
