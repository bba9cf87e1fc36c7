package matching

import (
	"unicode/utf8"

	"gorm.io/gorm"
	"gorm.io/gorm/clause"

	"github.com/rundesk/rundesk/internal/store/records"
)

// The search of a link is one side of an OR, where a subquery keeps PostgreSQL off every index. So if few linked records
// hold a term, their keys are read first and listed in the condition. Only the other terms take a subquery.

const (
	// maxListedKeys is the most keys that are listed for a term, and maxListedTerms the most terms that it is tried for.
	maxListedKeys  = 10_000
	maxListedTerms = 4
	// shortestIndexed is the shortest word that a trigram index serves.
	shortestIndexed = 3
)

// through returns, for each term, the condition that a record links to one that holds it. It goes through the other
// resource's own scope, so a search reveals nothing of a hidden record.
func (s search) through(set records.Query, link searchedLink) ([]clause.Expr, error) {
	inLinked, err := s.conditions(link.View, link.names)
	if err != nil {
		return nil, err
	}
	l := linkSearch{set: set, columns: link.Columns, linked: link.View.Records(s.db), reads: s.reads}
	conditions := make([]clause.Expr, len(s.terms))
	var unlisted []int
	for i, term := range s.terms {
		listed := false
		if i == 0 || i < maxListedTerms && utf8.RuneCountInString(term) >= shortestIndexed {
			if conditions[i], listed, err = l.list(inLinked[i]); err != nil {
				return nil, err
			}
		}
		if !listed {
			unlisted = append(unlisted, i)
		}
	}
	for _, i := range unlisted {
		if conditions[i], err = l.lookUp(inLinked[i]); err != nil {
			return nil, err
		}
	}
	return conditions, nil
}

// linkSearch makes the conditions that some columns of a set refer to a linked record of some sort.
type linkSearch struct {
	set, linked records.Query
	columns     []string
	reads       reading
	// likely is the shortest list of keys so far. A record that is found is likely to refer to one of them.
	likely []string
}

// list reads the keys of the linked records that meet a condition. listed is false if they are too many.
func (l *linkSearch) list(inLinked clause.Expr) (condition clause.Expr, listed bool, err error) {
	keys, few, err := l.linked.Where(inLinked).FewKeys(maxListedKeys)
	if err != nil || !few {
		return condition, false, err
	}
	if len(keys) > 0 && (l.likely == nil || len(keys) < len(l.likely)) {
		l.likely = keys
	}
	condition, err = l.refersTo(keys)
	return condition, true, err
}

func (l *linkSearch) refersTo(keys []string) (clause.Expr, error) {
	return l.set.HoldsAnyOf(l.columns, l.linked.Table, keys)
}

// lookUp asks each record's linked one whether it meets a condition. The likely ones are asked now, and once each.
func (l *linkSearch) lookUp(inLinked clause.Expr) (clause.Expr, error) {
	meeting := l.linked.Where(inLinked)
	if l.reads == readsAll {
		return l.set.RefersTo(l.columns, meeting)
	}
	lookUp, err := l.set.LooksUp(l.columns, meeting)
	if err != nil || l.likely == nil {
		return lookUp, err
	}
	keys, few, err := meeting.Where(l.linked.Table.KeyIn(l.likely)).FewKeys(maxListedKeys)
	if err != nil || !few {
		return lookUp, err
	}
	isLikely, err := l.refersTo(l.likely)
	if err != nil {
		return lookUp, err
	}
	meets, err := l.refersTo(keys)
	return gorm.Expr("CASE WHEN ? THEN ? ELSE ? END", isLikely, meets, lookUp), err
}
