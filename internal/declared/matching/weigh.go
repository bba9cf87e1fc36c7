package matching

import (
	"slices"

	"gorm.io/gorm"

	"github.com/rundesk/rundesk/internal/store/records"
)

// A page of a search can be found by walking the sort's index until enough records match, or by finding all that match
// and sorting them. PostgreSQL chooses by a guess of how many there are, which for several words is far out either way.

// maxFew is as far as a large table is counted, so a search that has more has been counted too.
const maxFew = records.LargeTableCountLimit

// weigh runs a search of words once, in no order, to learn whether it has few records or many. It then puts the set in the
// form that suits that.
func (m *matched) weigh(db *gorm.DB) error {
	if len(m.words) == 0 {
		return nil
	}
	info, err := m.set.Table.Info(db)
	if err != nil || !m.set.Table.HasKey() || !info.UniqueKey {
		return err
	}
	keys, few, err := m.set.FewKeys(maxFew)
	if err != nil {
		return err
	}
	m.weighed = len(keys)
	if few {
		// Not KeyIn: a page's records are then loaded by a second list, and two on one column keep PostgreSQL off its index.
		m.set = m.filtered.WithKeys(gorm.Expr("SELECT unnest(?::text[])", records.ArrayLiteral(keys)))
		return nil
	}
	// These words go together. PostgreSQL would multiply their rarities, but takes a CASE to hold for half of all records.
	words := slices.Clone(m.words)
	for i := 1; i < len(words); i++ {
		words[i] = gorm.Expr("CASE WHEN ? THEN TRUE END", words[i])
	}
	m.set = m.withWords(words)
	return nil
}

// count is BoundedCount of the set, with no query of it if weigh has told as much.
func (m *matched) count() (n int64, exact bool, err error) {
	if m.weighed > maxFew {
		if bound, err := m.set.CountBound(); err != nil || bound == maxFew {
			return bound, false, err
		}
	} else if m.weighed > 0 {
		return int64(m.weighed), true, nil
	}
	return m.set.BoundedCount()
}
