package script

import (
	"github.com/rundesk/rundesk/internal/input/forms"
	"github.com/rundesk/rundesk/internal/service"
	"github.com/rundesk/rundesk/internal/text/storable"
	"github.com/rundesk/rundesk/models"
)

// Retry makes a linked run over what did not succeed. Asked again, it gives the same one.
// typed holds inputs as they would be typed into the form.
func (c Client) Retry(id string, again Again, typed forms.Values) (Reply, error) {
	scope := models.RetryUnfinished
	if again.Uncertain {
		scope = models.RetryUncertain
	}
	form, err := c.followUpForm(id, scope)
	if err != nil {
		return Reply{}, err
	}
	return c.followUp(form, Call{Input: again.Input, TryFirst: again.TryFirst}, typed)
}

// Undo makes a linked run that puts back what a run and its retries changed, or the chosen targets of
// that. If that is being done, or has been, it gives the undo that is doing it or did.
func (c Client) Undo(id string, undoing Undoing) (Reply, error) {
	if undoing.Cancel {
		if err := c.cancelForUndo(id, undoing); err != nil {
			return Reply{}, err
		}
	}
	form, err := c.followUpForm(id, models.RetryUndo)
	if err != nil {
		return Reply{}, err
	}
	if undoing.Targets != nil {
		if err := form.UndoOnly(texts(undoing.Targets.IDs)); err != nil {
			return Reply{}, err
		}
	}
	return c.followUp(form, Call{Preview: undoing.Preview, StartAt: undoing.StartAt, TryFirst: undoing.TryFirst}, nil)
}

func (c Client) cancelForUndo(id string, undoing Undoing) error {
	if undoing.Preview {
		return badRequest("A preview changes nothing, so it cannot cancel the run.")
	}
	run, err := c.Caller.Runs().Get(id)
	if err == nil {
		_, err = run.CancelForUndo()
	}
	return err
}

func describeUndo(run *service.Run) (*UndoStatus, error) {
	status, err := run.UndoStatus()
	if status == nil {
		return nil, err
	}
	described := &UndoStatus{
		Changed: status.Changed, PutBack: status.PutBack, Available: status.Offered, Requested: status.Requested, ApprovalID: status.RequestID,
	}
	if latest := status.Latest; latest != nil {
		described.ExecutionID, described.State, described.StartAt = latest.ID, latest.State, latest.StartsAt
	}
	return described, nil
}

func (c Client) followUpForm(id string, scope models.RetryScope) (*service.Form, error) {
	run, err := c.Caller.Runs().Get(id)
	if err != nil {
		return nil, err
	}
	return run.FollowUpForm(scope)
}

// followUp submits or previews a retry or an undo. Of call, it uses StartAt, TryFirst, Preview, and Input, which goes over the first run's inputs.
func (c Client) followUp(form *service.Form, call Call, typed forms.Values) (Reply, error) {
	earlier, _, err := form.BeginFollowUp()
	if err != nil {
		return Reply{}, err
	}
	if earlier != nil {
		return c.reply(earlier, false)
	}
	values, err := form.Defaults(nil)
	if err != nil {
		return Reply{}, err
	}
	if err := readJSONInputs(form.Action.Form, call.Input, values); err != nil {
		return Reply{}, err
	}
	for name, texts := range typed {
		if form.Action.Form.Field(name) == nil {
			return Reply{}, badRequest("The action has no input %q.", storable.Clean(name, 60))
		}
		values[name] = texts
	}
	submission := service.Submission{Input: values, TryFirst: tryFirstText(call.TryFirst)}
	if submission.StartAt, err = startAtText(call.StartAt); err != nil {
		return Reply{}, err
	}
	if call.Preview {
		return c.preview(form, submission)
	}
	receipt, err := form.Submit(submission)
	if err != nil {
		return Reply{}, renameOptions(err)
	}
	return c.reply(receipt, false)
}
