package web_test

import (
	"context"
	"net/http"
	"strings"
	"testing"

	"gorm.io/gorm"

	"github.com/rundesk/rundesk"
	ix "github.com/rundesk/rundesk/interactions"
	"github.com/rundesk/rundesk/internal/store/accounts"
	"github.com/rundesk/rundesk/internal/testkit/webtest"
)

// languageFor returns the language of a page for a browser that asks for some.
func languageFor(v *webtest.Visitor, path, asked string) string {
	return v.Do(http.MethodGet, path, http.Header{"Accept-Language": {asked}}, nil).Find("html").AttrOr("lang", "")
}

func TestALanguageIsTheAccountsOrElseTheBrowsers(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	forMail := func() string {
		actor, err := accounts.Store{}.Actor(t.Context(), s.db, "1", "")
		if err != nil {
			t.Fatal(err)
		}
		return actor.Language
	}
	v := webtest.NewVisitor(t, s.url)
	signInFrom := func(asked string) {
		header := http.Header{"Accept-Language": {asked}, "Content-Type": {"application/x-www-form-urlencoded"}}
		v.Do(http.MethodPost, "/login", header, strings.NewReader(form("email", "staff@example.com", "password", webtest.Password).Encode())).Want(http.StatusSeeOther)
	}
	signInFrom("de-AT,en;q=0.5")
	equal(t, "the language of mail", forMail(), "de")
	for asked, want := range map[string]string{"de-DE": "de", "de-AT": "de", "de-CH,de": "de-CH", "fr,de;q=0.5": "de", "en-GB,de": "en", "": "en"} {
		equal(t, "the page for "+asked, languageFor(v, tickets, asked), want)
	}

	account := v.Get("/t/acme/-/account")
	account.Press("Save language", form("language", "xx")).Want(http.StatusUnprocessableEntity).Says("#language", "not one of the languages")
	account.Press("Save language", form("language", "de")).Follow().Says("#flash", "Ihre Sprache wurde gespeichert").Says("#language [selected]", "Deutsch")
	signInFrom("en")
	equal(t, "a chosen language, for a page and for mail", []string{languageFor(v, tickets, "en"), forMail()}, []string{"de", "de"})
	account.Press("Save language", form("language", "")).Follow().Says("#flash", "Your language is saved")
	equal(t, "the browser's again", []string{languageFor(v, tickets, "de"), forMail()}, []string{"de", "en"})
}

func TestAnApplicationCanHaveOneLanguage(t *testing.T) {
	t.Parallel()
	for only, asked := range map[string]string{"en": "de", "de": "en"} {
		s := newSite(t, func(_ *helpDesk, config *rundesk.Config) { config.OnlyLanguage = only })
		v := s.signIn("staff")
		s.exec("UPDATE rundesk.preferences SET language = ?, language_chosen = true", asked)
		equal(t, "the language", []string{languageFor(v, tickets, asked), languageFor(webtest.NewVisitor(t, s.url), "/login", asked)}, []string{only, only})
		v.Get("/t/acme/-/account").Has(0, "#language")
	}
	_, err := rundesk.New(t.Context(), rundesk.Config{OnlyLanguage: "fr", Portals: newHelpDesk().portals()})
	if err == nil || !strings.Contains(err.Error(), `RUNDESK_ONLY_LANGUAGE is "fr", but must be one of en, de`) {
		t.Errorf("a language with no file gives %v", err)
	}
}

func TestAHostsIdentityGivesTheLanguage(t *testing.T) {
	t.Parallel()
	s := newSite(t, func(_ *helpDesk, config *rundesk.Config) {
		config.Identity = &rundesk.Identity{
			Current: func(r *http.Request) (string, error) { return r.URL.Query().Get("who"), nil },
			Load: func(_ context.Context, _ *gorm.DB, id, _ string) (*ix.Actor, error) {
				return &ix.Actor{Roles: []string{"staff"}, Language: map[string]string{"gerd": "de-DE", "eve": "en", "kai": "no tag"}[id]}, nil
			},
			Tenants: func(context.Context, *gorm.DB, string) ([]string, error) { return []string{"1"}, nil },
		}
	})
	for _, c := range []struct{ who, asked, want string }{{"gerd", "en", "de"}, {"eve", "de", "en"}, {"sam", "de", "de"}, {"kai", "de", "de"}} {
		equal(t, c.who+"'s page", languageFor(webtest.NewVisitor(t, s.url), "/t/1/tickets?who="+c.who, c.asked), c.want)
	}
}
