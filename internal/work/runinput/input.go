// Package runinput holds the input that a run stores, and keeps its secrets
// out of whatever the application's code says about it.
package runinput

import (
	"encoding/json"
	"errors"
	"slices"

	"gorm.io/gorm"

	"github.com/rundesk/rundesk/internal/declared/access"
	"github.com/rundesk/rundesk/internal/input/forms"
	"github.com/rundesk/rundesk/internal/text/fault"
	"github.com/rundesk/rundesk/internal/text/message"
	"github.com/rundesk/rundesk/internal/work/crud"
	"github.com/rundesk/rundesk/models"
)

// Input is a validated form, as a run stores it.
type Input struct {
	Values forms.Values
	// Secrets are the values of secret fields. They are stored apart, and wiped when the run ends.
	Secrets forms.Values
}

// Of reads the stored input of a run or an approval.
func Of(requested models.Requested) (Input, error) {
	request := requested.Asked()
	var input Input
	err := json.Unmarshal(request.Input, &input.Values)
	if len(request.Secrets) > 0 {
		err = errors.Join(err, json.Unmarshal(request.Secrets, &input.Secrets))
	}
	return input, err
}

// CheckPicks refuses an input in which the actor picked a record that they can no longer see.
func (in Input) CheckPicks(db *gorm.DB, grant *access.Grant) error {
	for _, field := range grant.Action.Form.Fields {
		if field.Kind != forms.Pick {
			continue
		}
		picked := slices.Concat(in.Values[field.Name], in.Secrets[field.Name])
		if len(picked) == 0 || crud.Untouched(grant, in.Values, in.Secrets)[field.Name] {
			continue
		}
		view, err := grant.OpenResource(field.Pick)
		if err != nil {
			return err
		}
		keys, malformed := view.Resource.Table.ParseKeys(picked)
		found, err := view.Records(db).Load(keys)
		if err != nil {
			return err
		}
		if malformed > 0 || len(found) < len(keys) {
			return fault.New(fault.Forbidden, "The %s chosen as “%s” is no longer available.", message.Label(view.Resource.Noun), message.Label(field.Label))
		}
	}
	return nil
}
