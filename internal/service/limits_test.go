package service_test

import (
	"net/http"
	"net/url"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/rundesk/rundesk"
	"github.com/rundesk/rundesk/internal/declared/access"
	"github.com/rundesk/rundesk/internal/service"
)

func approvedBy(names ...string) (limits service.TokenLimits) {
	for _, name := range names {
		limits.Approvers = append(limits.Approvers, email(name))
	}
	return limits
}

const (
	noteOrder1   = `{"action":"orders.note","input":{"text":"x"},"targets":{"ids":[1]}}`
	refundOrder3 = `{"action":"orders.refund","input":{"text":"x"},"targets":{"ids":[3]}}`
)

// Every operation of the table of front ends is asked, so one that is added there is too. The tokens are Nora's, whose runs
// and requests these are, and an admin's.
func TestNoOperationTakesALimitedTokenPastItsLimits(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	type asker struct {
		person
		limitedTo string
	}
	var askers []asker
	for _, name := range []string{"nora", "ada"} {
		for limitedTo, limits := range map[string]service.TokenLimits{
			"reading": {ReadOnly: true}, "another action": {Actions: []string{"orders.delete"}}, "approval": approvedBy("mia"),
		} {
			askers = append(askers, asker{person{world: w, name: name, token: w.limitedToken(name, "acme", limits)}, limitedTo})
		}
	}
	const runs = "SELECT count(*) FROM rundesk.runs"
	for _, op := range operations() {
		id := ""
		for _, p := range askers {
			for line, ask := range map[string]func(string) (string, string){op.json: p.byJSON, op.tool: p.byTool} {
				if line == "" {
					continue
				}
				if id == "" {
					id = op.subject(w)
				}
				before := w.texts(runs)
				got, body := ask(strings.ReplaceAll(line, "{id}", id))
				equal(t, "runs after "+line, w.texts(runs), before)
				switch {
				case got != "":
				case reply(body).at("status") == asksApproval:
					got, id = asksApproval, ""
				case op.reads != nil:
					got = op.reads(body, id)
				default:
					got = yes
				}
				if want := withinLimits(op, p.name, p.limitedTo); !slices.Contains(want, got) {
					t.Errorf("%s, by a token of %s limited to %s: got %q, want one of %q", line, p.name, p.limitedTo, got, want)
				}
			}
		}
	}
}

const asksApproval = "pending_approval"

// withinLimits returns the answers that an operation may give to someone's limited token.
func withinLimits(op operation, name, limitedTo string) []string {
	refusals, asUser := []string{forbidden, notFound}, []string{op.want[slices.Index(people[:], name)]}
	isOneOf := func(names ...string) bool { return slices.Contains(names, op.name) }
	switch {
	case limitedTo == "approval" && isOneOf("run an action", "retry a run", "undo a run"):
		return []string{asksApproval}
	case !strings.HasPrefix(op.json, "GET"), limitedTo == "reading" && isOneOf("preview a request"):
		return refusals
	case limitedTo == "reading" && isOneOf("be offered an action"):
		return []string{no}
	case limitedTo == "another action" && !isOneOf("list records", "open a record"):
		return append(refusals, no)
	}
	return asUser
}

func TestATokenWithNamedActionsDoesAllThatGoesWithThem(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	others := w.finished(w.as("nora"), "count", "")
	a := w.agentOf("nora", service.TokenLimits{Actions: []string{"orders.note"}})
	equal(t, "its actions", a.call("list_actions", "").at("actions.*.name"), "orders.note")
	a.isRefused("cannot run orders.export. It is limited to: orders.note", "call_action", `{"action":"orders.export","targets":{"filter":{}}}`)
	a.isRefused("does not exist", "get_result", `{"execution_id":%q}`, others)

	equal(t, "a preview", a.call("preview_action", noteOrder1).at("preview.records.0.fields.note.after"), "+")
	id := w.awaitEnd(a.call("call_action", noteOrder1).at("execution_id"))
	equal(t, "its runs", a.call("list_executions", "").at("executions.*.id"), id)
	w.awaitEnd(a.call("undo_execution", `{"execution_id":%q}`, id).at("execution_id"))
	equal(t, "the note", w.texts("SELECT note FROM orders WHERE id = 1"), []string{""})

	viewer := w.agentOf("vic", service.TokenLimits{Actions: []string{"orders.note"}})
	viewer.isRefused("does not have permission", "call_action", noteOrder1)
}

func TestATokenExpires(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	token := w.limitedToken("mia", "acme", service.TokenLimits{Lifetime: time.Hour})
	equal(t, "its time", w.texts("SELECT (expires_at - created_at)::text FROM rundesk.tokens"), []string{"01:00:00"})
	// Until then it has no limits.
	w.callJSON(token, http.MethodPost, "/v1/approvals/"+request(w)+"/approve", "").Want(http.StatusAccepted)
	w.exec("UPDATE rundesk.tokens SET expires_at = now()")
	wants(t, w.callJSON(token, http.MethodGet, "/v1/actions", ""), http.StatusUnauthorized, "has expired")
	wants(t, w.callJSON(token, http.MethodPost, "/mcp", "{}"), http.StatusUnauthorized, "has expired")
}

func TestTheOwnerOfATokenApprovesItsChangesOnlyWhenSignedIn(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	token := w.limitedToken("nora", "acme", approvedBy("nora"))
	a, nora := w.agentWith(token), w.signIn("nora")
	equal(t, "what it is told of approval", a.call("list_actions", "").at("actions.*.approval"), "never,always,always,always,always,always")
	equal(t, "an export", a.call("call_action", `{"action":"orders.export","targets":{"filter":{}},"execution":"async"}`).at("status"), "accepted")

	asked := a.call("call_action", noteOrder1)
	id, page := asked.at("approval_id"), asked.at("approval_page")
	for token, refusal := range map[string]string{
		token: "approves and denies nothing", w.token("nora", "acme"): "when you are signed in", w.token("ada", "acme"): "not an approver of the token",
	} {
		wants(t, w.callJSON(token, http.MethodPost, "/v1/approvals/"+id+"/approve", ""), http.StatusForbidden, refusal)
		wants(t, w.callJSON(token, http.MethodPost, "/v1/approvals/"+id+"/deny", `{"reason":"No."}`), http.StatusForbidden, refusal)
		equal(t, "requests to decide by a token", reply(w.callJSON(token, http.MethodGet, "/v1/approvals?to_decide=true", "").Body).at("approvals.*.id"), "")
	}
	w.signIn("sam").Get(page).Want(http.StatusNotFound)
	wants(t, nora.Get("/t/acme/-/notices"), http.StatusOK, "Your token “tests” is asking for your approval.")
	wants(t, nora.Get("/t/acme/approvals"), http.StatusOK, id)
	wants(t, nora.Get(page), http.StatusOK, "Preview", "+", "MCP", page+"/approve").Omits("remember")
	wants(t, nora.Post(page+"/approve", url.Values{"remember": {"true"}, "days": {"7"}}), http.StatusUnprocessableEntity, "cannot be remembered")
	equal(t, "the note before approval", w.texts("SELECT note FROM orders WHERE id = 1"), []string{""})

	nora.Post(page+"/approve", nil).Want(http.StatusSeeOther)
	nora.Post(page+"/approve", nil).Want(http.StatusSeeOther)
	run := w.awaitEnd(a.call("get_approval", `{"approval_id":%q}`, id).at("execution.id"))
	equal(t, "the note", w.texts("SELECT note FROM orders WHERE id = 1"), []string{"+"})
	equal(t, "the audit log", w.texts("SELECT event || ' ' || origin FROM rundesk.audit_log WHERE approval_id = ? AND event LIKE 'approval.%' ORDER BY id", id),
		[]string{"approval.requested mcp", "approval.approved form"})
	equal(t, "the entry of its start", w.texts("SELECT detail FROM rundesk.audit_log WHERE event = 'run.submitted' AND run_id = ?", run),
		[]string{"For Nora, who asked by MCP."})
	equal(t, "an undo", a.call("undo_execution", `{"execution_id":%q}`, run).at("status"), "pending_approval")
}

func TestInlineWorkAndImportsWaitForATokensApprover(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	a, mia := w.agentOf("ada", approvedBy("mia")), w.signIn("mia")
	deletion := a.call("call_action", `{"action":"orders.delete","targets":{"ids":[6]},"execution":"sync"}`)
	importing := a.call("call_action", `{"action":"orders.import","files":[{"input":"file","name":"o.csv","text":"id,note\n1,imported\n"}]}`)
	equal(t, "before approval", w.texts("SELECT id || note FROM orders WHERE id IN (1, 6) ORDER BY id"), []string{"1", "6"})

	wants(t, mia.Get(importing.at("approval_page")), http.StatusOK, "imported")
	for _, asked := range []reply{deletion, importing} {
		mia.Post(asked.at("approval_page")+"/approve", nil).Want(http.StatusSeeOther)
		w.awaitEnd(a.call("get_approval", `{"approval_id":%q}`, asked.at("approval_id")).at("execution.id"))
	}
	equal(t, "after it", w.texts("SELECT id || note FROM orders WHERE id IN (1, 6)"), []string{"1imported"})
}

func TestATokensApproverDoesNotStandInForTheActions(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	a, nora, mia := w.agentOf("nora", approvedBy("nora")), w.signIn("nora"), w.signIn("mia")
	stands := func(asked reply) string {
		found := a.call("get_approval", `{"approval_id":%q}`, asked.at("approval_id"))
		return strings.TrimSpace(found.at("state") + " " + found.at("token_approved_by") + " " + found.at("decided_by"))
	}
	asked := a.call("call_action", refundOrder3)
	approve := asked.at("approval_page") + "/approve"
	wants(t, mia.Post(approve, nil), http.StatusForbidden, "not an approver of the token")
	mia.Get("/t/acme/approvals").Omits(asked.at("approval_id"))
	nora.Post(approve, nil).Want(http.StatusSeeOther)
	nora.Post(approve, nil).Want(http.StatusSeeOther)
	equal(t, "after its owner, twice", stands(asked), "pending Nora")
	wants(t, mia.Get("/t/acme/approvals"), http.StatusOK, asked.at("approval_id"))
	mia.Post(approve, url.Values{"remember": {"true"}, "days": {"1"}}).Want(http.StatusSeeOther)
	equal(t, "after a manager", stands(asked), "approved Nora Mia")
	w.awaitEnd(w.texts("SELECT id FROM rundesk.runs")[0])

	t.Log("a remembered rule gives the action's approval, and never the token's")
	asked = a.call("call_action", refundOrder3)
	rule := w.texts("SELECT id FROM rundesk.approval_rules WHERE in_force")[0]
	check(t, w.engine.Dispatcher.ApplyRule(t.Context(), rule))
	equal(t, "under a rule", stands(asked), "pending")
	nora.Post(asked.at("approval_page")+"/approve", nil).Want(http.StatusSeeOther)
	equal(t, "after its owner", stands(asked), "approved Nora Mia")

	t.Log("one person may be both")
	a = w.agentOf("sam", approvedBy("mia"))
	asked = a.call("call_action", refundOrder3)
	mia.Post(asked.at("approval_page")+"/approve", nil).Want(http.StatusSeeOther)
	equal(t, "after a manager who is named", stands(asked), "approved Mia Mia")
}

func TestATokenWithApproversStartsAndStopsOnlyWhatItAskedFor(t *testing.T) {
	t.Parallel()
	w := newWorld(t, func(c *rundesk.Config) { c.DisableAutoCall = true })
	a, other, mia := w.agentOf("nora", approvedBy("mia")), w.agentOf("nora", approvedBy("mia")), w.signIn("mia")
	asked := a.call("call_action", `{"action":"orders.note","input":{"text":"x"},"targets":{"ids":[1]},"start_at":%q}`, inAnHour())
	request := `{"approval_id":"` + asked.at("approval_id") + `"}`
	a.isRefused("not been approved", "call_approved", request)
	mia.Post(asked.at("approval_page")+"/approve", nil).Want(http.StatusSeeOther)

	equal(t, "the other's inbox", other.call("inbox", "").at("ready_to_call.*.approval_id"), "")
	other.isRefused("only what it has asked for itself", "call_approved", request)
	run := `{"execution_id":"` + a.call("call_approved", request).at("execution.id") + `"}`
	other.isRefused("only what it has asked for itself", "cancel_execution", run)
	equal(t, "paused", a.call("pause_execution", run).at("state"), "paused")
	a.isRefused("a person must do this", "resume_execution", run)
	equal(t, "cancelled", a.call("cancel_execution", run).at("state"), "cancelled")
}

func TestTheCommandLineMakesLimitedTokens(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	const create = "token create nora@example.com --tenant acme "
	for flags, refusal := range map[string]string{
		"--action orders.nothing": `no action "orders.nothing"`, "--action=": "cannot be empty", "--approver=": "cannot be empty",
		"--read-only --action orders.note": "only reads", "--approver otto@example.com": "has no role in acme",
		"--approver nobody@example.com": "nobody@example.com", "--expires-in=": "must be a duration", "--expires-in 0s": "must be a duration",
		"--expires-in=-1h": "must be a duration",
	} {
		if _, _, err := w.command(create + flags); err == nil || !strings.Contains(err.Error(), refusal) {
			t.Errorf("%s: got %v, want %q", flags, err, refusal)
		}
	}
	equal(t, "tokens after the refusals", w.texts("SELECT id FROM rundesk.tokens"), nil)

	out, _, err := w.command(create + "--action orders.note,orders.count --approver mia@example.com --expires-in 30d")
	check(t, err)
	token := strings.TrimSpace(out)
	equal(t, "a call", w.agentWith(token).call("call_action", noteOrder1).at("status"), "pending_approval")
	const limits = "Only runs orders.count, orders.note. Each change is approved by one of: mia@example.com."
	listed, _, err := w.command("token list")
	check(t, err)
	audited := w.texts("SELECT detail FROM rundesk.audit_log WHERE event = 'token.made'")[0]
	if !strings.Contains(listed, limits) || !strings.Contains(audited, limits+" Expires ") {
		t.Errorf("the limits are listed as %q, and audited as %q", listed, audited)
	}
	_, _, err = w.command("token revoke " + token)
	check(t, err)
	w.callJSON(token, http.MethodGet, "/v1/actions", "").Want(http.StatusUnauthorized)
}

func TestAnAdminMakesALimitedTokenOnAUsersPage(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	ada, page := w.signIn("ada"), "/t/acme/-/users/1"
	typed := url.Values{"purpose": {"agent"}, "within": {"acme"}, "days": {"7"}, "actions": {"orders.note, orders.cont"}, "approvers": {"mia@example.com"}}
	wants(t, ada.Post(page+"/token", typed), http.StatusUnprocessableEntity, "There is no action", `value="orders.note, orders.cont"`)
	typed.Set("actions", "orders.note, orders.count")
	shown := ada.Post(page+"/token", typed).Want(http.StatusOK)
	shown.Says("#tokens", "Only runs orders.count, orders.note. Each change is approved by one of: mia@example.com. Expires ")
	equal(t, "a call", w.agentWith(shown.Words("#secret code")).call("call_action", noteOrder1).at("status"), "pending_approval")
	equal(t, "its time", w.texts("SELECT (expires_at - created_at)::text FROM rundesk.tokens"), []string{"7 days"})
}

func TestARequestIsFoundWhereNoActionNeedsApproval(t *testing.T) {
	t.Parallel()
	w := newWorld(t, func(c *rundesk.Config) {
		resource := orders()
		resource.Bulk = resource.Bulk[:2]
		c.Portals = c.Portals[:1]
		c.Portals[0].Resources[0] = resource
	})
	vic := w.signIn("vic")
	vic.Get("/t/acme/orders").Has(0, `nav a[href="/t/acme/approvals"]`)
	id := w.agentOf("nora", approvedBy("vic")).call("call_action", noteOrder1).at("approval_id")
	vic.Get("/t/acme/orders").Has(1, `nav a[href="/t/acme/approvals"]`)
	wants(t, vic.Get("/t/acme/approvals"), http.StatusOK, id)
}

// No route of today's takes a token here, so the service is asked itself.
func TestTheServiceRefusesALimitedTokenWhatNoRouteOffersIt(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	token := w.limitedToken("ada", "acme", service.TokenLimits{Actions: []string{"orders.count", "orders.note"}})
	caller := must(w.engine.Service.AsTokenHolder(t.Context(), service.FromJSON, token))(t)
	form := must(caller.FormNamed(access.Reference{Name: "orders.count"}))(t)
	_, repeating := form.Repeat(service.Submission{}, service.Repeating{})
	schedule := must(caller.Schedules().Get(w.repeating()))(t)
	_, running := schedule.RunNow("")
	_, accounts := caller.Accounts()
	_, own := caller.OwnAccount()
	_, webhooks := caller.Webhooks()
	_, rule := caller.Approvals().RevokeRule(schedule.ID)
	for i, err := range []error{repeating, running, schedule.Pause(), schedule.Remove(), accounts, own, webhooks, rule, caller.SetLongestRun(time.Hour)} {
		if err == nil || !strings.Contains(err.Error(), "A token with limits cannot") {
			t.Errorf("operation %d gave %v", i, err)
		}
	}
}

func TestATokensApproversAreMailedAndThenTheActions(t *testing.T) {
	t.Parallel()
	o, app := newOutbox(t)
	o.work(app)
	asked := o.agentOf("nora", approvedBy("nora", "vic")).call("call_action", refundOrder3)
	const asking = " Refund 1 order: Nora is asking for your approval."
	equal(t, "first", o.flushSubjects(), []string{"Nora Refund 1 order: Your token “tests” is asking for your approval.", "Vic" + asking})
	o.signIn("vic").Post(asked.at("approval_page")+"/approve", nil).Want(http.StatusSeeOther)
	equal(t, "then", o.flushSubjects(), []string{"Ada" + asking, "Adam" + asking, "Mia" + asking})
}
