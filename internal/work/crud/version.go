package crud

import (
	"crypto/sha256"
	"encoding/hex"
	"maps"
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

// What takes the place of the digest of an input that a script did not give, and of
// one that is hidden: a guess at its value could be tried against its digest.
const (
	notGiven = "-"
	notShown = "x"
)

// Current returns the values that an edit form first shows, with its VersionInput.
func (f *Form) Current() forms.Values { return f.withVersion(f.Stored, f.storedDigests()) }

// Reopen returns the values of an earlier run as the form of its retry shows them.
func (f *Form) Reopen(earlier forms.Values) forms.Values {
	if earlier[VersionInput] == nil {
		return f.Action.Form.Typed(earlier, f.Actor.Zone)
	}
	digests := readDigests(f.Grant, earlier)
	for i, field := range f.Action.Form.Whole().Fields {
		if digests[i] == notShown {
			digests[i] = digest(field.NormalizeStored(earlier[field.Name]))
		}
	}
	return f.withVersion(earlier, digests)
}

// withVersion returns canonical values as the actor's form shows them, with the digests of those that it has.
func (f *Form) withVersion(canonical forms.Values, digests []string) forms.Values {
	for i, field := range f.Action.Form.Whole().Fields {
		if f.Action.Form.IsHidden(field.Name) {
			digests[i] = notShown
		}
	}
	values := f.Action.Form.Typed(canonical, f.Actor.Zone)
	values[VersionInput] = []string{strings.Join(digests, ".")}
	return values
}

// storedDigests returns the digest of each input's value in the records, hidden or not.
func (f *Form) storedDigests() (digests []string) {
	for _, field := range f.Action.Form.Whole().Fields {
		digests = append(digests, digest(field.NormalizeStored(f.Stored[field.Name])))
	}
	return digests
}

// VersionToStore returns the VersionInput of a submitted edit as its run keeps it. Nothing that was sent for a hidden input counts.
func (f *Form) VersionToStore(typed forms.Values) string {
	digests, stored := readDigests(f.Grant, typed), f.storedDigests()
	for i, field := range f.Action.Form.Whole().Fields {
		hidden := f.Action.Form.IsHidden(field.Name)
		switch {
		case hidden && f.Action.Work.Input.Validate != nil:
			digests[i] = stored[i] // Validate may have relied on it.
		case hidden:
			digests[i] = notShown
		case digests[i] == notShown:
			digests[i] = "" // The form opened without it, so this matches no value.
		}
	}
	return storable.Clean(strings.Join(digests, "."), forms.DefaultLongTextLength)
}

// digest is a short hash of one input's value.
func digest(text string) string {
	sum := sha256.Sum256([]byte(text))
	return hex.EncodeToString(sum[:8])
}

// readDigests returns the digest of each field from a form's VersionInput. If that does not fit the form, none matches any
// value.
func readDigests(g *access.Grant, values forms.Values) []string {
	digests := strings.Split(strings.Join(values[VersionInput], ""), ".")
	if fields := g.Action.Form.Whole().Fields; len(digests) != len(fields) {
		return make([]string, len(fields))
	}
	return digests
}

// NarrowVersion limits the VersionInput in values, which come from Current, to the inputs that a script gives, so that a
// change to another is no conflict. It stays whole for a form whose Validate may have relied on the others.
func NarrowVersion(g *access.Grant, values forms.Values, given func(name string) bool) {
	if values[VersionInput] == nil || g.Action.Work.Input.Validate != nil {
		return
	}
	digests := readDigests(g, values)
	for i, field := range g.Action.Form.Whole().Fields {
		if !given(field.Name) && digests[i] != notShown {
			digests[i] = notGiven
		}
	}
	values[VersionInput] = []string{strings.Join(digests, ".")}
}

// Untouched returns which inputs of a submitted form were left empty or, in an edit form, left as they were.
func Untouched(g *access.Grant, values, secrets forms.Values) map[string]bool {
	untouched := map[string]bool{}
	opened := readDigests(g, values)
	for i, field := range g.Action.Form.Whole().Fields {
		switch {
		case g.Action.Work.Updates && g.Action.Form.IsHidden(field.Name):
			untouched[field.Name] = true
		case !g.Action.Work.Updates || field.Secret:
			untouched[field.Name] = len(values[field.Name])+len(secrets[field.Name]) == 0
		default:
			untouched[field.Name] = opened[i] == notGiven || opened[i] == notShown || opened[i] == digest(field.NormalizeStored(values[field.Name]))
		}
	}
	return untouched
}

// checkVersion returns a fault.Conflict if an edit's records are no longer as they were when the form of a run opened.
// The run may keep the error for others to read, so it quotes no restricted value.
func (f *Form) checkVersion(values forms.Values) error {
	if f.Stored == nil {
		return nil
	}
	was, is, now := readDigests(f.Grant, values), f.storedDigests(), f.Current()
	conflict, changed := newConflict(f.Grant), false
	for i, field := range f.Action.Form.Whole().Fields {
		if was[i] == is[i] || was[i] == notGiven || was[i] == notShown || field.Secret {
			continue
		}
		changed = true
		switch {
		case f.Action.Form.IsHidden(field.Name):
		case field.Restricted:
			conflict.Fields[field.Name] = message.New("was changed")
		default:
			conflict.Fields[field.Name] = changedTo(field, now[field.Name])
		}
	}
	if changed {
		return conflict
	}
	return nil
}

// Rebase returns a conflict if a form's records are no longer as they were when a form that is filled in as typed opened.
// rebased is then the form to show again: it keeps what was typed, and has the records' new values in the inputs that were left alone.
func (f *Form) Rebase(typed forms.Values) (rebased forms.Values, conflict *fault.Error) {
	if conflict := CheckSeen(f.Grant, f.Record, typed); conflict != nil {
		rebased = maps.Clone(typed)
		rebased[SeenInput] = Seen(f.Grant, f.Record)
		return rebased, conflict
	}
	if f.Stored == nil {
		return typed, nil
	}
	now := f.Current()
	was, is := readDigests(f.Grant, typed), readDigests(f.Grant, now)
	rebased, conflict = forms.Values{VersionInput: now[VersionInput]}, newConflict(f.Grant)
	for i, field := range f.Action.Form.Whole().Fields {
		if f.Action.Form.IsHidden(field.Name) {
			continue
		}
		rebased[field.Name] = typed[field.Name]
		if was[i] == is[i] || field.Secret {
			continue
		}
		if was[i] != notGiven {
			conflict.Fields[field.Name] = changedTo(field, now[field.Name])
		}
		if was[i] == notGiven || was[i] == notShown || was[i] == digest(field.Normalize(typed[field.Name], f.Actor.Zone)) {
			rebased[field.Name] = now[field.Name]
		}
	}
	if len(conflict.Fields) == 0 {
		return typed, nil
	}
	return rebased, conflict
}

func newConflict(g *access.Grant) *fault.Error {
	return &fault.Error{Code: fault.Conflict, Fields: map[string]message.Text{}, Message: message.New(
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
	case len(texts) == 1:
		return message.New("was changed to “%s”", field.Quoted(storable.Clean(text, 200)))
	default:
		return message.New("was changed to “%s”", storable.Clean(text, 200))
	}
}
