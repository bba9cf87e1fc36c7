package api

import (
	"context"
	"errors"
	"strconv"
	"strings"

	"gorm.io/gorm"

	"github.com/rundesk/rundesk/internal/store/runstore"
	"github.com/rundesk/rundesk/internal/work/dispatch"
	"github.com/rundesk/rundesk/models"
)

func (s Service) visibleApprovals(db *gorm.DB) *gorm.DB {
	return s.Dispatcher.Access.VisibleApprovals(db, s.Actor)
}

func (s Service) findApproval(ctx context.Context, id string) (*models.Approval, error) {
	return runstore.FindApproval(s.visibleApprovals(s.Dispatcher.DB.WithContext(ctx)), id)
}

func (s Service) approval(ctx context.Context, a *models.Approval, run *models.Run, details bool) (shape Approval, err error) {
	shape = Approval{
		ID: a.ID, Action: a.Resource + "." + a.Action, State: a.State, ExecutionMode: a.ExecutionMode, ReadyToCall: a.ReadyToCall(),
		Total: a.Total, Selection: a.Description, RequestedBy: a.InitiatorName, DecidedBy: a.ApproverName, Reason: a.Reason,
		CreatedAt: a.CreatedAt, StartAt: a.ScheduledAt, TimeoutMs: a.TimeoutMs, Tags: a.Tags, RetryOf: a.Retried(), UndoOf: a.UndoOf,
	}
	if a.ParentVia != nil {
		parent, _, _ := strings.Cut(*a.ParentVia, ":")
		shape.Parent = parent + "/" + *a.ParentID
	}
	if a.Overdue() {
		// The sweep has not come yet, and with no worker it will not.
		shape.State, shape.ReadyToCall = models.Lapsed, false
	} else if a.ClosedAt == nil {
		shape.ExpiresAt = &a.ExpiresAt
	}
	if shape.State == models.Undecided || run != nil && run.Active() {
		shape.PollAfterMs = pollAfterMs
	}
	if why := s.Dispatcher.Uncallable(a); why != nil && shape.ReadyToCall {
		shape.Message = why.Error()
	}
	if shape.Input, err = said(a.ShownInput); err != nil || run == nil {
		return shape, err
	}
	execution, err := s.execution(ctx, run, details)
	shape.Execution = &execution
	return shape, err
}

// withRun shapes an approval that a step has returned, with its run as it now is.
func (s Service) withRun(ctx context.Context, a *models.Approval, wait bool) (Approval, error) {
	var run *models.Run
	var err error
	if a.RunID != nil {
		run, err = runstore.Find(s.Dispatcher.DB.WithContext(ctx), *a.RunID)
		if err == nil && wait && a.ExecutionMode == models.Hybrid {
			run, err = s.await(ctx, run)
		}
	}
	if err != nil && !errors.Is(err, runstore.ErrNoRun) {
		return Approval{}, err
	}
	return s.approval(ctx, a, run, true)
}

// Approval returns one approval.
func (s Service) Approval(ctx context.Context, id string) (Approval, error) {
	a, err := s.findApproval(ctx, id)
	if err != nil {
		return Approval{}, err
	}
	return s.withRun(ctx, a, false)
}

// Approvals lists the caller's own requests and those they may decide, by the
// parameters state, action, ready_to_call, to_decide, limit and after.
func (s Service) Approvals(ctx context.Context, query Query) (Approvals, error) {
	list, db := Approvals{Approvals: []Approval{}}, s.Dispatcher.DB.WithContext(ctx)
	// whether takes the approvals that a scope finds, or with false all the others.
	whether := func(scope func(*gorm.DB) *gorm.DB) filter {
		return oneOf("true false", func(set *gorm.DB, value string) *gorm.DB {
			if value == "true" {
				return scope(set)
			}
			return set.Where("id NOT IN (?)", scope(db.Model(&models.Approval{})).Select("id"))
		})
	}
	page, err := query.page(runstore.ApprovalTable.All(db).Scope(s.visibleApprovals), map[string]filter{
		"state":         oneOf("pending approved denied withdrawn expired", runstore.InState),
		"action":        {where: byAction},
		"ready_to_call": whether(func(db *gorm.DB) *gorm.DB { return runstore.ReadyFor(db, s.Actor.ID) }),
		"to_decide":     whether(func(db *gorm.DB) *gorm.DB { return runstore.Waiting(s.Dispatcher.Access.Decidable(db, s.Actor)) }),
	})
	if err != nil {
		return list, err
	}
	runs, err := runstore.RunsOf(db, page.Records)
	if err != nil {
		return list, err
	}
	for _, record := range page.Records {
		a := record.(*models.Approval)
		shape, err := s.approval(ctx, a, runs[a.ID], false)
		if err != nil {
			return list, err
		}
		list.Approvals = append(list.Approvals, shape)
	}
	list.Next = page.Next
	return list, nil
}

// ApprovalTargets lists the keys that an approval is bound to.
func (s Service) ApprovalTargets(ctx context.Context, id string, query Query) (TargetIDs, error) {
	list := TargetIDs{IDs: []string{}}
	a, err := s.findApproval(ctx, id)
	if err != nil {
		return list, err
	}
	from, limit, err := query.stretch()
	if err != nil || a.SelectionID == nil || a.Kind == models.PerRow || from >= a.Total {
		return list, err
	}
	targets := runstore.Targets{SelectionID: *a.SelectionID}
	list.IDs, err = targets.From(s.Dispatcher.DB.WithContext(ctx), from, limit)
	if next := from + int64(len(list.IDs)); next < a.Total {
		list.Next = strconv.FormatInt(next, 10)
	}
	return list, err
}

// step takes a step on an approval that the caller can see.
func (s Service) step(ctx context.Context, id string, wait bool, take func(id string) (*models.Approval, error)) (Approval, error) {
	a, err := s.findApproval(ctx, id)
	if err == nil {
		a, err = take(a.ID)
	}
	if err != nil {
		return Approval{}, err
	}
	return s.withRun(ctx, a, wait)
}

// Approve approves a request.
func (s Service) Approve(ctx context.Context, id string, body Approving) (Approval, error) {
	remember, err := milliseconds("remember_for_ms", body.RememberForMs)
	switch {
	case err != nil:
		return Approval{}, err
	case remember > 0 && !body.Remember:
		return Approval{}, badRequest("remember_for_ms needs \"remember\": true.")
	case remember == 0 && body.Remember:
		remember = dispatch.DefaultRemember
	}
	return s.step(ctx, id, false, func(id string) (*models.Approval, error) { return s.Dispatcher.Approve(ctx, s.Decider, id, remember) })
}

// Deny refuses a request.
func (s Service) Deny(ctx context.Context, id string, body Denying) (Approval, error) {
	return s.step(ctx, id, false, func(id string) (*models.Approval, error) { return s.Dispatcher.Deny(ctx, s.Decider, id, body.Reason) })
}

// CallApproved starts an approved request.
func (s Service) CallApproved(ctx context.Context, id string) (Approval, error) {
	return s.step(ctx, id, true, func(id string) (*models.Approval, error) { return s.Dispatcher.CallApproved(ctx, s.Decider, id) })
}

// CancelApproval withdraws a request, or cancels its run.
func (s Service) CancelApproval(ctx context.Context, id string) (Approval, error) {
	return s.step(ctx, id, false, func(id string) (*models.Approval, error) { return s.Dispatcher.CancelApproval(ctx, s.Decider, id) })
}
