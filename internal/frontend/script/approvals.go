package script

import (
	"cmp"
	"strings"

	"github.com/rundesk/rundesk/internal/service"
	"github.com/rundesk/rundesk/models"
)

// describeApproval shapes a request, with its run as a list shows that.
func describeApproval(a *service.Approval) (Approval, error) {
	shape := Approval{
		ID: a.ID, Action: a.Resource + "." + a.Action, State: a.State, ExecutionMode: a.ExecutionMode, ReadyToCall: a.ReadyToCall(),
		Total: a.Total, Selection: a.Description, RequestedBy: a.InitiatorName, DecidedBy: a.ApproverName, Reason: a.Reason,
		CreatedAt: a.CreatedAt, StartAt: a.ScheduledAt, TimeoutMs: a.TimeoutMs, Tags: a.Tags, RetryOf: a.Retried(), UndoOf: a.UndoOf,
		TryFirst: a.TryFirst, ScheduleID: a.ScheduleID, Accepted: a.IsQueued(), Page: a.Path(),
	}
	if review := a.Review; review != nil {
		shape.Token, shape.TokenApprovedBy = review.TokenName, review.ApprovedByName
	}
	if a.ParentVia != nil {
		parent, _, _ := strings.Cut(*a.ParentVia, ":")
		shape.Parent = parent + "/" + *a.ParentID
	}
	if a.IsOpen() {
		shape.ExpiresAt = &a.ExpiresAt
	}
	if a.State == models.Undecided || a.Run != nil && a.Run.Active() {
		shape.PollAfterMs = pollAfterMs
	}
	if why := a.CheckCallable(); why != nil && shape.ReadyToCall {
		shape.Message = why.Error()
	}
	if a.Run != nil {
		shape.Execution = new(describe(a.Run))
		// Only a hybrid call that has had its result is done, however fast a worker was.
		shape.Accepted = shape.Accepted && (a.ExecutionMode != models.Hybrid || a.Run.Active())
	}
	inputs, err := a.Inputs()
	shape.Input = describeInputs(inputs)
	return shape, err
}

// Approval returns one request.
func (c Client) Approval(id string) (Approval, error) {
	return c.step(id, func(a *service.Approval) (*service.Approval, error) { return a, nil })
}

// step takes a step on a request, and shapes the request as it then is, with its run in full.
func (c Client) step(id string, take func(*service.Approval) (*service.Approval, error)) (Approval, error) {
	before, err := c.Caller.Approvals().Get(id)
	if err != nil {
		return Approval{}, err
	}
	after, err := take(before)
	if err != nil {
		return Approval{}, err
	}
	shape, err := describeApproval(after)
	if err != nil {
		return shape, err
	}
	summary := after.Summary()
	shape.Summary = cmp.Or(summary.Text, summary.Note.String())
	shape.WithdrawnBy, err = after.WithdrawnBy()
	if err != nil || after.Run == nil {
		return shape, err
	}
	*shape.Execution, err = c.DescribeInFull(after.Run)
	return shape, err
}

// Approvals lists the caller's own requests and those they may decide, by the
// parameters state, action, ready_to_call, to_decide, limit and after.
func (c Client) Approvals(query Query) (Approvals, error) {
	list := Approvals{Approvals: []Approval{}}
	request, err := query.newestFirst(map[string]valueCheck{
		"state": oneOf("pending approved denied withdrawn expired"), "action": nil,
		"ready_to_call": oneOf("true false"), "to_decide": oneOf("true false"),
	})
	if err != nil {
		return list, err
	}
	page, err := c.Caller.Approvals().List(service.ApprovalFilter{
		States: query["state"], Actions: query["action"], ReadyToCall: query.booleans("ready_to_call"), ToDecide: query.booleans("to_decide"),
	}, request)
	if err != nil {
		return list, err
	}
	for _, approval := range page.Items {
		shape, err := describeApproval(approval)
		if err != nil {
			return list, err
		}
		list.Approvals = append(list.Approvals, shape)
	}
	list.Next = page.Next
	return list, nil
}

// ApprovalTargets lists the keys that a request is bound to.
func (c Client) ApprovalTargets(id string, query Query) (TargetIDs, error) {
	list := TargetIDs{IDs: []string{}}
	approval, err := c.Caller.Approvals().Get(id)
	if err != nil {
		return list, err
	}
	from, limit, err := query.byPosition()
	if err != nil {
		return list, err
	}
	keys, err := approval.TargetKeys(from, limit)
	list.IDs = append(list.IDs, keys...)
	if next := from + int64(len(keys)); len(keys) > 0 && next < approval.Total {
		list.Next = cursorAt(next)
	}
	return list, err
}

// Approve approves a request.
func (c Client) Approve(id string, body Approving) (Approval, error) {
	remember, err := milliseconds("remember_for_ms", body.RememberForMs)
	switch {
	case err != nil:
		return Approval{}, err
	case remember > 0 && !body.Remember:
		return Approval{}, badRequest("remember_for_ms needs \"remember\": true.")
	case remember == 0 && body.Remember:
		remember = service.DefaultRemember
	}
	return c.step(id, func(a *service.Approval) (*service.Approval, error) { return a.Approve(remember) })
}

// Deny refuses a request.
func (c Client) Deny(id string, body Denying) (Approval, error) {
	return c.step(id, func(a *service.Approval) (*service.Approval, error) { return a.Deny(body.Reason) })
}

// CallApproved starts an approved request. A hybrid one is given a moment to end.
func (c Client) CallApproved(id string) (Approval, error) {
	return c.step(id, func(a *service.Approval) (*service.Approval, error) {
		called, err := a.Call()
		if err == nil && called.Run != nil && called.ExecutionMode == models.Hybrid {
			called.Run, err = called.Run.Await()
		}
		return called, err
	})
}

// CancelApproval withdraws a request, or cancels its run.
func (c Client) CancelApproval(id string) (Approval, error) {
	return c.step(id, (*service.Approval).Cancel)
}
