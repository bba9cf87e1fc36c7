package forms

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/rundesk/rundesk/internal/text/message"
	"github.com/rundesk/rundesk/internal/text/storable"
)

// validEntry is one value of a field that has passed every check.
type validEntry struct {
	canonical string
	display   message.Text // as the run's page shows it
	file      FileInfo     // set for a file
}

// entries cuts what was typed for a field into cleaned values, none of them blank.
func (f *Field) entries(typed []string) ([]string, error) {
	var entries []string
	for _, text := range typed {
		if !storable.Valid(text) {
			return nil, problemf("has characters that cannot be stored: type it again")
		}
		if strings.Contains(text, "\r") {
			text = lineBreaks.Replace(text)
		}
		parts := []string{text}
		if f.splitsLines() {
			parts = strings.FieldsFunc(text, func(r rune) bool { return r == '\n' })
		}
		for _, part := range parts {
			if !f.Secret {
				part = trim(part)
			}
			if part == "" || f.List && trim(part) == "" {
				continue
			}
			if len(entries) == f.MaxItems {
				return nil, f.tooManyEntries()
			}
			entries = append(entries, part)
		}
	}
	return entries, nil
}

// splitsLines reports whether each line of typed text is an entry of its own.
func (f *Field) splitsLines() bool { return f.List && f.Kind != Select }

// tooManyEntries is the problem of more than MaxItems entries.
func (f *Field) tooManyEntries() *problem {
	switch {
	case f.Kind == File:
		return problemf("takes at most %s", message.Count(f.MaxItems, "file", "files"))
	case f.List:
		return problemf("takes at most %s", message.Count(f.MaxItems, "entry", "entries"))
	}
	return problemf("takes only one value")
}

// readEntry checks one entry by all the field's rules. What is wrong with the entry itself is a *problem.
func (f *Field) readEntry(ctx context.Context, entry string, choices []Choice, env Env) (validEntry, error) {
	if err := f.checkLength(entry); err != nil {
		return validEntry{}, err
	}
	switch f.Kind {
	case Select:
		return f.readChoice(entry, choices, env)
	case Pick:
		return f.readPick(ctx, entry, env)
	case File:
		return f.readFile(ctx, entry, env)
	}
	canonical, err := f.codec.read(entry, env.Zone)
	if err != nil {
		return validEntry{}, err
	}
	valid := validEntry{canonical: canonical}
	if !env.unshown {
		valid.display = f.display(canonical, env.Zone)
	}
	return valid, f.checkBounds(canonical, env.Zone)
}

// choices returns those in the field's tag, or else asks env for them.
func (f *Field) choices(ctx context.Context, env Env) ([]Choice, error) {
	if !f.Dynamic {
		return f.Choices, nil
	}
	if env.Choices == nil {
		return nil, errors.New("no source of choices was given")
	}
	choices, err := env.Choices(ctx, f, env.others)
	return choices, cmp.Or(env.others.err, err)
}

// readChoice checks that entry is one of choices.
func (f *Field) readChoice(entry string, choices []Choice, env Env) (validEntry, error) {
	zone := env.Zone
	at := slices.IndexFunc(choices, func(c Choice) bool { return c.Value == entry })
	if at < 0 {
		at = f.indexOfEquivalent(entry, choices, zone)
	}
	if at < 0 {
		return validEntry{}, env.others.explain(problemf("must be one of the choices"))
	}
	choice := choices[at]
	canonical, err := f.codec.read(choice.Value, zone)
	if err != nil {
		// Not wrapped: this is the program's fault, not a problem to show.
		return validEntry{}, fmt.Errorf("the choice %q does not fit %v: %s", choice.Value, f.Type, err.Error())
	}
	label := storable.Repair(cmp.Or(choice.Label, choice.Value))
	if !f.TranslatesChoices() {
		return validEntry{canonical: canonical, display: message.Literal(label)}, nil
	}
	return validEntry{canonical: canonical, display: message.Label(label)}, nil
}

// indexOfEquivalent finds the choice that entry spells differently, as "90m" does "1h30m".
func (f *Field) indexOfEquivalent(entry string, choices []Choice, zone *time.Location) int {
	wanted, err := f.codec.read(entry, zone)
	if err != nil {
		return -1
	}
	order, isOrdered := f.codec.(ordered)
	return slices.IndexFunc(choices, func(c Choice) bool {
		offered, err := f.codec.read(trim(lineBreaks.Replace(c.Value)), zone)
		return err == nil && (offered == wanted || isOrdered && order.compare(offered, wanted) == 0)
	})
}

// readPick checks that entry is the key of a record that env finds.
func (f *Field) readPick(ctx context.Context, entry string, env Env) (validEntry, error) {
	notFound := problemf("was not found")
	if env.Pick == nil {
		return validEntry{}, errors.New("no source of records was given")
	}
	key, err := f.codec.read(entry, env.Zone)
	if _, malformed := errors.AsType[*problem](err); malformed {
		return validEntry{}, notFound
	}
	if err != nil {
		return validEntry{}, err
	}
	title, found, err := env.Pick(ctx, f, key, env.others)
	if err := cmp.Or(env.others.err, err); err != nil {
		return validEntry{}, err
	}
	if !found {
		return validEntry{}, env.others.explain(notFound)
	}
	if title.IsZero() {
		title = message.Literal(key)
	}
	return validEntry{canonical: key, display: title.Rewrite(storable.Repair)}, nil
}
