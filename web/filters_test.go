package web_test

import (
	"errors"
	"net/http"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"github.com/rundesk/rundesk"
	ix "github.com/rundesk/rundesk/interactions"
	"github.com/rundesk/rundesk/internal/testkit/browsertest"
	"github.com/rundesk/rundesk/internal/testkit/webtest"
)

// withEveryFilter gives the tickets a filter of each kind.
func withEveryFilter(d *helpDesk, _ *rundesk.Config) {
	d.tickets.Filters = []ix.Filter{
		{Name: "status", Choices: ix.Choices("open", "closed", "stuck"), Multiple: true},
		{Name: "folder_id", Pick: "folders", Empty: true}, {Name: "note", Empty: true}, {Name: "opened_at", Range: true},
		{Name: "touches", Range: true, Allow: ix.Admins}, {Name: "subject", Choices: ix.Choices("Subject 1"), Allow: ix.Admins},
	}
}

// lastSelection is the size and the description of the latest run.
func (s *site) lastSelection() string {
	s.t.Helper()
	return s.texts("SELECT total || ': ' || description FROM rundesk.runs ORDER BY created_at DESC LIMIT 1")[0]
}

func TestAScriptsSearchIsOnePhraseUnlessItAsksForWords(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	s.exec("UPDATE tickets SET subject = 'Zoë’s large mug' WHERE id = 2")
	c := s.bearer("staff")
	for _, search := range []string{"mug large", "zoe", "Zoë's", "mug billing", "Ticket 2", "large  mug"} {
		c.call("step", `"targets":{"q":"`+search+`"}`).refused(422, "nothing to run")
		c.call("step", `"targets":{"words":"`+search+`"}`).want(202)
		equal(t, search, s.lastSelection(), "1: All tickets matching Search: “"+search+"”")
	}
	for search, want := range map[string]string{"LARGE MUG": "1", "#3": "1", "bill": "5", "subject 1": "2"} {
		c.call("step", `"targets":{"q":"`+search+`"}`).want(202)
		equal(t, search, s.lastSelection(), want+": All tickets matching Search: “"+search+"”")
	}
	c.call("step", `"targets":{"words":" "}`).refused(422, "are required")
	c.call("step", `"targets":{"words":"’"}`).refused(422, "nothing to run")
	c.call("step", `"targets":{"words":"mug","q":"mug"}`).refused(422, "q or words, and not both")
	c.call("step", `"targets":{"words":"mug","ids":[1]}`).refused(422, "ids or a filter")
}

func TestAScriptIsToldOfItsFiltersAndGivesThemLists(t *testing.T) {
	t.Parallel()
	s := newSite(t, withEveryFilter)
	s.exec("UPDATE tickets SET status = 'stuck' WHERE id < 4; UPDATE tickets SET status = 'closed', note = 'x' WHERE id = 5")
	c := s.bearer("staff")
	c.get("/v1/actions").want(200).Omits(`"touches"`, "Subject 1")
	described := strings.Join(strings.Fields(string(c.get("/v1/actions").Body)), "")
	const want = `"filters":{"folder_id.empty":["true","false"],"note.empty":["true","false"],"status":["open","closed","stuck"]},` +
		`"picks":{"folder_id":"folders"},"multiple":["status"],"ranges":{"opened_at":"date"}`
	if !strings.Contains(described, want) {
		t.Errorf("the actions lack %s:\n%s", want, described)
	}

	c.call("step", `"targets":{"filter":{"status":["stuck","closed"],"folder_id":1,"note.empty":true}}`).want(202)
	equal(t, "the selection", s.lastSelection(), "2: All tickets matching Folder: Inbox, Note is empty, Status: Stuck or Closed")
	for filter, problem := range map[string]string{
		`"status":[]`: "is given no value", `"status":"open,stuck"`: "has no choice", `"status":[["open"]]`: "must be a string", `"status":null`: "must be a string",
		`"folder_id":[1,2]`: "takes one value", `"folder_id":9`: "has no choice", `"touches.from":1`: "no filter named",
	} {
		c.call("step", `"targets":{"filter":{`+filter+`}}`).refused(400, problem)
	}
	s.wantRuns(1)
}

func TestDispatchTakesWordsAndSeveralValues(t *testing.T) {
	t.Parallel()
	s := newSite(t, withEveryFilter)
	s.exec("UPDATE tickets SET status = 'stuck' WHERE id < 5")
	dispatch := func(call rundesk.Call) error {
		call.Action, call.As, call.Tenant = "tickets.step", "staff@example.com", "acme"
		_, err := s.app.Dispatch(t.Context(), nil, call)
		return err
	}
	err := dispatch(rundesk.Call{Words: "billing subject", Filters: map[string]string{"note.empty": "true"}, AnyOf: map[string][]string{"status": {"closed", "stuck"}}})
	if err != nil {
		t.Fatal(err)
	}
	equal(t, "the selection", s.lastSelection(), "2: All tickets matching Note is empty, Status: Closed or Stuck, Search: “billing subject”")
	for problem, call := range map[string]rundesk.Call{
		"nothing to run": {Search: "billing subject"}, "is given no value": {All: true, AnyOf: map[string][]string{"status": nil}},
	} {
		if refusal, ok := errors.AsType[*rundesk.Refusal](dispatch(call)); !ok || !strings.Contains(refusal.Error(), problem) {
			t.Errorf("%+v gave %v, want %q", call, refusal, problem)
		}
	}
}

func TestAFiltersPickerAnswersOnlyForAFilterThatPicks(t *testing.T) {
	t.Parallel()
	v := newSite(t, withEveryFilter).signIn("staff")
	ask := func(query string) *webtest.Page {
		return v.Do(http.MethodGet, tickets+"?"+query, http.Header{"Rundesk-Fragment": {"1"}}, nil)
	}
	ask("_pick=folder_id").Want(200).Says("body", "Any Inbox Billing").Omits("Globex", "Subject")
	ask("_pick=folder_id&_find=%00%ff"+strings.Repeat("x", 300)).Want(200).Says("body", "No folders match.")
	for _, name := range []string{"status", "touches.from", "unknown"} {
		ask("_pick=" + name).Want(404)
	}
}

const (
	statusFilter = "[data-filter=Status]"
	folderFilter = "[data-filter=Folder]"
)

func TestBrowserFiltersByPanels(t *testing.T) {
	t.Parallel()
	s := newSite(t, withEveryFilter).work()
	s.exec("INSERT INTO folders SELECT n, 1, 'Folder ' || n FROM generate_series(100, 199) AS n")
	s.exec("UPDATE tickets SET folder_id = 177 WHERE id < 5; UPDATE tickets SET status = 'closed' WHERE id = 1; UPDATE tickets SET status = 'stuck' WHERE id = 2")
	noneOpen := "!" + element("details.filter[open]")
	tab := s.browse(tickets).Run("window.same = true").Click(statusFilter+" summary").Click("[value=open]").Click("[value=stuck]").
		Shows(statusFilter+" summary", "Status: Open, Stuck").Shows(".pager", "9 tickets").
		Do(chromedp.KeyEvent(kb.Escape)).Until(noneOpen + " && document.activeElement.matches('summary')")

	// By keyboard, past the chip's cross and on to the next filter.
	tab.Do(chromedp.KeyEvent(kb.Tab+kb.Tab+kb.Enter)).Shows(folderFilter+" .options", "Search to find other folders.").
		Do(chromedp.KeyEvent("177\r")).Until("!"+element(folderFilter+" :is([value='100'], [value='170'])")).Click(folderFilter+" [value=true]").
		Shows(".empty", "No tickets match").Click("[name=folder_id][value='177']").
		Until(element(folderFilter+" summary") + ".innerText === 'Folder: Folder 177'").Click("h1").Until(noneOpen)
	tab.Shows(".pager", "3 tickets").Until("window.same").
		Click("[data-select-all]").Follow("Close").Shows("main", "Folder: Folder 177, Status: Open or Stuck")
}

func TestBrowserKeepsTheChipsAndTheRowsTogether(t *testing.T) {
	t.Parallel()
	s := newSite(t, withEveryFilter)
	s.exec("UPDATE tickets SET status = 'stuck' WHERE id < 4")
	unfiltered := "location.search === '' && !" + element(".chip.active, .toolbar [type=checkbox]:checked") + " && " + element("[name=q]") + ".value === ''"
	tab := s.browse(tickets).Click(statusFilter+" summary").Click("[value=stuck]").Shows(".pager", "3 tickets").
		Type("[name=q]", "billing").Shows(".pager", "1 ticket").Until("location.search === '?q=billing&status=stuck'").
		Run("history.back()").Shows(".pager", "3 tickets").Run("history.back()").Shows(".pager", "10 tickets").Until(unfiltered).
		Run("history.forward()").Shows(statusFilter, "Status: Stuck").Follow("3").
		Run("history.back()").Shows(".pager", "3 tickets").Until(element("[value=stuck]")+".checked").
		Click(".chip.active > a").Shows(".pager", "10 tickets").Until(unfiltered)

	tab.Run("window.fetch = () => Promise.reject(new Error())").Click(statusFilter+" summary").Click("[value=closed]").
		Shows("[data-trouble=unapplied]", "as it was").Until(unfiltered)

	// With scripts off, a chip says what was applied, whatever has been ticked inside it.
	tab = browsertest.Open(t, s.url).WithoutScripts().Go(tickets).SignIn("staff@example.com", webtest.Password).
		Click(statusFilter+" summary").Click("[value=stuck]").Until("!"+element(".chip.active")).Follow("Apply").Shows(statusFilter, "Status: Stuck")
	tab.Run("history.back()").Shows(".pager", "10 tickets").Until("!" + element(".chip.active"))
}

func TestABadFilterIsExplainedInPlaceOfTheRows(t *testing.T) {
	t.Parallel()
	v := newSite(t, withEveryFilter).signIn("admin")
	for query, problem := range map[string]string{
		"opened_at.from=31/31/2026": "The filter “Opened", "touches.to=1e99": "The filter “Touches”", "touches.from=%00": "The filter “Touches”",
		"folder_id=9": "has no choice", "status=lost": "has no choice",
	} {
		page := v.Get(tickets+"?q=subject&select=all&"+query).Want(400).Says(".empty", problem).Has(0, "tbody, [name=all]").Has(1, ".chip.active").Omits("Globex private", "\x00")
		equal(t, "the chip's cross", page.Attrs(".chip.active > a", "href"), []string{tickets + "?q=subject"})
	}
	for _, path := range []string{runs, "/t/acme/audit"} {
		v.Get(path+"?from=yesterday").Want(400).Says(".empty", "is not a day").Says(".chip.active", "yesterday")
	}
	v.Get(tickets+"?opened_at.from=2026-01-02&opened_at.to=2026-01-31&touches.to=2000").
		Says(".chips", "2 Jan 2026 – 31 Jan 2026", "Touches: up to 2,000").Says(".pager", "10 tickets")
}

func TestBrowserPicksAFiltersRecordWithScriptsOff(t *testing.T) {
	t.Parallel()
	s := newSite(t, withEveryFilter)
	s.exec("UPDATE tickets SET status = 'stuck' WHERE id = 2")
	browsertest.Open(t, s.url).WithoutScripts().Go(tickets+"?status=open").SignIn("staff@example.com", webtest.Password).
		Click(folderFilter+" summary").Type("[name=_find]", "bill\r").Shows(folderFilter+" .options", "Billing").
		Click("[name=folder_id][value='2']").Click(folderFilter+" .panel > .without-scripts").Shows(".pager", "4 tickets").
		Until("!"+element("details.filter[open]")).Type("[name=q]", "subject 4\r").Shows(".pager", "1 ticket")
}
