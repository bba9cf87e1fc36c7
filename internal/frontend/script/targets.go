package script

import (
	"strings"

	"github.com/rundesk/rundesk/internal/declared/catalog"
	"github.com/rundesk/rundesk/internal/declared/matching"
	"github.com/rundesk/rundesk/internal/service"
	"github.com/rundesk/rundesk/internal/text/fault"
	"github.com/rundesk/rundesk/internal/text/message"
)

// readTargets returns the key of a record action's target, or a bulk action's choice.
func readTargets(form *service.Form, t *Targets) (key *string, choice *service.Choice, err error) {
	if problem := checkTargets(form, t); !problem.IsZero() {
		return nil, nil, fault.AtField(fault.Invalid, service.TargetsField, problem)
	}
	switch {
	case t == nil:
		return nil, nil, nil
	case form.Action.Placement == catalog.OnRecord:
		return new(string(t.IDs[0])), nil, nil
	case t.IDs != nil:
		return nil, &service.Choice{Ticked: texts(t.IDs), Exact: !t.SkipUnavailable, Sort: t.Sort}, nil
	}
	match := &matching.Match{Words: strings.TrimSpace(t.Words), Phrase: strings.TrimSpace(t.Q), Filters: map[string][]string{}}
	for name, values := range t.Filter {
		match.Filters[name] = texts(values)
	}
	return nil, &service.Choice{Match: match, Unticked: texts(t.Except), Sort: t.Sort}, nil
}

// checkTargets says what is wrong with a call's targets, for the action's placement.
func checkTargets(form *service.Form, t *Targets) message.Text {
	placement := form.Action.Placement
	switch {
	case placement == catalog.OnResource && t == nil:
		return message.Text{}
	case placement == catalog.OnResource:
		return message.New("cannot be given: this action has none")
	case t == nil || t.IDs == nil && t.Filter == nil && strings.TrimSpace(t.Q+t.Words) == "":
		return message.New("are required: give ids, or a filter, which is empty for every record")
	case t.IDs != nil && (t.Filter != nil || t.Q != "" || t.Words != "" || t.Except != nil):
		return message.New("can be ids or a filter, and not both")
	case t.Q != "" && t.Words != "":
		return message.New("can have q or words, and not both")
	case t.Sort != "" && (!form.Action.Work.Exports || !form.Resource.Table.HasKey()):
		return message.New("can have a sort only in an export of records that have a key")
	case placement == catalog.OnRecord && len(t.IDs) != 1:
		return message.New("must be exactly one id for this action")
	case t.IDs != nil && len(t.IDs) == 0:
		return message.New("must have at least one id")
	}
	// A mistyped exception would silently let its record in.
	if _, malformed := form.Resource.Table.ParseKeys(texts(t.Except)); malformed > 0 {
		return message.New("have an id in except that cannot be one of %s", message.Label(form.Resource.Nouns))
	}
	return message.Text{}
}

// texts converts keys or values to strings.
func texts[T ~string](values []T) []string {
	out := make([]string, len(values))
	for i, value := range values {
		out[i] = string(value)
	}
	return out
}

// Keys converts text to keys. It keeps nil as nil, which means that no ids were given.
func Keys(texts []string) (keys []Key) {
	for _, text := range texts {
		keys = append(keys, Key(text))
	}
	return keys
}

// Filter converts the filters of a call in Go or on the command line. It is nil if there are none.
func Filter(filters map[string][]string) (filter map[string]Values) {
	if len(filters) > 0 {
		filter = map[string]Values{}
	}
	for name, values := range filters {
		filter[name] = make(Values, len(values))
		for i, value := range values {
			filter[name][i] = Scalar(value)
		}
	}
	return filter
}

// JoinFilters puts together the two fields in which a call in Go gives its filters.
func JoinFilters(single map[string]string, several map[string][]string) map[string][]string {
	joined := map[string][]string{}
	for name, value := range single {
		joined[name] = []string{value}
	}
	for name, values := range several {
		joined[name] = append(joined[name], values...)
	}
	return joined
}
