package forms

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"
)

// Options apply in stages, so that their order in a tag does not matter.
const (
	stageReading = iota // how a value is read
	stageSource         // where values come from
	stageSecrecy        // whether they may be shown
	stageLimits         // which are allowed
)

// rule says how one option of a form tag is written and applied.
type rule struct {
	stage      int
	takesValue bool
	apply      func(f *Field, value string) error
}

// rules has the rule of each option, by the option's name.
var rules = map[string]rule{
	"long":      {stageReading, false, setLong},
	"date":      {stageReading, false, setDate},
	"scale":     {stageReading, true, setScale},
	"choices":   {stageSource, true, setChoices},
	"pick":      {stageSource, true, setPick},
	"secret":    {stageSecrecy, false, setSecret},
	"required":  {stageLimits, false, func(f *Field, _ string) error { f.Required = true; return nil }},
	"unique":    {stageLimits, false, func(f *Field, _ string) error { f.Unique = true; return nil }},
	"translate": {stageLimits, false, setTranslate},
	"min":       {stageLimits, true, func(f *Field, v string) error { return f.setBound(v, &f.Min, &f.MinLength) }},
	"max":       {stageLimits, true, func(f *Field, v string) error { return f.setBound(v, &f.Max, &f.MaxLength) }},
	"columns":   {stageLimits, true, setColumns},
	"items":     {stageLimits, true, setItems},
	"size":      {stageLimits, true, forFiles(setSize)},
	"accept":    {stageLimits, true, forFiles(setAccept)},
	"storage":   {stageLimits, true, forFiles(func(f *Field, v string) error { f.Storage = v; return nil })},
}

func setLong(f *Field, _ string) error {
	if f.Kind != Text || f.List || f.Type == durationType {
		return errors.New("applies only to a single text value")
	}
	f.Kind, f.MaxLength = LongText, DefaultLongTextLength
	return nil
}

func setTranslate(f *Field, _ string) error {
	if !f.Dynamic {
		return errors.New("applies only to a type with a Choices method")
	}
	f.translate = true
	return nil
}

func setDate(f *Field, _ string) error {
	if f.Kind != Time {
		return errors.New("applies only to time.Time")
	}
	f.Kind, f.codec = Date, dateCodec{}
	return nil
}

func setScale(f *Field, value string) error {
	codec, ok := f.codec.(decimalCodec)
	if !ok {
		return errors.New("applies only to decimals and floats")
	}
	scale, err := readCount(value, 0)
	if err != nil {
		return err
	}
	codec.scale = scale
	f.codec = codec
	return nil
}

func setChoices(f *Field, value string) error {
	if f.Dynamic {
		return fmt.Errorf("%v already has choices of its own", f.Type)
	}
	if !slices.Contains([]Kind{Text, Integer, Decimal, Date}, f.Kind) {
		return fmt.Errorf("does not apply to a %s field", f.Kind)
	}
	var choices []Choice
	for label := range strings.SplitSeq(value, "|") {
		label = trim(label)
		if label == "" {
			return errors.New("a choice is empty")
		}
		canonical, err := f.codec.read(label, time.UTC)
		if err != nil {
			return fmt.Errorf("%q %w", label, err)
		}
		if slices.ContainsFunc(choices, func(c Choice) bool { return c.Value == canonical }) {
			return fmt.Errorf("%q is given twice", label)
		}
		choices = append(choices, Choice{Value: canonical, Label: ValueLabel(label)})
	}
	f.Kind, f.Choices = Select, choices
	return nil
}

func setPick(f *Field, resource string) error {
	if f.Kind == Select {
		return errors.New("cannot be combined with choices")
	}
	if f.Kind != Integer && f.Kind != Text || f.Type == durationType {
		return errors.New("applies only to a record's key: an integer, a string or a type such as uuid.UUID")
	}
	f.Kind, f.Pick = Pick, resource
	return nil
}

func setColumns(f *Field, value string) error {
	if f.Kind != Pick || f.List {
		return errors.New("applies only to the picker of one record")
	}
	for column := range strings.SplitSeq(value, "|") {
		f.Columns = append(f.Columns, trim(column))
	}
	return nil
}

func setSecret(f *Field, _ string) error {
	if f.isReference() || f.Kind == Boolean {
		return fmt.Errorf("does not apply to a %s field", f.Kind)
	}
	f.Secret = true
	if codec, ok := f.codec.(marshalerCodec); ok {
		codec.secret = true
		f.codec = codec
	}
	return nil
}

func setItems(f *Field, value string) error {
	if !f.List {
		return errors.New("applies only to a slice")
	}
	count, err := readCount(value, 1)
	if err != nil {
		return err
	}
	f.MaxItems = count
	return nil
}

// forFiles makes an option an error on any field but a file.
func forFiles(apply func(*Field, string) error) func(*Field, string) error {
	return func(f *Field, value string) error {
		if f.Kind != File {
			return errors.New("applies only to a file")
		}
		return apply(f, value)
	}
}

// readCount reads an option's whole number, which may not be below least.
func readCount(text string, least int) (int, error) {
	count, err := strconv.Atoi(text)
	if err != nil || count < least {
		return 0, fmt.Errorf("%q must be a whole number, at least %d", text, least)
	}
	return count, nil
}
