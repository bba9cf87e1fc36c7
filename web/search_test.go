package web_test

import (
	"strings"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"
	"gorm.io/gorm"

	"github.com/rundesk/rundesk"
	ix "github.com/rundesk/rundesk/interactions"
)

const searchPage = "/t/acme/-/search?q="

// withFolders lists the folders again, under another policy.
func withFolders(name string, policy ix.Policy) change {
	return func(d *helpDesk, _ *rundesk.Config) {
		d.others = append(d.others, ix.Resource[Folder]{Name: name, Policy: policy, Search: []string{"name"}, Columns: []ix.Column[Folder]{{Name: "name"}}})
	}
}

func TestTheOneSearchFindsWhatItsReaderCanOpen(t *testing.T) {
	t.Parallel()
	s := newSite(t, withPrivateNote, withFolders("vaults", ix.Policy{Name: "admins", Allow: ix.Admins, Scope: ix.Everything}),
		func(d *helpDesk, _ *rundesk.Config) { d.tickets.Search = append(d.tickets.Search, "note") })
	s.addTickets(11, 20)
	s.exec("UPDATE tickets SET note = 'hush' WHERE id = 3")
	v, admin := s.signIn("staff"), s.signIn("admin")
	run := startClosing(v, "1").Path
	found := func(path string) []string {
		return v.Get(path).Want(200).Omits("Vaults", "Globex private").Attrs(".results li a", "href")
	}

	equal(t, "a key", found(searchPage+"ticket+7"), []string{tickets + "/7"})
	equal(t, "a page", found(searchPage+"fol"), []string{"/t/acme/folders"})
	equal(t, "a run", found(searchPage+"close"), []string{run})
	equal(t, "two resources", found(searchPage + "inbox")[4:], []string{tickets + "/9", "/t/acme/folders/1"})
	for _, path := range []string{searchPage + "globex", searchPage + "9001", searchPage + "hush", "/inbox/acme/-/search?q=ticket+2", "/inbox/acme/-/search?q=close"} {
		equal(t, path, found(path), nil)
	}
	v.Get(searchPage+"inbox").Click("See all").Says(".tally", "15 tickets")
	admin.Get(searchPage+"hush").Says(".results", "Ticket 3")
	admin.Get(searchPage+"globex").Says(".results", "Vaults")
	s.signIn("outsider").Get("/t/globex/-/search?q=close").Says(".results", "Nothing that you can open")
	v.Get(searchPage+"%00").Want(400).Says(".results", "not text")
	v.Get(searchPage+strings.Repeat("x", 201)).Want(400).Says(".results", "at most 200")
}

func TestTheOneSearchOutlivesASlowResourceAndAFailingOne(t *testing.T) {
	t.Parallel()
	scoped := func(name string, scope func(*gorm.DB) *gorm.DB) change {
		return withFolders(name, byTenant.Narrow(name, func(db *gorm.DB, _ ix.Actor) *gorm.DB { return scope(db) }))
	}
	s := newSite(t,
		scoped("slow", func(db *gorm.DB) *gorm.DB { return db.Where("(SELECT true FROM pg_sleep(600))") }),
		scoped("broken", func(db *gorm.DB) *gorm.DB { return db.Where("no_such_column") }),
		scoped("panicking", func(*gorm.DB) *gorm.DB { panic(rawError) }))
	s.signIn("staff").Get(searchPage+"billing").Want(200).Says("[aria-label=Folders]", "Billing").Says("[aria-label=Slow]", "too long", "Search the list").
		Says("[aria-label=Broken]", "could not be searched").Says("[aria-label=Panicking]", "could not be searched").Omits(rawError, "no_such_column")
}

func TestBrowserSearchesEverythingFromTheKeyboard(t *testing.T) {
	t.Parallel()
	open := chromedp.KeyEvent("k", chromedp.KeyModifiers(kb.ModifierCtrl))
	newSite(t).browse(runs).Do(open, chromedp.KeyEvent("subject 7"+kb.Enter)).Shows("h1", "Ticket 7").
		Do(open, chromedp.KeyEvent("billing")).Shows("dialog", "Ticket 4").Do(chromedp.KeyEvent(kb.ArrowUp+kb.Enter)).Shows("h1", "Billing").
		Do(open).Shows("dialog", "Go to").Do(chromedp.KeyEvent(kb.Escape)).Until("!" + element("dialog"))
}
