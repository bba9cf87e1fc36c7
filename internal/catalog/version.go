package catalog

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"reflect"
	"strings"
	"time"

	"github.com/rundesk/rundesk/internal/fault"
	"github.com/rundesk/rundesk/internal/forms"
)

// VersionInput travels with the inputs of a form that opens on a record's values. It holds a digest
// of each of them, so the model needs no version column, and a change to any other is no conflict.
const VersionInput = "_version"

// Opening returns what such a form shows for a record, with its version.
func (g *Grant) Opening(record any) (forms.Values, error) {
	form, input := g.Action.Form, reflect.New(g.Action.Work.Input.Type)
	g.Action.Work.Current(g.Resource.Table, form, record, input)
	// The version is of the values in UTC, since the actor's zone may change while a request waits.
	stable, err := form.Encode(input, time.UTC)
	if err != nil {
		return nil, err
	}
	var digests []string
	for _, field := range form.Fields {
		digests = append(digests, digest(stable[field.Name]))
	}
	values, err := form.Encode(input, g.Actor.Zone)
	if err == nil {
		values[VersionInput] = []string{strings.Join(digests, ".")}
	}
	return values, err
}

func digest(texts []string) string {
	sum := sha256.Sum256(fmt.Appendf(nil, "%q", strings.Join(texts, "\n")))
	return hex.EncodeToString(sum[:8])
}

// Stale returns a fault.Conflict if a record is no longer as it was when a form with those values opened.
// rebased is then that form on the record as it is now: an input that was left alone follows the other change.
func (g *Grant) Stale(record any, values forms.Values) (rebased forms.Values, err error) {
	now, err := g.Opening(record)
	opened := strings.Join(values[VersionInput], "")
	if err != nil || opened == now[VersionInput][0] {
		return values, err
	}
	stale := &fault.Error{Code: fault.Conflict, Fields: map[string]string{}, Message: fmt.Sprintf(
		"Someone changed this %s after the form was opened, so nothing was saved. Check what is marked, and save again.", g.Resource.Noun)}
	was, is := strings.Split(opened, "."), strings.Split(now[VersionInput][0], ".")
	rebased = forms.Values{VersionInput: now[VersionInput]}
	for i, field := range g.Action.Form.Fields {
		if rebased[field.Name] = values[field.Name]; len(was) == len(is) && was[i] == is[i] || field.Secret {
			continue
		}
		stale.Fields[field.Name] = "was changed to " + inWords(field, now[field.Name])
		if len(was) == len(is) && was[i] == digest(values[field.Name]) {
			rebased[field.Name] = now[field.Name]
		}
	}
	return rebased, stale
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
