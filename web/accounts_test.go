package web_test

import (
	"net/http"
	"net/url"
	"strings"
	"testing"

	"github.com/rundesk/rundesk"
	"github.com/rundesk/rundesk/internal/testkit/webtest"
)

const (
	account = "/t/acme/-/account"
	users   = "/admin/-/users"
)

func behindProxy(_ *helpDesk, config *rundesk.Config) { config.TrustedProxies = "127.0.0.0/8,10.0.0.9" }

func signInWith(v *webtest.Visitor, values url.Values, name, value string) *webtest.Page {
	return v.Do("POST", "/login", http.Header{"Content-Type": {"application/x-www-form-urlencoded"}, name: {value}}, strings.NewReader(values.Encode()))
}

func TestTheCookieIsSecureOnlyOnATrustedProxysWord(t *testing.T) {
	t.Parallel()
	trusting, plain := newSite(t, behindProxy), newSite(t)
	for _, test := range []struct {
		site   *site
		scheme string
		secure bool
	}{{trusting, "https", true}, {trusting, "http", false}, {plain, "https", false}} {
		reply := signInWith(webtest.NewVisitor(t, test.site.url), credentials("staff"), "X-Forwarded-Proto", test.scheme).Want(303)
		equal(t, "Secure over "+test.scheme, strings.HasSuffix(reply.Header.Get("Set-Cookie"), "; Secure"), test.secure)
	}
}

func TestSignInIsThrottledAlikeForKnownAndUnknownAddresses(t *testing.T) {
	t.Parallel()
	s := newSite(t, behindProxy)
	v := webtest.NewVisitor(t, s.url)
	try := func(name, password, from string) *webtest.Page {
		return signInWith(v, form("email", name+"@example.com", "password", password), "X-Forwarded-For", from)
	}
	for _, name := range []string{"staff", "nobody"} {
		for i := range 10 {
			// What the sender put on the left counts for nothing.
			try(name, "wrong", strings.Repeat("1.1.1.1, ", i)+"192.0.2.1, 10.0.0.9").Want(422)
		}
		try(name, webtest.Password, "192.0.2.1").Want(429).Says("[role=alert]", "Try again in 15 minutes")
	}
	try("staff", webtest.Password, "192.0.2.2").Want(303)
	s.exec("UPDATE rundesk.sign_in_tries SET tries = 100 WHERE tries < 11")
	try("staff", webtest.Password, "192.0.2.3").Want(429)
	s.exec("UPDATE rundesk.sign_in_tries SET resets_at = now()")
	try("staff", webtest.Password, "192.0.2.1").Want(303)
}

func TestAForwardedAddressIsIgnoredUnlessItsProxyIsTrusted(t *testing.T) {
	t.Parallel()
	v := webtest.NewVisitor(t, newSite(t).url)
	for _, last := range span(1, 10) {
		signInWith(v, form("email", "staff@example.com", "password", "wrong"), "X-Forwarded-For", "192.0.2."+last).Want(422)
	}
	signInWith(v, credentials("staff"), "X-Forwarded-For", "192.0.2.99").Want(429)
}

func TestPeopleChangeTheirOwnPasswordWhichEndsTheirOtherSessions(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	here, elsewhere := s.signIn("viewer"), s.signIn("viewer")
	page := here.Get(tickets).Click("Your account")
	change := func(current, new, again string) *webtest.Page {
		return page.Press("Change password", form("current", current, "new", new, "again", again))
	}
	change("a wrong one", "a new password", "a new password").Want(422).Says("#password", "current password is not right").Omits("a new password")
	change(webtest.Password, "a new password", "a new pasword").Want(422).Says("#password", "same way twice")
	change(webtest.Password, "short", "short").Want(422).Says("#password", "8 to 1000 characters")
	elsewhere.Get(tickets).Want(200)
	change(webtest.Password, "a new password", "a new password").Follow().Says("#flash", "Your password is changed.")
	elsewhere.Get(tickets).Want(303)
	webtest.SignIn(t, s.url, "viewer@example.com", "a new password")
}

func TestAChosenTimeZoneOutranksTheBrowsers(t *testing.T) {
	t.Parallel()
	v := newSite(t).signIn("staff")
	signInFromTokyo := func() *webtest.Page {
		v.Post("/login", form("email", "staff@example.com", "password", webtest.Password, "time_zone", "Asia/Tokyo")).Want(303)
		return v.Get(tickets)
	}
	v.Get(account).Press("Save time zone", form("zone", "Mars/Olympus")).Want(422).Says("#time-zone", "not the name of a time zone").Has(1, `[value="Mars/Olympus"]`)
	v.Get(account).Press("Save time zone", form("zone", "America/New_York")).Follow().Says("#time-zone", "times in America/New_York")
	signInFromTokyo().Says("tbody", "15 Jan 2026, 07:00")
	v.Get(account).Press("Save time zone", form("zone", "")).Want(303)
	signInFromTokyo().Says("tbody", "15 Jan 2026, 21:00")
}

func TestAnAdminTakesAUserFromAddedToRemoved(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	admin := s.signIn("admin")
	adding := admin.Get("/admin").Click("Users").Click("Add user")
	adding.Press("Add user", form("email", "Staff@example.com", "name", "Twin")).Want(409).Says("#new", "already exists").Has(1, "[value=Twin]")
	password := adding.Press("Add user", form("email", "new@example.com", "name", "Newcomer")).Want(200).Words("#secret code")
	newcomer := webtest.SignIn(t, s.url, "new@example.com", password)
	newcomer.Get(tickets).Want(404)

	page := admin.Get(users+"?q=newc").Has(1, "tbody tr").Click("new@example.com").Omits(password)
	page.Press("Make token", form("purpose", "early")).Want(422).Says("#tokens", "can enter no portal")
	page.Press("Give role", form("tenant", "acme", "role", "Not A Role")).Want(422).Says("#roles", "lower-case")
	page = page.Press("Give role", form("tenant", "acme", "role", "staff")).Follow().Says("#roles tbody", "Acme", "staff")
	newcomer.Get(tickets).Want(200)
	admin.Get("/t/acme/-/users?access=member").Says("tbody", "staff in Acme", "Newcomer").Omits("outsider@")

	page = page.Press("Make token", form("purpose", "nightly", "within", "acme")).Want(200)
	script := s.bearer("staff")
	script.token = page.Words("#secret code")
	script.get("/v1/actions").want(200)
	page = page.Press("Revoke token", nil).Follow().Has(0, "#tokens tbody")
	script.get("/v1/actions").want(401)

	page = page.Press("Save profile", form("name", "Promoted", "admin", "true")).Follow().Says("h1", "Promoted")
	newcomer.Get(users).Want(200)
	password = page.Press("Reset password", nil).Want(200).Words("#secret code")
	newcomer.Get(users).Want(303)
	newcomer = webtest.SignIn(t, s.url, "new@example.com", password)
	page.Press("Remove Promoted", nil).Want(422)
	page.Press("Remove Promoted", form("sure", "true")).LeadsTo(users).Follow().Omits("new@example.com")
	newcomer.Get(users).Want(303)
}

func TestARevokedRoleEndsSessions(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	s.exec("INSERT INTO rundesk.memberships VALUES (1, 2, 'staff')")
	v := s.signIn("staff")
	s.signIn("admin").Get(users+"/1").Press("Revoke role", form("tenant", "globex")).Follow().Has(1, "#roles tbody tr")
	v.Get(tickets).Want(303)
	s.signIn("staff").Get(tickets).Want(200)
}

func TestAnAdminCannotLockThemselvesOut(t *testing.T) {
	t.Parallel()
	admin := newSite(t).signIn("admin")
	for _, step := range []string{"profile", "password", "remove"} {
		admin.Post(users+"/5/"+step, form("name", "Admin", "sure", "true")).Want(403).Says("main", "Only another admin")
	}
	admin.Get(users).Want(200)
}

func TestAForwardedAddressMayHaveAPort(t *testing.T) {
	t.Parallel()
	s := newSite(t, behindProxy)
	v := webtest.NewVisitor(t, s.url)
	for sender, spellings := range map[string][]string{
		"192.0.2.1":   {"192.0.2.1:4711", "192.0.2.1:80, 10.0.0.9:443", "[::ffff:192.0.2.1]:1"},
		"2001:db8::1": {"[2001:db8::1]:4711", "[2001:db8::1]"},
	} {
		for i := range 10 {
			signInWith(v, form("email", "staff@example.com", "password", "wrong"), "X-Forwarded-For", spellings[i%len(spellings)]).Want(422)
		}
		signInWith(v, credentials("staff"), "X-Forwarded-For", sender).Want(429)
	}
	signInWith(v, credentials("staff"), "X-Forwarded-For", "192.0.2.2:4711").Want(303)
}
