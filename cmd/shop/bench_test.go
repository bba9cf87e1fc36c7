//go:build unix

package main

import (
	"flag"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"os"
	"path"
	"regexp"
	"slices"
	"strconv"
	"syscall"
	"testing"
	"time"

	"gorm.io/gorm"

	"github.com/rundesk/rundesk"
	"github.com/rundesk/rundesk/internal/testkit/chaos/child"
	"github.com/rundesk/rundesk/internal/testkit/pgtest"
	"github.com/rundesk/rundesk/internal/testkit/webtest"
	"github.com/rundesk/rundesk/models"
)

// The benchmarks run the shop as real processes, on a PostgreSQL of their own with fsync on.
// They print figures and judge none, but fail if any way leaves a row unchanged or changes it twice.

var rounds = flag.Int("rounds", 3, "how often the benchmarks take each long measurement")

const (
	benchPassword = "benchmark-password"
	acmeOrders    = "/t/acme/orders"
)

// rig is a seeded shop with its web process, and no worker until one is asked for.
type rig struct {
	b      *testing.B
	orders int
	url    string
	app    *rundesk.App
	db     *gorm.DB
	web    benchProcess
	staff  *webtest.Visitor
	// processURL is the database's for the processes that are started from now on.
	processURL string
	// began is when the latest way began.
	began time.Time
}

func newRig(b *testing.B, orders int) *rig {
	server := pgtest.NewServer(b)
	r := &rig{b: b, orders: orders, url: server.URL(), processURL: server.URL()}
	if *profiles != "" {
		r.trackStatements(server)
	}
	settings := config()
	settings.DatabaseURL = r.url
	app, err := rundesk.New(b.Context(), settings)
	r.must(err)
	b.Cleanup(func() { r.must(app.Close()) })
	r.app, r.db = app, app.DB()
	r.must(app.Migrate(b.Context()))
	r.must(seed(b.Context(), app, orders, benchPassword, io.Discard))
	// A vacuum that starts by itself would fall on whichever way was being timed.
	r.exec("ALTER TABLE orders SET (autovacuum_enabled = false)", "VACUUM ANALYZE", "CHECKPOINT")
	r.web = r.start(fmt.Sprint("web-", orders), "web")
	b.Cleanup(func() { r.web.stop() })
	r.staff = webtest.SignIn(b, r.web.WaitForOutput(b, `is at (\S+)\n`), "staff@acme.example", benchPassword)
	b.ReportMetric(0, "ns/op")
	return r
}

func (r *rig) must(err error) {
	r.b.Helper()
	if err != nil {
		r.b.Fatal(err)
	}
}

func (r *rig) exec(statements ...string) {
	r.b.Helper()
	for _, statement := range statements {
		r.must(r.db.Exec(statement).Error)
	}
}

func (r *rig) number(query string, args ...any) (n float64) {
	r.b.Helper()
	r.must(r.db.Raw(query, args...).Scan(&n).Error)
	return n
}

type benchProcess struct {
	*child.Process
	b *testing.B
}

func (r *rig) start(name, role string) benchProcess {
	program, err := os.Executable()
	r.must(err)
	profile := r.profilePath(name, ".pprof")
	p := child.Start(r.b, program, []string{"DATABASE_URL=" + r.processURL, "RUNDESK_ADDR=127.0.0.1:0", benchVariable + "=1", profileVariable + "=" + profile}, role)
	r.b.Cleanup(p.Kill)
	return benchProcess{p, r.b}
}

func (r *rig) worker(name string) benchProcess {
	p := r.start(name, "worker")
	p.WaitForOutput(r.b, "is working on runs")
	return p
}

// peak returns the most memory that the process has held, in MB, or 0 where the system does not say.
func (p benchProcess) peak() float64 {
	var kB float64
	status, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", p.PID()))
	if found := regexp.MustCompile(`VmHWM:\s*(\d+) kB`).FindSubmatch(status); found != nil {
		kB, _ = strconv.ParseFloat(string(found[1]), 64)
	}
	return kB / 1024
}

// stop returns the process's peak.
func (p benchProcess) stop() float64 {
	peak := p.peak()
	if *profiles != "" {
		p.Signal(p.b, syscall.SIGUSR1)
		p.WaitForOutput(p.b, "the profile is written")
	}
	p.Stop(p.b, syscall.SIGTERM)
	return peak
}

// open chooses an action on the index, and returns the address of its form.
func (r *rig) open(action string, choice url.Values) string {
	return r.staff.Post(acmeOrders+"/actions/"+action+"/select", choice).Want(http.StatusSeeOther).Location()
}

var allMatching = url.Values{"all": {"1"}}

func (r *rig) submit(form string, input url.Values) (runID string) {
	return path.Base(r.staff.Post(form, input).Want(http.StatusSeeOther).Location())
}

// until looks seldom, so that looking costs the work nothing. Times are then read from the database.
func (r *rig) until(query string, args ...any) {
	for deadline := time.Now().Add(20 * time.Minute); r.number(query, args...) == 0; time.Sleep(100 * time.Millisecond) {
		if time.Now().After(deadline) {
			r.b.Fatalf("gave up waiting for %s", query)
		}
	}
}

func (r *rig) ended(runID string) (run models.Run) {
	r.until("SELECT count(*) FROM rundesk.runs WHERE id = ? AND finished_at IS NOT NULL", runID)
	if r.must(r.db.Take(&run, "id = ?", runID).Error); run.State != models.Completed {
		r.b.Fatalf("the run is %s: %s %s", run.State, run.Error, run.ErrorDetail)
	}
	return run
}

// reset gives each way the same table: no dead rows, and nothing waiting to be flushed.
func (r *rig) reset() {
	r.exec("UPDATE orders SET status = 'open', note = '' WHERE status <> 'open' OR note <> ''", "VACUUM FULL orders", "VACUUM ANALYZE orders", "CHECKPOINT")
}

// wantChangedOnce checks that every order has had the change once, but for those whose id is divisible by spared.
func (r *rig) wantChangedOnce(way string, spared int) {
	wrong := r.number(`SELECT count(*) FROM orders WHERE (status, note) <>
		CASE WHEN `+ofAcme+` AND id % ?::bigint <> 0 THEN ('archived'::text, ?::text) ELSE ('open'::text, ''::text) END`, spared, mark)
	if wrong > 0 {
		r.b.Fatalf("%s left %.0f orders wrong", way, wrong)
	}
}

func quantile(values []time.Duration, q float64) time.Duration {
	return slices.Sorted(slices.Values(values))[int(q*float64(len(values)))]
}

func median(values []time.Duration) time.Duration { return quantile(values, 0.5) }

func ms(d time.Duration) float64 { return d.Seconds() * 1000 }

func report(what, format string, args ...any) {
	fmt.Printf("%-58s %s\n", what, fmt.Sprintf(format, args...))
}
