// Package dispatch takes a submission from any origin through one pipeline:
// authorize, decode and validate, check for approval, and only then run it
// inline or queue it.
package dispatch

import (
	"cmp"
	"context"
	"log/slog"
	"time"

	"github.com/google/uuid"
	"gorm.io/gorm"

	"github.com/rundesk/rundesk/internal/declared/access"
	"github.com/rundesk/rundesk/internal/input/forms"
	"github.com/rundesk/rundesk/internal/store/checks"
	"github.com/rundesk/rundesk/internal/store/runstore"
	"github.com/rundesk/rundesk/internal/text/fault"
	"github.com/rundesk/rundesk/internal/work/preview"
	"github.com/rundesk/rundesk/internal/work/runfiles"
	"github.com/rundesk/rundesk/internal/work/runinput"
	"github.com/rundesk/rundesk/models"
)

// Dispatcher accepts submissions.
type Dispatcher struct {
	Access *access.Authorizer
	DB     *gorm.DB
	// InlineDB is the pool for what may be slow in a request: work, previews and large freezes.
	InlineDB *gorm.DB
	Runs     *runstore.Store
	Storage  *runfiles.Storage
	Log      *slog.Logger

	// DisableAsync refuses whatever would need a worker.
	DisableAsync bool
	// DisableAutoCall leaves an approved request for its requester to start.
	DisableAutoCall bool
	DefaultQueue    string
	// SyncTimeoutMax and AsyncTimeoutMax cap the time of work in a request, and in the background.
	SyncTimeoutMax  time.Duration
	AsyncTimeoutMax time.Duration

	// LargeChecks has room for as many large files as may be checked in requests at once.
	LargeChecks chan struct{}

	// inCallersTx is set by Within.
	inCallersTx bool
}

// InTransaction returns a dispatcher that works in someone else's transaction, and so only queues.
func (d *Dispatcher) InTransaction(tx *gorm.DB) *Dispatcher {
	within := *d
	within.DB, within.InlineDB, within.inCallersTx = tx, nil, true
	return &within
}

// Submission is a filled-in form, or a script's call.
type Submission struct {
	Subject access.Subject
	// Origin names the front end, for the audit log.
	Origin string
	// ScheduleID is set for an occurrence of a schedule.
	ScheduleID *string
	// Token is a UUID that makes at most one run. Where the targets were frozen
	// beforehand, it is their selection's id.
	Token string
	// RequestHash must be the same each time that the Token is used.
	RequestHash string
	// Record is the key of a record action's target, and Choice a bulk action's
	// targets, unless they were frozen beforehand.
	Record *string
	Choice *Choice
	Input  forms.Values
	// Zone, if set, is the one that times were typed in, in place of the actor's.
	Zone *time.Location
	// StartAt delays a background run.
	StartAt string
	// TryFirst, as it was typed, is how many targets are done before the run pauses for someone to look.
	TryFirst string
	// Retry is set for a retry or an undo.
	Retry *Retry
	// APITokenID is set if the submission came by an API token with limits, and TokenReview if that token's approvers must approve it.
	APITokenID  int64
	TokenReview *access.TokenReview

	// Sheet holds the sender's choices of how to read the file of an import.
	Sheet map[string][]string
	// Checked is set by a form, whose sender must first see how the file will be read. Unless it is the id of
	// a check of just this file and Sheet, the error is a *SheetNotReviewed or a *CheckQueued. A script leaves it nil.
	Checked *string
	// HoldTo is the id of a check that a script's call is to be held to. Its file need not be sent again.
	HoldTo string
	// CheckInBackground has a script's file only checked, by a worker. The error is then a *CheckQueued.
	CheckInBackground bool

	// Execution and Timeout follow the declaration when they are zero.
	Execution models.Execution
	Timeout   time.Duration
	Tags      []string
}

// Receipt is the run or approval that a submission created.
type Receipt struct {
	runstore.Created
	// Repeat is set if an earlier submission had already made it.
	Repeat bool
	// LeftOut is how many of the records asked for are not among the targets.
	LeftOut int64
}

// submission is a Submission on its way through the pipeline, with what each step has found.
type submission struct {
	Submission
	grant *access.Grant
	// selection holds the frozen targets, if there are any yet. record is the target of a record action.
	selection *runstore.Selection
	record    any
	opened    *Form
	parsed    *forms.Parsed
	input     runinput.Input
	// previewing is set if nothing will be run.
	previewing bool
	// form is the input struct, if anything before the work needs it.
	form     any
	startAt  *time.Time
	tryFirst int64
	// For an import: the importfile.Sheet as JSON, and the number of rows and the name of its file.
	sheet     []byte
	rowCount  int64
	sheetName string
	// heldTo is the check that HoldTo names.
	heldTo *checks.Check
	// previewed is what a preview of a built-in import has found.
	previewed *preview.Preview
	// storingSince is when the first try to store it began.
	storingSince time.Time
	// attempted is the run whose inline work has been begun, for the audit log if that is rolled back.
	attempted *models.Run
}

// Submit takes a submission through the pipeline. Faulty inputs give a
// fault.Invalid with Fields. With any error, nothing was changed.
func (d *Dispatcher) Submit(ctx context.Context, given Submission) (Receipt, error) {
	s := &submission{Submission: given}
	var err error
	if err = d.authorize(ctx, s); err != nil {
		return Receipt{}, err
	}
	if s.Token, err = ParseToken(s.Token); err != nil {
		return Receipt{}, err
	}
	earlier, err := d.FindDuplicate(ctx, s.Subject.ActorID, s.Token, s.Retry)
	if err != nil {
		return Receipt{}, err
	}
	if earlier.Request() != nil {
		return s.repeatOf(earlier)
	}
	if err := d.plan(ctx, s); err != nil {
		return Receipt{}, err
	}
	if err := d.prepare(ctx, s); err != nil {
		// The same submission, sent twice, may have committed meanwhile and changed the records.
		earlier, _ := d.FindDuplicate(ctx, s.Subject.ActorID, s.Token, s.Retry)
		if earlier.Request() != nil {
			return s.repeatOf(earlier)
		}
		return Receipt{}, err
	}
	if err := s.checkHasTargets(); err != nil {
		return Receipt{}, err
	}
	receipt, err := d.store(ctx, s)
	return receipt, s.input.RedactError(err)
}

// authorize gives a submission its grant.
func (d *Dispatcher) authorize(ctx context.Context, s *submission) (err error) {
	if s.grant, err = d.Access.Authorize(ctx, d.DB.WithContext(ctx), s.Subject); err != nil {
		return err
	}
	if s.Zone != nil {
		s.grant = s.grant.InZone(s.Zone)
	}
	return nil
}

// prepare finds the targets and reads the inputs. A Choice is frozen only once the inputs can be read, or when a menu asks for it.
func (d *Dispatcher) prepare(ctx context.Context, s *submission) (err error) {
	if s.Choice == nil {
		if s.selection, s.record, err = d.Targets(ctx, s.grant, s.Token, s.Record, s.Retry); err != nil {
			return err
		}
	}
	if err := d.takeUpCheck(ctx, s); err != nil {
		return err
	}
	if err := d.decode(ctx, s); err != nil {
		return err
	}
	if s.Choice != nil && s.selection == nil {
		if s.selection, err = d.Freeze(ctx, s.grant, *s.Choice); err != nil {
			return err
		}
	}
	if err := d.validate(ctx, s); err != nil {
		return err
	}
	if s.grant.Action.Row != nil {
		return d.readSheet(ctx, s)
	}
	if len(s.Sheet) > 0 || s.HoldTo != "" || s.CheckInBackground {
		return fault.New(fault.BadRequest, "%s reads no sheet, so it takes no options for one.", s.grant.Name())
	}
	return nil
}

// ErrTokenUsed refuses a submission that differs from the one that its Token has made a run of.
var ErrTokenUsed = fault.New(fault.Conflict, "This idempotency key has already been used for a different call.")

// repeatOf returns the receipt of a submission that was already made. It refuses a token that was used for another call.
func (s *submission) repeatOf(earlier runstore.Created) (Receipt, error) {
	// The release before stores no hash for a page's form.
	if stored := earlier.Request().RequestHash; s.Retry == nil && stored != "" && stored != s.RequestHash {
		return Receipt{}, ErrTokenUsed
	}
	return Receipt{Created: earlier, Repeat: true}, nil
}

// ParseToken returns the stored form of a form's token.
func ParseToken(token string) (string, error) {
	parsed, err := uuid.Parse(token)
	if err != nil {
		return "", fault.New(fault.BadRequest, "This form is incomplete. Open it again from its button.")
	}
	return parsed.String(), nil
}

// FindDuplicate returns the run or approval that a form's token, or the same retry, has already created.
func (d *Dispatcher) FindDuplicate(ctx context.Context, actorID, token string, retry *Retry) (runstore.Created, error) {
	return findDuplicate(d.DB.WithContext(ctx), actorID, token, retry)
}

func findDuplicate(db *gorm.DB, actorID, token string, retry *Retry) (runstore.Created, error) {
	request := &models.Request{InitiatorID: actorID, Token: token}
	switch {
	case retry == nil:
	case retry.Scope == models.RetryUndo:
		return retry.repeatedUndo(db, actorID, token)
	default:
		request.RetryOf, request.RetryScope = &retry.Of.ID, retry.Scope
	}
	return runstore.FindDuplicate(db, request)
}

// by is the submitter, as the audit log names them.
func (s *submission) by() runstore.Actor {
	return runstore.Actor{ID: s.grant.Actor.ID, Name: s.grant.Actor.Name, Origin: s.Origin}
}

// syncLimit is how long work may take in a request. asked is 0 for no limit of its own.
func (d *Dispatcher) syncLimit(asked time.Duration) time.Duration {
	return min(cmp.Or(asked, d.SyncTimeoutMax), d.SyncTimeoutMax)
}
