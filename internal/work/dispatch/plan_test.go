package dispatch_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/rundesk/rundesk/internal/store/runstore"
	"github.com/rundesk/rundesk/internal/text/fault"
	"github.com/rundesk/rundesk/internal/work/dispatch"
	"github.com/rundesk/rundesk/models"
)

func TestTheExecutionDecidesWhereWorkRuns(t *testing.T) {
	t.Parallel()
	shared := newDesk(t, nil)
	for _, c := range []struct {
		action    string
		execution models.Execution
		asyncOff  bool
		want      models.Mode
	}{
		{"now", "", false, models.InRequest},
		{"now", models.Sync, false, models.InRequest},
		{"now", models.Async, false, models.OnWorker},
		{"now", models.Hybrid, false, models.OnWorker},
		{"now", "", true, models.InRequest},
		{"now", models.Hybrid, true, models.InRequest},
		{"later", "", false, models.OnWorker},
		{"later", models.Hybrid, false, models.OnWorker},
	} {
		t.Run(fmt.Sprint(c), func(t *testing.T) {
			d, s := shared.in(t), call(c.action, "1")
			d.DisableAsync, s.Execution = c.asyncOff, c.execution
			run := d.submit(s).Run
			if run.Mode != c.want || run.Active() != (c.want == models.OnWorker) {
				t.Errorf("the run is %s and %s, want %s", run.Mode, run.State, c.want)
			}
		})
	}
}

func TestAPlanThatCannotBeKeptIsRefused(t *testing.T) {
	t.Parallel()
	shared := newDesk(t, nil)
	inAnHour := time.Now().UTC().Add(time.Hour).Format("2006-01-02T15:04")
	type submission = dispatch.Submission
	for _, c := range []struct {
		name, action  string
		asyncOff      bool
		tenantCeiling time.Duration
		asked         submission
		code          fault.Code
		says          string
	}{
		{name: "unknown execution", action: "now", asked: submission{Execution: "soon"}, code: fault.BadRequest, says: `and is "soon"`},
		{name: "background work in sync", action: "later", asked: submission{Execution: models.Sync}, code: fault.BadRequest, says: "cannot be sync"},
		{name: "no workers", action: "later", asyncOff: true, code: fault.Conflict, says: "RUNDESK_ASYNC=false"},
		{name: "no workers for inline work", action: "now", asyncOff: true, asked: submission{Execution: models.Async}, code: fault.Conflict, says: "RUNDESK_ASYNC=false"},
		{name: "sync timeout", action: "now", asked: submission{Timeout: 2 * time.Minute}, code: fault.BadRequest, says: "at most 60000 for a sync call"},
		{name: "async timeout", action: "later", asked: submission{Timeout: 2 * time.Hour}, code: fault.BadRequest, says: "at most 3600000 for a background run (RUNDESK_ASYNC_TIMEOUT_MAX)"},
		{name: "lower ceiling", action: "later", tenantCeiling: time.Second, asked: submission{Timeout: 2 * time.Hour}, code: fault.BadRequest, says: "at most 1000 for a background run (this tenant's ceiling)"},
		{name: "higher ceiling", action: "later", tenantCeiling: 9 * time.Hour, asked: submission{Timeout: 2 * time.Hour}, code: fault.BadRequest, says: "RUNDESK_ASYNC_TIMEOUT_MAX"},
		{name: "padded tag", action: "later", asked: submission{Tags: []string{" a"}}, code: fault.BadRequest, says: "A tag must be"},
		{name: "too many tags", action: "later", asked: submission{Tags: strings.Split("abcdefghijklmnopqrstu", "")}, code: fault.BadRequest, says: "at most 20 tags"},
		{name: "delayed sync", action: "now", asked: submission{StartAt: inAnHour}, code: fault.Invalid, says: "runs at once"},
		{name: "start in the past", action: "later", asked: submission{StartAt: "2001-01-01T00:00"}, code: fault.Invalid, says: "is in the past"},
		{name: "start far off", action: "later", asked: submission{StartAt: "2999-01-01T00:00"}, code: fault.Invalid, says: "within a year"},
	} {
		t.Run(c.name, func(t *testing.T) {
			d, s := shared.in(t), call(c.action, "1")
			d.DisableAsync = c.asyncOff
			d.must(runstore.SetTenantTimeout(d.db, "1", c.tenantCeiling))
			s.Execution, s.Timeout, s.Tags, s.StartAt = c.asked.Execution, c.asked.Timeout, c.asked.Tags, c.asked.StartAt
			_, err := d.Submit(t.Context(), s)
			wantFault(t, err, c.code, c.says)
			d.wantStored(0, 0, 0, 0)
		})
	}
}

func TestARunOfAnUnknownKindCannotBeRetried(t *testing.T) {
	t.Parallel()
	run := &models.Run{State: models.Failed, FinishedAt: new(time.Now()), Counts: models.Counts{Total: 2}}
	for kind, want := range map[models.Kind]bool{models.PerRecord: true, "from_a_later_release": false} {
		run.Kind = kind
		if _, got := dispatch.Retryable(run, models.RetryUnfinished); got != want {
			t.Errorf("%s: Retryable = %t", kind, got)
		}
	}
}
