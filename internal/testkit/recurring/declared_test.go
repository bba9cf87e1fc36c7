package recurring_test

import (
	"net/url"
	"strings"
	"testing"
	"time"

	"github.com/rundesk/rundesk"
)

func nightly(mark string) rundesk.Schedule {
	return rundesk.Schedule{Name: "nightly", When: rundesk.Daily(farFromNow()), Zone: "UTC", Call: rundesk.Call{
		Action: "books.mark", As: "ann@example.com", Tenant: "acme", Filters: map[string]string{"status": "out"}, Input: url.Values{"mark": {mark}},
	}}
}

// start and renew are what a worker does about its declarations.
func (w *world) start() *world {
	w.t.Helper()
	w.check(w.engine.Service.DeclareSchedules(w.t.Context(), true))
	return w
}

func (w *world) renew() {
	w.t.Helper()
	w.check(w.engine.Service.DeclareSchedules(w.t.Context(), false))
}

func TestAFaultyDeclarationStopsTheStartAndNamesItsField(t *testing.T) {
	t.Parallel()
	for want, spoil := range map[string]func(*rundesk.Schedule){
		"Name must be":                        func(s *rundesk.Schedule) { s.Name = "" },
		"Name is that of another":             func(s *rundesk.Schedule) { s.Name = "first" },
		"When must be daily":                  func(s *rundesk.Schedule) { s.When = rundesk.Recurrence{} },
		"the time of When must be":            func(s *rundesk.Schedule) { s.When = rundesk.Weekly(time.Monday, "6am") },
		"the day of When must be":             func(s *rundesk.Schedule) { s.When = rundesk.Monthly(0, "06:00") },
		"the cron line of When must":          func(s *rundesk.Schedule) { s.When = rundesk.Cron("* * * * * *") },
		"Zone must be":                        func(s *rundesk.Schedule) { s.Zone = "" },
		"Call.As is required":                 func(s *rundesk.Schedule) { s.Call.As = "" },
		`Call.Action "books.delete" is no`:    func(s *rundesk.Schedule) { s.Call.Action = "books.delete" },
		"as Call.Tenant is empty":             func(s *rundesk.Schedule) { s.Call.Tenant = "" },
		`"books.unlock" cannot recur`:         func(s *rundesk.Schedule) { s.Call.Action = "books.unlock" },
		"the action has no targets":           func(s *rundesk.Schedule) { s.Call.Action = "books.sign" },
		"keeps no secret":                     func(s *rundesk.Schedule) { s.Call.Action, s.Call.Input = "books.sign", form("key", "k") },
		"Call.IDs":                            func(s *rundesk.Schedule) { s.Call.IDs = []string{"a"} },
		"Call.All, a search or a filter is":   func(s *rundesk.Schedule) { s.Call.Filters = nil },
		`Call.Filters has "colour"`:           func(s *rundesk.Schedule) { s.Call.Filters["colour"] = "red" },
		`Call.Filters has "gone" for status`:  func(s *rundesk.Schedule) { s.Call.Filters["status"] = "gone" },
		`Call.Filters has "today-1d" for due`: func(s *rundesk.Schedule) { s.Call.Filters["due_on.to"] = "today-1d" },
		`Call.Parent "rooms/1"`:               func(s *rundesk.Schedule) { s.Call.Parent = "rooms/1" },
		`Call.Input has "note"`:               func(s *rundesk.Schedule) { s.Call.Input.Set("note", "x") },
		"Call.Input: mark must be at most 5":  func(s *rundesk.Schedule) { s.Call.Input.Set("mark", "toolong") },
		"Call.Input: until is required":       func(s *rundesk.Schedule) { s.Call.Action, s.Call.Input = "books.renew", nil },
		"Call.Tags":                           func(s *rundesk.Schedule) { s.Call.Tags = []string{""} },
	} {
		config, first, second := application(), nightly("x"), nightly("x")
		first.Name = "first"
		spoil(&second)
		config.DatabaseURL, config.Schedules = "postgres://127.0.0.1/unused", []rundesk.Schedule{first, second}
		_, err := rundesk.New(t.Context(), config)
		if err == nil || !strings.Contains(err.Error(), want) || !strings.HasPrefix(err.Error(), "Config.Schedules[1]") {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestADeclaredScheduleRunsAsItsOwnerOnceThereIsOne(t *testing.T) {
	schedule := nightly("")
	schedule.Zone, schedule.Call.As, schedule.Call.Tags = "Pacific/Kiritimati", "new@example.com", []string{"nightly"}
	schedule.When = rundesk.Cron("0 0 29 2 *")
	schedule.Call.Action, schedule.Call.Input, schedule.Call.Filters["due_on.to"] = "books.renew", form("until", "today+1"), "today-30"
	w := newWorld(t, declaring(schedule), func(c *rundesk.Config) { c.StaffSchedules = false }).start()
	for range 6 {
		w.occur()
	}
	ada := w.signIn("ada")
	ada.Get("/admin/-/notices").Says("main", "new@example.com")
	page := ada.Get("/admin/-/schedules").Says("#schedules", "Declared in code", "Could not run").Omits("Remove").Click("Renew books")
	page.Says("#standing", "The next run is due", "there is no user new@example.com")
	page.Says("main", "1 day after the run")
	page.Confirm("Run now…").Follow().Says("main", "cannot be run until its owner")
	ada.Post(page.Path+"/remove", nil).Want(409)

	w.exec("UPDATE rundesk.users SET email = 'new@example.com' WHERE name = 'Bob'")
	w.exec("UPDATE books SET due_on = current_date WHERE code = 'b'")
	w.renew()
	w.occur()
	w.finish()
	w.expect(marks, "a"+w.texts("SELECT to_char(max(due_at) AT TIME ZONE 'Pacific/Kiritimati' + interval '1 day', 'YYYY-MM-DD') FROM rundesk.schedule_occurrences")[0])
	w.expect("SELECT concat(initiator_name, tags) FROM rundesk.runs", `Bob["nightly"]`)
	w.signIn("new").Get(schedulesPath).Says("#schedules", "Bob", "Completed", "due_on.to=today-30")
	onAll(w.signIn("ann"), "/t/acme/books", "Mark").Has(0, "#repeat")
}

func TestOldAndNewWorkersAgreeOnAChangedDeclaration(t *testing.T) {
	before := nightly("o")
	after := before
	after.Call.Input = form("mark", "n")
	old := newWorld(t, declaring(before)).start()
	// What is due is neither lost nor doubled by the change.
	old.fallDue()
	current := old.deploy(declaring(after)).start()
	old.renew()
	old.tick()
	old.expect(runCount, "0")
	current.tick()
	current.finish()
	old.expect(marks, "an", "bn")

	// The new workers go, as in a rollback.
	old.exec("UPDATE rundesk.schedules SET declared_at = now() - interval '61 seconds'")
	old.renew()
	old.occur()
	old.finish()
	old.expect(marks, "ano", "bno")
	old.expect("SELECT event FROM rundesk.audit_log WHERE event LIKE 'schedule.%' ORDER BY id", "schedule.made", "schedule.changed", "schedule.changed")

	after.When = rundesk.Cron("0 0 29 2 *")
	old.deploy(declaring(after)).start()
	old.expect("SELECT to_char(next_at AT TIME ZONE 'UTC', 'MM-DD') FROM rundesk.schedules", "02-29")
	page := old.signIn("ann").Get(schedulesPath).Press("Pause", nil).Follow()
	old.start()
	page.Reload().Says("#schedules", "Paused", "Every day")
}

func TestARemovedDeclarationEndsWithItsLastWorker(t *testing.T) {
	old := newWorld(t, declaring(nightly("o"))).start()
	current := old.deploy().start()
	current.occur()
	current.expect(runCount, "0")
	old.tick()
	current.expect(runCount, "1")

	old.exec("UPDATE rundesk.schedules SET declared_at = now() - interval '29 days'")
	current.renew()
	current.signIn("ann").Get(schedulesPath).Says("#schedules", "No worker has it", "Remove…")
	old.exec("UPDATE rundesk.schedules SET declared_at = now() - interval '31 days'")
	current.renew()
	current.expect("SELECT count(*) FROM rundesk.schedules", "0")
	current.expect(events, "schedule.made go", "run.submitted Ann schedule", "schedule.removed go")
}
