package web

import (
	"errors"
	"io"
	"mime/multipart"

	"github.com/rundesk/rundesk/internal/frontend/httpbase"
	"github.com/rundesk/rundesk/internal/input/forms"
	"github.com/rundesk/rundesk/internal/service"
	"github.com/rundesk/rundesk/internal/text/fault"
	"github.com/rundesk/rundesk/internal/text/message"
)

const (
	maxParts = 10_000
	// Of a refused file, this much more is read for the sake of the fields after it.
	maxSkipped = 8 << 20
)

// readInputs is readPosted, with numbers and dates as the service takes them.
func (a *actionRequest) readInputs() (forms.Values, error) {
	values, problem := a.readPosted()
	if err := a.readNotation(values); err != nil {
		return nil, err
	}
	return values, problem
}

// readPosted reads an action's form, streaming its files to storage, and gives
// their ids as their fields' values. If it returns both values and an error,
// the form can be shown again with them.
func (a *actionRequest) readPosted() (forms.Values, error) {
	parts, err := a.R.MultipartReader()
	if err != nil {
		values, err := a.readForm(maxFormBytes)
		return forms.Values(values), err
	}
	reader := inputReader{actionRequest: a, values: forms.Values{}, uploads: forms.Values{}, textLeft: maxFormBytes}
	tooLong := a.form.CheckBodyLength(a.R.ContentLength)
	var problems []error
	for count := 0; ; count++ {
		part, err := parts.NextPart()
		if err == io.EOF { //nolint:errorlint // A body that was cut short gives a wrapped EOF.
			break
		}
		if err != nil {
			return nil, httpbase.ErrBadForm
		}
		if count == maxParts {
			return nil, fault.New(fault.TooLarge, "A form with files can have at most %s values.", message.Number(maxParts))
		}
		// A form's files come last, so what was typed has been read and can be shown again.
		if tooLong != nil && part.FileName() != "" {
			a.W.Header().Set("Connection", "close")
			return reader.values, asFormProblem(tooLong)
		}
		if err := reader.read(part); err != nil {
			problem := fault.Merge(err)
			if problem == nil || len(problem.Fields) == 0 {
				return nil, err
			}
			problems = append(problems, asFormProblem(problem))
		}
		if skipped, _ := io.CopyN(io.Discard, part, maxSkipped); skipped == maxSkipped {
			if len(problems) == 0 {
				return nil, httpbase.ErrBadForm
			}
			a.W.Header().Set("Connection", "close")
			break
		}
	}
	for name, ids := range reader.uploads {
		// A new file replaces the staged one, where there is room for only one.
		if a.form.Action.Form.Field(name).List {
			ids = append(reader.values[name], ids...)
		}
		reader.values[name] = ids
		if action := a.form.Action; action.Row != nil && name == action.SheetField().Name {
			forgetReading(reader.values)
		}
	}
	return reader.values, errors.Join(problems...)
}

// asFormProblem gives a refusal that names fields the status of any form that needs correcting.
func asFormProblem(err error) error {
	if problem := fault.Merge(err); problem != nil && len(problem.Fields) > 0 {
		return &fault.Error{Code: fault.Invalid, Fields: problem.Fields}
	}
	return err
}

// inputReader collects the parts of a multipart form. uploads holds the ids of the files that it has stored.
type inputReader struct {
	*actionRequest
	values, uploads forms.Values
	textLeft        int64
}

// read takes one part of the form: it keeps text, and stores a file.
func (r *inputReader) read(part *multipart.Part) error {
	name := part.FormName()
	if part.FileName() == "" {
		text, err := io.ReadAll(io.LimitReader(part, r.textLeft+1))
		r.textLeft -= int64(len(text))
		if r.textLeft < 0 {
			return errFormTooLarge(maxFormBytes)
		}
		if err != nil {
			return httpbase.ErrBadForm
		}
		// An empty file input arrives as an empty part.
		if field := r.form.Action.Form.Field(name); len(text) > 0 || field == nil || field.Kind != forms.File {
			r.values[name] = append(r.values[name], string(text))
		}
		return nil
	}
	field := r.form.Action.Form.Field(name)
	if field == nil || field.Kind != forms.File {
		return nil
	}
	if len(r.uploads[name]) == field.MaxItems {
		return fault.AtField(fault.Invalid, name, message.New("takes at most %s", message.Count(field.MaxItems, "file", "files")))
	}
	id, err := r.form.Upload(field, part.FileName(), part.Header.Get("Content-Type"), part)
	if errors.Is(err, service.ErrUploadCutShort) {
		return httpbase.ErrBadForm
	}
	if err == nil {
		r.uploads[name] = append(r.uploads[name], id)
	}
	return err
}
