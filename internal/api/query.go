package api

import (
	"maps"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"gorm.io/gorm"

	"github.com/rundesk/rundesk/internal/store/records"
	"github.com/rundesk/rundesk/internal/text/storable"
)

// The size of a list's page.
const (
	defaultLimit = 50
	MaxLimit     = 1000
)

// Query is a list's parameters. One that the list does not know is refused: ignoring it would widen the list.
type Query url.Values

type filter struct {
	check func(value string) error
	where func(db *gorm.DB, value string) *gorm.DB
}

func oneOf(values string, where func(*gorm.DB, string) *gorm.DB) filter {
	return filter{where: where, check: func(value string) error {
		if !slices.Contains(strings.Fields(values), value) {
			return badRequest("%q is not one of: %s.", storable.Clean(value, 60), strings.Join(strings.Fields(values), ", "))
		}
		return nil
	}}
}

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

// page reads a page of a set, newest first. A filter that is given twice must match both times.
func (q Query) page(set records.Query, filters map[string]filter) (records.Page, error) {
	names := slices.Sorted(maps.Keys(filters))
	limit, err := q.limit(names...)
	if err != nil {
		return records.Page{}, err
	}
	for _, name := range names {
		for _, value := range q[name] {
			if check := filters[name].check; check != nil {
				if err := check(value); err != nil {
					return records.Page{}, badRequest("The parameter %s: %v", name, err)
				}
			}
			set = set.Scope(func(db *gorm.DB) *gorm.DB { return filters[name].where(db, value) })
		}
	}
	return set.Page(records.PageRequest{Sort: "created_at", Descending: true, After: url.Values(q).Get("after"), Size: limit, NoRestart: true})
}

// stretch reads the parameters of a list by position.
func (q Query) stretch() (from int64, limit int, err error) {
	if limit, err = q.limit(); err != nil {
		return 0, 0, err
	}
	if from, err = strconv.ParseInt("0"+url.Values(q).Get("after"), 10, 64); err != nil {
		return 0, 0, badRequest("after must be the next of an earlier page.")
	}
	return from, limit, nil
}
