package crud

import (
	"crypto/sha256"
	"encoding/hex"
	"maps"
	"reflect"
	"strings"

	"github.com/rundesk/rundesk/internal/declared/access"
	"github.com/rundesk/rundesk/internal/input/forms"
	"github.com/rundesk/rundesk/internal/text/fault"
	"github.com/rundesk/rundesk/internal/text/message"
	"github.com/rundesk/rundesk/internal/text/storable"
)

// VersionInput names the hidden input with which an edit form notices that someone else has changed its record. It holds a
// digest of each value that the form opened with, so the model needs no version column, and a change to any other column
// is no conflict.
const VersionInput = "_version"

// StoredValues returns a record's values as the canonical text of the action's form. It returns nil unless that is an edit
// form, one that opens on a record's values.
func StoredValues(g *access.Grant, record any) (forms.Values, error) {
	if g.Action.Work.Current == nil || record == nil {
		return nil, nil
	}
	input := reflect.New(g.Action.Work.Input.Type)
	g.Action.Work.Current(g.Resource.Table, g.Action.Form, record, input)
	stored, err := g.Action.Form.Canonical(input)
	// The zero of an input that is not a column is no value of the record's, and must not pass for one.
	maps.DeleteFunc(stored, func(name string, _ []string) bool { return g.Resource.Table.Field(name) == nil })
	return stored, err
}

// OpenForm returns the values that an edit form first shows for a record, with its VersionInput.
func OpenForm(g *access.Grant, record any) (forms.Values, error) {
	stored, err := StoredValues(g, record)
	if err != nil {
		return nil, err
	}
	var digests []string
	for _, field := range g.Action.Form.Fields {
		digests = append(digests, digest(field.NormalizeStored(stored[field.Name])))
	}
	values := g.Action.Form.Typed(stored, g.Actor.Zone)
	values[VersionInput] = []string{strings.Join(digests, ".")}
	return values, nil
}

// digest is a short hash of one input's value.
func digest(text string) string {
	sum := sha256.Sum256([]byte(text))
	return hex.EncodeToString(sum[:8])
}

// notGiven takes the place of the digest of an input that a script did not give.
const notGiven = "-"

// readDigests returns the digest of each field from a form's VersionInput. If that does not fit the form, none matches any
// value.
func readDigests(g *access.Grant, values forms.Values) []string {
	digests := strings.Split(strings.Join(values[VersionInput], ""), ".")
	if len(digests) != len(g.Action.Form.Fields) {
		return make([]string, len(g.Action.Form.Fields))
	}
	return digests
}

// NarrowVersion limits the VersionInput in values, which come from OpenForm, to the inputs that a script gives, so that a
// change to another is no conflict. It stays whole for a form whose Validate may have relied on the others.
func NarrowVersion(g *access.Grant, values forms.Values, given func(name string) bool) {
	if values[VersionInput] == nil || g.Action.Work.Input.Validate != nil {
		return
	}
	digests := readDigests(g, values)
	for i, field := range g.Action.Form.Fields {
		if !given(field.Name) {
			digests[i] = notGiven
		}
	}
	values[VersionInput] = []string{strings.Join(digests, ".")}
}

// Untouched returns which inputs of a submitted form were left empty or, in an edit form, left as they were.
func Untouched(g *access.Grant, values, secrets forms.Values) map[string]bool {
	untouched := map[string]bool{}
	opened := readDigests(g, values)
	for i, field := range g.Action.Form.Fields {
		if g.Action.Work.Current == nil || field.Secret {
			untouched[field.Name] = len(values[field.Name])+len(secrets[field.Name]) == 0
		} else {
			untouched[field.Name] = opened[i] == notGiven || opened[i] == digest(field.NormalizeStored(values[field.Name]))
		}
	}
	return untouched
}

// CheckVersion returns a fault.Conflict if a record is no longer as it was when a form with those values opened.
// rebased is then the form to show again: it keeps what was typed, and has the record's new values in the inputs that were left alone.
func CheckVersion(g *access.Grant, record any, values forms.Values) (rebased forms.Values, err error) {
	now, err := OpenForm(g, record)
	if err != nil {
		return values, err
	}
	changed := map[string]message.Text{}
	was, is := readDigests(g, values), readDigests(g, now)
	rebased = forms.Values{VersionInput: now[VersionInput]}
	for i, field := range g.Action.Form.Fields {
		rebased[field.Name] = values[field.Name]
		if was[i] == is[i] || was[i] == notGiven || field.Secret {
			continue
		}
		changed[field.Name] = changedTo(field, now[field.Name])
		if was[i] == digest(field.Normalize(values[field.Name], g.Actor.Zone)) {
			rebased[field.Name] = now[field.Name]
		}
	}
	if len(changed) == 0 {
		return values, nil
	}
	return rebased, &fault.Error{Code: fault.Conflict, Fields: changed, Message: message.New(
		"Someone changed this %s in the meantime, so nothing was saved.", message.Label(g.Resource.Noun))}
}

// changedTo says what another person has made of a field.
func changedTo(field *forms.Field, texts []string) message.Text {
	text := strings.Join(texts, ", ")
	switch {
	case field.Kind == forms.Boolean && !field.Nullable && text == "", field.Kind == forms.Boolean && text == "false":
		return message.New("was changed to no")
	case field.Kind == forms.Boolean && text == "true":
		return message.New("was changed to yes")
	case text == "":
		return message.New("was changed to be empty")
	default:
		return message.New("was changed to “%s”", storable.Clean(text, 200))
	}
}
