package scaffold

import (
	"context"
	_ "embed"
	"fmt"
	"slices"

	"github.com/jackc/pgx/v5"
)

// database is what was read of one. Its tables are those that can be listed.
type database struct {
	name   string
	tables []*table
}

// table is a table or a view, as catalog.sql describes it.
type table struct {
	ID           int64
	Schema, Name string
	// Kind is pg_class.relkind.
	Kind    string
	Comment string
	// Visible is set if the search path finds it by its name alone.
	Visible   bool
	Readable  bool
	Populated bool
	// RowSecurity is set if policies limit the rows that this role sees.
	RowSecurity bool
	// Extension names the one that owns the table or its schema.
	Extension string
	// PartOf is the ID of the table that this is a partition of, or 0.
	PartOf int64
	// Partitions is how many were folded into it.
	Partitions int
	// Rows is the planner's estimate, or negative if there is none.
	Rows        float64
	Columns     []*column
	Indexes     []index
	ForeignKeys []foreignKey
	// Reads lists the columns that a view is made from.
	Reads []source
}

type column struct {
	Name string
	// Declared is the type as written. Base is its name in pg_type, beneath any domains.
	Declared, Base string
	IsEnum         bool
	IsArray        bool
	NotNull        bool
	// Default is an expression, or "identity".
	Default string
	// Generated is set if no value can be written to it.
	Generated bool
	Comment   string
	// Checks are the constraints that are about this column alone.
	Checks []string
	// NotFinite is set if it is known to hold NaN or infinity.
	NotFinite bool
}

// index is a valid B-tree on plain columns, over all rows.
type index struct {
	Columns         []string
	Primary, Unique bool
}

type foreignKey struct {
	Columns []string
	// Far is the ID of the table that it refers to.
	Far        int64
	FarName    string
	FarColumns []string
}

// source is a column that a view reads.
type source struct{ Table, Column, Base string }

func (t *table) isView() bool { return t.Kind == "v" || t.Kind == "m" }

// column returns the one with a name, or nil.
func (t *table) column(name string) *column {
	return find(t.Columns, func(c *column) bool { return c.Name == name })
}

// String returns the name by which a model and the report know the table.
func (t *table) String() string {
	if t.Schema == "public" && t.Visible {
		return t.Name
	}
	return t.Schema + "." + t.Name
}

//go:embed catalog.sql
var catalogSQL string

// readDatabase reads the catalog and samples the tables, in one read-only transaction.
func readDatabase(ctx context.Context, o options, found *report) (*database, error) {
	conn, err := connect(ctx, o.databaseURL)
	if err != nil {
		return nil, err
	}
	defer conn.Close(ctx) // This also ends the transaction.
	tx, err := conn.BeginTx(ctx, pgx.TxOptions{AccessMode: pgx.ReadOnly})
	if err != nil {
		return nil, fmt.Errorf("begin a read-only transaction: %w", err)
	}
	db := &database{}
	var canMigrate bool
	err = tx.QueryRow(ctx, `SELECT current_database(),
		has_database_privilege(current_database(), 'CREATE') OR to_regnamespace($1) IS NOT NULL`, ownSchema).Scan(&db.name, &canMigrate)
	if err != nil {
		return nil, fmt.Errorf("read the database's name: %w", err)
	}
	if !canMigrate {
		found.add(toCheck, "this role", "it may not create the schema "+ownSchema+", so run the program as one that may")
	}
	all, err := readCatalog(ctx, tx)
	if err != nil {
		return nil, fmt.Errorf("read the catalog: %w", err)
	}
	asked, err := inSchemas(foldPartitions(all), o.schemas)
	if err != nil {
		return nil, err
	}
	db.tables, err = sampleTables(ctx, tx, chooseTables(asked, found), found)
	return db, err
}

func readCatalog(ctx context.Context, tx pgx.Tx) ([]*table, error) {
	// Compiling the query would take longer than running it.
	if _, err := tx.Exec(ctx, "SET LOCAL jit = off"); err != nil {
		return nil, err
	}
	rows, err := tx.Query(ctx, catalogSQL)
	if err != nil {
		return nil, err
	}
	return pgx.CollectRows(rows, pgx.RowTo[*table])
}

// foldPartitions returns the tables without their partitions, whose foreign keys and rows it gives to the table at the top.
func foldPartitions(all []*table) []*table {
	byID := map[int64]*table{}
	for _, t := range all {
		byID[t.ID] = t
	}
	var whole []*table
	for _, t := range all {
		top := t
		for byID[top.PartOf] != nil {
			top = byID[top.PartOf]
		}
		if top == t {
			whole = append(whole, t)
			continue
		}
		top.Partitions++
		top.Rows = max(top.Rows, 0) + max(t.Rows, 0)
		for _, key := range t.ForeignKeys {
			known := func(other foreignKey) bool { return other.Far == key.Far && slices.Equal(other.Columns, key.Columns) }
			if !slices.ContainsFunc(top.ForeignKeys, known) {
				top.ForeignKeys = append(top.ForeignKeys, key)
			}
		}
	}
	return whole
}

// inSchemas returns the tables of some schemas, or all if none is named.
func inSchemas(tables []*table, schemas []string) ([]*table, error) {
	if len(schemas) == 0 {
		return tables, nil
	}
	for _, schema := range schemas {
		if !slices.ContainsFunc(tables, func(t *table) bool { return t.Schema == schema }) {
			return nil, fmt.Errorf("--schema: there is no table or view in a schema named %q", schema)
		}
	}
	return slices.DeleteFunc(tables, func(t *table) bool { return !slices.Contains(schemas, t.Schema) }), nil
}
