package service_test

import (
	"net/http"
	"strings"
	"testing"

	"github.com/google/uuid"

	"github.com/rundesk/rundesk"
	"github.com/rundesk/rundesk/internal/declared/access"
	"github.com/rundesk/rundesk/internal/service"
)

func (w *world) revoke(token string) {
	w.t.Helper()
	_, _, err := w.command("token revoke " + token)
	check(w.t, err)
}

func TestRevokingALimitedTokenWithdrawsWhatItHasAskedFor(t *testing.T) {
	t.Parallel()
	w := newWorld(t, func(c *rundesk.Config) { c.DisableAutoCall = true })
	mia := w.signIn("mia")
	states := func(asked ...reply) (states []string) {
		for _, one := range asked {
			states = append(states, w.texts("SELECT state FROM rundesk.approvals WHERE id = ?", one.at("approval_id"))...)
		}
		return states
	}
	limited, plain := w.limitedToken("nora", "acme", approvedBy("mia")), w.token("nora", "acme")
	a := w.agentWith(limited)
	waiting, approved, started := a.call("call_action", noteOrder1), a.call("call_action", noteOrder1), a.call("call_action", noteOrder1)
	for _, asked := range []reply{approved, started} {
		mia.Post(asked.at("approval_page")+"/approve", nil).Want(http.StatusSeeOther)
	}
	w.awaitEnd(a.call("call_approved", `{"approval_id":%q}`, started.at("approval_id")).at("execution.id"))
	byScript := reply(w.callJSON(plain, http.MethodPost, "/v1/actions/call", refundOrder3).Body)
	byPerson := reply(`{"approval_id":"` + request(w) + `"}`)

	w.revoke(limited)
	equal(t, "after one is revoked", states(waiting, approved, started, byScript), []string{"withdrawn", "withdrawn", "approved", "pending"})
	wants(t, mia.Get(waiting.at("approval_page")), http.StatusOK, "withdrawn by the command line")
	mia.Post(waiting.at("approval_page")+"/approve", nil)
	equal(t, "runs", w.texts("SELECT count(*) FROM rundesk.runs"), []string{"1"})

	t.Log("so does revoking all of a user's tokens, but a plain one's requests stay for the token that replaces it")
	byAnother := w.agentWith(w.limitedToken("nora", "acme", approvedBy("mia"))).call("call_action", noteOrder1)
	_, _, err := w.command("user revoke nora@example.com --tenant acme --revoke-tokens")
	check(t, err)
	equal(t, "after all are", states(byAnother, byScript, byPerson), []string{"withdrawn", "pending", "pending"})
}

func TestATokenThatIsRevokedDuringItsCallLeavesNoRequest(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	token := w.limitedToken("nora", "acme", approvedBy("mia"))
	form := must(must(w.engine.Service.AsTokenHolder(t.Context(), service.FromJSON, token))(t).FormNamed(access.Reference{Name: "orders.count"}))(t)
	form.Token = uuid.NewString()
	w.revoke(token)
	if _, err := form.Submit(service.Submission{}); err == nil || !strings.Contains(err.Error(), "has just been revoked") {
		t.Errorf("got %v, want a refusal", err)
	}
	equal(t, "requests", w.texts("SELECT id FROM rundesk.approvals"), nil)
}
