package web_test

import (
	"context"
	"net/http"
	"net/url"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/rundesk/rundesk"
	ix "github.com/rundesk/rundesk/interactions"
	"github.com/rundesk/rundesk/internal/testkit/await"
	"github.com/rundesk/rundesk/internal/testkit/webtest"
)

func TestAllMatchingIsFrozenWhenTheFormOpens(t *testing.T) {
	t.Parallel()
	s := newSite(t).work()
	s.addTickets(11, 100)
	s.exec("UPDATE tickets SET subject = 'Printer' WHERE id > 50; UPDATE tickets SET status = 'stuck' WHERE id BETWEEN 81 AND 100")
	opened := s.signIn("staff").Get(tickets+"?status=open&q=printer").Click("Select all 30 matching").Press("Close", nil).Follow().
		Says("#targets", "30 tickets", "Status: Open", "printer").Says("#action footer", "Close 30 tickets")

	s.exec("UPDATE tickets SET subject = 'Printer' WHERE id <= 5")
	run := opened.Reload().Says("#targets", "30 tickets").Submit(form("reason", "x")).Want(303).Follow()
	run.Ends("Completed").Has(1, "progress[value='30'][max='30']").Says("#progress", "Applied to all 30 tickets.")
	s.wantTouched(span(51, 80)...)
}

func TestAllMatchingLeavesOutWhatIsUntickedAndNeverLeavesTheTenant(t *testing.T) {
	t.Parallel()
	s := newSite(t).work()
	s.addTickets(11, 60)
	v := s.signIn("staff")
	v.Get(tickets).Click("Select all 60 matching").Press("Close", url.Values{"ids": span(3, 50)}).Follow().
		Says("#targets", "58 tickets", "except 2")
	v.Get(tickets+"?either=or").Click("Select all 2 matching").Press("Close", nil).Follow().Submit(form("reason", "x")).Follow().Ends("Completed")
	s.wantTouched("1", "2")
}

func TestTicksThatCannotRunAreAnnouncedAndLeftOut(t *testing.T) {
	t.Parallel()
	s := newSite(t).work()
	s.exec("UPDATE tickets SET status = 'closed' WHERE id = 9")
	v := s.signIn("staff")
	opened := choose(v, "Close", append(span(1, 9), "9001")...).Omits("Globex", "Ticket 9001").
		Says("#left-out", "2 of the 10 tickets", "the other 8", "1 ticket could not be found", "Ticket 9: The ticket is closed.")
	equal(t, "what is said of an id that no tenant has", choose(v, "Close", append(span(1, 9), "7777")...).Words("#action"), opened.Words("#action"))
	s.wantRuns(0)
	opened.Submit(form("reason", "x")).Follow().Ends("Completed")
	s.wantTouched(span(1, 8)...)
}

func TestAnEmptySelectionIsNeverAllRows(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	s.exec("UPDATE tickets SET status = 'closed' WHERE id = 9")
	v := s.signIn("staff")
	index := v.Get(tickets)
	for _, c := range []struct {
		posted url.Values
		want   string
	}{
		{nil, "No tickets are selected"},
		{form("all", "0"), "No tickets are selected"},
		{form("ids", ""), "None of the selected tickets"},
		{form("ids", "777", "ids", "9001", "ids", "1 OR 1=1", "ids", "99999999999999999999"), "None of the selected tickets"},
		{form("ids", "9"), "The ticket is closed."},
		{url.Values{"all": {"1"}, "except": span(1, 10)}, "None of the selected tickets"},
	} {
		index.Press("Close", c.posted).LeadsTo(tickets).Follow().Says("#flash", c.want)
	}
	index.Press("Close", form("all", "1", "match.unheard-of", "x")).Want(400)
	v.Get(tickets+"/actions/close").Follow().Says("#flash", "Tick some tickets first")
	v.Post(tickets+"/actions/close", form("reason", "x")).Want(400)
	v.Post(tickets+"/actions/close?form=6f1f3c1e-0000-4000-8000-000000000000", form("reason", "x")).Want(410)
	s.wantRuns(0)
}

func TestASelectionServesOnlyItsOwnerAndActionUntilItExpires(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	v := s.signIn("staff")
	opened := choose(v, "Close", "1")
	s.signIn("colleague").Post(opened.Path, form("reason", "x")).Want(410)
	v.Post(strings.Replace(opened.Path, "/close", "/flag", 1), nil).Want(410)
	s.exec("UPDATE rundesk.selections SET expires_at = now()")
	opened.Submit(form("reason", "x")).Want(410).Says("main", "Select the records again")
	s.wantRuns(0)
}

func TestAFormPostedManyTimesMakesOneRun(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	v := s.signIn("staff")
	opened, inline := choose(v, "Close", "1", "2"), v.Get(tickets+"/3").Click("Annotate")
	replies := make([]*webtest.Page, 4)
	var posting sync.WaitGroup
	for i := range replies {
		posting.Go(func() { replies[i] = opened.Submit(form("reason", "x")) })
		posting.Go(func() { inline.Submit(form("reason", "x")).Want(303) })
	}
	posting.Wait()
	run := replies[0].Location()
	for _, reply := range replies {
		reply.LeadsTo(run)
	}
	s.work()
	v.Get(run).Ends("Completed")
	opened.Reload().Says("#action", "already been submitted").Has(1, "a[href='"+run+"']").Has(0, "#action button")
	opened.Submit(form("reason", "x")).LeadsTo(run).Follow().Says("#flash", "nothing new was started")
	s.wantRuns(2)
	s.wantTouched("1", "2", "3")
}

func TestASubmissionOvertakenByItsTwinLeadsToTheTwinsRun(t *testing.T) {
	t.Parallel()
	var overtake atomic.Pointer[func()]
	s := newSite(t, func(d *helpDesk, _ *rundesk.Config) {
		d.tickets.Record[1].When = func(ix.Actor, *Ticket) error {
			if twin := overtake.Swap(nil); twin != nil {
				(*twin)()
				return ix.Failf("The ticket already has a note.")
			}
			return nil
		}
	})
	opened := s.signIn("staff").Get(tickets + "/1").Click("Annotate")
	overtake.Store(new(func() { opened.Submit(form("reason", "x")).Want(303) }))
	opened.Submit(form("reason", "x")).Follow().Says("#flash", "nothing new was started").Says("#outcome", "Completed")
	s.wantTouched("1")
}

func TestADroppedSubmissionLeavesEveryTargetOrNone(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	s.addTickets(10_001, 109_990)
	v := s.signIn("staff")
	opened := v.Get(tickets).Press("Step", form("all", "1")).Follow().Says("#targets", "100,000 tickets")

	// The event is a submission's last write, so this holds it with all else written.
	blocker := s.db.Begin()
	defer blocker.Rollback()
	if err := blocker.Exec("LOCK rundesk.run_events").Error; err != nil {
		t.Fatal(err)
	}
	ctx, drop := context.WithCancel(t.Context())
	defer drop()
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, s.url+opened.Path, nil)
	if err != nil {
		t.Fatal(err)
	}
	var posting sync.WaitGroup
	posting.Go(func() {
		if reply, err := v.Client.Do(request); err == nil {
			reply.Body.Close()
			t.Error("the held submission was answered")
		}
	})
	await.Until(t, "the submission is held", func() bool {
		return len(s.texts("SELECT pid FROM pg_stat_activity WHERE datname = current_database() AND wait_event = 'relation'")) > 0
	})
	drop()
	posting.Wait()
	s.wantRuns(0)
	blocker.Rollback()

	opened.Submit(nil).Follow().Says("h1", "Step 100,000 tickets")
	equal(t, "targets and jobs of each run", s.texts(`SELECT concat_ws(' ', total,
		(SELECT sum(cardinality(int_keys)) FROM rundesk.selection_packs WHERE selection_id = runs.selection_id),
		(SELECT count(*) FROM rundesk.river_job)) FROM rundesk.runs`), []string{"100000 100000 1"})
}

func TestPostedFieldsCannotChangeTheTargetTenantOrInitiator(t *testing.T) {
	t.Parallel()
	s := newSite(t).work()
	v := s.signIn("staff")
	posted := form("reason", "x", "ids", "5", "id", "5", "key", "5", "all", "1", "ticket", "5", "tenant", "globex", "tenant_id", "2",
		"initiator_id", "5", "actor", "5", "portal", "admin", "policy", "all", "action", "flag")
	choose(v, "Close", "1").Submit(posted).Follow().Ends("Completed")
	v.Get(tickets + "/2").Click("Close").Submit(posted).Follow().Ends("Completed")
	s.wantTouched("1", "2")
	equal(t, "the runs", s.texts("SELECT DISTINCT concat_ws(' ', initiator_id, tenant_id, portal, policy, action, input) FROM rundesk.runs"),
		[]string{`1 1 tenant by-tenant close {"reason": ["x"]}`})
}
