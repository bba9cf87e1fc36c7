package runstore

import (
	"encoding/json"
	"iter"

	"github.com/google/uuid"
	"gorm.io/gorm"

	"github.com/rundesk/rundesk/internal/text/message"
	"github.com/rundesk/rundesk/models"
)

// Failure is a target that did not succeed, with its Reason as a message.
type Failure struct {
	models.Failure
	ReasonText message.Text
	// Rejected is set for a row of a file that fails for what its cells hold, whatever is in the database.
	Rejected bool `gorm:"-"`
}

// NewFailure returns a Failure. reference finds the full error in the log, and may be empty.
func NewFailure(position int64, key string, disposition models.Disposition, reason message.Text, reference string) Failure {
	return Failure{
		Failure:    models.Failure{Position: position, Key: key, Disposition: disposition, Reason: reason.String(), Reference: reference},
		ReasonText: reason,
	}
}

// countIncrements returns, by column, the SQL that adds failures to a run's counts.
// The columns are named for the dispositions.
func countIncrements(failures []Failure) map[string]any {
	counts := map[models.Disposition]int{}
	for _, failure := range failures {
		counts[failure.Disposition]++
	}
	increments := map[string]any{}
	for _, d := range []models.Disposition{
		models.TargetFailed, models.TargetMissing, models.TargetUnauthorized, models.TargetUncertain,
	} {
		increments[string(d)] = gorm.Expr(string(d)+" + ?", counts[d])
	}
	return increments
}

// recordFailures stores failures and counts them into their groups. A message is stored once, with its group.
func recordFailures(tx *gorm.DB, runID string, failures []Failure) error {
	if len(failures) == 0 {
		return nil
	}
	if err := countRejected(tx, runID, failures); err != nil {
		return err
	}
	type row struct {
		models.Failure
		Group uuid.UUID
		// Message is JSON as text, and is set on the first row of each group.
		Message any `json:",omitempty"`
	}
	rows := make([]row, len(failures))
	groups := map[string]uuid.UUID{}
	for i, failure := range failures {
		rows[i].Failure = failure.Failure
		name := string(failure.Disposition) + " " + failure.Reason
		if _, seen := groups[name]; !seen {
			groups[name] = uuid.NewSHA1(uuid.Nil, []byte(name))
			stored, err := toStore(failure.ReasonText).Value()
			if err != nil {
				return err
			}
			rows[i].Message = stored
		}
		rows[i].Group = groups[name]
	}
	encoded, err := json.Marshal(rows)
	if err != nil {
		return err
	}
	return tx.Exec(`
		WITH given AS (
			SELECT * FROM json_to_recordset(?) AS given(
				"Position" bigint, "Key" text, "Disposition" text, "Reason" text, "Reference" text, "Group" uuid, "Message" text)
		), added AS (
			INSERT INTO rundesk.run_failures (run_id, position, key, disposition, reason, reference, group_id)
			SELECT ?, "Position", "Key", "Disposition", "Reason", "Reference", "Group" FROM given
		)
		INSERT INTO rundesk.run_failure_groups AS groups (run_id, id, disposition, reason, reason_message, count, first_position)
		SELECT ?, "Group", "Disposition", "Reason", min("Message")::json, count(*), min("Position") FROM given GROUP BY 2, 3, 4
		ORDER BY 2 -- Lanes then lock their groups in one order.
		ON CONFLICT (run_id, id) DO UPDATE
			SET count = groups.count + excluded.count, first_position = least(groups.first_position, excluded.first_position),
				reason_message = coalesce(groups.reason_message, excluded.reason_message)`,
		string(encoded), runID, runID).Error
}

// FailureGroup is the failures of a run that share a reason.
type FailureGroup struct {
	ID          string
	Disposition models.Disposition
	// Reason is ReasonText in English.
	Reason     string
	ReasonText message.Text `gorm:"-"`
	Count      int64
	// Samples are its first failures, with only their Key and Reference.
	Samples []models.Failure `gorm:"serializer:json"`
}

// FailureGroups returns the first reasons that a run met, of its uncertain targets or of the
// others, largest first. Its cost does not grow with the run.
func FailureGroups(db *gorm.DB, runID string, uncertain bool, maxGroups, maxSamples int) ([]FailureGroup, error) {
	var rows []struct {
		FailureGroup
		ReasonMessage storedMessage
	}
	err := db.Raw(`
		SELECT id, disposition, reason, reason_message, count, (
			SELECT json_agg(sample) FROM (
				SELECT key, reference FROM rundesk.run_failures
				WHERE run_id = groups.run_id AND group_id = groups.id ORDER BY position LIMIT ?
			) AS sample
		) AS samples
		FROM (
			SELECT * FROM rundesk.run_failure_groups
			WHERE run_id = ? AND (disposition = 'uncertain') = ? ORDER BY first_position LIMIT ?
		) AS groups
		ORDER BY count DESC, first_position`, maxSamples, runID, uncertain, maxGroups).Scan(&rows).Error
	var groups []FailureGroup
	for _, row := range rows {
		row.ReasonText = row.ReasonMessage.or(row.Reason)
		groups = append(groups, row.FailureGroup)
	}
	return groups, err
}

// failuresFrom is the query of Failures.
func failuresFrom(db *gorm.DB, runID, groupID string, from int64, limit int) *gorm.DB {
	query := db.Model(&models.Failure{}).Where("run_id = ? AND position >= ?", runID, from)
	if groupID != "" {
		query = query.Where("group_id = ?", groupID)
	}
	return query.Order("position").Limit(limit)
}

const failureColumns = "position, key, disposition, reason, reference"

// Failures returns up to limit of a run's failures from a position on, of one group or, with "", of all.
// Their reasons are in English alone.
func Failures(db *gorm.DB, runID, groupID string, from int64, limit int) ([]models.Failure, error) {
	var found []models.Failure
	err := failuresFrom(db, runID, groupID, from, limit).Select(failureColumns).Find(&found).Error
	return found, err
}

// FailuresWithText is Failures with each reason as a message, in the same one query.
func FailuresWithText(db *gorm.DB, runID, groupID string, from int64, limit int) ([]Failure, error) {
	var rows []struct {
		models.Failure
		ReasonMessage string
	}
	err := failuresFrom(db, runID, groupID, from, limit).Select(failureColumns + `, coalesce((
		SELECT reason_message::text FROM rundesk.run_failure_groups AS groups
		WHERE groups.run_id = run_failures.run_id AND groups.id = group_id), '') AS reason_message`).Scan(&rows).Error
	if err != nil {
		return nil, err
	}
	failures := make([]Failure, len(rows))
	// Failures mostly share a few reasons, so each is decoded once.
	byEnglish := map[string]message.Text{}
	for i, row := range rows {
		if _, decoded := byEnglish[row.Reason]; !decoded {
			var stored storedMessage
			if err := stored.Scan(row.ReasonMessage); err != nil {
				return nil, err
			}
			byEnglish[row.Reason] = stored.or(row.Reason)
		}
		failures[i] = Failure{Failure: row.Failure, ReasonText: byEnglish[row.Reason]}
	}
	return failures, nil
}

// AllFailures yields a run's failures in order, reading them in batches.
func AllFailures(db *gorm.DB, runID string) iter.Seq2[Failure, error] {
	const batchSize = 5000
	return func(yield func(Failure, error) bool) {
		var from int64
		for {
			failures, err := FailuresWithText(db, runID, "", from, batchSize)
			if err != nil {
				yield(Failure{}, err)
				return
			}
			for _, failure := range failures {
				if !yield(failure, nil) {
					return
				}
			}
			if len(failures) < batchSize {
				return
			}
			from = failures[batchSize-1].Position + 1
		}
	}
}
