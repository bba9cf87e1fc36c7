//go:build unix

package release_test

import (
	"encoding/json"
	"net/http"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"gorm.io/gorm"

	"github.com/rundesk/rundesk/internal/testkit/await"
	"github.com/rundesk/rundesk/internal/testkit/chaos/child"
	"github.com/rundesk/rundesk/internal/testkit/pgtest"
	"github.com/rundesk/rundesk/internal/testkit/webtest"
)

// releasedCommit is the release whose processes run beside this code's during a deploy.
const releasedCommit = "66ef996"

// deploy is the sample half-way through a deploy: migrated by this code, with the release before still serving and working.
type deploy struct {
	shell
	db      *gorm.DB
	program string
	// released is the program of the release before, and old its process.
	released string
	old      *child.Process
	address  string
}

// withReleasedSource returns a shell on an empty database, in a folder whose "source" is the release before.
func withReleasedSource(t *testing.T) (s shell, database string) {
	if !*install {
		t.Skip("needs -install")
	}
	if exec.Command("git", "cat-file", "-e", releasedCommit+"^{commit}").Run() != nil {
		t.Skip("needs the git history, with the commit " + releasedCommit)
	}
	database = pgtest.EmptyURL(t)
	s = shell{t, t.TempDir(), []string{"DATABASE_URL=" + database, "GOWORK=off"}}
	s.in("../..").run("git", "archive", "--prefix=source/", "-o", filepath.Join(s.dir, "source.tar"), releasedCommit)
	s.run("tar", "-xf", "source.tar")
	return s, database
}

// buildReleased builds the sample of the release before, on its own library.
func buildReleased(s shell) (program string) {
	program = filepath.Join(s.dir, "released")
	// With -trimpath, the build cache serves the next run of this test.
	s.in(filepath.Join(s.dir, "source")).run("go", "build", "-trimpath", "-o", program, "./cmd/shop")
	return program
}

func halfDeployed(t *testing.T) *deploy {
	s, database := withReleasedSource(t)
	released, current := buildReleased(s), filepath.Join(s.dir, "current")
	s.in("../..").run("go", "build", "-o", current, "./cmd/shop")

	s.run(released, "seed", "--orders", "10", "--password", password)
	d := &deploy{shell: s, db: pgtest.Open(t, database), program: current, released: released}
	d.old, d.address = s.serve(released)
	s.run(current, "migrate")
	return d
}

// serve starts a sample's pages and worker, for the rest of the test.
func (s shell) serve(program string) (process *child.Process, address string) {
	s.Helper()
	process = child.Start(s.T, program, append(s.env, "RUNDESK_ADDR=127.0.0.1:0"), "serve")
	s.Cleanup(process.Kill)
	return process, process.WaitForOutput(s.T, `Shop is at (http://127\.0\.0\.1:\d+)\n`)
}

func (d *deploy) exec(statement string) {
	d.Helper()
	if err := d.db.Exec(statement).Error; err != nil {
		d.Fatal(err)
	}
}

func (d *deploy) holds(condition string, args ...any) (yes bool) {
	d.Helper()
	if err := d.db.Raw("SELECT ("+condition+") IS TRUE", args...).Scan(&yes).Error; err != nil {
		d.Fatal(err)
	}
	return yes
}

func (d *deploy) want(condition string, args ...any) {
	d.Helper()
	if !d.holds(condition, args...) {
		d.Fatalf("not so: %s", condition)
	}
}

// ask runs a command of this code's as the manager, and returns the id of the run that it made.
func (d *deploy) ask(line string) string {
	d.Helper()
	return d.executionOf(d.run(d.program, strings.Fields(line+" --as manager@acme.example --tenant acme")...))
}

// executionOf reads a reply, which may come after lines of a log.
func (d *deploy) executionOf(output string) string {
	d.Helper()
	var reply struct {
		ID string `json:"execution_id"`
	}
	_, fields, _ := strings.Cut(output, "{")
	if err := json.NewDecoder(strings.NewReader("{" + fields)).Decode(&reply); err != nil {
		d.Fatalf("%v: %s", err, output)
	}
	return reply.ID
}

// oldPost asks the released process for something over JSON.
func (d *deploy) oldPost(user, path string) *webtest.Page {
	d.Helper()
	return d.post(d.address, user, path)
}

func (d *deploy) post(address, user, path string) *webtest.Page {
	d.Helper()
	token := strings.Fields(d.run(d.program, "token", "create", user+"@acme.example", "--tenant", "acme"))
	header := http.Header{"Authorization": {"Bearer " + token[len(token)-1]}, "Content-Type": {"application/json"}}
	return webtest.NewVisitor(d.T, address).Do(http.MethodPost, path, header, strings.NewReader("{}"))
}

// leftToUs waits for the released worker to have passed a run over, and then has a worker of this code's perform it.
func (d *deploy) leftToUs(id string) {
	d.Helper()
	await.Until(d.T, "the released worker has met the run", func() bool {
		return d.holds("SELECT waiting_for <> '' OR state <> 'pending' FROM rundesk.runs WHERE id = ?", id)
	})
	d.want("SELECT started_at IS NULL AND waiting_for LIKE 'No worker so far knows%' FROM rundesk.runs WHERE id = ?", id)
	worker := child.Start(d.T, d.program, d.env, "worker")
	d.Cleanup(worker.Kill)
	d.awaitCompleted(id)
	worker.Stop(d.T, syscall.SIGTERM)
}

func (d *deploy) awaitCompleted(id string) {
	d.Helper()
	await.Until(d.T, "the run ends", func() bool { return d.holds("SELECT finished_at IS NOT NULL FROM rundesk.runs WHERE id = ?", id) })
	d.want("SELECT state = 'completed' FROM rundesk.runs WHERE id = ?", id)
}

func TestTheReleaseBeforeLeavesAloneWhatItWouldGetWrong(t *testing.T) {
	d := halfDeployed(t)
	const executions = "/v1/executions/"

	t.Log("a journaled run")
	d.exec("UPDATE orders SET status = 'paid'; ALTER TABLE orders ADD CONSTRAINT spared CHECK (id <> 2 OR status <> 'refunded')")
	refund := d.ask("call orders.refund --ids 1,2 --input reason=broken")
	d.leftToUs(refund)
	d.want("SELECT kind = 'per_record+journal' AND succeeded = 1 AND changed = 1 FROM rundesk.runs WHERE id = ?", refund)
	d.exec("ALTER TABLE orders DROP CONSTRAINT spared")
	d.oldPost("manager", executions+refund+"/retry").Want(http.StatusInternalServerError)
	d.old.WaitForOutput(t, "(this release of Rundesk does not know)")
	d.oldPost("manager", executions+refund+"/undo").Want(http.StatusConflict)
	// As staff's run, whose retry would be a request for approval.
	d.exec("UPDATE rundesk.runs SET initiator_id = (SELECT id FROM rundesk.users WHERE email = 'staff@acme.example')")
	d.oldPost("staff", executions+refund+"/retry").Want(http.StatusInternalServerError)
	d.exec("UPDATE rundesk.runs SET initiator_id = (SELECT id FROM rundesk.users WHERE email = 'manager@acme.example')")
	d.want("(SELECT count(*) FROM rundesk.runs) = 1 AND NOT EXISTS (SELECT FROM rundesk.approvals)")
	d.leftToUs(d.ask("runs undo " + refund))
	d.want("SELECT bool_and(status = 'paid') FROM orders")

	t.Log("an Edit, which it still performs and retries, and whose undo takes the retry too")
	d.exec("UPDATE products SET price = 100, sku = 'S' || id, tenant_id = (SELECT id FROM rundesk.tenants WHERE slug = 'acme'); ALTER TABLE products ADD CONSTRAINT spared CHECK (id <> 2 OR price = 100)")
	reprice := d.ask("call products.reprice --ids 1,2 --input percent=10")
	d.awaitCompleted(reprice)
	d.exec("ALTER TABLE products DROP CONSTRAINT spared")
	retry := d.executionOf(string(d.oldPost("manager", executions+reprice+"/retry").Want(http.StatusAccepted).Body))
	d.awaitCompleted(retry)
	d.want("SELECT count(*) = 2 FROM products WHERE price = 110")
	d.leftToUs(d.ask("runs undo " + reprice))
	d.want("SELECT bool_and(price = 100) FROM products")
	d.oldPost("manager", executions+retry+"/undo").Want(http.StatusInternalServerError)
	d.old.WaitForOutput(t, "(undone together with others)")
}

func TestTheReleaseBeforeDoesNotRunPastATrial(t *testing.T) {
	d := halfDeployed(t)
	d.exec("UPDATE products SET price = 100, sku = 'S' || id, tenant_id = (SELECT id FROM rundesk.tenants WHERE slug = 'acme')")
	id := d.ask("call products.reprice --ids 1,2,3 --input percent=10 --try-first 1")
	d.old.WaitForOutput(t, "(left for a newer worker)")
	d.want("SELECT started_at IS NULL FROM rundesk.runs")

	worker := child.Start(t, d.program, d.env, "worker")
	t.Cleanup(worker.Kill)
	pausedAgain := func(times int) {
		await.Until(t, "the run pauses", func() bool {
			return d.holds("SELECT count(*) = ? FROM rundesk.run_events WHERE kind = 'paused'", times)
		})
		d.want("SELECT count(*) = 1 FROM products WHERE price = 110")
	}
	pausedAgain(1)
	d.oldPost("manager", "/v1/executions/"+id+"/resume").Want(http.StatusOK)
	pausedAgain(2)
	worker.Stop(t, syscall.SIGTERM)

	d.run(d.program, "runs", "go-on", id)
	d.awaitCompleted(id)
	d.want("SELECT count(*) = 3 FROM products WHERE price = 110")
}

func TestTheReleaseBeforeOnlyControlsARunInLanes(t *testing.T) {
	d := halfDeployed(t)
	const executions = "/v1/executions/"
	// The trigger counts committed writes. It holds up any order that is listed in held, and fails any in spared.
	d.exec(`UPDATE orders SET status = 'paid', tenant_id = (SELECT id FROM rundesk.tenants WHERE slug = 'acme');
		CREATE TABLE written (id bigint); CREATE TABLE held (id bigint); CREATE TABLE spared (id bigint);
		CREATE FUNCTION note_write() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN
			WHILE NEW.id IN (TABLE held) LOOP PERFORM pg_sleep(0.05); END LOOP;
			IF NEW.id IN (TABLE spared) THEN RAISE 'spared'; END IF;
			INSERT INTO written VALUES (NEW.id);
			RETURN NEW;
		END $$;
		CREATE TRIGGER note_write BEFORE UPDATE ON orders FOR EACH ROW WHEN (NEW.status = 'archived') EXECUTE FUNCTION note_write()`)
	const archive = "call orders.archive --all --input reason=old"
	const writtenOnce = "ARRAY(SELECT id FROM written ORDER BY id) = ARRAY(SELECT id FROM orders ORDER BY id)"
	reset := func() { d.exec("UPDATE orders SET status = 'paid'; DELETE FROM written") }
	until := func(id, condition string) {
		await.Until(t, condition, func() bool { return d.holds("SELECT "+condition+" FROM rundesk.runs WHERE id = ?", id) })
	}
	startWorker := func() *child.Process {
		worker := child.Start(t, d.program, d.env, "worker")
		t.Cleanup(worker.Kill)
		return worker
	}

	for _, call := range []string{archive, "call orders.close --all"} {
		t.Log("it neither performs nor retries:", call)
		d.exec("INSERT INTO spared VALUES (2)")
		id := d.ask(call)
		d.leftToUs(id)
		d.want("SELECT kind LIKE '%+lanes' AND succeeded = total - 1 AND failed = 1 FROM rundesk.runs WHERE id = ?", id)
		d.exec("DELETE FROM spared")
		if reply := d.oldPost("manager", executions+id+"/retry"); reply.Status < http.StatusBadRequest {
			t.Errorf("its retry gave %d", reply.Status)
		}
		d.want("NOT EXISTS (SELECT FROM rundesk.runs WHERE retry_of = ?)", id)
		reset()
	}

	// One lane is held in its range, and another has done the targets after that.
	halfDone := func() (id string, worker *child.Process) {
		d.exec("INSERT INTO held VALUES (1)")
		id, worker = d.ask(archive), startWorker()
		until(id, "position = total AND succeeded > 0")
		return id, worker
	}
	const countsAreTrue = "succeeded = (SELECT count(*) FROM written) AND succeeded < total"

	t.Log("it reaps, pauses and resumes")
	id, worker := halfDone()
	worker.Kill()
	d.exec("UPDATE rundesk.runs SET lease_until = now() WHERE state = 'running'")
	until(id, "state = 'pending' AND attempts = 1")
	d.exec("DELETE FROM held")
	d.oldPost("manager", executions+id+"/pause").Want(http.StatusOK)
	until(id, "state = 'paused' AND "+countsAreTrue)
	d.oldPost("manager", executions+id+"/resume").Want(http.StatusOK)
	worker = startWorker()
	d.awaitCompleted(id)
	worker.Stop(t, syscall.SIGTERM)
	d.want(writtenOnce)
	reset()

	t.Log("it cancels")
	id, _ = halfDone()
	d.oldPost("manager", executions+id+"/cancel").Want(http.StatusOK)
	until(id, "state = 'cancelled' AND "+countsAreTrue)
	d.exec("DELETE FROM held")
	_, address := d.serve(d.program)
	retry := d.post(address, "manager", executions+id+"/retry").Want(http.StatusAccepted)
	d.awaitCompleted(d.executionOf(string(retry.Body)))
	d.want(writtenOnce)
}
