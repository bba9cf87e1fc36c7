package rundesk

import (
	"context"
	"errors"
	"net/url"
	"time"

	"gorm.io/gorm"

	"github.com/rundesk/rundesk/internal/frontend/script"
	"github.com/rundesk/rundesk/internal/input/forms"
	"github.com/rundesk/rundesk/internal/service"
	"github.com/rundesk/rundesk/internal/text/fault"
	"github.com/rundesk/rundesk/internal/text/message"
	"github.com/rundesk/rundesk/models"
)

// Call asks [App.Dispatch] for a run.
type Call struct {
	// Action is the resource's name and the action's: "orders.archive".
	Action string
	// As is whose permissions it runs under: a user's email address, or with an [Identity] their id.
	As string
	// Tenant is as in the path of a portal, and empty for a portal without tenants.
	Tenant string
	// Portal is a portal's name. The default is the first that offers the action.
	Portal string
	// Parent confines the targets to one parent's: "customers/7".
	Parent string

	// IDs are the targets. If any is not found or not permitted, the call is refused.
	IDs []string
	// All takes every record that matches the search and the filters instead.
	All bool
	// Words is what the list's search box takes. Search is narrower: one searched column must hold the whole of it. Set at most one.
	Words  string
	Search string
	// Filters has a value for each filter. AnyOf has several, for one that is declared Multiple.
	Filters map[string]string
	AnyOf   map[string][]string

	// Input is as typed into the form, over its defaults.
	Input url.Values
	// StartAt, if set, puts the start off.
	StartAt time.Time
	// TryFirst, if not 0, pauses the run after that many records, until someone tells it to go on.
	TryFirst int64
	Tags     []string
	// IdempotencyKey makes a repeat of the call lead to the same run.
	IdempotencyKey string
}

// Receipt is what a [Call] has made: a run, or else a request for approval.
type Receipt struct {
	RunID      string
	ApprovalID string
}

// Refusal is the error for a call that made no run, in the words that staff would read.
type Refusal struct {
	Message string
	// Fields holds what is wrong with each faulty input, by name.
	Fields map[string]string
	// Denied is set if the actor may not run the action, or cannot see it or its record.
	Denied bool

	nothingMatched bool
}

// ErrNothingMatched is found by errors.Is in the [*Refusal] of a call that has no record to run on.
var ErrNothingMatched = errors.New("nothing matched")

// Is lets errors.Is find [ErrNothingMatched].
func (r *Refusal) Is(target error) bool { return r.nothingMatched && target == ErrNothingMatched }

// Error joins the Message and the Fields.
func (r *Refusal) Error() string {
	refusal := fault.Error{Message: message.Literal(r.Message), Fields: map[string]message.Text{}}
	for name, problem := range r.Fields {
		refusal.Fields[name] = message.Literal(problem)
	}
	return refusal.Error()
}

// refusalOf turns an error that staff would read into a *Refusal, and leaves any other as it is.
func refusalOf(err error) error {
	safe := fault.Merge(err)
	if safe == nil {
		return err
	}
	return &Refusal{
		Message: safe.Message.String(), Fields: message.Strings(safe.Fields),
		Denied:         safe.Code == fault.Forbidden || safe.Code == fault.NotFound,
		nothingMatched: errors.Is(err, service.ErrNothingMatched),
	}
}

// Dispatch takes a call through the same pipeline as a form, and queues its run
// for a worker, whatever its kind of work.
//
// If tx is in a transaction, the call sees what that has written, and the run
// exists only once that commits. After an error, tx is as it was and can go on.
// With a nil tx, Dispatch commits by itself. A call that is not valid or not permitted gives a [*Refusal].
func (a *App) Dispatch(ctx context.Context, tx *gorm.DB, call Call) (receipt Receipt, err error) {
	if err := a.engine.Migrated(ctx); err != nil {
		return receipt, err
	}
	send := func(s *service.Service) (err error) {
		receipt, err = a.send(ctx, s, call)
		return refusalOf(err)
	}
	if tx == nil {
		err = send(a.engine.Service)
	} else {
		err = a.engine.Service.InTransaction(ctx, tx, send)
	}
	if err != nil {
		return Receipt{}, err
	}
	return receipt, nil
}

// send makes the call as a script would.
func (a *App) send(ctx context.Context, s *service.Service, call Call) (Receipt, error) {
	caller, err := s.AsUser(ctx, service.FromGo, call.As, call.Tenant)
	if err != nil {
		return Receipt{}, err
	}
	shape := script.Call{Action: call.Action, Portal: call.Portal, Parent: call.Parent, Tags: call.Tags, Execution: models.Async}
	if !call.StartAt.IsZero() {
		shape.StartAt = &call.StartAt
	}
	if call.TryFirst != 0 {
		shape.TryFirst = &call.TryFirst
	}
	filter := script.Filter(script.JoinFilters(call.Filters, call.AnyOf))
	if call.All && filter == nil {
		filter = map[string]script.Values{}
	}
	if call.IDs != nil || filter != nil || call.Search != "" || call.Words != "" {
		shape.Targets = &script.Targets{IDs: script.Keys(call.IDs), Filter: filter, Q: call.Search, Words: call.Words}
	}
	client := script.Client{Caller: caller, Prefix: a.config.Prefix, Log: a.config.Logger}
	reply, err := client.Call(shape, script.Envelope{IdempotencyKey: call.IdempotencyKey, Typed: forms.Values(call.Input)})
	return Receipt{RunID: reply.ExecutionID, ApprovalID: reply.ApprovalID}, err
}
