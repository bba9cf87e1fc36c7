package web_test

import (
	"testing"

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
