package records

import (
	"slices"
	"strconv"
	"strings"

	"gorm.io/gorm/clause"
)

var arrayEscaper = strings.NewReplacer(`\`, `\\`, `"`, `\"`)

// ArrayLiteral writes values as a PostgreSQL array, to pass as one argument of any element type.
func ArrayLiteral(values []string) string {
	var b strings.Builder
	b.WriteByte('{')
	for i, value := range values {
		if i > 0 {
			b.WriteByte(',')
		}
		b.WriteByte('"')
		if strings.IndexByte(value, '"') >= 0 || strings.IndexByte(value, '\\') >= 0 {
			value = arrayEscaper.Replace(value)
		}
		b.WriteString(value)
		b.WriteByte('"')
	}
	b.WriteByte('}')
	return b.String()
}

// IntegerArray writes numbers as a PostgreSQL array.
func IntegerArray[N int | int64](numbers []N) string {
	literal := []byte{'{'}
	for i, number := range numbers {
		if i > 0 {
			literal = append(literal, ',')
		}
		literal = strconv.AppendInt(literal, int64(number), 10)
	}
	return string(literal) + "}"
}

// joinExprs is strings.Join for SQL expressions.
func joinExprs(separator string, parts []clause.Expr) clause.Expr {
	all := clause.Expr{SQL: strings.Join(slices.Repeat([]string{"?"}, len(parts)), separator)}
	for _, part := range parts {
		all.Vars = append(all.Vars, part)
	}
	return all
}

// AnyOf is the condition that at least one of conditions holds.
func AnyOf(conditions []clause.Expr) clause.Expr {
	either := clause.Expr{SQL: "(FALSE" + strings.Repeat(" OR ?", len(conditions)) + ")"}
	for _, condition := range conditions {
		either.Vars = append(either.Vars, condition)
	}
	return either
}

// orderBy sorts by columns, all in one direction.
func orderBy(columns []clause.Column, descending bool) (order clause.OrderBy) {
	for _, column := range columns {
		order.Columns = append(order.Columns, clause.OrderByColumn{Column: column, Desc: descending})
	}
	return order
}
