package runstore

import (
	"encoding/json"
	"iter"

	"github.com/google/uuid"
	"gorm.io/gorm"

	"github.com/rundesk/rundesk/models"
)

// countFailures returns the changes that add failures to a run's counts. The
// counts' columns are named for the dispositions.
func countFailures(failures []models.Failure) map[string]any {
	counts := map[models.Disposition]int{}
	for _, failure := range failures {
		counts[failure.Disposition]++
	}
	changes := map[string]any{}
	for _, d := range []models.Disposition{
		models.TargetFailed, models.TargetMissing, models.TargetUnauthorized, models.TargetUncertain,
	} {
		changes[string(d)] = gorm.Expr(string(d)+" + ?", counts[d])
	}
	return changes
}

func recordFailures(tx *gorm.DB, runID string, failures []models.Failure) error {
	if len(failures) == 0 {
		return nil
	}
	type row struct {
		models.Failure
		Group uuid.UUID
	}
	rows := make([]row, len(failures))
	for i, f := range failures {
		rows[i] = row{f, uuid.NewSHA1(uuid.Nil, []byte(string(f.Disposition)+" "+f.Reason))}
	}
	encoded, err := json.Marshal(rows)
	if err != nil {
		return err
	}
	return tx.Exec(`
		WITH added AS (
			INSERT INTO rundesk.run_failures (run_id, position, key, disposition, reason, reference, group_id)
			SELECT ?, * FROM json_to_recordset(?) AS given(
				"Position" bigint, "Key" text, "Disposition" text, "Reason" text, "Reference" text, "Group" uuid)
			RETURNING run_id, group_id, disposition, reason, position
		)
		INSERT INTO rundesk.run_failure_groups AS groups (run_id, id, disposition, reason, count, first_position)
		SELECT run_id, group_id, disposition, reason, count(*), min(position) FROM added GROUP BY 1, 2, 3, 4
		ON CONFLICT (run_id, id) DO UPDATE SET count = groups.count + excluded.count`, runID, string(encoded)).Error
}

// FailureGroup is the failures of a run that share a reason.
type FailureGroup struct {
	ID          string
	Disposition models.Disposition
	Reason      string
	Count       int64
	Samples     []models.Failure `gorm:"serializer:json"`
}

// FailureGroups returns the first reasons that a run met, of its uncertain targets or of the
// others, largest first. Its cost does not grow with the run.
func FailureGroups(db *gorm.DB, runID string, uncertain bool, groups, samples int) ([]FailureGroup, error) {
	var found []FailureGroup
	err := db.Raw(`
		SELECT id, disposition, reason, count, (
			SELECT json_agg(sample) FROM (
				SELECT key, reference FROM rundesk.run_failures
				WHERE run_id = groups.run_id AND group_id = groups.id ORDER BY position LIMIT ?
			) AS sample
		) AS samples
		FROM (
			SELECT * FROM rundesk.run_failure_groups
			WHERE run_id = ? AND (disposition = 'uncertain') = ? ORDER BY first_position LIMIT ?
		) AS groups
		ORDER BY count DESC, first_position`, samples, runID, uncertain, groups).Scan(&found).Error
	return found, err
}

// Failures returns up to limit of a run's failures from a position on, of one group or, with "", of all.
func Failures(db *gorm.DB, runID, groupID string, from int64, limit int) ([]models.Failure, error) {
	query := db.Session(&gorm.Session{QueryFields: true}).Where("run_id = ? AND position >= ?", runID, from)
	if groupID != "" {
		query = query.Where("group_id = ?", groupID)
	}
	var found []models.Failure
	err := query.Order("position").Limit(limit).Find(&found).Error
	return found, err
}

// AllFailures yields a run's failures in order, reading them in batches.
func AllFailures(db *gorm.DB, runID string) iter.Seq2[models.Failure, error] {
	const batch = 5000
	return func(yield func(models.Failure, error) bool) {
		for from, more := int64(0), true; more; {
			failures, err := Failures(db, runID, "", from, batch)
			if err != nil {
				yield(models.Failure{}, err)
				return
			}
			for _, failure := range failures {
				if from = failure.Position + 1; !yield(failure, nil) {
					return
				}
			}
			more = len(failures) == batch
		}
	}
}
