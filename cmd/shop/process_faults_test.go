//go:build unix

package main

import (
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"path"
	"strconv"
	"strings"
	"syscall"

	"github.com/rundesk/rundesk/internal/testkit/await"
	"github.com/rundesk/rundesk/internal/testkit/pgtest"
	"github.com/rundesk/rundesk/internal/testkit/slowtest"
	"github.com/rundesk/rundesk/internal/testkit/webtest"
	"github.com/rundesk/rundesk/models"
)

const ofAcme = "tenant_id = (SELECT id FROM rundesk.tenants WHERE slug = 'acme')"

// archiveUpTo starts archiving all orders, and returns once the run waits for the lock on one of them.
func (in *installation) archiveUpTo(visitor *webtest.Visitor, order int) (runID string, release func()) {
	in.Helper()
	release = in.hold(fmt.Sprintf("SELECT FROM orders WHERE id = %d FOR UPDATE", order))
	runID = archiveEveryOrder(visitor)
	in.awaitBlocked("orders")
	return runID, release
}

func (in *installation) wantArchivedOnce(run models.Run, orders int64) {
	in.Helper()
	disputed := in.count("SELECT count(*) FROM orders WHERE status = 'disputed' AND " + ofAcme)
	want := models.Counts{Total: orders, Succeeded: orders - disputed, Failed: disputed}
	if run.State != models.Completed || run.Counts != want {
		in.Errorf("the run is %s with %+v, want it completed with %+v: %s", run.State, run.Counts, want, run.Error)
	}
	if wrong := in.count(`
		SELECT count(*) FROM orders LEFT JOIN (SELECT order_id AS id, count(*) AS times FROM updates GROUP BY 1) AS updated USING (id)
		WHERE coalesce(times, 0) <> (status <> 'disputed' AND ` + ofAcme + `)::int`); wrong > 0 {
		in.Errorf("%d orders were not updated exactly as often as they should be", wrong)
	}
	if archived := in.count("SELECT count(*) FROM orders WHERE status = 'archived'"); archived != want.Succeeded {
		in.Errorf("%d orders are archived, want %d", archived, want.Succeeded)
	}
}

func killedShortRunFinishes(in *installation) { killedRunFinishes(in, 2_000) }

func killedLongRunFinishes(in *installation) {
	slowtest.Skip(in.T)
	killedRunFinishes(in, 100_000)
}

func killedRunFinishes(in *installation, orders int) {
	in.seed(pgtest.EmptyURL(in.T), strconv.Itoa(orders))
	in.set("RUNDESK_LEASE=3s")
	first := in.start()
	releaseLast := in.hold(fmt.Sprintf("SELECT FROM orders WHERE id = %d FOR UPDATE", orders))
	id, release := in.archiveUpTo(in.signIn(first), orders/2)
	// Killed as it works again, so that a chunk's effects may be anywhere on their way.
	held := in.awaitRun(id, "is under way", func(run models.Run) bool { return run.Settled() > 0 })
	release()
	in.awaitRun(id, "goes on", func(run models.Run) bool { return run.Settled() > held.Settled() })
	first.Kill()
	releaseLast()

	second := in.start()
	run := in.awaitEnd(id)
	in.wantArchivedOnce(run, int64(orders))
	if run.Attempts == 0 {
		in.Error("the kill cost no attempt, so it did not fall within the run")
	}
	in.signIn(second).Get("/t/acme/runs/" + id).Want(http.StatusOK)
}

func terminationHandsBack(in *installation) {
	in.seed(pgtest.EmptyURL(in.T), "500")
	first := in.start()
	id, release := in.archiveUpTo(in.signIn(first), 400)
	for _, unfinished := range []string{
		"",
		"GET /login HTTP/1.1\r\nHost: shop\r\n",
		"POST /login HTTP/1.1\r\nHost: shop\r\nContent-Type: application/x-www-form-urlencoded\r\nContent-Length: 100\r\n\r\nemail=",
	} {
		connection, err := net.Dial("tcp", strings.TrimPrefix(in.address(first), "http://"))
		if err == nil {
			in.Cleanup(func() { _ = connection.Close() })
			_, err = io.WriteString(connection, unfinished)
		}
		if err != nil {
			in.Fatal(err)
		}
	}
	// Connections are accepted in order, so those above are the server's once this is answered.
	webtest.NewVisitor(in.T, in.address(first)).Get("/healthz").Want(http.StatusOK)

	// The work is still stuck, and the lease outlasts the test: only a hand-back can free the run.
	first.Stop(in.T, syscall.SIGTERM)
	if run := in.awaitRun(id, "is read", func(models.Run) bool { return true }); run.State != models.Pending || run.Position == 0 {
		in.Fatalf("after the exit, the run is %s at %d, want it pending part-way", run.State, run.Position)
	}
	in.start("worker")
	release()
	run := in.awaitEnd(id)
	if in.wantArchivedOnce(run, 500); run.Attempts != 0 {
		in.Errorf("the shutdown cost %d attempts", run.Attempts)
	}
}

func terminationWhileStarting(in *installation) {
	in.seed(pgtest.EmptyURL(in.T), "50")
	id := archiveEveryOrder(in.signIn(in.start("web")))
	// Each table stops the start at another place.
	for _, stop := range []struct{ role, table string }{
		{"serve", "shop_versions"}, {"serve", "rundesk.users"}, {"worker", "rundesk.river_queue"},
	} {
		release := in.hold("LOCK " + stop.table)
		process := in.start(stop.role)
		in.awaitBlocked(strings.TrimPrefix(stop.table, "rundesk."))
		process.Stop(in.T, syscall.SIGTERM)
		release()
	}
	if claims := in.count("SELECT lock_version FROM rundesk.runs WHERE id = ?", id); claims != 0 {
		in.Errorf("a process that never finished starting moved the run to version %d", claims)
	}
	in.start("worker")
	run := in.awaitEnd(id)
	if in.wantArchivedOnce(run, 50); run.Attempts != 0 {
		in.Errorf("the shutdowns cost %d attempts", run.Attempts)
	}
}

func startIsRetried(in *installation) {
	in.seed(pgtest.EmptyURL(in.T), "50")
	id := archiveEveryOrder(in.signIn(in.start("web")))
	release := in.hold("LOCK rundesk.river_queue")
	worker := in.start("worker")
	in.awaitBlocked("river_queue")
	in.exec("SELECT pg_terminate_backend(pid, 60000) " + waitingForLock)
	release()
	run := in.awaitRun(id, "ends", func(run models.Run) bool { return !run.Active() || worker.Exited() })
	worker.Stop(in.T, syscall.SIGTERM)
	in.wantArchivedOnce(run, 50)
}

// The sample has no work that kills its process, so the test does that each time the work reaches one order.
func attemptLimitEndsRun(in *installation) {
	in.seed(pgtest.EmptyURL(in.T), "50")
	visitor := in.signIn(in.start("web"))
	in.exec("UPDATE orders SET status = 'open' WHERE id = 1")
	in.hold("SELECT FROM orders WHERE id = 1 FOR UPDATE")
	// Work with no lanes, which cannot go round the order.
	form := visitor.Post("/t/acme/orders/actions/mark-paid/select", url.Values{"all": {"1"}}).Follow()
	id := path.Base(form.Submit(nil).Want(http.StatusSeeOther).Location())
	in.set("RUNDESK_LEASE=1s")
	const defaultLimit = 3
	for lost := 0; lost < defaultLimit; {
		worker := in.start("worker")
		// On a busy machine a live worker can lose so short a lease, which counts just the same.
		run := in.awaitRun(id, "is taken again", func(run models.Run) bool {
			return !run.Active() || run.State == models.Running && run.Attempts >= lost
		})
		worker.Kill()
		lost = run.Attempts + 1
	}
	in.start("worker")
	run := in.awaitEnd(id)
	if run.State != models.Failed || run.Attempts != defaultLimit || run.Position != 0 {
		in.Errorf("the run is %s at %d after %d attempts, want it failed at 0 after %d", run.State, run.Position, run.Attempts, defaultLimit)
	}
	in.wantWords(visitor.Get("/t/acme/runs/"+id).Want(http.StatusOK).Words("body"), "3 attempts in a row", "worker was lost")
}

// Ending the stalled backend makes a live worker begin its chunk again, which must not pass for movement.
func stallIsCounted(in *installation) {
	in.seed(pgtest.EmptyURL(in.T), "50")
	in.exec(`
		CREATE SEQUENCE tries;
		CREATE FUNCTION hang_once() RETURNS trigger LANGUAGE plpgsql
			AS $$ BEGIN PERFORM pg_sleep(600) WHERE nextval('tries') = 1; RETURN NULL; END $$;
		CREATE TRIGGER hung AFTER UPDATE ON orders FOR EACH ROW EXECUTE FUNCTION hang_once()`)
	in.set("RUNDESK_STALL_AFTER=1s", "RUNDESK_MAX_ATTEMPTS=100")
	run := in.awaitEnd(archiveEveryOrder(in.signIn(in.start())))
	in.wantArchivedOnce(run, 50)
	if stalls := in.count("SELECT count(*) FROM rundesk.run_events WHERE kind = 'stalled'"); stalls == 0 || int64(run.Attempts) != stalls {
		in.Errorf("the run has %d stalls and %d attempts, want an attempt for each of at least one", stalls, run.Attempts)
	}
}

func databaseRestartIsSurvived(in *installation) {
	server := pgtest.NewServer(in.T)
	in.seed(server.URL(), "500")
	web, worker := in.start("web"), in.start("worker")
	visitor := in.signIn(web)
	id, _ := in.archiveUpTo(visitor, 400)

	server.Stop()
	for _, page := range []string{"/t/acme/orders", "/t/acme/runs/" + id, "/readyz"} {
		visitor.Get(page).Want(http.StatusServiceUnavailable)
	}
	visitor.Get("/healthz").Want(http.StatusOK)
	server.Start()
	in.use(server.URL())

	await.Until(in.T, "the pages are back, with the same session", func() bool { return visitor.Get("/t/acme/orders").Status == http.StatusOK })
	in.wantArchivedOnce(in.awaitEnd(id), 500)
	// The disputed orders are left, and a new run over them shows that the worker still takes jobs.
	if next := in.awaitEnd(archiveEveryOrder(visitor)); next.State != models.Completed {
		in.Errorf("a run after the restart is %s: %s", next.State, next.Error)
	}
	web.Stop(in.T, syscall.SIGTERM)
	worker.Stop(in.T, syscall.SIGTERM)
}
