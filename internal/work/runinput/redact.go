package runinput

import (
	"cmp"
	"encoding/json"
	"errors"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/rundesk/rundesk/internal/text/fault"
	"github.com/rundesk/rundesk/internal/text/message"
)

// Redact replaces the input's secrets in text that the application's code wrote.
func (in Input) Redact(text string) string {
	if len(in.Secrets) == 0 {
		return text
	}
	return in.replacer().Replace(text)
}

// Redactor is Redact for many texts.
func (in Input) Redactor() func(string) string { return in.replacer().Replace }

// replacer replaces each spelling of each secret, longest first, so that no part of one is left.
func (in Input) replacer() *strings.Replacer {
	var spellings []string
	for _, values := range in.Secrets {
		for _, secret := range values {
			// The spellings in which errors tend to quote a value.
			quoted := strconv.Quote(secret)
			encoded, _ := json.Marshal(secret) // Strings always encode.
			spellings = append(spellings,
				secret, quoted[1:len(quoted)-1], string(encoded[1:len(encoded)-1]), url.QueryEscape(secret), url.PathEscape(secret))
		}
	}
	slices.SortFunc(spellings, func(a, b string) int { return cmp.Compare(len(b), len(a)) })
	var pairs []string
	for _, spelling := range spellings {
		if spelling != "" {
			pairs = append(pairs, spelling, "[secret]")
		}
	}
	return strings.NewReplacer(pairs...)
}

var jsonString = regexp.MustCompile(`"(?:[^"\\]|\\.)*"`)

// RedactJSON is Redact for each string of a JSON value, which keeps its order and its numbers.
func (in Input) RedactJSON(value json.RawMessage) json.RawMessage {
	if len(in.Secrets) == 0 {
		return value
	}
	replacer := in.replacer()
	return jsonString.ReplaceAllFunc(value, func(literal []byte) []byte {
		var text string
		_ = json.Unmarshal(literal, &text) // The value is JSON, so its strings are.
		redacted, _ := json.Marshal(replacer.Replace(text))
		return redacted
	})
}

// RedactError is Redact for an error. A fault stays a fault, with no secret left in the arguments of its messages.
func (in Input) RedactError(err error) error {
	if err == nil || len(in.Secrets) == 0 {
		return err
	}
	safe := fault.Merge(err)
	if safe == nil {
		if redacted := in.Redact(err.Error()); redacted != err.Error() {
			return errors.New(redacted)
		}
		return err
	}
	redacted := &fault.Error{Code: safe.Code, Message: safe.Message.Rewrite(in.Redact), Fields: map[string]message.Text{}}
	for name, problem := range safe.Fields {
		redacted.Fields[name] = problem.Rewrite(in.Redact)
	}
	return redacted
}
