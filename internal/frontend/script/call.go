package script

import (
	"crypto/hmac"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"iter"
	"log/slog"
	"math"
	"strconv"
	"strings"
	"time"

	"github.com/google/uuid"

	"github.com/rundesk/rundesk/internal/declared/access"
	"github.com/rundesk/rundesk/internal/input/forms"
	"github.com/rundesk/rundesk/internal/service"
	"github.com/rundesk/rundesk/internal/text/fault"
	"github.com/rundesk/rundesk/internal/text/message"
	"github.com/rundesk/rundesk/models"
)

// Client is one caller's use of the JSON shapes.
type Client struct {
	Caller *service.Caller
	// Prefix is the path that the routes are mounted at, for the addresses in replies.
	Prefix string
	Log    *slog.Logger
}

// MaxIdempotencyKey is in bytes.
const MaxIdempotencyKey = 255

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

// Call runs or previews an action.
func (c Client) Call(call Call, envelope Envelope) (Reply, error) {
	if call.Action == "" {
		return Reply{}, badRequest("The field \"action\" is required.")
	}
	if len(envelope.IdempotencyKey) > MaxIdempotencyKey {
		return Reply{}, badRequest("An idempotency key can be at most %d bytes.", MaxIdempotencyKey)
	}
	form, err := c.Caller.FormNamed(access.Reference{Name: call.Action, Portal: call.Portal, Parent: call.Parent})
	if err != nil {
		return Reply{}, err
	}
	form.Token = uuid.NewString()
	submission, err := readOptions(call)
	if err != nil {
		return Reply{}, err
	}
	if form.Key, submission.Choice, err = readTargets(form, call.Targets); err != nil {
		return Reply{}, err
	}

	// Keyed, and the key is stored only hashed, so that a secret input cannot be guessed from the digest.
	digest := hmac.New(sha256.New, []byte(envelope.IdempotencyKey))
	if err := json.NewEncoder(digest).Encode([]any{call, envelope.Typed}); err != nil {
		return Reply{}, err
	}
	if submission.Input, err = c.readInputs(form, call, envelope.Typed); err != nil {
		return Reply{}, err
	}
	if err := storeUploads(form, envelope, submission.Input, digest); err != nil {
		return Reply{}, err
	}
	if call.Preview && !call.Checking {
		return c.preview(form, submission)
	}
	if key := envelope.IdempotencyKey; key != "" {
		form.Token = uuid.NewSHA1(uuid.NameSpaceOID, fmt.Appendf(nil, "%q %q", c.Caller.Actor.TenantID, key)).String()
		submission.RequestHash = hex.EncodeToString(digest.Sum(nil))
	}
	receipt, err := form.Submit(submission)
	if queued, ok := errors.AsType[*service.CheckQueued](err); ok {
		return Reply{Status: Checking, CheckID: queued.CheckID, PollAfterMs: pollAfterMs}, nil
	}
	if err != nil {
		return Reply{}, renameOptions(err)
	}
	return c.reply(receipt, call.Execution == models.Hybrid)
}

// readOptions reads all of a call but its targets and its inputs.
func readOptions(call Call) (submission service.Submission, err error) {
	submission = service.Submission{Execution: call.Execution, Tags: call.Tags, Sheet: map[string][]string{}, TryFirst: tryFirstText(call.TryFirst)}
	submission.HoldTo, submission.CheckInBackground = call.Check, call.Checking
	if submission.Timeout, err = milliseconds("timeout_ms", call.TimeoutMs); err != nil {
		return submission, err
	}
	for name, value := range call.Sheet {
		submission.Sheet[name] = []string{string(value)}
	}
	submission.StartAt, err = startAtText(call.StartAt)
	return submission, err
}

// startAtText returns a start time as a form would send it, or "" for none.
func startAtText(at *time.Time) (string, error) {
	if at == nil {
		return "", nil
	}
	// Go reads some offsets that it will not write.
	text, err := at.MarshalText()
	if err != nil {
		return "", errStartAt
	}
	return string(text), nil
}

// milliseconds reads an optional duration. It is 0 if it was left out.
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

// tryFirstText returns the size of a trial as a form would send it, or "" for none.
func tryFirstText(targets *int64) string {
	if targets == nil {
		return ""
	}
	return strconv.FormatInt(*targets, 10)
}

// renameOptions reports problems with the start time and the trial under their names in JSON.
func renameOptions(err error) error {
	invalid := fault.Merge(err)
	if invalid == nil {
		return err
	}
	for field, name := range map[string]string{service.StartAtField: "start_at", service.TryFirstField: "try_first"} {
		if problem := invalid.Fields[field]; !problem.IsZero() {
			invalid.Fields[name], err = problem, invalid
			delete(invalid.Fields, field)
		}
	}
	return err
}

// reply answers a call that has been accepted. With wait, it first gives a worker a moment to finish the run.
func (c Client) reply(receipt *service.Receipt, wait bool) (Reply, error) {
	if err := receipt.CheckOpen(); err != nil {
		return Reply{}, err
	}
	warnings := sentences(receipt.Warnings())
	if receipt.Approval != nil {
		return Reply{
			Status: PendingApproval, ApprovalID: receipt.Approval.ID, ApprovalPage: receipt.Approval.Path(),
			PollAfterMs: pollAfterMs, LeftOut: receipt.LeftOut, Warnings: warnings,
		}, nil
	}
	run := receipt.Run
	if wait {
		var err error
		if run, err = run.Await(); err != nil {
			return Reply{}, err
		}
	}
	if run.Active() || run.Mode == models.OnWorker && !wait {
		return Reply{Status: Accepted, ExecutionID: run.ID, PollAfterMs: pollAfterMs, LeftOut: receipt.LeftOut, Warnings: warnings}, nil
	}
	execution, err := c.DescribeInFull(run)
	reply := Reply{
		Status: Called, ExecutionID: run.ID, Result: execution.Result, Outcome: execution.Outcome, Counts: &execution.Counts,
		LeftOut: receipt.LeftOut, Warnings: warnings,
	}
	if run.State != models.Completed {
		reply.Status, reply.Result = Failed, nil
		reply.Message = strings.TrimSpace("The execution ended as " + string(run.State) + ". " + execution.Error)
	}
	return reply, err
}

// Refusal is the reply for an error. text is what may be shown of it.
func Refusal(err error, text string) Reply {
	reply := Reply{Status: Failed, Message: text}
	if safe := fault.Merge(err); safe != nil {
		reply.Fields = message.Strings(safe.Fields)
	}
	return reply
}
