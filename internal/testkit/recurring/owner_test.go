package recurring_test

import (
	"log/slog"
	"strings"
	"testing"

	"github.com/rundesk/rundesk"
)

func TestAnOwnerWhoIsNoUserIsToldOfBeforeTheFirstTime(t *testing.T) {
	schedule := nightly("n")
	schedule.Call.As = "new@example.com"
	var log strings.Builder
	w := newWorld(t, declaring(schedule), func(c *rundesk.Config) { c.Logger = slog.New(slog.NewTextHandler(&log, nil)) }).start()
	w.renew()
	if strings.Count(log.String(), `schedule=nightly reason="there is no user new@example.com"`) != 1 {
		t.Errorf("the log is %s", &log)
	}
	list := w.signIn("ada").Get("/admin/-/schedules").Says("#schedules", "Its owner has no access")
	page := list.Click("Mark books").Says("#standing", "It will fail unless its owner, new@example.com, has access").Omits("Active")

	w.exec("UPDATE rundesk.users SET email = 'new@example.com' WHERE name = 'Bob'")
	w.renew()
	list.Reload().Omits("has no access")
	page.Reload().Says("main", "Active").Omits("It will fail")
}

func TestADeclaredScheduleIsFoundByItsName(t *testing.T) {
	w := newWorld(t, declaring(nightly("n"))).start()
	schedule, err := w.as("ann").Schedules().Get("nightly")
	w.check(err)
	w.expect("SELECT id::text FROM rundesk.schedules", schedule.ID)
	if _, err := w.as("ann").Schedules().Get("weekly"); err == nil {
		t.Error("a name that no schedule has was found")
	}
}
