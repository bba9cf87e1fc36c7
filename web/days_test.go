package web_test

import (
	"testing"
	"time"

	"github.com/rundesk/rundesk"
	ix "github.com/rundesk/rundesk/interactions"
)

var awkwardZones = []string{"CET", "Asia/Calcutta", "America/Santiago", "Asia/Amman", "Pacific/Apia", "Etc/GMT+5", "UTC"}

func TestDateOfGivesPostgreSQLTheDatesThatGoShows(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	s.exec(`CREATE TABLE moments AS SELECT to_timestamp(extract(epoch FROM day) + n * 1800) - early AS at
		FROM unnest('{1950-06-01,2011-12-29,2021-10-28,2026-03-28,2026-04-04,2026-07-01,2026-09-05,2040-12-30,2099-07-01}'::date[]) AS day,
			generate_series(0, 96) AS n, unnest('{0,1 microsecond}'::interval[]) AS early`)
	for _, name := range awkwardZones {
		zone, err := time.LoadLocation(name)
		if err != nil {
			t.Fatal(err)
		}
		actor := ix.Actor{Zone: zone}
		var rows []struct{ At, Day time.Time }
		if err := s.db.Table("moments").Select("at, ? AS day", actor.DateOf("moments.at")).Scan(&rows).Error; err != nil || len(rows) == 0 {
			t.Fatal(len(rows), err)
		}
		for _, row := range rows {
			start, end := actor.Days(row.Day, row.Day)
			if row.At.In(zone).Format(time.DateOnly) != row.Day.Format(time.DateOnly) || row.At.Before(start) || !row.At.Before(end) {
				t.Fatalf("in %s, %s is on %s, which is from %s to %s", name, row.At.In(zone), row.Day, start, end)
			}
		}
	}
}

func TestADateFilterTakesTheReadersWholeDay(t *testing.T) {
	t.Parallel()
	s := newSite(t, func(d *helpDesk, _ *rundesk.Config) {
		d.tickets.Filters = append(d.tickets.Filters, ix.Filter{Name: "opened_at", Range: true})
	})
	v := s.signIn("staff")
	for _, c := range []struct{ zone, day, start, end string }{
		{"CET", "2026-07-01", "2026-06-30 22:00Z", "2026-07-01 22:00Z"},
		{"Asia/Calcutta", "2026-07-01", "2026-06-30 18:30Z", "2026-07-01 18:30Z"},
		{"America/Santiago", "2026-09-05", "2026-09-05 04:00Z", "2026-09-06 04:00Z"},
		{"America/Santiago", "2026-09-06", "2026-09-06 04:00Z", "2026-09-07 03:00Z"},
		{"Asia/Amman", "2021-10-29", "2021-10-28 21:00Z", "2021-10-29 22:00Z"},
	} {
		s.exec("UPDATE rundesk.users SET time_zone = ?, zone_chosen = true", c.zone)
		s.exec(`UPDATE tickets SET opened_at = CASE WHEN id <= 2 THEN ?::timestamptz ELSE ?::timestamptz END - id % 2 * interval '1 microsecond'
			WHERE id <= 4`, c.start, c.end)
		equal(t, c.day+" in "+c.zone, listed(v.Get(tickets+"?opened_at.from="+c.day+"&opened_at.to="+c.day)), []string{"2", "3"})
	}
}
