package mcpapi

import (
	"github.com/rundesk/rundesk/internal/frontend/script"
	"github.com/rundesk/rundesk/internal/text/fault"
	"github.com/rundesk/rundesk/internal/text/storable"
)

// approvalTools are those of a requester. None approves or denies: that is for a person.
func approvalTools() []tool {
	return []tool{
		newTool("inbox", "See what waits for you", reads,
			"Lists what waits for you, oldest first. ready_to_call: approved requests that start when you use call_approved. "+
				"denied, and closed (expired or withdrawn): they stay until get_approval or dismiss. results: executions that have ended, until get_result or dismiss. "+
				"With more, deal with these and look again.",
			func(c *request, asked Limit) (script.Inbox, error) { return readPage(asked, c.Inbox) }),
		newTool("dismiss", "Clear the inbox", changesNoRecords, "Takes results and refused requests out of the inbox without reading them, and returns what is left.", dismiss),
		newTool("list_approvals", "List requests", reads, "Lists requests for approval, newest first.", listApprovals),
		newTool("get_approval", "Follow a request", reads,
			"Returns a request for approval: whether it is pending, why it was denied, or the execution that it has become.", step(script.Client.Approval)),
		newTool("call_approved", "Start an approved request", destroys,
			"Starts a request of yours that is ready_to_call. One that approval has already started needs no call.", step(script.Client.CallApproved)),
		newTool("withdraw_request", "Withdraw a request", destroys,
			"Takes back a request for approval or, if it has started, cancels its execution.", step(script.Client.CancelApproval)),
	}
}

type approvalsArguments struct {
	State  string `json:"state,omitempty" enum:"pending approved denied withdrawn expired"`
	Action string `json:"action,omitempty" doc:"Such as orders.refund."`
	Paging
}

func listApprovals(c *request, asked approvalsArguments) (script.Approvals, error) {
	return queryPage(asked.Paging, map[string]string{"state": asked.State, "action": asked.Action}, func(query script.Query) (script.Approvals, error) {
		page, err := c.Approvals(query)
		for i, approval := range page.Approvals {
			page.Approvals[i].Page = c.linkTo(approval.Page)
		}
		return page, err
	})
}

type approvalArguments struct {
	ID string `json:"approval_id"`
}

// step is a tool that answers with a request as it then is.
func step(take func(script.Client, string) (script.Approval, error)) func(*request, approvalArguments) (script.Approval, error) {
	return func(c *request, asked approvalArguments) (script.Approval, error) {
		approval, err := take(c.Client, asked.ID)
		if err != nil {
			return approval, err
		}
		approval.Page = c.linkTo(approval.Page)
		if approval.Execution != nil {
			*approval.Execution = inBrief(*approval.Execution)
		} else if approval.ExpiresAt == nil {
			err = c.dismissRequest(approval.ID)
		}
		return approval, err
	}
}

func (c *request) dismissRequest(id string) error {
	approval, err := c.Caller.Approvals().Get(id)
	if err != nil {
		return err
	}
	return approval.MarkReadByAgent()
}

type dismissArguments struct {
	IDs []string `json:"ids" doc:"Up to 300 execution_ids and approval_ids."`
}

func dismiss(c *request, asked dismissArguments) (script.Inbox, error) {
	const most = 3 * maxLimit // An inbox at its fullest.
	if len(asked.IDs) > most {
		return script.Inbox{}, fault.New(fault.TooLarge, "ids can have at most %d entries.", most)
	}
	for _, id := range asked.IDs {
		run, err := c.Caller.Runs().Get(id)
		if err == nil {
			err = run.MarkReadByAgent()
		} else if fault.Is(err, fault.NotFound) {
			err = c.dismissRequest(id)
		}
		if fault.Is(err, fault.NotFound) {
			err = fault.New(fault.NotFound, "%q is no execution and no request that you can see. Those before it in ids are dismissed.", storable.Clean(id, 60))
		}
		if err != nil {
			return script.Inbox{}, err
		}
	}
	return readPage(Limit{}, c.Inbox)
}

// linkTo returns the address of a page, for an agent to give to a person. It is "" if path is.
func (c *request) linkTo(path string) string {
	if path == "" {
		return ""
	}
	return c.origin + path
}
