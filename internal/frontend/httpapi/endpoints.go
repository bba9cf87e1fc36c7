package httpapi

import (
	"net/http"
	"net/url"
	"reflect"
	"strings"

	"github.com/rundesk/rundesk/internal/frontend/script"
	"github.com/rundesk/rundesk/internal/service"
	"github.com/rundesk/rundesk/internal/text/fault"
)

// endpoint is a JSON route. One table gives both the routes and their OpenAPI document.
type endpoint struct {
	operation
	handle func(*request) error
}

// noBody is the body of an operation that takes none: only {} or nothing passes for it.
type noBody struct{}

// get is an endpoint that answers with a shape.
func get[Reply any](path, summary, query string, read func(*request, script.Query) (Reply, error)) endpoint {
	described := operation{
		Method: http.MethodGet, Path: path, Summary: summary, Query: query, Reply: reflect.TypeFor[Reply](), Statuses: []int{http.StatusOK},
	}
	return endpoint{described, func(c *request) error {
		parameters, err := url.ParseQuery(c.R.URL.RawQuery)
		if err != nil {
			return fault.New(fault.BadRequest, "The address's query is not well formed.")
		}
		reply, err := read(c, script.Query(parameters))
		return c.replyJSON(http.StatusOK, reply, err)
	}}
}

// post is an endpoint that decodes a body, and answers with a shape. status is nil if that is always 200.
func post[Body, Reply any](path, summary string, status func(Reply) int, do func(*request, Body) (Reply, error)) endpoint {
	described := operation{
		Method: http.MethodPost, Path: path, Summary: summary, Reply: reflect.TypeFor[Reply](), Statuses: []int{http.StatusOK},
	}
	if status != nil {
		described.Statuses = append(described.Statuses, http.StatusAccepted)
	} else {
		status = func(Reply) int { return http.StatusOK }
	}
	if body := reflect.TypeFor[Body](); body.NumField() > 0 {
		described.Body = body
	}
	return endpoint{described, func(c *request) error {
		body, err := script.Decode[Body](c.R.Body, c.api.declaredEntries)
		if err != nil {
			return err
		}
		reply, err := do(c, body)
		return c.replyJSON(status(reply), reply, err)
	}}
}

// callStatus is the HTTP status that goes with a call's reply.
func callStatus(reply script.Reply) int {
	return map[string]int{
		script.Called: http.StatusOK, script.Previewed: http.StatusOK, script.Accepted: http.StatusAccepted, script.PendingApproval: http.StatusAccepted,
		script.Checking: http.StatusAccepted, script.Failed: http.StatusUnprocessableEntity,
	}[reply.Status]
}

// approvalStatus is 202 if a step has queued the request's run, and otherwise 200.
func approvalStatus(a script.Approval) int {
	if a.Accepted {
		return http.StatusAccepted
	}
	return http.StatusOK
}

// endpoints lists every route under /v1.
func endpoints() []endpoint {
	const execution, approval = "/v1/executions/{id}", "/v1/approvals/{id}"
	control := func(name service.Control, summary string) endpoint {
		return post(execution+"/"+string(name), summary, nil, func(c *request, _ noBody) (script.Execution, error) {
			return c.Control(c.Param("id"), name)
		})
	}
	return []endpoint{
		get("/v1/actions", "List the actions that the caller may run", "",
			func(c *request, _ script.Query) (script.Actions, error) { return c.Actions(), nil }),
		{operation{
			Method: http.MethodPost, Path: "/v1/actions/call", Summary: "Run an action",
			Body: reflect.TypeFor[script.Call](), Reply: reflect.TypeFor[script.Reply](), Statuses: []int{http.StatusOK, http.StatusAccepted},
		}, callAction},

		get("/v1/executions", "List executions", strings.Join(script.RunParameters, " "),
			func(c *request, q script.Query) (script.Executions, error) { return c.Executions(q) }),
		get(execution, "Get an execution", "",
			func(c *request, _ script.Query) (script.Execution, error) {
				return c.Execution(c.Param("id"))
			}),
		get(execution+"/failures", "List the targets that did not succeed", "limit after",
			func(c *request, q script.Query) (script.Failures, error) {
				return c.Failures(c.Param("id"), q)
			}),
		{operation{
			Method: http.MethodGet, Path: execution + "/result", Summary: "Get the stored result: a file's bytes, or JSON",
			Statuses: []int{http.StatusOK},
		}, sendResult},
		control(service.Cancel, "Cancel an execution"),
		control(service.Pause, "Pause an execution"),
		control(service.Resume, "Resume a paused execution"),
		control(service.GoOn, "Send an execution that has done its try_first on to the rest"),
		post(execution+"/limit", "Limit an execution's targets a second, or lift the limit", nil,
			func(c *request, body script.RateLimit) (script.Execution, error) {
				return c.LimitRate(c.Param("id"), body)
			}),
		post(execution+"/retry", "Retry what did not succeed", callStatus,
			func(c *request, body script.Again) (script.Reply, error) {
				return c.Retry(c.Param("id"), body, nil)
			}),
		get(execution+"/changes", "List what an undoable run, or its undo, has changed", "limit after",
			func(c *request, q script.Query) (script.Changes, error) {
				return c.Changes(c.Param("id"), q)
			}),
		post(execution+"/undo", "Put back what a run and its retries changed, or chosen records of that", callStatus,
			func(c *request, body script.Undoing) (script.Reply, error) {
				return c.Undo(c.Param("id"), body)
			}),
		get("/v1/checks/{id}", "Follow the check of an import's file, and list what it would change", "limit after",
			func(c *request, q script.Query) (script.ImportCheck, error) { return c.ImportCheck(c.Param("id"), q) }),
		get("/v1/events", "Follow the audit log, oldest first and with no event skipped", "limit after",
			func(c *request, q script.Query) (script.Events, error) { return c.Events(q) }),
		get("/v1/history", "List the recorded changes to a record", "resource id portal limit after",
			func(c *request, q script.Query) (script.History, error) { return c.History(q) }),

		get("/v1/approvals", "List approvals", "state action ready_to_call to_decide limit after",
			func(c *request, q script.Query) (script.Approvals, error) { return c.Approvals(q) }),
		get(approval, "Get an approval", "",
			func(c *request, _ script.Query) (script.Approval, error) {
				return c.Approval(c.Param("id"))
			}),
		get(approval+"/targets", "List the ids that an approval is bound to", "limit after",
			func(c *request, q script.Query) (script.TargetIDs, error) {
				return c.ApprovalTargets(c.Param("id"), q)
			}),
		get(approval+"/preview", "Preview an open request", "",
			func(c *request, _ script.Query) (script.Preview, error) {
				return c.ApprovalPreview(c.Param("id"))
			}),
		post(approval+"/approve", "Approve a request", approvalStatus,
			func(c *request, body script.Approving) (script.Approval, error) {
				return c.Approve(c.Param("id"), body)
			}),
		post(approval+"/deny", "Deny a request", nil,
			func(c *request, body script.Denying) (script.Approval, error) {
				return c.Deny(c.Param("id"), body)
			}),
		post(approval+"/call", "Start an approved request", approvalStatus,
			func(c *request, _ noBody) (script.Approval, error) {
				return c.CallApproved(c.Param("id"))
			}),
		post(approval+"/cancel", "Withdraw a request, or cancel its execution", nil,
			func(c *request, _ noBody) (script.Approval, error) {
				return c.CancelApproval(c.Param("id"))
			}),
	}
}
