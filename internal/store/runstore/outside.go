package runstore

import (
	"gorm.io/gorm"

	"github.com/rundesk/rundesk/internal/store/records"
	"github.com/rundesk/rundesk/models"
)

// This file tells tenants of a run on their records that was started in a portal without tenants.
// Such a run belongs to no tenant and may reach several, so each gets an entry of the audit log about its own records alone.

// AuditOutsideRun adds an entry for each tenant that has records among a run's targets. tenantColumn is
// the column of table that holds the tenant. It must be called before the work, which may delete the records.
func (s *Store) AuditOutsideRun(tx *gorm.DB, run *models.Run, table *records.Table, tenantColumn string) error {
	keys := gorm.Expr(`SELECT key FROM rundesk.selection_packs, unnest(coalesce(int_keys::text[], text_keys)) AS packed(key)
		WHERE selection_id = ?`, run.SelectionID)
	owners := table.All(tx).WithDeleted().WithKeys(keys).DB().Select("?::text AS id", table.Column(tenantColumn))
	var tenants []struct {
		ID, Name string
		Targets  int64
	}
	// Under an application's own identity there is no row for a tenant, and its id is its name.
	err := tx.Raw(`SELECT counted.id, coalesce(tenants.name, counted.id) AS name, targets
		FROM (SELECT id, count(*) AS targets FROM (?) AS owners WHERE id <> '' GROUP BY id) AS counted
		LEFT JOIN rundesk.tenants ON tenants.id::text = counted.id ORDER BY counted.id`, owners).Scan(&tenants).Error
	if err != nil {
		return err
	}
	for _, tenant := range tenants {
		entry := newAuditRow(models.RunFromOutside, &run.Request, tenant.Targets, initiatorOf(&run.Request))
		entry.TenantID, entry.TenantName = &tenant.ID, tenant.Name
		if err := s.audit(tx, entry); err != nil {
			return err
		}
		if err := tx.Exec("INSERT INTO rundesk.outside_runs (tenant_id, entry_id) VALUES (?, ?)", tenant.ID, entry.ID).Error; err != nil {
			return err
		}
	}
	return nil
}

// OutsideRuns returns a tenant's latest entries from AuditOutsideRun, for some resources, newest first.
func OutsideRuns(db *gorm.DB, tenantID string, resources []string, limit int) ([]*models.AuditEntry, error) {
	var entries []*models.AuditEntry
	err := db.Session(&gorm.Session{QueryFields: true}).Joins("JOIN rundesk.outside_runs ON entry_id = id").
		Where("outside_runs.tenant_id = ? AND resource IN ?", tenantID, resources).
		Order("entry_id DESC").Limit(limit).Find(&entries).Error
	return entries, err
}
