package edit

import (
	"fmt"
	"slices"
	"strings"

	"github.com/jackc/pgx/v5/pgtype"
	"gorm.io/gorm"

	"github.com/rundesk/rundesk/internal/store/records"
)

// Simulate returns the records that the writes are for, as they would be afterwards. Nothing is written.
func (e *Editor) Simulate(db *gorm.DB, writes Writes) records.Query {
	return e.table.FromSubquery(db, db.Raw(e.simulationSQL(writes, "?", "?"), writes.json(), records.ArrayLiteral(writes.keys())))
}

// Current returns the records that the writes are for, as they are now.
func (e *Editor) Current(db *gorm.DB, writes Writes) records.Query {
	none := make(Writes, len(writes))
	for key, values := range writes {
		none[key] = records.Values{}
		copyRowIdentity(none[key], values)
	}
	return e.Simulate(db, none)
}

// simulationSQL selects the rows that the writes are for, with the new values in place of the old. The parameters are the
// placeholders for the writes' JSON and for their keys.
func (e *Editor) simulationSQL(writes Writes, writesParameter, keysParameter string) string {
	written := e.writtenColumns(writes)
	selected := make([]string, len(e.columns))
	for i, c := range e.columns {
		if !slices.Contains(written, c) {
			selected[i] = e.qualified(c)
			continue
		}
		// json_to_record rounds and refuses as storing does, which a cast does not. It would take JSON for a string.
		stored := fmt.Sprintf("(SELECT value FROM json_to_record(json_build_object('value', %s)) AS stored(value %s))", e.newValue(asText, c), c.DeclaredType)
		if c.BaseTypeID == pgtype.JSONOID || c.BaseTypeID == pgtype.JSONBOID {
			stored = e.newValue(asText, c) + "::" + c.DeclaredType
		}
		selected[i] = e.newOrOld(c, stored) + " AS " + quote(c.Name)
	}
	return fmt.Sprintf("SELECT %s FROM %s AS %s, %s WHERE %s",
		strings.Join(selected, ", "), e.name, e.alias, writesFromItem(writesParameter), e.isTargetSQL(keysParameter))
}
