package service_test

import (
	"net/http"
	"net/url"
	"slices"
	"strings"
	"testing"

	"github.com/rundesk/rundesk"
	ix "github.com/rundesk/rundesk/interactions"
	"github.com/rundesk/rundesk/internal/service"
)

// A tool in operations is asked by each kind of limited token, in TestNoOperationTakesALimitedTokenPastItsLimits.
func TestEveryToolIsAskedByLimitedTokens(t *testing.T) {
	t.Parallel()
	// These have no page to be compared with, and have tests of their own with such tokens.
	asked := []string{"inbox", "dismiss", "list_resources", "preview_action"}
	for _, op := range operations() {
		name, _, _ := strings.Cut(op.tool, " ")
		asked = append(asked, name)
	}
	a := newWorld(t).agentOf("nora", service.TokenLimits{})
	for _, tool := range must(a.session.ListTools(t.Context(), nil))(t).Tools {
		if !slices.Contains(asked, tool.Name) {
			t.Errorf("add the tool %s to operations", tool.Name)
		}
	}
}

func TestATokenThatOnlyReadsClearsNoNews(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	a, watcher := w.agentOf("nora", service.TokenLimits{}), w.agentOf("nora", service.TokenLimits{ReadOnly: true})
	const count = `{"action":"orders.count"}`
	byAgent := w.awaitEnd(a.call("call_action", count).at("execution_id"))
	byScript := w.awaitEnd(reply(w.callJSON(w.token("nora", "acme"), http.MethodPost, "/v1/actions/call", count).Body).at("execution_id"))
	denied := a.call("call_action", refundOrder3)
	w.signIn("mia").Post(denied.at("approval_page")+"/deny", url.Values{"reason": {"No."}}).Want(http.StatusSeeOther)

	for _, id := range []string{byAgent, byScript} {
		watcher.call("get_execution", `{"execution_id":%q}`, id)
		equal(t, "a result", watcher.call("get_result", `{"execution_id":%q}`, id).at("result"), "the private total")
	}
	watcher.call("get_approval", `{"approval_id":%q}`, denied.at("approval_id"))
	watcher.isRefused("limited to reading", "dismiss", `{"ids":[%q]}`, byAgent)
	watcher.isRefused("limited to reading", "preview_action", noteOrder1)
	equal(t, "its own inbox", watcher.call("inbox", ""), `{"ready_to_call":[],"denied":[],"closed":[],"results":[]}`)
	inbox := a.call("inbox", "")
	equal(t, "the other's", inbox.at("results.*.execution_id")+" "+inbox.at("denied.*.reason"), byAgent+","+byScript+" No.")
}

func TestATokenWithApproversCallsAnExportThatNeededApproval(t *testing.T) {
	t.Parallel()
	w := newWorld(t, func(c *rundesk.Config) {
		resource := orders()
		resource.Bulk[0].Approval = &ix.Approval{Approvers: ix.Roles("manager")}
		c.Portals[0].Resources[0], c.DisableAutoCall = resource, true
	})
	a := w.agentOf("nora", approvedBy("nora"))
	const export = `{"action":"orders.export","targets":{"filter":{}}}`
	asked, regretted := a.call("call_action", export), a.call("call_action", export)
	equal(t, "withdrawn", a.call("withdraw_request", `{"approval_id":%q}`, regretted.at("approval_id")).at("state"), "withdrawn")
	w.signIn("mia").Post(asked.at("approval_page")+"/approve", nil).Want(http.StatusSeeOther)
	equal(t, "its inbox", a.call("inbox", "").at("ready_to_call.*.approval_id"), asked.at("approval_id"))
	w.awaitEnd(a.call("call_approved", `{"approval_id":%q}`, asked.at("approval_id")).at("execution.id"))
}

func TestATokenWithNamedActionsReadsNoOthersChangesInAHistory(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.finished(w.as("nora"), "note", "1")
	w.finished(w.asIn("ada", ""), "note", "1")
	changes := func(actions ...string) string {
		token := w.limitedToken("nora", "acme", service.TokenLimits{Actions: actions})
		return reply(w.callJSON(token, http.MethodGet, "/v1/history?resource=orders&id=1", "").Want(http.StatusOK).Body).at("changes.*.started_by")
	}
	equal(t, "with that action", changes("orders.note"), "Ada,Nora")
	equal(t, "with another", changes("orders.count"), "")
}

func TestAnEditsSchemaAsksOnlyForWhatIsToChange(t *testing.T) {
	t.Parallel()
	type editing struct {
		Region string `form:"region,required"`
		Note   string `form:"note" default:"none"`
	}
	w := newWorld(t, func(c *rundesk.Config) {
		resource := orders()
		resource.Record = append(resource.Record, ix.Update[Order, editing](ix.Members))
		c.Portals[0].Resources[0] = resource
	})
	a := w.agentOf("mia", service.TokenLimits{})
	listed := a.call("list_actions", `{"q":"orders.edit"}`)
	const schema = "actions.0.input_schema."
	equal(t, "a title, what is required, and a default",
		[]string{listed.at(schema + "properties.note.title"), listed.at(schema + "required.*"), listed.at(schema + "properties.note.default")}, []string{"Note", "", ""})
	a.call("call_action", `{"action":"orders.edit","input":{"note":"new"},"targets":{"ids":[1]}}`)
	a.call("call_action", `{"action":"orders.edit","input":{"region":"east"},"targets":{"ids":[1]}}`)
	equal(t, "the order", w.texts("SELECT region || ' ' || note FROM orders WHERE id = 1"), []string{"east new"})
}

func TestAnAgentIsGivenALinkThatAPersonCanFollow(t *testing.T) {
	t.Parallel()
	a := newWorld(t, func(c *rundesk.Config) { c.BaseURL = "https://office.example.com/" }).agentOf("nora", service.TokenLimits{})
	asked := a.call("call_action", refundOrder3)
	id := asked.at("approval_id")
	link := "https://office.example.com/t/acme/approvals/" + id
	equal(t, "its links",
		[]string{asked.at("approval_page"), a.call("get_approval", `{"approval_id":%q}`, id).at("page"), a.call("list_approvals", "").at("approvals.*.page")},
		[]string{link, link, link})
}

func TestAnAdminsAgentIsGivenThePageOfARequestInAnyTenant(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	failed := w.finished(w.as("nora"), "note", "2")
	asked := w.agentWith(w.limitedToken("ada", "", approvedBy("ada"))).call("retry_execution", `{"execution_id":%q}`, failed)
	page := asked.at("approval_page")
	equal(t, "its page", page, "/admin/approvals/"+asked.at("approval_id"))
	wants(t, w.signIn("ada").Get(page), http.StatusOK, page+"/approve")
}
