package runstore

import (
	"gorm.io/gorm"

	"github.com/rundesk/rundesk/internal/text/message"
	"github.com/rundesk/rundesk/models"
)

// AuditSchedule records what has happened to a schedule, given as the request that it repeats, in the transaction that does it.
func (s *Store) AuditSchedule(tx *gorm.DB, event models.AuditEvent, repeated *models.Request, by Actor, detail message.Text) error {
	entry := newAuditRow(event, repeated, 0, by)
	entry.setDetail(detail)
	return s.audit(tx, entry)
}
