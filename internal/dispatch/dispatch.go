// Package dispatch takes a submission from any origin through one pipeline:
// authorize, decode and validate, and only then run it inline or queue it.
package dispatch

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"log/slog"
	"time"

	"github.com/google/uuid"
	"gorm.io/gorm"

	"github.com/rundesk/rundesk/internal/blobs"
	"github.com/rundesk/rundesk/internal/catalog"
	"github.com/rundesk/rundesk/internal/database"
	"github.com/rundesk/rundesk/internal/fault"
	"github.com/rundesk/rundesk/internal/forms"
	"github.com/rundesk/rundesk/internal/payload"
	"github.com/rundesk/rundesk/internal/runstore"
	"github.com/rundesk/rundesk/models"
)

// Dispatcher accepts submissions.
type Dispatcher struct {
	Catalog *catalog.Catalog
	DB      *gorm.DB
	Runs    *runstore.Store
	Storage *payload.Storage
	Log     *slog.Logger

	DisableAsync   bool
	DefaultQueue   string
	SyncTimeoutMax time.Duration
}

// Submission is a filled-in form.
type Submission struct {
	Subject catalog.Subject
	Origin  string
	// Token is a UUID that makes at most one run. Where the targets were frozen
	// beforehand, it is their selection's id.
	Token string
	// Record is the key of a record action's target, unless that was frozen.
	Record *string
	Input  forms.Values
	// StartAt delays a background run. It is typed in the actor's zone.
	StartAt string
	Retry   *Retry
}

// Receipt is the run that a submission led to.
type Receipt struct {
	Run *models.Run
	// Repeat is set if an earlier submission had already made the run.
	Repeat bool
}

// submission is a Submission on its way through the pipeline.
type submission struct {
	Submission
	grant     *catalog.Grant
	selection *models.Selection
	record    any
	parsed    *forms.Parsed
	input     payload.Input
	startAt   *time.Time
}

// Submit validates and authorizes a submission, and runs or queues it. Faulty
// inputs give a fault.Invalid with Fields. With any error, nothing was changed.
func (d *Dispatcher) Submit(ctx context.Context, given Submission) (Receipt, error) {
	db := d.DB.WithContext(ctx)
	s := &submission{Submission: given}
	var err error
	if s.grant, err = d.Catalog.Authorize(ctx, db, s.Subject); err != nil {
		return Receipt{}, err
	}
	if s.Token, err = ParseToken(s.Token); err != nil {
		return Receipt{}, err
	}
	if earlier, err := d.Earlier(ctx, s.Subject.ActorID, s.Token, s.Retry); earlier != nil || err != nil {
		return Receipt{Run: earlier, Repeat: true}, err
	}
	if err := d.Available(s.grant); err != nil {
		return Receipt{}, err
	}
	if s.selection, s.record, err = d.Targets(ctx, s.grant, s.Token, s.Record, s.Retry); err == nil {
		err = d.decode(ctx, s)
	}
	if err != nil {
		// What refuses it may be the work of a twin that has committed in the meantime.
		if earlier, _ := d.Earlier(ctx, s.Subject.ActorID, s.Token, s.Retry); earlier != nil {
			return Receipt{Run: earlier, Repeat: true}, nil
		}
		return Receipt{}, err
	}

	perform := d.queue
	if work := s.grant.Action.Work; work.Kind == models.Inline {
		perform = d.runInline
		limit := min(cmp.Or(work.Timeout, d.SyncTimeoutMax), d.SyncTimeoutMax)
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeoutCause(ctx, limit, errTooSlow(limit))
		defer cancel()
	}
	const tries = 4
	for try := 1; ; try++ {
		receipt, err := d.commit(ctx, s, perform)
		if try == tries || !database.Contended(err) {
			return receipt, s.input.HideIn(err)
		}
	}
}

// ParseToken returns the stored form of a form's token.
func ParseToken(token string) (string, error) {
	parsed, err := uuid.Parse(token)
	if err != nil {
		return "", fault.New(fault.BadRequest, "This form is incomplete. Open it again from its button.")
	}
	return parsed.String(), nil
}

// Earlier returns the run that a form has already made, or nil.
func (d *Dispatcher) Earlier(ctx context.Context, actorID, token string, retry *Retry) (*models.Run, error) {
	if retry != nil {
		return runstore.RetryOf(d.DB.WithContext(ctx), retry.Of.ID, retry.Scope)
	}
	return runstore.ByToken(d.DB.WithContext(ctx), actorID, token)
}

// Available refuses an action that this installation cannot run.
func (d *Dispatcher) Available(grant *catalog.Grant) error {
	if d.DisableAsync && grant.Action.Work.Kind != models.Inline {
		return fault.New(fault.Conflict,
			"“%s” runs in the background, and background runs are switched off (RUNDESK_ASYNC=false).", grant.Action.Label)
	}
	return nil
}

// commit writes the run, with its job or its effects, in one transaction.
func (d *Dispatcher) commit(ctx context.Context, s *submission, perform performer) (Receipt, error) {
	run, err := d.newRun(s)
	if err != nil {
		return Receipt{}, err
	}
	tx, err := database.Begin(ctx, d.DB)
	if err != nil {
		return Receipt{}, err
	}
	defer tx.Close()
	if earlier, err := runstore.Reserve(tx.DB, run); earlier != nil || err != nil {
		return Receipt{Run: earlier, Repeat: true}, err
	}
	if err := holdTargets(tx.DB, s, run); err != nil {
		return Receipt{}, err
	}
	if err := perform(ctx, tx, s, run); err != nil {
		return Receipt{}, cmp.Or(context.Cause(ctx), err)
	}
	files := payload.FileIDs(run.Result)
	for _, file := range s.parsed.Files {
		files = append(files, file.ID)
	}
	if err := blobs.Hold(tx.DB, run.ID, files); errors.Is(err, blobs.ErrNotFound) {
		return Receipt{}, fault.New(fault.Invalid, "An uploaded file has expired. Choose it again.")
	} else if err != nil {
		return Receipt{}, err
	}
	return Receipt{Run: run}, tx.Commit()
}

type performer func(ctx context.Context, tx *database.Tx, s *submission, run *models.Run) error

func (d *Dispatcher) queue(_ context.Context, tx *database.Tx, _ *submission, run *models.Run) error {
	return d.Runs.Queue(tx.DB, run)
}

func (d *Dispatcher) newRun(s *submission) (*models.Run, error) {
	id, err := uuid.NewV7()
	if err != nil {
		return nil, err
	}
	subject, work, resource := s.Subject, s.grant.Action.Work, s.grant.Resource
	run := &models.Run{
		ID: id.String(), Lineage: id.String(), Token: s.Token, Origin: s.Origin,

		InitiatorID: subject.ActorID, Portal: subject.Portal, Resource: subject.Resource, Policy: subject.Policy,
		Action: subject.Action, Placement: string(subject.Placement),

		InitiatorName: s.grant.Actor.Name, TenantName: s.grant.Actor.TenantName,
		ActionLabel: s.grant.Action.Phrase, Noun: resource.Noun, Nouns: resource.Nouns,

		Kind: work.Kind, RunType: work.RunType, OnFailure: work.OnFailure, Repeatable: work.Repeatable,
		Queue: cmp.Or(work.Queue, d.DefaultQueue), TimeoutMs: work.Timeout.Milliseconds(), ScheduledAt: s.startAt,
	}
	if subject.TenantID != "" {
		run.TenantID = &subject.TenantID
	}
	if subject.ParentVia != "" {
		run.ParentVia, run.ParentID = &subject.ParentVia, &subject.ParentID
	}
	if s.Retry != nil {
		run.RetryOf, run.RetryScope, run.Lineage = &s.Retry.Of.ID, s.Retry.Scope, s.Retry.Of.Lineage
	}
	if run.Input, err = json.Marshal(s.input.Values); err != nil {
		return nil, err
	}
	if len(s.input.Secrets) > 0 {
		if run.Secrets, err = json.Marshal(s.input.Secrets); err != nil {
			return nil, err
		}
	}
	run.ShownInput, err = json.Marshal(s.parsed.Shown)
	return run, err
}
