// Package invoke calls an application's work: it authorizes a stored run again, rebuilds its
// input, and stores its result. Workers, requests and previews share it. It also performs
// inline work, which is therefore the same in a request as on a worker.
package invoke

import (
	"context"
	"fmt"
	"io"
	"reflect"

	"gorm.io/gorm"

	"github.com/rundesk/rundesk/internal/declared/access"
	"github.com/rundesk/rundesk/internal/declared/catalog"
	"github.com/rundesk/rundesk/internal/store/blobs"
	"github.com/rundesk/rundesk/internal/store/runstore"
	"github.com/rundesk/rundesk/internal/text/fault"
	"github.com/rundesk/rundesk/internal/text/message"
	"github.com/rundesk/rundesk/internal/work/runfiles"
	"github.com/rundesk/rundesk/internal/work/runinput"
	"github.com/rundesk/rundesk/models"
)

// Authorize rebuilds a run's permissions from its row, as db sees them now. It also checks the inputs
// that were given, the records picked in them, and the rule that approved it, if one did.
func Authorize(ctx context.Context, db *gorm.DB, authorizer *access.Authorizer, run *models.Run, input runinput.Input) (*access.Grant, error) {
	grant, err := authorizer.Authorize(ctx, db, access.SubjectOf(run))
	if err != nil {
		return nil, err
	}
	if err := grant.CheckGiven(run); err != nil {
		return nil, err
	}
	if err := input.CheckPicks(db, grant); err != nil {
		return nil, err
	}
	if err := runstore.CheckRule(db, run); err != nil {
		return nil, err
	}
	return grant, nil
}

// CannotRunOn returns the error that refuses a whole request because of one record.
func CannotRunOn(grant *access.Grant, record any, code fault.Code, reason message.Text) error {
	return fault.New(code, "“%s” cannot run on %s. %s", grant.Action.LabelText(), grant.Resource.TitleText(record), reason)
}

// FileFinder looks up an uploaded file of an input by its id.
type FileFinder func(id string) (blobs.File, error)

// FormValue returns a pointer to the action's form struct, filled in from an input. Its files have no URL.
func FormValue(storage *runfiles.Storage, action *catalog.Action, input runinput.Input, find FileFinder) (any, error) {
	return buildForm(storage, action, input, find, func(string) string { return "" })
}

// WorkInput returns what a run's work takes as its Input.
func WorkInput(storage *runfiles.Storage, grant *access.Grant, runID string, input runinput.Input, find FileFinder) (any, error) {
	urlOf := func(fileID string) string { return grant.Portal.RunFilePath(grant.Actor.TenantSlug, runID, fileID) }
	form, err := buildForm(storage, grant.Action, input, find, urlOf)
	if err != nil {
		return nil, fmt.Errorf("rebuild the input: %w", err)
	}
	var converted any
	err = fault.Catch(func() error {
		converted = grant.Action.Work.Input.Convert(form)
		return nil
	})
	return converted, err
}

// buildForm is FormValue, with urlOf to give each file its URL.
func buildForm(storage *runfiles.Storage, action *catalog.Action, input runinput.Input, find FileFinder, urlOf func(fileID string) string) (any, error) {
	value, err := action.Form.Build(input.Values, input.Secrets, func(id string) (reflect.Value, error) {
		file, err := find(id)
		return action.Work.Input.File(catalog.File{
			FileInfo: runfiles.InfoOf(file), URL: urlOf(id),
			Open: func(ctx context.Context) (io.ReadCloser, error) { return storage.Open(ctx, file) },
		}), err
	})
	if err != nil {
		return nil, err
	}
	return value.Addr().Interface(), nil
}
