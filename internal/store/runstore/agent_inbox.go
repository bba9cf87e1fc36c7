package runstore

import (
	"gorm.io/gorm"

	"github.com/rundesk/rundesk/models"
)

// An agent acts as a user, but does not share their notices: a person who denies its request, or looks at its run, has
// not told the agent. What a user's agents have read is in notice_reads, under a name that no user has.

// agentsOf has a control character, which an id that came in a header or a cookie cannot have.
func agentsOf(userID string) string { return "\x01agents of " + userID }

// agentNewsLife is for how long an agent is told of an ending. It is shorter than noticeLife, after which a read is forgotten.
const agentNewsLife = "interval '7 days'"

const unreadByAgents = "NOT EXISTS (SELECT FROM rundesk.notice_reads WHERE user_id = ? AND subject_id = id)"

// EndedForAgents returns the runs, among some, that a user's agents or scripts have started and not heard the end of, oldest first.
func EndedForAgents(among *gorm.DB, userID string, limit int) (runs []*models.Run, err error) {
	var ids []string
	err = among.Model(&models.Run{}).Where("initiator_id = ? AND finished_at > now() - "+agentNewsLife, userID).
		Where("origin = 'mcp' OR origin = 'json' AND NOT seen").Where(unreadByAgents, agentsOf(userID)).
		Order("finished_at, id").Limit(limit).Pluck("id", &ids).Error
	if err != nil {
		return nil, err
	}
	found, err := Table.All(among.Session(&gorm.Session{NewDB: true})).Load(ids)
	for _, id := range ids {
		if run, ok := found[id].(*models.Run); ok {
			runs = append(runs, run)
		}
	}
	return runs, err
}

// AskedByAgents narrows approvals to those that a user's agents or scripts have made.
func AskedByAgents(db *gorm.DB, userID string) *gorm.DB {
	return db.Where("initiator_id = ? AND origin IN ('mcp', 'json')", userID)
}

// UnreadByAgents narrows approvals to those that have lately ended with no run, and that a user's agents have not read since.
func UnreadByAgents(db *gorm.DB, userID string) *gorm.DB {
	return db.Where("run_id IS NULL AND coalesce(closed_at, expires_at) BETWEEN now() - "+agentNewsLife+" AND now()").Where(unreadByAgents, agentsOf(userID))
}

// MarkReadByAgents notes that one of a user's agents knows how a run or a request has ended.
func MarkReadByAgents(db *gorm.DB, userID, subjectID string) error {
	return db.Exec("INSERT INTO rundesk.notice_reads (user_id, subject_id) VALUES (?, ?) ON CONFLICT DO NOTHING", agentsOf(userID), subjectID).Error
}
