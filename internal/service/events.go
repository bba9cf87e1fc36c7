package service

import (
	"github.com/rundesk/rundesk/internal/store/records"
	"github.com/rundesk/rundesk/internal/store/runstore"
	"github.com/rundesk/rundesk/internal/text/fault"
	"github.com/rundesk/rundesk/models"
)

// EventPage is a stretch of the audit log, in the order in which its entries were found to have committed.
type EventPage struct {
	Entries []models.AuditEntry
	// Next is the place to read on from, now or later. More is set if there are further entries already.
	Next int64
	More bool
}

// LastPlace returns the place after which every entry that has yet to commit will be.
func (l AuditLog) LastPlace() (int64, error) {
	return l.caller.service.dispatcher.Runs.PlaceEvents(l.caller.ctx)
}

// Events returns the entries after a place, or with 0 the oldest. Reading on from each page's Next skips none and repeats none.
func (l AuditLog) Events(after int64, limit int) (EventPage, error) {
	c := l.caller
	last, err := l.LastPlace()
	if err != nil {
		return EventPage{}, err
	}
	if after > last {
		// Waiting for the feed to get that far would skip all that comes before.
		return EventPage{}, fault.New(fault.BadRequest, "after is beyond the last event. It is from another database, or this one has been restored from a backup.")
	}
	events, err := runstore.ReadFeed(records.WithoutPlanCache(c.db), c.visibleAudit, after, last, limit+1)
	page := EventPage{Next: last}
	if len(events) > limit {
		events = events[:limit]
		page.Next, page.More = events[limit-1].Place, true
	}
	for _, event := range events {
		page.Entries = append(page.Entries, event.AuditEntry)
	}
	return page, err
}
