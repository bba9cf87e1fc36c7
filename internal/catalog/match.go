package catalog

import (
	"maps"
	"slices"
	"strings"
	"unicode/utf8"

	"gorm.io/gorm"

	"github.com/rundesk/rundesk/internal/fault"
	"github.com/rundesk/rundesk/internal/forms"
	"github.com/rundesk/rundesk/internal/records"
)

// MaxSearch is the longest search, in characters.
const MaxSearch = 200

// Match is the search and filters of an index.
type Match struct {
	Search  string
	Filters map[string]string
}

// Matching returns the view's records that match. Anything it does not
// understand is an error: ignoring a filter would widen a selection.
func (v *View) Matching(db *gorm.DB, match Match) (records.Query, error) {
	if match.Search != "" {
		db = records.PlannedAfresh(db)
	}
	query := v.Records(db)
	for _, name := range slices.Sorted(maps.Keys(match.Filters)) {
		value := match.Filters[name]
		filter, _, err := v.Resource.choice(name, value)
		switch {
		case err != nil:
			return query, err
		case filter.Where != nil:
			query = query.Scope(func(db *gorm.DB) *gorm.DB { return filter.Where(db, value) })
		default:
			query = query.Where(query.Table.Equals(name, value))
		}
	}
	switch text := match.Search; {
	case text == "":
		return query, nil
	case !fault.Storable(text):
		return query, fault.New(fault.BadRequest, "The search holds a character that is not text.")
	case utf8.RuneCountInString(text) > MaxSearch:
		return query, fault.New(fault.BadRequest, "A search can have at most %d characters.", MaxSearch)
	case len(v.Resource.Search) == 0:
		return query, fault.New(fault.BadRequest, "%s cannot be searched.", v.Resource.Label)
	}
	found, err := v.search(db, match.Search)
	return query.Where(found), err
}

// Suggest returns the first records that a picker offers for a search. Without
// Search columns, the search is for a key.
func (v *View) Suggest(db *gorm.DB, search string, limit int) ([]any, error) {
	db = records.PlannedAfresh(db)
	query := v.Records(db)
	switch {
	case search == "":
	case len(v.Resource.Search) == 0:
		query = query.Where(query.Table.Matches(query.Table.KeyName(), search))
	default:
		found, err := v.search(db, search)
		if err != nil {
			return nil, err
		}
		query = query.Where(found)
	}
	column, descending := strings.CutPrefix(v.Resource.Order, "-")
	page, err := query.Page(records.PageRequest{Sort: column, Descending: descending, Size: limit})
	return page.Records, err
}

func (r *Resource) choice(name, value string) (*Filter, forms.Choice, error) {
	filter := find(r.Filters, func(f *Filter) bool { return f.Name == name })
	if filter == nil {
		return nil, forms.Choice{}, fault.New(fault.BadRequest, "%s have no filter named %q.", r.Label, fault.Clean(name, 50))
	}
	i := slices.IndexFunc(filter.Choices, func(c forms.Choice) bool { return c.Value == value })
	if i < 0 {
		return nil, forms.Choice{}, fault.New(fault.BadRequest, "The filter “%s” has no choice %q.", filter.Label, fault.Clean(value, 50))
	}
	return filter, filter.Choices[i], nil
}

func (r *Resource) linkTo(resource string) *Column {
	return find(r.Columns, func(c *Column) bool { return c.Link == resource })
}

// Describe says in words which records a valid match takes.
func (v *View) Describe(match Match) string {
	var parts []string
	for _, name := range slices.Sorted(maps.Keys(match.Filters)) {
		if filter, choice, err := v.Resource.choice(name, match.Filters[name]); err == nil {
			parts = append(parts, filter.Label+": "+choice.Label)
		}
	}
	if match.Search != "" {
		parts = append(parts, "Search: “"+match.Search+"”")
	}
	all := "All " + v.Resource.Nouns
	if v.Parent != nil {
		all += " of " + v.Parent.Title
	}
	if len(parts) == 0 {
		return all
	}
	return all + " matching " + strings.Join(parts, ", ")
}
