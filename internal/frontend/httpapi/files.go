package httpapi

import (
	"io"
	"iter"
	"mime"
	"mime/multipart"
	"net/http"
	"strings"

	"github.com/rundesk/rundesk/internal/frontend/httpbase"
	"github.com/rundesk/rundesk/internal/frontend/script"
	"github.com/rundesk/rundesk/internal/text/fault"
)

// This file is the two routes whose bodies may be files.

// callAction takes JSON, or multipart with the JSON first so that it is authorized before any file is stored.
func callAction(c *request) error {
	envelope := script.Envelope{IdempotencyKey: c.R.Header.Get("Idempotency-Key"), Length: c.R.ContentLength}
	var body io.Reader = c.R.Body
	if parts := partsOf(c.R); parts != nil {
		first, err := parts.NextPart()
		if err != nil || first.FormName() != "call" {
			return fault.New(fault.BadRequest, "The first part of a multipart call must be named \"call\", and hold its JSON.")
		}
		body, envelope.Uploads = first, uploadsOf(parts)
	}
	call, err := script.Decode[script.Call](body, c.api.declaredEntries)
	if err != nil {
		return err
	}
	reply, err := c.Call(call, envelope)
	c.LogSubmitted(reply.ExecutionID, reply.ApprovalID)
	return c.replyJSON(callStatus(reply), reply, err)
}

// uploadsOf yields the remaining parts as files.
func uploadsOf(parts *multipart.Reader) iter.Seq2[script.Upload, error] {
	return func(yield func(script.Upload, error) bool) {
		for {
			part, err := parts.NextPart()
			if err == io.EOF { //nolint:errorlint // A body that was cut short gives a wrapped EOF.
				return
			}
			if err != nil {
				yield(script.Upload{}, httpbase.ErrBadForm)
				return
			}
			upload := script.Upload{Field: part.FormName(), Name: part.FileName(), ContentType: part.Header.Get("Content-Type"), Content: part}
			if !yield(upload, nil) {
				return
			}
		}
	}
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

// cutShort is a reader that always fails, as a body does that ends too soon.
type cutShort struct{}

func (cutShort) Read([]byte) (int, error) { return 0, io.ErrUnexpectedEOF }

// sendResult answers with a run's result: a file's bytes, or JSON.
func sendResult(c *request) error {
	result, err := c.Result(c.Param("id"))
	if err != nil {
		return err
	}
	if result.File != nil {
		return c.AttachFile(result.File)
	}
	defer result.Close()
	c.W.Header().Set("Content-Type", "application/json")
	_, err = io.Copy(c.W, result)
	return err
}
