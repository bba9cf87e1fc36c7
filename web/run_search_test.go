package web_test

import (
	"net/url"
	"path"
	"strings"
	"testing"
	"time"

	"github.com/rundesk/rundesk/internal/service"
	"github.com/rundesk/rundesk/internal/testkit/slowtest"
	"github.com/rundesk/rundesk/internal/testkit/webtest"
)

// foundRuns returns the ids of the runs on a page of the index.
func foundRuns(page *webtest.Page) (ids []string) {
	for _, id := range page.Attrs("#runs tbody tr", "id") {
		ids = append(ids, strings.TrimPrefix(id, "run-"))
	}
	return ids
}

func TestRunsAreFoundByActionPersonRecordIDAndDates(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	v, c, admin := s.signIn("staff"), s.bearer("staff"), s.signIn("admin")
	closed := path.Base(startClosing(v, "1", "2").Path)
	stepped := path.Base(choose(s.signIn("colleague"), "Step", "2", "3").Submit(nil).Follow().Path)
	s.exec("UPDATE rundesk.runs SET created_at = '2026-03-01 23:30Z' WHERE id = ?", closed)
	s.exec("UPDATE rundesk.users SET time_zone = 'Asia/Tokyo'")
	both := []string{stepped, closed}
	for query, want := range map[string][]string{
		"q=close": {closed}, "q=COLLEAGUE+step": {stepped}, "q=colleague+close": nil, "q=tickets.step": {stepped}, "q=%25": nil, "q=private": nil,
		"q=" + closed: {closed}, "q=" + stepped[:23]: {stepped}, "action=tickets.step": {stepped},
		"q=ticket+1": {closed}, "q=Ticket+%232": both, "q=3&resource=tickets": {stepped}, "q=folder+1": nil, "q=ticket+99999999999999999999": nil,
		"from=2026-03-02&to=2026-03-02": {closed}, "to=2026-03-01": nil, "from=2026-03-03": {stepped},
	} {
		equal(t, query, foundRuns(v.Get(runs+"?"+query).Want(200)), want)
	}
	c.get("/v1/executions?person=coll").is("executions.#", "1", "executions.0.id", stepped)
	c.get("/v1/executions?resource=tickets&record=1&q=staff").is("executions.#", "1", "executions.0.id", closed)
	c.get("/v1/executions?to=2026-03-01T23:30:00Z").is("executions.#", "1", "executions.0.id", closed)
	c.get("/v1/executions?record=1").refused(400, "name its resource")
	c.get("/v1/executions?q=").refused(400, "not empty")
	c.get("/v1/executions?from=yesterday").refused(400, "is not a day")

	// Of a record that they cannot open, people find only their own runs.
	s.exec("DELETE FROM tickets WHERE id = 2")
	equal(t, "the runs on a deleted record", foundRuns(v.Get(runs+"?q=ticket+2")), []string{closed})
	equal(t, "the same for an admin", foundRuns(admin.Get("/admin/runs?q=ticket+2")), both)
	admin.Get("/admin/audit?q=ticket+3").Has(1, "tbody tr").Says("tbody", "Step 2 tickets")
	admin.Get("/admin/audit?q=close+staff").Has(1, "tbody tr")
	admin.Get("/admin/audit?to=2026-03-01").Has(0, "tbody tr")

	// A search that cannot be made is explained under its box.
	for _, list := range []string{"/admin/runs", "/admin/audit"} {
		admin.Get(list+"?q="+strings.Join(span(1, 40), "+")).Want(400).Says("main", "A search can have at most").Has(1, "main input[name=q]")
	}
}

func TestASearchOfTheAuditLogStopsAtItsDepthAndGoesOnFromThere(t *testing.T) {
	slowtest.Skip(t)
	t.Parallel()
	s := newSite(t)
	// One entry a minute. Those of Needle are the first 60, and 70 within the newest stretch.
	s.exec(`INSERT INTO rundesk.audit_log (at, event, tenant_id, tenant_name, actor_id, actor_name, origin, resource, action, title,
			total, succeeded, failed, missing, unauthorized, uncertain, outcome, detail)
		SELECT timestamptz '2026-01-01 00:00Z' + n * interval '1 min', 'run.submitted', '1', 'Acme', '1',
			CASE WHEN n < 60 OR n BETWEEN 60001 AND 60070 THEN 'Needle' ELSE 'Hay' END, 'form', 'tickets', 'close', 'Entry ' || n || '.', 1, 0, 0, 0, 0, 0, '', ''
		FROM generate_series(0, ?::int) AS n`, 2*service.SearchDepth+2000)
	admin := s.signIn("admin")
	first := admin.Get("/t/acme/audit?q=needle").Has(50, "tbody tr").Omits("has gone as far")
	second := first.Click("Next").Has(20, "tbody tr").Says(".pager", "The search has gone as far as")
	second.Click("Previous").Says("tbody tr:first-child", "Entry 60070.")
	second.Click("Next").Has(50, "tbody tr").Says("tbody tr:first-child", "Entry 59.").Click("Next").Has(10, "tbody tr").Omits("has gone as far")

	none := admin.Get("/t/acme/audit?q=nobody").Says("main", "Nothing matches so far")
	none.Click("Look further").Click("Look further").Says("main", "No entries match")
	admin.Get("/t/acme/audit?q=needle&to=2026-01-01").Has(50, "tbody tr").Says("tbody tr:first-child", "Entry 59.")
	admin.Get("/t/acme/audit?from=2026-01-02&to=2026-01-02").Says("tbody tr:first-child", "Entry 2879.")
	day := admin.Get("/t/acme/audit/export.csv?from=2026-01-02&to=2026-01-03").Want(200).Body
	equal(t, "the lines of two days' export", strings.Count(string(day), "\n"), 1+2*24*60)
	equal(t, "the lines of a search's export", strings.Count(string(first.Click("Export CSV").Body), "\n"), 1+130)
}

func TestTheExportOfTheAuditLogKeepsTextAsTextAndIsAudited(t *testing.T) {
	t.Parallel()
	s, c, manager := newGatedSite(t)
	s.exec("UPDATE rundesk.users SET time_zone = 'Asia/Tokyo' WHERE admin")
	manager.post(c.refund("1").pending()+"/deny", `{"reason":"=1+1"}`).want(200)
	manager.post(c.refund("2").pending()+"/approve", `{"remember":true}`).want(202)
	admin := s.signIn("admin")
	log := admin.Get("/t/acme/audit")
	for _, row := range log.Find("tbody tr").EachIter() {
		if strings.Contains(row.Text(), "Rule made") && (strings.Contains(row.Text(), "UTC") || !strings.Contains(row.Text(), "JST.")) {
			t.Errorf("the end of the rule is not in the reader's zone: %s", row.Text())
		}
	}
	exported := string(log.Says("tbody", "Rule made").Click("Export CSV").Body)
	if !strings.Contains(exported, ",'=1+1") || !strings.Contains(exported, "+09:00,approval.denied,Acme,") || strings.Contains(exported, "audit.exported") {
		t.Errorf("the export is:\n%s", exported)
	}
	log.Click("Export XLSX")
	admin.Get("/t/acme/audit?event=audit.exported").Has(2, "tbody tr").Says("tbody", "Admin")
	equal(t, "the lines of another tenant's export", strings.Count(string(admin.Get("/t/globex/audit/export.csv").Want(200).Body), "\n"), 1)
}

func TestScheduledRunsHaveAFilterAndNeverHideOneThatIsUnderWay(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	v, c := s.signIn("staff"), s.bearer("staff")
	at := time.Now().UTC().Add(48 * time.Hour)
	c.call("close", onIDs("1"), because("x"), `"start_at":"`+at.Format(time.RFC3339)+`"`).want(202)
	v.Get(tickets).Says("#banner", "Starts "+at.Format("2 Jan 2006, 15:04")).Has(0, "[data-poll]")
	s.copyRun(60)
	queued := path.Base(startClosing(v, "2").Path)
	s.exec("UPDATE rundesk.runs SET created_at = now() - interval '1 day' WHERE id = ?", queued)

	for page, region := range map[string]string{runs: "#runs", tickets: "#banner", "/t/acme": "#active"} {
		equal(t, "the first run in "+region, v.Get(page).Attrs(region+" [id^=run-]", "id")[0], "run-"+queued)
	}
	v.Get(runs+"?outcome=scheduled").Has(50, "tbody tr").Says("tbody tr:first-child", "Starts "+at.Format("2 Jan 2006")).Omits(queued)
	equal(t, "the queued runs", foundRuns(v.Get(runs+"?outcome=pending")), []string{queued})
	c.get("/v1/executions?outcome=scheduled&limit=100").is("executions.#", "61")
	c.get("/v1/executions?outcome=pending&limit=100").is("executions.#", "62")
}

func TestARunsFailuresAreSelectedOnTheirListAndARetryMendsThem(t *testing.T) {
	t.Parallel()
	s := newSite(t).work()
	s.exec("UPDATE tickets SET status = CASE id WHEN 6 THEN 'broken' ELSE 'stuck' END WHERE id IN (2, 4, 6)")
	v := s.signIn("staff")
	run := startClosing(v, span(1, 6)...).Ends("Completed with errors")
	equal(t, "those of one reason", listed(run.Click("Select these")), []string{"2", "4"})
	list := run.Click("Select them in Tickets").Says(".chip.active", "Did not succeed in: “Close 6 tickets”")
	equal(t, "all of them", listed(list), []string{"2", "4", "6"})
	list.Press("Step", nil).Follow().Says("#targets", "3 tickets", "All tickets matching the failures of “Close 6 tickets”")
	s.bearer("staff").call("flag", `"targets":{"filter":{"_failed":"`+path.Base(run.Path)+`","status":"stuck"}}`).refused(422, "The ticket is stuck")
	v.Get("/t/acme/folders?"+url.Values{service.FailedFilter: {path.Base(run.Path)}}.Encode()).Says("main", "were not folders")

	s.exec("UPDATE tickets SET status = 'open' WHERE id <> 6")
	second := run.Press(retry, nil).Follow().Ends("Completed with errors")
	run.Ends("Completed with errors").Says("#progress", "A retry has since done 2 of the 3 tickets")
	s.exec("UPDATE tickets SET status = 'open'")
	second.Press(retry, nil).Follow().Ends("Completed")
	run.Ends("Completed by a retry").Says("#progress", "nothing remains to do")
	v.Get(runs).Says("#run-"+path.Base(run.Path), "Completed by a retry", "6 of 6")
	s.bearer("staff").get("/v1/executions/"+path.Base(run.Path)).is("mended", "true", "outcome", "completed_with_errors")
}

func TestALongTimelineSaysThatThereIsMore(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	run := startClosing(s.signIn("staff"), "1").Omits("earlier events")
	s.exec("INSERT INTO rundesk.run_events (run_id, kind, actor) SELECT id, 'paused', '' FROM rundesk.runs, generate_series(1, 60)")
	run.Reload().Click("There are earlier events. See them all").Has(50, "tbody tr").
		Click("Next").Has(11, "tbody tr").Says("tbody tr:last-child", "Queued by Staff")
}
