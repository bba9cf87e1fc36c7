// Package payload carries values between a form, a run's row and the work:
// inputs on the way in and results on the way out. Dispatch and the executor share it.
package payload

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"reflect"

	"gorm.io/gorm"

	"github.com/rundesk/rundesk/internal/declared/access"
	"github.com/rundesk/rundesk/internal/declared/catalog"
	"github.com/rundesk/rundesk/internal/input/forms"
	"github.com/rundesk/rundesk/internal/store/blobs"
	"github.com/rundesk/rundesk/internal/text/fault"
	"github.com/rundesk/rundesk/internal/work/crud"
	"github.com/rundesk/rundesk/models"
)

// Input is a validated form, as a run stores it.
type Input struct {
	Values  forms.Values
	Secrets forms.Values
}

// InputOf reads the stored input of a run or an approval.
func InputOf(requested models.Requested) (Input, error) {
	run := requested.Asked()
	var input Input
	err := json.Unmarshal(run.Input, &input.Values)
	if len(run.Secrets) > 0 {
		err = errors.Join(err, json.Unmarshal(run.Secrets, &input.Secrets))
	}
	return input, err
}

// FileLocator finds an input's file, and its URL if it has one yet.
type FileLocator func(id string) (file blobs.File, url string, err error)

// Build returns a pointer to the action's form struct, with its exact types.
func (s *Storage) Build(action *catalog.Action, input Input, locate FileLocator) (any, error) {
	value, err := action.Form.Build(input.Values, input.Secrets, func(id string) (reflect.Value, error) {
		file, url, err := locate(id)
		return action.Work.Input.File(catalog.File{
			FileInfo: InfoOf(file), URL: url,
			Open: func(ctx context.Context) (io.ReadCloser, error) { return s.Open(ctx, file) },
		}), err
	})
	if err != nil {
		return nil, err
	}
	return value.Addr().Interface(), nil
}

// ForWork returns what a run's work takes as its Input. find looks up a file's row.
func (s *Storage) ForWork(grant *access.Grant, runID string, input Input, find func(id string) (blobs.File, error)) (any, error) {
	form, err := s.Build(grant.Action, input, func(id string) (blobs.File, string, error) {
		file, err := find(id)
		return file, grant.Portal.RunFilePath(grant.Actor.TenantSlug, runID, id), err
	})
	if err != nil {
		return nil, fmt.Errorf("rebuild the input: %w", err)
	}
	var converted any
	err = fault.Catch(func() error { converted = grant.Action.Work.Input.Convert(form); return nil })
	return converted, err
}

// CheckPicks refuses an input that names a record which the actor can no longer see.
func (in Input) CheckPicks(db *gorm.DB, grant *access.Grant) error {
	for _, field := range grant.Action.Form.Fields {
		picked := append(in.Values[field.Name], in.Secrets[field.Name]...) //nolint:gocritic // One of the two is nil.
		if field.Kind != forms.Pick || len(picked) == 0 || crud.Untouched(grant, in.Values, in.Secrets)[field.Name] {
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
			return fault.New(fault.Forbidden, "The %s chosen as “%s” is no longer available.", view.Resource.Noun, field.Label)
		}
	}
	return nil
}
