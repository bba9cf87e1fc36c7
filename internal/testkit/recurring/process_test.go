package recurring_test

import (
	"fmt"
	"os"
	"os/exec"
	"strconv"
	"strings"
	"testing"

	"github.com/rundesk/rundesk/internal/testkit/await"
	"github.com/rundesk/rundesk/internal/testkit/slowtest"
)

// stopsSQL has a statement wait at a named step for as long as the test holds that step's lock.
const stopsSQL = `
	CREATE FUNCTION stop_at() RETURNS trigger LANGUAGE plpgsql AS $$
	BEGIN
		PERFORM pg_advisory_xact_lock_shared(hashtext(TG_NAME));
		RETURN NEW;
	END $$;
	CREATE TRIGGER claiming BEFORE UPDATE ON rundesk.schedules FOR EACH ROW WHEN (NEW.tries > OLD.tries) EXECUTE FUNCTION stop_at();
	CREATE TRIGGER selecting BEFORE INSERT ON rundesk.selections FOR EACH ROW EXECUTE FUNCTION stop_at();
	CREATE TRIGGER storing BEFORE INSERT ON rundesk.runs FOR EACH ROW EXECUTE FUNCTION stop_at();
	CREATE TRIGGER recording BEFORE INSERT ON rundesk.schedule_occurrences FOR EACH ROW EXECUTE FUNCTION stop_at();
	CREATE TRIGGER advancing BEFORE UPDATE ON rundesk.schedules FOR EACH ROW WHEN (NEW.next_at > OLD.next_at) EXECUTE FUNCTION stop_at();
	CREATE CONSTRAINT TRIGGER committing AFTER INSERT ON rundesk.schedule_occurrences INITIALLY DEFERRED FOR EACH ROW EXECUTE FUNCTION stop_at()`

// startWorker starts a process whose connections have a name, and returns what kills it.
func (w *world) startWorker(name string) (kill func()) {
	w.t.Helper()
	cmd := exec.Command(os.Args[0], "worker")
	cmd.Env = append(os.Environ(), workerVariable+"=1", "DATABASE_URL="+w.databaseURL, "PGAPPNAME="+name, "RUNDESK_LOG_LEVEL=warn", "RUNDESK_LEASE=2s")
	cmd.Stderr = w.t.Output()
	w.check(cmd.Start())
	kill = func() {
		_ = cmd.Process.Kill()
		_ = cmd.Wait()
	}
	w.t.Cleanup(kill)
	return kill
}

func TestAWorkerThatIsKilledAtAnyStepLeavesOneRunForTheOccurrence(t *testing.T) {
	slowtest.Skip(t)
	w := newWorld(t)
	w.repeat("Mark")
	w.exec(stopsSQL)
	workers := map[string]func(){}
	addWorker := func() {
		name := "worker" + strconv.Itoa(len(workers))
		workers[name] = w.startWorker(name)
	}
	addWorker()
	addWorker()
	for i, step := range strings.Fields("claiming selecting storing recording advancing committing") {
		addWorker()
		holder := w.db.Begin()
		w.check(holder.Exec("SELECT pg_advisory_xact_lock(hashtext(?))", step).Error)
		w.fallDue()
		var stopped []string
		await.Until(t, "a worker is "+step, func() bool {
			stopped = w.texts("SELECT application_name FROM pg_stat_activity WHERE datname = current_database() AND wait_event = 'advisory'")
			return len(stopped) > 0
		})
		workers[stopped[0]]()
		w.check(holder.Rollback().Error)
		// This spares the test the wait before the next try.
		w.exec("UPDATE rundesk.schedules SET tried_at = tried_at - interval '3 seconds' WHERE tried_at IS NOT NULL")

		w.until("the occurrence has run after a kill while "+step, fmt.Sprintf("SELECT count(*) > %d FROM rundesk.runs WHERE state = 'completed'", i))
		count := strconv.Itoa(i + 1)
		w.expect(runCount, count)
		w.expect("SELECT count(*) FROM rundesk.schedule_occurrences", count)
		w.expect(isPlanned, "true")
	}
	w.expect(marks, "a++++++", "b++++++")
}
