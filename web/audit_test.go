package web_test

import (
	"context"
	"encoding/json"
	"errors"
	"path"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/rundesk/rundesk"
	"github.com/rundesk/rundesk/internal/testkit/await"
	"github.com/rundesk/rundesk/models"
)

func wantRefusal(t *testing.T, what string, err error, words string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), words) {
		t.Errorf("%s gave %v, want %q", what, err, words)
	}
}

func (s *site) wantAudit(entries ...string) {
	s.t.Helper()
	equal(s.t, "the audit log", s.texts(`SELECT concat_ws(' ', event, actor_name, origin, action, total, nullif(outcome, ''),
		CASE WHEN approval_id IS NOT NULL THEN 'under approval' END) FROM rundesk.audit_log ORDER BY id`), entries)
}

func TestTheAuditLogSaysWhoDidWhatAndAdminsFilterIt(t *testing.T) {
	t.Parallel()
	s, c, manager := newGatedSite(t)
	s.exec("UPDATE tickets SET status = 'stuck' WHERE id = 9")
	choose(s.signIn("colleague"), "Flag", "1", "2").Submit(nil).Follow()
	c.call("flag", onIDs("3,9")).refused(422)
	approval := c.refund("4").pending()
	run := manager.post(approval+"/approve", "").execution()
	s.exec("UPDATE rundesk.runs SET expires_at = now() WHERE state = 'pending'; DELETE FROM rundesk.river_job")
	s.work()
	c.ended(run, "expired")
	s.wantAudit("run.ended Colleague form flag 2 completed", "call.failed Staff json flag 2 failed",
		"approval.requested Staff json refund 1 under approval", "approval.approved Manager json refund 1 under approval",
		"run.submitted Manager json refund 1 under approval", "run.ended Staff json refund 1 expired under approval")

	admin := s.signIn("admin")
	for query, rows := range map[string]int{
		"": 6, "event=run.ended": 2, "origin=form": 1, "action=tickets.flag&outcome=failed": 1, "within=24h": 6, "q=manager": 2,
		"q=" + path.Base(approval): 4, "q=" + path.Base(run): 2,
	} {
		admin.Get("/admin/audit?"+query).Want(200).Has(rows, "tbody tr")
	}
	admin.Get("/admin/audit?event=odd").Want(400)
	admin.Get("/t/globex/audit").Want(200).Has(0, "tbody tr")
	s.signIn("manager").Get("/t/acme/audit").Want(403).Omits("Audit log")
	for _, statement := range []string{"UPDATE rundesk.audit_log SET detail = ''", "DELETE FROM rundesk.audit_log", "TRUNCATE rundesk.audit_log"} {
		wantRefusal(t, statement, s.db.Exec(statement).Error, "append-only")
	}
}

func TestWhatCannotBeAuditedDoesNotHappen(t *testing.T) {
	t.Parallel()
	s, c, manager := newGatedSite(t)
	approval := c.waive("1", "large").pending()
	s.exec("ALTER TABLE rundesk.audit_log ADD CHECK (false) NOT VALID")
	c.call("flag", onIDs("2")).refused(500)
	c.call("report").refused(500)
	c.refund("3").refused(500)
	manager.post(approval+"/approve", "").refused(500)
	c.get("/v1/approvals").is("approvals.#", "1", "approvals.0.state", "pending")
	s.wantRuns(0)
	s.wantTouched()
}

func TestTheHookIsToldAfterCommitAndAgainAfterAnError(t *testing.T) {
	t.Parallel()
	events := make(chan models.AuditEntry, 20)
	var failed atomic.Bool
	s, c, manager := newGatedSite(t, func(_ *helpDesk, config *rundesk.Config) {
		config.OnEvent = func(_ context.Context, event models.AuditEntry) error {
			if event.Event == models.RunEnded && !failed.Swap(true) {
				return errors.New("not now")
			}
			events <- event
			return nil
		}
	})
	manager.post(c.refund("1").pending()+"/deny", `{"reason":"no"}`).want(200)
	c.call("annotate", onIDs("2"), because("private")).want(200)
	s.work()
	told := map[models.AuditEvent]bool{}
	for !told[models.ApprovalRequested] || !told[models.ApprovalDenied] || !told[models.RunEnded] {
		event := await.Receive(t, "an event", events)
		told[event.Event] = true
		equal(t, "the committed entry", s.texts("SELECT event FROM rundesk.audit_log WHERE id = ?", event.ID), []string{string(event.Event)})
		if encoded, err := json.Marshal(event); err != nil || strings.Contains(string(encoded), "private") {
			t.Errorf("the event holds an input or a result: %s (%v)", encoded, err)
		}
	}
}
