package web_test

import (
	"bytes"
	"net/http"
	"strings"
	"testing"

	"github.com/rundesk/rundesk"
	"github.com/rundesk/rundesk/internal/testkit/slowtest"
)

func TestARunsPageShowsProgressAndPollsOnlyWhileItIsActive(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	v := s.signIn("staff")
	run := choose(v, "Step", span(1, 4)...).Submit(nil).Follow().Says("#outcome", "Queued").Says("#progress", "Waiting for a worker.").
		Says("#details", "Staff", "Chosen one by one").Has(1, "[data-poll]").Says("noscript", `http-equiv="refresh"`)

	first := run.Poll().Want(200).Omits("<html")
	unchanged := http.Header{"Rundesk-Fragment": {"1"}, "If-None-Match": {first.Header.Get("ETag")}}
	equal(t, "the body of a 304", len(v.Do("GET", first.Path, unchanged, nil).Want(304).Body), 0)

	s.work().desk.gate.let(1)
	run.Until("#progress", "1 of 4 tickets done.").Says("#outcome", "Running").Says("#progress", "25%").
		Says("#pace", "tickets a", "left").Says("#counts", "Succeeded1", "Remaining3").Has(1, "progress[value='1'][max='4']")
	v.Do("GET", first.Path, unchanged, nil).Want(200).Says("#progress", "1 of 4")

	s.desk.gate.let(3)
	ended := run.Ends("Completed").Says("#counts", "Succeeded4").Says("#timeline", "Queued by Staff", "Started", "Completed").
		Has(0, "noscript, #run button")
	last := run.Poll().Want(200).Has(0, "[data-poll]")
	equal(t, "the last fragment", last.Words("#run"), ended.Words("#run"))
}

func TestFailuresAreGroupedByReasonAndLinked(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	s.exec("UPDATE tickets SET status = CASE id WHEN 4 THEN 'broken' ELSE 'stuck' END WHERE id IN (2, 3, 4)")
	run := startClosing(s.signIn("staff"), span(1, 6)...)
	s.exec("UPDATE tickets SET deleted_at = now() WHERE id = 5; UPDATE tickets SET status = 'closed' WHERE id = 6")
	s.work()
	run = run.Ends("Completed with errors").Says("#counts", "Succeeded1", "Failed3", "Missing1", "Unauthorized1").Has(4, ".groups > li").
		Says(".groups > li:first-child", "The ticket is stuck.", "2 tickets").Says("#failures", "(reference ", "The ticket is closed.").Omits(rawError)
	run.Click("Ticket 3").Says("#details", "Subject 3")
	run.Click("List them all").Has(5, "tbody tr").Omits(rawError)
	s.wantTouched("1")
}

func TestHaltAndTransactionalSayWhatWasApplied(t *testing.T) {
	t.Parallel()
	s := newSite(t).work()
	s.exec("UPDATE tickets SET status = 'stuck' WHERE id = 3")
	v := s.signIn("staff")
	moving := choose(v, "Move", span(1, 5)...).Submit(nil).Follow()
	s.desk.gate.let(2)
	moving.Until("#progress", " of 5 tickets prepared, not yet committed.").Omits("/pause")
	v.Post(moving.Path+"/pause", nil).Want(409)
	s.desk.gate.let(100)
	moving.Ends("Failed").Says("#progress", "Nothing was applied.").Says("#failures", "Ticket 3")
	s.wantTouched()

	choose(v, "Step", span(1, 5)...).Submit(nil).Follow().Ends("Failed").Says("#progress", "Applied to 2 of 5 tickets. 2 were not attempted.")
	s.wantTouched("1", "2")
}

func TestOpaqueWorkWithNoTotalHasAMovingBar(t *testing.T) {
	t.Parallel()
	s := newSite(t).work()
	v := s.signIn("staff")
	run := v.Get(tickets).Click("Report").Submit(nil).Follow().Until("#log", "a private log line").Has(1, "progress:not([value])")
	equal(t, "the progress", run.Words("#progress"), "Working…")
	v.Get(tickets).Says("#banner", "Report", "Running").Has(1, "#banner progress:not([value])")
	s.desk.gate.let(1)
	run.Ends("Completed").Says("#result", "a private result").Has(1, "progress[value='1'][max='1']")
}

func TestAHundredThousandFailuresKeepThePageSmall(t *testing.T) {
	slowtest.Skip(t)
	t.Parallel()
	s := newSite(t).work()
	s.exec("UPDATE tickets SET status = 'stuck'")
	v := s.signIn("staff")
	run := startClosing(v, "1").Ends("Completed with errors")
	// Half share the real failure's reason, and the others each have their own.
	s.exec(`
		INSERT INTO rundesk.run_failures SELECT run_id, n, n + 1, disposition, CASE WHEN n < 50000 THEN reason ELSE '=Reason ' || n END, '',
			CASE WHEN n < 50000 THEN group_id ELSE md5(n::text)::uuid END FROM rundesk.run_failures, generate_series(1, 99999) AS n;
		UPDATE rundesk.run_failure_groups SET count = 50000;
		INSERT INTO rundesk.run_failure_groups SELECT run_id, group_id, disposition, reason, 1, position FROM rundesk.run_failures WHERE position >= 50000;
		UPDATE rundesk.runs SET total = 100000, position = 100000, failed = 100000;
		ANALYZE rundesk.run_failures, rundesk.run_failure_groups`)

	run = run.Reload().Says("#failures", "50,000 tickets", "49,991 more tickets")
	group := run.Click("and 49,994 more").Click("Next").Has(50, "tbody tr").Says("tbody tr:first-child", "Ticket 51")
	for _, path := range []string{run.Path, run.Path + "/progress", group.Path} {
		if size := len(v.Get(path).Want(200).Body); size > 20<<10 {
			t.Errorf("%s has %d bytes", path, size)
		}
	}
	file := run.Click("Download CSV").Body
	equal(t, "lines in the file", bytes.Count(file, []byte("\n")), 100_001)
	equal(t, "its last line", string(file[bytes.LastIndexByte(file[:len(file)-1], '\n')+1:]), "100000,failed,'=Reason 99999,\r\n")
}

func TestOnlyItsInitiatorAndAdminsReadARunsInputsResultAndLog(t *testing.T) {
	t.Parallel()
	s := newSite(t).work()
	s.exec("UPDATE tickets SET status = 'stuck' WHERE id = 2")
	s.desk.gate.let(100)
	v := s.signIn("staff")
	closed := v.Get(tickets+"?q=subject").Press("Close", form("all", "1")).Follow().Submit(form("reason", "the private reason")).Follow().
		Ends("Completed with errors").Path
	halted := choose(v, "Step", "2").Submit(nil).Follow().Ends("Failed").Path
	report := v.Get(tickets).Click("Report").Submit(nil).Follow().Ends("Completed").Path

	viewer := s.signIn("viewer")
	for _, path := range []string{closed, halted, report, closed + "/progress", halted + "/progress", report + "/progress", runs, runs + "/list"} {
		viewer.Get(path).Want(200).Omits("private reason", "private result", "private log", "is stuck", "Ticket 2", "“subject”")
	}
	viewer.Get(closed).Says("#counts", "Failed1").Says("#progress", "shown only to")
	viewer.Get(runs).Has(3, "tbody tr")
	for _, path := range []string{closed + "/failures", closed + "/failures.csv", report + "/log"} {
		viewer.Get(path).Want(403)
	}

	colleague := s.signIn("colleague")
	colleague.Get(closed).Says("#failures", "The ticket is stuck.").Omits("private reason", "“subject”")
	colleague.Get(report).Omits("private result", "private log")

	s.exec("UPDATE rundesk.memberships SET role = 'viewer' WHERE user_id = 1")
	for _, name := range []string{"staff", "admin"} {
		reader := s.signIn(name)
		reader.Get(closed).Says("#run", "the private reason", "The ticket is stuck.", "“subject”")
		reader.Get(report).Says("#run", "a private result", "a private log line")
	}
	v.Get(closed).Omits("/retry")
	v.Post(closed+"/retry", nil).Want(403)
}

func TestARunOutlivesItsActionAndItsResource(t *testing.T) {
	t.Parallel()
	s := newSite(t).work()
	s.exec("UPDATE tickets SET status = 'stuck' WHERE id = 2")
	run := startClosing(s.signIn("staff"), "1", "2").Ends("Completed with errors").Path
	for _, removal := range []change{
		func(d *helpDesk, _ *rundesk.Config) { d.tickets.Bulk = nil },
		func(d *helpDesk, _ *rundesk.Config) { d.tickets.Name = "cases" },
	} {
		later := serve(t, s.database, removal)
		v := later.signIn("staff")
		v.Get(run).Want(200).Says("h1", "Close 2 tickets").Says("#run", "the private reason", "Ticket 2").Omits("/retry")
		v.Get(runs).Says("tbody", "Close 2 tickets")
		v.Post(run+"/retry", nil).Want(404).Says("main", "no longer exists")
		later.signIn("colleague").Get(run).Want(200).Omits("the private reason")
		later.signIn("admin").Get(strings.Replace(run, "/t/acme", "/admin", 1)).Want(200).Omits("/retry")
	}
}
