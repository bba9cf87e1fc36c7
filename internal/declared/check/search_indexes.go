package check

import (
	"fmt"
	"slices"

	"gorm.io/gorm"

	"github.com/rundesk/rundesk/internal/declared/catalog"
	"github.com/rundesk/rundesk/internal/store/records"
)

// largeTable is the number of rows from which a search with no index is felt.
const largeTable = 50_000

// SearchIndexes returns the SQL that makes the indexes which the searches of large tables lack, a statement or a comment
// in each string. It only reads PostgreSQL's catalog and plans statements.
func SearchIndexes(db *gorm.DB, declared *catalog.Catalog) ([]string, error) {
	a := &indexAdvice{db: db}
	err := db.Raw("SELECT extnamespace::regnamespace::text FROM pg_extension WHERE extname = 'pg_trgm'").Scan(&a.trigramSchema).Error
	if err != nil {
		return nil, err
	}
	for _, portal := range declared.Portals {
		for _, resource := range portal.Resources {
			for _, entry := range resource.Search {
				trace, _ := portal.Trace(resource, entry)
				if err := a.addEntry(trace); err != nil {
					return nil, fmt.Errorf("check the search of %s for %s: %w", resource.Name, entry, err)
				}
			}
		}
	}
	return slices.Concat(a.notes, a.indexes, a.analyses), nil
}

// indexAdvice collects statements, each once.
type indexAdvice struct {
	db *gorm.DB
	// trigramSchema is where pg_trgm is installed, or "".
	trigramSchema            string
	notes, indexes, analyses []string
}

func addOnce(lines *[]string, format string, args ...any) {
	if line := fmt.Sprintf(format, args...); !slices.Contains(*lines, line) {
		*lines = append(*lines, line)
	}
}

// addEntry covers one entry of Search: its column, and those of the links on the way to it. One side of an OR with no
// index is enough for the whole table to be read.
func (a *indexAdvice) addEntry(trace catalog.Trace) error {
	for _, hop := range trace.Hops {
		// No index serves a link of several columns inside an OR.
		if len(hop.Columns) == 1 {
			if err := a.addColumn(hop.From.Table, hop.Columns[0], records.WholeInteger); err != nil {
				return err
			}
		}
	}
	of, known, err := typeAt(a.db, trace)
	if !known {
		return err
	}
	table := trace.Owner.Table
	kind := table.SearchKind(trace.Column, of)
	// The cast of another type to text may depend on settings, and then cannot be indexed.
	if trace.Owner.IsDerived(trace.Column) || kind == records.InText && of.Category != records.Strings && of.BaseType != "uuid" {
		return a.noteUnindexed(table, trace.Column)
	}
	return a.addColumn(table, trace.Column, kind)
}

// noteUnindexed says that a column has no index to offer, if its table is large.
func (a *indexAdvice) noteUnindexed(table *records.Table, column string) error {
	parts, err := partsOf(a.db, table.QuotedName(a.db))
	if err == nil && rowsIn(parts) >= largeTable {
		addOnce(&a.notes, "-- No index serves a search of %q, so each one reads all of %q. Search a stored text column instead.", column, table.Name())
	}
	return err
}

func (a *indexAdvice) addColumn(table *records.Table, column string, kind records.SearchKind) error {
	info, err := table.Info(a.db)
	if err != nil || info.Column(column) == nil {
		return err
	}
	sources, err := sourcesOf(a.db, table, column)
	if err != nil {
		return err
	}
	for _, source := range sources {
		index := searchIndex{kind: kind, column: source.Column, folded: records.FoldedSQL(info, source.Column)}
		if err := a.addIndex(source.Table, index); err != nil {
			return err
		}
	}
	return nil
}

// addIndex adds the statements for one index of a table. A partitioned one cannot be indexed CONCURRENTLY, so each
// partition is. The statement for the table then only takes those over, and has later partitions get theirs.
func (a *indexAdvice) addIndex(table string, index searchIndex) error {
	parts, err := partsOf(a.db, table)
	if err != nil || rowsIn(parts) < largeTable {
		return err
	}
	for _, part := range parts {
		exists, err := index.existsOn(a.db, part.Name)
		if err != nil {
			return err
		}
		if exists {
			continue
		}
		if index.kind == records.InText {
			if a.trigramSchema == "" {
				addOnce(&a.indexes, "CREATE EXTENSION IF NOT EXISTS pg_trgm;")
			}
			addOnce(&a.analyses, "ANALYZE %s;", table) // Until then PostgreSQL has no statistics on the expression.
		}
		create := "CREATE INDEX CONCURRENTLY"
		if part.Partitioned {
			create = "CREATE INDEX"
		}
		addOnce(&a.indexes, "%s ON %s %s;", create, part.Name, index.definition(a.trigramSchema))
	}
	return nil
}
