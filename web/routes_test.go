package web_test

import (
	"fmt"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/rundesk/rundesk/internal/testkit/webtest"
)

// openRoutes are those that ask for no sign-in.
var openRoutes = []string{"GET /static/{file}", "GET /healthz", "GET /readyz", "GET /login", "POST /login", "POST /logout", "GET /v1/openapi.json"}

// viewerGets is every other route, with the status that Acme's viewer gets. A route that is
// missing here fails the test, and so does one that is here and has gone: routes are a promise.
var viewerGets = map[string]int{
	"GET /": 303,

	"GET PORTAL": 200, "GET PORTAL/": 200, "GET PORTAL/-/overview": 200, "GET PORTAL/audit": 403, "GET PORTAL/audit/export.{format}": 403,
	"GET PORTAL/-/checks/{check}": 404, "GET PORTAL/-/checks/{check}/changes.csv": 404,
	"GET PORTAL/-/account": 200, "POST PORTAL/-/account/password": 422, "POST PORTAL/-/account/zone": 303,
	"POST PORTAL/-/account/language": 303,
	"GET PORTAL/-/users":             403, "GET PORTAL/-/users/new": 403, "POST PORTAL/-/users/new": 403, "GET PORTAL/-/users/{user}": 403,
	"POST PORTAL/-/users/{user}/grant": 403, "POST PORTAL/-/users/{user}/revoke": 403, "POST PORTAL/-/users/{user}/profile": 403,
	"POST PORTAL/-/users/{user}/token": 403, "POST PORTAL/-/users/{user}/revoke-token": 403,
	"POST PORTAL/-/users/{user}/password": 403, "POST PORTAL/-/users/{user}/remove": 403,

	"POST PORTAL/-/account/mail": 303,
	"GET PORTAL/-/webhooks":      403, "POST PORTAL/-/webhooks/resend": 403, "POST PORTAL/-/webhooks/resend-failed": 403,

	"GET PORTAL/-/search": 200, "POST PORTAL/-/lists/{resource}/layout": 303,
	"POST PORTAL/-/lists/{resource}/views": 303, "POST PORTAL/-/lists/{resource}/views/delete": 303,

	"GET LIST": 200, "GET LIST/{key}": 200, "POST LIST/actions/{action}/select": 403,
	"GET LIST/actions/{action}": 403, "POST LIST/actions/{action}": 403,
	"GET LIST/{key}/actions/{action}": 403, "POST LIST/{key}/actions/{action}": 403,

	"GET PORTAL/runs": 200, "GET PORTAL/runs/list": 200, "GET PORTAL/runs/banner": 200, "POST PORTAL/runs/seen": 303,
	"GET PORTAL/runs/outside": 200,
	"GET RUN":                 200, "GET RUN/progress": 200, "POST RUN/seen": 204,
	"GET RUN/failures": 403, "GET RUN/failures.{format}": 403, "GET RUN/failed-rows": 403, "GET RUN/log": 403,
	"GET RUN/files/{file}": 403, "GET RUN/changes": 403,
	"POST RUN/cancel": 403, "POST RUN/pause": 403, "POST RUN/resume": 403,
	"POST RUN/go-on": 403, "POST RUN/cancel-and-undo": 403, "GET RUN/limit": 403, "POST RUN/limit": 403,
	"POST RUN/retry": 403, "GET RUN/retry/form": 403, "POST RUN/retry/form": 403,
	"POST RUN/undo": 403, "GET RUN/undo/form": 403, "POST RUN/undo/form": 403,

	"GET RUN/timeline": 200, "GET RUN/cancel": 403, "GET RUN/cancel-and-undo": 403,
	"GET PORTAL/-/notices": 200, "POST PORTAL/-/notices/read": 303, "GET PORTAL/-/pulse": 200,
	"GET PORTAL/approvals/rules/{rule}/revoke": 404, "GET APPROVAL/cancel": 404,

	"GET PORTAL/approvals": 200, "GET PORTAL/approvals/rules": 200, "POST PORTAL/approvals/rules/{rule}/revoke": 404,
	"GET APPROVAL": 404, "GET APPROVAL/progress": 404, "GET APPROVAL/files/{file}": 404,
	"POST APPROVAL/approve": 404, "POST APPROVAL/deny": 404, "POST APPROVAL/call": 404, "POST APPROVAL/cancel": 404,

	"GET PORTAL/-/schedules": 200, "GET SCHEDULE": 200, "POST SCHEDULE/pause": 403, "POST SCHEDULE/resume": 403,
	"GET SCHEDULE/run": 403, "POST SCHEDULE/run": 403, "GET SCHEDULE/remove": 403, "POST SCHEDULE/remove": 403,
	"GET /v1/schedules": 200, "GET /v1/schedules/{id}": 200, "POST /v1/schedules/{id}/pause": 403, "POST /v1/schedules/{id}/resume": 403,
	"POST /v1/schedules/{id}/run": 403, "POST /v1/schedules/{id}/remove": 403,

	"GET /v1/actions": 200, "POST /v1/actions/call": 403, "GET /v1/executions": 200, "GET /v1/executions/{id}": 200,
	"GET /v1/executions/{id}/failures": 403, "GET /v1/executions/{id}/result": 403, "GET /v1/executions/{id}/changes": 403,
	"POST /v1/executions/{id}/cancel": 403, "POST /v1/executions/{id}/pause": 403, "POST /v1/executions/{id}/resume": 403,
	"POST /v1/executions/{id}/go-on": 403, "POST /v1/executions/{id}/limit": 403,
	"POST /v1/executions/{id}/retry": 403, "POST /v1/executions/{id}/undo": 403,
	"GET /v1/events":    403,
	"GET /v1/resources": 200, "GET /v1/resources/{name}": 200, "GET /v1/resources/{name}/{id}": 200,
	"GET /v1/history": 200, "GET /v1/checks/{id}": 404,
	"GET /v1/approvals": 200, "GET /v1/approvals/{id}": 404, "GET /v1/approvals/{id}/targets": 404, "GET /v1/approvals/{id}/preview": 404,
	"POST /v1/approvals/{id}/approve": 404, "POST /v1/approvals/{id}/deny": 404,
	"POST /v1/approvals/{id}/call": 404, "POST /v1/approvals/{id}/cancel": 404,
}

var (
	portalPath = regexp.MustCompile(`^(/t/\{tenant\}|/inbox/\{tenant\}|/admin)`)
	listPath   = regexp.MustCompile(`^PORTAL(/folders/\{parent\})?/(tickets|folders|contacts)`)
	shorthand  = strings.NewReplacer("PORTAL/runs/{run}", "RUN", "PORTAL/approvals/{approval}", "APPROVAL", "PORTAL/-/schedules/{schedule}", "SCHEDULE")
)

func kindOf(method, template string) string {
	template = portalPath.ReplaceAllString(variable.ReplaceAllString(template, "{$1}"), "PORTAL")
	return method + " " + shorthand.Replace(listPath.ReplaceAllString(template, "LIST"))
}

// contents changes with any row that a request could harm.
func (s *site) contents() (sums []string) {
	for _, table := range strings.Fields("tickets contacts rundesk.runs rundesk.approvals rundesk.approval_rules rundesk.schedules rundesk.users rundesk.memberships rundesk.tokens") {
		// Even a refused call is a use of its token.
		rows := "SELECT (to_jsonb(whole) - 'last_used_at')::text AS line FROM " + table + " AS whole"
		sums = append(sums, table+s.texts("SELECT md5(string_agg(line, '' ORDER BY line)) FROM (" + rows + ") AS lines")[0])
	}
	return sums
}

func TestEveryRouteAnswersNobodyAViewerAndTheOtherTenantAsListed(t *testing.T) {
	t.Parallel()
	b := newBusySite(t)
	type asker struct {
		*webtest.Visitor
		token string
	}
	as := func(name string) asker { return asker{b.signIn(name), b.bearer(name).token} }
	nobody, viewer, outsider := asker{webtest.NewVisitor(t, b.url), "rdk_wrong"}, as("viewer"), as("outsider")
	before, walked := b.contents(), map[string]bool{}
	for _, route := range b.routes {
		kind, isJSON := kindOf(route.Method, route.Template), strings.HasPrefix(route.Template, "/v1/")
		if walked[kind] = true; slices.Contains(openRoutes, kind) {
			continue
		}
		forViewer, listed := viewerGets[kind]
		if !listed {
			t.Errorf("%s is a new route: say in viewerGets what it answers", kind)
			continue
		}
		forNobody, forOutsider, query, body := 303, 404, "", ""
		switch {
		case kind == "GET /":
			forOutsider = 303
		case kind == "POST /v1/actions/call":
			forNobody, forOutsider, body = 401, 422, callJSON("close", onIDs("1"), because("x"))
		case kind == "GET /v1/events":
			forNobody, forOutsider = 401, 403
		case kind == "GET /v1/history":
			forNobody, query = 401, "?resource=tickets&id=1"
		case isJSON && !strings.Contains(kind, "{id}"):
			forNobody, forOutsider = 401, 200
		case isJSON:
			if forNobody = 401; strings.HasSuffix(kind, "/deny") {
				body = `{"reason":"no"}`
			}
		case strings.HasPrefix(route.Template, "/admin"):
			forViewer, forOutsider = 403, 403
		case strings.HasPrefix(route.Template, "/inbox"):
			forViewer = 403
		case strings.Contains(route.Template, "/folders/actions"), strings.Contains(route.Template, "/folders/{key}/actions"):
			forViewer = 404 // Folders have no actions.
		}
		ask := func(who string, a asker, want int) *webtest.Page {
			reply := a.Do(route.Method, b.address(route.Template)+query, http.Header{"Authorization": {"Bearer " + a.token}}, strings.NewReader(body))
			equal(t, fmt.Sprintf("%s %s as %s", route.Method, route.Template, who), reply.Status, want)
			return reply.Want(want)
		}
		if reply := ask("nobody", nobody, forNobody); !isJSON && !strings.HasPrefix(reply.Location(), "/login") {
			t.Errorf("%s sends nobody to %q", kind, reply.Location())
		}
		ask("a viewer", viewer, forViewer).Omits("Globex", "The ticket is stuck")
		acmesSubject := "Subject"
		if kind == "GET /v1/resources" {
			acmesSubject = "Subject " // The word alone is the label of a column.
		}
		ask("the other tenant", outsider, forOutsider).Omits(acmesSubject, "Acme", "Staff", b.edit+`"`, b.approval+`"`)
	}
	for kind := range viewerGets {
		if !walked[kind] {
			t.Errorf("the route %s has gone", kind)
		}
	}
	equal(t, "the data after all that", b.contents(), before)

	// The refusals above were of things that exist.
	admin := b.signIn("admin")
	for _, route := range b.routes {
		// A check is not even an admin's to read. The service's test of front ends asks for one that exists.
		if strings.Contains(route.Template, "/-/checks/") {
			continue
		}
		if route.Method == http.MethodGet && strings.HasPrefix(route.Template, "/t/") && !strings.Contains(route.Template, "/folders/") &&
			admin.Get(b.address(route.Template)).Status == http.StatusNotFound {
			t.Errorf("there is nothing at %s", b.address(route.Template))
		}
	}
}
