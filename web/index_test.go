package web_test

import (
	"slices"
	"testing"
)

func TestAnIndexSearchesFiltersSortsAndPages(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	s.addTickets(11, 120)
	s.exec("UPDATE tickets SET status = 'stuck' WHERE id IN (2, 3); UPDATE tickets SET subject = '100%_sure' WHERE id = 7")
	v := s.signIn("staff")

	first := v.Get(tickets).Says(".pager", "120 tickets")
	equal(t, "the first page", listed(first), span(1, 50))
	last := first.Click("Next").Click("Next").Has(0, "a[rel=next]")
	equal(t, "the last page", listed(last), span(101, 120))
	equal(t, "the page before it", listed(last.Click("Previous")), span(51, 100))

	descending := span(21, 70)
	slices.Reverse(descending)
	equal(t, "the second page, descending", listed(first.Click("ID").Click("Next")), descending)

	for query, want := range map[string][]string{
		"status=stuck": {"2", "3"}, "status=stuck&q=billing": {"2"}, "q=SUBJECT+119": {"119"}, "q=%2342": {"42"},
		"q=%25": {"7"}, "q=_": {"7"}, "q=9001": nil, "q=globex": nil, "either=or": {"1", "2"},
	} {
		equal(t, query, listed(v.Get(tickets+"?"+query).Want(200)), want)
	}
	v.Get(tickets+"?q=nothing").Says(".empty", "No tickets match").Click("Show all tickets").Says(".pager", "120 tickets")
	for _, query := range []string{"sort=note", "status=unheard-of", "after=nonsense"} {
		v.Get(tickets + "?" + query).Want(400)
	}
}

func TestARecordsPageLinksToWhatItBelongsTo(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	s.exec("UPDATE tickets SET note = 'Only on the page' WHERE id = 2; UPDATE tickets SET folder_id = 9 WHERE id = 3")
	v := s.signIn("viewer")
	index := v.Get(tickets).Omits("Only on the page", "Globex private")
	nested := index.Click("2").Says("#details", "Subject 2", "Only on the page").Click("Billing").Find("#related a").AttrOr("href", "")
	v.Get(nested).Want(200).Says(".pager", "5 tickets").Says(".crumbs", "Billing")
}

func TestADeniedActionHasNoButtonAndAnswers403(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	s.exec("UPDATE tickets SET status = 'closed' WHERE id = 2")
	member, viewer := s.signIn("staff"), s.signIn("viewer")
	viewer.Get(tickets).Want(200).Omits("/actions/", `name="ids"`)
	viewer.Get(tickets + "/1").Want(200).Omits("/actions/")
	for _, path := range []string{
		choose(member, "Close", "1").Path, member.Get(tickets).Click("Report").Path, member.Get(tickets + "/1").Click("Annotate").Path,
	} {
		viewer.Get(path).Want(403)
		viewer.Post(path, form("reason", "x")).Want(403)
	}
	viewer.Post(tickets+"/actions/close/select", form("ids", "1")).Want(403)

	member.Get(tickets + "/2").Want(200).Omits("/actions/")
	member.Get(tickets+"/2/actions/close").Want(403).Says("main", "The ticket is closed.")
	member.Post(tickets+"/2/actions/close?form=6f1f3c1e-0000-4000-8000-000000000000", form("reason", "x")).Want(403)
	s.wantRuns(0)
}

func TestAnotherTenantsRecordsAndRunsAnswer404(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	run := "/t/globex" + startClosing(s.signIn("staff"), "1").Path[len("/t/acme"):]
	outsider := s.signIn("outsider")
	for _, path := range []string{
		tickets, runs, "/t/unheard-of/tickets", "/t/globex/tickets/1", "/t/globex/tickets/1/actions/close", "/t/globex/folders/1/tickets",
		run, run + "/progress", run + "/failures", run + "/failures.csv", run + "/log", run + "/retry/form",
	} {
		outsider.Get(path).Want(404).Omits("Subject 1", "Acme")
	}
	for _, control := range []string{"/cancel", "/pause", "/resume", "/retry", "/seen"} {
		outsider.Post(run+control, nil).Want(404)
	}
	outsider.Get("/t/globex/tickets").Has(0, "#banner li")
	outsider.Get("/t/globex/runs").Says("#runs", "No runs yet").Has(0, "[data-poll]")
	outsider.Get("/admin/tickets").Want(403)
	s.signIn("admin").Get("/admin/tickets").Says(".pager", "13 tickets").Says("#banner", "by Staff in Acme")
}

func TestANestedRouteReachesOnlyItsParentsRecords(t *testing.T) {
	t.Parallel()
	s := newSite(t).work()
	v := s.signIn("staff")
	index := v.Get("/t/acme/folders/2/tickets")
	equal(t, "the folder's tickets", listed(index), []string{"2", "4", "6", "8", "10"})
	v.Get("/t/acme/folders/2/tickets/1").Want(404)
	index.Press("Close", form("ids", "1", "ids", "2")).Follow().Says("#left-out", "1 ticket could not be found")

	opened := index.Click("Select all 5 matching").Press("Close", nil).Follow().Says("#targets", "All tickets of Billing")
	s.exec("UPDATE tickets SET folder_id = 1 WHERE id = 4")
	opened.Submit(form("reason", "x")).Follow().Ends("Completed with errors").Says("#failures", "Missing", "Ticket 4")
	s.wantTouched("2", "6", "8", "10")
}

func TestANarrowerPortalWithoutRunsStillRunsItsActions(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	v := s.signIn("staff")
	s.signIn("viewer").Get("/inbox/acme/tickets").Want(403)
	v.Get("/inbox/acme/tickets/2").Want(404)
	v.Get("/inbox/acme/tickets/9001").Want(404)
	index := v.Get("/inbox/acme/tickets")
	run := index.Click("Select all 5 matching").Press("Close", nil).Follow().Submit(form("reason", "x")).Follow()

	index.Reload().Has(0, "#banner").Has(0, "[data-poll]").Omits("/acme/runs")
	v.Get("/inbox/acme/runs").Want(404)
	s.signIn("colleague").Get(run.Path).Want(404)
	s.work()
	run.Ends("Completed").Omits(`href="/inbox/acme/runs"`)
	s.wantTouched("1", "3", "5", "7", "9")
}
