package checks

import (
	"encoding/json"

	"gorm.io/gorm"

	"github.com/rundesk/rundesk/internal/input/importer"
)

// keptMappings is for how many different headers one tenant's import remembers the columns.
const keptMappings = 50

// Mappings returns the columns that were chosen for an import's earlier files, newest first. name stands for the tenant and the action.
func Mappings(db *gorm.DB, name string) (mappings []importer.Mapping, err error) {
	var encoded string
	err = db.Raw("SELECT coalesce(json_agg(mapping ORDER BY used_at DESC), '[]')::text FROM rundesk.import_mappings WHERE import = ?", name).Scan(&encoded).Error
	if err != nil {
		return nil, err
	}
	err = json.Unmarshal([]byte(encoded), &mappings)
	return mappings, err
}

// Remember stores a mapping in place of any for the same header, and forgets the oldest.
func Remember(db *gorm.DB, name string, mapping importer.Mapping) error {
	encoded, _ := json.Marshal(mapping) // Strings and numbers always encode.
	err := db.Exec(`INSERT INTO rundesk.import_mappings (import, header_digest, mapping) VALUES (?, ?, ?)
		ON CONFLICT (import, header_digest) DO UPDATE SET mapping = excluded.mapping, used_at = excluded.used_at`, name, mapping.HeaderDigest, string(encoded)).Error
	if err != nil {
		return err
	}
	return db.Exec(`DELETE FROM rundesk.import_mappings WHERE import = ? AND header_digest IN (
		SELECT header_digest FROM rundesk.import_mappings WHERE import = ? ORDER BY used_at DESC OFFSET ?)`, name, name, keptMappings).Error
}
