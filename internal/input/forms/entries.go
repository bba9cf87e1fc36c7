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
)

// reading is one valid entry of a field.
type reading struct {
	canonical, shown string
	file             FileInfo
}

// entries cuts what was typed for a field into cleaned values, none of them blank.
func (f *Field) entries(typed []string) ([]string, error) {
	var entries []string
	for _, text := range typed {
		if !isStorable(text) {
			return nil, problemf("has characters that cannot be stored: type it again")
		}
		text = lineBreaks.Replace(text)
		parts := slices.Values([]string{text})
		if f.splitsLines() {
			parts = strings.SplitSeq(text, "\n")
		}
		for part := range parts {
			if !f.Secret {
				part = trim(part)
			}
			if part == "" || f.List && trim(part) == "" {
				continue
			}
			if len(entries) == f.MaxItems {
				return nil, f.tooMany()
			}
			entries = append(entries, part)
		}
	}
	return entries, nil
}

func (f *Field) splitsLines() bool { return f.List && f.Kind != Select }

func (f *Field) tooMany() *problem {
	switch {
	case f.Kind == File:
		return problemf("takes at most %s", message.Count(f.MaxItems, "file", "files"))
	case f.List:
		return problemf("takes at most %s", message.Count(f.MaxItems, "entry", "entries"))
	}
	return problemf("takes only one value")
}

func (f *Field) readEntry(ctx context.Context, entry string, choices []Choice, env Env) (reading, error) {
	if err := f.checkLength(entry); err != nil {
		return reading{}, err
	}
	switch f.Kind {
	case Select:
		return f.readChoice(entry, choices, env.Zone)
	case Pick:
		return f.readPick(ctx, entry, env)
	case File:
		return f.readFile(ctx, entry, env)
	}
	canonical, err := f.codec.read(entry, env.Zone)
	if err != nil {
		return reading{}, err
	}
	return reading{canonical: canonical, shown: f.shown(canonical, env.Zone)}, f.checkBounds(canonical, env.Zone)
}

func (f *Field) choices(ctx context.Context, env Env) ([]Choice, error) {
	if !f.Dynamic {
		return f.Choices, nil
	}
	if env.Choices == nil {
		return nil, errors.New("no source of choices was given")
	}
	return env.Choices(ctx, f)
}

func (f *Field) readChoice(entry string, choices []Choice, zone *time.Location) (reading, error) {
	at := slices.IndexFunc(choices, func(c Choice) bool { return c.Value == entry })
	if at < 0 {
		at = f.indexOfEquivalent(entry, choices, zone)
	}
	if at < 0 {
		return reading{}, problemf("must be one of the choices")
	}
	choice := choices[at]
	canonical, err := f.codec.read(choice.Value, zone)
	if err != nil {
		// Not wrapped: this is the program's fault, not a problem to show.
		return reading{}, fmt.Errorf("the choice %q does not fit %v: %s", choice.Value, f.Type, err.Error())
	}
	return reading{canonical: canonical, shown: cmp.Or(choice.Label, choice.Value)}, nil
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

func (f *Field) readPick(ctx context.Context, entry string, env Env) (reading, error) {
	var notFound = problemf("was not found")
	if env.Pick == nil {
		return reading{}, errors.New("no source of records was given")
	}
	key, err := f.codec.read(entry, env.Zone)
	if _, malformed := errors.AsType[*problem](err); malformed {
		return reading{}, notFound
	} else if err != nil {
		return reading{}, err
	}
	title, found, err := env.Pick(ctx, f, key)
	if err == nil && !found {
		err = notFound
	}
	return reading{canonical: key, shown: cmp.Or(title, key)}, err
}
