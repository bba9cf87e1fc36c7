package service

import (
	"time"

	"github.com/rundesk/rundesk/internal/input/forms"
	"github.com/rundesk/rundesk/internal/store/runstore"
	"github.com/rundesk/rundesk/internal/text/message"
	"github.com/rundesk/rundesk/internal/work/dispatch"
	"github.com/rundesk/rundesk/internal/work/importfile"
	"github.com/rundesk/rundesk/models"
)

// Submission is what was entered into a form, or given in a script's call.
type Submission struct {
	Input forms.Values
	// Choice is a bulk action's targets, unless they were frozen beforehand.
	Choice *Choice
	// StartAt delays a background run. It is typed in the caller's zone.
	StartAt string
	// TryFirst, as it was typed, is how many targets are done before the run pauses for someone to look.
	TryFirst string
	// RequestHash must be the same each time that the form's Token is used.
	RequestHash string

	// Sheet holds what has been settled of how to read an import's file. If Checked is not nil,
	// it must be the id of a check of this very reading, or the error is a *SheetCheck or a *CheckQueued.
	Sheet   map[string][]string
	Checked *string
	// HoldTo is the id of the check that a script's import is held to. With CheckInBackground, the error is a *CheckQueued.
	HoldTo            string
	CheckInBackground bool

	// Execution and Timeout follow the declaration when they are zero.
	Execution models.Execution
	Timeout   time.Duration
	Tags      []string
}

// Receipt is what a submission led to: a run, or a request for approval.
type Receipt struct {
	Run      *Run
	Approval *Approval
	// Repeat is set if an earlier submission had already made it.
	Repeat bool
	// LeftOut is how many of the records asked for are not among the targets.
	LeftOut int64

	warnings []message.Text
}

// Warnings say what was assumed about an import's file, and what of it is not imported.
func (r *Receipt) Warnings() []message.Text { return r.warnings }

// RequestHash is that of the submission which made the run or the request.
func (r *Receipt) RequestHash() string {
	if r.Run != nil {
		return r.Run.RequestHash
	}
	return r.Approval.RequestHash
}

// CheckOpen says what became of a request for approval that no longer waits. It returns nil for any other receipt.
func (r *Receipt) CheckOpen() error {
	if r.Approval == nil || r.Approval.IsOpen() {
		return nil
	}
	return runstore.ErrApprovalState(r.Approval.Approval)
}

func (f *Form) newReceipt(made dispatch.Receipt) *Receipt {
	receipt := &Receipt{Repeat: made.Repeat, LeftOut: made.LeftOut}
	if made.Run != nil {
		receipt.Run = f.caller.newRun(made.Run)
		receipt.warnings = receipt.Run.Warnings()
	} else {
		receipt.Approval = f.caller.newApproval(made.Approval)
		receipt.warnings = importfile.PlanOf(made.Approval).Warnings
	}
	return receipt
}

func (f *Form) forDispatch(s Submission) dispatch.Submission {
	return dispatch.Submission{
		Subject: f.Subject(), Origin: string(f.caller.origin), Token: f.Token, Record: f.Key, Retry: f.retry,
		APITokenID: f.caller.limitedTokenID(), TokenReview: f.tokenReview(),
		Zone: f.Actor.Zone, Input: s.Input, Choice: s.Choice, StartAt: s.StartAt, TryFirst: s.TryFirst, RequestHash: s.RequestHash,
		Sheet: s.Sheet, Checked: s.Checked, HoldTo: s.HoldTo, CheckInBackground: s.CheckInBackground,
		Execution: s.Execution, Timeout: s.Timeout, Tags: s.Tags,
	}
}

// ErrTokenUsed says that the form has been submitted before, with another RequestHash.
var ErrTokenUsed = dispatch.ErrTokenUsed

// Submit takes the form through dispatch. Faulty inputs give a fault.Invalid with Fields. With any error, nothing was changed.
func (f *Form) Submit(s Submission) (_ *Receipt, err error) {
	if s.Choice, err = f.resolveChoice(s.Choice); err != nil {
		return nil, err
	}
	made, err := f.dispatcher().Submit(f.caller.ctx, f.forDispatch(s))
	if err != nil {
		return nil, err
	}
	return f.newReceipt(made), nil
}

// Preview shows what submitting the form would do to its first records. It leaves the Token unused.
func (f *Form) Preview(s Submission) (_ *Preview, err error) {
	if s.Choice, err = f.resolveChoice(s.Choice); err != nil {
		return nil, err
	}
	grant, made, err := f.dispatcher().Preview(f.caller.ctx, f.forDispatch(s))
	if err != nil {
		return nil, err
	}
	return newPreview(grant.View, made), nil
}
