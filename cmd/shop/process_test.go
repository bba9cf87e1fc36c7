//go:build unix

package main

import (
	"net/http"
	"net/url"
	"os/exec"
	"path"
	"path/filepath"
	"testing"

	"gorm.io/gorm"

	"github.com/rundesk/rundesk/internal/testkit/await"
	"github.com/rundesk/rundesk/internal/testkit/chaos/child"
	"github.com/rundesk/rundesk/internal/testkit/pgtest"
	"github.com/rundesk/rundesk/internal/testkit/slowtest"
	"github.com/rundesk/rundesk/internal/testkit/webtest"
	"github.com/rundesk/rundesk/models"
)

// TestProcess runs the sample as its users do. The cases are subtests so that they share one build, and its removal.
func TestProcess(t *testing.T) {
	slowtest.Skip(t)
	t.Parallel()
	program := filepath.Join(t.TempDir(), "shop")
	// Without debugging information, it links in half the time.
	if output, err := exec.Command("go", "build", "-buildvcs=false", "-ldflags=-s", "-o", program, ".").CombinedOutput(); err != nil {
		t.Fatalf("build the sample: %v\n%s", err, output)
	}
	for _, test := range []struct {
		name string
		run  func(*installation)
	}{
		{"kill -9 in a long run changes every order once", killedLongRunFinishes},
		{"kill -9 in a short run changes every order once", killedShortRunFinishes},
		{"kill -9 in a webhook has it sent again", killedWebhookIsSentAgain},
		{"the first start seeds and the second keeps the data", firstStartSeeds},
		{"web and worker survive a database restart", databaseRestartIsSurvived},
		{"SIGTERM hands the run on at no cost", terminationHandsBack},
		{"SIGTERM before the worker loop is a clean exit", terminationWhileStarting},
		{"a worker outlasts a connection lost as it starts", startIsRetried},
		{"a run whose worker dies every time fails at the limit", attemptLimitEndsRun},
		{"a stall is counted even if the work could start over", stallIsCounted},
		{"user commands manage accounts", userCommandsManageAccounts},
		{"a given database is not seeded", givenDatabaseIsNotSeeded},
		{"an unmigrated database names the migrate command", unmigratedNamesCommand},
		{"check says what to change, and the start only warns", checkNamesMisfits},
		{"each bad setting is named", badSettingsAreNamed},
		{"a failed start names its cause", failedStartNamesCause},
		{"call exits 0 only for what completed", asScript(callExitsZeroOnlyIfCompleted)},
		{"the German file lacks nothing, and another is printed blank", asScript(languagesArePrinted)},
		{"runs lists, shows, cancels and gives bytes", asScript(runsAreManaged)},
		{"runs undo schedules, previews and takes chosen records", asScript(runsAreUndoneInParts)},
		{"an interrupted wait hands its run back", asScript(interruptedWaitHandsBack)},
		{"call names the option that settles an ambiguous file", callNamesSheetOption},
		{"a token is printed alone and is revocable", asScript(tokenIsPrintedAlone)},
	} {
		t.Run(test.name, func(t *testing.T) {
			t.Parallel()
			test.run(&installation{T: t, program: program, settings: []string{
				"RUNDESK_ADDR=127.0.0.1:0", "RUNDESK_DATA_DIR=" + t.TempDir(), "RUNDESK_LEASE=10m",
			}})
		})
	}
}

// installation is the built sample with its settings, of which later ones win.
type installation struct {
	*testing.T
	program  string
	settings []string
	db       *gorm.DB
}

const (
	operator         = "manager@acme.example"
	operatorPassword = "a password for tests"
)

func (in *installation) set(settings ...string) { in.settings = append(in.settings, settings...) }

func (in *installation) use(databaseURL string) {
	in.set("DATABASE_URL=" + databaseURL)
	in.db = pgtest.Open(in.T, databaseURL)
}

// seed also has a trigger note each committed update of an order.
func (in *installation) seed(databaseURL, orders string) {
	in.use(databaseURL)
	in.run(0, "seed", "--orders", orders, "--password", operatorPassword)
	in.exec(`
		CREATE TABLE updates (order_id bigint NOT NULL);
		CREATE FUNCTION note_update() RETURNS trigger LANGUAGE plpgsql
			AS 'BEGIN INSERT INTO updates VALUES (NEW.id); RETURN NULL; END';
		CREATE TRIGGER noted AFTER UPDATE ON orders FOR EACH ROW EXECUTE FUNCTION note_update()`)
}

func (in *installation) start(args ...string) *child.Process {
	process := child.Start(in.T, in.program, in.settings, args...)
	in.Cleanup(process.Kill)
	return process
}

// run runs a command to its end, and returns its output.
func (in *installation) run(wantCode int, args ...string) string {
	in.Helper()
	process := in.start(args...)
	if code := process.ExitCode(in.T); code != wantCode {
		in.Fatalf("shop %q exited with %d, want %d:\n%s", args, code, wantCode, process.Output())
	}
	return process.Output()
}

func (in *installation) address(process *child.Process) string {
	in.Helper()
	return process.WaitForOutput(in.T, `Shop is at (http://127\.0\.0\.1:\d+)\n`)
}

func (in *installation) signIn(process *child.Process) *webtest.Visitor {
	in.Helper()
	return webtest.SignIn(in.T, in.address(process), operator, operatorPassword)
}

// archiveEveryOrder submits the form for all of acme's orders, and returns the run's id.
func archiveEveryOrder(visitor *webtest.Visitor) string {
	form := visitor.Post("/t/acme/orders/actions/archive/select", url.Values{"all": {"1"}}).Follow()
	return path.Base(form.Submit(url.Values{"reason": {"old"}}).Want(http.StatusSeeOther).Location())
}

func (in *installation) exec(statement string) {
	in.Helper()
	if err := in.db.Exec(statement).Error; err != nil {
		in.Fatal(err)
	}
}

func (in *installation) count(query string, arguments ...any) (n int64) {
	in.Helper()
	if err := in.db.Raw(query, arguments...).Scan(&n).Error; err != nil {
		in.Fatal(err)
	}
	return n
}

// hold takes locks until release is called, which stops whoever needs them at a known place.
func (in *installation) hold(statement string) (release func()) {
	in.Helper()
	tx := in.db.Begin()
	release = func() { tx.Rollback() }
	in.Cleanup(release)
	if err := tx.Exec(statement).Error; err != nil {
		in.Fatal(err)
	}
	return release
}

const waitingForLock = "FROM pg_stat_activity WHERE datname = current_database() AND wait_event_type = 'Lock'"

func (in *installation) awaitBlocked(on string) {
	in.Helper()
	await.Until(in.T, "a statement waits for "+on, func() bool {
		return in.count("SELECT count(*) "+waitingForLock+" AND strpos(query, ?) > 0", on) > 0
	})
}

func (in *installation) awaitRun(id, what string, holds func(models.Run) bool) (run models.Run) {
	in.Helper()
	await.Until(in.T, "the run "+what, func() bool {
		run = models.Run{}
		return in.db.Take(&run, "id = ?", id).Error == nil && holds(run)
	})
	return run
}

// awaitEnd gives up only on a run that has stopped moving, however slow the machine.
func (in *installation) awaitEnd(id string) (run models.Run) {
	in.Helper()
	for run.Active() {
		from := run.Position
		run = in.awaitRun(id, "moves or ends", func(now models.Run) bool { return !now.Active() || now.Position >= from+5000 })
	}
	return run
}
