package dispatch

import (
	"context"
	"errors"
	"io"
	"iter"

	"gorm.io/gorm"

	"github.com/rundesk/rundesk/internal/declared/access"
	"github.com/rundesk/rundesk/internal/declared/catalog"
	"github.com/rundesk/rundesk/internal/declared/compile"
	"github.com/rundesk/rundesk/internal/input/forms"
	"github.com/rundesk/rundesk/internal/store/blobs"
	"github.com/rundesk/rundesk/internal/store/runstore"
	"github.com/rundesk/rundesk/internal/text/fault"
	"github.com/rundesk/rundesk/internal/text/message"
	"github.com/rundesk/rundesk/internal/work/crud"
	"github.com/rundesk/rundesk/internal/work/invoke"
	"github.com/rundesk/rundesk/internal/work/runfiles"
)

// Form is an action's form, opened for one actor on its targets.
type Form struct {
	*crud.Form
	// Env answers its questions about choices, records and files, as the actor may see them.
	Env forms.Env

	context catalog.FormContext
}

// OpenForm opens a form on the record of a record action, or on the selection of a bulk action,
// which is asked for only if the form reads it. Where the targets are not known, both are nil.
func (d *Dispatcher) OpenForm(ctx context.Context, grant *access.Grant, record any, selection func() (*runstore.Selection, error), retry *Retry) (*Form, error) {
	db := d.DB.WithContext(ctx)
	opened, err := crud.Open(db, grant, record)
	if err != nil {
		return nil, err
	}
	form := &Form{Form: opened, context: catalog.FormContext{View: grant.View, DB: db, Record: record}}
	if selection != nil && grant.Action.Placement == catalog.InBulk {
		form.context.Selected = selectedRecords(db, grant, selection)
	}
	form.Env = grant.Action.Work.Input.FormEnv(form.context)
	form.Env.Held, form.Env.Optional = opened.Stored, opened.OptionalGroups()
	form.Env.File = func(ctx context.Context, _ *forms.Field, id string) (forms.FileInfo, bool, error) {
		file, err := d.findFile(ctx, grant, retry, id)
		if errors.Is(err, blobs.ErrNotFound) {
			return forms.FileInfo{}, false, nil
		}
		return runfiles.InfoOf(file), err == nil, err
	}
	form.Env.Assumed, err = d.assume(ctx, opened)
	return form, err
}

// Pickable returns the records that one of the form's pickers offers.
func (f *Form) Pickable(ctx context.Context, field *forms.Field, others *forms.Others) (*catalog.View, error) {
	return f.Action.Work.Input.Pickable(ctx, f.context, field, others)
}

// selectedRecords yields those records of a selection that the actor can still reach.
func selectedRecords(db *gorm.DB, grant *access.Grant, find func() (*runstore.Selection, error)) iter.Seq2[any, error] {
	return func(yield func(any, error) bool) {
		selection, err := find()
		if err != nil {
			yield(nil, err)
			return
		}
		if selection == nil {
			return
		}
		reader := runstore.KeyReader{SelectionID: selection.ID}
		for position := int64(0); position < selection.Total; {
			keys, err := reader.From(db, position, compile.MaxChunk)
			if err != nil {
				yield(nil, err)
				return
			}
			found, err := grant.Records(db).Load(keys)
			if err != nil {
				yield(nil, err)
				return
			}
			for _, key := range keys {
				if record, ok := found[key]; ok && !yield(record, nil) {
					return
				}
			}
			position += int64(len(keys))
		}
	}
}

// findFile finds an upload of the actor's own, or of the run that is being retried.
func (d *Dispatcher) findFile(ctx context.Context, grant *access.Grant, retry *Retry, id string) (blobs.File, error) {
	file, err := d.Storage.Staged(ctx, id, grant.Actor.ID, grant.Actor.TenantID)
	if retry != nil && errors.Is(err, blobs.ErrNotFound) {
		return d.Storage.OfRun(ctx, retry.Of.ID, id)
	}
	return file, err
}

// fileFinder is findFile for one submission.
func (d *Dispatcher) fileFinder(ctx context.Context, s *submission) invoke.FileFinder {
	return func(id string) (blobs.File, error) { return d.findFile(ctx, s.grant, s.Retry, id) }
}

// Stage streams an upload to storage and returns its id, which is the field's
// value. A file past the field's limit gives a fault.TooLarge, without being read further.
func (d *Dispatcher) Stage(ctx context.Context, grant *access.Grant, field *forms.Field, name, contentType string, content io.Reader) (string, error) {
	file, err := d.Storage.Stage(ctx, blobs.Upload{
		Backend: d.Storage.Backend(grant.Action, field), Name: name, ContentType: contentType,
		OwnerID: grant.Actor.ID, TenantID: grant.Actor.TenantID, Limit: field.MaxSize,
	}, content)
	if errors.Is(err, blobs.ErrTooLarge) {
		return "", fault.AtField(fault.TooLarge, field.Name, message.New("must be at most %s", message.Size(field.MaxSize)))
	}
	if errors.Is(err, blobs.ErrUnavailable) {
		// At its field, so that the form comes back with what was typed.
		return "", fault.AtField(fault.Unavailable, field.Name, message.New("was not stored, because the file storage is not available. Send it again in a moment"))
	}
	return file.ID, err
}
