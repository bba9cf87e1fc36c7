package constraint

import (
	"slices"
	"strings"

	"github.com/jackc/pgx/v5/pgconn"
	"gorm.io/gorm"

	"github.com/rundesk/rundesk/internal/postgres/database"
)

// typedColumn is a column of the written table.
type typedColumn struct {
	Name string
	// Type is as it is declared, such as "character varying(5)". TypeName is as pg_type has it, such as "varchar".
	Type, TypeName string
	// MaxLength is the n of a varchar(n) or a char(n), and otherwise 0.
	MaxLength int
}

// columnsRefusedByType finds the column whose type has refused its value, which PostgreSQL does not name.
// A known value is tried against its column's type. For expressions, it goes by the type that the error is about.
func (w Write) columnsRefusedByType(db *gorm.DB, pgErr *pgconn.PgError) []string {
	var columns []typedColumn
	db.Raw(`SELECT attname AS name, format_type(atttypid, atttypmod) AS type, typname AS type_name,
			CASE WHEN atttypid IN ('varchar'::regtype, 'bpchar'::regtype) THEN greatest(atttypmod - 4, 0) ELSE 0 END AS max_length
		FROM pg_attribute JOIN pg_type ON pg_type.oid = atttypid
		WHERE attrelid = to_regclass(?) AND attnum > 0 ORDER BY attnum`, w.Table).Scan(&columns)
	var expressions []typedColumn
	for _, column := range columns {
		for _, value := range w.Values {
			if value.Column != column.Name || column.Type == "text" {
				continue
			}
			if value.IsExpression {
				expressions = append(expressions, column)
			} else if database.SQLState(column.tryStoring(db, value.Text)) == pgErr.Code {
				return []string{column.Name}
			}
		}
	}
	expressions = slices.Compact(expressions)
	// An error with a context may be that of a trigger's write.
	if len(expressions) == 1 && pgErr.Code == TooLarge && pgErr.Where == "" {
		return []string{expressions[0].Name}
	}
	var names []string
	for _, column := range expressions {
		if column.hasTypeOf(db, pgErr) {
			names = append(names, column.Name)
		}
	}
	return names
}

// hasTypeOf reports whether an error is about the column's type.
func (c typedColumn) hasTypeOf(db *gorm.DB, pgErr *pgconn.PgError) bool {
	// PostgreSQL has a field for the type only if it is a domain.
	if pgErr.DataTypeName != "" {
		return pgErr.DataTypeName == c.TypeName
	}
	// Most messages take the type's name as an argument, which is the same in every language.
	if strings.Contains(pgErr.Message, c.Type) {
		return true
	}
	// Those about a size have it in their wording, which is translated. So the server is made to say how it words this type's.
	sample := asPgError(c.tryExceeding(db, pgErr.Code))
	return sample != nil && sample.Message == pgErr.Message
}

// tryExceeding returns the error for a value that is TooLong or TooLarge for the column, as code says.
// It returns nil if the column's type has no such limit.
func (c typedColumn) tryExceeding(db *gorm.DB, code string) error {
	isInteger := slices.Contains([]string{"smallint", "integer", "bigint"}, c.Type)
	switch {
	case code == TooLong && c.MaxLength > 0:
		return c.tryStoring(db, new(strings.Repeat("x", c.MaxLength+1)))
	case code == TooLarge && isInteger:
		return db.Exec("SELECT 1e30::" + c.Type).Error
	}
	return nil
}

// tryStoring fails as storing text in the column would. A cast would cut the text short instead.
func (c typedColumn) tryStoring(db *gorm.DB, text *string) error {
	_, err := db.Statement.ConnPool.ExecContext(db.Statement.Context,
		"SELECT value::text FROM json_to_record(json_build_object('value', $1::text)) AS stored(value "+c.Type+")", text)
	return err
}
