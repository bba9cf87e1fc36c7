package runstore

import (
	"cmp"
	"math"
	"time"

	"gorm.io/gorm"

	"github.com/rundesk/rundesk/internal/store/records"
	"github.com/rundesk/rundesk/internal/text/message"
	"github.com/rundesk/rundesk/models"
)

// This file tells tenants of a run on their records that was started in a portal without tenants.
// Such a run belongs to no tenant and may reach several, so each gets an entry of the audit log about its own records alone.

// AuditOutsideRun adds an entry for each tenant that has records among a run's targets. tenantColumn is
// the column of table that holds the tenant. It must be called before the work, which may delete the records.
func (s *Store) AuditOutsideRun(tx *gorm.DB, run *models.Run, table *records.Table, tenantColumn string) error {
	// Pack by pack, each through the key's index, and counted before the next.
	inPack := table.All(tx).WithDeleted().WithKeyArray("pack.int_keys", "pack.text_keys").DB().Select("? AS tenant", table.Column(tenantColumn))
	var tenants []struct {
		ID, Name string
		Targets  int64
	}
	// Under an application's own identity there is no row for a tenant, and its id is its name.
	err := tx.Raw(`SELECT counted.id, coalesce(tenants.name, counted.id) AS name, targets
		FROM (
			SELECT tenant::text AS id, sum(size)::bigint AS targets
			FROM rundesk.selection_packs AS pack, LATERAL (SELECT tenant, count(*) AS size FROM (?) AS owners GROUP BY tenant) AS in_pack
			WHERE pack.selection_id = ? AND tenant::text <> '' GROUP BY 1
		) AS counted
		LEFT JOIN rundesk.tenants ON tenants.id::text = counted.id ORDER BY counted.id`, inPack, run.SelectionID).Scan(&tenants).Error
	if err != nil {
		return err
	}
	for _, tenant := range tenants {
		entry := newAuditRow(models.RunFromOutside, &run.Request, tenant.Targets, initiatorOf(&run.Request))
		entry.TenantID, entry.TenantName, entry.RunID = &tenant.ID, tenant.Name, &run.ID
		if err := s.audit(tx, entry); err != nil {
			return err
		}
		if err := tx.Exec("INSERT INTO rundesk.outside_runs (tenant_id, entry_id) VALUES (?, ?)", tenant.ID, entry.ID).Error; err != nil {
			return err
		}
	}
	return nil
}

// OutsideRun is what a tenant is told of a run that was started outside it.
type OutsideRun struct {
	// ID is that of its entry in the audit log.
	ID int64
	// Title counts the tenant's own targets alone.
	Title     message.Text `gorm:"-"`
	ActorName string
	At        time.Time
	// State is empty once the run is no longer stored.
	State       models.State
	ScheduledAt *time.Time
}

// OutsideRuns returns a tenant's entries from AuditOutsideRun for some resources, newest first, from below an ID or, with 0, from the newest.
func OutsideRuns(db *gorm.DB, tenantID string, resources []string, below int64, limit int) ([]OutsideRun, error) {
	var rows []struct {
		OutsideRun
		English      string
		TitleMessage storedMessage
	}
	err := db.Raw(`SELECT entry.id, title AS english, title_message, actor_name, at, coalesce(state, '') AS state, scheduled_at
		FROM rundesk.outside_runs JOIN rundesk.audit_log AS entry ON entry.id = entry_id LEFT JOIN rundesk.runs ON runs.id = run_id
		WHERE outside_runs.tenant_id = ? AND entry.resource IN ? AND entry_id < ? ORDER BY entry_id DESC LIMIT ?`,
		tenantID, resources, cmp.Or(below, math.MaxInt64), limit).Scan(&rows).Error
	runs := make([]OutsideRun, len(rows))
	for i, row := range rows {
		runs[i] = row.OutsideRun
		runs[i].Title = row.TitleMessage.or(row.English)
	}
	return runs, err
}
