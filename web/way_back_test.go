package web_test

import (
	"net/http"
	"net/url"
	"strings"
	"testing"

	"github.com/rundesk/rundesk/internal/testkit/browsertest"
	"github.com/rundesk/rundesk/internal/testkit/webtest"
)

func TestOneStepLeadsBackToTheListAsItWasLeft(t *testing.T) {
	t.Parallel()
	s, _, manager := newGatedSite(t)
	s.work().addTickets(11, 130)
	s.exec("UPDATE tickets SET status = 'stuck' WHERE id = 11")
	v := s.signIn("staff")
	list := v.Get("/t/acme/folders/1/tickets?q=subject&sort=-id&status=open").Click("Next")
	leadsBack := func(page *webtest.Page) *webtest.Page {
		t.Helper()
		equal(t, "the way back from "+page.Path, page.Says("#back", "Back to tickets").Attrs("#back", "href"), []string{list.Path})
		return page
	}

	list.Press("Flag", form("ids", "40")).Follow().Submit(nil).LeadsTo(list.Path)
	opened := list.Press("Close", form("ids", "11", "ids", "41")).Follow()
	equal(t, "the form's last crumb", opened.Attrs(".crumbs li:last-child a", "href"), []string{list.Path})
	run := leadsBack(opened.Submit(form("reason", "x")).Follow().Ends("Completed with errors"))
	leadsBack(v.Post(run.Path+"/retry", nil).Follow())
	s.signIn("colleague").Get(run.Path).Want(200).Has(0, "#back")

	request := leadsBack(list.Press("Refund", form("ids", "42")).Follow().Submit(form("reason", "x")).Follow())
	approved := manager.post("/v1/approvals/"+request.Path[strings.LastIndex(request.Path, "/")+1:]+"/approve", `{}`).execution()
	leadsBack(v.Get(runs + "/" + approved[strings.LastIndex(approved, "/")+1:]))

	// By way of a record's page.
	record := v.Do(http.MethodGet, "/t/acme/folders/1/tickets/43", http.Header{"Referer": {s.url + list.Path}}, nil)
	record = record.Click("Annotate").Submit(form("reason", "x")).Follow()
	equal(t, "the record's last crumb", record.Attrs(".crumbs li:last-child a", "href"), []string{list.Path})
	leadsBack(record.Click("Close").Submit(form("reason", "x")).Follow())
}

func TestBrowserGoesBackThroughPreviewsAndInvalidForms(t *testing.T) {
	t.Parallel()
	s := newSite(t, withRename)
	tab := browsertest.Open(t, s.url).WithoutScripts().Go(tickets+"?status=open").SignIn("staff@example.com", "wrong").Shows("[role=alert]", "password").
		Until(element("#email")+".value === 'staff@example.com'").SignIn("staff@example.com", webtest.Password)
	back := func() *browsertest.Tab { return tab.Run("window.back = true; history.back()").Until("!window.back") }
	back().Shows("h1", "Tickets")

	tab.Click(box(4)).Follow("Rename").Until("document.activeElement.name === 'prefix'").Type("[name=prefix]", "kept").Follow("Preview").Follow("Cancel")
	back().Shows("#preview", "kept").Until(element("[name=prefix]")+".value === 'kept'").Follow("Rename 1 ticket").Shows("#outcome", "Queued")
	back().Shows("#action", "already been submitted")

	tab.Go(tickets).Click(box(5)).Follow("Close").Type("[name=reason]", strings.Repeat("x", 41)).Follow("Close 1 ticket").
		Until("document.activeElement.matches('[aria-invalid]')").Follow("Cancel")
	back().Shows(".problem", "40")
	s.wantRuns(1)
}

func TestAKeptReplyIsItsReadersAloneAndExpires(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	v := s.signIn("staff")
	opened := v.Get(tickets + "/1").Click("Annotate")
	post := func() string {
		header := http.Header{"Content-Type": {"application/x-www-form-urlencoded"}, "Sec-Fetch-Mode": {"navigate"}}
		typed := url.Values{"reason": {strings.Repeat("private ", 9)}}
		return v.Do(http.MethodPost, opened.Path, header, strings.NewReader(typed.Encode())).Want(303).Location()
	}
	kept := post()
	equal(t, "caching", v.Get(kept).Want(422).Says(".problem", "40").Header.Get("Cache-Control"), "no-store")
	s.signIn("colleague").Get(kept).LeadsTo(opened.Path)
	_, id, _ := strings.Cut(kept, "_reply=")
	s.signIn("outsider").Get("/t/globex/tickets?_reply=" + id).LeadsTo("/t/globex/tickets")
	v.Get(tickets + "?_reply=%00").LeadsTo(tickets)

	for range 25 {
		kept = post()
	}
	equal(t, "replies that are kept", s.texts("SELECT count(*) FROM rundesk.replies"), []string{"20"})
	s.exec("UPDATE rundesk.replies SET expires_at = now()")
	v.Get(kept).LeadsTo(opened.Path)
}
