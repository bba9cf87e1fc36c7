package payload

import (
	"cmp"
	"errors"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"github.com/rundesk/rundesk/internal/fault"
)

// Hide replaces the input's secrets in text that the application's code wrote.
func (in Input) Hide(text string) string {
	var spellings []string
	for _, values := range in.Secrets {
		for _, secret := range values {
			// The spellings in which errors tend to quote a value.
			quoted := strconv.Quote(secret)
			spellings = append(spellings, secret, quoted[1:len(quoted)-1], url.QueryEscape(secret), url.PathEscape(secret))
		}
	}
	slices.SortFunc(spellings, func(a, b string) int { return cmp.Compare(len(b), len(a)) })
	var pairs []string
	for _, spelling := range spellings {
		if spelling != "" {
			pairs = append(pairs, spelling, "[secret]")
		}
	}
	if len(pairs) == 0 {
		return text
	}
	return strings.NewReplacer(pairs...).Replace(text)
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
	hidden := &fault.Error{Code: safe.Code, Message: in.Hide(safe.Message), Fields: map[string]string{}}
	for name, problem := range safe.Fields {
		hidden.Fields[name] = in.Hide(problem)
	}
	return hidden
}
