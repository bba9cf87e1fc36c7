package script

import (
	"github.com/rundesk/rundesk/internal/service"
	"github.com/rundesk/rundesk/models"
)

// Inbox is what waits for an agent.
type Inbox struct {
	ReadyToCall []InboxRequest `json:"ready_to_call"`
	Denied      []InboxRequest `json:"denied"`
	// Closed are the requests that have expired, or that someone else has withdrawn.
	Closed  []InboxRequest `json:"closed"`
	Results []InboxResult  `json:"results"`
	More    bool           `json:"more,omitempty"`
}

// InboxRequest is a request for approval, in brief.
type InboxRequest struct {
	ApprovalID string               `json:"approval_id"`
	Action     string               `json:"action"`
	State      models.ApprovalState `json:"state"`
	Total      int64                `json:"total"`
	DecidedBy  string               `json:"decided_by,omitempty"`
	Reason     string               `json:"reason,omitempty"`
}

// InboxResult is a run that has ended, in brief.
type InboxResult struct {
	ExecutionID string         `json:"execution_id"`
	ApprovalID  *string        `json:"approval_id,omitempty"`
	Action      string         `json:"action"`
	Outcome     models.Outcome `json:"outcome"`
	Counts      Counts         `json:"counts"`
}

// Inbox returns up to limit of each kind of thing that waits for the caller's agents. It marks nothing as read.
func (c Client) Inbox(limit int) (Inbox, error) {
	found, err := c.Caller.AgentInbox(limit)
	inbox := Inbox{ReadyToCall: []InboxRequest{}, Denied: []InboxRequest{}, Closed: []InboxRequest{}, Results: []InboxResult{}, More: found.More}
	for _, request := range found.Ready {
		inbox.ReadyToCall = append(inbox.ReadyToCall, inBrief(request))
	}
	for _, request := range found.Refused {
		if request.State == models.Denied {
			inbox.Denied = append(inbox.Denied, inBrief(request))
		} else {
			inbox.Closed = append(inbox.Closed, inBrief(request))
		}
	}
	for _, run := range found.Ended {
		inbox.Results = append(inbox.Results, InboxResult{
			ExecutionID: run.ID, ApprovalID: run.ApprovalID, Action: run.Resource + "." + run.Action, Outcome: run.Outcome(), Counts: Counts(run.Counts),
		})
	}
	return inbox, err
}

func inBrief(a *service.Approval) InboxRequest {
	return InboxRequest{ApprovalID: a.ID, Action: a.Resource + "." + a.Action, State: a.State, Total: a.Total, DecidedBy: a.ApproverName, Reason: a.Reason}
}
