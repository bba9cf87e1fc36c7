package web

import (
	"errors"
	"io"
	"mime/multipart"

	"github.com/rundesk/rundesk/internal/api"
	"github.com/rundesk/rundesk/internal/input/forms"
	"github.com/rundesk/rundesk/internal/store/blobs"
	"github.com/rundesk/rundesk/internal/text/fault"
	"github.com/rundesk/rundesk/internal/text/message"
	"github.com/rundesk/rundesk/internal/text/words"
)

const (
	maxParts = 10_000
	// Of a refused file, this much more is read for the sake of the fields after it.
	maxSkipped = 8 << 20
)

// readInputs reads an action's form, streaming its files to storage, and gives
// their ids as their fields' values. If it returns both values and an error,
// the form can be shown again with them.
func (a *actionRequest) readInputs() (forms.Values, error) {
	parts, err := a.r.MultipartReader()
	if err != nil {
		values, err := a.readForm(maxFormBytes)
		return forms.Values(values), err
	}
	reader := inputReader{actionRequest: a, values: forms.Values{}, uploads: forms.Values{}, textLeft: maxFormBytes}
	tooLong := api.CheckLength(a.grant.Action.Form, a.r.ContentLength)
	var problems []error
	for count := 0; ; count++ {
		part, err := parts.NextPart()
		if err == io.EOF { //nolint:errorlint // A body that was cut short gives a wrapped EOF.
			break
		}
		if err != nil {
			return nil, errBadForm
		}
		if count == maxParts {
			return nil, fault.New(fault.TooLarge, "A form with files can have at most %s values.", words.Number(maxParts))
		}
		// A form's files come last, so what was typed has been read and can be shown again.
		if tooLong != nil && part.FileName() != "" {
			a.w.Header().Set("Connection", "close")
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
				return nil, errBadForm
			}
			a.w.Header().Set("Connection", "close")
			break
		}
	}
	for name, ids := range reader.uploads {
		// A new file replaces the staged one, where there is room for only one.
		if a.grant.Action.Form.Field(name).List {
			ids = append(reader.values[name], ids...)
		}
		reader.values[name] = ids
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

type inputReader struct {
	*actionRequest
	values, uploads forms.Values
	textLeft        int64
}

func (r *inputReader) read(part *multipart.Part) error {
	name := part.FormName()
	if part.FileName() == "" {
		text, err := io.ReadAll(io.LimitReader(part, r.textLeft+1))
		if r.textLeft -= int64(len(text)); r.textLeft < 0 {
			return errFormTooLarge(maxFormBytes)
		}
		if err != nil {
			return errBadForm
		}
		// An empty file input arrives as an empty part.
		if field := r.grant.Action.Form.Field(name); len(text) > 0 || field == nil || field.Kind != forms.File {
			r.values[name] = append(r.values[name], string(text))
		}
		return nil
	}
	field := r.grant.Action.Form.Field(name)
	if field == nil || field.Kind != forms.File {
		return nil
	}
	if len(r.uploads[name]) == field.MaxItems {
		return &fault.Error{Fields: map[string]message.Text{name: message.New("takes at most %s", words.Count(field.MaxItems, "file", "files"))}}
	}
	id, err := r.Dispatcher.Stage(r.ctx, r.grant, field, part.FileName(), part.Header.Get("Content-Type"), part)
	if blobs.FromSender(err) {
		return errBadForm
	}
	if err == nil {
		r.uploads[name] = append(r.uploads[name], id)
	}
	return err
}
