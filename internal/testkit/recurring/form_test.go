package recurring_test

import (
	"errors"
	"net/url"
	"strings"
	"testing"
	"time"

	"gorm.io/gorm"

	"github.com/rundesk/rundesk"
	ix "github.com/rundesk/rundesk/interactions"
	"github.com/rundesk/rundesk/internal/store/runstore"
	"github.com/rundesk/rundesk/internal/testkit/browsertest"
	"github.com/rundesk/rundesk/internal/testkit/webtest"
)

func TestNothingOfSchedulesShowsUntilTheyAreSetUp(t *testing.T) {
	on := newWorld(t)
	on.repeat("Mark")
	w := on.deploy(func(c *rundesk.Config) { c.StaffSchedules = false })
	ann := w.signIn("ann")
	page := onAll(ann, "/t/acme/books", "Mark").Has(0, "#repeat").Omits("Schedules")
	page.Submit(daily()).Want(422).Says("[role=alert]", "cannot be repeated")
	ann.Get(schedulesPath).Want(404)
	ann.Get("/t/acme/books?q=none").Has(0, "#for-later")
	ann.Get("/v1/openapi.json").Omits("/v1/schedules")
	w.engine.Service.RunSchedules(t.Context()) // It returns, and so does not poll.
	w.occur()
	w.expect(runCount, "0")
}

func TestAFormThatRepeatsRunsNothingNowAndSelectsAnewEachTime(t *testing.T) {
	w := newWorld(t)
	ann := w.signIn("ann")
	opened := onAll(ann, "/t/acme/books?status=out", "Mark", "b")
	typed := daily("mark", "x")
	page := opened.Submit(typed).Follow().Says("#details", "Every day at", "Ann", "All books matching Status: Out, except 1").Says("#inputs", "x")
	opened.Submit(typed).LeadsTo(page.Path)
	opened.Submit(daily("mark", "y")).Want(409).Says("[role=alert]", "already made a schedule")
	w.tick()
	w.expect(runCount, "0")
	w.expect(isPlanned, "true")

	w.occur()
	w.finish()
	w.expect(marks, "ax")
	w.exec("UPDATE books SET status = CASE code WHEN 'a' THEN 'in' ELSE 'out' END; INSERT INTO books (code) VALUES ('e')")
	w.occur()
	w.finish()
	w.expect(marks, "ax", "cx", "ex")
	w.expect(isPlanned, "true")
	w.expect(events, "schedule.made Ann form", "run.submitted Ann schedule", "run.ended Ann schedule", "run.submitted Ann schedule", "run.ended Ann schedule")

	run := page.Reload().Click("Mark 2 books").Says("#details", "A schedule", "Every day at")
	ann.Get(schedulesPath).Says("#schedules", "Mark books", "Completed")
	w.signIn("bob").Get(schedulesPath).Says("#schedules", "Mark books").Omits("Status: Out")
	w.signIn("ada").Get("/t/acme/audit?origin=schedule").Says("tbody", "A schedule", "Mark 2 books")
	page.Confirm("Remove…").Follow().Says("main", "No schedules")
	run.Reload().Says("#details", "removed")
	w.expect("SELECT count(*) FROM rundesk.schedule_occurrences", "0")
}

func TestAFilterThatMatchesNothingYetCanOnlyBeScheduled(t *testing.T) {
	w := newWorld(t)
	ann := w.signIn("ann")
	ann.Get("/t/acme/books?status=out").Has(0, "#for-later")
	list := ann.Get("/t/acme/books?status=lost").Says("#for-later", "Mark", "Stamp", "Fine")
	for _, action := range []string{"Mark", "Stamp", "Fine", "Export"} {
		opened := laterForm(list, action).Says("#left-out", "nothing to run this on now").Omits("Does not repeat", "Start later")
		opened.Submit(form("_repeat.every", "")).Want(422).Says("[role=alert]", "nothing to run")
	}
	w.expect("SELECT (SELECT count(*) FROM rundesk.runs) + (SELECT count(*) FROM rundesk.approvals)", "0")

	laterForm(list, "Mark").Submit(form("_repeat.at", farFromNow())).Follow().Says("#details", "Every day at", "All books matching Status: Lost")
	w.occur()
	w.exec("UPDATE books SET status = 'lost' WHERE code IN ('b', 'd', 'z')")
	w.occur()
	w.finish()
	w.expect(outcomes, "nothing_matched", "started")
	w.expect(marks, "b+")
}

func TestRecordsThatTheActionRefusesTodayCanBeScheduled(t *testing.T) {
	w := newWorld(t, withBooks(func(books *ix.Resource[Book]) {
		books.Bulk[0].When = func(_ ix.Actor, book *Book) error {
			if book.Status != "lost" {
				return errors.New("it is not lost")
			}
			return nil
		}
		books.Bulk[0].WhenSQL = func(db *gorm.DB, _ ix.Actor) *gorm.DB { return db.Where("status = 'lost'") }
	}))
	onAll(w.signIn("ann"), "/t/acme/books", "Mark").Says("#left-out", "nothing to run this on now", "not permitted on 3 books").Submit(daily()).Follow()
	w.exec("UPDATE books SET status = 'lost' WHERE code = 'a'")
	w.occur()
	w.finish()
	w.expect(marks, "a+")
}

// laterForm opens an action's form from a list that is empty.
func laterForm(list *webtest.Page, action string) *webtest.Page {
	return list.Press(action, url.Values{"all": {"1"}}).Follow()
}

func TestAParentASearchAndASortAreKept(t *testing.T) {
	w := newWorld(t)
	ann := w.signIn("ann")
	onAll(ann, "/t/acme/shelves/2/books", "Mark").Submit(daily("mark", "p")).Follow()
	onAll(ann, "/t/acme/books?q=c", "Mark").Submit(daily("mark", "q")).Follow()
	onAll(ann, "/t/acme/books?sort=code", "Export").Submit(daily()).Follow()
	w.occur()
	w.finish()
	w.expect(marks, "bp", "cq")
	w.expect("SELECT total FROM rundesk.runs WHERE action = 'export' AND result->'file' IS NOT NULL", "3")

	w.exec("DELETE FROM shelves WHERE id = 2")
	w.occur()
	w.expect("SELECT outcome FROM rundesk.schedule_occurrences ORDER BY outcome LIMIT 2", "failed", "started")
}

func TestInlineWorkIsQueued(t *testing.T) {
	w := newWorld(t)
	w.repeat("Stamp")
	w.occur()
	w.expect(marks)
	w.finish()
	w.expect(marks, "astamped", "bstamped")
}

func TestDatesStayOrMove(t *testing.T) {
	w := newWorld(t)
	day := func(distance int) string { return time.Now().UTC().AddDate(0, 0, distance).Format(time.DateOnly) }
	w.exec("UPDATE books SET due_on = '2999-01-01'")
	w.exec("UPDATE books SET due_on = ? WHERE code = 'a'", day(-30))
	opened := onAll(w.signIn("ann"), "/t/acme/books?due_on.to="+day(-30), "Renew")
	opened.Submit(daily("until", "1 Jan 2030", "_repeat.dates", "move")).Want(422).Says(".problem", "must be written as")
	opened.Submit(daily("until", day(7), "_repeat.dates", "move")).Follow().Says("#standing", "dates move")

	// The day of an occurrence is that of its time, however late a worker comes to it.
	w.exec("UPDATE books SET due_on = CASE code WHEN 'a' THEN '2024-01-30'::date ELSE '2024-01-31' END")
	w.exec(`UPDATE rundesk.schedules SET rule = '{"every":"cron","cron":"0 0 29 2 *","zone":"UTC"}', next_at = '2024-02-29 00:00Z'`)
	w.tick()
	due := w.texts("SELECT to_char(due_at AT TIME ZONE 'UTC' + interval '7 days', 'YYYY-MM-DD') FROM rundesk.schedule_occurrences")[0]
	w.finish()
	w.expect("SELECT marks FROM books WHERE code = 'a'", due)
	w.expect("SELECT right(description, 11) FROM rundesk.runs", "30 Jan "+due[:4])

	w.exec("DELETE FROM rundesk.schedules")
	onAll(w.signIn("ann"), "/t/acme/books?due_on.to=2024-01-30", "Renew").Submit(daily("until", "2030-01-01")).Follow()
	w.occur()
	w.finish()
	w.expect("SELECT marks FROM books WHERE code = 'a'", "2030-01-01")
}

func TestWhatCannotRecurIsNotOfferedAndIsRefused(t *testing.T) {
	w := newWorld(t)
	ann := w.signIn("ann")
	list := ann.Get("/t/acme/books")
	ticked := list.Press("Mark", url.Values{"ids": {"a"}}).Follow().Says("#repeat", "select all matching").Has(0, "[data-schedule-label]")
	onRecord, secret := ann.Get("/t/acme/books/a").Click("Delete").Has(0, "#repeat"), list.Click("Unlock").Has(0, "#repeat")
	for _, page := range []*webtest.Page{ticked, onRecord, secret} {
		page.Submit(daily()).Want(422).Says("[role=alert]", "cannot be repeated")
	}
	list.Click("Sign").Submit(daily("key", "hunter2")).Want(422).Says(".problem", "cannot be set for something that repeats")
	w.expect("SELECT count(*) FROM rundesk.schedules", "0")
	w.expect(runCount, "0")

	// The failures of a run are a list of keys, which a stored match would leave out.
	w.exec("ALTER TABLE books ADD CHECK (code <> 'a' OR marks = '')")
	run := idOf(onAll(ann, "/t/acme/books", "Mark").Submit(nil).Follow())
	w.engine.Worker.Perform(t.Context(), runstore.Job{RunID: run})
	onAll(ann, "/t/acme/books?_failed="+run, "Mark").Says("#targets", "1 book").Has(0, "[data-schedule-label]")
}

func TestAFaultyRepeatIsMarkedAndKeepsWhatWasTyped(t *testing.T) {
	w := newWorld(t)
	opened := onAll(w.signIn("ann"), "/t/acme/books", "Mark")
	for want, typed := range map[string]url.Values{
		"Cron line must have five fields":        form("_repeat.every", "cron", "_repeat.cron", "@every 1s"),
		"Cron line names no time":                form("_repeat.every", "cron", "_repeat.cron", "0 0 30 2 *"),
		"Day of the month must be":               form("_repeat.every", "monthly", "_repeat.day", "32"),
		"Day of the week must be":                form("_repeat.every", "weekly", "_repeat.weekday", ""),
		"Time of day must be":                    form("_repeat.every", "daily", "_repeat.at", "25:00"),
		"Time zone must be":                      daily("_repeat.zone", "<b>\x00"),
		"How often must be":                      form("_repeat.every", "hourly"),
		"Start at cannot be set for something":   daily("_start_at", "2030-01-01T00:00"),
		"Pause after cannot be set for somethin": daily("_try_first", "1"),
		"Mark must be at most 5":                 daily("mark", "toolong"),
	} {
		opened.Submit(typed).Want(422).Says(".problem", want).Has(1, "#repeat[open]")
	}
	again := opened.Submit(form("_repeat.every", "cron", "_repeat.cron", "* * *", "mark", "k"))
	if _, kept := again.Form("Mark 3 books"); kept.Get("_repeat.cron") != "* * *" || kept.Get("mark") != "k" || kept.Get("_repeat.every") != "cron" {
		t.Errorf("the form came back with %v", kept)
	}
	w.expect("SELECT count(*) FROM rundesk.schedules", "0")
	w.expect(runCount, "0")
}

func TestATenantHasABoundedNumberOfSchedulesInPages(t *testing.T) {
	w := newWorld(t)
	w.repeat("Mark")
	w.exec(`INSERT INTO rundesk.schedules SELECT (jsonb_populate_record(s, jsonb_build_object('id', gen_random_uuid()))).*
		FROM rundesk.schedules AS s, generate_series(1, 199)`)
	onAll(w.signIn("bob"), "/t/acme/books", "Mark").Submit(daily()).Want(409).Says("[role=alert]", "already 200 schedules")
	w.exec("UPDATE books SET shelf_id = 1 WHERE code = 'z'")
	onAll(w.signIn("otto"), "/t/globex/books", "Mark").Submit(daily()).Follow()

	seen := map[string]bool{}
	for page := w.signIn("bob").Get(schedulesPath); ; page = page.Click("Next") {
		for _, address := range page.Omits("Status: Out", "Otto").Attrs("#schedules th a", "href") {
			seen[address] = true
		}
		if page.Labelled("a", "Next").Length() == 0 {
			break
		}
	}
	if len(seen) != 200 {
		t.Errorf("the pages list %d schedules", len(seen))
	}
}

func TestRepeatInABrowser(t *testing.T) {
	for name, scripts := range map[string]bool{"with scripts": true, "without": false} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t)
			tab := browsertest.Open(t, w.url)
			if !scripts {
				tab.WithoutScripts()
			}
			tab.Go("/login").SignIn("ann@example.com", webtest.Password).Go("/t/acme/books?status=out&select=all").Follow("Mark").Click("#repeat summary")
			expectShown := func(want string) {
				t.Helper()
				got := browsertest.Eval[[]string](tab, `[...document.querySelectorAll("#repeat [name], #action footer button")]
					.filter((e) => e.checkVisibility()).map((e) => e.name.replace("_repeat.", "") || e.innerText.trim() || JSON.parse(getComputedStyle(e, "::after").content))`)
				if strings.Join(got, ", ") != want {
					t.Errorf("the form shows %q, want %q", got, want)
				}
			}
			choose := func(kind string) { tab.Run(browsertest.Element(`[name="_repeat.every"]`) + `.value = "` + kind + `"`) }
			expectShown("every, Mark 2 books")
			if strings.Contains(browsertest.Eval[string](tab, browsertest.Element("#repeat")+".innerText"), "Nothing runs now") {
				t.Error("a form that will run at once says that it will not")
			}
			choose("cron")
			expectShown("every, cron, zone, Create the schedule")
			tab.Shows("#repeat", "Nothing runs now")
			choose("monthly")
			expectShown("every, day, at, zone, Create the schedule")
			tab.Click("[data-schedule-label]").Shows("#details", "On day 1 of every month at 06:00").Follow("Pause").Shows("#standing", "Paused by Ann")
			tab.Go(schedulesPath).Follow("Resume").Shows("#schedules", "06:00").Follow("Run now…").Follow("Run now").Shows("h1", "Mark 2 books")
			w.expect(runCount, "1")
		})
	}
}
