package runstore

import (
	"time"

	"gorm.io/gorm"

	"github.com/rundesk/rundesk/models"
)

// Notices are worked out for one reader at a time. Mail has to find the reader first, so this file goes the other way:
// from what has happened to whom it may concern. Whether they are told is still for their own notices to say.

// Lead is a notice that someone may have.
type Lead struct {
	// UserID is empty for a request that waits for its action's approvers, which is for whoever may decide it, and for a schedule's failure as admins are told of it.
	UserID    string     `json:"user"`
	TenantID  string     `json:"tenant"`
	Portal    string     `json:"portal"`
	Kind      NoticeKind `json:"kind"`
	SubjectID string     `json:"subject"`
	At        time.Time  `json:"at"`
	// Action is set for a request that waits. It is its portal, resource and action, with spaces.
	Action string `json:"action,omitempty"`
}

const leadColumns = "coalesce(tenant_id, '') AS tenant_id, portal, id AS subject_id"

// LeadsOf returns the leads that follow from some entries of the audit log.
func LeadsOf(db *gorm.DB, entries []FeedEntry) (leads []Lead, err error) {
	var runIDs, requestIDs, scheduleIDs []string
	for _, entry := range entries {
		switch {
		case entry.Event == models.RunEnded && entry.RunID != nil:
			runIDs = append(runIDs, *entry.RunID)
		case entry.Event == models.ScheduleFailed && entry.ScheduleID != nil:
			scheduleIDs = append(scheduleIDs, *entry.ScheduleID)
		case entry.ApprovalID != nil:
			requestIDs = append(requestIDs, *entry.ApprovalID)
		}
	}
	if len(runIDs)+len(requestIDs)+len(scheduleIDs) == 0 {
		return nil, nil
	}
	err = db.Raw(`
		SELECT initiator_id AS user_id, `+leadColumns+`, 'run_ended' AS kind, finished_at AS at, '' AS action
			FROM rundesk.runs WHERE id IN ? AND NOT seen
		UNION ALL SELECT initiator_id, `+leadColumns+`, 'request_decided', at, ''
			FROM rundesk.approvals AS own, LATERAL (SELECT `+decidedAt+` AS at OFFSET 0) AS decision WHERE id IN ? AND at IS NOT NULL
		UNION ALL SELECT '', `+leadColumns+`, 'request_waiting', created_at, portal || ' ' || resource || ' ' || action
			FROM rundesk.approvals WHERE id IN ? AND state = 'pending' AND `+isOpen+` AND NOT `+AwaitsTokenApprover+`
		UNION ALL SELECT jsonb_array_elements_text(token_review -> 'approver_ids'), `+leadColumns+`, 'request_waiting', created_at, ''
			FROM rundesk.approvals WHERE id IN ? AND state = 'pending' AND `+isOpen+` AND `+AwaitsTokenApprover+`
		UNION ALL SELECT initiator_id, `+leadColumns+`, 'schedule_failed', failed_at, ''
			FROM rundesk.schedules WHERE id IN ? AND failed_at IS NOT NULL AND initiator_id <> ''
		UNION ALL SELECT '', `+leadColumns+`, 'schedule_failed', failed_at, ''
			FROM rundesk.schedules WHERE id IN ? AND failed_at IS NOT NULL AND owner_refused`,
		runIDs, requestIDs, requestIDs, requestIDs, scheduleIDs, scheduleIDs).Scan(&leads).Error
	return leads, err
}

// StandingLeads returns the leads that come with time, and so have no entry: those of runs that are held up.
func StandingLeads(db *gorm.DB) (leads []Lead, err error) {
	err = db.Raw(`SELECT initiator_id AS user_id, ` + leadColumns + `, 'run_held_up' AS kind, at
		FROM rundesk.runs, LATERAL (SELECT ` + heldUpAt + ` AS at OFFSET 0) AS held
		WHERE finished_at IS NULL AND at BETWEEN now() - ` + noticeLife + ` AND now()`).Scan(&leads).Error
	return leads, err
}

// About narrows a recipient's notices to those about one subject.
func (r Recipient) About(subjectID string) Recipient {
	narrow := func(visible func(*gorm.DB) *gorm.DB) func(*gorm.DB) *gorm.DB {
		return func(db *gorm.DB) *gorm.DB { return visible(db).Where("id = ?", subjectID) }
	}
	r.Runs, r.Approvals, r.ToDecide = narrow(r.Runs), narrow(r.Approvals), narrow(r.ToDecide)
	if r.Failing != nil {
		r.Failing = narrow(r.Failing)
	}
	return r
}

// RecentActors returns the ids of those who appear in the latest entries of a tenant's audit log or, with "", of that outside any.
func RecentActors(db *gorm.DB, tenantID string, limit int) (ids []string, err error) {
	const entries = 10_000
	inTenant := gorm.Expr("tenant_id = ?", tenantID)
	if tenantID == "" {
		inTenant = gorm.Expr("tenant_id IS NULL")
	}
	err = db.Raw(`SELECT actor_id FROM (SELECT id, actor_id FROM rundesk.audit_log WHERE ? ORDER BY id DESC LIMIT ?) AS latest
		WHERE actor_id <> '' GROUP BY actor_id ORDER BY max(id) DESC LIMIT ?`, inTenant, entries, limit).Scan(&ids).Error
	return ids, err
}
