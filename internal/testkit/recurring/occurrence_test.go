package recurring_test

import (
	"context"
	"errors"
	"net/http"
	"sync"
	"sync/atomic"
	"testing"

	"gorm.io/gorm"

	"github.com/rundesk/rundesk"
	ix "github.com/rundesk/rundesk/interactions"
	"github.com/rundesk/rundesk/internal/testkit/webtest"
)

const notices = "/t/acme/-/notices"

func TestWhenNothingMatchesThereIsNoRunAndNoNotice(t *testing.T) {
	w := newWorld(t)
	page := w.repeat("Mark")
	w.exec("UPDATE books SET status = 'in'")
	w.occur()
	w.expect(runCount, "0")
	w.expect("SELECT count(*) FROM rundesk.selections", "1") // The form's.
	w.expect(isPlanned, "true")
	page.Reload().Says("#occurrences", "Nothing matched").Says("#outcome", "Active")
	page.Confirm("Run now…").Follow().Says("main", "Nothing was run. None of the selected books")
	w.signIn("ann").Get(notices).Says("main", "You are up to date")
}

func TestNothingMatchedIsAnErrorThatGoCanFind(t *testing.T) {
	w := newWorld(t, withBooks(func(r *ix.Resource[Book]) {
		r.Bulk[0].When = func(ix.Actor, *Book) error { return ix.Failf("Not today.") }
	}))
	dispatch := func(call rundesk.Call) error {
		call.Action, call.As, call.Tenant = "books.mark", "ann@example.com", "acme"
		_, err := w.app.Dispatch(t.Context(), nil, call)
		return err
	}
	err := dispatch(rundesk.Call{Filters: map[string]string{"status": "lost"}})
	refusal, isRefusal := err.(*rundesk.Refusal) //nolint:errorlint // As released code may do.
	if !errors.Is(err, rundesk.ErrNothingMatched) || !isRefusal || refusal.Message != "None of the selected books is available, so there is nothing to run." {
		t.Errorf("with no match: %#v", err)
	}
	if err := dispatch(rundesk.Call{All: true}); !errors.Is(err, rundesk.ErrNothingMatched) {
		t.Errorf("with every match refused: %v", err)
	}
	for _, call := range []rundesk.Call{{IDs: []string{"gone"}}, {Filters: map[string]string{"colour": "red"}}} {
		if err := dispatch(call); err == nil || errors.Is(err, rundesk.ErrNothingMatched) {
			t.Errorf("%+v: %v", call, err)
		}
	}
}

func TestAnOccurrenceIsPassedOverWhileTheLastIsGoing(t *testing.T) {
	w := newWorld(t)
	page := w.repeat("Fine")
	w.occur()
	w.occur()
	page.Confirm("Run now…").Follow().Says("main", "is not over yet").Says("#occurrences", "Passed over")
	request := w.texts("SELECT id FROM rundesk.approvals")[0]
	w.signIn("mia").Get("/t/acme/approvals/"+request).Says("#details", "A schedule", "Every day").Press("Approve", nil).Follow()
	w.occur()
	w.finish()
	w.expect(marks, "a+", "b+")
	w.expect("SELECT schedule_id FROM rundesk.runs", idOf(page))
	page.Reload().Says("#occurrences", "Completed")

	w.occur()
	w.expect(outcomes, "requested", "skipped", "skipped", "requested")
	w.exec("UPDATE rundesk.approvals SET expires_at = now() WHERE closed_at IS NULL")
	w.occur()
	w.expect("SELECT count(*) FROM rundesk.approvals", "3")
	w.expect(runCount, "1")
}

func TestDowntimeIsMadeUpOnceAndAPauseIsNot(t *testing.T) {
	w := newWorld(t)
	page := w.repeat("Mark")
	w.exec("UPDATE rundesk.schedules SET next_at = next_at - interval '400 days'")
	w.tick()
	w.finish()
	w.tick()
	w.expect("SELECT (due_at > now() - interval '1 day')::text FROM rundesk.schedule_occurrences", "true")
	page.Reload().Says("#occurrences", "No worker had run it")

	w.fallDue()
	page.Press("Pause", nil).Follow()
	page.Press("Pause", nil).Follow().Press("Resume", nil).Follow()
	w.tick()
	w.expect(runCount, "1")
	w.expect(isPlanned, "true")
	w.expect(events+" OFFSET 3", "schedule.paused Ann form", "schedule.resumed Ann form")
}

// The database's clock cannot be moved, so the stored times are moved the other way.
func TestAClockThatIsSetBackNeitherRepeatsNorStallsASchedule(t *testing.T) {
	w := newWorld(t)
	w.repeat("Mark")
	const passAgain = "UPDATE rundesk.schedules SET next_at = next_at - interval '1 day'"
	for range 2 {
		w.exec(passAgain)
		w.tick()
		w.finish()
	}
	w.exec("DELETE FROM rundesk.schedule_occurrences")
	w.exec(passAgain)
	w.tick()
	w.expect(runCount, "1")

	shift := func(by string) {
		w.exec("UPDATE rundesk.schedules SET next_at = next_at + ?::interval, planned_at = planned_at + ?::interval", by, by)
		w.tick()
	}
	shift("1 hour")
	w.expect("SELECT (planned_at > now())::text FROM rundesk.schedules", "true")
	shift("1 year")
	w.expect(isPlanned, "true")
	w.expect(runCount, "1")
}

func TestAnOwnerWhoHasLostTheRightIsToldAndTheSchedulePausesItself(t *testing.T) {
	w := newWorld(t)
	page := w.repeat("Mark")
	ann, ada, bob := w.signIn("ann"), w.signIn("ada"), w.signIn("bob")
	w.exec("UPDATE rundesk.memberships SET role = 'viewer' WHERE user_id = 1")
	w.occur()
	ann.Get(notices).Says("main", "Your schedule could not run.")
	ada.Get(notices).Says("main", "its owner, Ann, has no access")
	bob.Get(notices).Says("main", "You are up to date")
	bob.Get(page.Path).Says("#occurrences", "Could not run").Omits("does not have permission", "Status: Out")
	ann.Get(page.Path).Says("#standing", "Ann does not have permission for “Mark”.")
	w.occur()
	ann.Get(notices).Says("main", "You are up to date")

	w.exec("DELETE FROM rundesk.users WHERE id = 1")
	for range 4 {
		w.occur()
	}
	w.expect(outcomes, "failed", "failed", "failed", "failed", "failed")
	ada.Get(page.Path).Says("#standing", "has paused itself", "no longer exists")
	w.expect(events, "schedule.made Ann form", "schedule.failed Ann schedule", "schedule.failed Ann schedule", "schedule.paused schedule")
	w.expect(runCount, "0")
}

func TestAScheduleThatNoLongerFitsFailsAndNeverSelectsMore(t *testing.T) {
	w := newWorld(t)
	page := onAll(w.signIn("ann"), "/t/acme/books?status=out&q=a", "Mark").Submit(daily()).Follow()
	for want, edit := range map[string]func(*ix.Resource[Book]){
		`no filter named "status"`: func(r *ix.Resource[Book]) { r.Filters = nil },
		`has no choice "out"`:      func(r *ix.Resource[Book]) { r.Filters[0].Choices = ix.Choices("in") },
		`have no filter named`:     func(r *ix.Resource[Book]) { r.Filters[0].Allow = ix.Admins },
		"cannot be searched":       func(r *ix.Resource[Book]) { r.Search = nil },
		"no longer exists.":        func(r *ix.Resource[Book]) { r.Bulk = nil },
		"has been replaced":        func(r *ix.Resource[Book]) { r.Policy = ix.Policy{Name: "all", Scope: ix.Everything} },
		"The input “mark”":         func(r *ix.Resource[Book]) { r.Bulk[0].Do = r.Bulk[3].Do },
	} {
		w.exec("UPDATE rundesk.schedules SET failures = 0")
		w.deploy(withBooks(edit)).occur()
		page.Reload().Says("#standing", want)
	}
	w.expect(runCount, "0")
	w.occur()
	page.Reload().Says("#outcome", "Active")
}

func TestRunNowHasTheRightsOfWhoeverPressesIt(t *testing.T) {
	var adminsMayRun atomic.Bool
	w := newWorld(t, withBooks(func(r *ix.Resource[Book]) {
		r.Bulk[0].Allow = func(a ix.Actor) bool { return !a.Admin || adminsMayRun.Load() }
	}))
	page := w.repeat("Mark")
	planned := w.texts("SELECT next_at::text FROM rundesk.schedules")[0]
	w.signIn("bob").Post(page.Path+"/run", nil).Want(403)
	question := w.signIn("ada").Get("/admin/-/schedules/"+idOf(page)).Click("Run now…").Says("#action", "It runs as you, and not as Ann")
	question.Submit(nil).Follow().Says("main", "Ada does not have permission")
	w.expect(runCount, "0")

	adminsMayRun.Store(true)
	run := question.Submit(nil).Follow()
	w.finish()
	question.Submit(nil).LeadsTo(run.Path)
	w.expect("SELECT initiator_name || ' ' || tenant_name FROM rundesk.runs", "Ada Acme")
	w.expect(marks, "a+", "b+", "d+")
	w.expect("SELECT next_at::text FROM rundesk.schedules", planned)
	page.Reload().Says("#occurrences", "Run by Ada")
}

func TestWorkersAndPressesAtOnceMakeOneRun(t *testing.T) {
	w := newWorld(t)
	schedule, err := w.as("ann").Schedules().Get(idOf(w.repeat("Mark")))
	w.check(err)
	other := w.deploy()
	for round := range 10 {
		w.fallDue()
		var all sync.WaitGroup
		for _, worker := range []*world{w, other, w, other} {
			all.Go(func() { _ = worker.engine.Service.StartDueSchedules(t.Context()) })
		}
		if round%2 == 1 {
			all.Go(func() { _, _ = schedule.RunNow("") })
			all.Go(func() { _, _ = schedule.RunNow("") })
		}
		all.Wait()
		w.tick()
		w.expect(runCount+" WHERE state = 'pending'", "1")
		w.finish()
	}
	w.expect("SELECT count(*) FROM rundesk.schedule_occurrences WHERE due_at IS NOT NULL", "10")
}

func TestOnlyTheLastOccurrencesAreKept(t *testing.T) {
	w := newWorld(t)
	w.repeat("Mark")
	for range 53 {
		w.occur()
	}
	w.expect("SELECT concat(count(*), ' ', min(id)) FROM rundesk.schedule_occurrences", "50 4")
	w.expect(runCount, "1")
}

func TestUnderAHostsIdentityAnErrorIsTriedAgainAndARefusalIsNot(t *testing.T) {
	var directory atomic.Value
	directory.Store("up")
	w := newWorld(t, func(c *rundesk.Config) {
		c.Prefix = "/office"
		c.Identity = &rundesk.Identity{
			Current: func(*http.Request) (string, error) { return "u|7", nil },
			Tenants: func(context.Context, *gorm.DB, string) ([]string, error) { return []string{"1"}, nil },
			Load: func(context.Context, *gorm.DB, string, string) (*ix.Actor, error) {
				switch directory.Load() {
				case "down":
					return nil, errors.New("the directory is down")
				case "gone":
					return nil, nil
				}
				return &ix.Actor{Name: "Una", Roles: []string{"clerk"}}, nil
			},
		}
	})
	page := onAll(webtest.NewVisitor(t, w.url), "/office/t/1/books?status=out", "Mark").Submit(daily()).Follow()
	tryAgain := func() error {
		w.exec("UPDATE rundesk.schedules SET tried_at = tried_at - interval '200 seconds'")
		return w.engine.Service.StartDueSchedules(t.Context())
	}
	directory.Store("down")
	w.fallDue()
	if tryAgain() == nil {
		t.Error("a worker has not reported that the directory is down")
	}
	directory.Store("up")
	w.check(tryAgain())
	w.finish()
	w.expect("SELECT initiator_id FROM rundesk.runs", "u|7")

	directory.Store("down")
	w.fallDue()
	for range 4 {
		_ = tryAgain()
	}
	w.expect(outcomes, "started")
	w.check(tryAgain())
	directory.Store("gone")
	w.occur()
	w.expect(outcomes, "started", "failed", "failed")
	directory.Store("up")
	page.Reload().Says("#occurrences", "An unexpected error occurred", "no longer exists").Omits("directory is down")
}

func TestAnOccurrenceThatEndsEachWorkerIsGivenUp(t *testing.T) {
	w := newWorld(t)
	page := w.repeat("Mark")
	w.exec("UPDATE rundesk.schedules SET tries = 5")
	w.occur()
	page.Reload().Says("#standing", "Each worker that began it stopped")
	w.expect(isPlanned, "true")
	w.expect(runCount, "0")
}
