package recurring_test

import (
	"context"
	"errors"
	"log/slog"
	"net/http/httptest"
	"net/url"
	"os"
	"path"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	"gorm.io/gorm"

	"github.com/rundesk/rundesk"
	ix "github.com/rundesk/rundesk/interactions"
	"github.com/rundesk/rundesk/internal/engine"
	"github.com/rundesk/rundesk/internal/service"
	"github.com/rundesk/rundesk/internal/store/runstore"
	"github.com/rundesk/rundesk/internal/testkit/await"
	"github.com/rundesk/rundesk/internal/testkit/browsertest"
	"github.com/rundesk/rundesk/internal/testkit/pgtest"
	"github.com/rundesk/rundesk/internal/testkit/webtest"
)

// workerVariable makes the test binary the application.
const workerVariable = "RECURRING_TEST_WORKER"

func TestMain(m *testing.M) {
	if os.Getenv(workerVariable) != "" {
		rundesk.Main(application())
	}
	os.Exit(pgtest.Main(m, browsertest.Stop))
}

type Shelf struct{ ID, TenantID int64 }

// Book has a key of text. Each run appends to its Marks.
type Book struct {
	Code              string `gorm:"primaryKey"`
	TenantID, ShelfID int64
	Status, Marks     string
	DueOn             time.Time `gorm:"type:date"`
}

// Ann and Bob are Acme's clerks, who reach only the first two shelves. Mia is its manager, Otto is Globex's clerk, and Ada an admin.
const fixtureSQL = `
	CREATE TABLE shelves (id bigint PRIMARY KEY, tenant_id bigint NOT NULL);
	CREATE TABLE books (code text PRIMARY KEY, tenant_id bigint NOT NULL DEFAULT 1, shelf_id bigint NOT NULL DEFAULT 1,
		status text NOT NULL DEFAULT 'out', marks text NOT NULL DEFAULT '', due_on date NOT NULL DEFAULT '2020-01-01');
	INSERT INTO shelves VALUES (1, 1), (2, 1), (3, 1), (9, 2);
	INSERT INTO books (code, tenant_id, shelf_id, status) VALUES
		('a', 1, 1, 'out'), ('b', 1, 2, 'out'), ('c', 1, 1, 'in'), ('d', 1, 3, 'out'), ('z', 2, 9, 'out');
	INSERT INTO rundesk.tenants (slug, name) VALUES ('acme', 'Acme'), ('globex', 'Globex');
	INSERT INTO rundesk.users (email, name, admin, password_hash)
		SELECT lower(name) || '@example.com', name, name = 'Ada', '' FROM unnest(ARRAY['Ann', 'Bob', 'Mia', 'Otto', 'Ada']) AS name;
	INSERT INTO rundesk.memberships VALUES (1, 1, 'clerk'), (2, 1, 'clerk'), (3, 1, 'manager'), (4, 2, 'clerk')`

type marking struct {
	Mark string `form:"mark,required,max=5" default:"+"`
}

type renewal struct {
	Until time.Time `form:"until,required,date"`
}

type signing struct {
	Key string `form:"key,secret"`
}

type unlocking struct {
	Key string `form:"key,secret,required"`
}

func books() ix.Resource[Book] {
	staff := ix.Roles("clerk", "manager")
	mark := func(_ context.Context, r *ix.Run[marking], book *Book) error {
		return r.DB.Model(book).Update("marks", book.Marks+r.Input.Mark).Error
	}
	renew := func(_ context.Context, r *ix.Run[renewal], book *Book) error {
		return r.DB.Model(book).Update("marks", r.Input.Until.Format(time.DateOnly)).Error
	}
	stamp := func(_ context.Context, r *ix.Run[ix.NoInput], books []*Book) (ix.Result, error) {
		return ix.Result{}, r.DB.Model(&books).Update("marks", "stamped").Error
	}
	lowShelves := func(db *gorm.DB, actor ix.Actor) *gorm.DB {
		return db.Where("shelf_id < 3 OR ?", actor.Admin)
	}
	return ix.Resource[Book]{
		Name: "books", Order: "code", Columns: []ix.Column[Book]{{Name: "code"}, {Name: "status"}, {Name: "due_on"}}, Search: []string{"code"},
		Policy:  ix.Policy{Name: "tenant", Scope: ix.InTenant("tenant_id")}.Narrow("low", lowShelves),
		Filters: []ix.Filter{{Name: "status", Choices: ix.Choices("in", "out", "lost")}, {Name: "due_on", Range: true}},
		Parents: []ix.Parent{{Resource: "shelves", Column: "shelf_id"}},
		Record:  []ix.Action[Book]{ix.Delete[Book](staff)},
		Bulk: []ix.Action[Book]{
			{Name: "mark", Allow: staff, Do: ix.Async(ix.PerRecord("mark", mark))},
			{Name: "renew", Allow: staff, Do: ix.Async(ix.PerRecord("renew", renew))},
			{Name: "fine", Allow: staff, Approval: &ix.Approval{Approvers: ix.Roles("manager")}, Do: ix.Async(ix.PerRecord("fine", mark))},
			{Name: "stamp", Allow: staff, Do: ix.ExecuteBulk(stamp)},
			ix.Export[Book](staff),
		},
		Resource: []ix.Action[ix.NoTarget]{
			{Name: "sign", Allow: staff, Do: ix.Async(ix.Opaque("sign", nothing[signing]))},
			{Name: "unlock", Allow: staff, Do: ix.Async(ix.Opaque("unlock", nothing[unlocking]))},
		},
	}
}

func nothing[Input any](context.Context, *ix.Run[Input]) (ix.Result, error) { return ix.Result{}, nil }

func application() rundesk.Config {
	return rundesk.Config{StaffSchedules: true, Portals: portals(books())}
}

func portals(books ix.Resource[Book]) []ix.Portal {
	shelves := ix.Resource[Shelf]{Name: "shelves", Columns: []ix.Column[Shelf]{{Name: "id"}}, Policy: ix.Policy{Name: "tenant", Scope: ix.InTenant("tenant_id")}}
	return []ix.Portal{
		{Name: "tenant", Path: "/t/{tenant}", Allow: ix.Members, Resources: []ix.Registration{books, shelves, ix.Runs()}},
		{Name: "admin", Path: "/admin", Allow: ix.Admins, Resources: []ix.Registration{ix.Runs()}},
	}
}

type change = func(*rundesk.Config)

// withBooks changes the declaration of books.
func withBooks(edit func(*ix.Resource[Book])) change {
	return func(c *rundesk.Config) {
		resource := books()
		edit(&resource)
		c.Portals = portals(resource)
	}
}

func declaring(all ...rundesk.Schedule) change { return func(c *rundesk.Config) { c.Schedules = all } }

// world is one release of the application on a database. It has no worker of its own: a test takes the worker's steps.
type world struct {
	t           *testing.T
	db          *gorm.DB
	databaseURL string
	app         *rundesk.App
	engine      *engine.Engine
	url         string
}

func newWorld(t *testing.T, changes ...change) *world {
	t.Helper()
	t.Parallel()
	w := &world{t: t, databaseURL: pgtest.URL(t)}
	w.db = pgtest.Open(t, w.databaseURL)
	w.exec(fixtureSQL)
	w.exec("UPDATE rundesk.users SET password_hash = ?", webtest.PasswordHash())
	return w.deploy(changes...)
}

// deploy starts another release beside this one.
func (w *world) deploy(changes ...change) *world {
	t := w.t
	t.Helper()
	config := application()
	config.DatabaseURL, config.Logger = w.databaseURL, slog.New(slog.NewTextHandler(t.Output(), &slog.HandlerOptions{Level: slog.LevelWarn}))
	for _, change := range changes {
		change(&config)
	}
	next := *w
	var options engine.Options
	w.check(config.Resolve(&options))
	var err error
	next.engine, err = engine.New(t.Context(), options)
	w.check(err)
	next.app, err = rundesk.New(t.Context(), config)
	w.check(err)
	server := httptest.NewServer(next.app.Handler())
	next.url = server.URL
	t.Cleanup(func() {
		server.Close()
		w.check(errors.Join(next.app.Close(), next.engine.Close()))
	})
	return &next
}

func (w *world) check(err error) {
	w.t.Helper()
	if err != nil {
		w.t.Fatal(err)
	}
}

func (w *world) exec(sql string, args ...any) {
	w.t.Helper()
	w.check(w.db.Exec(sql, args...).Error)
}

func (w *world) texts(sql string) (texts []string) {
	w.t.Helper()
	w.check(w.db.Raw(sql).Scan(&texts).Error)
	return texts
}

// expect compares the one column of a query with some texts.
func (w *world) expect(sql string, want ...string) {
	w.t.Helper()
	if diff := cmp.Diff(want, w.texts(sql), cmpopts.EquateEmpty()); diff != "" {
		w.t.Errorf("%s (-want +got):\n%s", sql, diff)
	}
}

func (w *world) until(what, condition string) {
	w.t.Helper()
	await.Until(w.t, what, func() bool { return w.texts("SELECT (" + condition + ")::text")[0] == "true" })
}

const (
	marks    = "SELECT code || marks FROM books WHERE marks <> '' ORDER BY code"
	outcomes = "SELECT outcome FROM rundesk.schedule_occurrences ORDER BY id"
	events   = "SELECT concat_ws(' ', event, nullif(actor_name, ''), origin) FROM rundesk.audit_log WHERE schedule_id IS NOT NULL ORDER BY id"
	runCount = "SELECT count(*) FROM rundesk.runs"
	// isPlanned is whether the next time is within the coming day, which may have 25 hours.
	isPlanned = "SELECT coalesce(next_at BETWEEN now() AND now() + interval '25 hours', false)::text FROM rundesk.schedules"

	schedulesPath = "/t/acme/-/schedules"
)

func (w *world) signIn(name string) *webtest.Visitor {
	w.t.Helper()
	return webtest.SignIn(w.t, w.url, name+"@example.com", webtest.Password)
}

func (w *world) as(name string) *service.Caller {
	w.t.Helper()
	caller, err := w.engine.Service.AsUser(w.t.Context(), service.FromGo, name+"@example.com", "acme")
	w.check(err)
	return caller
}

func form(pairs ...string) url.Values {
	values := url.Values{}
	for i := 0; i < len(pairs); i += 2 {
		values.Add(pairs[i], pairs[i+1])
	}
	return values
}

// onAll opens an action's form on all that match a list, but for some.
func onAll(v *webtest.Visitor, list, action string, except ...string) *webtest.Page {
	separator := "?"
	if strings.Contains(list, "?") {
		separator = "&"
	}
	return v.Get(list+separator+"select=all").Want(200).Press(action, url.Values{"except": except}).Follow()
}

// farFromNow is a time of day that does not come during a test.
func farFromNow() string { return time.Now().UTC().Add(12 * time.Hour).Format("15:04") }

func daily(pairs ...string) url.Values {
	return form(append(pairs, "_repeat.every", "daily", "_repeat.at", farFromNow())...)
}

// repeat makes a daily schedule of Ann's for the books that are out, and returns its page.
func (w *world) repeat(action string) *webtest.Page {
	w.t.Helper()
	return onAll(w.signIn("ann"), "/t/acme/books?status=out", action).Submit(daily()).Follow()
}

func idOf(page *webtest.Page) string { return path.Base(page.Path) }

// fallDue makes every schedule that is not paused due.
func (w *world) fallDue() {
	w.t.Helper()
	w.exec("UPDATE rundesk.schedules SET next_at = clock_timestamp() WHERE next_at IS NOT NULL")
}

func (w *world) tick() {
	w.t.Helper()
	w.check(w.engine.Service.StartDueSchedules(w.t.Context()))
}

// occur has each schedule make an occurrence.
func (w *world) occur() {
	w.t.Helper()
	w.fallDue()
	w.tick()
}

// finish performs the runs that wait.
func (w *world) finish() {
	w.t.Helper()
	for _, id := range w.texts("SELECT id FROM rundesk.runs WHERE state = 'pending'") {
		w.engine.Worker.Perform(w.t.Context(), runstore.Job{RunID: id})
	}
	w.expect("SELECT state || ' ' || error FROM rundesk.runs WHERE state <> 'completed'")
}
