package service

import (
	"iter"

	"github.com/google/uuid"
	"gorm.io/gorm"
	"gorm.io/gorm/clause"

	"github.com/rundesk/rundesk/internal/store/records"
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
		entries[i] = AuditEntry{entry, messages[entry.ID].Title, messages[entry.ID].Detail.In(c.Actor.Zone)}
	}
	return entries, err
}

// AuditFilter narrows the audit log. An empty field takes every entry.
type AuditFilter struct {
	// Search is the id of a run or of an approval, a record such as "order 1042", or words that are each found in the entry.
	Search                         string
	Event, Action, Origin, Outcome string
	Dates                          Dates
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
	if c.hasNamedActions() {
		return AuditLog{}, errNoAuditLog
	}
	return AuditLog{c}, nil
}

// List returns a page of entries. Unless an index finds them, it looks through SearchDepth entries at a time.
func (l AuditLog) List(filter AuditFilter, request PageRequest) (Found[AuditEntry], error) {
	search, err := l.search(filter)
	if err != nil {
		return Found[AuditEntry]{}, err
	}
	return search.page(request)
}

// Export records in the log that the caller has taken a copy of it, and yields the entries that match, newest first.
// If limit is not 0, it refuses more entries than that.
func (l AuditLog) Export(filter AuditFilter, limit int) (iter.Seq2[AuditEntry, error], error) {
	c := l.caller
	search, err := l.search(filter)
	if err != nil {
		return nil, err
	}
	if err := search.checkAtMost(limit); err != nil {
		return nil, err
	}
	// Read first, so that the copy does not begin with the entry about itself.
	request := PageRequest{Sort: "id", Descending: true, Size: exportBatch, NoRestart: true}
	found, err := search.page(request)
	if err != nil {
		return nil, err
	}
	if err := c.service.dispatcher.Runs.AuditExport(c.ctx, c.Actor.TenantID, c.Actor.TenantName, c.auditActor()); err != nil {
		return nil, err
	}
	return func(yield func(AuditEntry, error) bool) {
		for {
			for _, entry := range found.Items {
				if !yield(entry, nil) {
					return
				}
			}
			if request.After = found.Next; request.After == "" {
				return
			}
			if found, err = search.page(request); err != nil {
				yield(AuditEntry{}, err)
				return
			}
		}
	}, nil
}

const exportBatch = 2000

// auditSearch is the entries that a filter takes, and the wider set that an index gives.
type auditSearch struct {
	caller     *Caller
	set, wider records.Query
	// depth is 0 if an index finds set itself.
	depth int
}

func (l AuditLog) search(filter AuditFilter) (s auditSearch, err error) {
	c := l.caller
	s.caller = c
	if s.wider, err = l.between(filter.Dates); err != nil {
		return s, err
	}
	var where conditions
	where.addIfSet(equals("event"), filter.Event)
	where.addIfSet(withAction, filter.Action)
	where.addIfSet(equals("origin"), filter.Origin)
	where.addIfSet(equals("outcome"), filter.Outcome)
	s.set = where.apply(filter.Dates.narrow(s.wider.Scope(c.visibleAudit), "at"))

	if id, err := uuid.Parse(filter.Search); err == nil {
		s.set = s.set.Where(gorm.Expr("(run_id = ? OR approval_id = ?)", id.String(), id.String()))
		return s, nil
	}
	if len(where) > 0 {
		s.depth = SearchDepth
	}
	if filter.Search == "" {
		return s, nil
	}
	byWords, err := eachWord(filter.Search, c.orTranslated(runstore.EntryHasWord))
	if err != nil {
		return s, err
	}
	byRecord, err := l.targeting(c.recordsNamed(filter.Search, ""))
	s.depth = SearchDepth
	if len(byRecord) > 0 {
		s.depth = RecordSearchDepth
	}
	s.set = s.set.Where(records.AnyOf(append([]clause.Expr{byWords}, byRecord...)))
	return s, err
}

// targeting returns conditions of which one holds if an entry's run or request has one of some records among its targets.
// A run from outside the tenant may have other tenants' records too, so it is found only by one that the caller can open.
func (l AuditLog) targeting(named []namedRecord) (conditions []clause.Expr, err error) {
	c := l.caller
	for _, record := range named {
		mayKnow := c.Actor.TenantID == ""
		if !mayKnow {
			if mayKnow, err = record.isInScope(c.db); err != nil {
				return nil, err
			}
		}
		for _, target := range c.service.targetsOf(record) {
			condition := target.InEntry()
			if !mayKnow {
				condition = gorm.Expr("event <> ? AND ?", models.RunFromOutside, condition)
			}
			conditions = append(conditions, condition)
		}
	}
	return conditions, nil
}

// between returns the entries of every tenant whose ids could be of some dates.
func (l AuditLog) between(dates Dates) (records.Query, error) {
	db := l.caller.db
	set := runstore.AuditTable.All(records.WithoutPlanCache(db))
	if !dates.From.IsZero() {
		low, err := runstore.EntriesFrom(db, dates.From)
		if err != nil {
			return set, err
		}
		set = set.Where(gorm.Expr("id >= ?", low))
	}
	if !dates.Before.IsZero() {
		high, err := runstore.EntriesUntil(db, dates.Before)
		if err != nil {
			return set, err
		}
		set = set.Where(gorm.Expr("id < ?", high))
	}
	return set, nil
}

func (s auditSearch) page(request PageRequest) (_ Found[AuditEntry], err error) {
	var stretch records.Stretch
	if s.depth == 0 {
		stretch.Page, err = s.set.Page(request)
	} else {
		stretch, err = s.set.PageAmong(s.wider, s.depth, request)
	}
	if err != nil {
		return Found[AuditEntry]{}, err
	}
	stored, err := foundOf(s.wider, stretch, "at", func(entry *models.AuditEntry) *models.AuditEntry { return entry })
	if err != nil {
		return Found[AuditEntry]{}, err
	}
	entries, err := s.caller.withMessages(stored.Items)
	return Found[AuditEntry]{Page[AuditEntry]{entries, stored.Next, stored.Previous}, stored.SearchedTo}, err
}

// checkAtMost refuses a search that takes more entries than a limit, unless that is 0.
func (s auditSearch) checkAtMost(limit int) error {
	if limit == 0 {
		return nil
	}
	// The wider set first: it is quick to count, and seldom so large.
	for _, set := range []records.Query{s.wider, s.set} {
		var beyond []int
		if err := set.DB().Offset(limit).Limit(1).Pluck("id", &beyond).Error; err != nil || len(beyond) == 0 {
			return err
		}
	}
	return fault.New(fault.Invalid, "A worksheet holds at most %s entries. Choose fewer days, or export CSV instead.", message.Number(limit))
}
