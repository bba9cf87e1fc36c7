package runstore

import "gorm.io/gorm"

// countRejected adds to a run's count of the rows that can only fail again.
func countRejected(tx *gorm.DB, runID string, failures []Failure) error {
	rejected := 0
	for _, failure := range failures {
		if failure.Rejected {
			rejected++
		}
	}
	if rejected == 0 {
		return nil
	}
	return tx.Exec("UPDATE rundesk.runs SET rows_rejected = rows_rejected + ? WHERE id = ?", rejected, runID).Error
}

// RowsRejected returns how many of an import's rows have failed for what their cells hold.
func RowsRejected(db *gorm.DB, runID string) (rejected int64, err error) {
	err = db.Raw("SELECT rows_rejected FROM rundesk.runs WHERE id = ?", runID).Scan(&rejected).Error
	return rejected, err
}
