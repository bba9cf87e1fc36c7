package engine

import (
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/rundesk/rundesk/internal/store/runstore"
)

func TestLabelledMetricsStartAtZero(t *testing.T) {
	t.Parallel()
	reply := httptest.NewRecorder()
	measure(&runstore.Store{}, []string{"default", "mail"}).ServeHTTP(reply, httptest.NewRequest(http.MethodGet, "/metrics", nil))
	for _, series := range []string{
		`rundesk_runs_ended_total{origin="form",outcome="failed"}`,
		`rundesk_runs_ended_total{origin="json",outcome="completed_with_errors"}`,
		`rundesk_runs_ended_total{origin="cli",outcome="expired"}`,
		`rundesk_runs_ended_total{origin="go",outcome="cancelled"}`,
		`rundesk_runs_ended_total{origin="go",outcome="completed"}`,
		`rundesk_queue_wait_seconds_count{queue="default"}`,
		`rundesk_queue_wait_seconds_count{queue="mail"}`,
		`rundesk_targets_total{result="succeeded"}`,
		`rundesk_targets_total{result="other"}`,
	} {
		if !strings.Contains(reply.Body.String(), series+" 0\n") {
			t.Errorf("%s is not served as 0", series)
		}
	}
}
