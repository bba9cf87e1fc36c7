package web_test

import (
	"net/http"
	"net/url"
	"strings"
	"testing"

	"github.com/rundesk/rundesk/internal/testkit/pgtest"
	"github.com/rundesk/rundesk/internal/testkit/webtest"
)

// copyRun adds copies of the one run there is.
func (s *site) copyRun(copies int) {
	s.t.Helper()
	s.exec(`INSERT INTO rundesk.runs SELECT copy.* FROM (SELECT * FROM rundesk.runs LIMIT 1) AS run, generate_series(1, ?::int) AS n,
		jsonb_populate_record(run.*::rundesk.runs, jsonb_build_object(
			'id', gen_random_uuid(), 'token', gen_random_uuid(), 'total', n + 1, 'initiator_id', (2 + n % 2)::text)) AS copy`, copies)
}

func TestTheBannerShowsRunsInFlightAndYourOwnThatEndedBadly(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	s.exec("UPDATE tickets SET status = 'stuck' WHERE id = 2")
	v, colleague := s.signIn("staff"), s.signIn("colleague")
	v.Get(tickets).Has(0, "#banner li, [data-poll]")
	good, bad, dismissed := startClosing(v, "1"), startClosing(v, "2", "3"), startClosing(v, "2")
	watched := colleague.Get(tickets).Has(3, "#banner li").Has(1, "[data-poll]").Has(1, "#banner a[href='"+good.Path+"']").
		Says("#banner", "Close 2 tickets", "by Staff", "0 of 2")
	v.Get("/t/acme/folders").Has(0, "#banner li, [data-poll]")

	s.work()
	for _, run := range []*webtest.Page{good, bad, dismissed} {
		colleague.Get(run.Path).Until("#timeline", "Completed")
	}
	watched.Poll().Has(3, "#banner li").Has(0, "[data-poll]").Says("#banner", "Completed with errors", "Reload it")
	watched.Reload().Has(0, "#banner li, [data-poll]")

	bad.Poll().Has(1, "[data-seen]")
	v.Get(tickets+"?status=open").Has(2, "#banner li").Has(0, "[data-poll]").Press("Dismiss", nil).LeadsTo(tickets+"?status=open").
		Follow().Has(1, "#banner li").Click("Close 2 tickets")
	v.Get(tickets).Has(0, "#banner li")
}

func TestTheRunsIndexFiltersAndPollsOnlyWhileARunIsActive(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	v := s.signIn("staff")
	v.Get(runs).Says("#runs", "No runs yet").Has(0, "[data-poll], noscript")
	startClosing(v, "1").Confirm("Cancel…")
	s.copyRun(60)
	v.Get(runs).Has(50, "tbody tr").Has(0, "[data-poll], noscript")

	active := startClosing(v, "1")
	for query, rows := range map[string]int{"outcome=active": 1, "outcome=pending": 1, "outcome=failed": 0, "by=me": 2, "resource=folders": 0} {
		v.Get(runs+"?"+query).Want(200).Has(rows, "tbody tr")
	}
	second := v.Get(runs+"?outcome=cancelled&sort=-total").Click("Next").Has(11, "tbody tr").Has(1, "[data-poll]").Has(1, "noscript").
		Says("tbody tr:first-child", "Close 11 tickets")
	polled := second.Poll().Want(200).Has(1, "[data-poll]")
	equal(t, "the polled rows", polled.Attrs("tbody tr", "id"), second.Attrs("tbody tr", "id"))
	equal(t, "the polled links", polled.Attrs("a", "href"), second.Attrs("#runs a", "href"))

	active.Confirm("Cancel…")
	second.Poll().Has(0, "[data-poll]")
	v.Get(runs + "?outcome=unheard-of").Want(400)
}

func TestListsTakeTheSameQueriesFor5RowsAndFor50(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	statements := pgtest.Watch(t, s.app.DB())
	v, viewer, admin := s.signIn("staff"), s.signIn("viewer"), s.signIn("admin")
	startClosing(v, "1")
	measure := func(rows int) (counts []int) {
		for _, get := range []func() *webtest.Page{
			func() *webtest.Page { return v.Get(runs) }, func() *webtest.Page { return viewer.Get(runs + "/list") },
			func() *webtest.Page { return admin.Get("/admin/runs") }, func() *webtest.Page { return v.Get(tickets) },
		} {
			counts = append(counts, len(statements.During(func() { get().Want(200).Has(rows, "tbody tr") })))
		}
		return counts
	}
	s.copyRun(4)
	s.exec("DELETE FROM tickets WHERE id > 5")
	few := measure(5)
	s.copyRun(45)
	s.addTickets(6, 50)
	equal(t, "queries", measure(50), few)
	if t.Logf("queries: %v", few); few[0] == 0 {
		t.Error("no query was counted")
	}
}

func TestAPollWritesNothing(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	v := s.signIn("staff")
	active, unseen := startClosing(v, "1"), startClosing(v, "2")
	pages := []*webtest.Page{active, unseen, v.Get(tickets), v.Get(runs)}
	unseen.Confirm("Cancel…").Want(303)
	v.Get(tickets).Press("Close", nil).Want(303) // Leaves a flash, which a poll must not take.

	separator := "?"
	if strings.Contains(s.database, "?") {
		separator = "&"
	}
	v.Base = serve(t, s.database+separator+"default_transaction_read_only=on").url
	for _, page := range pages {
		equal(t, "cookies", page.Poll().Want(200).Header.Values("Set-Cookie"), nil)
	}
	v.Post(active.Path+"/cancel", nil).Want(500) // Shows that a write would have been noticed.
}

func TestAPollAfterTheSessionEndsIsRefusedAndNotRedirected(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	v := s.signIn("staff")
	run := startClosing(v, "1")
	s.exec("UPDATE rundesk.sessions SET expires_at = now()")
	run.Poll().Want(http.StatusUnauthorized)
	v.Get(run.Path).LeadsTo("/login?return_to=" + url.QueryEscape(run.Path))
	run.Click("Sign in to continue").Press("Sign in", credentials("staff")).LeadsTo(run.Path)
}
