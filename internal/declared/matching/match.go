// Package matching turns the search and the filters of a list into a query.
package matching

import (
	"gorm.io/gorm"
	"gorm.io/gorm/clause"

	"github.com/rundesk/rundesk/internal/declared/catalog"
	"github.com/rundesk/rundesk/internal/input/forms"
	"github.com/rundesk/rundesk/internal/store/records"
	"github.com/rundesk/rundesk/internal/text/message"
)

// The limits on a Match.
const (
	// MaxSearch is the longest search, in characters, and MaxWords the most different words in one.
	MaxSearch = 200
	MaxWords  = 32
	// MaxValues is the most values that one filter is given.
	MaxValues = 100
)

// Match is the search and filters of an index. A selection of records with no key stores it as JSON.
type Match struct {
	// Words is what the search box takes. Phrase is a script's q, which must be found whole in one column. It stays so
	// narrow because calls that are already written would otherwise change more records.
	Words  string `json:"words,omitempty"`
	Phrase string `json:"phrase,omitempty"`
	// Filters has the values of each parameter.
	Filters map[string][]string `json:"filters,omitempty"`
	// Among, if set, confines the match to some keys.
	Among *Among `json:"-"`
}

// Among is a subquery of keys, as text, with the words for it.
type Among struct {
	Keys        clause.Expr
	Description message.Text
}

// Records returns the view's records that match. Anything it does not
// understand is an error: ignoring a filter would widen a selection.
func Records(v *catalog.View, db *gorm.DB, match Match) (records.Query, error) {
	found, err := apply(v, db, match, readsAll)
	return found.set, err
}

// Select is Records, and also says in words which records they are.
func Select(v *catalog.View, db *gorm.DB, match Match) (records.Query, message.Text, error) {
	found, err := apply(v, db, match, readsAll)
	if err != nil {
		return records.Query{}, message.Text{}, err
	}
	if len(found.criteria) == 0 {
		return found.set, DescribeAll(v), nil
	}
	return found.set, message.New("%s matching %s", DescribeAll(v), message.Join(", ", found.criteria...)), nil
}

// DescribeAll says in words which records an empty match takes.
func DescribeAll(v *catalog.View) message.Text {
	if v.Parent != nil {
		return message.New("All %s of %s", message.Label(v.Resource.Nouns), v.ParentTitle())
	}
	return message.New("All %s", message.Label(v.Resource.Nouns))
}

// reading is how much of a set will be read. It chooses between conditions that mean the same.
type reading int

const (
	readsAll reading = iota
	readsFirst
)

// matched is what a Match makes of a view's records.
type matched struct {
	// filtered is the set before the search of words.
	set, filtered records.Query
	// exact is the condition that a record's key is what was searched for, or nil if that is no key.
	exact *clause.Expr
	// words has a condition for each word of the search, the longest first.
	words []clause.Expr
	// criteria say in words what has narrowed the set.
	criteria []message.Text
	// typedIn is how the numbers of the search and the filters are written.
	typedIn forms.Notation
}

func apply(v *catalog.View, db *gorm.DB, match Match, reads reading) (matched, error) {
	if match.Words != "" || match.Phrase != "" || len(match.Filters) > 0 || match.Among != nil {
		db = records.WithoutPlanCache(db)
	}
	filters, typedIn, err := cutTypedIn(match)
	if err != nil {
		return matched{}, err
	}
	found := matched{set: v.Records(db), typedIn: typedIn}
	if among := match.Among; among != nil {
		found.set, found.criteria = found.set.WithKeys(among.Keys), []message.Text{among.Description}
	}
	if err := found.filter(v, db, filters); err != nil {
		return found, err
	}
	if match.Phrase != "" {
		if err := found.searchPhrase(v, db, match.Phrase, reads); err != nil {
			return found, err
		}
	}
	found.filtered = found.set
	if match.Words == "" {
		return found, nil
	}
	err = found.searchWords(v, db, match.Words, reads)
	return found, err
}
