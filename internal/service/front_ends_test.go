package service_test

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/uuid"

	"github.com/rundesk/rundesk"
	"github.com/rundesk/rundesk/internal/frontend/cli"
	"github.com/rundesk/rundesk/internal/service"
	"github.com/rundesk/rundesk/internal/testkit/webtest"
	"github.com/rundesk/rundesk/internal/text/fault"
)

// The answers that every front end can give. One that shows something is reduced by its operation's reads.
const (
	yes       = "yes"
	no        = "no"
	forbidden = "forbidden"
	notFound  = "not found"
)

const everyOrder = "1,2,3,4,5,6"

// people are the initiator, a colleague with another scope, a viewer, an approver, someone of another tenant, and an admin.
var people = [...]string{"nora", "sam", "vic", "mia", "otto", "ada"}

// operation is one question, as each front end asks it. {id} stands for what subject returns.
// A front end whose field is empty does not have the operation.
type operation struct {
	name    string
	subject func(*world) string
	// changes is set if each asking needs a subject of its own.
	changes bool
	// page and json are a method and a path, and json may go on with a body. command is a command's arguments.
	page, json, command string
	// tool is the name of an MCP tool, and its arguments.
	tool string
	// reads reduces the text of a reply that was not a refusal. Without it, any such reply is a yes.
	reads func(body, id string) string
	want  [len(people)]string
}

func shows(text string) func(body, id string) string {
	return func(body, id string) string {
		if strings.Contains(body, strings.ReplaceAll(text, "{id}", id)) {
			return yes
		}
		return no
	}
}

var orderInReply = regexp.MustCompile(`(?m)"id": ?"(\d+)"|>Order (\d+)<|^(\d+),|"ids":\["(\d+)"|/orders/(\d+)"`)

// listsOrders returns the ids of the orders that a page, a JSON reply or a CSV file names.
func listsOrders(body, _ string) string {
	var ids []string
	for _, match := range orderInReply.FindAllStringSubmatch(body, -1) {
		if id := strings.Join(match[1:], ""); !slices.Contains(ids, id) {
			ids = append(ids, id)
		}
	}
	return strings.Join(ids, ",")
}

func run(action, ids string) func(*world) string {
	return func(w *world) string { return w.finished(w.as("nora"), action, ids) }
}

func request(w *world) string { return w.requested("nora") }

func operations() []operation {
	owners := [...]string{yes, forbidden, forbidden, forbidden, notFound, yes}
	adminsOnly := [...]string{forbidden, forbidden, forbidden, forbidden, forbidden, yes}
	approvers := [...]string{forbidden, notFound, notFound, yes, notFound, yes}
	control := func(name string, subject func(*world) string) operation {
		return operation{
			name: name + " a run", subject: subject, changes: true, want: owners,
			page: "POST /runs/{id}/" + name, json: "POST /executions/{id}/" + name, command: "runs " + name + " {id}",
			tool: strings.Replace(name, "go-on", "continue", 1) + `_execution {"execution_id":"{id}"}`,
		}
	}
	show := func(name string, subject func(*world) string, text string, want [len(people)]string) operation {
		return operation{
			name: name, subject: subject, reads: shows(text), want: want,
			page: "GET /runs/{id}", json: "GET /executions/{id}", command: "runs show {id}",
			tool: `get_execution {"execution_id":"{id}"}`,
		}
	}
	onSchedule := func(name string, want [len(people)]string) operation {
		return operation{
			name: name + " a schedule", subject: (*world).repeating, changes: true, want: want,
			page: "POST /-/schedules/{id}/" + name, json: "POST /schedules/{id}/" + name, command: "schedules " + name + " {id}",
		}
	}
	showSchedule := func(name, text string, want [len(people)]string) operation {
		return operation{
			name: name, subject: (*world).repeating, reads: shows(text), want: want,
			page: "GET /-/schedules/{id}", json: "GET /schedules/{id}", command: "schedules show {id}",
		}
	}
	return []operation{
		show("see a run", run("count", ""), "{id}", [...]string{yes, yes, yes, yes, notFound, yes}),
		show("read a result", run("count", ""), "the private total", [...]string{yes, no, no, no, notFound, yes}),
		show("read a shared result", run("publish", ""), "the private total", [...]string{yes, no, yes, no, notFound, yes}),
		show("read inputs", run("count", ""), privateInput, [...]string{yes, no, no, no, notFound, yes}),
		show("read approved inputs", (*world).approved, privateInput, [...]string{yes, no, no, yes, notFound, yes}),
		{
			name: "poll a result", subject: run("count", ""), reads: shows("the private total"),
			tool: `get_execution {"execution_id":"{id}"}`,
			page: "GET /runs/{id}/progress", json: "GET /executions/{id}", want: [...]string{yes, no, no, no, notFound, yes},
		},
		{
			name: "list runs", subject: run("count", ""), reads: shows("{id}"),
			tool: "list_executions",
			page: "GET /runs", json: "GET /executions", command: "runs list", want: [...]string{yes, yes, yes, yes, no, yes},
		},
		{
			name: "download an export", subject: run("export", "1,3"), reads: listsOrders,
			tool: `get_result {"execution_id":"{id}"}`,
			page: "GET /runs/{id}/files/{file}", json: "GET /executions/{id}/result", command: "runs result {id}",
			want: [...]string{"1,3", forbidden, forbidden, forbidden, notFound, "1,3"},
		},
		{
			name: "list failures", subject: run("note", "1,2,3,4"), reads: listsOrders,
			tool: `list_failures {"execution_id":"{id}"}`,
			page: "GET /runs/{id}/failures", json: "GET /executions/{id}/failures", command: "runs failures {id}",
			want: [...]string{"2,4", "4", forbidden, forbidden, notFound, "2,4"},
		},
		{
			name: "download failures", subject: run("note", "1,2,3,4"), reads: shows("in the north"),
			page: "GET /runs/{id}/failures.csv", json: "GET /executions/{id}/failures",
			want: [...]string{yes, no, forbidden, forbidden, notFound, yes},
		},
		{
			name: "list changes", subject: run("note", "1,2,3,4"), reads: listsOrders,
			tool: `list_changes {"execution_id":"{id}"}`,
			page: "GET /runs/{id}/changes", json: "GET /executions/{id}/changes", command: "runs changes {id}",
			want: [...]string{"1,3", "3", forbidden, forbidden, notFound, "1,3"},
		},
		{
			name: "read an import's check", subject: (*world).checked, reads: shows(privateInput),
			tool: `get_check {"check_id":"{id}"}`,
			page: "GET /-/checks/{id}", json: "GET /checks/{id}", command: "runs check {id}", want: [...]string{yes, notFound, notFound, notFound, notFound, notFound},
		},
		control("cancel", (*world).scheduled), control("pause", (*world).scheduled), control("resume", (*world).scheduled),
		control("go-on", (*world).tried),
		{
			name: "cancel and undo a run", subject: (*world).tried, changes: true, want: owners,
			tool: `undo_execution {"execution_id":"{id}","cancel":true}`,
			page: "POST /runs/{id}/cancel-and-undo", json: `POST /executions/{id}/undo {"cancel":true}`, command: "runs undo {id} --cancel",
		},
		{
			name: "limit a run's rate", subject: (*world).scheduled, want: owners,
			page: "POST /runs/{id}/limit?lift", json: `POST /executions/{id}/limit {"per_second":5}`, command: "runs limit {id} 7",
		},
		{
			name: "find the runs on a record", subject: run("note", "1"), reads: shows("{id}"), want: [...]string{yes, no, yes, yes, no, yes},
			tool: `list_executions {"q":"order 1"}`,
			page: "GET /runs?q=order+1", json: "GET /executions?resource=orders&record=1", command: "runs list --resource orders --record 1",
		},
		{
			name: "open failures as a list", subject: run("note", "1,2,3,4"), reads: listsOrders,
			page: "GET /orders?_failed={id}", want: [...]string{"2,4", "4", forbidden, forbidden, notFound, "2,4"},
		},
		{name: "export the audit log", subject: request, page: "GET /audit/export.csv", want: adminsOnly},
		control("retry", run("note", "2")), control("undo", run("note", "1")),
		{
			name: "see a request", subject: request, reads: shows(privateInput),
			tool: `get_approval {"approval_id":"{id}"}`,
			page: "GET /approvals/{id}", json: "GET /approvals/{id}", want: [...]string{yes, notFound, notFound, yes, notFound, yes},
		},
		{
			name: "list requests", subject: request, reads: shows("{id}"),
			tool: "list_approvals",
			page: "GET /approvals?view=all", json: "GET /approvals", want: [...]string{yes, no, no, yes, no, yes},
		},
		{
			name: "list a request's targets", subject: request, reads: listsOrders,
			page: "GET /approvals/{id}?from=0", json: "GET /approvals/{id}/targets", want: [...]string{"3", notFound, notFound, "3", notFound, "3"},
		},
		{
			name: "preview a request", subject: request, reads: shows("+"),
			json: "GET /approvals/{id}/preview", want: [...]string{yes, notFound, notFound, yes, notFound, yes},
		},
		{
			name: "be offered an action", subject: request, reads: shows("refund"),
			tool: "list_actions",
			page: "GET /orders", json: "GET /actions", want: [...]string{yes, yes, no, no, yes, yes},
		},
		{
			name: "read a log", subject: run("count", ""), reads: shows("the private log line"), page: "GET /runs/{id}/log", want: owners,
		},
		{
			name: "read a record's history", subject: run("note", "1"), reads: shows("{id}"),
			page: "GET /orders/1", want: [...]string{yes, notFound, yes, yes, notFound, yes},
		},
		{
			name: "list a record's changes", subject: run("note", "1"), reads: shows("{id}"),
			page: "GET /orders/1?changes=", json: "GET /history?resource=orders&id=1", command: "runs history orders 1",
			want: [...]string{yes, notFound, yes, yes, notFound, yes},
		},
		{
			name: "list schedules", subject: (*world).repeating, reads: shows("{id}"), want: [...]string{yes, yes, yes, yes, no, yes},
			page: "GET /-/schedules", json: "GET /schedules", command: "schedules list",
		},
		showSchedule("see a schedule", "Every day", [...]string{yes, yes, yes, yes, notFound, yes}),
		showSchedule("read a schedule's inputs", privateInput, [...]string{yes, no, no, no, notFound, yes}),
		onSchedule("pause", owners), onSchedule("resume", owners), onSchedule("run", owners), onSchedule("remove", owners),
		{
			name: "list records", subject: request, reads: listsOrders, want: [...]string{"1,2,3,4", "3,4,5,6", everyOrder, everyOrder, "91,92", everyOrder},
			page: "GET /orders", json: "GET /resources/orders", tool: `list_records {"resource":"orders"}`,
		},
		{
			name: "open a record", subject: request, reads: shows("north"), want: [...]string{yes, notFound, yes, yes, notFound, yes},
			page: "GET /orders/1", json: "GET /resources/orders/1", tool: `get_record {"resource":"orders","id":1}`,
		},
		{name: "read the audit log", subject: request, page: "GET /audit", want: adminsOnly},
		{
			name: "follow events", subject: request, reads: shows("{id}"), want: adminsOnly,
			page: "GET /audit?q={id}", json: "GET /events?limit=1000",
		},
		{name: "list webhooks", subject: request, page: "GET /-/webhooks", want: adminsOnly},
		{name: "send webhooks again", subject: request, page: "POST /-/webhooks/resend-failed", want: adminsOnly},
		{name: "manage accounts", subject: request, page: "GET /-/users", want: adminsOnly},
		{
			name: "revoke a rule", changes: true, page: "POST /approvals/rules/{id}/revoke", want: [...]string{yes, notFound, notFound, yes, notFound, yes},
			subject: func(w *world) string {
				w.exec("DELETE FROM rundesk.approval_rules")
				must(must(w.as("mia").Approvals().Get(request(w)))(w.t).Approve(time.Hour))(w.t)
				return w.texts("SELECT id FROM rundesk.approval_rules")[0]
			},
		},
		{
			name: "approve", subject: request, changes: true, want: approvers,
			page: "POST /approvals/{id}/approve", json: "POST /approvals/{id}/approve",
		},
		{
			name: "deny", subject: request, changes: true, want: approvers,
			page: "POST /approvals/{id}/deny", json: `POST /approvals/{id}/deny {"reason":"No."}`,
		},
		{
			name: "withdraw", subject: request, changes: true, want: [...]string{yes, notFound, notFound, forbidden, notFound, yes},
			tool: `withdraw_request {"approval_id":"{id}"}`,
			page: "POST /approvals/{id}/cancel", json: "POST /approvals/{id}/cancel",
		},
		{
			name: "start an approved request", changes: true, want: [...]string{yes, notFound, notFound, forbidden, notFound, forbidden},
			tool: `call_approved {"approval_id":"{id}"}`,
			page: "POST /approvals/{id}/call", json: "POST /approvals/{id}/call",
			subject: func(w *world) string {
				id := request(w)
				w.exec("UPDATE rundesk.approvals SET state = 'approved', approver_id = '4' WHERE id = ?", id)
				return id
			},
		},
		{
			name: "run an action", subject: func(*world) string { return uuid.NewString() }, changes: true,
			tool: `call_action {"action":"orders.count"}`,
			page: "POST /orders/actions/count?form={id}", json: `POST /actions/call {"action":"orders.count"}`, command: "call orders.count",
			want: [...]string{yes, yes, forbidden, forbidden, yes, yes},
		},
	}
}

// person holds one person's ways in.
type person struct {
	*world
	name    string
	browser *webtest.Visitor
	token   string
}

// verdicts maps the statuses of refusals to answers.
var verdicts = map[int]string{http.StatusForbidden: forbidden, http.StatusNotFound: notFound}

func verdictOf(reply *webtest.Page) (refusal, body string) {
	if reply.Status >= http.StatusBadRequest && verdicts[reply.Status] == "" {
		return fmt.Sprintf("status %d: %.300s", reply.Status, reply.Body), ""
	}
	return verdicts[reply.Status], string(reply.Body)
}

func (p person) byPage(line string) (refusal, body string) {
	method, path, _ := strings.Cut(line, " ")
	path = "/t/" + tenantOf(p.name) + path
	if method == http.MethodPost {
		return verdictOf(p.browser.Post(path, url.Values{"reason": {"No."}}))
	}
	return verdictOf(p.browser.Get(path))
}

func (p person) byJSON(line string) (refusal, body string) {
	parts := strings.SplitN(line+" ", " ", 3)
	return verdictOf(p.callJSON(p.token, parts[0], "/v1"+parts[1], parts[2]))
}

func (w *world) callJSON(token, method, path, body string) *webtest.Page {
	header := http.Header{"Authorization": {"Bearer " + token}, "Content-Type": {"application/json"}}
	return webtest.NewVisitor(w.t, w.url).Do(method, path, header, strings.NewReader(body))
}

func (p person) byCommand(line string) (refusal, body string) {
	out, _, err := p.command(line + " --as " + email(p.name) + " --tenant " + tenantOf(p.name))
	switch {
	case err == nil:
		return "", out
	case fault.Is(err, fault.Forbidden):
		return forbidden, out
	case fault.Is(err, fault.NotFound):
		return notFound, out
	}
	return err.Error(), out
}

// staysOpen is an application that a command cannot close, since the test has more for it.
type staysOpen struct{ *rundesk.App }

func (staysOpen) Close() error { return nil }

// command runs the real command line in this process.
func (w *world) command(line string) (stdout, stderr string, err error) {
	root := cli.Program{BuiltInAccounts: true, Schedules: true, Open: func(context.Context) (*cli.App, error) {
		return &cli.App{Process: staysOpen{w.app}, Database: w.engine, Service: w.engine.Service}, nil
	}}.Root()
	var out, errOut bytes.Buffer
	root.SetOut(&out)
	root.SetErr(&errOut)
	root.SetArgs(strings.Fields(line))
	err = root.ExecuteContext(w.t.Context())
	return out.String(), errOut.String(), err
}

// byGo is App.Dispatch, which has the one operation of running an action.
func (p person) byGo(action string) (refusal, body string) {
	_, err := p.app.Dispatch(p.t.Context(), nil, rundesk.Call{Action: action, As: email(p.name), Tenant: tenantOf(p.name)})
	if refused, ok := errors.AsType[*rundesk.Refusal](err); ok && refused.Denied {
		return forbidden, ""
	}
	check(p.t, err)
	return "", ""
}

func TestEveryFrontEndGivesEachPersonTheSameAnswer(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	var askers []person
	for _, name := range people {
		askers = append(askers, person{w, name, w.signIn(name), w.token(name, tenantOf(name))})
	}
	for _, op := range operations() {
		action, isCall := strings.CutPrefix(op.command, "call ")
		if !isCall {
			action = ""
		}
		var id string
		for i, p := range askers {
			for _, frontEnd := range []struct {
				name, line string
				ask        func(string) (refusal, body string)
			}{
				{"a page", op.page, p.byPage}, {"JSON", op.json, p.byJSON}, {"the command line", op.command, p.byCommand}, {"Go", action, p.byGo},
				{"MCP", op.tool, p.byTool},
			} {
				if frontEnd.line == "" {
					continue
				}
				if id == "" || op.changes {
					id = op.subject(w)
				}
				file := strings.Join(w.texts("SELECT file_id FROM rundesk.run_files WHERE run_id = ?", id), "")
				got, body := frontEnd.ask(strings.NewReplacer("{id}", id, "{file}", file).Replace(frontEnd.line))
				if got == "" && op.reads != nil {
					got = op.reads(body, id)
				} else if got == "" {
					got = yes
				}
				if got != op.want[i] {
					t.Errorf("%s, as %s through %s: got %q, want %q", op.name, p.name, frontEnd.name, got, op.want[i])
				}
			}
		}
	}
}

func TestAReadOfAResultIsAuditedOnceForEachReaderByWhicheverWay(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	nora := person{w, "nora", w.signIn("nora"), w.token("nora", "acme")}
	readers := func(id string) []string {
		return w.texts("SELECT actor_name || ' ' || origin FROM rundesk.audit_log WHERE run_id = ? AND event = 'run.result_read' ORDER BY id", id)
	}
	for _, way := range []struct {
		line, origin string
		ask          func(string) (string, string)
	}{
		{"GET /runs/{id}", "form", nora.byPage}, {"GET /runs/{id}/progress", "form", nora.byPage},
		{"GET /executions/{id}", "json", nora.byJSON}, {"GET /executions/{id}/result", "json", nora.byJSON},
		{`get_execution {"execution_id":"{id}"}`, "mcp", nora.byTool}, {`get_result {"execution_id":"{id}"}`, "mcp", nora.byTool},
		{"runs show {id}", "cli", nora.byCommand}, {"runs result {id}", "cli", nora.byCommand},
	} {
		id := w.finished(w.as("nora"), "count", "")
		nora.byJSON("GET /executions")
		must(must(w.as("sam").Runs().Get(id))(t).ReadResult())(t)
		equal(t, "readers after a list, and a look by someone who may not read it", readers(id), nil)
		for range 2 {
			way.ask(strings.ReplaceAll(way.line, "{id}", id))
			must(must(w.as("ada").Runs().Get(id))(t).ReadResult())(t)
		}
		equal(t, "readers after "+way.line, readers(id), []string{"Nora " + way.origin, "Ada " + string(service.FromGo)})
	}
}
