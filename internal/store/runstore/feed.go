package runstore

import (
	"context"

	"gorm.io/gorm"

	"github.com/rundesk/rundesk/models"
)

// The feed is the audit log in an order that only ever grows at its end. The log's ids cannot serve, since they commit
// out of order. So a trigger notes each new entry, whichever release writes it, and the entry is given its place once it
// has committed, by whoever reads next. Entries from before the trigger have their id as their place.

// FeedEntry is an entry of the audit log, with its place in the feed.
type FeedEntry struct {
	Place int64
	models.AuditEntry
}

// placesAtOnce is how many entries one transaction places.
const placesAtOnce = 5000

// PlaceEvents gives a place to the entries that have committed, and returns the last place of the feed.
// It never waits for a transaction that is still writing an entry.
func (s *Store) PlaceEvents(ctx context.Context) (last int64, err error) {
	for {
		var state struct {
			LastPlace int64
			Unplaced  int
		}
		err := s.db.WithContext(ctx).Raw(`SELECT last_place,
			(SELECT count(*) FROM (SELECT FROM rundesk.unplaced_events LIMIT ?) AS waiting) AS unplaced
			FROM rundesk.feed_state`, placesAtOnce+1).Scan(&state).Error
		if err != nil || state.Unplaced == 0 {
			return state.LastPlace, err
		}
		err = s.transact(ctx, func(tx *gorm.DB) error {
			// The lock is held until the commit, so places become visible in their order.
			if err := tx.Raw("SELECT last_place FROM rundesk.feed_state FOR UPDATE").Scan(&last).Error; err != nil {
				return err
			}
			return tx.Raw(`
				WITH taken AS (
					DELETE FROM rundesk.unplaced_events
					WHERE entry_id = ANY(ARRAY(SELECT entry_id FROM rundesk.unplaced_events ORDER BY entry_id LIMIT ?))
					RETURNING entry_id, tenant_id, resource
				), placed AS (
					INSERT INTO rundesk.feed (place, entry_id, tenant_id, resource)
					SELECT ?::bigint + row_number() OVER (ORDER BY entry_id), entry_id, tenant_id, resource FROM taken
				)
				UPDATE rundesk.feed_state SET last_place = last_place + (SELECT count(*) FROM taken) RETURNING last_place`,
				placesAtOnce, last).Scan(&last).Error
		})
		if err != nil || state.Unplaced <= placesAtOnce {
			return last, err
		}
	}
}

// ReadFeed returns the first events after one place and up to another, which PlaceEvents has returned.
// visible narrows them by tenant_id and resource.
func ReadFeed(db *gorm.DB, visible func(*gorm.DB) *gorm.DB, after, upTo int64, limit int) (events []FeedEntry, err error) {
	var historyEnd int64
	if err := db.Raw("SELECT history_end FROM rundesk.feed_state").Scan(&historyEnd).Error; err != nil {
		return nil, err
	}
	// An inner query finds the places, so that only one page of entries is read.
	read := func(places *gorm.DB) error {
		var found []FeedEntry
		err := db.Raw(`SELECT place, id, at, event, tenant_id, tenant_name, actor_id, actor_name, origin, resource, action, title,
				total, succeeded, failed, missing, unauthorized, uncertain, outcome, run_id, approval_id, detail, schedule_id
			FROM (?) AS places JOIN rundesk.audit_log ON id = entry_id ORDER BY place`, places.Limit(limit-len(events))).Scan(&found).Error
		events = append(events, found...)
		return err
	}
	if after < historyEnd {
		history := visible(db.Table("rundesk.audit_log")).Select("id AS place, id AS entry_id")
		if err := read(history.Where("id > ? AND id <= ?", after, historyEnd).Order("id")); err != nil || len(events) == limit {
			return events, err
		}
	}
	// A place outlasts its entry for a moment, and must not take the room of one that has an entry.
	placed := visible(db.Table("rundesk.feed")).Select("place, entry_id").
		Where("(SELECT TRUE FROM rundesk.audit_log WHERE id = entry_id)")
	err = read(placed.Where("place > ? AND place <= ?", after, upTo).Order("place"))
	return events, err
}

// SweepFeed places the entries that nobody has asked for yet, and removes the places of those that have expired.
func (s *Store) SweepFeed(ctx context.Context) error {
	if _, err := s.PlaceEvents(ctx); err != nil {
		return err
	}
	return s.inBatches(ctx, `DELETE FROM rundesk.feed WHERE place = ANY(ARRAY(SELECT place FROM rundesk.feed ORDER BY place LIMIT ?))
		AND (SELECT TRUE FROM rundesk.audit_log WHERE id = entry_id) IS NULL`, rowsPerDelete)
}
