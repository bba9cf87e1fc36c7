package mcpapi

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"net/http"
	"reflect"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/rundesk/rundesk/internal/frontend/script"
	"github.com/rundesk/rundesk/internal/text/fault"
)

// tool is one operation. It is registered with the SDK's plain handler, whose arguments are the bytes that were sent.
// The typed one passes them through float64, which would change a large id or a decimal.
type tool struct {
	*mcp.Tool
	call func(c *request, arguments []byte) (any, error)
}

// effect is what a tool does, as clients are told so that they can ask their user first.
type effect int

const (
	reads effect = iota
	// changesNoRecords is for a tool that loses nothing and starts nothing.
	changesNoRecords
	destroys
)

// newTool describes a tool by the type of its arguments.
func newTool[Arguments, Reply any](name, title string, does effect, description string, call func(*request, Arguments) (Reply, error)) tool {
	described := &mcp.Tool{
		Name: name, Title: title, Description: description, InputSchema: script.SchemaOf(reflect.TypeFor[Arguments](), nil),
		// Work may call outside services.
		Annotations: &mcp.ToolAnnotations{Title: title, ReadOnlyHint: does == reads, DestructiveHint: new(does == destroys), OpenWorldHint: new(does == destroys)},
	}
	required := described.InputSchema.(script.Schema)["required"].([]string)
	return tool{described, func(c *request, raw []byte) (any, error) {
		arguments, err := script.Decode[Arguments](bytes.NewReader(raw), c.declaredEntries)
		if err != nil {
			return nil, err
		}
		if err := checkGiven(raw, required); err != nil {
			return nil, err
		}
		return call(c, arguments)
	}}
}

// checkGiven refuses arguments that lack one of some names. They have been decoded already.
func checkGiven(arguments []byte, required []string) error {
	var given map[string]json.RawMessage
	_ = json.Unmarshal(arguments, &given) // It fails only if there are none.
	for _, name := range required {
		if given[name] == nil || string(given[name]) == "null" {
			return fault.New(fault.BadRequest, "The field %q is required.", name)
		}
	}
	return nil
}

// serve answers a refusal as a result, which the model reads, and not as an error of the protocol, which it may not.
func (t tool) serve(ctx context.Context, call *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
	c := ctx.Value(requestKey{}).(*request)
	c.turn.Lock()
	defer c.turn.Unlock()
	arguments := call.Params.Arguments
	if string(arguments) == "null" {
		arguments = nil
	}
	var reply any
	err := fault.Catch(func() (err error) {
		if err := t.checkLimits(c.Caller); err != nil {
			return err
		}
		reply, err = t.call(c, arguments)
		return err
	})
	if gone := c.exchange.R.Context().Err(); gone != nil {
		return nil, gone
	}
	if err != nil {
		reply = c.refuse(err)
	}
	encoded, err := encodeSmall(reply)
	if err != nil {
		return nil, err
	}
	_, refused := reply.(refusal)
	ended, isCall := reply.(callReply)
	return &mcp.CallToolResult{
		Content: []mcp.Content{&mcp.TextContent{Text: string(encoded)}}, StructuredContent: json.RawMessage(encoded),
		IsError: refused || isCall && ended.Status == script.Failed,
	}, nil
}

// refusal is that of the JSON routes. Its code and its hint stand in for the HTTP status.
type refusal struct {
	script.Reply
	Code string `json:"code"`
	Hint string `json:"hint,omitempty"`
}

var refusals = map[int]refusal{
	http.StatusBadRequest:            {Code: "bad_request", Hint: "Nothing has changed. Correct the arguments as the message says. list_resources has the filters and their choices, and list_actions what is previewable."},
	http.StatusUnprocessableEntity:   {Code: "invalid", Hint: "Nothing has changed. Correct what fields or the message names, and call again. list_actions has each input_schema."},
	http.StatusForbidden:             {Code: "forbidden", Hint: "Calling again will not help. list_actions and list_resources show what you may use."},
	http.StatusNotFound:              {Code: "not_found", Hint: "Check the name or the id: list_actions, list_resources, list_records, list_executions and list_approvals show those that you can use."},
	http.StatusConflict:              {Code: "conflict", Hint: "Read how it stands now with get_execution, get_approval or get_record. To ask anew for a call, give it a new idempotency_key."},
	http.StatusGone:                  {Code: "gone"},
	http.StatusRequestEntityTooLarge: {Code: "too_large", Hint: "Send less in one call."},
	http.StatusServiceUnavailable:    {Code: "unavailable"},
}

func (c *request) refuse(err error) refusal {
	// The reply is the SDK's to write, and a refusal's headers would not be true of it.
	x := c.exchange
	x.W = noHeaders{}
	mapped := x.Refuse(err)
	refused := refusals[mapped.Status]
	refused.Reply, refused.Code = script.Refusal(err, mapped.Text.String()), cmp.Or(refused.Code, "internal")
	return refused
}

// noHeaders drops the headers that are set on it.
type noHeaders struct{ http.ResponseWriter }

func (noHeaders) Header() http.Header { return http.Header{} }
