package script

import (
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"hash"
	"io"
	"maps"
	"reflect"
	"slices"
	"strings"

	"github.com/rundesk/rundesk/internal/input/forms"
	"github.com/rundesk/rundesk/internal/service"
	"github.com/rundesk/rundesk/internal/text/fault"
	"github.com/rundesk/rundesk/internal/text/message"
	"github.com/rundesk/rundesk/internal/text/storable"
)

// jsonTypes lists the JSON types that a field takes, the usual one first.
func jsonTypes(field *forms.Field) []string {
	zero := reflect.Zero(field.Type)
	switch {
	case field.Kind == forms.Integer:
		return []string{"integer"}
	case field.Kind == forms.Decimal:
		// A string keeps digits that a client's floats would lose.
		return []string{"number", "string"}
	case field.Kind == forms.Boolean:
		return []string{"boolean"}
	case (field.Kind == forms.Pick || field.Kind == forms.Select) && (zero.CanInt() || zero.CanUint()):
		return []string{"integer", "string"}
	}
	return []string{"string"}
}

// problemAt reports a problem with an input under the name that the script gave, which may be any text.
func problemAt(name string, problem message.Text) error {
	return fault.AtField(fault.Invalid, storable.Clean(name, 60), problem)
}

// readInputs returns a call's inputs over the form's defaults. typed holds those that were typed as a person would.
func (c Client) readInputs(form *service.Form, call Call, typed forms.Values) (forms.Values, error) {
	var record any
	if form.Key != nil {
		// Only for the defaults. Submit reports a record that is gone, unless this call is a repeat.
		record, _ = c.Caller.Records(form.View).Get(*form.Key)
	}
	values, err := form.Defaults(record)
	if err != nil {
		return nil, err
	}
	if err := readJSONInputs(form.Action.Form, call.Input, values); err != nil {
		return nil, err
	}
	for name := range typed {
		if field := form.Action.Form.Field(name); field == nil || field.Kind == forms.File {
			return nil, problemAt(name, message.New("is not a typed input of this action"))
		}
	}
	maps.Copy(values, typed)
	form.NarrowVersion(values, func(name string) bool {
		_, wasTyped := typed[name]
		return wasTyped || call.Input[name] != nil
	})
	return values, nil
}

// storeUploads streams a call's files to storage, adds their ids to values, and adds their contents to digest.
func storeUploads(form *service.Form, envelope Envelope, values forms.Values, digest hash.Hash) error {
	if envelope.Uploads == nil {
		return nil
	}
	if err := form.CheckBodyLength(envelope.Length); err != nil {
		return err
	}
	for upload, err := range envelope.Uploads {
		if err != nil {
			return err
		}
		field := form.Action.Form.Field(upload.Field)
		switch {
		case field == nil || field.Kind != forms.File:
			return problemAt(upload.Field, message.New("is not a file input of this action"))
		case len(values[field.Name]) == field.MaxItems:
			return problemAt(field.Name, message.New("takes at most %s", message.Count(field.MaxItems, "file", "files")))
		}
		sum := sha256.New()
		id, err := form.Upload(field, upload.Name, upload.ContentType, io.TeeReader(upload.Content, sum))
		if err != nil {
			return err
		}
		fmt.Fprintf(digest, "%q %q %x\n", upload.Field, upload.Name, sum.Sum(nil))
		values[field.Name] = append(values[field.Name], id)
	}
	return nil
}

// readJSONInputs puts JSON inputs into values, as the text that a form would send.
func readJSONInputs(form *forms.Form, input map[string]json.RawMessage, values forms.Values) error {
	var problems []error
	for name, raw := range input {
		field := form.Field(name)
		if field == nil {
			problems = append(problems, problemAt(name, notAnInput(form, name)))
			continue
		}
		texts, problem := readField(field, raw)
		if !problem.IsZero() {
			problems = append(problems, problemAt(name, problem))
		}
		values[name] = texts
	}
	return errors.Join(problems...)
}

// notAnInput is the problem of a name that the form lacks.
func notAnInput(form *forms.Form, name string) message.Text {
	for _, field := range form.Fields {
		if field.Group != nil && field.Group.Name == name {
			return message.New("is a group: give each of its inputs by its full name, such as %s", field.Name)
		}
	}
	return message.New("is not an input of this action")
}

// readField returns one JSON input as text, an entry for each of a list's, or what is wrong with it.
func readField(field *forms.Field, raw json.RawMessage) (texts []string, problem message.Text) {
	entries, types := []json.RawMessage{raw}, jsonTypes(field)
	wrongType := message.New("must be of type %s", strings.Join(types, " or "))
	switch {
	case string(raw) == "null":
		return nil, message.Text{}
	case field.Kind == forms.File:
		return nil, message.New("is a file: send it as a part of a multipart/form-data body, or by MCP in files")
	case field.List:
		wrongType = message.New("must be an array of type %s", strings.Join(types, " or "))
		if json.Unmarshal(raw, &entries) != nil {
			return nil, wrongType
		}
	}
	for _, entry := range entries {
		text, kind := scalar(entry)
		if whole, ok := wholeNumber(text); ok && kind == "number" && slices.Contains(types, "integer") {
			text, kind = whole, "integer"
		}
		if !slices.Contains(types, kind) {
			return nil, wrongType
		}
		if field.List && strings.ContainsAny(text, "\r\n") {
			return nil, message.New("cannot have a line break within an entry")
		}
		texts = append(texts, text)
	}
	return texts, message.Text{}
}
