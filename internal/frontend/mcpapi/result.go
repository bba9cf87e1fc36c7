package mcpapi

import (
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"time"
	"unicode/utf8"

	"github.com/rundesk/rundesk/internal/frontend/script"
	"github.com/rundesk/rundesk/internal/text/fault"
	"github.com/rundesk/rundesk/models"
)

// longestPart is the most bytes of a result in one reply. Escaped for JSON, ordinary text still fits in maxReply.
const longestPart = 16_000

const largeResult = "The result is large. get_result gives it in parts."

type resultArguments struct {
	ExecutionID
	Wait   bool  `json:"wait,omitempty" doc:"Wait up to 5 seconds for it to end."`
	Offset int64 `json:"offset,omitempty" doc:"The next_offset of the part before."`
}

// result is how a run stands, with what it gave: Result if that is small JSON, and otherwise a part of it as Text.
type result struct {
	ExecutionID string          `json:"execution_id"`
	State       models.State    `json:"state"`
	Outcome     models.Outcome  `json:"outcome"`
	Counts      script.Counts   `json:"counts"`
	Error       string          `json:"error,omitempty"`
	Result      json.RawMessage `json:"result,omitempty"`
	File        *resultFile     `json:"file,omitempty"`
	Text        string          `json:"text,omitempty"`
	NextOffset  int64           `json:"next_offset,omitempty"`
	PollAfterMs int             `json:"poll_after_ms,omitempty"`
	Hint        string          `json:"hint,omitempty"`
}

type resultFile struct {
	Name        string `json:"name"`
	ContentType string `json:"content_type"`
	Size        int64  `json:"size"`
	// URL takes the same token.
	URL string `json:"url"`
}

func getResult(c *request, asked resultArguments) (result, error) {
	run, err := c.findRun(executionArguments{asked.ExecutionID, asked.Wait})
	if err != nil {
		return result{}, err
	}
	reply := result{ExecutionID: run.ID, State: run.State, Outcome: run.Outcome(), Counts: script.Counts(run.Counts), Error: run.Messages.Error.String()}
	if reply.Counts.Succeeded < reply.Counts.Total {
		reply.Hint = hints[script.Failed]
	}
	switch {
	case run.Active():
		reply.PollAfterMs, reply.Hint = int(time.Second.Milliseconds()), "It has not ended, so it has no result yet. Ask again later."
		return reply, nil
	case run.State != models.Completed:
		return reply, run.MarkReadByAgent()
	}
	stored, err := c.Result(run.ID)
	if err != nil {
		return result{}, err
	}
	defer stored.Close()
	part, more, err := readPart(stored, asked.Offset)
	if err != nil {
		return result{}, err
	}
	if file := stored.File; file != nil {
		reply.File = &resultFile{Name: file.Name, ContentType: file.ContentType, Size: file.Size, URL: c.Prefix + "/v1/executions/" + run.ID + "/result"}
	}
	switch {
	case reply.File == nil && asked.Offset == 0 && !more:
		reply.Result = part
	case !isText(part) && asked.Offset > 0:
		return result{}, errOffset
	case !isText(part):
		reply.Hint = "The file is not text. Its url gives it, with the same token. An export can be asked for as csv."
	default:
		reply.Text = string(part)
		if more {
			reply.NextOffset = asked.Offset + int64(len(part))
		}
	}
	return reply, nil
}

var errOffset = fault.New(fault.BadRequest, "offset must be the next_offset of an earlier part.")

// readPart reads from an offset, and ends the part after a line if it can, and otherwise after a character.
func readPart(content io.Reader, offset int64) (part []byte, more bool, err error) {
	_, err = io.CopyN(io.Discard, content, offset)
	if offset < 0 || errors.Is(err, io.EOF) {
		return nil, false, errOffset
	}
	if err != nil {
		return nil, false, err
	}
	part, err = io.ReadAll(io.LimitReader(content, longestPart+1))
	if err != nil || len(part) <= longestPart {
		return part, false, err
	}
	if end := bytes.LastIndexByte(part[:longestPart], '\n'); end >= 0 {
		return part[:end+1], true, nil
	}
	end := longestPart
	for end > longestPart-utf8.UTFMax && !utf8.RuneStart(part[end]) {
		end--
	}
	return part[:end], true, nil
}

// isText reports whether some bytes can stand in a reply. JSON takes six bytes for a control character, so there may be few.
func isText(part []byte) bool {
	encoded, _ := encode(string(part)) // Text always encodes.
	return utf8.Valid(part) && !bytes.Contains(part, []byte{0}) && len(encoded) < maxReply-longestPart/4
}
