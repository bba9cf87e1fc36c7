package check

import (
	"regexp"
	"strings"

	"gorm.io/gorm"

	"github.com/rundesk/rundesk/internal/store/records"
)

// searchIndex is the index that serves the search of one column.
type searchIndex struct {
	kind records.SearchKind
	// column is quoted, and folded is the expression that is searched if it is text.
	column, folded string
}

// definition is what follows the table's name in CREATE INDEX.
func (s searchIndex) definition(trigramSchema string) string {
	if trigramSchema != "" {
		trigramSchema += "."
	}
	switch s.kind {
	case records.InText:
		return "USING gin (" + s.folded + " " + trigramSchema + "gin_trgm_ops)"
	case records.InVector:
		return "USING gin (" + s.column + ")"
	default:
		return "(" + s.column + ")"
	}
}

// indexColumn is one column or expression of an index.
type indexColumn struct {
	SQL, Method, Class string
	Leads, Partial     bool
}

// existsOn reports whether a table has a valid index that does the job, under any name and beside any other columns.
func (s searchIndex) existsOn(db *gorm.DB, table string) (bool, error) {
	var columns []indexColumn
	err := db.Raw(`SELECT pg_get_indexdef(indexrelid, nth, TRUE) AS sql, amname AS method, opcname AS class, nth = 1 AS leads, indpred IS NOT NULL AS partial
		FROM pg_index, generate_series(1, indnkeyatts) AS nth, pg_opclass JOIN pg_am ON pg_am.oid = opcmethod
		WHERE indrelid = ?::regclass AND indisvalid AND pg_opclass.oid = indclass[nth - 1]`, table).Scan(&columns).Error
	for _, column := range columns {
		if s.isServedBy(column) {
			return true, nil
		}
	}
	return false, err
}

// spelling is where PostgreSQL writes an expression back otherwise than it was given.
var spelling = regexp.MustCompile(`[\s()]|::text`)

func (s searchIndex) isServedBy(c indexColumn) bool {
	switch s.kind {
	case records.InText:
		// The rest has escapes, which are not written back.
		start, _, _ := strings.Cut(s.folded, " ELSE ")
		return strings.HasSuffix(c.Class, "_trgm_ops") && strings.HasPrefix(spelling.ReplaceAllString(c.SQL, ""), spelling.ReplaceAllString(start, ""))
	case records.InVector:
		return c.SQL == s.column && c.Method != "btree"
	default:
		return c.SQL == s.column && c.Leads && !c.Partial && (c.Method == "btree" || c.Method == "hash")
	}
}
