package matching

import (
	"slices"

	"gorm.io/gorm"

	"github.com/rundesk/rundesk/internal/store/records"
)

// A page of a search can be found by walking the sort's index until enough records match, or by finding all that match
// and sorting them. PostgreSQL chooses by a guess of how many there are, which for several words is far out either way.

// maxFew is the most records that a search is replaced by the keys of.
const maxFew = 2_000

// canWeigh reports whether there is a search of words, in a table whose keys can stand for its records.
func (m *matched) canWeigh(db *gorm.DB) (bool, error) {
	if len(m.words) == 0 || !m.set.Table.HasKey() {
		return false, nil
	}
	info, err := m.set.Table.Info(db)
	return err == nil && info.UniqueKey, err
}

// weigh runs the search once, in no order, and counts its records as far as one more than bound. It then puts
// the set in the form that suits so many.
func (m *matched) weigh(bound int64) (int64, error) {
	n, keys, err := m.set.CountAndList(max(bound, maxFew), maxFew)
	if err != nil {
		return 0, err
	}
	if n <= maxFew {
		// Not KeyIn: a page's records are then loaded by a second list, and two on one column keep PostgreSQL off its index.
		m.set = m.filtered.WithKeys(gorm.Expr("SELECT unnest(?::text[])", records.ArrayLiteral(keys)))
		return n, nil
	}
	// These words go together. PostgreSQL would multiply their rarities, but takes a CASE to hold for half of all records.
	words := slices.Clone(m.words)
	for i := 1; i < len(words); i++ {
		words[i] = gorm.Expr("CASE WHEN ? THEN TRUE END", words[i])
	}
	m.set = m.withWords(words)
	return n, nil
}
