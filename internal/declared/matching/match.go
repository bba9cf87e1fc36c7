// Package matching turns the search and the filters of a list into a query.
package matching

import (
	"maps"
	"slices"
	"strings"
	"unicode/utf8"

	"gorm.io/gorm"

	"github.com/rundesk/rundesk/internal/declared/catalog"
	"github.com/rundesk/rundesk/internal/input/forms"
	"github.com/rundesk/rundesk/internal/store/records"
	"github.com/rundesk/rundesk/internal/text/fault"
	"github.com/rundesk/rundesk/internal/text/message"
	"github.com/rundesk/rundesk/internal/text/storable"
)

// MaxSearch is the longest search, in characters.
const MaxSearch = 200

// Match is the search and filters of an index.
type Match struct {
	Search  string
	Filters map[string]string
}

// Records returns the view's records that match. Anything it does not
// understand is an error: ignoring a filter would widen a selection.
func Records(v *catalog.View, db *gorm.DB, match Match) (records.Query, error) {
	if match.Search != "" {
		db = records.WithoutPlanCache(db)
	}
	query := v.Records(db)
	for _, name := range slices.Sorted(maps.Keys(match.Filters)) {
		narrow, _, err := readFilter(v, name, match.Filters[name])
		if err != nil {
			return query, err
		}
		query = narrow(query)
	}
	switch text := match.Search; {
	case text == "":
		return query, nil
	case !storable.Valid(text):
		return query, fault.New(fault.BadRequest, "The search holds a character that is not text.")
	case utf8.RuneCountInString(text) > MaxSearch:
		return query, fault.New(fault.BadRequest, "A search can have at most %d characters.", MaxSearch)
	case len(v.Resource.Search) == 0:
		return query, fault.New(fault.BadRequest, "%s cannot be searched.", message.Label(v.Resource.Label))
	}
	found, err := searchCondition(v, db, match.Search)
	return query.Where(found), err
}

// Suggest returns the first records that a picker offers for a search. Without
// Search columns, the search is for a key.
func Suggest(v *catalog.View, db *gorm.DB, search string, limit int) ([]any, error) {
	db = records.WithoutPlanCache(db)
	query := v.Records(db)
	switch {
	case search == "":
	case len(v.Resource.Search) == 0:
		query = query.Where(query.Table.Matches(query.Table.KeyNames()[0], search))
	default:
		found, err := searchCondition(v, db, search)
		if err != nil {
			return nil, err
		}
		query = query.Where(found)
	}
	column, descending := strings.CutPrefix(v.Order(), "-")
	page, err := v.Page(db, query, records.PageRequest{Sort: column, Descending: descending, Size: limit})
	return page.Records, err
}

// readFilter reads one of a match's filters, as a function that narrows a query, and as a description.
func readFilter(v *catalog.View, name, value string) (narrow func(records.Query) records.Query, description message.Text, err error) {
	filter := v.Resource.Filter(name)
	if filter == nil {
		return nil, message.Text{}, fault.New(fault.BadRequest, "%s have no filter named %q.", message.Label(v.Resource.Label), storable.Clean(name, 50))
	}
	if filter.Range != "" {
		condition, bound, err := readBound(v, filter, name, value)
		return func(q records.Query) records.Query { return q.Where(condition) }, message.New("%s %s", message.Label(filter.Label), bound), err
	}
	i := slices.IndexFunc(filter.Choices, func(c forms.Choice) bool { return c.Value == value })
	if i < 0 {
		return nil, message.Text{}, fault.New(fault.BadRequest, "The filter “%s” has no choice %q.", message.Label(filter.Label), storable.Clean(value, 50))
	}
	return func(q records.Query) records.Query {
		if filter.Where == nil {
			return q.Where(q.Table.Equals(name, value))
		}
		return q.Scope(func(db *gorm.DB) *gorm.DB { return filter.Where(db, value) })
	}, message.New("%s: %s", message.Label(filter.Label), message.Label(filter.Choices[i].Label)), nil
}

// Describe says in words which records a valid match takes.
func Describe(v *catalog.View, match Match) message.Text {
	var parts []message.Text
	for _, name := range slices.Sorted(maps.Keys(match.Filters)) {
		if _, description, err := readFilter(v, name, match.Filters[name]); err == nil {
			parts = append(parts, description)
		}
	}
	if match.Search != "" {
		parts = append(parts, message.New("Search: “%s”", match.Search))
	}
	all := message.New("All %s", message.Label(v.Resource.Nouns))
	if v.Parent != nil {
		all = message.New("All %s of %s", message.Label(v.Resource.Nouns), v.Parent.Title)
	}
	if len(parts) == 0 {
		return all
	}
	return message.New("%s matching %s", all, message.Join(", ", parts...))
}
