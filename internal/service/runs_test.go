package service_test

import (
	"context"
	"encoding/json"
	"errors"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"testing"

	"gorm.io/gorm"

	"github.com/rundesk/rundesk"
	ix "github.com/rundesk/rundesk/interactions"
	"github.com/rundesk/rundesk/internal/service"
	"github.com/rundesk/rundesk/internal/testkit/webtest"
)

func decode[T any](t *testing.T, reply *webtest.Page) (value T) {
	t.Helper()
	check(t, json.Unmarshal(reply.Body, &value))
	return value
}

func TestARunCalledThroughASecondPortalCanBePolledAndCancelled(t *testing.T) {
	t.Parallel()
	anyone := func(ix.Actor) bool { return true }
	w := newWorld(t, func(config *rundesk.Config) {
		open := orders()
		open.Policy, open.Resource[0].Allow = ix.Policy{Name: "all", Scope: ix.Everything}, anyone
		config.Portals = append(config.Portals,
			ix.Portal{Name: "first", Path: "/first", Allow: anyone, Resources: []ix.Registration{open, ix.Runs()}},
			ix.Portal{Name: "second", Path: "/second", Allow: anyone, Resources: []ix.Registration{open}})
	})
	nora := w.token("nora", "")
	call := w.callJSON(nora, http.MethodPost, "/v1/actions/call", `{"action":"orders.count","portal":"second","start_at":"`+inAnHour()+`"}`).Want(202)
	path := "/v1/executions/" + decode[map[string]any](t, call)["execution_id"].(string)
	w.callJSON(nora, http.MethodGet, path, "").Want(200)
	// The second portal has no runs index, so nobody else learns of it through the first.
	w.callJSON(w.token("sam", ""), http.MethodGet, path, "").Want(404)
	w.callJSON(nora, http.MethodPost, path+"/cancel", "").Want(200)
}

func TestARequestDoesNotShowARunThatItsReaderMayNotKnowOf(t *testing.T) {
	t.Parallel()
	w := newWorld(t, func(config *rundesk.Config) { config.Portals[0].Resources = []ix.Registration{orders()} })
	mia, id := w.token("mia", "acme"), w.requested("nora")
	w.approve(mia, id).Want(202).Omits(`"started_by"`)
	runID := w.texts("SELECT id FROM rundesk.runs")[0]
	w.callJSON(mia, http.MethodGet, "/v1/executions/"+runID, "").Want(404)
	w.callJSON(mia, http.MethodGet, "/v1/approvals", "").Want(200).Omits(`"started_by"`)
	if own := w.callJSON(w.token("nora", "acme"), http.MethodGet, "/v1/approvals", ""); !strings.Contains(string(own.Body), `"started_by":"Nora"`) {
		t.Errorf("the requester is not shown the run: %s", own.Body)
	}
}

func TestARunsPageShowsAColleagueOnlyTheRecordsInTheirScope(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	path := "/t/acme/runs/" + w.finished(w.as("nora"), "note", "1,2,3,4")
	w.signIn("sam").Get(path).Says("#failures", "Order 4", "in the east is stuck", "Only the records that you can open").
		Says("#changes", "Order 3").Omits("Order 1", "Order 2", "in the north")
	w.signIn("nora").Get(path).Says("#failures", "Order 2", "Order 4").Omits("Only the records that you can open")
}

func TestTheLogIsForOwnersAndThoseItIsSharedWith(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	private, shared := "/t/acme/runs/"+w.finished(w.as("nora"), "count", ""), "/t/acme/runs/"+w.finished(w.as("nora"), "publish", "")
	sam := w.signIn("sam")
	sam.Get(private).Omits("the private log line")
	sam.Get(private + "/log").Want(403)
	w.signIn("vic").Get(shared).Says("main", "the private log line")
}

func TestFilteredFailuresArePagedWithoutGapsOrRepeats(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	// Sam reaches one in 700, so a page of his spans several batches.
	w.exec(`INSERT INTO orders SELECT n, 1, CASE WHEN n % 700 = 0 THEN 'east' ELSE 'north' END, '', true FROM generate_series(100, 3600) AS n`)
	var ids []string
	for n := 100; n <= 3600; n++ {
		ids = append(ids, strconv.Itoa(n))
	}
	run := must(w.as("sam").Runs().Get(w.finished(w.as("nora"), "note", strings.Join(ids, ","))))(t)
	var pages []string
	for from, more := int64(0), true; more; {
		failures, next, err := run.Failures("", from, 2)
		check(t, err)
		var keys []string
		for _, failure := range failures {
			keys = append(keys, failure.Key)
		}
		pages = append(pages, strings.Join(keys, " "))
		from, more = next, next > 0
	}
	equal(t, "the pages", pages, []string{"700 1400", "2100 2800", "3500"})
}

func TestATenantLearnsWhoChangedItsRecordsFromOutside(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	ada := w.asIn("ada", "")
	runID := w.finished(ada, "note", "1,3,5,91,92")
	w.finished(ada, "delete", "6")
	request := must(w.asIn("adam", "").Approvals().Get(w.submit(ada, "refund", "3,91", service.Submission{}).Approval.ID))(t)
	w.awaitEnd(*must(request.Approve(0))(t).RunID)

	vic := w.signIn("vic")
	vic.Get("/t/acme/orders/1").Says("#recent-runs", "Note", "From Admin", "Succeeded", "Ada").Omits(runID, "5 orders", "Globex")
	vic.Get("/t/acme/orders/2").Omits("Ada")
	vic.Get("/t/acme/runs").Says("#outside", "Note 3 orders", "Delete 1 order", "Refund 1 order", "Ada").Omits(runID, "5 orders", "2 orders", "Globex")
	vic.Get("/t/acme/runs/" + runID).Want(404)
	w.signIn("otto").Get("/t/globex/runs").Says("#outside", "Note 2 orders").Omits("Delete 1", "3 orders", "Acme")
	w.signIn("ada").Get("/t/acme/audit").Says("main", "Note 3 orders", "Submitted outside the tenant").Omits("5 orders")
	// A search must not tell which of another tenant's records the run had.
	w.signIn("ada").Get("/t/acme/audit?q=order+5").Says("tbody", "Note 3 orders")
	w.signIn("ada").Get("/t/acme/audit?q=order+92").Says("main", "No entries match")
	w.signIn("ada").Get("/admin/audit?q=order+92").Says("tbody", "Note 5 orders")

	// From outside, a record's history has its tenant's runs.
	own := w.finished(w.as("nora"), "note", "1")
	w.signIn("ada").Get("/admin/orders/1").
		Has(1, "#recent-runs a[href$='"+own+"']").Has(1, "#recent-runs a[href$='"+runID+"']").
		Has(1, "#changes a[href$='"+own+"']").Has(1, "#changes a[href$='"+runID+"']")
}

func TestATenantSeesTheStateOfEachRunFromOutsideHoweverOld(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	ada := w.asIn("ada", "")
	w.finished(ada, "delete", "6")
	for range 5 {
		w.submit(ada, "note", "1,91", service.Submission{StartAt: inAnHour()})
	}
	check(t, w.submit(ada, "note", "1,3", service.Submission{StartAt: inAnHour()}).Run.Control(service.Cancel))
	vic := w.signIn("vic")
	index := vic.Get("/t/acme/runs").Says("#outside tbody tr:first-child", "Note 2 orders", "Cancelled").Says("#outside", "Scheduled").Omits("Delete 1")
	vic.Get(index.Attrs("#outside a", "href")[0]).Has(2, "tbody tr").Says("tbody tr:last-child", "Delete 1 order", "Completed", "Ada")
	vic.Get("/t/acme/runs?by=me").Omits("Ada")
}

func TestTheMessageBesideAResultsFileIsARead(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	reads := func() []string {
		return w.texts("SELECT actor_name FROM rundesk.audit_log WHERE event = 'run.result_read'")
	}
	nora, path := w.signIn("nora"), "/t/acme/runs/"+w.finished(w.as("nora"), "export", "1")
	nora.Get(path + "/progress").Want(200)
	equal(t, "reads of a file that has only been named", reads(), nil)
	w.exec(`UPDATE rundesk.runs SET result = jsonb_set(result::jsonb, '{message}', '"The takings"')::json`)
	nora.Get(path+"/progress").Says("#result", "The takings")
	equal(t, "reads once it has a message", reads(), []string{"Nora"})
}

type brokenDefaults struct {
	Count int     `form:"count" default:"3"`
	Ratio float64 `form:"ratio"`
	Pick  brokenChoices
}

func (*brokenDefaults) Defaults(context.Context, ix.Form) error {
	return errors.New("no defaults today")
}

type brokenChoices string

func (brokenChoices) Choices(context.Context, ix.Form) ([]ix.Choice, error) {
	panic("no choices today")
}

func TestOneActionsFailingDefaultsLeaveTheListWhole(t *testing.T) {
	t.Parallel()
	w := newWorld(t, func(config *rundesk.Config) {
		resource := orders()
		resource.Resource = append(resource.Resource, ix.Action[ix.NoTarget]{Name: "broken", Allow: ix.Members, Do: ix.ExecuteResource(
			func(context.Context, *ix.Run[brokenDefaults]) (ix.Result, error) { return ix.Result{}, nil })})
		config.Portals[0].Resources[0] = resource
	})
	type action struct {
		Name   string
		Schema struct {
			Properties map[string]struct{ Default, Type any }
		} `json:"input_schema"`
	}
	listed := decode[struct{ Actions []action }](t, w.callJSON(w.token("nora", "acme"), http.MethodGet, "/v1/actions", "").Want(200)).Actions
	broken := slices.IndexFunc(listed, func(a action) bool { return a.Name == "orders.broken" })
	if len(listed) != 7 || broken < 0 {
		t.Fatalf("the list is %+v", listed)
	}
	inputs := listed[broken].Schema.Properties
	equal(t, "the tag's default and a float's type", []any{inputs["count"].Default, inputs["ratio"].Type}, []any{3.0, []any{"number", "string"}})
}

func TestOpenAPINamesNoTokenUnderAnApplicationsOwnIdentity(t *testing.T) {
	t.Parallel()
	builtIn := webtest.NewVisitor(t, newWorld(t).url).Get("/v1/openapi.json").Omits("Rundesk-Tenant")
	for _, want := range []string{`"scheme":"bearer"`, `"#/components/schemas/Said"`} {
		if !strings.Contains(string(builtIn.Body), want) {
			t.Errorf("the document lacks %s", want)
		}
	}
	w := newWorld(t, func(config *rundesk.Config) {
		config.Identity = &rundesk.Identity{
			Current: func(*http.Request) (string, error) { return "", nil },
			Load:    func(context.Context, *gorm.DB, string, string) (*ix.Actor, error) { return nil, nil },
			Tenants: func(context.Context, *gorm.DB, string) ([]string, error) { return nil, nil },
		}
	})
	if own := webtest.NewVisitor(t, w.url).Get("/v1/openapi.json").Omits("bearer", `"security"`); !strings.Contains(string(own.Body), "Rundesk-Tenant") {
		t.Error("the document does not say how to name a tenant")
	}
}
