package api

import (
	"context"
	"encoding/json"

	"github.com/rundesk/rundesk/internal/work/dispatch"
	"github.com/rundesk/rundesk/models"
)

// Retry makes a linked run over what did not succeed. Asked again, it gives the same one.
func (s Service) Retry(ctx context.Context, id string, again Again) (Reply, error) {
	scope := models.RetryUnfinished
	if again.Uncertain {
		scope = models.RetryUncertain
	}
	return s.takeUp(ctx, id, scope, again.Input, false)
}

// Undo makes a linked run that puts back what a run changed. Asked again, it gives the same one.
func (s Service) Undo(ctx context.Context, id string, undoing Undoing) (Reply, error) {
	return s.takeUp(ctx, id, models.RetryUndo, nil, undoing.Preview)
}

func (s Service) takeUp(ctx context.Context, id string, scope models.RetryScope, input map[string]json.RawMessage, preview bool) (Reply, error) {
	run, err := s.find(ctx, id)
	if err != nil {
		return Reply{}, err
	}
	d := s.Dispatcher
	grant, retry, err := d.AuthorizeRetry(ctx, s.Actor, run.ID, scope)
	if err != nil {
		return Reply{}, err
	}
	earlier, err := d.Earlier(ctx, s.Actor.ID, "", retry)
	if err != nil {
		return Reply{}, err
	}
	if earlier.Request() != nil {
		return s.reply(ctx, dispatch.Receipt{Made: earlier}, false)
	}
	submission := dispatch.Submission{Subject: grant.Subject(), Origin: s.Origin, Retry: retry}
	if submission.Input, err = d.Defaults(ctx, grant, nil, retry); err != nil {
		return Reply{}, err
	}
	if err := readInput(grant.Action.Form, input, submission.Input); err != nil {
		return Reply{}, err
	}
	if submission.Token, _, err = d.OpenRetry(ctx, grant, retry); err != nil {
		return Reply{}, err
	}
	if preview {
		return s.preview(ctx, submission)
	}
	receipt, err := d.Submit(ctx, submission)
	if err != nil {
		return Reply{}, err
	}
	return s.reply(ctx, receipt, false)
}
