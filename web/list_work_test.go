package web_test

import (
	"context"
	"fmt"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"
	"gorm.io/gorm"

	"github.com/rundesk/rundesk"
	ix "github.com/rundesk/rundesk/interactions"
	"github.com/rundesk/rundesk/internal/testkit/browsertest"
	"github.com/rundesk/rundesk/internal/testkit/pgtest"
	"github.com/rundesk/rundesk/internal/testkit/webtest"
)

func TestAPageSaysWhereItIsAmongTheRecordsAsTheyAreNow(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	s.addTickets(11, 120)
	v := s.signIn("staff")
	second := v.Get(tickets+"?sort=-subject").Says(".tally", "1–50 of 120 tickets").Click("Next").Says(".tally", "51–100 of 120 tickets")
	second.Click("Next").Says(".tally", "101–120 of 120").Click("Previous").Says(".tally", "51–100").Click("First").Says(".tally", "1–50")
	s.exec("DELETE FROM tickets WHERE id BETWEEN 90 AND 99")
	second.Reload().Says(".tally", "41–90 of 110 tickets")

	// The record with the key that was searched for stands above the first page.
	s.exec("UPDATE tickets SET subject = '7'")
	v.Get(tickets+"?q=7").Says(".tally", "1–51 of 110").Click("Next").Says(".tally", "52–101 of 110")

	s.addTickets(10_000, 12_100)
	s.exec("UPDATE pg_class SET reltuples = 1e6 WHERE oid = 'tickets'::regclass")
	v.Get(tickets).Click("Next").Says(".tally", "51–100 of more than 2,000 tickets")
}

func headers(page *webtest.Page) string { return page.Words("thead th:not(.tick)") }

func TestColumnsAndPageSizeAreEachPersonsOwn(t *testing.T) {
	t.Parallel()
	s := newSite(t, withPrivateNote)
	s.addTickets(11, 120)
	v := s.signIn("staff")
	list := v.Get(tickets + "?status=open")
	list.Press("Show these", form("_columns", "note", "_columns", "subject", "_columns", "unheard-of")).LeadsTo(list.Path)
	list.Press("100", nil).LeadsTo(list.Path)
	again := s.signIn("staff").Get("/t/acme/folders/1/tickets").Says(".tally", "1–100").Says("tbody th a", "Subject 1")
	equal(t, "the columns", headers(again), "Subject")
	equal(t, "an address that names a hidden column", headers(v.Get(tickets+"?_columns=note&_columns=status&_size=7").Says(".tally", "1–100")), "Status")
	s.signIn("colleague").Get(tickets).Says("thead", "Status").Says(".tally", "1–50")

	list.Reload().Press("Show these", form("_columns", "")).Follow().Says("#flash", "at least one column").
		Press("Reset", nil).Follow().Says("thead", "Status").Says(".tally", "1–100")
	s.signIn("admin").Get(tickets).Press("Show these", form("_columns", "note")).Follow().Says("thead", "Note")
}

// withPrivateNote keeps the tickets' note for admins.
func withPrivateNote(d *helpDesk, config *rundesk.Config) {
	withEveryFilter(d, config)
	d.tickets.Columns[5].Allow, d.tickets.Columns[5].Sort = ix.Admins, true
}

func TestASavedViewIsItsOwnersUnlessItIsSharedInTheTenant(t *testing.T) {
	t.Parallel()
	s := newSite(t, withEveryFilter)
	s.exec("UPDATE tickets SET status = 'stuck' WHERE id < 5")
	v, colleague := s.signIn("staff"), s.signIn("colleague")
	v.Get(tickets+"?status=stuck&q=billing&sort=-id&_columns=id").Press("Save view", form("name", " Stuck  <bills> ")).Follow().Says("#views [aria-current]", "Stuck <bills>")
	mine := v.Get(tickets).Says("#views [aria-current]", "All tickets").Click("Stuck <bills>")
	equal(t, "the view's rows and columns", append(listed(mine), headers(mine)), []string{"4", "2", "ID"})
	colleague.Get(tickets).Omits("bills")

	// Under the same name.
	mine.Press("Save view", form("shared", "true")).Follow().Has(2, "#views a")
	equal(t, "the shared view", listed(colleague.Get(tickets).Has(0, "[name=view]").Click("Stuck <bills>")), []string{"4", "2"})
	s.signIn("outsider").Get("/t/globex/tickets").Omits("bills")
	v.Get("/inbox/acme/tickets").Omits("bills")

	const deleting = "/-/lists/tickets/views/delete"
	id := form("view", s.texts("SELECT id FROM rundesk.saved_views")[0])
	colleague.Post("/t/acme"+deleting, id).Want(403)
	s.signIn("outsider").Post("/t/globex"+deleting, id)
	v.Get(tickets).Says("#views", "bills")
	s.signIn("admin").Post("/t/acme"+deleting, id).Follow().Omits("bills")

	for _, name := range []string{" ", "\x00", strings.Repeat("é", 61)} {
		mine.Press("Save view", form("name", name)).Follow().Says("#flash", "a name of at most 60")
	}
	v.Get(tickets+"?status=lost").Want(400).Press("Save view", form("name", "x")).Want(303)
	for n := range 30 {
		mine.Press("Save view", form("name", fmt.Sprint("View ", n)))
	}
	mine.Press("Save view", form("name", "One more")).Follow().Says("#flash", "already have 30").
		Press("Save view", form("name", "View 3")).Follow().Says("#flash", "is saved").Has(31, "#views a")
}

func TestASharedViewIsHiddenFromThoseWhoMayNotSeeWhatItNames(t *testing.T) {
	t.Parallel()
	s := newSite(t, withPrivateNote, func(d *helpDesk, _ *rundesk.Config) { d.tickets.Search = append(d.tickets.Search, "note") })
	admin := s.signIn("admin")
	for name, query := range map[string]string{
		"Private filter": "touches.from=31337", "Private column": "note.empty=true", "Private sort": "sort=-note", "Private words": "q=hush",
		"Private record": "folder_id=2", "For all": "folder_id=1&status=open&_columns=id&_columns=note",
	} {
		admin.Get(tickets+"?"+query).Press("Save view", form("name", name, "shared", "true")).Follow().Says("#flash", "is saved")
	}
	s.exec("UPDATE folders SET tenant_id = 2 WHERE id = 2")
	page := s.signIn("staff").Get(tickets).Omits("Private", "31337", "hush", "=note")
	equal(t, "the views", page.Attrs("#views a", "href"), []string{tickets, tickets + "?_columns=id&folder_id=1&status=open"})
	admin.Get(tickets).Has(7, "#views a")
}

func TestARowOffersTheActionsOfItsRecordWithNoQueryOfItsOwn(t *testing.T) {
	t.Parallel()
	s := newSite(t, func(d *helpDesk, _ *rundesk.Config) {
		d.tickets.Record = append(d.tickets.Record, ix.Action[Ticket]{
			Name: "free", Allow: staff, WhenSQL: func(db *gorm.DB, _ ix.Actor) *gorm.DB { return db.Where("status = 'stuck'") },
			Do: ix.Async(ix.InSQL[Ticket]("free", func(_ context.Context, _ *ix.Run[ix.NoInput], tickets *gorm.DB) error {
				return tickets.Update("status", "open").Error
			})),
		})
	})
	s.exec("UPDATE tickets SET status = 'closed' WHERE id = 2; UPDATE tickets SET status = 'stuck' WHERE id = 3")
	statements, v := pgtest.Watch(t, s.app.DB()), s.signIn("staff")
	list := v.Get(tickets+"?sort=id").Has(0, "#row-menu-1").Has(2, "#row-menu-0 a").Says("#row-menu-2", "Ticket 3", "Free")
	list.Click("Annotate").Submit(form("reason", "x")).LeadsTo(list.Path)
	s.wantTouched("1")
	s.signIn("viewer").Get(tickets).Has(0, ".row-menu")

	count := func() int { return len(statements.During(func() { list.Reload() })) }
	list.Reload().Says("#flash", "Noted")
	few := count()
	s.addTickets(11, 50)
	equal(t, "statements for 50 rows", count(), few)
}

func TestBrowserGathersTicksAcrossSearches(t *testing.T) {
	t.Parallel()
	s := newSite(t).work()
	hidden := "!" + element(".bulk") + ".checkVisibility()"
	tab := s.browse(tickets).Until(hidden).Click(box(1)).Click(box(2)).Click(box(3)).
		Type("[name=q]", "subject 7").Shows(".pager", "1 ticket").Click(box(7)).Shows(".bulk", "4 selected").Shows(".bulk", "3 not on this page").
		Type("[name=q]", "x").Shows(".empty", "No tickets match").Shows(".bulk", "4 not on this page").
		Click("[popovertarget=ticked]").Shows("#ticked.placed", "Ticket 7").Click("[aria-label='Untick Ticket 2']").Shows(".bulk", "3 selected")
	tab.Follow("Close").Type("[name=reason]", "x").Follow("Close 3 tickets").Shows("#outcome", "Completed").
		Follow("Back to tickets").Until(element("[name=q]") + ".value === 'subject 7x' && " + hidden)
	s.wantTouched("1", "3", "7")
}

func TestBrowserClosesThreeRecordsFromTwoPagesInUnderThirtyKeys(t *testing.T) {
	t.Parallel()
	s := newSite(t).work()
	s.addTickets(11, 60)
	tab, pressed := s.browse(tickets), 0
	press := func(keys string) *browsertest.Tab {
		pressed += len([]rune(keys))
		return tab.Do(chromedp.KeyEvent(keys))
	}
	press("jjxjjx").Shows(".bulk", "2 selected")
	press("n").Shows(".tally", "51–60")
	press("jjjxa"+kb.Enter).Shows("h1", "Close 3 tickets").Until("document.activeElement.name === 'reason'")
	press("old"+kb.Enter).Shows("#outcome", "Completed")
	s.wantTouched("2", "4", "53")
	if pressed >= 30 {
		t.Errorf("it took %d keys", pressed)
	}
}

func TestBrowserKeysReachMenusAndCanBeSwitchedOff(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	focused := func(selector string) string { return "document.activeElement.matches(`" + selector + "`)" }
	tab := s.browse(tickets).Do(chromedp.KeyEvent("jx"+kb.ArrowDown+"am")).Until(focused("[formaction*=move]")).
		Do(chromedp.KeyEvent(kb.Escape)).Until(focused(box(2))).Do(chromedp.KeyEvent("m")).Until(focused("#row-menu-1 a")).
		Do(chromedp.KeyEvent(kb.ArrowDown+kb.Enter)).Shows("h1", "Annotate Ticket 2")

	tab.Go(tickets).Do(chromedp.KeyEvent("?")).Click("dialog [type=checkbox]").Do(chromedp.KeyEvent(kb.Escape)).Until("!" + element("dialog")).
		Go(tickets).Do(chromedp.KeyEvent("j/?")).Until(focused("body"))
	tab.Do(chromedp.KeyEvent("k", chromedp.KeyModifiers(kb.ModifierCtrl))).Until(focused("dialog input"))
}

func TestBrowserEnterOnACheckboxStartsNothing(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	tab := browsertest.Open(t, s.url).WithoutScripts().Go(tickets).SignIn("staff@example.com", webtest.Password).
		Until("!"+element(".bulk")+".checkVisibility()").Type(box(1), kb.Enter).Click(box(2)).Follow("Step").Shows("h1", "Step 2 tickets")
	equal(t, "selections", s.texts("SELECT total FROM rundesk.selections"), []string{"2"})
	tab.Go(tickets).Click("[popovertarget=row-menu-2]").Follow("Annotate").Shows("h1", "Annotate Ticket 3")
}

func TestBrowserShowsRowsAndTheActionBarOnAPhonesFirstScreen(t *testing.T) {
	t.Parallel()
	s := newSite(t, withEveryFilter)
	s.addTickets(11, 60)
	inSight := func(selector string) string {
		return "(box => box.height > 0 && box.top >= 0 && box.bottom <= innerHeight)(" + element(selector) + ".getBoundingClientRect())"
	}
	s.browse(tickets).Do(chromedp.EmulateViewport(390, 664)).Until(inSight(box(9))).Click(box(30)).Until(inSight(".bulk")).
		Run("scrollTo(0, 0)").Until(inSight(".bulk")).Until("!"+element("nav[aria-label=Main]")+".checkVisibility()").
		Click("[popovertarget=navigation]").Click("#navigation a[href$=folders]").Shows("h1", "Folders")
}

func TestBrowserTicksNoRowThatASearchIsAboutToReplace(t *testing.T) {
	t.Parallel()
	newSite(t).browse(tickets).Run("window.fetch = () => new Promise(() => {})").
		Type("[name=q]", "7"+kb.ArrowDown+"x").Click(box(2)).
		Until(element("[name=q]") + ".value === '7x' && !" + element("[name=ids]:checked"))
}
