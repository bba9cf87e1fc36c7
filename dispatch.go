package rundesk

import (
	"context"
	"errors"
	"net/url"
	"time"

	"gorm.io/gorm"

	"github.com/rundesk/rundesk/internal/api"
	"github.com/rundesk/rundesk/internal/input/forms"
	"github.com/rundesk/rundesk/internal/postgres/database"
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
	// All takes every record that matches Search and Filters instead.
	All     bool
	Search  string
	Filters map[string]string

	// Input is as typed into the form, over its defaults.
	Input url.Values
	// StartAt, if set, puts the start off.
	StartAt time.Time
	Tags    []string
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
}

// Error joins the Message and the Fields.
func (r *Refusal) Error() string {
	refusal := fault.Error{Message: message.Literal(r.Message), Fields: map[string]message.Text{}}
	for name, problem := range r.Fields {
		refusal.Fields[name] = message.Literal(problem)
	}
	return refusal.Error()
}

func refusalOf(err error) error {
	if safe := fault.Merge(err); safe != nil {
		return &Refusal{Message: safe.Message.String(), Fields: message.Strings(safe.Fields), Denied: safe.Code == fault.Forbidden || safe.Code == fault.NotFound}
	}
	return err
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
	pool := a.engine.Dispatcher.DB.WithContext(ctx)
	if tx == nil {
		return a.dispatch(ctx, pool, false, call)
	}
	db, ok := database.InTransactionOf(pool, tx)
	if !ok {
		return receipt, errors.New("the handle given to Dispatch is not in a transaction; pass nil to have none")
	}
	const savepoint = "SAVEPOINT rundesk_dispatch"
	if err := db.Exec(savepoint).Error; err != nil {
		return receipt, err
	}
	receipt, err = a.dispatch(ctx, db, true, call)
	// A ctx that has ended must not leave half a call in the host's transaction.
	ending, finish := db.WithContext(context.WithoutCancel(ctx)), "RELEASE "+savepoint
	if err != nil {
		finish = "ROLLBACK TO " + savepoint + "; " + finish
	}
	if failed := ending.Exec(finish).Error; failed != nil {
		return Receipt{}, errors.Join(err, failed)
	}
	return receipt, err
}

func (a *App) dispatch(ctx context.Context, db *gorm.DB, borrowed bool, call Call) (Receipt, error) {
	actor, err := a.actorOn(ctx, db, call.As, call.Tenant)
	if err != nil {
		return Receipt{}, refusalOf(err)
	}
	service := a.service(actor)
	if service.Origin = "go"; borrowed {
		service.Dispatcher = service.Dispatcher.Within(db)
	}
	shape := api.Call{Action: call.Action, Portal: call.Portal, Parent: call.Parent, Tags: call.Tags, Execution: models.Async}
	if !call.StartAt.IsZero() {
		shape.StartAt = &call.StartAt
	}
	if call.IDs != nil || call.All || call.Search != "" || len(call.Filters) > 0 {
		shape.Targets = &api.Targets{IDs: keys(call.IDs), Q: call.Search}
	}
	if call.All || len(call.Filters) > 0 {
		shape.Targets.Filter = map[string]api.Scalar{}
	}
	for name, value := range call.Filters {
		shape.Targets.Filter[name] = api.Scalar(value)
	}
	reply, err := service.Call(ctx, shape, api.Envelope{IdempotencyKey: call.IdempotencyKey, Typed: forms.Values(call.Input)})
	return Receipt{RunID: reply.ExecutionID, ApprovalID: reply.ApprovalID}, refusalOf(err)
}
