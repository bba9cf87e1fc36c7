package service_test

import (
	"context"
	"log/slog"
	"net/http/httptest"
	"os"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	"github.com/google/uuid"
	"gorm.io/gorm"

	"github.com/rundesk/rundesk"
	ix "github.com/rundesk/rundesk/interactions"
	"github.com/rundesk/rundesk/internal/declared/access"
	"github.com/rundesk/rundesk/internal/engine"
	"github.com/rundesk/rundesk/internal/input/forms"
	"github.com/rundesk/rundesk/internal/input/recurrence"
	"github.com/rundesk/rundesk/internal/service"
	"github.com/rundesk/rundesk/internal/testkit/await"
	"github.com/rundesk/rundesk/internal/testkit/pgtest"
	"github.com/rundesk/rundesk/internal/testkit/webtest"
	"github.com/rundesk/rundesk/models"
)

func TestMain(m *testing.M) { os.Exit(pgtest.Main(m)) }

type Order struct {
	ID, TenantID int64
	Region, Note string
	Stuck        bool
}

// Acme has the orders 1 to 6, and Globex 91 and 92. Of the clerks, Nora reaches the north
// and the east, and Sam the south and the east. Everyone else reaches a whole tenant.
const fixtureSQL = `
	CREATE TABLE orders (id bigint PRIMARY KEY, tenant_id bigint NOT NULL, region text NOT NULL,
		note text NOT NULL DEFAULT '', stuck boolean NOT NULL DEFAULT false);
	INSERT INTO orders (id, tenant_id, region, stuck) VALUES (1, 1, 'north', false), (2, 1, 'north', true), (3, 1, 'east', false),
		(4, 1, 'east', true), (5, 1, 'south', false), (6, 1, 'south', false), (91, 2, 'north', false), (92, 2, 'north', false);
	INSERT INTO rundesk.tenants (slug, name) VALUES ('acme', 'Acme'), ('globex', 'Globex');
	INSERT INTO rundesk.users (email, name, admin, password_hash)
		SELECT lower(name) || '@example.com', name, name LIKE 'Ad%', ''
		FROM unnest(ARRAY['Nora', 'Sam', 'Vic', 'Mia', 'Otto', 'Ada', 'Adam']) AS name;
	INSERT INTO rundesk.memberships VALUES (1, 1, 'north'), (2, 1, 'south'), (3, 1, 'viewer'), (4, 1, 'manager'), (5, 2, 'north')`

type noting struct {
	Text string `form:"text"`
}

type orderRow struct {
	ID   int64  `form:"id"`
	Note string `form:"note"`
}

func byRegion(db *gorm.DB, actor ix.Actor) *gorm.DB {
	if len(actor.Roles) == 1 && (actor.Roles[0] == "north" || actor.Roles[0] == "south") {
		return db.Where("region IN (?, 'east')", actor.Roles[0])
	}
	return ix.Everything(db, actor)
}

func orders() ix.Resource[Order] {
	clerks := ix.Roles("north", "south")
	note := func(_ context.Context, _ *ix.EditRun[noting], order *Order) error {
		if order.Stuck {
			return ix.Failf("The order in the %s is stuck.", order.Region)
		}
		order.Note += "+"
		return nil
	}
	count := func(ctx context.Context, r *ix.Run[noting]) (ix.Result, error) {
		return ix.Value("the private total"), r.Logf(ctx, "the private log line")
	}
	return ix.Resource[Order]{
		Name: "orders", Order: "id", Columns: []ix.Column[Order]{{Name: "id"}, {Name: "region"}, {Name: "note"}},
		Policy: ix.Policy{Name: "tenant", Scope: ix.InTenant("tenant_id")}.Narrow("region", byRegion),
		Record: []ix.Action[Order]{ix.Delete[Order](ix.Admins)},
		Bulk: []ix.Action[Order]{
			ix.Export[Order](clerks),
			{Name: "note", Allow: clerks, Do: ix.Async(ix.Edit("note", note, ix.OnFailure(ix.Continue), ix.Undoable(time.Hour)))},
			{Name: "refund", Allow: clerks, Approval: &ix.Approval{Approvers: ix.Roles("manager")}, Do: ix.Async(ix.Edit("refund", note))},
		},
		Resource: []ix.Action[ix.NoTarget]{
			{Name: "count", Allow: clerks, Do: ix.Async(ix.Opaque("count", count))},
			{Name: "publish", Allow: clerks, ShareWith: ix.Roles("viewer"), Do: ix.Async(ix.Opaque("publish", count))},
			{Name: "import", Allow: clerks, Do: ix.Async(ix.Import[Order, orderRow]("import", ix.MatchBy("id")))},
		},
	}
}

// world is an application with a worker, its pages on a server, and its service to call directly.
type world struct {
	t      *testing.T
	db     *gorm.DB
	config rundesk.Config
	app    *rundesk.App
	engine *engine.Engine
	url    string
	// agents are connected by MCP, by their tokens.
	agents map[string]agent
}

func newWorld(t *testing.T, changes ...func(*rundesk.Config)) *world {
	t.Helper()
	everywhere := orders()
	everywhere.Policy = ix.Policy{Name: "all", Scope: ix.Everything}
	config := rundesk.Config{
		DatabaseURL: pgtest.URL(t), Logger: slog.New(slog.NewTextHandler(t.Output(), &slog.HandlerOptions{Level: slog.LevelWarn})),
		StaffSchedules: true, MCP: true,
		Portals: []ix.Portal{
			{Name: "tenant", Path: "/t/{tenant}", Allow: ix.Members, Resources: []ix.Registration{orders(), ix.Runs()}},
			{Name: "admin", Path: "/admin", Allow: ix.Admins, Resources: []ix.Registration{everywhere, ix.Runs()}},
		},
	}
	for _, change := range changes {
		change(&config)
	}
	w := &world{t: t, agents: map[string]agent{}, config: config, db: pgtest.Open(t, config.DatabaseURL)}
	w.exec(fixtureSQL)
	w.exec("UPDATE rundesk.users SET password_hash = ?", webtest.PasswordHash())

	var options engine.Options
	check(t, config.Resolve(&options))
	w.engine = must(engine.New(t.Context(), options))(t)
	w.app = must(rundesk.New(t.Context(), config))(t)
	server := httptest.NewServer(w.app.Handler())
	w.url = server.URL
	var worker sync.WaitGroup
	worker.Go(func() {
		if err := w.app.Work(t.Context()); err != nil {
			t.Errorf("the worker stopped: %v", err)
		}
	})
	t.Cleanup(func() {
		server.Close()
		worker.Wait()
		check(t, w.app.Close())
		check(t, w.engine.Close())
	})
	return w
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// must takes the results of a call, and gives the first unless the call failed.
func must[T any](value T, err error) func(*testing.T) T {
	return func(t *testing.T) T {
		t.Helper()
		check(t, err)
		return value
	}
}

func equal[T any](t *testing.T, what string, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got, cmpopts.EquateEmpty()); diff != "" {
		t.Errorf("%s (-want +got):\n%s", what, diff)
	}
}

func (w *world) exec(sql string, args ...any) {
	w.t.Helper()
	check(w.t, w.db.Exec(sql, args...).Error)
}

func (w *world) texts(sql string, args ...any) (texts []string) {
	w.t.Helper()
	check(w.t, w.db.Raw(sql, args...).Scan(&texts).Error)
	return texts
}

func email(name string) string { return name + "@example.com" }

func tenantOf(name string) string {
	if name == "otto" {
		return "globex"
	}
	return "acme"
}

// as returns a user as a caller in their tenant.
func (w *world) as(name string) *service.Caller {
	w.t.Helper()
	return w.asIn(name, tenantOf(name))
}

func (w *world) asIn(name, tenant string) *service.Caller {
	w.t.Helper()
	return must(w.engine.Service.AsUser(w.t.Context(), service.FromGo, email(name), tenant))(w.t)
}

func (w *world) signIn(name string) *webtest.Visitor {
	w.t.Helper()
	return webtest.SignIn(w.t, w.url, email(name), webtest.Password)
}

// token makes one as the command line would, so that no user has made it.
func (w *world) token(name, tenant string) string {
	w.t.Helper()
	return w.limitedToken(name, tenant, service.TokenLimits{})
}

func (w *world) limitedToken(name, tenant string, limits service.TokenLimits) string {
	w.t.Helper()
	accounts := must(w.engine.Service.AsOperator(w.t.Context(), service.FromCommandLine).Accounts())(w.t)
	return must(must(accounts.WithEmail(email(name)))(w.t).MakeToken(tenant, "tests", limits))(w.t)
}

const privateInput = "the private input"

// submit runs an action on the orders with some ids, given with commas.
func (w *world) submit(caller *service.Caller, action, ids string, submission service.Submission) *service.Receipt {
	w.t.Helper()
	form := must(caller.FormNamed(access.Reference{Name: "orders." + action}))(w.t)
	form.Token = uuid.NewString()
	submission.Input = forms.Values{"text": {privateInput}, "format": {"csv"}}
	if action == "delete" {
		form.Key = &ids
	} else if ids != "" {
		submission.Choice = &service.Choice{Ticked: strings.Split(ids, ",")}
	}
	return must(form.Submit(submission))(w.t)
}

// finished runs an action to its end, and returns the run's id.
func (w *world) finished(caller *service.Caller, action, ids string) string {
	w.t.Helper()
	return w.awaitEnd(w.submit(caller, action, ids, service.Submission{}).Run.ID)
}

func (w *world) awaitEnd(runID string) string {
	w.t.Helper()
	await.Until(w.t, "the run ends", func() bool {
		var run models.Run
		check(w.t, w.db.Select("finished_at").Take(&run, "id = ?", runID).Error)
		return !run.Active()
	})
	return runID
}

// scheduled returns a run of Nora's that will not start during the test.
func (w *world) scheduled() string {
	w.t.Helper()
	return w.submit(w.as("nora"), "note", "1", service.Submission{StartAt: inAnHour()}).Run.ID
}

// repeating returns a schedule of Nora's that will not fall due during the test.
func (w *world) repeating() string {
	w.t.Helper()
	form := must(w.as("nora").FormNamed(access.Reference{Name: "orders.count"}))(w.t)
	form.Token = uuid.NewString()
	rule := recurrence.Rule{Kind: recurrence.Daily, At: time.Now().UTC().Add(12 * time.Hour).Format("15:04"), Zone: "UTC"}
	return must(form.Repeat(service.Submission{Input: forms.Values{"text": {privateInput}}}, service.Repeating{Rule: rule}))(w.t).ID
}

// tried returns a run of Nora's that is paused after its trial.
func (w *world) tried() string {
	w.t.Helper()
	w.exec("UPDATE orders SET note = ''")
	id := w.submit(w.as("nora"), "note", "1,3", service.Submission{TryFirst: "1"}).Run.ID
	await.Until(w.t, "the run pauses", func() bool { return must(w.as("nora").Runs().Get(id))(w.t).AwaitsGoOn() })
	return id
}

// checked returns the check of an import that Nora has previewed.
func (w *world) checked() string {
	w.t.Helper()
	form := must(w.as("nora").FormNamed(access.Reference{Name: "orders.import"}))(w.t)
	form.Token = uuid.NewString()
	file := must(form.Upload(form.Action.SheetField(), "orders.csv", "text/csv", strings.NewReader("id,note\n1,"+privateInput+"\n")))(w.t)
	return must(form.Preview(service.Submission{Input: forms.Values{"file": {file}}}))(w.t).CheckID
}

// requested returns a request of a user's that waits for approval.
func (w *world) requested(name string) string {
	w.t.Helper()
	return w.submit(w.as(name), "refund", "3", service.Submission{}).Approval.ID
}

// approved returns a run of Nora's that Mia has approved, and that has ended.
func (w *world) approved() string {
	w.t.Helper()
	request := must(w.as("mia").Approvals().Get(w.requested("nora")))(w.t)
	return w.awaitEnd(*must(request.Approve(0))(w.t).RunID)
}

func inAnHour() string { return time.Now().Add(time.Hour).Format(time.RFC3339) }
