package service

import (
	"time"

	"github.com/google/uuid"

	"gorm.io/gorm"

	"github.com/rundesk/rundesk/internal/store/runstore"
	"github.com/rundesk/rundesk/internal/text/fault"
	"github.com/rundesk/rundesk/internal/text/message"
	"github.com/rundesk/rundesk/models"
)

// AuditEntry is a line of the audit log, with its words as messages.
type AuditEntry struct {
	*models.AuditEntry
	Title, Detail message.Text
}

// LeftAlone is how many targets an undo has passed over, in the entry of its completion. It is 0 in any other.
func (e AuditEntry) LeftAlone() int64 {
	if e.Detail.ID != runstore.SomeLeftAlone.ID {
		return 0
	}
	return e.Total - e.Succeeded
}

// withMessages reads the messages of some entries, in one query.
func (c *Caller) withMessages(stored []*models.AuditEntry) ([]AuditEntry, error) {
	messages, err := runstore.MessagesOfAudit(c.db, stored...)
	entries := make([]AuditEntry, len(stored))
	for i, entry := range stored {
		entries[i] = AuditEntry{entry, messages[entry.ID].Title, messages[entry.ID].Detail}
	}
	return entries, err
}

// AuditFilter narrows the audit log. An empty field takes every entry.
type AuditFilter struct {
	// Search is the id of a run or of an approval, or else part of a person's name.
	Search                         string
	Event, Action, Origin, Outcome string
	Within                         time.Duration
}

// visibleAudit narrows the audit log to the caller's tenant, and to the changes of accounts that belong
// to no tenant. Those name no resource. Without them, an application whose portals all have tenants would never show them.
func (c *Caller) visibleAudit(db *gorm.DB) *gorm.DB {
	if c.Actor.TenantID == "" {
		return c.inTenant(db)
	}
	return db.Where("tenant_id = ? OR tenant_id IS NULL AND resource = ''", c.Actor.TenantID)
}

// AuditLog is the entries of the audit log that an admin may read.
type AuditLog struct{ caller *Caller }

// AuditLog returns the audit log, if the caller is an admin.
func (c *Caller) AuditLog() (AuditLog, error) {
	if !c.Actor.Admin {
		return AuditLog{}, fault.New(fault.Forbidden, "The audit log is for admins.")
	}
	return AuditLog{c}, nil
}

// List returns a page of entries.
func (l AuditLog) List(filter AuditFilter, request PageRequest) (Page[AuditEntry], error) {
	c := l.caller
	where := conditions{c.visibleAudit}
	where.addIfSet(equals("event"), filter.Event)
	where.addIfSet(withAction, filter.Action)
	where.addIfSet(equals("origin"), filter.Origin)
	where.addIfSet(equals("outcome"), filter.Outcome)
	if filter.Within > 0 {
		where.add(func(db *gorm.DB) *gorm.DB { return db.Where("at > ?", time.Now().Add(-filter.Within)) })
	}
	set := where.apply(runstore.AuditTable.All(c.db))
	if id, err := uuid.Parse(filter.Search); err == nil {
		set = set.Where(gorm.Expr("(run_id = ? OR approval_id = ?)", id.String(), id.String()))
	} else if filter.Search != "" {
		set = set.Where(set.Table.Matches("actor_name", filter.Search))
	}
	stored, err := readPage(set, request, func(entry *models.AuditEntry) *models.AuditEntry { return entry })
	if err != nil {
		return Page[AuditEntry]{}, err
	}
	entries, err := c.withMessages(stored.Items)
	return Page[AuditEntry]{entries, stored.Next, stored.Previous}, err
}
