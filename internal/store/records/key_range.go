package records

import (
	"math"
	"slices"
	"strconv"

	"github.com/jackc/pgx/v5/pgtype"
	"gorm.io/gorm"
	"gorm.io/gorm/clause"
)

// fewestForRange is how many keys it takes for a range to be worth working out.
const fewestForRange = 200

// keyInRange is KeyIn for many integers that fill at least half of their range, as that range less its gaps. PostgreSQL
// then reads the index once, where for a list it estimates each key and descends to each. ok is false for any other keys.
func (t *Table) keyInRange(keys []string) (condition clause.Expr, ok bool) {
	// A column of another type may hold fractions between the keys.
	integerTypes := []uint32{pgtype.Int2OID, pgtype.Int4OID, pgtype.Int8OID}
	if len(keys) < fewestForRange || !t.IntegerKeys() || !slices.Contains(integerTypes, t.keyPart(0).BaseTypeID) {
		return condition, false
	}
	numbers := make([]int64, len(keys))
	low, high := int64(math.MaxInt64), int64(math.MinInt64)
	for i, key := range keys {
		number, err := strconv.ParseInt(key, 10, 64)
		if err != nil {
			return condition, false
		}
		numbers[i], low, high = number, min(low, number), max(high, number)
	}
	// It is negative if it has overflowed.
	width := high - low
	if width < 0 || width >= 2*int64(len(keys)) {
		return condition, false
	}
	present := make([]bool, width+1)
	for _, number := range numbers {
		present[number-low] = true
	}
	var gaps []string
	for offset, there := range present {
		if !there {
			gaps = append(gaps, strconv.FormatInt(low+int64(offset), 10))
		}
	}
	column := t.keyColumns()[0]
	within := gorm.Expr("? BETWEEN ?::bigint AND ?::bigint", column, low, high)
	if len(gaps) == 0 {
		return gorm.Expr("( ? )", within), true
	}
	// A subquery is hashed in any plan, and an array that is a parameter is not.
	return gorm.Expr("( ? AND ? NOT IN (SELECT unnest(?::bigint[])) )", within, column, ArrayLiteral(gaps)), true
}
