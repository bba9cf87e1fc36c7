package dispatch

import (
	"context"
	"encoding/json"
	"slices"
	"time"

	"github.com/google/uuid"
	"gorm.io/gorm"

	"github.com/rundesk/rundesk/internal/declared/access"
	"github.com/rundesk/rundesk/internal/declared/catalog"
	"github.com/rundesk/rundesk/internal/declared/kinds"
	"github.com/rundesk/rundesk/internal/input/forms"
	"github.com/rundesk/rundesk/internal/store/runstore"
	"github.com/rundesk/rundesk/internal/text/fault"
	"github.com/rundesk/rundesk/internal/text/message"
	"github.com/rundesk/rundesk/models"
)

// Retry links a submission to the finished run that it retries or undoes.
type Retry struct {
	// Of is the run that is retried. For an undo it is the first run of the chain, whichever was named.
	Of    *models.Run
	Scope models.RetryScope

	// chain is as it was when the retry was authorized.
	chain *runstore.Chain
	// chosen are the only keys that an undo takes, or nil for all.
	chosen []string
}

// Retryable returns how many targets a retry of a run would take, and whether there can be one.
func Retryable(run *models.Run, scope models.RetryScope) (int64, bool) {
	switch {
	case run.Active(), !kinds.Of(run.Kind).Known:
		return 0, false
	case scope == models.RetryUncertain:
		return run.Uncertain, run.Uncertain > 0
	case scope != models.RetryUnfinished:
		return 0, false
	case run.Total == 0:
		return 0, run.State != models.Completed
	}
	left := run.Total - run.Succeeded - run.Uncertain
	return left, left > 0
}

// AuthorizeRetry decides whether a run can be retried or undone by an actor, whom the service has let control it.
// The retry is theirs, under their own permissions and the policy of today.
func (d *Dispatcher) AuthorizeRetry(ctx context.Context, actor catalog.Actor, runID string, scope models.RetryScope) (*access.Grant, *Retry, error) {
	db := d.DB.WithContext(ctx)
	retry, err := newRetry(db, actor, runID, scope)
	if err != nil {
		return nil, nil, err
	}
	run := retry.Of
	subject := access.SubjectOf(run)
	subject.ActorID, subject.Undo = actor.ID, subject.Undo || scope == models.RetryUndo
	if resource := d.Access.Catalog.Portal(run.Portal).Resource(run.Resource); resource != nil {
		subject.Policy = resource.Policy.Name
	}
	grant, err := d.Access.Authorize(ctx, db, subject)
	if err != nil {
		return nil, nil, err
	}
	// Going on without an input that the actor may not give would do other work than the first run did.
	first, err := access.Allow(grant.View, d.Access.Action(access.SubjectOf(run)))
	if err != nil {
		return nil, nil, err
	}
	given := []*models.Run{run}
	if scope == models.RetryUndo {
		if given, err = retry.changedRuns(db); err != nil {
			return nil, nil, err
		}
	}
	for _, run := range given {
		if err := first.CheckGiven(run); err != nil {
			return nil, nil, err
		}
	}
	return grant, retry, nil
}

// newRetry returns a retry or the undo of a run, or says why there can be none.
func newRetry(db *gorm.DB, actor catalog.Actor, runID string, scope models.RetryScope) (*Retry, error) {
	run, err := runstore.Get(db, runID)
	if err != nil {
		return nil, err
	}
	chain, err := runstore.ChainOf(db, run.ID)
	if err != nil {
		return nil, err
	}
	if scope == models.RetryUndo {
		return newUndo(db, actor, run, chain)
	}
	if _, retryable := Retryable(run, scope); !retryable {
		return nil, fault.New(fault.Conflict, "This run has nothing of that kind to retry, or has not ended yet.")
	}
	retry := &Retry{Of: run, Scope: scope, chain: chain}
	return retry, retry.checkConflictEarly(db)
}

// OpenRetry freezes a retry's targets and returns its form's token. ask is set
// if the form must be shown first: it needs a secret again, leaves out
// targets, makes outside calls, which cannot be taken back, or reverses a decision.
func (d *Dispatcher) OpenRetry(ctx context.Context, grant *access.Grant, retry *Retry) (token string, ask bool, err error) {
	if grant.Subject().Undo {
		token, err := d.freezeChanges(ctx, grant, retry)
		return token, true, err
	}
	var shown []forms.Shown
	if err := json.Unmarshal(retry.Of.ShownInput, &shown); err != nil {
		return "", false, err
	}
	needsSecret := slices.ContainsFunc(shown, func(s forms.Shown) bool { return s.Secret })
	// Someone chose to stop it, or to put it off: one press must not undo that.
	cancelled := retry.Of.State == models.Cancelled
	putOff := retry.Of.ScheduledAt != nil && time.Until(*retry.Of.ScheduledAt) > 0
	endedInTrial := retry.Of.TrialEnd != nil
	ask = kinds.Of(retry.Of.Kind).CallsOutside || needsSecret || cancelled || putOff || endedInTrial
	if kinds.Of(retry.Of.Kind).TargetsAreRows {
		token, err := d.freezeRows(ctx, grant, retry)
		return token, ask, err
	}
	if retry.Of.SelectionID == nil {
		return uuid.NewString(), ask, nil
	}
	selection, err := d.freeze(ctx, d.slowPool(), grant, retry, func(tx *gorm.DB) (candidates, error) {
		if !grant.Resource.Table.HasKey() {
			return matchAgain(tx, grant, *retry.Of.SelectionID)
		}
		listed, _ := Retryable(retry.Of, retry.Scope)
		description := message.New("What did not succeed in an earlier run")
		if retry.Scope == models.RetryUncertain {
			description = message.New("The uncertain calls of an earlier run")
		}
		return candidates{set: grant.Records(tx).WithKeys(runstore.RetryKeys(retry.Of, retry.Scope)), listed: listed, description: description}, nil
	})
	if err != nil {
		return "", false, err
	}
	return selection.ID, ask || selection.Total < selection.Asked, nil
}

// restartNotes warn that a retry would go on with what someone has stopped, or faster than they allowed.
func (r *Retry) restartNotes() (notes []message.Text) {
	if r.Of.State == models.Cancelled {
		notes = append(notes, message.New("The earlier run was cancelled. Submitting starts what it left."))
	}
	if r.Of.RateLimit > 0 {
		notes = append(notes, message.New("The earlier run was limited to %s a second. This one starts with no limit.", message.Count(r.Of.RateLimit, r.Of.Noun, r.Of.Nouns)))
	}
	return notes
}

// freezeRows stores the rows that the retry of an import takes as a selection, and returns its id.
func (d *Dispatcher) freezeRows(ctx context.Context, grant *access.Grant, retry *Retry) (string, error) {
	selection := &runstore.Selection{
		ID: uuid.NewString(), Subject: selectionSubject(grant, retry),
		DescriptionText: message.New("The rows that did not succeed in an earlier run"),
	}
	return selection.ID, d.slowPool().WithContext(ctx).Transaction(func(tx *gorm.DB) (err error) {
		if selection.Total, err = runstore.PackRows(tx, selection.ID, retry.Of); err != nil {
			return err
		}
		selection.Asked = selection.Total
		return runstore.SaveSelection(tx, selection)
	})
}
