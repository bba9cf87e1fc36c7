package mcpapi

import (
	"bytes"
	"cmp"
	"encoding/base64"
	"mime"
	"path"
	"strings"

	"github.com/rundesk/rundesk/internal/frontend/script"
	"github.com/rundesk/rundesk/internal/text/fault"
	"github.com/rundesk/rundesk/models"
)

// callingTools are those that start work, or try it.
func callingTools() []tool {
	return []tool{
		newTool("preview_action", "Preview an action", reads,
			"Shows what a call would do to its first records, and how many it would take. It changes nothing. The action must be previewable.",
			previewAction),
		newTool("call_action", "Run an action", destroys,
			"Runs an action. execution is sync (in this call), async (queued) or hybrid (queued, with a wait of up to 5 seconds for its end). "+
				"The reply's status is called, accepted or pending_approval. targets has ids, or a filter: an empty filter is EVERY record.",
			callAction),
		newTool("retry_execution", "Retry an execution", destroys,
			"Runs an execution that has ended again, on the targets that did not succeed. It answers like call_action.", retryExecution),
		newTool("undo_execution", "Undo an execution", destroys,
			"Puts back what an undoable execution changed, but for records that have changed since. It answers like call_action.", undoExecution),
		newTool("get_check", "Follow an import's check", reads,
			"Lists what an import would do with each row of its file, by the id of the check that its preview made.", getCheck),
	}
}

type callArguments struct {
	script.Call
	IdempotencyKey string `json:"idempotency_key,omitempty" doc:"Any text of yours. The same call with the same key runs once, however often it is sent."`
	Files          []file `json:"files,omitempty" doc:"For the inputs that take a file."`
}

// file is an upload, within the JSON.
type file struct {
	Input       string  `json:"input" doc:"The name of the input."`
	Name        string  `json:"name" doc:"Such as products.csv."`
	ContentType string  `json:"content_type,omitempty"`
	Text        *string `json:"text,omitempty" doc:"Its content. Give this or base64."`
	Base64      *string `json:"base64,omitempty"`
}

func (f file) upload() (script.Upload, error) {
	upload := script.Upload{Field: f.Input, Name: f.Name, ContentType: cmp.Or(f.ContentType, mime.TypeByExtension(path.Ext(f.Name)))}
	if f.Input == "" || f.Name == "" || (f.Text == nil) == (f.Base64 == nil) {
		return upload, fault.New(fault.BadRequest, "Each of files needs an input, a name, and either text or base64.")
	}
	if f.Text != nil {
		upload.Content = strings.NewReader(*f.Text)
		return upload, nil
	}
	content, err := base64.StdEncoding.DecodeString(*f.Base64)
	if err != nil {
		return upload, fault.New(fault.BadRequest, "A file's base64 is not valid: %v.", err)
	}
	upload.Content = bytes.NewReader(content)
	return upload, nil
}

// callReply is that of the JSON routes, with what to do next.
type callReply struct {
	script.Reply
	Hint string `json:"hint,omitempty"`
}

var hints = map[string]string{
	script.Accepted:        "Follow it with get_execution, or look in inbox later.",
	script.PendingApproval: "Nothing has run. A person must approve it at approval_page. get_approval and inbox tell what they decide.",
	script.Checking:        "Follow it with get_check.",
	script.Failed:          "list_failures has the targets that did not succeed.",
}

func callAction(c *request, asked callArguments) (callReply, error) {
	envelope := script.Envelope{IdempotencyKey: asked.IdempotencyKey}
	envelope.Uploads = func(yield func(script.Upload, error) bool) {
		for _, file := range asked.Files {
			if !yield(file.upload()) {
				return
			}
		}
	}
	return c.answerCall(c.Call(asked.Call, envelope))
}

func previewAction(c *request, asked callArguments) (callReply, error) {
	asked.Preview = true
	return callAction(c, asked)
}

// answerCall adds to the reply of a call, a retry or an undo.
func (c *request) answerCall(reply script.Reply, err error) (callReply, error) {
	if err != nil {
		return callReply{}, err
	}
	c.exchange.LogSubmitted(reply.ExecutionID, reply.ApprovalID)
	answer := callReply{Reply: reply, Hint: hints[reply.Status]}
	answer.ApprovalPage = c.linkTo(reply.ApprovalPage)
	if reply.Outcome == models.CompletedWithErrors {
		answer.Hint = hints[script.Failed]
	}
	switch {
	case len(reply.Result) > longestPart:
		answer.Result, answer.Hint = nil, largeResult
	case reply.Status == script.Called || reply.Status == script.Failed:
		c.heardEndOf(reply.ExecutionID)
	}
	return answer, nil
}

type retryArguments struct {
	ExecutionID
	script.Again
}

func retryExecution(c *request, asked retryArguments) (callReply, error) {
	return c.answerCall(c.Retry(asked.ID, asked.Again, nil))
}

type undoArguments struct {
	ExecutionID
	script.Undoing
}

func undoExecution(c *request, asked undoArguments) (callReply, error) {
	return c.answerCall(c.Undo(asked.ID, asked.Undoing))
}

type checkArguments struct {
	ID string `json:"check_id"`
	Paging
}

func getCheck(c *request, asked checkArguments) (script.ImportCheck, error) {
	return queryPage(asked.Paging, nil, func(query script.Query) (script.ImportCheck, error) { return c.ImportCheck(asked.ID, query) })
}
