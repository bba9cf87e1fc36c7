package records

import "gorm.io/gorm"

// A set is counted in full if its table has at most smallTableRows, and otherwise up to largeTableCountLimit.
const (
	smallTableRows       = 250_000
	largeTableCountLimit = 2_000
)

// BoundedCount counts the set at a bounded cost. If exact is false, the set has more than n records.
func (q Query) BoundedCount() (n int64, exact bool, err error) {
	if q.err != nil {
		return 0, false, q.err
	}
	bound, err := q.CountBound()
	if err != nil {
		return 0, false, err
	}
	n, err = q.countOf(q.DB().Select("1").Limit(int(bound) + 1))
	return min(n, bound), n <= bound, err
}

// CountBound is where BoundedCount stops.
func (q Query) CountBound() (int64, error) {
	// A view has no known size. A table that was never analysed counts as small.
	var small bool
	err := q.db.Raw(`SELECT sum(greatest(reltuples, 0)) FILTER (WHERE relkind <> 'p') <= ? IS NOT FALSE AND bool_and(relkind IN ('r', 'p') OR reltuples >= 0)
		FROM pg_class WHERE oid IN (?)`, smallTableRows, q.Table.tableTree(q.db)).Scan(&small).Error
	if small {
		return smallTableRows, err
	}
	return largeTableCountLimit, err
}

// Count returns the size of the set.
func (q Query) Count() (int64, error) {
	if q.err != nil {
		return 0, q.err
	}
	return q.countOf(q.DB().Select("1"))
}

// countOf counts the rows of a subquery.
func (q Query) countOf(subquery *gorm.DB) (int64, error) {
	var n int64
	err := q.db.Raw("SELECT count(*) FROM (?) AS counted", subquery).Scan(&n).Error
	return n, err
}
