package web_test

import (
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"

	"github.com/rundesk/rundesk/internal/testkit/await"
)

func (s *site) runsCounted() (lines []string) {
	reply := httptest.NewRecorder()
	s.app.Metrics().ServeHTTP(reply, httptest.NewRequest(http.MethodGet, "/metrics", nil))
	for line := range strings.Lines(reply.Body.String()) {
		if counted, ok := strings.CutPrefix(strings.TrimSpace(line), "rundesk_runs_ended_total"); ok && !strings.HasSuffix(counted, " 0") {
			lines = append(lines, counted)
		}
	}
	return lines
}

func TestEveryEndingIsCountedOnceItHasCommitted(t *testing.T) {
	t.Parallel()
	s, requester, manager := newGatedSite(t)
	staff := s.signIn("staff")
	staff.Get("/metrics").Want(404)

	refused := startClosing(staff, "1")
	s.exec(`CREATE FUNCTION refuse() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN RAISE 'no'; END $$`)
	s.exec("CREATE CONSTRAINT TRIGGER refuse AFTER INSERT ON rundesk.audit_log INITIALLY DEFERRED FOR EACH ROW EXECUTE FUNCTION refuse()")
	refused.Confirm("Cancel…").Want(500)
	equal(t, "runs counted after a failed commit", s.runsCounted(), nil)
	s.exec("DROP TRIGGER refuse ON rundesk.audit_log")

	refused.Confirm("Cancel…").Want(303)
	startClosing(staff, "1")
	s.exec("UPDATE rundesk.runs SET expires_at = now() WHERE state = 'pending'")
	manager.post(requester.refund("2").pending()+"/approve", "").want(202)
	s.work()
	want := []string{`{origin="form",outcome="cancelled"} 1`, `{origin="form",outcome="expired"} 1`, `{origin="json",outcome="completed"} 1`}
	await.Until(t, "each ending is counted", func() bool { return slices.Equal(s.runsCounted(), want) })
}
