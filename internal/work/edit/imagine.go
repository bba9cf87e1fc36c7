package edit

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/jackc/pgx/v5/pgtype"
	"gorm.io/gorm"

	"github.com/rundesk/rundesk/internal/store/records"
)

// Simulate returns the records that writes name, as they would be after them. Nothing is written.
func (s *Shape) Simulate(db *gorm.DB, writes Writes) records.Query {
	return s.table.Over(db, db.Raw(s.imagined(writes, "?", "?"), writes.json(), records.ArrayLiteral(writes.keys())))
}

// Present returns the records that writes name, as they are.
func (s *Shape) Present(db *gorm.DB, writes Writes) records.Query {
	none := make(Writes, len(writes))
	for key, values := range writes {
		none[key] = records.Values{}
		copyRow(none[key], values)
	}
	return s.Simulate(db, none)
}

func (w Writes) json() string {
	encoded, _ := json.Marshal(w) // Strings always encode.
	return string(encoded)
}

func (s *Shape) imagined(writes Writes, writesParameter, keysParameter string) string {
	written, selected := s.written(writes), make([]string, len(s.columns))
	for i, c := range s.columns {
		if selected[i] = s.of(c); !slices.Contains(written, c) {
			continue
		}
		// json_to_record rounds and refuses as storing does, which a cast does not. It would take JSON for a string.
		stored := fmt.Sprintf("(SELECT value FROM json_to_record(json_build_object('value', %s)) AS stored(value %s))", s.lookUp("->>", c), c.Declared)
		if c.BaseID == pgtype.JSONOID || c.BaseID == pgtype.JSONBOID {
			stored = s.lookUp("->>", c) + "::" + c.Declared
		}
		selected[i] = s.newOrOld(c, stored) + " AS " + quote(c.Name)
	}
	return fmt.Sprintf("SELECT %s FROM %s AS %s, %s WHERE %s",
		strings.Join(selected, ", "), s.name, s.alias, given(writesParameter), s.targeted(keysParameter))
}
