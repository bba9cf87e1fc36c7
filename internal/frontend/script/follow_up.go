package script

import (
	"encoding/json"

	"github.com/rundesk/rundesk/internal/service"
	"github.com/rundesk/rundesk/models"
)

// Retry makes a linked run over what did not succeed. Asked again, it gives the same one.
func (c Client) Retry(id string, again Again) (Reply, error) {
	scope := models.RetryUnfinished
	if again.Uncertain {
		scope = models.RetryUncertain
	}
	return c.followUp(id, scope, again.Input, false)
}

// Undo makes a linked run that puts back what a run changed. Asked again, it gives the same one.
func (c Client) Undo(id string, undoing Undoing) (Reply, error) {
	return c.followUp(id, models.RetryUndo, nil, undoing.Preview)
}

// followUp submits or previews a retry or an undo. input goes over the first run's inputs.
func (c Client) followUp(id string, scope models.RetryScope, input map[string]json.RawMessage, onlyPreview bool) (Reply, error) {
	run, err := c.Caller.Runs().Get(id)
	if err != nil {
		return Reply{}, err
	}
	form, err := run.FollowUpForm(scope)
	if err != nil {
		return Reply{}, err
	}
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
	if err := readJSONInputs(form.Action.Form, input, values); err != nil {
		return Reply{}, err
	}
	if onlyPreview {
		return preview(form, service.Submission{Input: values})
	}
	receipt, err := form.Submit(service.Submission{Input: values})
	if err != nil {
		return Reply{}, err
	}
	return c.reply(receipt, false)
}
