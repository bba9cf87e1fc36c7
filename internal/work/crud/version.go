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

// VersionInput travels with the inputs of a form that opens on a record's values. It holds a digest
// of each of them, so the model needs no version column, and a change to any other is no conflict.
const VersionInput = "_version"

// StoredValues returns a record's values as the canonical text of such a form, or nil for any other form.
func StoredValues(g *access.Grant, record any) (forms.Values, error) {
	if g.Action.Work.Current == nil || record == nil {
		return nil, nil
	}
	input := reflect.New(g.Action.Work.Input.Type)
	g.Action.Work.Current(g.Resource.Table, g.Action.Form, record, input)
	held, err := g.Action.Form.Canonical(input)
	// The zero of an input that is not a column is no value of the record's, and must not pass for one.
	maps.DeleteFunc(held, func(name string, _ []string) bool { return g.Resource.Table.Field(name) == nil })
	return held, err
}

// OpenForm returns what such a form shows for a record, with its version.
func OpenForm(g *access.Grant, record any) (forms.Values, error) {
	held, err := StoredValues(g, record)
	if err != nil {
		return nil, err
	}
	var digests []string
	for _, field := range g.Action.Form.Fields {
		digests = append(digests, digest(field.StoredGist(held[field.Name])))
	}
	values := g.Action.Form.Typed(held, g.Actor.Zone)
	values[VersionInput] = []string{strings.Join(digests, ".")}
	return values, nil
}

func digest(gist string) string {
	sum := sha256.Sum256([]byte(gist))
	return hex.EncodeToString(sum[:8])
}

// unseen takes the place of the digest of an input that a script did not give.
const unseen = "-"

// readDigests returns one for each field. If the version does not fit the form, none matches any value.
func readDigests(g *access.Grant, values forms.Values) []string {
	digests := strings.Split(strings.Join(values[VersionInput], ""), ".")
	if len(digests) != len(g.Action.Form.Fields) {
		return make([]string, len(g.Action.Form.Fields))
	}
	return digests
}

// KeepVersionOf narrows the version in an Opening to the inputs that a script gives, so that a change
// to another is no conflict. It stays whole for a form whose Validate may have relied on the others.
func KeepVersionOf(g *access.Grant, values forms.Values, given func(name string) bool) {
	if values[VersionInput] == nil || g.Action.Work.Input.Validate != nil {
		return
	}
	digests := readDigests(g, values)
	for i, field := range g.Action.Form.Fields {
		if !given(field.Name) {
			digests[i] = unseen
		}
	}
	values[VersionInput] = []string{strings.Join(digests, ".")}
}

// Untouched names the inputs of a stored form that were left empty, or in one that opened on a record, left as they were.
func Untouched(g *access.Grant, values, secrets forms.Values) map[string]bool {
	untouched, opened := map[string]bool{}, readDigests(g, values)
	for i, field := range g.Action.Form.Fields {
		if g.Action.Work.Current == nil || field.Secret {
			untouched[field.Name] = len(values[field.Name])+len(secrets[field.Name]) == 0
		} else {
			untouched[field.Name] = opened[i] == unseen || opened[i] == digest(field.StoredGist(values[field.Name]))
		}
	}
	return untouched
}

// CheckVersion returns a fault.Conflict if a record is no longer as it was when a form with those values opened.
// rebased is then that form on the record as it is now: an input that was left alone follows the other change.
func CheckVersion(g *access.Grant, record any, values forms.Values) (rebased forms.Values, err error) {
	now, err := OpenForm(g, record)
	if err != nil {
		return values, err
	}
	changed, was, is := map[string]message.Text{}, readDigests(g, values), readDigests(g, now)
	rebased = forms.Values{VersionInput: now[VersionInput]}
	for i, field := range g.Action.Form.Fields {
		if rebased[field.Name] = values[field.Name]; was[i] == is[i] || was[i] == unseen || field.Secret {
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
		"Someone changed this %s in the meantime, so nothing was saved.", g.Resource.Noun)}
}

// changedTo says what another person has made of a field.
func changedTo(field *forms.Field, texts []string) message.Text {
	switch text := strings.Join(texts, ", "); {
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
