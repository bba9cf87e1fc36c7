package web_test

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"github.com/chromedp/chromedp"

	"github.com/rundesk/rundesk/internal/testkit/await"
	"github.com/rundesk/rundesk/internal/testkit/browsertest"
	"github.com/rundesk/rundesk/internal/testkit/webtest"
)

var element = browsertest.Element

func (s *site) browse(path string) *browsertest.Tab {
	s.t.Helper()
	return browsertest.Open(s.t, s.url).Go(path).SignIn("staff@example.com", webtest.Password)
}

func box(id int) string { return fmt.Sprintf("[name=ids][value='%d']", id) }

// wantNoMoreRequests is for a page that has just shown its last answer: nothing but a timer starts a poll.
func wantNoMoreRequests(t *testing.T, tab *browsertest.Tab) {
	t.Helper()
	equal(t, "timers that are set", browsertest.Eval[int](tab, "timers.set.size"), 0)
}

func TestBrowserTicksAcrossPagesRunAndAreWatchedToTheEnd(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	s.addTickets(11, 60)
	tab := s.browse(tickets).Click(box(1)).Click(box(50)).Follow("Next").Click(box(51)).Click(box(55)).Click(box(60)).
		Shows("[data-count]", "5 selected").Follow("Previous").Until(element(box(50))+".checked").
		Follow("Close").Type("[name=reason]", "done").Follow("Close 5 tickets").Shows("#outcome", "Queued").Run("window.same = true")
	s.work()
	tab.Shows("#outcome", "Completed").Shows("#progress", "Applied to all 5 tickets.").Shows("#timeline", "Completed").Shows("#inputs", "done").
		Until("window.same && " + element("progress") + ".value === 5 && !" + element("#run button"))
	wantNoMoreRequests(t, tab)
	s.wantTouched("1", "50", "51", "55", "60")
	await.Until(t, "the run is marked as seen", func() bool { return len(s.texts("SELECT id FROM rundesk.runs WHERE seen")) == 1 })

	run := browsertest.Eval[string](tab, "location.pathname")
	tab.Run("history.back()").Shows("#action", "already been submitted").Until("!" + element("#action button")).Follow("See its run")
	equal(t, "the page that the closed form leads to", browsertest.Eval[string](tab, "location.pathname"), run)
	s.wantRuns(1)
	tab.Go(tickets).Shows("[data-count]", "Tick tickets")
}

func TestBrowserSelectsAllMatchingButForUnticks(t *testing.T) {
	t.Parallel()
	s := newSite(t).work()
	s.addTickets(11, 70)
	s.exec("UPDATE tickets SET status = 'stuck' WHERE id > 60")
	tab := s.browse(tickets+"?status=open").Click("[data-select-all]").Shows("[data-count]", "All 60 selected").
		Follow("Close").Follow("Cancel").Shows("[data-count]", "Tick tickets").
		Click("[data-select-all]").Follow("Close").Run("history.back()").Shows("[data-count]", "Tick tickets").
		Go(tickets+"?select=all").Shows("[data-count]", "All 70 selected").Until("location.search === ''").
		Go(tickets+"?status=open").Shows("[data-count]", "Tick tickets").
		Click("[data-select-all]").Click(box(1)).Follow("Next").Click(box(60)).Shows("[data-count]", "58 selected")
	tab.Follow("Close").Type("[name=reason]", "x").Follow("Close 58 tickets").Shows("#outcome", "Completed")
	s.wantTouched(span(2, 59)...)
}

func TestBrowserRowsStayInPlaceWhenTheSelectionChanges(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	s.addTickets(11, 1200)
	tab := s.browse(tickets)
	for _, width := range []int64{390, 700, 900, 1000, 1360} {
		tab.Do(chromedp.EmulateViewport(width, 860))
		tops := browsertest.Eval[[]float64](tab, `["[name=ids]", "[data-select-all]", "[name=ids]", "[data-select-none]"].map(selector => {
			document.querySelector(selector).click();
			return document.querySelector("table").getBoundingClientRect().top + scrollY;
		})`)
		equal(t, fmt.Sprint("the table's top at ", width), tops, []float64{tops[3], tops[3], tops[3], tops[3]})
		equal(t, fmt.Sprint("sideways scrolling at ", width), browsertest.Eval[bool](tab, "document.documentElement.scrollWidth > innerWidth"), false)
	}
}

func TestBrowserDoesTheWholeJobWithScriptsOff(t *testing.T) {
	t.Parallel()
	s := newSite(t, withResource("file", echo("file", make(chan filing, 1))))
	s.addTickets(11, 60)
	tab := browsertest.Open(t, s.url).WithoutScripts().Go(tickets).SignIn("staff@example.com", webtest.Password).
		Until(element("[data-tick-page]")+".parentElement.hidden").
		Follow("File").Type("[name=note]", "kept").Type("[type=search]", "bill").Follow("Find").Click("[name=folder_id]").
		Follow("File").Shows("#inputs", "Billing").Go(tickets).
		Follow("Select all 60 matching").Click(box(1)).Follow("Close").Type("[name=reason]", "x").Follow("Close 59 tickets").Shows("#outcome", "Queued")
	s.work()
	tab.Shows("#outcome", "Completed").Until("!" + element("meta[http-equiv=refresh]"))
	s.wantTouched(span(2, 60)...)
}

func TestBrowserPickerSearchesAsOneTypesAndKeepsTheChoice(t *testing.T) {
	t.Parallel()
	received := make(chan filing, 1)
	s := newSite(t, withResource("file", echo("file", received))).work()
	s.exec("INSERT INTO folders SELECT n, 1, 'Folder ' || n FROM generate_series(100, 199) AS n")
	s.browse(tickets).Follow("File").Type("[name=note]", "kept").Type("[type=search]", "177\r").
		Until(element(".options")+".innerText.trim() === 'Folder 177'").Click("[name=folder_id]").
		Type("[type=search]", "0").Shows(".options", "No folders match.").Follow("File").Shows("#inputs", "Folder 177")
	equal(t, "the input", await.Receive(t, "the input", received), filing{"kept", 177})
}

func TestBrowserReportsItsZoneAndRefusesAFileThatIsTooLarge(t *testing.T) {
	t.Parallel()
	s := newSite(t, withResource("attach", echo("attach", make(chan attaching))))
	tab := browsertest.Open(t, s.url).InZone("Asia/Tokyo").Go(tickets).SignIn("staff@example.com", webtest.Password).
		Shows("tbody", "15 Jan 2026, 21:00").Follow("Attach").Type("[name=note]", "x")
	chooseFile := func(name string, content []byte) *browsertest.Tab {
		path := filepath.Join(t.TempDir(), name)
		if err := os.WriteFile(path, content, 0o600); err != nil {
			t.Fatal(err)
		}
		return tab.Do(chromedp.SetUploadFiles(chromedp.CSS("[name=picture]"), []string{path}))
	}
	chooseFile("large.png", make([]byte, 5000)).Until(element("[name=picture]") + ".validationMessage === 'large.png is larger than 1 KB.'")
	chooseFile("small.png", []byte(png)).Until(element("[name=picture]")+".validity.valid").Follow("Attach").Shows("#inputs", "small.png")
}
