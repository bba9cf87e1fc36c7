package runstore

import (
	"context"

	"gorm.io/gorm"

	"github.com/rundesk/rundesk/internal/text/message"
	"github.com/rundesk/rundesk/models"
)

// This file audits who has access: changes to accounts, reads of results, and copies of the log.

// AccountChange is a change to the built-in accounts.
type AccountChange struct {
	Event models.AuditEvent
	// Detail may be zero.
	Title, Detail message.Text
	// TenantID is nil unless the role or the token belongs to a tenant.
	TenantID   *string
	TenantName string
}

// AuditAccountChange records a change in the transaction that makes it.
func (s *Store) AuditAccountChange(tx *gorm.DB, change AccountChange, by Actor) error {
	entry := &auditRow{TitleMessage: toStore(change.Title), AuditEntry: models.AuditEntry{
		Event: change.Event, Title: change.Title.String(), TenantID: change.TenantID, TenantName: change.TenantName,
		ActorID: by.ID, ActorName: by.Name, Origin: by.Origin,
	}}
	entry.setDetail(change.Detail)
	return s.audit(tx, entry)
}

// AuditExport records that someone has taken a copy of the log, in a tenant or, with "", outside any.
func (s *Store) AuditExport(ctx context.Context, tenantID, tenantName string, by Actor) error {
	change := AccountChange{Event: models.AuditExported, Title: message.New("Export the audit log"), TenantName: tenantName}
	if tenantID != "" {
		change.TenantID = &tenantID
	}
	return s.transact(ctx, func(tx *gorm.DB) error { return s.AuditAccountChange(tx, change, by) })
}

// AuditResultRead records each person's first read of a run's result.
func (s *Store) AuditResultRead(ctx context.Context, run *models.Run, by Actor) error {
	hasRead := func(db *gorm.DB) (found bool, err error) {
		err = db.Raw("SELECT EXISTS (SELECT FROM rundesk.audit_log WHERE run_id = ? AND event = ? AND actor_id = ?)",
			run.ID, models.RunResultRead, by.ID).Scan(&found).Error
		return found, err
	}
	if run.ResultReadAt != nil {
		if found, err := hasRead(s.db.WithContext(ctx)); found || err != nil {
			return err
		}
	}
	return s.transact(ctx, func(tx *gorm.DB) error {
		// This locks the run's row, so that two reads at once make one entry.
		err := tx.Exec("UPDATE rundesk.runs SET result_read_at = coalesce(result_read_at, clock_timestamp()) WHERE id = ?", run.ID).Error
		if err != nil {
			return err
		}
		if found, err := hasRead(tx); found || err != nil {
			return err
		}
		return s.auditRun(tx, models.RunResultRead, run, by)
	})
}
