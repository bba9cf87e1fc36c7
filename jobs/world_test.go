package jobs_test

import (
	"bytes"
	"cmp"
	"context"
	"log/slog"
	"os"
	"strconv"
	"sync"
	"testing"
	"time"

	"github.com/google/uuid"
	"gorm.io/gorm"

	"github.com/rundesk/rundesk"
	ix "github.com/rundesk/rundesk/interactions"
	"github.com/rundesk/rundesk/internal/declared/access"
	"github.com/rundesk/rundesk/internal/declared/catalog"
	"github.com/rundesk/rundesk/internal/declared/matching"
	"github.com/rundesk/rundesk/internal/engine"
	"github.com/rundesk/rundesk/internal/store/runstore"
	"github.com/rundesk/rundesk/internal/testkit/await"
	"github.com/rundesk/rundesk/internal/testkit/pgtest"
	"github.com/rundesk/rundesk/internal/work/dispatch"
	"github.com/rundesk/rundesk/models"
)

func TestMain(m *testing.M) { os.Exit(pgtest.Main(m)) }

// item is what runs work on. Hits counts committed effects, apart from Rundesk's own counts.
type item struct {
	ID        int64
	TenantID  int64
	BoxID     int64
	Locked    bool
	Hits      int
	DeletedAt gorm.DeletedAt
}

type box struct{ ID, TenantID int64 }

func (box) TableName() string { return "boxes" }

// Ann is user 1, in tenant 1. Bob is user 2, in tenant 2.
const schema = `
	INSERT INTO rundesk.tenants (slug, name) VALUES ('north', 'North'), ('south', 'South');
	INSERT INTO rundesk.users (email, name, password_hash) VALUES ('ann@example.com', 'Ann', ''), ('bob@example.com', 'Bob', '');
	INSERT INTO rundesk.memberships VALUES (1, 1, 'staff'), (2, 2, 'staff');
	CREATE TABLE boxes (id bigint PRIMARY KEY, tenant_id bigint NOT NULL);
	INSERT INTO boxes VALUES (1, 1), (2, 1);
	CREATE TABLE items (
		id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY, tenant_id bigint NOT NULL, box_id bigint NOT NULL DEFAULT 1,
		locked boolean NOT NULL DEFAULT false, hits integer NOT NULL DEFAULT 0, deleted_at timestamptz)`

type plainRun = ix.Run[ix.NoInput]

// hit is the effect of most work here: it adds one to the item's Hits.
func hit(db *gorm.DB, it *item) error {
	return db.Exec("UPDATE items SET hits = hits + 1 WHERE id = ?", it.ID).Error
}

func justHit(_ context.Context, r *plainRun, it *item) error { return hit(r.DB, it) }

func perRecord(work func(context.Context, *plainRun, *item) error, options ...ix.Option) ix.Work[item] {
	return ix.Async(ix.PerRecord("items.each", work, options...))
}

func external(work func(context.Context, *plainRun, *item, string) error, options ...ix.Option) ix.Work[item] {
	return ix.Async(ix.External("items.call", work, options...))
}

func opaque(work func(context.Context, *plainRun) (ix.Result, error), options ...ix.Option) ix.Work[ix.NoTarget] {
	return ix.Async(ix.Opaque("items.whole", work, options...))
}

var (
	carryOn      = ix.OnFailure(ix.Continue)
	allOrNothing = ix.OnFailure(ix.Transactional)
)

// app declares an application: each is the bulk action "each", and whole the resource action "whole".
type app struct {
	each  ix.Work[item]
	whole ix.Work[ix.NoTarget]
	// whenSQL is that of "each", whose When refuses locked items.
	whenSQL ix.Scope
	policy  string
	more    []ix.Registration
	tune    func(*engine.Options)
}

func (a app) portal() ix.Portal {
	staff, scope := ix.Roles("staff"), ix.InTenant("tenant_id")
	items := ix.Resource[item]{
		Name: "items", Policy: ix.Policy{Name: cmp.Or(a.policy, "by-tenant"), Scope: scope},
		Parents: []ix.Parent{{Resource: "boxes", Column: "box_id"}},
	}
	unlocked := func(_ ix.Actor, it *item) error {
		if it.Locked {
			return ix.Failf("The item is locked.")
		}
		return nil
	}
	if a.each != (ix.Work[item]{}) {
		items.Bulk = []ix.Action[item]{{Name: "each", Allow: staff, When: unlocked, WhenSQL: a.whenSQL, Do: a.each}}
	}
	if a.whole != (ix.Work[ix.NoTarget]{}) {
		items.Resource = []ix.Action[ix.NoTarget]{{Name: "whole", Allow: staff, Do: a.whole}}
	}
	boxes := ix.Resource[box]{Name: "boxes", Policy: ix.Policy{Name: "by-tenant", Scope: scope}}
	return ix.Portal{Name: "desk", Path: "/t/{tenant}", Allow: ix.Members, Resources: append([]ix.Registration{items, boxes}, a.more...)}
}

// world is one process of an application, on a database of the test's own.
type world struct {
	*engine.Engine
	t    testing.TB
	url  string
	db   *gorm.DB
	runs *runstore.Store
	log  *logBuffer
}

// newWorld has that many items in Ann's tenant, numbered from 1.
func newWorld(t testing.TB, items int, a app) *world {
	t.Helper()
	return newWorldAt(t, pgtest.URL(t), items, a)
}

func newWorldAt(t testing.TB, url string, items int, a app) *world {
	t.Helper()
	base := &world{t: t, url: url, db: pgtest.Open(t, url), log: &logBuffer{}}
	t.Cleanup(func() {
		if t.Failed() {
			t.Logf("log:\n%s", base.log)
		}
	})
	base.exec(schema)
	base.addItems(1, items)
	return base.deploy(a)
}

// deploy returns another process on the same database.
func (w *world) deploy(a app) *world {
	w.t.Helper()
	var options engine.Options
	err := rundesk.Config{
		Portals: []ix.Portal{a.portal()}, DatabaseURL: w.url, Lease: time.Hour, Logger: slog.New(slog.NewTextHandler(w.log, nil)),
	}.Resolve(&options)
	w.must(err)
	if a.tune != nil {
		a.tune(&options)
	}
	next := *w
	next.Engine, err = engine.New(w.t.Context(), options)
	w.must(err)
	w.t.Cleanup(func() { w.must(next.Close()) })
	next.runs = next.Dispatcher.Runs
	return &next
}

func (w *world) must(err error) {
	w.t.Helper()
	if err != nil {
		w.t.Fatal(err)
	}
}

func (w *world) exec(sql string, args ...any) {
	w.t.Helper()
	w.must(w.db.Exec(sql, args...).Error)
}

func (w *world) number(sql string, args ...any) (n int64) {
	w.t.Helper()
	w.must(w.db.Raw(sql, args...).Scan(&n).Error)
	return n
}

func (w *world) addItems(tenant, items int) {
	w.t.Helper()
	w.exec("INSERT INTO items (tenant_id) SELECT ? FROM generate_series(1, ?)", tenant, items)
}

var annsEach = access.Subject{
	ActorID: "1", TenantID: "1", Portal: "desk", Resource: "items", Policy: "by-tenant", Action: "each", Placement: catalog.InBulk,
}

// submit sends Ann's form for the action "each" on all her items, unless changes say otherwise.
func (w *world) submit(changes ...func(*dispatch.Submission)) string {
	w.t.Helper()
	s := dispatch.Submission{Origin: "test", Token: uuid.NewString(), Subject: annsEach}
	for _, change := range changes {
		change(&s)
	}
	ctx := w.t.Context()
	if s.Subject.Placement == catalog.InBulk {
		grant, err := w.Dispatcher.Access.Authorize(ctx, w.db, s.Subject)
		w.must(err)
		selection, err := w.Dispatcher.Freeze(ctx, grant, dispatch.Choice{Match: &matching.Match{}})
		w.must(err)
		s.Token = selection.ID
	}
	receipt, err := w.Dispatcher.Submit(ctx, s)
	w.must(err)
	return receipt.Run.ID
}

// whole, asBob and inBox change a submission: to the action "whole", to Bob's, and to the items of box 1.
func whole(s *dispatch.Submission) {
	s.Subject.Action, s.Subject.Placement = "whole", catalog.OnResource
}
func asBob(s *dispatch.Submission) { s.Subject.ActorID, s.Subject.TenantID = "2", "2" }
func inBox(s *dispatch.Submission) { s.Subject.ParentVia, s.Subject.ParentID = "boxes:box_id", "1" }

// typed sets a submission's one input.
func typed(field, value string) func(*dispatch.Submission) {
	return func(s *dispatch.Submission) { s.Input = map[string][]string{field: {value}} }
}

// retryForm opens the form of a run's retry, as Ann.
func (w *world) retryForm(id string, scope models.RetryScope) (s dispatch.Submission, ask bool) {
	w.t.Helper()
	grant, retry, err := w.Dispatcher.AuthorizeRetry(w.t.Context(), catalog.Actor{ID: "1", TenantID: "1"}, id, scope)
	w.must(err)
	token, ask, err := w.Dispatcher.OpenRetry(w.t.Context(), grant, retry)
	w.must(err)
	return dispatch.Submission{Subject: grant.Subject(), Origin: "test", Token: token, Retry: retry}, ask
}

func (w *world) retry(id string, scope models.RetryScope) string {
	w.t.Helper()
	form, _ := w.retryForm(id, scope)
	receipt, err := w.Dispatcher.Submit(w.t.Context(), form)
	w.must(err)
	return receipt.Run.ID
}

func (w *world) get(id string) *models.Run {
	w.t.Helper()
	run, err := runstore.Get(w.db, id)
	w.must(err)
	return run
}

func (w *world) job(id string) runstore.Job {
	w.t.Helper()
	return runstore.Job{RunID: id, LockVersion: w.get(id).LockVersion}
}

// turn is one delivery of a run's job to the worker, without River.
type turn struct {
	t    testing.TB
	stop context.CancelFunc
	done chan struct{}
}

// begin starts the worker on a run in the background.
func (w *world) begin(id string) turn {
	w.t.Helper()
	return w.deliver(w.job(id))
}

// deliver starts the worker on a job in the background.
func (w *world) deliver(job runstore.Job) turn {
	ctx, stop := context.WithCancel(w.t.Context())
	tn := turn{w.t, stop, make(chan struct{})}
	go func() {
		defer close(tn.done)
		w.Worker.Perform(ctx, job)
	}()
	w.t.Cleanup(tn.shutDown)
	return tn
}

// wait returns once the worker has ended the run or given it up.
func (tn turn) wait() {
	tn.t.Helper()
	await.Receive(tn.t, "the worker to let go of the run", tn.done)
}

// shutDown stops the worker as SIGTERM would, and waits for it.
func (tn turn) shutDown() {
	tn.t.Helper()
	tn.stop()
	tn.wait()
}

// perform has the worker take a run once, waits until it ends the run or gives it up, and returns its id.
func (w *world) perform(id string) string {
	w.t.Helper()
	w.begin(id).wait()
	return id
}

// serve runs the whole worker, River and reaper included, until the test ends.
func (w *world) serve() {
	done := make(chan error, 1)
	go func() { done <- w.Worker.Run(w.t.Context()) }()
	w.t.Cleanup(func() { w.must(await.Receive(w.t, "the worker to stop", done)) })
}

func (w *world) until(id, what string, holds func(*models.Run) bool) {
	w.t.Helper()
	await.Until(w.t, "the run "+what, func() bool { return holds(w.get(id)) })
}

func (w *world) untilEnded(id string) {
	w.t.Helper()
	w.until(id, "has ended", func(run *models.Run) bool { return !run.Active() })
}

func (w *world) untilBlocked() {
	w.t.Helper()
	await.Until(w.t, "a statement waits for a lock", func() bool {
		return w.number("SELECT count(*) FROM pg_stat_activity WHERE datname = current_database() AND wait_event_type = 'Lock'") > 0
	})
}

// untilRenewed returns once a renewal that began after this call has been acted on.
func (w *world) untilRenewed(id string) {
	w.t.Helper()
	for range 2 {
		before := *w.get(id).LeaseUntil
		w.until(id, "has its lease renewed", func(run *models.Run) bool { return run.LeaseUntil == nil || run.LeaseUntil.After(before) })
	}
}

const (
	maxAttempts = 3
	// shortWait is for time limits that a test means to run out.
	shortWait = 50 * time.Millisecond
)

// reap sweeps once, and returns how many runs it took up.
func (w *world) reap() int {
	w.t.Helper()
	reaped, err := w.runs.Reap(w.t.Context(), maxAttempts)
	w.must(err)
	return len(reaped)
}

// lose has the reaper take a running run, as if its worker had died. It may have to race a renewal.
func (w *world) lose(id string) {
	w.t.Helper()
	await.Until(w.t, "the reaper takes the run", func() bool {
		w.exec("UPDATE rundesk.runs SET lease_until = clock_timestamp() WHERE id = ? AND state = 'running'", id)
		return w.reap() > 0
	})
}

// gate holds work at a point until the test lets it go.
type gate struct {
	t       testing.TB
	reached chan struct{}
	opened  chan struct{}
	open    func()
}

func newGate(t testing.TB) *gate {
	g := &gate{t: t, reached: make(chan struct{}, 1000), opened: make(chan struct{})}
	g.open = sync.OnceFunc(func() { close(g.opened) })
	context.AfterFunc(t.Context(), g.open)
	return g
}

// pass waits for the gate to open, or for ctx to end.
func (g *gate) pass(ctx context.Context) error {
	select {
	case <-g.opened:
		return nil
	default:
	}
	g.reached <- struct{}{}
	select {
	case <-g.opened:
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

// freeze is pass for work that ignores its context.
func (g *gate) freeze() { _ = g.pass(context.Background()) }

// await returns once that many calls have reached the gate.
func (g *gate) await(arrivals int) {
	g.t.Helper()
	for range arrivals {
		await.Receive(g.t, "the work to reach its gate", g.reached)
	}
}

// hitAndHoldAt is work that waits at the gate after writing to one item.
func (g *gate) hitAndHoldAt(id int64) func(context.Context, *plainRun, *item) error {
	return func(ctx context.Context, r *plainRun, it *item) error {
		if err := hit(r.DB, it); err != nil || it.ID != id {
			return err
		}
		return g.pass(ctx)
	}
}

// tally counts calls of work by item, whether or not they commit.
type tally struct {
	mu    sync.Mutex
	calls map[int64]int
}

func (c *tally) add(id int64) (nth int) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.calls == nil {
		c.calls = map[int64]int{}
	}
	c.calls[id]++
	return c.calls[id]
}

// upTo gives one digit for each item from 1 to last.
func (c *tally) upTo(last int64) (digits string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for id := range last {
		digits += strconv.Itoa(c.calls[id+1])
	}
	return digits
}

type logBuffer struct {
	mu   sync.Mutex
	text bytes.Buffer
}

func (b *logBuffer) Write(p []byte) (int, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.text.Write(p)
}

func (b *logBuffer) String() string {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.text.String()
}
