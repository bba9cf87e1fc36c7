package service_test

import (
	"net/http"
	"net/url"
	"strings"
	"testing"

	"github.com/rundesk/rundesk"
	"github.com/rundesk/rundesk/internal/testkit/webtest"
)

const (
	miasPage  = "/t/acme/-/users/4"
	adamsPage = "/t/acme/-/users/7"
)

func makeToken(admin *webtest.Visitor, userPage string) string {
	return admin.Get(userPage).Press("Make token", url.Values{"purpose": {"a script"}, "within": {"acme"}}).Want(200).Words("#secret code")
}

func (w *world) approve(token, requestID string) *webtest.Page {
	return w.callJSON(token, http.MethodPost, "/v1/approvals/"+requestID+"/approve", "")
}

func TestATokenCannotDecideTheRequestOfWhoeverMadeIt(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	token := makeToken(w.signIn("ada"), miasPage)
	own := w.requested("ada")
	if refused := w.approve(token, own).Want(403); !strings.Contains(string(refused.Body), "made the password or the token") {
		t.Errorf("the refusal does not name its cause: %s", refused.Body)
	}
	w.callJSON(token, http.MethodPost, "/v1/approvals/"+own+"/deny", `{"reason":"No."}`).Want(403)
	w.approve(token, w.requested("nora")).Want(202)
	w.approve(makeToken(w.signIn("adam"), miasPage), own).Want(202)
}

func TestAPasswordCannotDecideTheRequestOfWhoeverMadeItUntilItIsChanged(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	password := w.signIn("ada").Get(adamsPage).Press("Reset password", nil).Want(200).Words("#secret code")
	adam, own := webtest.SignIn(t, w.url, email("adam"), password), "/t/acme/approvals/"+w.requested("ada")
	adam.Get(own).Says(".notice", "made the password").Omits("/approve")
	adam.Post(own+"/approve", nil).Want(403)
	// It may still be Ada who is signed in, so what this session makes is hers too.
	w.approve(makeToken(adam, miasPage), w.requested("ada")).Want(403)

	change := func(from, to string) {
		adam.Get("/t/acme/-/account").Press("Change password", url.Values{"current": {from}, "new": {to}, "again": {to}}).Follow()
	}
	change(password, password)
	adam.Post(own+"/approve", nil).Want(403)
	change(password, "for a moment")
	change("for a moment", password)
	adam.Post(own+"/approve", nil).Want(403)
	change(password, "only Adam knows")
	adam.Post(own+"/approve", nil).Want(303)
}

func TestChangesToAccountsAreAuditedByWhicheverWay(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	ada := w.signIn("ada")
	added := ada.Get("/t/acme/-/users/new").Press("Add user", url.Values{"email": {"new@example.com"}, "name": {"New"}}).Want(200)
	page := added.Press("Give role", url.Values{"tenant": {"acme"}, "role": {"north"}}).Follow()
	token := makeToken(ada, page.Path)
	page.Reload().Press("Save profile", url.Values{"admin": {"true"}, "name": {"Newer"}}).Follow().Press("Reset password", nil).Want(200)
	page.Reload().Press("Revoke role", nil).Follow().Press("Remove Newer", url.Values{"sure": {"true"}}).Follow()
	for _, line := range []string{"user add cli@example.com --role admin", "user revoke cli@example.com --role admin"} {
		_, _, err := w.command(line)
		check(t, err)
	}
	// The second time, only the password changes.
	for range 2 {
		check(t, w.app.SaveUser(t.Context(), rundesk.User{Email: "go@example.com", Name: "Go", Password: "long enough", Roles: map[string]string{"globex": "north"}}))
	}
	equal(t, "the audit log", w.texts("SELECT concat_ws('|', event, actor_name, origin, tenant_name, title) FROM rundesk.audit_log ORDER BY id"), []string{
		"user.added|Ada|form||Add the user new@example.com",
		"role.granted|Ada|form|Acme|Give new@example.com the role north",
		"token.made|Ada|form|Acme|Make the token “a script” for new@example.com",
		"admin.granted|Ada|form||Make new@example.com an admin",
		"user.renamed|Ada|form||Rename new@example.com from “New” to “Newer”",
		"user.password_set|Ada|form||Set the password of new@example.com",
		"token.revoked|Ada|form|Acme|Revoke the token “a script” of new@example.com",
		"role.revoked|Ada|form|Acme|Take the role north from new@example.com",
		"user.removed|Ada|form||Remove the user new@example.com",
		"user.added|the command line|cli||Add the user cli@example.com",
		"admin.granted|the command line|cli||Make cli@example.com an admin",
		"admin.revoked|the command line|cli||Stop cli@example.com being an admin",
		"user.added|the application|go||Add the user go@example.com",
		"role.granted|the application|go|Globex|Give go@example.com the role north",
		"user.password_set|the application|go||Set the password of go@example.com",
	})
	ada.Get("/t/acme/audit").Says("main", "Add the user new@example.com", "Role given").Omits(token, "Give go@example.com")
}

func TestARefusedChangeToAnAccountLeavesNoEntry(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.signIn("ada").Get(miasPage).Press("Save profile", url.Values{"admin": {"true"}, "name": {""}}).Want(422)
	equal(t, "entries and new admins", w.texts("SELECT event FROM rundesk.audit_log UNION ALL SELECT email FROM rundesk.users WHERE id = 4 AND admin"), nil)
}

func TestTokensEndWithAPasswordOrARoleUnlessTheBoxIsUnticked(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	ada := w.signIn("ada")
	giveBack := func() { w.exec("INSERT INTO rundesk.memberships VALUES (4, 1, 'manager') ON CONFLICT DO NOTHING") }
	status := func(token string) int { return w.callJSON(token, http.MethodGet, "/v1/actions", "").Status }
	for _, button := range []string{"Reset password", "Revoke role"} {
		for ticked, want := range map[bool]int{true: 401, false: 200} {
			token := w.token("mia", "acme")
			path, values := ada.Get(miasPage).Form(button)
			if !ticked {
				values.Del("end_tokens")
			}
			ada.Post(path, values)
			giveBack()
			equal(t, button+", and the token's status", status(token), want)
		}
	}

	w.exec("INSERT INTO rundesk.memberships VALUES (4, 2, 'manager')")
	inAcme, inGlobex := w.token("mia", "acme"), w.token("mia", "globex")
	_, warning, err := w.command("user password mia@example.com")
	check(t, err)
	if !strings.Contains(warning, "--revoke-tokens") || status(inAcme) != 200 {
		t.Errorf("a script's change of password ended a token, or did not say that it is left: %q", warning)
	}
	_, _, err = w.command("user revoke mia@example.com --tenant acme --revoke-tokens")
	check(t, err)
	giveBack()
	equal(t, "the statuses in Acme and in Globex", []int{status(inAcme), status(inGlobex)}, []int{401, 200})
}

func TestATokenShowsItsLastUse(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	token := w.token("mia", "acme")
	page := w.signIn("ada").Get(miasPage).Says("#tokens", "Last used", "Not seen")
	w.exec("UPDATE rundesk.tokens SET last_used_at = '2020-02-03 04:05Z'")
	page.Reload().Says("#tokens", "3 Feb 2020, 04:05")
	if listed, _, err := w.command("token list"); err != nil || !strings.Contains(listed, "2020-02-03T04:05:00Z") {
		t.Errorf("token list gave %q, %v", listed, err)
	}
	w.callJSON(token, http.MethodGet, "/v1/actions", "").Want(200)
	equal(t, "used just now", w.texts("SELECT last_used_at > now() - interval '1 minute' FROM rundesk.tokens"), []string{"true"})
}
