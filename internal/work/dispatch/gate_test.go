package dispatch_test

import (
	"testing"
	"time"

	ix "github.com/rundesk/rundesk/interactions"
	"github.com/rundesk/rundesk/internal/text/fault"
	"github.com/rundesk/rundesk/internal/work/dispatch"
)

func TestTheGateHoldsOnlyWhatTheApprovalNames(t *testing.T) {
	t.Parallel()
	shared := newDesk(t, &ix.Approval{
		Approvers: ix.Roles("manager"), OverTargets: 2,
		ByActor: func(actor ix.Actor) bool { return actor.ID == cy },
		ByInput: ix.WhenInput(func(_ ix.Actor, in stamping) bool { return in.Times > 50 }),
	})
	for _, c := range []struct {
		name, actor   string
		keys          []string
		times         int
		held, byInput bool
	}{
		{"within every limit", ann, []string{"1", "2"}, 1, false, false},
		{"records left out do not count", ann, []string{"1", "2", "5", "7"}, 1, false, false},
		{"too many targets", ann, []string{"1", "2", "3"}, 1, true, false},
		{"by actor", cy, []string{"1"}, 1, true, false},
		{"by input", ann, []string{"1"}, 51, true, true},
	} {
		for _, action := range []string{"now", "later"} {
			t.Run(c.name+", "+action, func(t *testing.T) {
				s := call(action, c.keys...)
				s.Subject.ActorID, s.Input = c.actor, times(c.times)
				receipt := shared.in(t).submit(s)
				if (receipt.Approval != nil) != c.held || (receipt.Run == nil) != c.held || c.held && receipt.Approval.ByInput != c.byInput {
					t.Errorf("got the run %+v and the approval %+v", receipt.Run, receipt.Approval)
				}
			})
		}
	}
	shared.wantStored(4, 6, 2, 4)
}

func TestAnApprovedRequestRunsOnce(t *testing.T) {
	t.Parallel()
	for _, c := range []struct {
		name, action string
		autoCall     bool
		jobs, stamps int
	}{
		{"inline", "now", true, 0, 1},
		{"queued", "later", true, 1, 0},
		{"called by its requester", "now", false, 0, 1},
	} {
		t.Run(c.name, func(t *testing.T) {
			t.Parallel()
			d, ctx := newDesk(t, &ix.Approval{Approvers: ix.Roles("manager")}), t.Context()
			d.DisableAutoCall = !c.autoCall
			id := d.submit(call(c.action, "1")).Approval.ID

			_, err := d.Approve(ctx, decider(ann), id, 0)
			wantFault(t, err, fault.Forbidden, "their own request")
			_, err = d.Approve(ctx, decider(cy), id, 0)
			wantFault(t, err, fault.Forbidden, "Cy is not an approver")
			_, err = d.CallApproved(ctx, decider(ann), id)
			wantFault(t, err, fault.Conflict, "not been approved yet")
			d.wantStored(0, 1, 0, 0)

			_, err = d.Approve(ctx, decider(meg), id, 0)
			d.must(err)
			if !c.autoCall {
				d.wantStored(0, 1, 0, 0)
				_, err = d.CallApproved(ctx, decider(ann), id)
				d.must(err)
			}
			_, err = d.Approve(ctx, decider(meg), id, 0)
			wantFault(t, err, fault.Conflict, "approved and started")
			_, err = d.CallApproved(ctx, decider(ann), id)
			wantFault(t, err, fault.Conflict, "approved and started")
			d.wantStored(1, 1, c.jobs, c.stamps)
		})
	}
}

func TestAClosedRequestNeverRuns(t *testing.T) {
	t.Parallel()
	shared := newDesk(t, &ix.Approval{Approvers: ix.Roles("manager")})
	for says, closeIt := range map[string]func(d *desk, id string) error{
		"already been denied": func(d *desk, id string) error {
			_, err := d.Deny(d.t.Context(), decider(meg), id, " ")
			wantFault(d.t, err, fault.Invalid, "reason is required")
			_, err = d.Deny(d.t.Context(), decider(meg), id, "Not today.")
			return err
		},
		"already been withdrawn": func(d *desk, id string) error {
			_, err := d.CancelApproval(d.t.Context(), decider(ann), id)
			return err
		},
		"has expired": func(d *desk, id string) error {
			return d.db.Exec("UPDATE rundesk.approvals SET expires_at = now() WHERE id = ?", id).Error
		},
	} {
		t.Run(says, func(t *testing.T) {
			d := shared.in(t)
			id := d.submit(call("now", "1")).Approval.ID
			d.must(closeIt(d, id))
			_, err := d.Approve(t.Context(), decider(meg), id, 0)
			wantFault(t, err, fault.Conflict, says)
		})
	}
	shared.wantStored(0, 3, 0, 0)
}

func TestARememberedApprovalCoversOnlyTheSameActorAndNoMoreTargets(t *testing.T) {
	t.Parallel()
	d := newDesk(t, &ix.Approval{Approvers: ix.Roles("manager")})
	_, err := d.Approve(t.Context(), decider(meg), d.submit(call("now", "1", "2")).Approval.ID, time.Hour)
	d.must(err)
	if run := d.submit(call("now", "3", "4")).Run; run == nil || run.RuleID == nil {
		t.Fatalf("a request that the rule covers gave the run %+v", run)
	}
	byCy := call("now", "1")
	byCy.Subject.ActorID = cy
	for name, s := range map[string]dispatch.Submission{"more targets": call("now", "1", "2", "3"), "another action": call("later", "1"), "another actor": byCy} {
		if d.submit(s).Approval == nil {
			t.Errorf("the rule covered %s", name)
		}
	}
	d.exec("UPDATE rundesk.memberships SET role = 'clerk'")
	if d.submit(call("now", "1")).Approval == nil {
		t.Error("the rule outlived its maker's right to approve")
	}
}
