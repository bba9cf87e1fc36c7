package dispatch_test

import (
	"context"
	"log/slog"
	"os"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/google/uuid"
	"gorm.io/gorm"

	"github.com/rundesk/rundesk"
	ix "github.com/rundesk/rundesk/interactions"
	"github.com/rundesk/rundesk/internal/declared/access"
	"github.com/rundesk/rundesk/internal/declared/catalog"
	"github.com/rundesk/rundesk/internal/engine"
	"github.com/rundesk/rundesk/internal/input/forms"
	"github.com/rundesk/rundesk/internal/store/runstore"
	"github.com/rundesk/rundesk/internal/testkit/pgtest"
	"github.com/rundesk/rundesk/internal/text/fault"
	"github.com/rundesk/rundesk/internal/work/dispatch"
	"github.com/rundesk/rundesk/jobs"
	"github.com/rundesk/rundesk/models"
)

func TestMain(m *testing.M) { os.Exit(pgtest.Main(m)) }

type order struct {
	ID       int64
	TenantID int64
	Shipped  bool
	Stamps   int
}

// Ann and Cy are clerks in tenant 1, and Meg is their manager. Orders 1 to 6 are
// theirs, of which 5 has shipped. Order 7 is another tenant's.
const (
	ann, meg, cy = "1", "2", "3"

	schema = `
		INSERT INTO rundesk.tenants (slug, name) VALUES ('north', 'North'), ('south', 'South');
		INSERT INTO rundesk.users (email, name, password_hash)
			VALUES ('ann@example.com', 'Ann', ''), ('meg@example.com', 'Meg', ''), ('cy@example.com', 'Cy', '');
		INSERT INTO rundesk.memberships VALUES (1, 1, 'clerk'), (2, 1, 'manager'), (3, 1, 'clerk');
		CREATE TABLE orders (id bigint PRIMARY KEY, tenant_id bigint NOT NULL, shipped boolean NOT NULL, stamps integer NOT NULL DEFAULT 0);
		INSERT INTO orders SELECT n, 1 + n / 7, n = 5 FROM generate_series(1, 7) AS n`
)

type stamping struct {
	Times int `form:"times,required,max=100"`
}

func (s stamping) Validate(context.Context, ix.Form) error {
	if s.Times == 13 {
		return ix.Invalid("times", "is unlucky")
	}
	return nil
}

// failingTimes makes the work fail, after it has written.
const failingTimes = 4

func stamp(_ context.Context, r *ix.Run[stamping], o *order) error {
	if err := r.DB.Exec("UPDATE orders SET stamps = stamps + ? WHERE id = ?", r.Input.Times, o.ID).Error; err != nil {
		return err
	}
	if r.Input.Times == failingTimes {
		return ix.Failf("The ink ran out after %d stamps.", r.Input.Times)
	}
	return nil
}

func stampAll(ctx context.Context, r *ix.Run[stamping], orders []*order) (ix.Result, error) {
	for _, o := range orders {
		if err := stamp(ctx, r, o); err != nil {
			return ix.Result{}, err
		}
	}
	return ix.Result{}, nil
}

// portal has the bulk actions "now", which is inline, and "later", which is not. Both have the given approval.
func portal(approval *ix.Approval) ix.Portal {
	clerks := ix.Roles("clerk")
	unshipped := func(_ ix.Actor, o *order) error {
		if o.Shipped {
			return ix.Failf("Order %d has shipped.", o.ID)
		}
		return nil
	}
	orders := ix.Resource[order]{
		Name: "orders", Policy: ix.Policy{Name: "by-tenant", Scope: ix.InTenant("tenant_id")},
		Bulk: []ix.Action[order]{
			{Name: "now", Allow: clerks, When: unshipped, Approval: approval, Do: ix.ExecuteBulk(stampAll, ix.MaxTargets(4))},
			{Name: "later", Allow: clerks, When: unshipped, Approval: approval, Do: ix.Async(ix.PerRecord("orders.stamp", stamp))},
		},
	}
	return ix.Portal{Name: "desk", Path: "/t/{tenant}", Allow: ix.Members, Resources: []ix.Registration{orders}}
}

// desk is a dispatcher on a database of the test's own. No worker runs unless the test calls perform.
type desk struct {
	*dispatch.Dispatcher
	t      *testing.T
	db     *gorm.DB
	worker *jobs.Worker
}

func newDesk(t *testing.T, approval *ix.Approval) *desk {
	t.Helper()
	url := pgtest.URL(t)
	d := &desk{t: t, db: pgtest.Open(t, url)}
	d.exec(schema)
	var options engine.Options
	err := rundesk.Config{Portals: []ix.Portal{portal(approval)}, DatabaseURL: url, Logger: slog.New(slog.DiscardHandler)}.Resolve(&options)
	d.must(err)
	options.SyncTimeoutMax, options.AsyncTimeoutMax = time.Minute, time.Hour
	e, err := engine.New(t.Context(), options)
	d.must(err)
	t.Cleanup(func() { d.must(e.Close()) })
	d.Dispatcher, d.worker = e.Dispatcher, e.Worker
	return d
}

// in returns the same desk for a subtest, with a dispatcher whose settings it may change.
func (d *desk) in(t *testing.T) *desk {
	return &desk{Dispatcher: new(*d.Dispatcher), t: t, db: d.db, worker: d.worker}
}

func (d *desk) must(err error) {
	d.t.Helper()
	if err != nil {
		d.t.Fatal(err)
	}
}

func (d *desk) exec(sql string) {
	d.t.Helper()
	d.must(d.db.Exec(sql).Error)
}

// wantStored checks how many runs, approvals and jobs there are, and how many stamps have committed.
func (d *desk) wantStored(runs, approvals, jobs, stamps int) {
	d.t.Helper()
	var got struct{ Runs, Approvals, Jobs, Stamps int }
	d.must(d.db.Raw(`SELECT (SELECT count(*) FROM rundesk.runs) AS runs, (SELECT count(*) FROM rundesk.approvals) AS approvals,
		(SELECT count(*) FROM rundesk.river_job WHERE kind = 'rundesk_run') AS jobs, (SELECT sum(stamps) FROM orders) AS stamps`).Scan(&got).Error)
	if got.Runs != runs || got.Approvals != approvals || got.Jobs != jobs || got.Stamps != stamps {
		d.t.Errorf("stored %+v, want {Runs:%d Approvals:%d Jobs:%d Stamps:%d}", got, runs, approvals, jobs, stamps)
	}
}

// call is Ann's submission of an action, to stamp some orders once.
func call(action string, keys ...string) dispatch.Submission {
	return dispatch.Submission{
		Subject: access.Subject{
			ActorID: ann, TenantID: "1", Portal: "desk", Resource: "orders", Policy: "by-tenant", Action: action, Placement: catalog.InBulk,
		},
		Origin: "test", Token: uuid.NewString(), Choice: &dispatch.Choice{Ticked: keys}, Input: times(1),
	}
}

func times(n int) forms.Values { return forms.Values{"times": {strconv.Itoa(n)}} }

func (d *desk) submit(s dispatch.Submission) dispatch.Receipt {
	d.t.Helper()
	receipt, err := d.Submit(d.t.Context(), s)
	d.must(err)
	return receipt
}

func (d *desk) freeze(action string, choice dispatch.Choice) (*runstore.Selection, error) {
	d.t.Helper()
	grant, err := d.Access.Authorize(d.t.Context(), d.db, call(action).Subject)
	d.must(err)
	return d.Freeze(d.t.Context(), grant, choice)
}

// perform has a worker do a queued run, and returns the run as it ends.
func (d *desk) perform(id string) *models.Run {
	d.t.Helper()
	d.worker.Perform(d.t.Context(), runstore.Job{RunID: id})
	run, err := runstore.Get(d.db, id)
	d.must(err)
	return run
}

func decider(id string) dispatch.Decider {
	return dispatch.Decider{Actor: catalog.Actor{ID: id, TenantID: "1"}, Origin: "test"}
}

// wantFault checks that err has a code, and a message with some words in it.
func wantFault(t *testing.T, err error, code fault.Code, words string) {
	t.Helper()
	if !fault.Is(err, code) || !strings.Contains(err.Error(), words) {
		t.Errorf("got %v, want a fault of code %d that says %q", err, code, words)
	}
}
