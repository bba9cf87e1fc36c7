package service_test

import (
	"net/http"
	"strings"
	"testing"

	"github.com/rundesk/rundesk/internal/service"
	"github.com/rundesk/rundesk/internal/testkit/await"
)

func TestATrialSurvivesApprovalByEitherRelease(t *testing.T) {
	t.Parallel()
	for _, release := range []string{"this", "the one before"} {
		t.Run(release, func(t *testing.T) {
			t.Parallel()
			w := newWorld(t)
			if release != "this" {
				// It inserts a run without these columns. Triggers fire in the order of their names.
				w.exec(`CREATE FUNCTION forget() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN NEW.try_first = 0; NEW.trial_end = NULL; RETURN NEW; END';
					CREATE TRIGGER a_forget BEFORE INSERT ON rundesk.runs FOR EACH ROW EXECUTE FUNCTION forget()`)
			}
			id := w.submit(w.as("nora"), "refund", "1,3", service.Submission{TryFirst: "1"}).Approval.ID
			w.signIn("mia").Get("/t/acme/approvals/"+id).Says("main", "Tries first", "1 order")
			if shown := w.callJSON(w.token("mia", "acme"), http.MethodGet, "/v1/approvals/"+id, ""); decode[map[string]any](t, shown)["try_first"] != 1.0 {
				t.Errorf("the request is shown as %s", shown.Body)
			}
			runID := *must(must(w.as("mia").Approvals().Get(id))(t).Approve(0))(t).RunID
			var run *service.Run
			await.Until(t, "the run stops", func() bool {
				run = must(w.as("nora").Runs().Get(runID))(t)
				return run.AwaitsGoOn() || !run.Active()
			})
			if run.Succeeded != 1 || run.TryFirst != 1 {
				t.Errorf("it has done %d, of a trial of %d", run.Succeeded, run.TryFirst)
			}
		})
	}
}

func TestACommandStopsWaitingAtTheEndOfATrial(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	out, _, err := w.command("call orders.note --ids 1,3 --try-first 1 --wait --tenant acme --as " + email("nora"))
	if err == nil || !strings.Contains(err.Error(), "paused after its trial") || !strings.Contains(out, `"awaits_go_on": true`) {
		t.Fatalf("it gave %v, and printed %s", err, out)
	}
	id := w.texts("SELECT id FROM rundesk.runs")[0]
	if _, _, err := w.command("runs limit " + id + " fast"); err == nil || !strings.Contains(err.Error(), "whole number") {
		t.Errorf("a limit that is no number gave %v", err)
	}
	_, _, err = w.command("runs go-on " + id)
	check(t, err)
	if run := must(w.as("nora").Runs().Get(w.awaitEnd(id)))(t); run.Succeeded != 2 {
		t.Errorf("it has done %d", run.Succeeded)
	}
}
