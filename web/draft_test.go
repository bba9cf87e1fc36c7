package web_test

import (
	"testing"

	ix "github.com/rundesk/rundesk/interactions"
	"github.com/rundesk/rundesk/internal/testkit/browsertest"
	"github.com/rundesk/rundesk/internal/testkit/webtest"
)

// signInAgain fills in the sign-in page that a tab has been led to.
func signInAgain(tab *browsertest.Tab, name string) *browsertest.Tab {
	return tab.Shows("main", "Your session has ended").Type("#email", name+"@example.com").Type("#password", webtest.Password).Follow("Sign in")
}

func TestBrowserKeepsWhatWasTypedWhenTheSessionHasEnded(t *testing.T) {
	t.Parallel()
	type connecting struct {
		Host   string   `form:"host"`
		Active bool     `form:"active" default:"true"`
		Key    string   `form:"key,secret"`
		File   *ix.File `form:"file"`
	}
	got := make(chan connecting, 1)
	s := newSite(t, withResource("connect", echo("connect", got))).work()
	tab := s.browse(tickets)
	fillIn := func() {
		tab.Go(tickets+"?status=open").Follow("Connect").Type("[name=host]", "typed host").Type("[name=key]", "typed secret").Click("[name=active]")
		s.exec("DELETE FROM rundesk.sessions")
		tab.Follow("Connect")
	}

	fillIn()
	equal(t, "drafts with the secret", s.texts("SELECT count(*) FROM rundesk.replies WHERE position('secret' IN body) > 0"), []string{"0"})
	signInAgain(tab, "staff").Shows("#flash", "What you typed is below")
	s.wantRuns(0)
	tab.Follow("Connect")
	equal(t, "the input", <-got, connecting{Host: "typed host"})

	fillIn()
	signInAgain(tab, "colleague").Shows("#flash", "nothing was done").Until(element("[name=host]") + ".value === ''")
}

func TestBrowserComesBackToItsListWhenTheSessionHasEnded(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	tab := s.browse(tickets + "?q=Subject&status=open").Click(box(2))
	s.exec("DELETE FROM rundesk.sessions")
	signInAgain(tab.Follow("Close"), "staff").Shows("#flash", "nothing was done").
		Until("location.search === '?q=Subject&status=open' && " + element(box(2)) + ".checked")
}

func TestBrowserKeepsWhatWasTypedWhenItsReaderFollowsTheLinkToSignIn(t *testing.T) {
	t.Parallel()
	s := newSite(t, withResource("file", echo("file", make(chan filing, 1))))
	tab := s.browse(tickets).Follow("File").Type("[name=note]", "typed")
	s.exec("DELETE FROM rundesk.sessions")
	signInAgain(tab.Type("[type=search]", "bill").Follow("Sign in to continue"), "staff").Until(element("[name=note]") + ".value === 'typed'")
	s.wantRuns(0)
}

func TestBrowserPromisesNoDraftOnAFormThatHasGone(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	tab := s.browse(tickets).Click(box(2)).Follow("Close").Type("[name=reason]", "typed")
	s.exec("DELETE FROM rundesk.sessions; UPDATE rundesk.selections SET expires_at = now()")
	signInAgain(tab.Follow("Close 1 ticket"), "staff").Shows("main", "Select the records again").Shows("#flash", "Try it again")
}
