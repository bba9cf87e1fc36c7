package interactions

import (
	"cmp"
	"strconv"
	"strings"
	"time"

	"gorm.io/gorm/clause"

	"github.com/rundesk/rundesk/internal/input/days"
)

func (a Actor) zone() *time.Location { return cmp.Or(a.Zone, time.UTC) }

// Today returns the date in the actor's zone. Like a date input, it is held as midnight UTC, so AddDate is safe on it.
func (a Actor) Today() time.Time {
	year, month, day := time.Now().In(a.zone()).Date()
	return time.Date(year, month, day, 0, 0, 0, 0, time.UTC)
}

// Days returns the bounds, in the actor's zone, of the dates from first to last, both included. A moment is on one of
// them if it is >= start and < end. It holds where the clocks skip midnight, or pass it twice.
func (a Actor) Days(first, last time.Time) (start, end time.Time) {
	return days.Start(first, a.zone()), days.End(last, a.zone())
}

// DateOf returns SQL for the date, in the actor's zone, of a timestamptz column such as "placed_at" or
// "orders.placed_at". Select it and group by it; to filter, use [Actor.Days], which an index serves.
// It knows the clock changes from 1900 to 2100.
//
// Never give the zone's name to AT TIME ZONE: PostgreSQL reads some names another way, and lacks others.
func (a Actor) DateOf(column string) clause.Expr {
	var changes, offsets []string
	from, until := time.Date(1900, 1, 1, 0, 0, 0, 0, time.UTC), time.Date(2101, 1, 1, 0, 0, 0, 0, time.UTC)
	for at, offset := range days.Offsets(a.zone(), from, until) {
		changes = append(changes, at.UTC().Format(time.RFC3339))
		offsets = append(offsets, strconv.Itoa(int(offset.Seconds())))
	}
	changes[0] = "-infinity"
	moment := clause.Column{Name: column}
	return clause.Expr{
		SQL:  "((? AT TIME ZONE 'UTC') + (?::integer[])[width_bucket(?, ?::timestamptz[])] * interval '1 second')::date",
		Vars: []any{moment, "{" + strings.Join(offsets, ",") + "}", moment, "{" + strings.Join(changes, ",") + "}"},
	}
}
