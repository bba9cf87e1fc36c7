package check

import (
	"gorm.io/gorm"
)

// Replication checks that a limit on replication lag can have its effect.
func Replication(db *gorm.DB) ([]Finding, error) {
	var role struct {
		Name string
		Sees bool
	}
	err := db.Raw("SELECT quote_ident(current_user) AS name, pg_has_role('pg_read_all_stats', 'USAGE') AS sees").Scan(&role).Error
	if err != nil || role.Sees {
		return nil, err
	}
	c := &checker{db: db}
	c.add(warns, "the server", "RUNDESK_MAX_REPLICATION_LAG is set, but the role %[1]s cannot see how far replicas are behind, "+
		"so no run will hold back for them. Run GRANT pg_read_all_stats TO %[1]s.", role.Name)
	return c.findings, nil
}
