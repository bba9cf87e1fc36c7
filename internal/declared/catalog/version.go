package catalog

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"maps"
	"reflect"
	"strings"

	"github.com/rundesk/rundesk/internal/input/forms"
	"github.com/rundesk/rundesk/internal/text/fault"
)

// VersionInput travels with the inputs of a form that opens on a record's values. It holds a digest
// of each of them, so the model needs no version column, and a change to any other is no conflict.
const VersionInput = "_version"

// Held returns a record's values as the canonical text of such a form, or nil for any other form.
func (g *Grant) Held(record any) (forms.Values, error) {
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

// Opening returns what such a form shows for a record, with its version.
func (g *Grant) Opening(record any) (forms.Values, error) {
	held, err := g.Held(record)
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

// digests returns one for each field. If the version does not fit the form, none matches any value.
func (g *Grant) digests(values forms.Values) []string {
	digests := strings.Split(strings.Join(values[VersionInput], ""), ".")
	if len(digests) != len(g.Action.Form.Fields) {
		return make([]string, len(g.Action.Form.Fields))
	}
	return digests
}

// KeepVersionOf narrows the version in an Opening to the inputs that a script gives, so that a change
// to another is no conflict. It stays whole for a form whose Validate may have relied on the others.
func (g *Grant) KeepVersionOf(values forms.Values, given func(name string) bool) {
	if values[VersionInput] == nil || g.Action.Work.Input.Validate != nil {
		return
	}
	digests := g.digests(values)
	for i, field := range g.Action.Form.Fields {
		if !given(field.Name) {
			digests[i] = unseen
		}
	}
	values[VersionInput] = []string{strings.Join(digests, ".")}
}

// Untouched names the inputs of a stored form that were left empty, or in one that opened on a record, left as they were.
func (g *Grant) Untouched(values, secrets forms.Values) map[string]bool {
	untouched, opened := map[string]bool{}, g.digests(values)
	for i, field := range g.Action.Form.Fields {
		if g.Action.Work.Current == nil || field.Secret {
			untouched[field.Name] = len(values[field.Name])+len(secrets[field.Name]) == 0
		} else {
			untouched[field.Name] = opened[i] == unseen || opened[i] == digest(field.StoredGist(values[field.Name]))
		}
	}
	return untouched
}

// Stale returns a fault.Conflict if a record is no longer as it was when a form with those values opened.
// rebased is then that form on the record as it is now: an input that was left alone follows the other change.
func (g *Grant) Stale(record any, values forms.Values) (rebased forms.Values, err error) {
	now, err := g.Opening(record)
	if err != nil {
		return values, err
	}
	changed, was, is := map[string]string{}, g.digests(values), g.digests(now)
	rebased = forms.Values{VersionInput: now[VersionInput]}
	for i, field := range g.Action.Form.Fields {
		if rebased[field.Name] = values[field.Name]; was[i] == is[i] || was[i] == unseen || field.Secret {
			continue
		}
		changed[field.Name] = "was changed to " + inWords(field, now[field.Name])
		if was[i] == digest(field.Normalize(values[field.Name], g.Actor.Zone)) {
			rebased[field.Name] = now[field.Name]
		}
	}
	if len(changed) == 0 {
		return values, nil
	}
	return rebased, &fault.Error{Code: fault.Conflict, Fields: changed, Message: fmt.Sprintf(
		"Someone changed this %s in the meantime, so nothing was saved.", g.Resource.Noun)}
}

func inWords(field *forms.Field, texts []string) string {
	switch text := strings.Join(texts, ", "); {
	case field.Kind == forms.Boolean && !field.Nullable && text == "", field.Kind == forms.Boolean && text == "false":
		return "no"
	case field.Kind == forms.Boolean && text == "true":
		return "yes"
	case text == "":
		return "be empty"
	default:
		return "“" + fault.Clean(text, 200) + "”"
	}
}
