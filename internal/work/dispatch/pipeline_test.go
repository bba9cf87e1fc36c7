package dispatch_test

import (
	"slices"
	"sync/atomic"
	"testing"

	"github.com/google/uuid"
	"golang.org/x/sync/errgroup"

	ix "github.com/rundesk/rundesk/interactions"
	"github.com/rundesk/rundesk/internal/text/fault"
	"github.com/rundesk/rundesk/models"
)

// The submission begins with every fault, and has one after another put right.
func TestThePipelineRefusesInOrderAndStoresNothing(t *testing.T) {
	t.Parallel()
	d := newDesk(t, &ix.Approval{Approvers: ix.Roles("manager")})
	s := call("later", "5")
	s.Subject.ActorID, s.Token, s.Execution, s.Input = meg, "no token", models.Sync, times(101)
	s.Sheet = map[string][]string{"encoding": {"utf-8"}}
	for _, step := range []struct {
		name     string
		code     fault.Code
		says     string
		putRight func()
	}{
		{"authorize", fault.Forbidden, "", func() { s.Subject.ActorID = ann }},
		{"token", fault.BadRequest, "form is incomplete", func() { s.Token = uuid.NewString() }},
		{"plan", fault.BadRequest, "cannot be sync", func() { s.Execution = "" }},
		{"decode", fault.Invalid, "times must be", func() { s.Input = times(13) }},
		{"freeze", fault.Invalid, "Order 5 has shipped.", func() { s.Choice.Ticked = []string{"1"} }},
		{"validate", fault.Invalid, "times is unlucky", func() { s.Input = times(1) }},
		{"sheet", fault.BadRequest, "reads no sheet", func() { s.Sheet = nil }},
	} {
		t.Run(step.name, func(t *testing.T) {
			_, err := d.Submit(t.Context(), s)
			wantFault(t, err, step.code, step.says)
			d.in(t).wantStored(0, 0, 0, 0)
		})
		step.putRight()
	}
	// Only a submission with no fault is put to an approver.
	d.submit(s)
	d.wantStored(0, 1, 0, 0)
}

func TestInlineWorkThatFailsLeavesOnlyAnAuditEntry(t *testing.T) {
	t.Parallel()
	d := newDesk(t, nil)
	s := call("now", "1", "2")
	s.Input = times(failingTimes)
	_, err := d.Submit(t.Context(), s)
	wantFault(t, err, fault.Invalid, "The ink ran out")
	d.wantStored(0, 0, 0, 0)
	var events []models.AuditEvent
	d.must(d.db.Raw("SELECT event FROM rundesk.audit_log").Scan(&events).Error)
	if !slices.Equal(events, []models.AuditEvent{models.CallFailed}) {
		t.Errorf("the audit log has %v", events)
	}
	// The token is still unused.
	s.Input = times(1)
	d.submit(s)
	d.wantStored(1, 0, 0, 2)
}

func TestARepeatLeadsToWhatTheFirstSubmissionCreated(t *testing.T) {
	t.Parallel()
	for _, c := range []struct {
		name, action                  string
		approval                      *ix.Approval
		runs, approvals, jobs, stamps int
	}{
		{"inline", "now", nil, 1, 0, 0, 2},
		{"queued", "later", nil, 1, 0, 1, 0},
		{"waiting for approval", "now", &ix.Approval{Approvers: ix.Roles("manager")}, 0, 1, 0, 0},
	} {
		t.Run(c.name, func(t *testing.T) {
			t.Parallel()
			d := newDesk(t, c.approval)
			s := call(c.action, "1", "2")
			s.RequestHash = "first"
			var firsts atomic.Int64
			var atOnce errgroup.Group
			for range 4 {
				atOnce.Go(func() error {
					receipt, err := d.Submit(t.Context(), s)
					if !receipt.Repeat {
						firsts.Add(1)
					}
					return err
				})
			}
			d.must(atOnce.Wait())
			if firsts.Load() != 1 {
				t.Errorf("%d of the submissions were taken for the first", firsts.Load())
			}

			d.exec("UPDATE orders SET shipped = true")
			if receipt := d.submit(s); !receipt.Repeat || receipt.Request().Token != s.Token {
				t.Errorf("once its records would be refused, a repeat gave %+v", receipt)
			}
			s.RequestHash = "another"
			_, err := d.Submit(t.Context(), s)
			wantFault(t, err, fault.Conflict, "a different call")
			d.wantStored(c.runs, c.approvals, c.jobs, c.stamps)
		})
	}
}

func TestATokenIsEachActorsOwn(t *testing.T) {
	t.Parallel()
	d := newDesk(t, nil)
	s := call("now", "1")
	d.submit(s)
	s.Subject.ActorID = cy
	if d.submit(s).Repeat {
		t.Error("Cy was led to Ann's run")
	}
	d.wantStored(2, 0, 0, 2)
}
