package service_test

import (
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/shopspring/decimal"
	"gorm.io/gorm"

	"github.com/rundesk/rundesk"
	ix "github.com/rundesk/rundesk/interactions"
	"github.com/rundesk/rundesk/internal/frontend/script"
	"github.com/rundesk/rundesk/internal/service"
	"github.com/rundesk/rundesk/internal/testkit/webtest"
)

type echoing struct {
	Count int64           `form:"count"`
	Price decimal.Decimal `form:"price"`
}

// withEcho adds actions that give back their inputs, and a large value.
func withEcho(config *rundesk.Config) {
	echo := func(_ context.Context, r *ix.Run[echoing]) (ix.Result, error) {
		return ix.Value(fmt.Sprint(r.Input.Count, " ", r.Input.Price)), nil
	}
	large := func(context.Context, *ix.Run[ix.NoInput]) (ix.Result, error) {
		return ix.Value(strings.Repeat("é", 20_000)), nil
	}
	resource := orders()
	resource.Resource = append(resource.Resource,
		ix.Action[ix.NoTarget]{Name: "echo", Allow: ix.Members, Do: ix.Async(ix.Opaque("echo", echo))},
		ix.Action[ix.NoTarget]{Name: "large", Allow: ix.Members, Do: ix.Async(ix.Opaque("large", large))})
	config.Portals[0].Resources[0] = resource
}

func TestToolsSayWhatTheyDoAndNoneApproves(t *testing.T) {
	t.Parallel()
	a := newWorld(t).agentOf("ada", service.TokenLimits{})
	var destructive, harmless []string
	for _, tool := range must(a.session.ListTools(t.Context(), nil))(t).Tools {
		switch marks := tool.Annotations; {
		case *marks.DestructiveHint && !marks.ReadOnlyHint:
			destructive = append(destructive, tool.Name)
		case !marks.ReadOnlyHint:
			harmless = append(harmless, tool.Name)
		}
	}
	equal(t, "the destructive tools", destructive,
		strings.Fields("call_action call_approved cancel_execution continue_execution resume_execution retry_execution undo_execution withdraw_request"))
	equal(t, "the others that are not read-only", harmless, []string{"dismiss", "pause_execution"})
}

func TestAnAgentFindsCallsFollowsAndUndoes(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	a := w.agentOf("nora", service.TokenLimits{})
	equal(t, "an input's schema", a.call("list_actions", `{"q":"note"}`).at("actions.*.input_schema.properties.text.type"), "string")
	first := a.call("list_actions", `{"limit":2}`)
	equal(t, "pages of actions", first.at("actions.*.name")+","+a.call("list_actions", `{"after":%q}`, first.at("next")).at("actions.*.name"),
		a.call("list_actions", "").at("actions.*.name"))
	equal(t, "its columns", a.call("list_resources", "").at("resources.*.columns.*.name"), "id,region,note")

	const call = `{"action":"orders.note","input":{"text":"x"},"targets":{"filter":{}},"execution":"async","idempotency_key":"once"}`
	equal(t, "a preview", a.call("preview_action", call).at("preview.records.*.outcome"), "changed,failed,changed,failed")
	id := a.call("call_action", call).at("execution_id")
	equal(t, "the same call again", a.call("call_action", call).at("execution_id"), id)
	run := `{"execution_id":"` + w.awaitEnd(id) + `"}`
	equal(t, "its outcome", a.call("get_execution", run).at("outcome"), "completed_with_errors")
	equal(t, "its failures", a.call("list_failures", run).at("failures.*.id"), "2,4")
	w.awaitEnd(a.call("undo_execution", run).at("execution_id"))
	equal(t, "the notes", a.call("list_records", `{"resource":"orders"}`).at("records.*.note"), ",,,")
	equal(t, "the audit log", w.texts("SELECT origin FROM rundesk.audit_log WHERE event = 'run.submitted'"), []string{"mcp", "mcp"})

	admin := w.agentOf("ada", service.TokenLimits{})
	equal(t, "a sync call", admin.call("call_action", `{"action":"orders.delete","targets":{"ids":[6]},"execution":"sync"}`).at("status"), "called")
	equal(t, "its inbox, since it has had the result", admin.call("inbox", "").at("results.*.action"), "")
}

func TestARefusalOfAToolSaysWhatToChange(t *testing.T) {
	t.Parallel()
	a := newWorld(t).agentOf("nora", service.TokenLimits{})
	for _, c := range [][3]string{
		{"call_action", `{}`, `"action" is required`},
		{"call_action", `{"action":7}`, `field "action" must be of type string`},
		{"call_action", `{"action":"orders.note","target":{"ids":[1]}}`, `no field "target"`},
		{"call_action", `{"action":"orders.note","targets":{"id":1}}`, `no field "targets.id". The fields here are: except, filter, ids, q,`},
		{"list_records", `{"resource":"orders","region":"east"}`, "are: after, columns, filter, limit, parent, portal, q, resource, sort."},
		{"list_records", `{"resource":"order"}`, `no resource "order"`},
		{"call_action", `{"action":"orders.note","Call":{}}`, `no field "Call"`},
		{"call_action", `{"action":"orders.note","input":{"text":"x"}}`, "give ids, or a filter"},
		{"call_action", `{"action":"orders.note","input":{"text":7},"targets":{"ids":[1]}}`, "text:must be of type string"},
		{"call_action", `{"action":"orders.count","input":{"text":"x"},"execution":"sync"}`, "Use async or hybrid"},
		{"call_action", `{"action":"orders.import","input":{"file":"id"}}`, "by MCP in files"},
		{"call_action", `{"action":"orders.import","files":[{"input":"file","name":"a.csv"}]}`, "either text or base64"},
		{"call_action", `{"action":"orders.import","files":[{"input":"file","name":"a.csv","base64":"?"}]}`, "base64 is not valid"},
		{"list_records", `{"resource":"orders","sort":"note"}`, "It can by: id."},
		{"list_records", `{"resource":"orders","limit":101}`, "from 1 to 100"},
		{"list_executions", `{"outcome":"done"}`, "is not one of: active"},
		{"list_actions", `{"after":"nothing"}`, "next of an earlier page"},
		{"get_result", `{}`, `"execution_id" is required`},
		{"get_result", `{"execution_id":"7"}`, "does not exist"},
		{"dismiss", `{"ids":["7"]}`, "no execution and no request"},
	} {
		a.isRefused(c[2], c[0], c[1])
	}
}

func TestAnAgentsNumbersKeepEveryDigit(t *testing.T) {
	t.Parallel()
	w := newWorld(t, withEcho)
	w.exec("INSERT INTO orders (id, tenant_id, region) VALUES (9007199254740993, 1, 'east'), (9007199254740992, 1, 'east')")
	a := w.agentOf("nora", service.TokenLimits{})
	id := w.awaitEnd(a.call("call_action", `{"action":"orders.echo","input":{"count":9007199254740993,"price":12345678901234567.89}}`).at("execution_id"))
	equal(t, "the inputs", a.call("get_result", `{"execution_id":%q}`, id).at("result"), "9007199254740993 12345678901234567.89")
	w.awaitEnd(a.call("call_action", `{"action":"orders.note","input":{"text":"x"},"targets":{"ids":[9007199254740993]}}`).at("execution_id"))
	equal(t, "the order", w.texts("SELECT id FROM orders WHERE note <> ''"), []string{"9007199254740993"})
}

func TestRepliesToAnAgentAreSmallAndLoseNothing(t *testing.T) {
	t.Parallel()
	w := newWorld(t, withEcho)
	w.exec("INSERT INTO orders (id, tenant_id, region, note) SELECT n, 1, 'east', repeat('é', 250) FROM generate_series(100, 299) AS n")
	w.exec("UPDATE orders SET note = repeat('x', 100000) WHERE id = 1")
	a := w.agentOf("nora", service.TokenLimits{})
	small := func(tool, arguments string, args ...any) reply {
		t.Helper()
		answer := a.call(tool, arguments, args...)
		if len(answer) > 40_000 {
			t.Errorf("%s answers with %d bytes", tool, len(answer))
		}
		return answer
	}
	var ids []string
	for after, more := "", true; more; more = after != "" {
		page := small("list_records", `{"resource":"orders","limit":100,"after":%q}`, after)
		ids, after = append(ids, strings.Split(page.at("records.*.id"), ",")...), page.at("next")
	}
	equal(t, "the records", ids, w.texts("SELECT id FROM orders WHERE tenant_id = 1 AND region <> 'south' ORDER BY id"))
	if record := small("get_record", `{"resource":"orders","id":"1"}`); record.at("cut") == "" {
		t.Errorf("a record is cut with no word of it: %.100s", record)
	}

	inParts := func(call string) (id, whole string) {
		id = w.awaitEnd(a.call("call_action", call).at("execution_id"))
		small("get_execution", `{"execution_id":%q}`, id)
		for offset := "0"; offset != ""; {
			part := small("get_result", `{"execution_id":%q,"offset":%s}`, id, offset)
			whole, offset = whole+part.at("text"), part.at("next_offset")
		}
		return id, whole
	}
	for _, call := range []string{`{"action":"orders.large"}`, `{"action":"orders.export","input":{"format":"csv"},"targets":{"filter":{}}}`} {
		id, whole := inParts(call)
		stored := string(w.callJSON(w.token("nora", "acme"), http.MethodGet, "/v1/executions/"+id+"/result", "").Body)
		if whole != stored || len(stored) < 40_000 {
			t.Errorf("%s: the parts come to %d bytes, and the result has %d", call, len(whole), len(stored))
		}
		a.isRefused("next_offset", "get_result", `{"execution_id":%q,"offset":%d}`, id, len(stored)+1)
	}
	_, text := inParts(`{"action":"orders.export","input":{"format":"xlsx"},"targets":{"ids":[3]}}`)
	equal(t, "the text of a workbook", text, "")
}

func TestTheInboxHasWhatWaitsForAnAgent(t *testing.T) {
	t.Parallel()
	w := newWorld(t, func(c *rundesk.Config) { c.DisableAutoCall = true })
	a, nora := w.agentOf("nora", approvedBy("nora")), w.signIn("nora")
	inbox := func() [4]string {
		found := a.call("inbox", "")
		return [4]string{found.at("ready_to_call.*.approval_id"), found.at("denied.*.reason"), found.at("closed.*.approval_id"), found.at("results.*.execution_id")}
	}
	ask := func() string {
		return a.call("call_action", `{"action":"orders.count","input":{"text":"x"}}`).at("approval_id")
	}
	ready, denied, expired := ask(), ask(), ask()
	w.finished(w.as("nora"), "count", "")
	equal(t, "while they wait, and after a run that is not an agent's", inbox(), [4]string{})

	const requests = "/t/acme/approvals/"
	nora.Post(requests+ready+"/approve", nil).Want(http.StatusSeeOther)
	nora.Post(requests+denied+"/deny", url.Values{"reason": {"Not today."}}).Want(http.StatusSeeOther)
	w.exec("UPDATE rundesk.approvals SET expires_at = now() WHERE id = ?", expired)
	nora.Post("/t/acme/-/notices/read", nil).Want(http.StatusSeeOther)
	equal(t, "once decided, whatever its owner has read", inbox(), [4]string{ready, "Not today.", expired, ""})
	equal(t, "a colleague's", w.agentOf("ada", service.TokenLimits{}).call("inbox", ""), `{"ready_to_call":[],"denied":[],"closed":[],"results":[]}`)

	run := w.awaitEnd(a.call("call_approved", `{"approval_id":%q}`, ready).at("execution.id"))
	nora.Get("/t/acme/runs/" + run).Want(http.StatusOK)
	a.call("get_approval", `{"approval_id":%q}`, denied)
	a.call("dismiss", `{"ids":[%q]}`, expired)
	equal(t, "once called and read", inbox(), [4]string{"", "", "", run})
	equal(t, "the result", a.call("get_result", `{"execution_id":%q}`, run).at("result"), "the private total")
	equal(t, "after that", inbox(), [4]string{})
}

func TestARequestThatApprovalHasQueuedIsNotReadyToCall(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	a := w.agentOf("nora", service.TokenLimits{})
	asked := a.call("call_action", `{"action":"orders.refund","input":{"text":"x"},"targets":{"ids":[3]},"start_at":%q}`, inAnHour())
	w.signIn("mia").Post(asked.at("approval_page")+"/approve", nil).Want(http.StatusSeeOther)
	equal(t, "the inbox", a.call("inbox", ""), `{"ready_to_call":[],"denied":[],"closed":[],"results":[]}`)

	run := `{"execution_id":"` + w.texts("SELECT id FROM rundesk.runs")[0] + `"}`
	equal(t, "a result too soon", a.call("get_result", run).at("state"), "pending")
	a.call("cancel_execution", run)
	equal(t, "the inbox once it has ended", a.call("inbox", "").at("results.*.outcome"), "cancelled")
	equal(t, "how it ended", a.call("get_result", run).at("state"), "cancelled")
	equal(t, "the inbox then", a.call("inbox", "").at("results.*.outcome"), "")
}

func TestMCPWorksUnderAPrefixBehindABalancer(t *testing.T) {
	t.Parallel()
	var config rundesk.Config
	w := newWorld(t, func(c *rundesk.Config) { c.Prefix = "/office"; config = *c })
	second := must(rundesk.New(t.Context(), config))(t)
	server := httptest.NewServer(second.Handler())
	backends := []*url.URL{must(url.Parse(w.url))(t), must(url.Parse(server.URL))(t)}
	var turns atomic.Int64
	balancer := httptest.NewServer(&httputil.ReverseProxy{Transport: withHeaders{}, Rewrite: func(r *httputil.ProxyRequest) {
		r.SetURL(backends[turns.Add(1)%2])
		r.Out.Host = "office.example.com"
	}})
	t.Cleanup(func() {
		balancer.Close()
		server.Close()
		check(t, second.Close())
	})

	a := connect(t, balancer.URL+"/office/mcp", bearer(w.token("nora", "acme")))
	id := w.awaitEnd(a.call("call_action", `{"action":"orders.export","input":{"format":"csv"},"targets":{"ids":[1]}}`).at("execution_id"))
	equal(t, "a file's address", a.call("get_result", `{"execution_id":%q}`, id).at("file.url"), "/office/v1/executions/"+id+"/result")
	asked := a.call("call_action", refundOrder3)
	equal(t, "a request's page", asked.at("approval_page"), "/office/t/acme/approvals/"+asked.at("approval_id"))
}

func TestMCPTakesAnApplicationsOwnIdentity(t *testing.T) {
	t.Parallel()
	identity := &rundesk.Identity{
		Current: func(r *http.Request) (string, error) { return r.Header.Get("X-User"), nil },
		Tenants: func(context.Context, *gorm.DB, string) ([]string, error) { return []string{"1"}, nil },
		Load: func(_ context.Context, _ *gorm.DB, id, _ string) (*ix.Actor, error) {
			return &ix.Actor{Name: id, Roles: []string{"north"}}, nil
		},
	}
	w := newWorld(t, func(c *rundesk.Config) { c.Identity = identity })
	a := connect(t, w.url+"/mcp", http.Header{"X-User": {"nora"}, "Rundesk-Tenant": {"1"}})
	equal(t, "her records", a.call("list_records", `{"resource":"orders"}`).at("records.*.id"), "1,2,3,4")
	id := w.awaitEnd(a.call("call_action", noteOrder1).at("execution_id"))
	equal(t, "her inbox", a.call("inbox", "").at("results.*.execution_id"), id)
	w.callJSON("", http.MethodPost, "/mcp", "{}").Want(http.StatusUnauthorized)
}

func TestWhatMCPTurnsAway(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	token := w.token("nora", "acme")
	post := func(visitor *webtest.Visitor, token, body string, more ...string) *webtest.Page {
		header := http.Header{"Authorization": {"Bearer " + token}, "Content-Type": {"application/json"}, "Accept": {"application/json, text/event-stream"}}
		if len(more) > 0 {
			header.Set(more[0], more[1])
		}
		return visitor.Do(http.MethodPost, "/mcp", header, strings.NewReader(body))
	}
	const inbox = `{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"inbox"}}`
	nobody := webtest.NewVisitor(t, w.url)
	wants(t, post(nobody, token, inbox), http.StatusOK, "ready_to_call")
	wants(t, post(nobody, token, "["+inbox+","+strings.Replace(inbox, "1", "2", 1)+"]"), http.StatusOK, `"id":1`, `"id":2`)
	wants(t, post(nobody, "rdk_wrong", inbox), http.StatusUnauthorized, "valid token")
	post(w.signIn("nora"), "", inbox).Want(http.StatusUnauthorized)
	wants(t, post(nobody, token, inbox, "Origin", "https://elsewhere.example"), http.StatusForbidden, `"status":"error"`)
	post(nobody, token, "{").Want(http.StatusBadRequest)
	wants(t, post(nobody, token, strings.Repeat(" ", script.MaxBody+1)), http.StatusRequestEntityTooLarge, strconv.Itoa(script.MaxBody))
	w.callJSON(token, http.MethodGet, "/mcp", "").Want(http.StatusMethodNotAllowed)
}

func TestMCPIsOffUntilSetUpAndTakesNoPortalsPath(t *testing.T) {
	t.Parallel()
	var config rundesk.Config
	w := newWorld(t, func(c *rundesk.Config) {
		c.MCP, c.Portals[1].Path = false, "/mcp"
		config = *c
	})
	w.signIn("ada").Get("/mcp").Want(http.StatusOK)
	w.callJSON(w.token("ada", ""), http.MethodPost, "/mcp", "{}").Want(http.StatusMethodNotAllowed)
	config.MCP = true
	if _, err := rundesk.New(t.Context(), config); err == nil || !strings.Contains(err.Error(), "RUNDESK_MCP is true, but the portal admin") {
		t.Errorf("got %v, want the clash named", err)
	}
}
