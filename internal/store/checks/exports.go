package checks

import (
	"encoding/json"
	"iter"
	"time"

	"github.com/google/uuid"
	"gorm.io/gorm"
)

// keptExports is how many exports of one table keep their marks, in each tenant. They also go with their runs.
const keptExports = 20

// Export is a file that an export has written. Its marks are hashes of what each record held in Columns.
type Export struct {
	ID, RunID           string
	TableName, TenantID string
	FileName            string
	Columns             []string `gorm:"serializer:json"`
	MadeAt              time.Time
}

// BeginExport stores an export that has no marks yet, and gives it its ID.
func BeginExport(db *gorm.DB, e *Export) error {
	e.ID = uuid.NewString()
	columns, _ := json.Marshal(e.Columns) // Strings always encode.
	return db.Exec("INSERT INTO rundesk.export_marks (id, run_id, table_name, tenant_id, file_name, columns) VALUES (?, ?, ?, ?, ?, ?)",
		e.ID, e.RunID, e.TableName, e.TenantID, e.FileName, string(columns)).Error
}

// AddMarks stores one pack of an export's marks. They are numbered from 0.
func AddMarks(db *gorm.DB, e *Export, number int, marks []byte) error {
	return db.Exec("INSERT INTO rundesk.export_mark_packs (export_id, number, marks) SELECT ?, ?, ?", e.ID, number, marks).Error
}

// FinishExport makes an export known to checks, in place of the oldest and of its run's earlier attempts.
func FinishExport(db *gorm.DB, e *Export) error {
	if err := db.Exec("UPDATE rundesk.export_marks SET complete = true WHERE id = ?", e.ID).Error; err != nil {
		return err
	}
	return db.Exec(`DELETE FROM rundesk.export_marks WHERE run_id = ? AND made_at < (SELECT made_at FROM rundesk.export_marks WHERE id = ?) OR id IN (
		SELECT id FROM rundesk.export_marks WHERE table_name = ? AND tenant_id = ? AND complete ORDER BY made_at DESC OFFSET ?)`,
		e.RunID, e.ID, e.TableName, e.TenantID, keptExports).Error
}

// Exports lists a table's exports from a tenant and from outside any, newest first. With no tenant it lists the latest of all.
func Exports(db *gorm.DB, tableName, tenantID string) (exports []Export, err error) {
	err = db.Raw(`SELECT id, run_id, table_name, tenant_id, file_name, columns, made_at FROM rundesk.export_marks
		WHERE table_name = ? AND (tenant_id IN (?, '') OR ? = '') AND complete ORDER BY made_at DESC LIMIT ?`,
		tableName, tenantID, tenantID, 2*keptExports).Scan(&exports).Error
	return exports, err
}

// Marks yields the packs of an export's marks.
func Marks(db *gorm.DB, exportID string) iter.Seq2[[]byte, error] {
	return func(yield func([]byte, error) bool) {
		rows, err := db.Raw("SELECT marks FROM rundesk.export_mark_packs WHERE export_id = ?", exportID).Rows()
		if err != nil {
			yield(nil, err)
			return
		}
		defer rows.Close()
		for rows.Next() {
			var marks []byte
			if err := rows.Scan(&marks); !yield(marks, err) || err != nil {
				return
			}
		}
		if err := rows.Err(); err != nil {
			yield(nil, err)
		}
	}
}
