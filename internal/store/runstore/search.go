package runstore

import (
	"regexp"
	"strings"
	"time"

	"github.com/google/uuid"
	"gorm.io/gorm"
	"gorm.io/gorm/clause"

	"github.com/rundesk/rundesk/internal/declared/kinds"
	"github.com/rundesk/rundesk/internal/store/records"
)

// This file has the conditions by which runs and the audit log are searched. No index serves most of them, since
// building one would hold up every run, so their callers look through a bounded stretch at a time.

// isStartOfID matches text that is more likely the beginning of a UUID than a word.
var isStartOfID = regexp.MustCompile(`^[0-9a-fA-F]{8}[0-9a-fA-F-]*$`).MatchString

// RunHasWord is the condition that a run's action or initiator holds a word, or that the word is a tag of its or begins its id.
func RunHasWord(word string) clause.Expr {
	conditions := []clause.Expr{
		records.Contains(gorm.Expr("action_label || ' ' || nouns || ' ' || resource || '.' || action || ' ' || initiator_name"), word),
		gorm.Expr("tags @> jsonb_build_array(?::text)", word),
	}
	if isStartOfID(word) {
		conditions = append(conditions, gorm.Expr("starts_with(id::text, ?)", strings.ToLower(word)))
	}
	return records.AnyOf(conditions)
}

// RunHasID is the condition that an id is a run's own, its approval's or one of its tags. Each has an index.
func RunHasID(id uuid.UUID) clause.Expr {
	return gorm.Expr("(id = ? OR approval_id = ? OR tags IS NOT NULL AND tags @> jsonb_build_array(?::text))", id.String(), id.String(), id.String())
}

// EntryHasWord is RunHasWord for the audit log. It also looks in an entry's detail, and at the id of its approval.
func EntryHasWord(word string) clause.Expr {
	conditions := []clause.Expr{
		records.Contains(gorm.Expr("title || ' ' || resource || '.' || action || ' ' || actor_name || ' ' || detail"), word),
	}
	if isStartOfID(word) {
		start := strings.ToLower(word)
		conditions = append(conditions, gorm.Expr("starts_with(run_id::text, ?) OR starts_with(approval_id::text, ?)", start, start))
	}
	return records.AnyOf(conditions)
}

// Target names a record by the runs that could have it among their targets.
type Target struct {
	// Resource is a name under which the record's table is offered, by all but OtherPortals, which is not empty.
	Resource     string
	OtherPortals []string
	Key          string
	IntegerKeys  bool
}

// In is the condition that a row of runs or of approvals, under the name table, has the record among its targets.
func (t Target) In(table string) clause.Expr {
	onRecords := kinds.With(func(t kinds.Traits) bool { return t.TargetsAreRecords })
	// CASE keeps the packs for last, and a scalar subquery keeps PostgreSQL from reading all of them ahead.
	return gorm.Expr("CASE WHEN "+table+".resource = ? AND portal NOT IN ? AND kind IN ? THEN (?) IS NOT NULL ELSE FALSE END",
		t.Resource, t.OtherPortals, onRecords, placeIn(table+".selection_id", t.Key, t.IntegerKeys))
}

// InEntry is the condition that an audit entry's run or request is still stored, and has the record among its targets.
func (t Target) InEntry() clause.Expr {
	return gorm.Expr(`CASE WHEN audit_log.resource <> ? THEN FALSE
		WHEN audit_log.run_id IS NOT NULL THEN (SELECT ? FROM rundesk.runs WHERE runs.id = audit_log.run_id)
		ELSE (SELECT ? FROM rundesk.approvals WHERE approvals.id = audit_log.approval_id) END`, t.Resource, t.In("runs"), t.In("approvals"))
}

// auditClockSlack is by how much an entry's time may be out of the order of its id.
const auditClockSlack = 10 * time.Minute

// EntriesFrom returns an id below which no entry of the audit log is as late as at.
func EntriesFrom(db *gorm.DB, at time.Time) (int64, error) {
	low, _, err := bisectAudit(db, at.Add(-auditClockSlack))
	return low, err
}

// EntriesUntil returns an id from which on no entry of the audit log is as early as at.
func EntriesUntil(db *gorm.DB, at time.Time) (int64, error) {
	_, high, err := bisectAudit(db, at.Add(auditClockSlack))
	return high, err
}

// bisectAudit returns two near ids between which the log reaches a time. Ids rise with time, and only they have an index.
func bisectAudit(db *gorm.DB, at time.Time) (low, high int64, err error) {
	var found struct{ Low, High int64 }
	err = db.Raw(`
		WITH RECURSIVE halves(low, high) AS (
			SELECT coalesce(min(id), 0), coalesce(max(id), 0) + 1 FROM rundesk.audit_log
			UNION ALL
			SELECT CASE WHEN earlier THEN (low + high) / 2 ELSE low END, CASE WHEN earlier THEN high ELSE (low + high) / 2 END
			FROM halves, LATERAL (SELECT at < ? AS earlier FROM rundesk.audit_log WHERE id >= (low + high) / 2 ORDER BY id LIMIT 1) AS middle
			WHERE high - low > 1000
		) SELECT max(low) AS low, min(high) AS high FROM halves`, at).Scan(&found).Error
	return found.Low, found.High, err
}

// OfActions is the condition that a run or an entry is of one of some actions, each named as resource.action.
func OfActions(names []string) clause.Expr {
	return gorm.Expr("resource || '.' || action = ANY(?::text[])", records.ArrayLiteral(names))
}
