package web_test

import (
	"net/http"
	"strings"
	"testing"

	"github.com/rundesk/rundesk"
	"github.com/rundesk/rundesk/internal/testkit/browsertest"
	"github.com/rundesk/rundesk/internal/testkit/webtest"
)

const staffsPage = "/t/acme/-/users/1"

func TestAFormThatIsSentTwiceMakesOneSecret(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	page := s.signIn("admin").Get(staffsPage)
	password := page.Press("Reset password", nil).Want(http.StatusOK).Words("#secret code")
	page.Press("Reset password", nil).Follow().Says("#flash", "nothing was made a second time")
	webtest.SignIn(t, s.url, "staff@example.com", password)

	// A form that was refused has not been used.
	page.Press("Make token", form("purpose", "x", "within", "globex")).Want(http.StatusForbidden)
	page.Press("Make token", form("purpose", "x")).Want(http.StatusOK).Has(1, "#secret code")
	page.Press("Make token", form("purpose", "x")).Follow().Has(1, "#tokens tbody tr")
}

func TestBrowserShowsASecretOnceAndReloadsWithoutMakingAnother(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	tab := browsertest.Open(t, s.url).Go(staffsPage).SignIn("admin@example.com", webtest.Password)
	tab.Until("!" + element("#password form") + ".checkValidity()").Click("#password [name=sure]").Follow("Reset password")
	password := browsertest.Eval[string](tab, element("#secret code")+".textContent")
	tab.Run("navigator.clipboard.writeText = async (text) => { window.copied = text }").Click("[data-copy]").Until("!" + element("[data-copied]") + ".hidden")
	equal(t, "what was copied", browsertest.Eval[string](tab, "window.copied"), password)

	tab.Run("location.reload()").Until("!window.copied && " + element("#password") + " && !" + element("#secret"))
	equal(t, "rows that hold it", s.texts("SELECT count(*) FROM (SELECT data FROM rundesk.sessions UNION ALL SELECT body FROM rundesk.replies) AS kept "+
		"WHERE position(convert_to(?, 'UTF8') IN data) > 0", password), []string{"0"})
	webtest.SignIn(t, s.url, "staff@example.com", password)
}

func TestOnlyDeclaredRolesCanBeGiven(t *testing.T) {
	t.Parallel()
	s := newSite(t, func(_ *helpDesk, c *rundesk.Config) {
		c.Roles = []rundesk.Role{{Name: "staff"}, {Name: "manager", Description: "Approves refunds."}}
	})
	page := s.signIn("admin").Get(staffsPage).Says("#roles", "Approves refunds.")
	equal(t, "the choices", page.Attrs("[type=radio][name=role]", "value"), []string{"staff", "manager"})
	page.Press("Give role", form("role", "manger")).Want(http.StatusUnprocessableEntity).Says("#roles", `There is no role "manger"; the roles are staff, manager`)
	page.Press("Give role", form("role", "manager")).Follow().Says("#flash", "The role is given.")

	err := s.app.SaveUser(t.Context(), rundesk.User{Email: "new@example.com", Name: "New", Password: "long enough", Roles: map[string]string{"acme": "manger"}})
	if err == nil || !strings.Contains(err.Error(), "no role") {
		t.Errorf("SaveUser with a role that is not declared: %v", err)
	}
	equal(t, "Acme's roles", s.texts("SELECT role FROM rundesk.memberships WHERE tenant_id = 1 ORDER BY user_id"), []string{"manager", "staff", "viewer"})
}
