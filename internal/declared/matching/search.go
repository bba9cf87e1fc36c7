package matching

import (
	"slices"
	"unicode/utf8"

	"gorm.io/gorm"
	"gorm.io/gorm/clause"

	"github.com/rundesk/rundesk/internal/declared/catalog"
	"github.com/rundesk/rundesk/internal/store/records"
	"github.com/rundesk/rundesk/internal/text/fault"
	"github.com/rundesk/rundesk/internal/text/message"
	"github.com/rundesk/rundesk/internal/text/storable"
)

func checkText(search string) error {
	switch {
	case !storable.Valid(search):
		return fault.New(fault.BadRequest, "The search holds a character that is not text.")
	case utf8.RuneCountInString(search) > MaxSearch:
		return fault.New(fault.BadRequest, "A search can have at most %d characters.", MaxSearch)
	}
	return nil
}

var errTooManyWords = fault.New(fault.BadRequest, "A search can have at most %d words.", MaxWords)

// CheckWords refuses a search of words that no resource would take.
func CheckWords(search string) error {
	if err := checkText(search); err != nil {
		return err
	}
	if len(splitWords(search)) > MaxWords {
		return errTooManyWords
	}
	return nil
}

func checkSearch(v *catalog.View, search string) error {
	if err := checkText(search); err != nil {
		return err
	}
	if len(v.Resource.Search) == 0 {
		return fault.New(fault.BadRequest, "%s cannot be searched.", message.Label(v.Resource.Label))
	}
	return nil
}

// searchPhrase keeps the records that have the whole of a text in one searched column.
func (m *matched) searchPhrase(v *catalog.View, db *gorm.DB, phrase string, reads reading) error {
	if err := checkSearch(v, phrase); err != nil {
		return err
	}
	hasPhrase := func(column records.Searched) ([]clause.Expr, error) {
		return []clause.Expr{column.HasPhrase(phrase)}, nil
	}
	conditions, err := search{db: db, reads: reads, terms: []string{phrase}, in: hasPhrase}.conditions(v, v.Resource.Search)
	if err != nil {
		return err
	}
	m.set, m.criteria = m.set.Where(conditions[0]), append(m.criteria, describeSearch(v, phrase))
	return nil
}

// searchWords keeps the records that have each word of a text in some searched column, and the one whose key it is.
func (m *matched) searchWords(v *catalog.View, db *gorm.DB, text string, reads reading) error {
	if err := checkSearch(v, text); err != nil {
		return err
	}
	m.criteria = append(m.criteria, describeSearch(v, text))
	return m.searchIn(v, db, v.Resource.Search, text, reads)
}

// searchIn is searchWords in some columns, for a text that has been checked.
func (m *matched) searchIn(v *catalog.View, db *gorm.DB, columns []string, text string, reads reading) error {
	table := v.Resource.Table
	// First, since the column's type has a say in what can be a key.
	if _, err := table.Info(db); err != nil {
		return err
	}
	if keys := keysIn(v.Resource, text); len(keys) > 0 {
		m.exact = new(table.KeyIsAnyOf(keys))
	}
	words := splitWords(text)
	// "Payment 31469" names a record even if that number is only a part of its key, or another column.
	if number, found := numberAfterNoun(v.Resource, text); found && m.exact == nil {
		words = []string{number}
	}
	if len(words) > MaxWords {
		return errTooManyWords
	}
	if len(words) > 0 {
		hasWords := func(column records.Searched) ([]clause.Expr, error) {
			if column.IsNumber() {
				return column.HasWords(asNumbers(words, m.typedIn))
			}
			return column.HasWords(words)
		}
		var err error
		if m.words, err = (search{db: db, reads: reads, terms: words, in: hasWords}).conditions(v, columns); err != nil {
			return err
		}
	}
	m.set = m.withWords(m.words)
	return nil
}

// withWords returns the records that meet a condition for each word, and the one with the exact key.
func (m *matched) withWords(conditions []clause.Expr) records.Query {
	var either []clause.Expr
	if len(conditions) > 0 {
		either = append(either, records.AllOf(conditions))
	}
	if m.exact != nil {
		either = append(either, *m.exact)
	}
	return m.filtered.Where(records.AnyOf(either))
}

// describeSearch quotes a search, unless it may have been found in a column that some readers of the run may not see.
func describeSearch(v *catalog.View, text string) message.Text {
	readsRestricted := slices.ContainsFunc(v.Resource.Search, func(name string) bool {
		trace, _ := v.Portal.Trace(v.Resource, name)
		return trace.Restricted && v.CanSee(name)
	})
	if readsRestricted {
		return message.New("a search")
	}
	return message.New("Search: “%s”", text)
}
