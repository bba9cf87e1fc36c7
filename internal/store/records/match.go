package records

import (
	"database/sql"
	"fmt"
	"slices"

	"gorm.io/gorm"
	"gorm.io/gorm/clause"
)

// Match is what a set has for some values of some columns.
type Match struct {
	// Count is how many records have the values, and Key is that of one.
	Count int
	Key   string
	// Repeat is set if values that were given earlier in the same call are equal to these.
	Repeat bool
}

// Match finds the records that hold each of some lists of values, by the columns' own equality. The values are
// PostgreSQL's text. A list that is nil, or has what its column's type cannot hold, matches nothing. The set must be read in a transaction.
func (q Query) Match(columns []string, given [][]string) ([]Match, error) {
	matches := make([]Match, len(given))
	var indexes []int
	for i, values := range given {
		if values != nil {
			indexes = append(indexes, i)
		}
	}
	if len(indexes) == 0 {
		return matches, nil
	}
	if err := q.db.Exec("SAVEPOINT rundesk_match").Error; err != nil {
		return nil, err
	}
	valid, err := q.matchByHalves(columns, given, indexes, matches)
	if err != nil {
		return nil, err
	}
	// Once more, since values that went into different halves may repeat one another.
	if 1 < len(valid) && len(valid) < len(indexes) {
		if err := q.matchTogether(columns, given, valid, matches); err != nil {
			return nil, err
		}
	}
	return matches, q.db.Exec("RELEASE SAVEPOINT rundesk_match").Error
}

// matchByHalves fills in the matches at some indexes, and returns those whose values are valid.
// One bad value fails a whole statement, so it halves until that is alone.
func (q Query) matchByHalves(columns []string, given [][]string, indexes []int, matches []Match) (valid []int, err error) {
	err = q.matchTogether(columns, given, indexes, matches)
	if !IsBadValue(err) {
		return indexes, err
	}
	if err := q.db.Exec("ROLLBACK TO SAVEPOINT rundesk_match").Error; err != nil || len(indexes) == 1 {
		return nil, err
	}
	for half := range slices.Chunk(indexes, (len(indexes)+1)/2) {
		ofHalf, err := q.matchByHalves(columns, given, half, matches)
		if err != nil {
			return nil, err
		}
		valid = append(valid, ofHalf...)
	}
	return valid, nil
}

// matchTogether fills in the matches at some indexes, with one statement.
func (q Query) matchTogether(columns []string, given [][]string, indexes []int, matches []Match) error {
	info, err := q.Table.Info(q.db)
	if err != nil {
		return err
	}
	var arrays, conditions []clause.Expr
	for c, name := range columns {
		column := info.Column(name)
		if column == nil {
			return fmt.Errorf("the table %s has no column %s", q.Table.Name(), name)
		}
		values := make([]string, len(indexes))
		for i, index := range indexes {
			values[i] = given[index][c]
		}
		array := gorm.Expr("CAST(CAST(? AS text) AS ?[])", ArrayLiteral(values), clause.Expr{SQL: column.BaseType})
		arrays, conditions = append(arrays, array), append(conditions, gorm.Expr("? = ANY( ? )", q.Table.Column(name), array))
	}
	candidates := q.Where(AllOf(conditions))
	if len(columns) == 1 && info.Column(columns[0]).Bytewise {
		return candidates.matchByBytes(columns[0], given, indexes, matches)
	}
	return candidates.matchByGrouping(columns, arrays, indexes, matches)
}

// matchByBytes pairs the set's records with the given texts here, which is quicker than having them grouped.
func (q Query) matchByBytes(column string, given [][]string, indexes []int, matches []Match) error {
	rows, err := WithoutPlanCache(q.db).Raw("?", q.DB().Select("?, ?", q.Table.Column(column), q.Table.KeyText())).Rows()
	if err != nil {
		return err
	}
	defer rows.Close()
	byText := make(map[string]Match, len(indexes))
	var text string
	var key sql.NullString
	for rows.Next() {
		if err := rows.Scan(&text, &key); err != nil {
			return err
		}
		if key.Valid {
			byText[text] = Match{Count: byText[text].Count + 1, Key: key.String}
		}
	}
	for _, index := range indexes {
		match := byText[given[index][0]]
		matches[index], match.Repeat = match, true
		byText[given[index][0]] = match
	}
	return rows.Err()
}

// matchByGrouping groups the given values, which are in arrays, with the set's. A join would leave the planner free to choose
// a plan that is quadratic.
func (q Query) matchByGrouping(columns []string, arrays []clause.Expr, indexes []int, matches []Match) error {
	names := make([]clause.Expr, len(columns))
	for c := range names {
		names[c].SQL = fmt.Sprint("value", c)
	}
	stored := q.DB().Select("?, NULL::bigint, ?", columnList(q.Table.Columns(columns)), q.Table.KeyText())
	grouped := WithoutPlanCache(q.db).
		Table("?", gorm.Expr("(SELECT *, NULL::text FROM unnest( ? ) WITH ORDINALITY UNION ALL (?)) AS either( ? , nth, key)", joinExprs(", ", arrays), stored, joinExprs(", ", names))).
		Select("unnest(array_agg(nth) FILTER (WHERE nth IS NOT NULL)) AS nth, min(nth) AS first, count(key) AS count, coalesce(min(key), '') AS key")
	for _, name := range names {
		grouped = grouped.Group(name.SQL)
	}
	// The rest match nothing, and repeat nothing.
	rows, err := grouped.Having("count(*) > 1").Rows()
	if err != nil {
		return err
	}
	defer rows.Close()
	var nth, first int
	var match Match
	for rows.Next() {
		if err := rows.Scan(&nth, &first, &match.Count, &match.Key); err != nil {
			return err
		}
		match.Repeat = first < nth
		matches[indexes[nth-1]] = match
	}
	return rows.Err()
}
