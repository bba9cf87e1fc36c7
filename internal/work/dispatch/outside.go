package dispatch

import (
	"time"

	"gorm.io/gorm"

	"github.com/rundesk/rundesk/internal/declared/catalog"
	"github.com/rundesk/rundesk/internal/declared/kinds"
	"github.com/rundesk/rundesk/internal/text/fault"
	"github.com/rundesk/rundesk/internal/work/crud"
	"github.com/rundesk/rundesk/models"
)

// tellTenants audits a run that has no tenant, for each tenant whose records are among its targets.
// Those are known where a portal with tenants offers the same table under interactions.InTenant.
func (d *Dispatcher) tellTenants(tx *gorm.DB, run *models.Run) error {
	declared := d.Access.Catalog
	resource := declared.Portal(run.Portal).Resource(run.Resource)
	if run.TenantID != nil || run.SelectionID == nil || !kinds.Of(run.Kind).TargetsAreRecords || resource == nil {
		return nil
	}
	told := map[string]bool{}
	for _, portal := range declared.Portals {
		for _, other := range portal.Resources {
			if !portal.HasTenants() || !other.SameTable(resource) {
				continue
			}
			column := tenantColumnOf(tx, other)
			if column == "" || told[column] {
				continue
			}
			told[column] = true
			if err := d.Runs.AuditOutsideRun(tx, run, other.Table, column); err != nil {
				return err
			}
		}
	}
	return nil
}

// tenantColumnOf returns the column that a resource's policy names as the tenant's, or "". A scope says
// that only when it is called, so each is called for a made-up actor, on a handle that sends nothing.
func tenantColumnOf(db *gorm.DB, resource *catalog.Resource) (column string) {
	nobody := catalog.Actor{TenantID: "0", Zone: time.UTC}
	for _, scope := range resource.Policy.Scopes {
		// A scope that cannot do with such an actor is not InTenant.
		_ = fault.Catch(func() error {
			dryRun := db.Session(&gorm.Session{NewDB: true, DryRun: true})
			if named, ok := scope(dryRun, nobody).Get(crud.TenantColumn); ok {
				column = named.(string)
			}
			return nil
		})
	}
	return column
}
