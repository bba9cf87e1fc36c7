package runstore

import (
	"context"
	"time"

	"gorm.io/gorm"
	"gorm.io/gorm/clause"

	"github.com/rundesk/rundesk/models"
)

// No notice is stored: each is worked out from the row of a run or of an approval. So a crash can neither lose nor
// double one, a worker of the release before makes them too, and nobody has to list the approvers of an action.

// NoticeKind says why someone is told of a run or a request.
type NoticeKind string

// The kinds of notice. The first two are about a run, and the others about a request.
const (
	RunEnded       NoticeKind = "run_ended"
	RunHeldUp      NoticeKind = "run_held_up"
	RequestDecided NoticeKind = "request_decided"
	RequestWaiting NoticeKind = "request_waiting"
)

// ScheduleFailed is the kind of notice about a schedule that could not run.
const ScheduleFailed NoticeKind = "schedule_failed"

// Notice is something that one person is told. Kind, SubjectID and At together tell it from any other.
type Notice struct {
	Kind NoticeKind
	// SubjectID is the id of its run, request or schedule.
	SubjectID string
	At        time.Time
	Unread    bool
}

// Recipient is a person, with queries of what they may know of.
type Recipient struct {
	ID string
	// Runs and Approvals narrow a query to what they can see, and ToDecide to the requests that wait for them.
	Runs, Approvals, ToDecide func(*gorm.DB) *gorm.DB
	// Failing narrows schedules to those whose failure they are told of. It is nil if there are no schedules.
	Failing func(*gorm.DB) *gorm.DB
}

// noticeLife is for how long a decision is told of, and a read is remembered.
const noticeLife = "interval '30 days'"

// heldUpAt is when a run that has yet to end came, or will come, to count as held up. It is NULL for one that is
// getting on, or that its initiator paused.
const heldUpAt = `CASE
	WHEN state = 'paused' THEN CASE WHEN initiator_name IS DISTINCT FROM
		(SELECT actor FROM rundesk.run_events WHERE run_id = runs.id AND kind = 'paused' ORDER BY id DESC LIMIT 1) THEN paused_at END
	WHEN lease_until < now() THEN lease_until + interval '1 minute'
	WHEN waiting_for <> '' THEN coalesce(waiting_since, queued_at) + interval '1 minute'
	WHEN state = 'pending' THEN
		greatest(queued_at, moved_at, (SELECT max(at) FROM rundesk.run_events WHERE run_id = runs.id)) + interval '5 minutes'
	END`

// decidedAt is when a request was decided, expired or was withdrawn by someone else. It is NULL once its run has ended, which is told instead.
const decidedAt = `CASE
	WHEN state = 'expired' OR closed_at IS NULL AND expires_at <= now() THEN expires_at
	WHEN state = 'withdrawn' THEN CASE WHEN EXISTS (SELECT FROM rundesk.audit_log
		WHERE approval_id = own.id AND event = 'approval.withdrawn' AND actor_id <> own.initiator_id) THEN closed_at END
	WHEN run_id IS NULL OR (SELECT finished_at IS NULL FROM rundesk.runs WHERE id = own.run_id) THEN decided_at
	END`

// ownRequests is how many of a person's newest requests are looked at for a decision.
const ownRequests = 500

// notices is a subquery of a person's notices that are unread, or that stand because something still waits.
// Of the endings, which can be very many, it has the latest limit.
func (r Recipient) notices(db *gorm.DB, limit int) clause.Expr {
	runs := func() *gorm.DB { return r.Runs(db.Model(&models.Run{})) }
	ended := Unseen(runs(), r.ID).Select("id, finished_at").Order("finished_at DESC").Limit(limit)
	active := runs().Select("id, "+heldUpAt+" AS at").
		Where("id = ANY(ARRAY(SELECT id FROM rundesk.runs WHERE finished_at IS NULL)) AND initiator_id = ?", r.ID)
	own := r.Approvals(db.Model(&models.Approval{})).Select("id, initiator_id, state, run_id, decided_at, expires_at, closed_at").
		Where("initiator_id = ? AND created_at > now() - 3 * "+noticeLife, r.ID).Order("created_at DESC").Limit(ownRequests)
	waiting := r.ToDecide(db.Model(&models.Approval{})).Select("id, created_at")
	failing := gorm.Expr("")
	if r.Failing != nil {
		failing = gorm.Expr("UNION ALL SELECT 'schedule_failed', id, failed_at, FALSE FROM (?) AS failing WHERE failed_at > now() - "+noticeLife,
			r.Failing(db.Table("rundesk.schedules")).Select("id, failed_at"))
	}
	return gorm.Expr(`
		SELECT 'run_ended' AS kind, id AS subject_id, finished_at AS at, TRUE AS unread FROM (?) AS ended
		UNION ALL SELECT kind, id, at, unread FROM (
			SELECT 'run_held_up' AS kind, id, at, TRUE AS stands FROM (?) AS active WHERE at <= now()
			UNION ALL SELECT 'request_decided', id, at, state = 'approved' AND `+isOpen+`
				FROM (?) AS own, LATERAL (SELECT `+decidedAt+` AS at OFFSET 0) AS decision WHERE at > now() - `+noticeLife+`
			UNION ALL SELECT 'request_waiting', id, created_at, TRUE FROM (?) AS waiting ?
		) AS notice, LATERAL (
			SELECT NOT EXISTS (SELECT FROM rundesk.notice_reads WHERE user_id = ? AND subject_id = notice.id AND at >= notice.at) AS unread
		) AS reading WHERE stands OR unread`, ended, active, own, waiting, failing, r.ID)
}

// Notices returns a person's newest notices, the unread ones first.
func (r Recipient) Notices(db *gorm.DB, limit int) (notices []Notice, err error) {
	err = db.Raw("SELECT * FROM (?) AS notices ORDER BY unread DESC, at DESC, subject_id LIMIT ?", r.notices(db, limit), limit).Scan(&notices).Error
	return notices, err
}

// UnreadNotices is a subquery with a row for each of a person's first unread notices.
func (r Recipient) UnreadNotices(db *gorm.DB, limit int) clause.Expr {
	return gorm.Expr("SELECT FROM (?) AS notices WHERE unread LIMIT ?", r.notices(db, limit), limit)
}

// MarkRead notes that a person has read the notices about some runs and requests or, with none, all that they have.
func (r Recipient) MarkRead(db *gorm.DB, subjectIDs ...string) error {
	endings, among := r.Runs(db), gorm.Expr("TRUE")
	if len(subjectIDs) > 0 {
		endings, among = endings.Where("id IN ?", subjectIDs), gorm.Expr("subject_id IN ?", subjectIDs)
	}
	if err := MarkAllSeen(endings, r.ID); err != nil {
		return err
	}
	// In one order, so that two tabs cannot deadlock.
	return db.Exec(`INSERT INTO rundesk.notice_reads (user_id, subject_id)
		SELECT DISTINCT ?::text, subject_id FROM (?) AS notices WHERE unread AND kind <> 'run_ended' AND ? ORDER BY subject_id
		ON CONFLICT (user_id, subject_id) DO UPDATE SET at = excluded.at`, r.ID, r.notices(db, 1), among).Error
}

// ExpireNoticeReads forgets old reads. A run or a request that still waits after so long is then told of again.
func (s *Store) ExpireNoticeReads(ctx context.Context) error {
	return s.inBatches(ctx, `DELETE FROM rundesk.notice_reads WHERE ctid = ANY(ARRAY(
		SELECT ctid FROM rundesk.notice_reads WHERE at < now() - `+noticeLife+` LIMIT ? FOR UPDATE SKIP LOCKED))`, rowsPerDelete)
}

// Activity returns a text that changes when a visible run is submitted, falls due or ends. It forgets
// a submission after ten minutes, so ask more often than that.
func Activity(db *gorm.DB, visible func(*gorm.DB) *gorm.DB) (stamp string, err error) {
	newest := visible(db.Model(&models.Run{})).Select("id").Where("created_at > now() - interval '10 minutes'").Order("created_at DESC").Limit(1)
	active := visible(db.Model(&models.Run{})).Select("concat(count(*), ' ', count(*) FILTER (WHERE " + isScheduled + "))").
		Where("id = ANY(ARRAY(SELECT id FROM rundesk.runs WHERE finished_at IS NULL))")
	err = db.Raw("SELECT concat((?), ' ', (?))", newest, active).Scan(&stamp).Error
	return stamp, err
}
