package records

import (
	"slices"
	"strconv"

	"github.com/jackc/pgx/v5/pgtype"
	"gorm.io/gorm"
	"gorm.io/gorm/clause"
)

// fewestForRange is how many keys it takes for a range to be worth working out.
const fewestForRange = 200

// keyInRange is KeyIn for many integers, most of which fill at least half of a range: that range less its gaps, or else the few
// others. PostgreSQL then reads the index once, where for a list it estimates each key and descends to each. ok is false for any other keys.
func (t *Table) keyInRange(keys []string) (condition clause.Expr, ok bool) {
	// A column of another type may hold fractions between the keys.
	integerTypes := []uint32{pgtype.Int2OID, pgtype.Int4OID, pgtype.Int8OID}
	if len(keys) < fewestForRange || !t.IntegerKeys() || !slices.Contains(integerTypes, t.keyPart(0).BaseTypeID) {
		return condition, false
	}
	numbers := make([]int64, len(keys))
	for i, key := range keys {
		var err error
		if numbers[i], err = strconv.ParseInt(key, 10, 64); err != nil {
			return condition, false
		}
	}
	slices.Sort(numbers)
	from, to := aroundMiddle(numbers)
	low, high := numbers[from], numbers[to-1]
	if 2*(to-from) <= len(numbers) || high-low >= 2*int64(to-from) {
		return condition, false
	}
	column := t.keyColumns()[0]
	condition = gorm.Expr("? BETWEEN ?::bigint AND ?::bigint", column, low, high)
	if others := slices.Concat(numbers[:from], numbers[to:]); len(others) > 0 {
		condition = gorm.Expr("( ? OR ? = ANY(?::bigint[]) )", condition, column, IntegerArray(others))
	}
	if gaps := gapsIn(numbers[from:to]); len(gaps) > 0 {
		// A subquery is hashed in any plan, and an array that is a parameter is not. It stands apart, since
		// PostgreSQL passes no condition that has one into a view that groups.
		condition = gorm.Expr("? AND ? NOT IN (SELECT unnest(?::bigint[]))", condition, column, IntegerArray(gaps))
	}
	return gorm.Expr("( ? )", condition), true
}

// aroundMiddle returns the bounds of those sorted numbers that no wide gap parts from the middle one.
func aroundMiddle(sorted []int64) (from, to int) {
	near := func(i int) bool {
		gap := sorted[i] - sorted[i-1] // It is negative if it has overflowed.
		return gap >= 0 && gap <= int64(len(sorted))
	}
	from, to = len(sorted)/2, len(sorted)/2+1
	for from > 0 && near(from) {
		from--
	}
	for to < len(sorted) && near(to) {
		to++
	}
	return from, to
}

// gapsIn lists the integers that are missing between sorted ones.
func gapsIn(sorted []int64) (gaps []int64) {
	for i := 1; i < len(sorted); i++ {
		for missing := sorted[i-1]; sorted[i]-missing > 1; missing++ {
			gaps = append(gaps, missing+1)
		}
	}
	return gaps
}
