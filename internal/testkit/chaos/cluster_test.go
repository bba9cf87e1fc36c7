//go:build unix

package chaos

import (
	"context"
	"fmt"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"gorm.io/gorm"

	"github.com/rundesk/rundesk"
	"github.com/rundesk/rundesk/internal/testkit/await"
	"github.com/rundesk/rundesk/internal/testkit/chaos/child"
	"github.com/rundesk/rundesk/internal/testkit/pgtest"
	"github.com/rundesk/rundesk/internal/testkit/webtest"
)

const (
	workers = 3
	slots   = 3
	// items is small enough for runs to meet on the same records now and then.
	items = 20_000

	email, password = "admin@example.com", "a password for tests"
	rolePassword    = "test"
)

var settings = []string{
	"RUNDESK_ADDR=127.0.0.1:0", fmt.Sprint("RUNDESK_WORKERS=", slots), "RUNDESK_LEASE=2s", "RUNDESK_STALL_AFTER=4s",
	// No run may be excused by the attempt limit: each must end as its input says.
	"RUNDESK_MAX_ATTEMPTS=1000",
	"GORACE=atexit_sleep_ms=0",
}

// cluster is a PostgreSQL, a web process and the workers.
type cluster struct {
	server      *pgtest.Server
	db          *gorm.DB
	receiver    *receiver
	receiverURL string
	nodes       []*node
	browser     *http.Client
	webURL      atomic.Pointer[string]

	// serverUp is held by a restart, and shared by what needs the database throughout, such as a process that is starting.
	serverUp sync.RWMutex
	// lastKinds has the kinds of work that are still needed, once there have been enough faults in all.
	lastKinds atomic.Pointer[[]*kind]
	// freezeSlots limits the faults that stall a worker, so that one is always left to run the reaper.
	freezeSlots chan struct{}

	jobs        jobList
	faultCounts faultCounts
}

// node is the web process or one worker, with the proxy that it connects through. A fault may replace its process.
type node struct {
	*cluster
	name, role string
	proxy      *proxy
	process    *child.Process
	// label is the present process's application_name.
	label     string
	processes []*child.Process
}

func newCluster(t *testing.T) *cluster {
	c := &cluster{
		server: pgtest.NewServer(t), freezeSlots: make(chan struct{}, workers-1),
		receiver: &receiver{calls: map[string]map[int64][]string{}, deferredKeys: map[string]bool{}},
	}
	c.db = pgtest.Open(t, c.server.URL())
	c.prepareDatabase(t)
	receiverServer := httptest.NewServer(c.receiver)
	t.Cleanup(receiverServer.Close)
	c.receiverURL = receiverServer.URL

	c.addNode(t, "web", "web")
	for i := range workers {
		c.addNode(t, fmt.Sprint("worker-", i+1), "worker")
	}
	c.browser = webtest.SignIn(t, *c.webURL.Load(), email, password).Client
	return c
}

func (c *cluster) prepareDatabase(t *testing.T) {
	config := application()
	config.DatabaseURL = c.server.URL()
	app, err := rundesk.New(t.Context(), config)
	must(t, err)
	defer app.Close()
	must(t, c.db.Exec(`CREATE TABLE items (id bigint PRIMARY KEY, job text NOT NULL DEFAULT '');
		CREATE TABLE updates (job text NOT NULL, item bigint NOT NULL); CREATE INDEX ON updates (job);`+journaledTables).Error)
	must(t, app.Migrate(t.Context()))
	must(t, app.SaveUser(t.Context(), rundesk.User{Email: email, Name: "Admin", Password: password, Admin: true}))
	must(t, c.db.Exec(recordingTriggers+recordingDeletes).Error)
	must(t, c.db.Exec("INSERT INTO items (id) SELECT generate_series(1, ?::int)", items).Error)
}

func (c *cluster) addNode(t *testing.T, name, role string) {
	address := parse(t, c.server.URL()).Query()
	socket := filepath.Join(address.Get("host"), ".s.PGSQL."+address.Get("port"))
	// A role of its own can be denied connections alone. Its defaults must have no effect.
	must(t, c.db.Exec(fmt.Sprintf(`CREATE ROLE %[1]q LOGIN PASSWORD '%[2]s' IN ROLE pg_read_all_data, pg_write_all_data, pg_signal_backend;
		ALTER ROLE %[1]q SET lock_timeout = '500ms'; ALTER ROLE %[1]q SET default_transaction_isolation = serializable`, name, rolePassword)).Error)
	n := &node{cluster: c, name: name, role: role, proxy: newProxy(t, socket)}
	t.Cleanup(func() {
		for i, process := range n.processes {
			process.Kill()
			if output := process.Output(); strings.Contains(output, "DATA RACE") || strings.Contains(output, "panic") {
				t.Errorf("%s.%d wrote:\n%s", name, i, output)
			}
		}
	})
	n.start(t)
	c.nodes = append(c.nodes, n)
}

func (n *node) start(t *testing.T) {
	n.serverUp.RLock()
	defer n.serverUp.RUnlock()
	n.label = fmt.Sprint(n.name, ".", len(n.processes))
	database := parse(t, n.server.URL())
	database.User = url.UserPassword(n.name, rolePassword)
	database.Host, database.RawQuery = n.proxy.Addr().String(), "sslmode=disable&application_name="+n.label
	program, err := os.Executable()
	must(t, err)
	n.process = child.Start(t, program,
		append([]string{"DATABASE_URL=" + database.String(), receiverVariable + "=" + n.receiverURL}, settings...), n.role)
	n.processes = append(n.processes, n.process)
	if n.role == "web" {
		n.webURL.Store(new(n.process.WaitForOutput(t, `is at (\S+)\n`)))
	} else {
		n.process.WaitForOutput(t, "is working on runs")
	}
}

// queryValue reads one answer from the database, whenever that is up.
func queryValue[T any](t *testing.T, c *cluster, query string, arguments ...any) (answer T) {
	t.Helper()
	var err error
	await.Until(t, "the database answers "+query, func() bool {
		err = c.db.Raw(query, arguments...).Scan(&answer).Error
		return err == nil || isInvalidSQL(err)
	})
	must(t, err)
	return answer
}

func isInvalidSQL(err error) bool { return strings.Contains(err.Error(), "SQLSTATE 42") }

// sleepUpTo sleeps for a random time, and reports whether the test goes on. Nothing that is checked depends on how long.
func sleepUpTo(ctx context.Context, random *rand.Rand, upTo time.Duration) bool {
	select {
	case <-ctx.Done():
	case <-time.After(time.Duration(random.Int64N(int64(upTo)))):
	}
	return ctx.Err() == nil
}

func parse(t *testing.T, address string) *url.URL {
	parsed, err := url.Parse(address)
	must(t, err)
	return parsed
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
