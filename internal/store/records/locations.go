package records

import (
	"gorm.io/gorm"
	"gorm.io/gorm/clause"
)

// Locations is a subquery of where the set's rows are stored, for a table that is not a view. It has the columns leaf and place,
// which are tableoid and ctid, key, as text, and nth, which numbers the rows from 1 in key order.
func (q Query) Locations() (clause.Expr, error) {
	t := q.Table
	info, err := t.Info(q.db)
	if err != nil {
		return clause.Expr{}, err
	}
	identity := columnList(t.Columns(t.identityColumns(info)))
	return gorm.Expr(`SELECT tableoid AS leaf, ctid AS place, ? AS key, row_number() OVER (ORDER BY ?, tableoid, ctid) AS nth FROM ? WHERE ( ? ) IN (?)`,
		t.KeyText(), columnList(t.keyColumns()), clause.Table{Name: t.schema.Table}, identity, q.DB().Select("?", identity)), q.err
}
