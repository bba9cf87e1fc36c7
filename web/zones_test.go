package web_test

import (
	"net/http"
	"testing"
	"time"
)

func TestTimesAreReadInTheZoneThatTheFormNamed(t *testing.T) {
	t.Parallel()
	type booking struct {
		At   time.Time `form:"at,required"`
		Room string    `form:"room,required"`
	}
	s := newSite(t, withResource("book", echo("book", make(chan booking, 1))))
	s.exec("UPDATE rundesk.users SET time_zone = 'America/Phoenix'")
	opened := s.signIn("staff").Get(tickets).Click("Book").Says("#action", "America/Phoenix")
	s.exec("UPDATE rundesk.users SET time_zone = 'Asia/Kolkata'")

	day := time.Now().AddDate(0, 0, 3).Format(time.DateOnly)
	faulty := opened.Submit(form("at", day+"T08:00", "_start_at", day+"T09:00")).Want(http.StatusUnprocessableEntity).Says("#action", "America/Phoenix")
	faulty.Submit(form("room", "A")).Follow()
	equal(t, "the start and the input, in UTC",
		s.texts(`SELECT concat_ws(' ', scheduled_at AT TIME ZONE 'UTC', split_part(input::json->'at'->>0, '[', 1)::timestamptz AT TIME ZONE 'UTC') FROM rundesk.runs`),
		[]string{day + " 16:00:00 " + day + " 15:00:00"})
}

func TestClearingOnesZoneFollowsTheBrowserAtOnce(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	account := s.signIn("staff").Get("/t/acme/-/account")
	for browser, want := range map[string]string{"Asia/Tokyo": "Asia/Tokyo", "": "UTC"} {
		account.Press("Save time zone", form("zone", "Europe/Lisbon")).Follow().Says("#time-zone", "times in Europe/Lisbon")
		account.Press("Save time zone", form("zone", "", "time_zone", browser)).Follow().Says("#time-zone", "times in "+want)
	}
}
