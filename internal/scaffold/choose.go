package scaffold

import (
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

// ownSchema holds Rundesk's tables.
const ownSchema = "rundesk"

// migrationTables are where migration tools keep their place.
var migrationTables = []string{
	"__diesel_schema_migrations", "__drizzle_migrations", "__efmigrationshistory", "_prisma_migrations", "_sqlx_migrations",
	"alembic_version", "ar_internal_metadata", "atlas_schema_revisions", "databasechangelog", "databasechangeloglock",
	"django_migrations", "doctrine_migration_versions", "flyway_schema_history", "goose_db_version", "gorp_migrations",
	"knex_migrations", "knex_migrations_lock", "migrations", "pgmigrations", "river_migration", "schema_migrations",
	"schema_version", "sequelizemeta", "typeorm_metadata",
}

// chooseTables returns the tables that can have pages, and reports the others.
func chooseTables(tables []*table, found *report) []*table {
	var chosen []*table
	for _, t := range tables {
		if t.Schema == ownSchema {
			found.add(skippedTables, "the schema "+ownSchema, "it is Rundesk's own")
			continue
		}
		if reason := whySkipped(t); reason != "" {
			found.add(skippedTables, t.String(), reason)
			continue
		}
		if t.Partitions > 0 {
			found.add(skippedTables, count(t.Partitions, "partition")+" of "+t.String(), "their rows are listed with that table")
		}
		if t.RowSecurity {
			found.add(toCheck, t.String(), "row-level security may hide rows from this role")
		}
		chosen = append(chosen, t)
	}
	return chosen
}

// whySkipped returns the reason that a table gets no resource, or "".
func whySkipped(t *table) string {
	switch {
	case t.Extension != "":
		return "it belongs to the extension " + t.Extension
	case slices.Contains(migrationTables, strings.ToLower(t.Name)):
		return "it is a migration tool's"
	case t.Kind == "f":
		return "it is a foreign table, whose rows are not in this database"
	case !t.Readable:
		return "this role may not read all of it"
	case !t.Populated:
		return "it cannot be read until REFRESH MATERIALIZED VIEW has filled it"
	case len(t.Columns) == 0:
		return "it has no columns"
	case !canBeNamed(t.Schema) || !canBeNamed(t.Name):
		return unusableName
	}
	return ""
}

const unusableName = `a name cannot have a control character or any of . " \ ; , ? @ *`

// canBeNamed reports whether a table's or a column's name comes through GORM's tags and quoting, and Rundesk's
// declarations, as itself.
func canBeNamed(name string) bool {
	return utf8.ValidString(name) && !strings.ContainsAny(name, `."\;,?@*`) && !strings.ContainsFunc(name, unicode.IsControl)
}
