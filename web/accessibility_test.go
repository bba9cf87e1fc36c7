package web_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"

	"github.com/rundesk/rundesk/internal/testkit/browsertest"
	"github.com/rundesk/rundesk/internal/testkit/slowtest"
	"github.com/rundesk/rundesk/internal/testkit/webtest"
)

// fetchAxe skips the test where npm cannot give it, but fails it in CI.
func fetchAxe(t *testing.T) string {
	t.Helper()
	dir := t.TempDir()
	output, err := exec.CommandContext(t.Context(), "npm", "install", "--prefix", dir, "--ignore-scripts", "--no-audit", "--no-fund", "axe-core@4.14.1").CombinedOutput()
	if err != nil && os.Getenv("CI") == "" {
		t.Skipf("npm could not fetch axe-core: %v\n%s", err, output)
	}
	source, readErr := os.ReadFile(filepath.Join(dir, "node_modules", "axe-core", "axe.min.js"))
	if readErr != nil {
		t.Fatalf("fetch axe-core: %v, %v\n%s", err, readErr, output)
	}
	return string(source)
}

// axeFaults lists what axe finds wrong with the page that a tab is on.
func axeFaults(tab *browsertest.Tab, axe string) []string {
	if !browsertest.Eval[bool](tab, `"axe" in window`) {
		tab.Run(axe)
	}
	tab.Run(`window.faults = undefined; axe.run({ preload: false }).then(result => window.faults =
		result.violations.flatMap(fault => fault.nodes.map(node => fault.id + " at " + node.target + ": " + node.failureSummary)))`)
	return browsertest.Eval[[]string](tab.Until("window.faults"), "faults")
}

func wantAccessible(t *testing.T, tab *browsertest.Tab, axe string) {
	t.Helper()
	for _, scheme := range []string{"light", "dark"} {
		tab.Run(`document.documentElement.style.colorScheme = "` + scheme + `"`)
		equal(t, browsertest.Eval[string](tab, "location.href")+" in "+scheme, axeFaults(tab, axe), nil)
	}
}

func TestBrowserFindsNoAccessibilityFaultInGroupsAndDependentMenus(t *testing.T) {
	slowtest.Skip(t)
	t.Parallel()
	axe := fetchAxe(t)
	book, _, _ := newClientBook().serve(t)
	wantAccessible(t, book.browse(clients+"/2").Follow("Edit").Shows(".two-lines", "Phone"), axe)
	wantAccessible(t, newSite(t, withMerge).browse(tickets).Follow("Merge").Click("[name=folder_id][value='2']").Until(element("[value=bill_a]")), axe)
}

func TestBrowserFindsNoAccessibilityFaultOnAnyPage(t *testing.T) {
	slowtest.Skip(t)
	t.Parallel()
	axe, b := fetchAxe(t), newBusySite(t)
	tab := browsertest.Open(t, b.url).Go("/login")
	faults := func() []string { return axeFaults(tab, axe) }
	check := func() {
		t.Helper()
		wantAccessible(t, tab, axe)
	}
	check()
	tab.Run(`document.querySelector("img").removeAttribute("alt")`)
	if found := faults(); len(found) != 1 || !strings.HasPrefix(found[0], "image-alt") {
		t.Fatalf("for an image with no text, axe found %q", found)
	}
	tab.Go("/nowhere")
	check()

	admin := b.signIn("admin")
	choose(admin, "Step", "7", "8").Submit(nil)
	paths := []string{runs + "/none", choose(admin, "Step", "9").Submit(nil).Location()}
	for _, page := range b.pages(admin) {
		if !strings.HasPrefix(page.Path, "/admin/") || strings.HasSuffix(page.Path, "/runs") {
			paths = append(paths, page.Path)
		}
	}
	for i, path := range paths {
		// A tab's time is bounded, so a long walk takes several.
		if i%10 == 0 {
			tab = browsertest.Open(t, b.url).Go("/login").SignIn("admin@example.com", webtest.Password)
		}
		tab.Go(path)
		check()
	}

	tab.Go(tickets).Click(box(4)).Follow("Rename").Type("[name=prefix]", "x").Follow("Preview")
	check()
	tab.Go(contacts).Follow("Add contact").Type("[name=name]", "Nobody").Follow("Add contact").Shows(".problem", "Name")
	check()
	tab.Go(users+"/2").Click("#password [name=sure]").Follow("Reset password").Shows("#secret", "only now")
	check()
	sheet := filepath.Join(t.TempDir(), "notes.csv")
	if err := os.WriteFile(sheet, []byte("ticket,note,due\n1,a,03/04/2030\nx,b,\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	tab.Go(tickets).Follow("Import").Do(chromedp.SetUploadFiles(chromedp.CSS("[name=file]"), []string{sheet})).Follow("Check the file")
	check()
	tab = newSite(t, withEveryFilter).browse(tickets+"?status=open&note.empty=true&_pick=folder_id").Shows(folderFilter, "Billing")
	check()
	tab = browsertest.Open(t, b.url).Go(approvalPage(b.approval)).SignIn("manager@example.com", webtest.Password).Shows("#decision", "Approve")
	check()
}

func TestBrowserFindsNoAccessibilityFaultInAListsMenusAndDialogs(t *testing.T) {
	slowtest.Skip(t)
	t.Parallel()
	axe, s := fetchAxe(t), newSite(t, withEveryFilter)
	s.addTickets(11, 60)
	tab := s.browse(tickets+"?status=open&opened_at.from=2026-01-01").Click("#save-view summary").Type("#view-name", "Open").Follow("Save view").
		Click(box(1)).Follow("Next").Click("#save-view summary")
	wantAccessible(t, tab, axe)
	wantAccessible(t, tab.Click("[popovertarget=ticked]").Shows("#ticked.placed", "Ticket 1"), axe)
	wantAccessible(t, tab.Click("[popovertarget=row-menu-0]").Shows("#row-menu-0.placed", "Annotate"), axe)
	wantAccessible(t, tab.Go(tickets).Click("[data-shortcuts]").Shows("dialog", "Next row"), axe)
	wantAccessible(t, tab.Go(tickets).Click("[data-open-search]").Type("dialog input", "inbox").Shows("dialog", "See all"), axe)
	wantAccessible(t, tab.Go(searchPage+"inbox").Do(chromedp.EmulateViewport(390, 700)).Click(".opener"), axe)
}
