package dispatch

import (
	"context"
	"encoding/json"
	"errors"
	"strings"
	"time"
	"unicode/utf8"

	"gorm.io/gorm"

	"github.com/rundesk/rundesk/internal/declared/access"
	"github.com/rundesk/rundesk/internal/declared/catalog"
	"github.com/rundesk/rundesk/internal/declared/kinds"
	"github.com/rundesk/rundesk/internal/input/forms"
	"github.com/rundesk/rundesk/internal/store/blobs"
	"github.com/rundesk/rundesk/internal/store/runstore"
	"github.com/rundesk/rundesk/internal/text/fault"
	"github.com/rundesk/rundesk/internal/text/message"
	"github.com/rundesk/rundesk/internal/text/storable"
	"github.com/rundesk/rundesk/models"
)

// The limits on a decision: for how long its rule may last, and how many characters a denial's reason may have.
const (
	DefaultRemember = 7 * 24 * time.Hour
	MaxRemember     = 90 * 24 * time.Hour
	MaxReason       = 1000
)

// Decider is someone who acts on an approval: an approver, or its requester.
type Decider struct {
	Actor  catalog.Actor
	Origin string
}

// AuditActor is the decider as the audit log names them.
func (who Decider) AuditActor() runstore.Actor {
	return runstore.Actor{ID: who.Actor.ID, Name: who.Actor.Name, Origin: who.Origin}
}

// decide calls step with an approval whose row is locked. If step starts inline work
// and returns its claim, that work is done once the step has committed.
func (d *Dispatcher) decide(ctx context.Context, id string, step func(*gorm.DB, *models.Approval) (*runstore.Claim, error)) (*models.Approval, error) {
	var approval *models.Approval
	var claim *runstore.Claim
	err := d.Runs.WithApprovalLocked(ctx, id, func(tx *gorm.DB, a *models.Approval) (err error) {
		approval = a
		claim, err = step(tx, a)
		return err
	})
	if err != nil || claim == nil {
		return approval, err
	}
	return approval, d.runClaimed(ctx, claim)
}

// CheckApprover refuses anyone who may not decide a request. They are loaded afresh, in its tenant.
func (d *Dispatcher) CheckApprover(db *gorm.DB, actorID string, a *models.Approval) (catalog.Actor, error) {
	if isForTokenApprovers(a) {
		return d.checkTokenApprover(db, actorID, a)
	}
	if actorID == a.InitiatorID {
		return catalog.Actor{}, fault.New(fault.Forbidden, "Nobody can approve or deny their own request.")
	}
	actor, err := d.Access.ActorFor(db, actorID, a)
	if err != nil {
		return actor, err
	}
	if !d.Access.IsApprover(actor, a) {
		return actor, fault.New(fault.Forbidden, "%s is not an approver of “%s”.", actor.Name, actionName(a))
	}
	if !d.Access.SeesGivenInputs(actor, a) {
		return actor, ErrUnseenInput
	}
	return actor, nil
}

// ErrUnseenInput refuses an approver who could not know what they decide.
var ErrUnseenInput = fault.New(fault.Forbidden, "This request has an input that you may not see, so another approver must decide it.")

// actionName is the label of an approval's action, without its targets.
func actionName(a *models.Approval) message.Text {
	return message.Title(a.ActionLabel, 0, a.Noun, a.Nouns)
}

// approvalLifetime is how long an approved request may wait to be called. Its action must still be declared.
func (d *Dispatcher) approvalLifetime(a *models.Approval) time.Duration {
	return d.Access.Action(access.SubjectOf(a)).ApprovalLifetime()
}

// Approve approves a request and, where auto-call is on, starts it. If remember is not 0, it also makes a rule for that long.
func (d *Dispatcher) Approve(ctx context.Context, who Decider, id string, remember time.Duration) (*models.Approval, error) {
	if remember != 0 && (remember < time.Second || remember > MaxRemember) {
		return nil, fault.New(fault.BadRequest, "An approval can be remembered for a second to 90 days.")
	}
	return d.decide(ctx, id, func(tx *gorm.DB, a *models.Approval) (*runstore.Claim, error) {
		approver, err := d.CheckApprover(tx, who.Actor.ID, a)
		if err != nil {
			return nil, err
		}
		if remember > 0 && isForTokenApprovers(a) {
			return nil, fault.New(fault.Invalid, "This cannot be remembered: its token needs a person's approval for every change.")
		}
		if access.AwaitsTokenApprover(a) {
			return d.approveForToken(tx, a, approver, who.AuditActor())
		}
		if remember > 0 && !CanRemember(a) {
			return nil, fault.New(fault.Invalid, "This cannot be remembered: it is an undo, or it is the inputs that need approval and they hold a secret.")
		}
		if err := d.Runs.Approve(tx, a, who.AuditActor(), nil, d.approvalLifetime(a)); err != nil {
			return nil, err
		}
		if remember > 0 {
			if err := d.Runs.CreateRule(tx, a, who.AuditActor(), remember); err != nil {
				return nil, err
			}
		}
		return d.autoCall(tx, a, who.AuditActor())
	})
}

// CanRemember reports whether a rule made from an approval could ever cover another request.
func CanRemember(a *models.Approval) bool {
	traits := kinds.Of(a.Kind)
	return traits.Known && !traits.IsUndo && !isForTokenApprovers(a) && (!a.ByInput || a.InputDigest != "")
}

// Deny refuses a request, with a reason for its requester.
func (d *Dispatcher) Deny(ctx context.Context, who Decider, id, reason string) (*models.Approval, error) {
	return d.decide(ctx, id, func(tx *gorm.DB, a *models.Approval) (*runstore.Claim, error) {
		if _, err := d.CheckApprover(tx, who.Actor.ID, a); err != nil {
			return nil, err
		}
		if a.State != models.Undecided {
			return nil, runstore.ErrApprovalState(a)
		}
		reason := strings.TrimSpace(reason)
		if reason == "" {
			return nil, fault.AtField(fault.Invalid, "reason", message.New("is required"))
		}
		if !storable.Valid(reason) || utf8.RuneCountInString(reason) > MaxReason {
			return nil, fault.AtField(fault.Invalid, "reason", message.New("must be text of at most %s characters", message.Number(MaxReason)))
		}
		return nil, d.Runs.Deny(tx, a, who.AuditActor(), reason)
	})
}

// CallApproved starts an approved request. It runs as its requester.
func (d *Dispatcher) CallApproved(ctx context.Context, who Decider, id string) (*models.Approval, error) {
	return d.decide(ctx, id, func(tx *gorm.DB, a *models.Approval) (*runstore.Claim, error) {
		if !a.ReadyToCall() {
			return nil, runstore.ErrApprovalState(a)
		}
		grant, err := d.Access.Authorize(ctx, tx, access.SubjectOf(a))
		if err != nil {
			return nil, err
		}
		if err := grant.CheckGiven(a); err != nil {
			return nil, err
		}
		return d.startApproved(tx, a, who.AuditActor())
	})
}

// CancelApproval withdraws a request or, once it has been called, cancels its run.
func (d *Dispatcher) CancelApproval(ctx context.Context, who Decider, id string) (*models.Approval, error) {
	approval, err := d.decide(ctx, id, func(tx *gorm.DB, a *models.Approval) (*runstore.Claim, error) {
		if a.RunID != nil {
			return nil, nil
		}
		return nil, d.Runs.Withdraw(tx, a, who.AuditActor())
	})
	if err != nil || approval.RunID == nil {
		return approval, err
	}
	return approval, d.Runs.Cancel(ctx, *approval.RunID, who.AuditActor())
}

// CheckCanStart returns why an approved request cannot be started, or nil: it needs a worker, and background runs are off.
func (d *Dispatcher) CheckCanStart(a *models.Approval) error {
	scheduledLater := a.ScheduledAt != nil && time.Until(*a.ScheduledAt) > 0
	if d.DisableAsync && (!kinds.Of(a.Kind).RunsInRequest || scheduledLater) {
		return errAsyncOff(actionName(a))
	}
	return nil
}

// autoCall starts a request that has just been approved. If auto-call is off, or
// it cannot start now, it stays approved for its requester to call later.
func (d *Dispatcher) autoCall(tx *gorm.DB, a *models.Approval, by runstore.Actor) (*runstore.Claim, error) {
	callable := d.CheckCanStart(a) == nil
	if d.DisableAutoCall || !callable {
		return nil, nil
	}
	return d.startApproved(tx, a, by)
}

// startApproved stores an approved request's one run. It returns a claim if the work is to be done in this process.
func (d *Dispatcher) startApproved(tx *gorm.DB, a *models.Approval, by runstore.Actor) (*runstore.Claim, error) {
	if err := d.CheckCanStart(a); err != nil {
		return nil, err
	}
	var shown []forms.Shown
	if err := json.Unmarshal(a.ShownInput, &shown); err != nil {
		return nil, err
	}
	if err := checkConflictOfApproved(tx, a); err != nil {
		return nil, err
	}
	run, err := runstore.DraftApprovedRun(tx, a)
	if err != nil {
		return nil, err
	}
	if err := d.tellTenants(tx, run.Run); err != nil {
		return nil, err
	}
	var claim *runstore.Claim
	if a.ExecutionMode == models.Sync || d.DisableAsync {
		claim, err = d.Runs.BeginInline(tx, run, by, d.syncLimit(time.Duration(run.TimeoutMs)*time.Millisecond))
	} else {
		err = d.Runs.Queue(tx, run, by)
	}
	if err != nil {
		return nil, err
	}
	err = blobs.Hold(tx, run.ID, FileIDs(shown))
	if errors.Is(err, blobs.ErrNotFound) {
		return nil, fault.New(fault.Conflict, "A file of this request is no longer stored. It has to be asked for again.")
	}
	return claim, err
}
