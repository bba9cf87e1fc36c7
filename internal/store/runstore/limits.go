package runstore

import (
	"time"

	"gorm.io/gorm"
)

// TenantTimeout returns a tenant's own ceiling on background running time, or 0.
func TenantTimeout(db *gorm.DB, tenantID string) (time.Duration, error) {
	var ms int64
	err := db.Raw("SELECT async_timeout_ms FROM rundesk.tenant_limits WHERE tenant_id = ?", tenantID).Scan(&ms).Error
	return time.Duration(ms) * time.Millisecond, err
}

// SetTenantTimeout sets a tenant's own ceiling on background running time, or with 0 removes it.
func SetTenantTimeout(db *gorm.DB, tenantID string, ceiling time.Duration) error {
	if ceiling == 0 {
		return db.Exec("DELETE FROM rundesk.tenant_limits WHERE tenant_id = ?", tenantID).Error
	}
	return db.Exec(`INSERT INTO rundesk.tenant_limits VALUES (?, ?)
		ON CONFLICT (tenant_id) DO UPDATE SET async_timeout_ms = excluded.async_timeout_ms`, tenantID, ceiling.Milliseconds()).Error
}
