package forms

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/rundesk/rundesk/internal/text/message"
)

// Env is what Parse needs to know about the person who filled in the form. A
// function may be nil if the form has no field of its kind.
type Env struct {
	Zone *time.Location // nil is UTC
	// Choices lists the choices of a Dynamic field.
	Choices func(ctx context.Context, f *Field) ([]Choice, error)
	// Pick finds the record that has a key, among those that the person may see.
	Pick func(ctx context.Context, f *Field, key string) (title string, found bool, err error)
	// File finds a staged file. The typed values of a file field are such ids.
	File func(ctx context.Context, f *Field, id string) (info FileInfo, found bool, err error)
	// Held is set for a form that edits a record, to that record's canonical values. An input
	// that still has its value is taken unchecked, and is left out of Parsed.Shown.
	Held Values
}

// Parsed is a valid submission. All its text is safe in JSON and jsonb. Fields
// that were left empty appear nowhere in it.
type Parsed struct {
	Values, Secrets Values // canonical; secret fields are only in Secrets
	Shown           []Shown
	Files           []FileInfo
}

// Parse validates what was typed, ignoring names that the form does not have.
// It returns one of three things: the submission, a message for every field in
// error, or an error if Env failed or a field type's own methods are broken.
func (f *Form) Parse(ctx context.Context, typed Values, env Env) (*Parsed, Errors, error) {
	env.Zone = orUTC(env.Zone)
	parsed := &Parsed{Values: Values{}, Secrets: Values{}}
	problems := Errors{}
	for _, field := range f.Fields {
		if field.isUnchanged(typed[field.Name], env) {
			if held := env.Held[field.Name]; held != nil {
				parsed.Values[field.Name] = held
			}
			continue
		}
		entries, err := field.parse(ctx, typed[field.Name], env)
		found, isProblem := errors.AsType[*problem](err)
		switch {
		case isProblem:
			problems[field.Name] = found.text
		case err != nil:
			return nil, nil, fmt.Errorf("input %q: %w", field.Name, err)
		case len(entries) > 0:
			parsed.add(field, entries)
		case !field.Secret && env.Held[field.Name] != nil:
			parsed.Shown = append(parsed.Shown, field.show(message.New("(emptied)")))
		}
	}
	if len(problems) > 0 {
		return nil, problems, nil
	}
	return parsed, nil, nil
}

// add records a field's valid entries. A secret's go into Secrets and nowhere else.
func (p *Parsed) add(f *Field, entries []validEntry) {
	var displayed []message.Text
	var files []FileInfo
	for _, entry := range entries {
		if f.Secret {
			p.Secrets[f.Name] = append(p.Secrets[f.Name], entry.canonical)
			continue
		}
		p.Values[f.Name] = append(p.Values[f.Name], entry.canonical)
		displayed = append(displayed, entry.display)
		if f.Kind == File {
			files = append(files, entry.file)
		}
	}
	shown := f.show(displayed...)
	shown.Files = files
	p.Shown = append(p.Shown, shown)
	p.Files = append(p.Files, files...)
}

// parse checks all that was typed for a field. An optional field that was left
// empty has no entries. A choice, record or file that is named twice counts once.
func (f *Field) parse(ctx context.Context, typed []string, env Env) ([]validEntry, error) {
	entries, err := f.entries(typed)
	switch {
	case err != nil:
		return nil, err
	case len(entries) > 0:
	case f.isCheckbox():
		entries = []string{"false"}
	case f.Required:
		return nil, problemf("is required")
	default:
		return nil, nil
	}
	choices, err := f.choices(ctx, env)
	if err != nil {
		return nil, err
	}
	var valid []validEntry
	seen := map[string]bool{}
	for i, text := range entries {
		entry, err := f.readEntry(ctx, text, choices, env)
		if found, ok := errors.AsType[*problem](err); ok && f.List && f.Kind != File {
			return nil, problemf("entry %d %s", i+1, found.text)
		}
		if err != nil {
			return nil, err
		}
		if f.isReference() && seen[entry.canonical] {
			continue
		}
		seen[entry.canonical] = true
		valid = append(valid, entry)
	}
	if f.isCheckbox() && f.Required && valid[0].canonical != "true" {
		return nil, problemf("must be ticked")
	}
	return valid, nil
}
