package forms

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/rundesk/rundesk/internal/text/message"
)

// Env is what Parse needs to know about the person who filled in the form. A
// function may be nil if the form has no field of its kind.
type Env struct {
	Zone *time.Location // nil is UTC
	// Choices lists the choices of a Dynamic field.
	Choices func(ctx context.Context, f *Field, others *Others) ([]Choice, error)
	// Pick finds the record that has a key, among those that the person may see.
	Pick func(ctx context.Context, f *Field, key string, others *Others) (title message.Text, found bool, err error)
	// File finds a staged file. The typed values of a file field are such ids.
	File func(ctx context.Context, f *Field, id string) (info FileInfo, found bool, err error)
	// Held is set for a form that edits a record, to that record's canonical values. An input
	// that still has its value is taken unchecked, and is left out of Parsed.Shown.
	Held Values
	// Assumed has the canonical values of the form's Hidden fields, which are taken unchecked.
	Assumed Values
	// Optional are the groups that may be left empty as a whole, whichever of their fields are required.
	Optional map[*Group]bool

	// others is set while one field is read.
	others *Others
	// unshown is set if only the canonical values are wanted.
	unshown bool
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
	for _, field := range f.Whole().Fields {
		read, err := f.read(ctx, f.Others(field, typed, env))
		found, isProblem := errors.AsType[*problem](err)
		switch {
		case isProblem:
			problems[field.Name] = found.text
		case err != nil:
			return nil, nil, fmt.Errorf("input %q: %w", field.Name, err)
		case !read.entered:
			parsed.keep(field, read.values)
		case len(read.entries) > 0:
			shown := parsed.add(field, read)
			shown.Default = field.Restricted && env.Held == nil && field.isDefault(typed[field.Name], env.Zone)
			parsed.Shown = append(parsed.Shown, shown)
		case !field.Secret && env.Held[field.Name] != nil, field.Restricted && env.Held == nil && !field.isDefault(nil, env.Zone):
			parsed.Shown = append(parsed.Shown, field.show(message.New("(emptied)")))
		}
	}
	if len(problems) > 0 {
		return nil, problems, nil
	}
	return parsed, nil, nil
}

// reading is what one field comes to.
type reading struct {
	values []string // canonical
	// entered is set if they were typed and checked, and entries then describes them.
	entered bool
	entries []validEntry
}

// read finds the value of the field that others is for. What is wrong with the typed text is a *problem.
func (f *Form) read(ctx context.Context, others *Others) (reading, error) {
	field, env := others.field, others.env
	typed, held := others.typed[field.Name], reading{values: env.Held[field.Name]}
	env.others = others
	switch {
	case f.Field(field.Name) == nil:
		return reading{values: env.Assumed[field.Name]}, nil
	case env.Optional[field.Group] && f.isEmpty(field.Group, others.typed, env):
		return reading{}, nil
	case !field.isUnchanged(typed, env):
		return field.readTyped(ctx, typed, env)
	case !field.Dynamic && !field.Scoped:
		return held, nil
	}
	// A choice that was left alone is checked after all if what it depends on has changed.
	if _, err := field.parse(ctx, typed, env); err != nil && others.Changed {
		return reading{}, err
	}
	return held, nil
}

func (f *Field) readTyped(ctx context.Context, typed []string, env Env) (reading, error) {
	entries, err := f.parse(ctx, typed, env)
	read := reading{entered: true, entries: entries, values: make([]string, len(entries))}
	for i, entry := range entries {
		read.values[i] = entry.canonical
	}
	return read, err
}

// isEmpty reports whether nothing is typed into any field of a group.
func (f *Form) isEmpty(group *Group, typed Values, env Env) bool {
	return !slices.ContainsFunc(f.Fields, func(field *Field) bool {
		return field.Group == group && field.Normalize(typed[field.Name], env.Zone) != ""
	})
}

// keep records canonical values. A secret's go into Secrets and nowhere else.
func (p *Parsed) keep(f *Field, values []string) {
	switch {
	case len(values) > 0 && f.Secret:
		p.Secrets[f.Name] = values
	case len(values) > 0:
		p.Values[f.Name] = values
	case f.Required:
		p.Values[f.Name] = []string{}
	}
}

// add records a field's valid entries, and returns how to show them.
func (p *Parsed) add(f *Field, read reading) Shown {
	p.keep(f, read.values)
	if f.Secret {
		return f.show()
	}
	var displayed []message.Text
	var files []FileInfo
	for _, entry := range read.entries {
		displayed = append(displayed, entry.display)
		if f.Kind == File {
			files = append(files, entry.file)
		}
	}
	shown := f.show(displayed...)
	shown.Files = files
	p.Files = append(p.Files, files...)
	return shown
}

// parse checks all that was typed for a field. An optional field that was left
// empty has no entries. A choice, record or file that is named twice counts once.
func (f *Field) parse(ctx context.Context, typed []string, env Env) ([]validEntry, error) {
	entries, err := f.entries(typed)
	switch {
	case err != nil:
		return nil, err
	case len(entries) > 0:
	case f.IsCheckbox():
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
	if f.IsCheckbox() && f.Required && valid[0].canonical != "true" {
		return nil, problemf("must be ticked")
	}
	return valid, nil
}
