package matching

import (
	"slices"

	"gorm.io/gorm"

	"github.com/rundesk/rundesk/internal/declared/catalog"
	"github.com/rundesk/rundesk/internal/input/forms"
)

// CouldAsk returns a test of some matches that other people have made: whether the view's actor could have made the same
// from what they may see. It takes a query for each filter that picks records, however many matches there are.
func CouldAsk(v *catalog.View, db *gorm.DB, matches []Match) (func(Match) bool, error) {
	reachable := map[string]func(string) bool{}
	for _, filter := range v.Filters() {
		var keys []string
		for _, match := range matches {
			keys = append(keys, match.Filters[filter.Name]...)
		}
		if filter.Pick == "" || len(keys) == 0 {
			continue
		}
		var err error
		if reachable[filter.Name], err = canReach(v, db, filter.Pick, keys); err != nil {
			return nil, err
		}
	}
	// The words may be a value of any searched column.
	seesAllSearched := len(v.Resource.Search) > 0 && !slices.ContainsFunc(v.Resource.Search, func(name string) bool { return !v.CanSee(name) })
	return func(match Match) bool {
		for parameter, values := range match.Filters {
			if parameter == TypedIn {
				continue
			}
			filter := v.Filter(parameter)
			if filter == nil || parameter == filter.Name && !offersAll(filter, values, reachable[parameter]) {
				return false
			}
		}
		return match.Words == "" || seesAllSearched
	}, nil
}

// canReach returns a test of some keys: whether the actor can reach that record of a resource.
func canReach(v *catalog.View, db *gorm.DB, resource string, keys []string) (func(string) bool, error) {
	picked, err := v.OpenResource(resource)
	if err != nil {
		return nil, err
	}
	table := picked.Resource.Table
	keys, _ = table.ParseKeys(keys)
	found, err := picked.Records(db).Load(keys)
	return func(text string) bool {
		key, valid := table.ParseKey(text)
		return valid && found[key] != nil
	}, err
}

// offersAll reports whether each value is one of a filter's choices, or a record that can be picked.
func offersAll(filter *catalog.Filter, values []string, reachable func(string) bool) bool {
	return !slices.ContainsFunc(values, func(value string) bool {
		if filter.Pick != "" {
			return !reachable(value)
		}
		return !filter.IsBare() && !slices.ContainsFunc(filter.Choices, func(choice forms.Choice) bool { return choice.Value == value })
	})
}
