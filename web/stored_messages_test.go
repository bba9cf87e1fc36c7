package web_test

import (
	"net/http"
	"path"
	"strings"
	"testing"

	"github.com/rundesk/rundesk/internal/testkit/webtest"
)

// signInTo signs in from a browser that is set to a language.
func (l *library) signInTo(tag, email string) *webtest.Visitor {
	v := webtest.NewVisitor(l.t, l.url)
	v.Client.Transport = inLanguage(tag)
	v.Post("/login", form("email", email, "password", webtest.Password)).Want(http.StatusSeeOther)
	return v
}

// inLanguage is such a browser.
type inLanguage string

func (tag inLanguage) RoundTrip(r *http.Request) (*http.Response, error) {
	r = r.Clone(r.Context())
	r.Header.Set("Accept-Language", string(tag))
	return http.DefaultTransport.RoundTrip(r)
}

func TestAFailureIsInItsReadersLanguageWhoeverStartedTheRun(t *testing.T) {
	t.Parallel()
	const torn, unexpected = "It is torn in 3 places.", "An unexpected error occurred."
	l := newLibrary(t)
	l.work()
	starter, english, german := l.signIn(clerk), l.signInTo("en", keeper), l.signInTo("de", director)
	run := l.start(starter, "mark", nil, "1", "2", "3").Ends(pseudo("Completed with errors")).Says("#failures", pseudo(torn), pseudo(unexpected))
	inEnglish := english.Get(run.Path).Says("main", "Mark 3 books", "Applied to 1 of 3 books.", torn, unexpected)
	// The library has no German of its own.
	german.Get(run.Path).Says("main", "Mit Fehlern abgeschlossen", torn, "Ein unerwarteter Fehler ist aufgetreten.")

	groups := run.Attrs("#failures .groups > li[id]", "id")
	equal(t, "groups in English", inEnglish.Attrs("#failures .groups > li[id]", "id"), groups)
	starter.Get(run.Path+"/failures?group="+strings.TrimPrefix(groups[0], "group-")).Has(1, "tbody tr").Says("tbody", pseudo(torn))

	for address, want := range map[string]string{
		run.Path + "/failures.csv":   "2,failed," + torn,
		branch + "/audit/export.csv": ",Mark 3 books,completed_with_errors,",
	} {
		if body := string(l.signIn(director).Get(address).Want(http.StatusOK).Body); !strings.Contains(body, want) {
			t.Errorf("%s lacks %q: %s", address, want, body)
		}
	}
	equal(t, "the stored reason", l.texts("SELECT reason FROM rundesk.run_failures WHERE key = '2'"), []string{torn})

	// The release before stores the English alone.
	l.exec("UPDATE rundesk.run_failure_groups SET reason_message = NULL WHERE run_id = ?", path.Base(run.Path))
	l.exec("UPDATE rundesk.runs SET error = 'It stopped at 100%s.' WHERE id = ?", path.Base(run.Path))
	run.Reload().Says("main", pseudo("Completed with errors"), torn, "It stopped at 100%s.")
}

func TestATitleIsTranslatedFromALabelWithOrWithoutBraces(t *testing.T) {
	t.Parallel()
	l := newLibrary(t)
	l.open(l.signIn(clerk), "mark", "1", "5").Says("h1", pseudo("Mark 2 books"))
	l.open(l.signIn(clerk), "swap", "1", "5").Says("h1", pseudo("Swap: 2 books"))
}
