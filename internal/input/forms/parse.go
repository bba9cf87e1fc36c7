package forms

import (
	"context"
	"errors"
	"fmt"
	"time"
)

// Env is what Parse needs to know about the person who filled in the form. A
// function may be nil if the form has no field of its kind.
type Env struct {
	Zone    *time.Location // nil is UTC
	Choices func(ctx context.Context, f *Field) ([]Choice, error)
	Pick    func(ctx context.Context, f *Field, key string) (title string, found bool, err error)
	// File finds a staged file. The typed values of a file field are such ids.
	File func(ctx context.Context, f *Field, id string) (info FileInfo, found bool, err error)
	// Held is set for a form that opens on a record, to that record's canonical values.
	// An input that is left so is taken unchecked, and is not among the Shown.
	Held Values
}

// Shown is a filled-in field as the run's page shows it. A secret has no Text.
type Shown struct {
	Name   string     `json:"name"`
	Label  string     `json:"label"`
	Text   []string   `json:"text,omitempty"`
	Secret bool       `json:"secret,omitempty"`
	Files  []FileInfo `json:"files,omitempty"`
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
		if field.keeps(typed[field.Name], env) {
			if held := env.Held[field.Name]; held != nil {
				parsed.Values[field.Name] = held
			}
			continue
		}
		readings, err := field.parse(ctx, typed[field.Name], env)
		switch found, faulty := errors.AsType[*problem](err); {
		case faulty:
			problems[field.Name] = found.text
		case err != nil:
			return nil, nil, fmt.Errorf("input %q: %w", field.Name, err)
		case len(readings) > 0:
			parsed.add(field, readings)
		case !field.Secret && env.Held[field.Name] != nil:
			parsed.Shown = append(parsed.Shown, Shown{Name: field.Name, Label: field.Label, Text: []string{"(emptied)"}})
		}
	}
	if len(problems) > 0 {
		return nil, problems, nil
	}
	return parsed, nil, nil
}

func (p *Parsed) add(f *Field, readings []reading) {
	shown := Shown{Name: f.Name, Label: f.Label, Secret: f.Secret}
	for _, r := range readings {
		if f.Secret {
			p.Secrets[f.Name] = append(p.Secrets[f.Name], r.canonical)
			continue
		}
		p.Values[f.Name] = append(p.Values[f.Name], r.canonical)
		shown.Text = append(shown.Text, storable(r.shown))
		if f.Kind == File {
			shown.Files = append(shown.Files, r.file)
		}
	}
	p.Shown = append(p.Shown, shown)
	p.Files = append(p.Files, shown.Files...)
}

func (f *Field) parse(ctx context.Context, typed []string, env Env) ([]reading, error) {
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
	var readings []reading
	seen := map[string]bool{}
	for i, entry := range entries {
		r, err := f.readEntry(ctx, entry, choices, env)
		if found, ok := errors.AsType[*problem](err); ok && f.List && f.Kind != File {
			return nil, problemf("entry %d %s", i+1, found.text)
		} else if err != nil {
			return nil, err
		}
		if f.isReference() && seen[r.canonical] {
			continue
		}
		seen[r.canonical] = true
		readings = append(readings, r)
	}
	if f.isCheckbox() && f.Required && readings[0].canonical != "true" {
		return nil, problemf("must be ticked")
	}
	return readings, nil
}
