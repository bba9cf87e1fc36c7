package web_test

import (
	"context"
	"net/http"
	"net/url"
	"strings"
	"sync"
	"testing"

	"github.com/rundesk/rundesk"
	ix "github.com/rundesk/rundesk/interactions"
	"github.com/rundesk/rundesk/internal/testkit/await"
	"github.com/rundesk/rundesk/internal/testkit/pgtest"
	"github.com/rundesk/rundesk/internal/testkit/webtest"
)

func credentials(name string) url.Values {
	return form("email", name+"@example.com", "password", webtest.Password)
}

func TestSigningInLeadsBackToThePageAskedFor(t *testing.T) {
	t.Parallel()
	v := webtest.NewVisitor(t, newSite(t).url)
	login := v.Get(tickets + "?status=open").Want(303).Follow()

	wrong := login.Press("Sign in", form("email", "staff@example.com", "password", "not-the-password")).Want(422)
	unknown := login.Press("Sign in", credentials("nobody")).Want(422)
	equal(t, "the refusal of an unknown address", unknown.Words("[role=alert]"), wrong.Words("[role=alert]"))
	wrong.Says("[role=alert]", "not right").Omits("not-the-password").Press("Sign in", credentials("staff")).LeadsTo(tickets + "?status=open")
}

func TestSigningInAndOutEndTheEarlierSession(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	v := webtest.NewVisitor(t, s.url)
	signIn := func() *http.Cookie {
		cookie, err := http.ParseSetCookie(v.Post("/login", credentials("staff")).Want(303).Header.Get("Set-Cookie"))
		if err != nil || !cookie.HttpOnly || cookie.SameSite != http.SameSiteLaxMode {
			t.Fatalf("the cookie is %v, %v", cookie, err)
		}
		return cookie
	}
	with := func(cookie *http.Cookie) *webtest.Page {
		return webtest.NewVisitor(t, s.url).Do("GET", tickets, http.Header{"Cookie": {cookie.Name + "=" + cookie.Value}}, nil)
	}
	first, second := signIn(), signIn()
	with(first).Want(303)
	with(second).Want(200)
	v.Get(tickets).Press("Sign out", nil).LeadsTo("/login")
	with(second).Want(303)
}

func TestARequestInFlightDoesNotUndoSigningOut(t *testing.T) {
	t.Parallel()
	entered, leave := make(gate, 1), make(gate, 1)
	s := newSite(t, withResource("wait", ix.ExecuteResource(func(ctx context.Context, _ *ix.Run[ix.NoInput]) (ix.Result, error) {
		entered.let(1)
		return ix.Result{}, leave.pass(ctx)
	})))
	v := s.signIn("staff")
	opened := v.Get(tickets).Click("Wait")
	var posting sync.WaitGroup
	posting.Go(func() { opened.Submit(nil) })
	await.Receive(t, "the work", entered)
	opened.Press("Sign out", nil).LeadsTo("/login")
	leave.let(1)
	posting.Wait()
	v.Get(tickets).Want(303)
}

func TestASessionThatCannotBeSavedGivesOneErrorPage(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	v := s.signIn("staff")
	v.Get(tickets).Press("Close", nil).Want(303)
	s.exec("ALTER TABLE rundesk.sessions ADD CHECK (false) NOT VALID")
	v.Get(tickets).Want(500).Has(1, "h1").Omits("Subject 1")
}

func TestANewPasswordIsArgon2idAndEndsSessions(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	v := s.signIn("staff")
	if err := s.app.SaveUser(t.Context(), rundesk.User{Email: "staff@example.com", Name: "Staff", Password: "another-password"}); err != nil {
		t.Fatal(err)
	}
	equal(t, "the hash", s.texts("SELECT left(password_hash, 30) FROM rundesk.users WHERE id = 1"), []string{"$argon2id$v=19$m=19456,t=2,p=1"})
	v.Get(tickets).Want(303)
	webtest.SignIn(t, s.url, "Staff@Example.com", "another-password").Get(tickets).Want(200)
}

func TestAFormFromAnotherSiteIsRefused(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	v := s.signIn("staff")
	action, _ := choose(v, "Flag", "1").Form("Flag 1 ticket")
	for _, path := range []string{action, "/login", "/logout"} {
		for _, header := range []http.Header{{"Sec-Fetch-Site": {"cross-site"}}, {"Sec-Fetch-Site": {"same-site"}}, {"Origin": {"https://other.example"}}} {
			v.Do("POST", path, header, nil).Want(403).Says("main", "another site")
		}
	}
	s.wantTouched()
	v.Do("POST", action, http.Header{"Sec-Fetch-Site": {"same-origin"}}, nil).Want(303)
	s.wantTouched("1")
}

func TestReturnToIsFollowedOnlyToAPageOfTheApplication(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	v := s.signIn("staff")
	annotate := func(returnTo string) *webtest.Page {
		return v.Get(tickets + "/1/actions/annotate?" + form("return_to", returnTo).Encode()).Follow().Submit(form("reason", "x", "return_to", returnTo))
	}
	for _, address := range []string{
		"https://other.example" + tickets, "//other.example" + tickets, `/\other.example`, "/\t/other.example", "javascript:alert(1)",
		"http:other.example", tickets + "/../../..//other.example", "/logout", "/nowhere",
	} {
		annotate(address).LeadsTo(tickets + "/1")
		webtest.NewVisitor(t, s.url).Post("/login?"+form("return_to", address).Encode(), credentials("staff")).LeadsTo("/")
	}
	annotate(tickets + "/1/actions/annotate").LeadsTo(tickets + "/1")
	annotate(tickets + "/actions/flag").LeadsTo(tickets + "/1")
	annotate(tickets + "?status=open").LeadsTo(tickets + "?status=open")
}

func TestTimesAreInTheZoneThatTheBrowserReported(t *testing.T) {
	t.Parallel()
	v := webtest.NewVisitor(t, newSite(t).url)
	for _, zone := range []string{"Asia/Tokyo", "No/Such_Zone"} {
		values := credentials("staff")
		values.Set("time_zone", zone)
		v.Post("/login", values).Want(303)
		v.Get(tickets).Says("tbody", "15 Jan 2026, 21:00")
	}
}

func TestAnUnmigratedDatabaseNamesTheCommand(t *testing.T) {
	t.Parallel()
	s := serve(t, pgtest.EmptyURL(t))
	v := webtest.NewVisitor(t, s.url)
	for _, path := range []string{"/", "/login", tickets, "/readyz"} {
		v.Get(path).Want(503).Says("main", "has not been migrated", " migrate”").Omits("SQLSTATE", "relation")
	}
	v.Get("/healthz").Want(200)
	if err := s.app.Migrate(t.Context()); err != nil {
		t.Fatal(err)
	}
	v.Get("/readyz").Want(200)
	if policy := v.Get("/login").Want(200).Header.Get("Content-Security-Policy"); !strings.HasPrefix(policy, "default-src 'self';") {
		t.Errorf("the content security policy is %q", policy)
	}
}
