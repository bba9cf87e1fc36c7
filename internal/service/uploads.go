package service

import (
	"errors"
	"io"

	"github.com/rundesk/rundesk/internal/input/forms"
	"github.com/rundesk/rundesk/internal/store/blobs"
	"github.com/rundesk/rundesk/internal/text/fault"
	"github.com/rundesk/rundesk/internal/text/message"
	"github.com/rundesk/rundesk/internal/work/runfiles"
)

// ErrUploadCutShort is the error for a file whose sender stopped before its end.
var ErrUploadCutShort = fault.New(fault.BadRequest, "The body did not arrive whole.")

// Upload streams a file to storage and returns its id, which is the field's value.
func (f *Form) Upload(field *forms.Field, name, contentType string, content io.Reader) (string, error) {
	id, err := f.dispatcher().Stage(f.caller.ctx, f.Grant, field, name, contentType, content)
	if blobs.FromSender(err) {
		return "", ErrUploadCutShort
	}
	return id, err
}

// roomForText is room in a multipart body for its text or JSON, and for the headers of its parts.
const roomForText = 40 << 20

// CheckBodyLength refuses a body whose declared length is more than the form's
// files could fill. A length that is not known is 0 or less, and passes.
func (f *Form) CheckBodyLength(length int64) error {
	var files []*forms.Field
	var room float64 // Declared sizes may overflow an integer.
	for _, field := range f.Action.Form.Fields {
		if field.Kind == forms.File {
			files = append(files, field)
			room += float64(field.MaxSize) * float64(field.MaxItems)
		}
	}
	if len(files) == 0 || float64(length) <= room+roomForText {
		return nil
	}
	if only := files[0]; len(files) == 1 && only.MaxItems == 1 {
		return fault.AtField(fault.TooLarge, only.Name, message.New("must be at most %s", message.Size(only.MaxSize)))
	}
	// The length does not say which file is at fault.
	limits := make([]message.Text, len(files))
	for i, field := range files {
		limits[i] = message.Plural(field.MaxItems, "%s takes %s file of at most %s.", "%s takes %s files of at most %s.",
			message.Label(field.Label), message.Number(field.MaxItems), message.Size(field.MaxSize))
	}
	return fault.New(fault.TooLarge, "The files are too large, so none was stored. %s", message.Join(" ", limits...))
}

// StagedFiles describes those of some files that the caller has uploaded.
func (f *Form) StagedFiles(ids []string) ([]forms.FileInfo, error) {
	var files []forms.FileInfo
	for _, id := range ids {
		file, err := f.dispatcher().Storage.Staged(f.caller.ctx, id, f.Actor.ID, f.Actor.TenantID)
		if errors.Is(err, blobs.ErrNotFound) {
			continue
		}
		if err != nil {
			return nil, err
		}
		files = append(files, runfiles.InfoOf(file))
	}
	return files, nil
}
