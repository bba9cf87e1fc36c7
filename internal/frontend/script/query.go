package script

import (
	"maps"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"github.com/rundesk/rundesk/internal/service"
	"github.com/rundesk/rundesk/internal/text/storable"
)

// The size of a list's page.
const (
	defaultLimit = 50
	MaxLimit     = 1000
)

// Query is a list's parameters. One that the list does not know is refused: ignoring it would widen the list.
type Query url.Values

// valueCheck refuses a value that a filter cannot take. A nil one takes any.
type valueCheck func(value string) error

// oneOf takes the values in a list with spaces.
func oneOf(values string) valueCheck {
	return func(value string) error {
		if !slices.Contains(strings.Fields(values), value) {
			return badRequest("%q is not one of: %s.", storable.Clean(value, 60), strings.Join(strings.Fields(values), ", "))
		}
		return nil
	}
}

// limit checks the names of the parameters, and returns the size of the page.
func (q Query) limit(filterNames ...string) (int, error) {
	known := append(filterNames, "limit", "after") //nolint:gocritic // A new list is meant.
	for name, values := range q {
		const mostValues = 20
		switch {
		case !slices.Contains(known, name):
			return 0, badRequest("There is no parameter %q. This list takes %s.", storable.Clean(name, 60), strings.Join(known, ", "))
		case len(values) > mostValues || slices.ContainsFunc(values, func(v string) bool { return !storable.Valid(v) }):
			return 0, badRequest("The parameter %s must be text, given at most %d times.", name, mostValues)
		}
	}
	text := url.Values(q).Get("limit")
	if text == "" {
		return defaultLimit, nil
	}
	limit, err := strconv.Atoi(text)
	if err != nil || limit < 1 || limit > MaxLimit {
		return 0, badRequest("limit must be a whole number from 1 to %d.", MaxLimit)
	}
	return limit, nil
}

// newestFirst checks the parameters of a list with filters, and returns the page that they ask for.
func (q Query) newestFirst(filters map[string]valueCheck) (service.PageRequest, error) {
	names := slices.Sorted(maps.Keys(filters))
	limit, err := q.limit(names...)
	if err != nil {
		return service.PageRequest{}, err
	}
	for _, name := range names {
		check := filters[name]
		if check == nil {
			continue
		}
		for _, value := range q[name] {
			if err := check(value); err != nil {
				return service.PageRequest{}, badRequest("The parameter %s: %v", name, err)
			}
		}
	}
	return service.PageRequest{Sort: "created_at", Descending: true, After: url.Values(q).Get("after"), Size: limit, NoRestart: true}, nil
}

// booleans returns the values of a filter that has been checked to be true or false.
func (q Query) booleans(name string) (values []bool) {
	for _, text := range q[name] {
		values = append(values, text == "true")
	}
	return values
}

// cursorAt is the next of a list by position, where 0 means that there is no more.
func cursorAt(position int64) string {
	if position == 0 {
		return ""
	}
	return strconv.FormatInt(position, 10)
}

// byPosition reads the parameters of a list that is paged by position.
func (q Query) byPosition() (from int64, limit int, err error) {
	if limit, err = q.limit(); err != nil {
		return 0, 0, err
	}
	if from, err = strconv.ParseInt("0"+url.Values(q).Get("after"), 10, 64); err != nil {
		return 0, 0, badRequest("after must be the next of an earlier page.")
	}
	return from, limit, nil
}

// CheckEmpty refuses any parameter.
func (q Query) CheckEmpty() error {
	if len(q) > 0 {
		return badRequest("This list takes no parameters.")
	}
	return nil
}
