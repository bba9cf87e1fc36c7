package web_test

import (
	"strings"
	"testing"

	"github.com/chromedp/chromedp"

	"github.com/rundesk/rundesk/internal/testkit/browsertest"
)

func TestBrowserGoesFromTheProgressOfACheckToItsPage(t *testing.T) {
	t.Parallel()
	for name, prepare := range map[string]func(*browsertest.Tab) *browsertest.Tab{
		"with scripts": func(tab *browsertest.Tab) *browsertest.Tab { return tab }, "without": (*browsertest.Tab).WithoutScripts,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := newSite(t, withUpsert()).work()
			release := s.holdValidate()
			waiting := uploadSheet(s.signIn("staff"), largeSheet("1,waits", "2,closed", "3,open")).Location()
			tab := prepare(s.browse(tickets)).Go(waiting).Shows("#checking", "of 3 rows")
			release()
			tab.Shows("#changes", "2 changed").Click("#action footer .primary").Shows("main", "Timeline")
		})
	}
}

func TestBrowserShowsAChecksValuesWithinAPhonesWidth(t *testing.T) {
	t.Parallel()
	s := newSite(t, withUpsert())
	list := uploadSheet(s.signIn("staff"), "id,subject\n1,"+strings.Repeat("long ", 30)+"\n").Attrs("#changes p a", "href")[0]
	s.browse(tickets).Do(chromedp.EmulateViewport(390, 800)).Go(strings.TrimSuffix(list, "/changes.csv")).
		Until(`(({left, right}) => left < 40 && right <= innerWidth)(document.querySelector("tbody .wraps").getBoundingClientRect())`)
}
