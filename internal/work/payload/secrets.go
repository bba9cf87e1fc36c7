package payload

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

// Hide replaces the input's secrets in text that the application's code wrote.
func (in Input) Hide(text string) string {
	if len(in.Secrets) == 0 {
		return text
	}
	return in.replacer().Replace(text)
}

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

// hideInJSON is Hide for each string of a JSON value, which keeps its order and its numbers.
func (in Input) hideInJSON(value json.RawMessage) json.RawMessage {
	if len(in.Secrets) == 0 {
		return value
	}
	replacer := in.replacer()
	return jsonString.ReplaceAllFunc(value, func(literal []byte) []byte {
		var text string
		_ = json.Unmarshal(literal, &text) // The value is JSON, so its strings are.
		hidden, _ := json.Marshal(replacer.Replace(text))
		return hidden
	})
}

// HideIn is Hide for an error, which stays safe to show only if it was.
func (in Input) HideIn(err error) error {
	if err == nil || len(in.Secrets) == 0 {
		return err
	}
	safe := fault.Merge(err)
	if safe == nil {
		if hidden := in.Hide(err.Error()); hidden != err.Error() {
			return errors.New(hidden)
		}
		return err
	}
	hidden := &fault.Error{Code: safe.Code, Message: safe.Message.Rewrite(in.Hide), Fields: map[string]message.Text{}}
	for name, problem := range safe.Fields {
		hidden.Fields[name] = problem.Rewrite(in.Hide)
	}
	return hidden
}
