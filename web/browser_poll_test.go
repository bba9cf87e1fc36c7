package web_test

import (
	"net/http"
	"slices"
	"testing"

	"github.com/rundesk/rundesk/internal/testkit/browsertest"
	"github.com/rundesk/rundesk/internal/testkit/webtest"
)

const offline = "[data-trouble=offline]"

func waits(tab *browsertest.Tab) []int {
	return slices.Compact(browsertest.Eval[[]int](tab, "timers.waits"))
}

func TestBrowserBacksOffFromFailedPollsAndRecovers(t *testing.T) {
	t.Parallel()
	for name, answer := range map[string]http.HandlerFunc{
		"dropped":           func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) },
		"502":               func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusBadGateway) },
		"a proxy's own 200": func(w http.ResponseWriter, _ *http.Request) { _, _ = w.Write([]byte("<h1>Back soon</h1>")) },
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := newSite(t)
			run := startClosing(s.signIn("staff"), "1")
			s.intercept.Store(&answer)
			tab := s.browse(run.Path).Shows(offline, "Still trying").Until("timers.waits.length >= 5").Shows("#outcome", "Queued")
			s.intercept.Store(nil)
			tab.Until(element(offline) + ".hidden")
			equal(t, "the waits", waits(tab), []int{1000, 2000, 4000, 8000, 15000, 1000})
			run.Confirm("Cancel…")
			wantNoMoreRequests(t, tab.Shows("#outcome", "Cancelled"))
		})
	}
}

func TestBrowserStopsPollingWhenTheSessionOrAccessEnds(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	tab := s.browse(startClosing(s.signIn("staff"), "1").Path).Shows("#outcome", "Queued")
	s.exec("UPDATE rundesk.sessions SET expires_at = now()")
	wantNoMoreRequests(t, tab.Shows("[data-trouble=signed-out]", "Your session has ended."))
	tab.Follow("Sign in to continue").SignIn("staff@example.com", webtest.Password).Shows("h1", "Close 1 ticket")

	s.exec("DELETE FROM rundesk.memberships")
	wantNoMoreRequests(t, tab.Shows("[data-trouble=gone]", "no longer available"))
}

func TestBrowserKeepsTextTicksFocusAndOpenSectionsWhilePollsArrive(t *testing.T) {
	t.Parallel()
	s := newSite(t).work()
	run := choose(s.signIn("staff"), "Step", span(1, 4)...).Submit(nil).Follow()
	tab := s.browse(tickets).Click(box(7)).Click(".switcher summary").Type("[name=q]", "subj").Until("location.search === '?q=subj'")
	s.desk.gate.let(1)
	tab.Shows("#banner", "1 of 4")
	equal(t, "the index", browsertest.Eval[[]any](tab, "[document.activeElement.value, "+element(box(7))+".checked, "+element(".switcher")+".open]"),
		[]any{"subj", true, true})

	focused := func() string { return browsertest.Eval[string](tab, "document.activeElement.innerText.trim()") }
	tab.Run(element("#banner a") + ".focus()")
	s.desk.gate.let(1)
	tab.Shows("#banner", "2 of 4")
	equal(t, "the focus in the banner", focused(), "Step 4 tickets")

	tab.Go(run.Path).Run(element("#stop-x") + ".focus()")
	s.desk.gate.let(1)
	tab.Shows("#progress", "3 of 4")
	equal(t, "the focus on the run's page", focused(), "Cancel…")
}

func TestBrowserKeepsFocusWhenTheBannersRunsChangePlaces(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	v := s.signIn("staff")
	older, newer := startClosing(v, "1"), startClosing(v, "1", "2")
	tab := s.browse(tickets).Run(element("#banner a[href='"+older.Path+"']") + ".focus()")
	newer.Confirm("Cancel…")
	tab.Shows("#banner li:last-child", "Cancelled")
	equal(t, "the focus", browsertest.Eval[string](tab, "document.activeElement.pathname ?? 'lost'"), older.Path)
}

func TestBrowserPollsSlowerInAHiddenTab(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	run := startClosing(s.signIn("staff"), "1")
	// A headless tab is never hidden, so the page is told that it is.
	const hide = `Object.defineProperty(document, "hidden", { get: () => window.away, configurable: true });`
	const tell = `; document.dispatchEvent(new Event("visibilitychange"))`
	tab := s.browse(run.Path).Run(hide + "window.away = true" + tell).Until("timers.waits.filter(wait => wait === 10000).length >= 2").
		Run("window.away = false" + tell).Until("timers.waits.at(-1) === 1000")
	equal(t, "the waits", waits(tab), []int{1000, 10000, 1000})

	tab.Run("window.away = true" + tell)
	run.Confirm("Cancel…")
	tab.Shows("#outcome", "Cancelled").Run(`window.asked = []; window.fetch = (url) => { asked.push(url); return Promise.resolve(); }`)
	equal(t, "runs seen while hidden", s.texts("SELECT id FROM rundesk.runs WHERE seen"), nil)
	tab.Run("window.away = false" + tell).Until("asked.some(url => url.endsWith('/seen'))")
}

func TestBrowserListsPollOnlyWhileARunIsActive(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	v, tab := s.signIn("staff"), s.browse(tickets)
	for path, region := range map[string]string{tickets: "#banner", runs + "?by=me&sort=total": "#runs"} {
		equal(t, "the waits of an idle page", waits(tab.Go(path)), nil)
		run := startClosing(v, "1")
		row := region + " #run-" + run.Path[len(runs)+1:]
		tab.Go(path).Shows(row, "Queued").Until("timers.waits.length >= 3").Until(element(offline) + ".hidden")
		run.Confirm("Cancel…")
		wantNoMoreRequests(t, tab.Shows(row, "Cancelled").Until("!"+element("[data-poll]")))
	}
}
