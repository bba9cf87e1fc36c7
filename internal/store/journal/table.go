package journal

import (
	"slices"
	"strings"

	"github.com/jackc/pgx/v5/pgtype"
)

// Layout is a table's columns at one time. It is stored with the images that follow it.
type Layout struct {
	// Name is SQL, with the schema. A partition goes by the name of its root.
	Name string
	// Label is the name alone.
	Label   string
	OID     uint32
	Columns []Column
	// Key lists the columns that identify a row. It is empty if none do.
	Key []int
}

// Column is one column of a Layout.
type Column struct {
	Name string
	// Number is its attnum, by which it is found again after it has been renamed.
	Number int
	// Type is as declared, with any length or scale.
	Type string
}

// index returns the place of a column, or -1.
func (l *Layout) index(name string) int {
	return slices.IndexFunc(l.Columns, func(c Column) bool { return c.Name == name })
}

// indexes is index for several. ok is false if one is missing.
func (l *Layout) indexes(names []string) (columns []int, ok bool) {
	for _, name := range names {
		columns = append(columns, l.index(name))
	}
	return columns, !slices.Contains(columns, -1)
}

// table is a journaled table as it is now.
type table struct {
	*Layout
	partitioned bool
	may         privileges
	// traits has an entry for each of Columns.
	traits  []columnTraits
	uniques []*unique
	// references are its own foreign keys, and referrers those that lead to it.
	references, referrers []*foreignKey
}

// columnTraits is what recording and undoing need to know of a column, besides its name.
type columnTraits struct {
	// CastType is its type with no length, so that a value too long is refused and not cut.
	CastType string
	// BaseType is the OID of its type, or of the type beneath its domain.
	BaseType              uint32
	Generated, HasDefault bool

	stamp, counter bool
	// added and retyped are set in an undo, for a column that has become so since the run.
	added, retyped bool
}

// restored reports whether an undo writes the column back.
func (c columnTraits) restored() bool { return !c.Generated && !c.stamp }

func (c columnTraits) isTimestamp() bool {
	return c.BaseType == pgtype.TimestampOID || c.BaseType == pgtype.TimestamptzOID
}

func (c columnTraits) isInteger() bool {
	return c.BaseType == pgtype.Int2OID || c.BaseType == pgtype.Int4OID || c.BaseType == pgtype.Int8OID
}

// isOpaque reports whether the column's values name a row without saying anything about it.
func (c columnTraits) isOpaque() bool {
	return c.isInteger() || c.isTimestamp() || c.BaseType == pgtype.UUIDOID || c.BaseType == pgtype.DateOID
}

// unique is a unique index.
type unique struct {
	columns []int
	// soft is set if two rows may hold the same values for a while: it is deferrable, partial, or on an expression.
	soft bool
}

// foreignKey joins two tables, of which at least one is journaled. The other is nil.
type foreignKey struct {
	child, parent               *table
	childColumns, parentColumns []int
	// childFrom, childLabel and childNames serve to look for children, also in a table that is not journaled.
	childFrom, childLabel string
	childNames            []string
	// followsUpdates is set if a change to the parent's columns is carried to its children.
	followsUpdates bool
	// unseen is set if an undo could not look for children: the role may not read their table, or row
	// security may hide one that a cascade would then take unrecorded.
	unseen bool
}

// from is the table in a statement. It leaves out the tables that inherit from it, which are journaled as themselves.
func (t *table) from() string { return fromItem(t.Name, t.partitioned) }

func fromItem(name string, partitioned bool) string {
	if partitioned {
		return name
	}
	return "ONLY " + name
}

// identity returns the columns by which a row is told from others: its key, or else all that an undo compares.
func (t *table) identity() []int {
	if len(t.Key) > 0 {
		return t.Key
	}
	var columns []int
	for i, column := range t.traits {
		if column.restored() && !column.added && !column.retyped {
			columns = append(columns, i)
		}
	}
	return columns
}

// constrained returns the columns that are part of a unique index or a foreign key.
func (t *table) constrained() []int {
	var columns []int
	for _, index := range t.uniques {
		columns = append(columns, index.columns...)
	}
	for _, key := range t.references {
		columns = append(columns, key.childColumns...)
	}
	slices.Sort(columns)
	return slices.Compact(columns)
}

func quoteName(name string) string { return `"` + strings.ReplaceAll(name, `"`, `""`) + `"` }
