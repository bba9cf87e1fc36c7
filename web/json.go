package web

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"io"
	"mime"
	"mime/multipart"
	"net/http"
	"net/url"
	"reflect"
	"strconv"
	"strings"

	"github.com/gorilla/mux"

	"github.com/rundesk/rundesk/internal/api"
	"github.com/rundesk/rundesk/internal/declared/catalog"
	"github.com/rundesk/rundesk/internal/store/blobs"
	"github.com/rundesk/rundesk/internal/text/fault"
	"github.com/rundesk/rundesk/internal/work/dispatch"
	"github.com/rundesk/rundesk/models"
)

const jsonPrefix = "/v1/"

// endpoint is a JSON route. One table gives both the routes and their OpenAPI document.
type endpoint struct {
	api.Operation
	handle func(*request, api.Service) error
}

// noBody is the body of an operation that takes none: only {} or nothing passes for it.
type noBody struct{}

// reading serves a shape.
func reading[Reply any](path, summary, query string, read func(*request, api.Service, api.Query) (Reply, error)) endpoint {
	operation := api.Operation{
		Method: http.MethodGet, Path: path, Summary: summary, Query: query, Reply: reflect.TypeFor[Reply](), Statuses: []int{http.StatusOK},
	}
	return endpoint{operation, func(c *request, s api.Service) error {
		parameters, err := url.ParseQuery(c.r.URL.RawQuery)
		if err != nil {
			return fault.New(fault.BadRequest, "The address's query is not well formed.")
		}
		reply, err := read(c, s, api.Query(parameters))
		return c.replyJSON(http.StatusOK, reply, err)
	}}
}

// doing decodes a body, and answers with a shape under the status that it calls for.
func doing[Body, Reply any](path, summary string, status func(Reply) int, do func(*request, api.Service, Body) (Reply, error)) endpoint {
	operation := api.Operation{
		Method: http.MethodPost, Path: path, Summary: summary, Reply: reflect.TypeFor[Reply](), Statuses: []int{http.StatusOK},
	}
	if status != nil {
		operation.Statuses = append(operation.Statuses, http.StatusAccepted)
	} else {
		status = func(Reply) int { return http.StatusOK }
	}
	if body := reflect.TypeFor[Body](); body.NumField() > 0 {
		operation.Body = body
	}
	return endpoint{operation, func(c *request, s api.Service) error {
		body, err := api.Decode[Body](c.r.Body, c.declaredEntries)
		if err != nil {
			return err
		}
		reply, err := do(c, s, body)
		return c.replyJSON(status(reply), reply, err)
	}}
}

func callStatus(reply api.Reply) int {
	return map[string]int{
		api.Called: http.StatusOK, api.Previewed: http.StatusOK, api.Accepted: http.StatusAccepted, api.PendingApproval: http.StatusAccepted,
		api.Failed: http.StatusUnprocessableEntity,
	}[reply.Status]
}

func triggerStatus(a api.Approval) int {
	// Only a hybrid call that has had its result is not 202, however fast a worker was.
	if e := a.Execution; e != nil && e.Queued && (a.ExecutionMode != models.Hybrid || e.FinishedAt == nil) {
		return http.StatusAccepted
	}
	return http.StatusOK
}

func endpoints() []endpoint {
	const execution, approval = "/v1/executions/{id}", "/v1/approvals/{id}"
	control := func(name, summary string) endpoint {
		return doing(execution+"/"+name, summary, nil, func(c *request, s api.Service, _ noBody) (api.Execution, error) {
			return s.Control(c.ctx, c.param("id"), api.Controls[name])
		})
	}
	return []endpoint{
		reading("/v1/actions", "List the actions that the caller may run", "",
			func(c *request, s api.Service, _ api.Query) (api.Actions, error) { return s.Actions(c.ctx) }),
		{api.Operation{
			Method: http.MethodPost, Path: "/v1/actions/call", Summary: "Run an action",
			Body: reflect.TypeFor[api.Call](), Reply: reflect.TypeFor[api.Reply](), Statuses: []int{http.StatusOK, http.StatusAccepted},
		}, callAction},

		reading("/v1/executions", "List executions", "state outcome action tag limit after",
			func(c *request, s api.Service, q api.Query) (api.Executions, error) { return s.Executions(c.ctx, q) }),
		reading(execution, "Get an execution", "",
			func(c *request, s api.Service, _ api.Query) (api.Execution, error) {
				return s.Execution(c.ctx, c.param("id"))
			}),
		reading(execution+"/failures", "List the targets that did not succeed", "limit after",
			func(c *request, s api.Service, q api.Query) (api.Failures, error) {
				return s.Failures(c.ctx, c.param("id"), q)
			}),
		{api.Operation{
			Method: http.MethodGet, Path: execution + "/result", Summary: "Get the stored result: a file's bytes, or JSON",
			Statuses: []int{http.StatusOK},
		}, sendResult},
		control("cancel", "Cancel an execution"),
		control("pause", "Pause an execution"),
		control("resume", "Resume a paused execution"),
		doing(execution+"/retry", "Retry what did not succeed", callStatus,
			func(c *request, s api.Service, body api.Again) (api.Reply, error) {
				return s.Retry(c.ctx, c.param("id"), body)
			}),
		reading(execution+"/changes", "List what an undoable run, or its undo, has changed", "limit after",
			func(c *request, s api.Service, q api.Query) (api.Changes, error) {
				return s.Changes(c.ctx, c.param("id"), q)
			}),
		doing(execution+"/undo", "Put back what a run changed", callStatus,
			func(c *request, s api.Service, body api.Undoing) (api.Reply, error) {
				return s.Undo(c.ctx, c.param("id"), body)
			}),

		reading("/v1/approvals", "List approvals", "state action ready_to_call to_decide limit after",
			func(c *request, s api.Service, q api.Query) (api.Approvals, error) { return s.Approvals(c.ctx, q) }),
		reading(approval, "Get an approval", "",
			func(c *request, s api.Service, _ api.Query) (api.Approval, error) {
				return s.Approval(c.ctx, c.param("id"))
			}),
		reading(approval+"/targets", "List the ids that an approval is bound to", "limit after",
			func(c *request, s api.Service, q api.Query) (api.TargetIDs, error) {
				return s.ApprovalTargets(c.ctx, c.param("id"), q)
			}),
		reading(approval+"/preview", "Preview an open request", "",
			func(c *request, s api.Service, _ api.Query) (api.Preview, error) {
				return s.ApprovalPreview(c.ctx, c.param("id"))
			}),
		doing(approval+"/approve", "Approve a request", triggerStatus,
			func(c *request, s api.Service, body api.Approving) (api.Approval, error) {
				return s.Approve(c.ctx, c.param("id"), body)
			}),
		doing(approval+"/deny", "Deny a request", nil,
			func(c *request, s api.Service, body api.Denying) (api.Approval, error) {
				return s.Deny(c.ctx, c.param("id"), body)
			}),
		doing(approval+"/call", "Start an approved request", triggerStatus,
			func(c *request, s api.Service, _ noBody) (api.Approval, error) {
				return s.CallApproved(c.ctx, c.param("id"))
			}),
		doing(approval+"/cancel", "Withdraw a request, or cancel its execution", nil,
			func(c *request, s api.Service, _ noBody) (api.Approval, error) {
				return s.CancelApproval(c.ctx, c.param("id"))
			}),
	}
}

func (s *server) jsonRoutes(router *mux.Router) {
	var operations []api.Operation
	for _, e := range endpoints() {
		operations = append(operations, e.Operation)
		router.Handle(s.prefix+e.Path, s.withToken(e.handle)).Methods(e.Method)
	}
	document := api.OpenAPI(s.AppName, operations)
	document["servers"] = []api.Schema{{"url": cmp.Or(s.prefix, "/")}}
	router.Handle(s.prefix+jsonPrefix+"openapi.json", s.bare(func(c *request) error {
		return c.replyJSON(http.StatusOK, document, nil)
	})).Methods(get.list()...)
}

var errBadToken = errors.New("no valid token")

// withToken serves a route for the bearer of a token. Rundesk's own session counts for nothing here.
func (s *server) withToken(handle func(*request, api.Service) error) http.Handler {
	return s.bare(func(c *request) error {
		if err := s.Migrated(c.ctx); err != nil {
			return err
		}
		actor, err := c.caller()
		if err != nil {
			return err
		}
		return handle(c, api.Service{Dispatcher: s.Dispatcher, Decider: dispatch.Decider{Actor: actor, Origin: "json"}})
	})
}

// tenantHeader names a JSON call's tenant under an application's own identity, which has no token to say it.
const tenantHeader = "Rundesk-Tenant"

func (c *request) caller() (catalog.Actor, error) {
	if c.Identity != nil {
		err := c.identify(c.r.Header.Get(tenantHeader))
		if err == nil && c.Dispatcher.Access.Home(c.actor) == nil {
			err = fault.New(fault.Forbidden, "The caller can enter no portal. If it has tenants, name one in the header %s.", tenantHeader)
		}
		return c.actor, err
	}
	scheme, token, _ := strings.Cut(c.r.Header.Get("Authorization"), " ")
	if !strings.EqualFold(scheme, "Bearer") {
		return catalog.Actor{}, errBadToken
	}
	actor, valid, err := c.accounts.Bearer(c.ctx, strings.TrimSpace(token))
	if !valid {
		err = cmp.Or(err, errBadToken)
	}
	return actor, err
}

func (c *request) replyJSON(status int, reply any, err error) error {
	if err != nil {
		return err
	}
	var body bytes.Buffer
	if err := json.NewEncoder(&body).Encode(reply); err != nil {
		return err
	}
	c.w.Header().Set("Content-Type", "application/json")
	c.w.WriteHeader(status)
	_, _ = body.WriteTo(c.w) // The reader has gone.
	return nil
}

// callAction takes JSON, or multipart with the JSON first so that it is authorized before any file is stored.
func callAction(c *request, s api.Service) error {
	envelope := api.Envelope{IdempotencyKey: c.r.Header.Get("Idempotency-Key"), Length: c.r.ContentLength}
	var body io.Reader = c.r.Body
	if parts := partsOf(c.r); parts != nil {
		first, err := parts.NextPart()
		if err != nil || first.FormName() != "call" {
			return fault.New(fault.BadRequest, "The first part of a multipart call must be named \"call\", and hold its JSON.")
		}
		body = first
		envelope.Uploads = func(yield func(api.Upload, error) bool) {
			for {
				part, err := parts.NextPart()
				if err == io.EOF { //nolint:errorlint // A body that was cut short gives a wrapped EOF.
					return
				}
				if err != nil {
					yield(api.Upload{}, errBadForm)
					return
				}
				upload := api.Upload{Field: part.FormName(), Name: part.FileName(), ContentType: part.Header.Get("Content-Type"), Content: part}
				if !yield(upload, nil) {
					return
				}
			}
		}
	}
	call, err := api.Decode[api.Call](body, c.declaredEntries)
	if err != nil {
		return err
	}
	reply, err := s.Call(c.ctx, call, envelope)
	if blobs.FromSender(err) {
		return fault.New(fault.BadRequest, "The body did not arrive whole.")
	}
	c.logMade(reply.ExecutionID, reply.ApprovalID)
	return c.replyJSON(callStatus(reply), reply, err)
}

// partsOf returns nil for a body that is not multipart.
func partsOf(r *http.Request) *multipart.Reader {
	mediaType, parameters, _ := mime.ParseMediaType(r.Header.Get("Content-Type"))
	if mediaType != "multipart/form-data" {
		return nil
	}
	// The reader takes an end within a part's headers for the proper one, which would drop that file without a word.
	return multipart.NewReader(io.MultiReader(r.Body, strings.NewReader("\r\n"), cutShort{}), parameters["boundary"])
}

type cutShort struct{}

func (cutShort) Read([]byte) (int, error) { return 0, io.ErrUnexpectedEOF }

func sendResult(c *request, s api.Service) error {
	result, err := s.Result(c.ctx, c.param("id"))
	if err != nil {
		return err
	}
	defer result.Close()
	send := func() error {
		_, err := io.Copy(c.w, result)
		return err
	}
	if result.File == nil {
		c.w.Header().Set("Content-Type", "application/json")
		return send()
	}
	c.w.Header().Set("Content-Length", strconv.FormatInt(result.File.Size, 10))
	return c.stream(result.File.Name, result.File.ContentType, send)
}
