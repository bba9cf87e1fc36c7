package runstore

import (
	"context"
	"fmt"
	"time"

	"gorm.io/gorm"
	"gorm.io/gorm/clause"
)

// How many rows one statement of a clean-up removes.
const (
	runsPerDelete   = 100
	chunksPerDelete = 100
	rowsPerDelete   = 5000
)

// inBatches repeats a statement, each time in a transaction of its own, until it finds nothing more to do.
func (s *Store) inBatches(ctx context.Context, statement string, args ...any) error {
	for {
		done := s.db.WithContext(ctx).Exec(statement, args...)
		if done.Error != nil || done.RowsAffected == 0 {
			return done.Error
		}
	}
}

// expiredRuns is a query of the ids of old runs that nothing needs. A retry stays for as long as the run
// that it retried does: without it, that run could be retried, or undone, a second time. The first run of a chain
// stays while any run in that can be undone, since the undos are linked to it.
func expiredRuns(keep time.Duration) clause.Expr {
	return gorm.Expr(`
		SELECT id FROM rundesk.runs AS run
		WHERE finished_at < now() - ? * interval '1 millisecond' AND retry_of IS NULL
			AND NOT EXISTS (
				WITH RECURSIVE chain AS (
					SELECT run.id, run.changed, run.finished_at, run.undo_for_ms
					UNION ALL SELECT next.id, next.changed, next.finished_at, next.undo_for_ms
					FROM rundesk.runs AS next JOIN chain ON next.retry_of = chain.id
				) SELECT FROM chain WHERE undo_for_ms > 0
					AND (finished_at IS NULL OR changed > 0 AND finished_at + undo_for_ms * interval '1 millisecond' >= now()))
			AND NOT EXISTS (SELECT FROM rundesk.runs WHERE finished_at IS NULL AND run.id IN (retry_of, undo_of))
			AND NOT EXISTS (SELECT FROM rundesk.runs WHERE undo_of = run.id AND finished_at >= now() - ? * interval '1 millisecond')
			AND NOT EXISTS (SELECT FROM rundesk.approvals WHERE closed_at IS NULL AND run.id IN (retry_of, undo_of))
		ORDER BY finished_at LIMIT ?`, keep.Milliseconds(), keep.Milliseconds(), runsPerDelete)
}

// ExpireRuns removes the runs that ended longer ago than keep, and the requests and rules as old.
// Their selections and files are left for their own sweeps.
func (s *Store) ExpireRuns(ctx context.Context, keep time.Duration) error {
	for {
		var ids []string
		if err := s.db.WithContext(ctx).Raw("?", expiredRuns(keep)).Scan(&ids).Error; err != nil {
			return err
		}
		removed, err := s.removeRuns(ctx, ids, keep)
		if err != nil {
			return err
		}
		if removed == 0 {
			break
		}
	}
	const before = "< now() - ? * interval '1 millisecond'"
	err := s.inBatches(ctx, `DELETE FROM rundesk.approvals WHERE id IN (
		SELECT id FROM rundesk.approvals WHERE run_id IS NULL AND closed_at `+before+` LIMIT ? FOR UPDATE SKIP LOCKED)`, keep.Milliseconds(), runsPerDelete)
	if err != nil {
		return err
	}
	return s.inBatches(ctx, `DELETE FROM rundesk.approval_rules WHERE id IN (
		SELECT id FROM rundesk.approval_rules AS rule WHERE expires_at `+before+`
			AND NOT EXISTS (SELECT FROM rundesk.runs WHERE rule_id = rule.id)
			AND NOT EXISTS (SELECT FROM rundesk.approvals WHERE closed_at IS NULL AND rule_id = rule.id)
		LIMIT ? FOR UPDATE SKIP LOCKED)`, keep.Milliseconds(), runsPerDelete)
}

// removeRuns deletes those of some runs that are still expired, with their approvals, and returns how many there were.
func (s *Store) removeRuns(ctx context.Context, ids []string, keep time.Duration) (removed int64, err error) {
	if len(ids) == 0 {
		return 0, nil
	}
	// What grows with a run goes first, so that no one statement is large.
	for table, batch := range map[string]int{"run_failures": rowsPerDelete, "run_failure_groups": rowsPerDelete, "run_changes": chunksPerDelete} {
		statement := fmt.Sprintf("DELETE FROM rundesk.%[1]s WHERE ctid = ANY(ARRAY(SELECT ctid FROM rundesk.%[1]s WHERE run_id IN ? LIMIT ?))", table)
		if err := s.inBatches(ctx, statement, ids, batch); err != nil {
			return 0, err
		}
	}
	// A request goes with its run, or its token would be taken and lead nowhere.
	err = s.db.WithContext(ctx).Raw(`
		WITH gone AS (
			DELETE FROM rundesk.runs WHERE id IN (SELECT id FROM rundesk.runs WHERE id IN ? AND id IN (?) FOR UPDATE SKIP LOCKED)
			RETURNING id, selection_id
		), requests AS (
			DELETE FROM rundesk.approvals WHERE run_id IN (SELECT id FROM gone)
		), released AS (
			UPDATE rundesk.selections SET expires_at = now() WHERE id IN (SELECT selection_id FROM gone)
		)
		SELECT count(*) FROM gone`, ids, expiredRuns(keep)).Scan(&removed).Error
	return removed, err
}

// SweepSelections removes the selections that have expired and that no run holds.
func (s *Store) SweepSelections(ctx context.Context) error {
	// The largest has 10,000 packs, so a batch is few selections.
	return s.inBatches(ctx, `DELETE FROM rundesk.selections WHERE id IN (
		SELECT id FROM rundesk.selections AS selection WHERE expires_at < now()
			AND NOT EXISTS (SELECT FROM rundesk.runs WHERE selection_id = selection.id)
		LIMIT 10 FOR UPDATE SKIP LOCKED)`)
}

// ExpireAudit removes the entries of the audit log that are older than keep.
func (s *Store) ExpireAudit(ctx context.Context, keep time.Duration) error {
	for more := true; more; {
		err := s.transact(ctx, func(tx *gorm.DB) error {
			// The log's trigger refuses any other DELETE.
			if err := tx.Exec("SET LOCAL rundesk.expiring_audit_log = on").Error; err != nil {
				return err
			}
			// Ids rise with time, so only the first need be looked at.
			done := tx.Exec(`DELETE FROM rundesk.audit_log WHERE at < now() - ? * interval '1 millisecond'
				AND id = ANY(ARRAY(SELECT id FROM rundesk.audit_log ORDER BY id LIMIT ?))`, keep.Milliseconds(), rowsPerDelete)
			more = done.RowsAffected > 0
			if !more {
				return done.Error
			}
			return tx.Exec(`DELETE FROM rundesk.outside_runs WHERE entry_id < coalesce((SELECT min(id) FROM rundesk.audit_log), entry_id + 1)`).Error
		})
		if err != nil {
			return err
		}
	}
	return nil
}
