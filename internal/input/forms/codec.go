package forms

import (
	"errors"
	"reflect"
	"strconv"
	"strings"
	"time"

	"github.com/shopspring/decimal"

	"github.com/rundesk/rundesk/internal/input/notation"
	"github.com/rundesk/rundesk/internal/text/message"
)

// codec converts between typed text, canonical text and values of one Go type.
type codec interface {
	// read checks typed text. What is wrong with the text itself is a *problem.
	read(typed string, zone *time.Location) (canonical string, err error)
	// load sets a Go value from canonical text.
	load(canonical string, into reflect.Value) error
	// store writes a Go value as canonical text.
	store(value reflect.Value) (canonical string, err error)
}

// ordered is a codec whose values min= and max= can bound.
type ordered interface {
	// compare orders two canonical texts, as cmp.Compare does.
	compare(a, b string) int
}

var (
	timeType     = reflect.TypeFor[time.Time]()
	durationType = reflect.TypeFor[time.Duration]()
	decimalType  = reflect.TypeFor[decimal.Decimal]()
)

// codecFor returns the codec of a Go type, and the kind that its field has before any option applies.
func codecFor(t reflect.Type) (codec, Kind, error) {
	zero := reflect.Zero(t)
	switch {
	case t == timeType:
		return timeCodec{}, Time, nil
	case t == durationType:
		return durationCodec{}, Text, nil
	case t == decimalType:
		return decimalCodec{scale: anyScale}, Decimal, nil
	case marshals(t) && unmarshals(t):
		return newMarshalerCodec(t), Text, nil
	case marshals(t) || unmarshals(t):
		return nil, "", errors.New("it needs both MarshalText and UnmarshalText")
	case t.Kind() == reflect.String:
		return stringCodec{}, Text, nil
	case t.Kind() == reflect.Bool:
		return boolCodec{}, Boolean, nil
	case zero.CanInt() || zero.CanUint():
		return newIntegerCodec(t.Bits(), zero.CanInt()), Integer, nil
	case zero.CanFloat():
		return decimalCodec{scale: anyScale, floatBits: t.Bits()}, Decimal, nil
	}
	return nil, "", errors.New("use text, a number, a bool, a time, a file or a type with " +
		"MarshalText and UnmarshalText, or a pointer to or a slice of one of these")
}

// toTyped returns canonical text as a form shows it for editing.
func (f *Field) toTyped(canonical string, zone *time.Location) string {
	if f.Kind == Time {
		if instant, err := parseInstant(canonical); err == nil {
			return typedTime(instant, zone)
		}
	}
	return canonical
}

// display returns canonical text as a page shows it for reading.
func (f *Field) display(canonical string, zone *time.Location) message.Text {
	switch f.Kind {
	case Boolean:
		if canonical == "true" {
			return message.New("Yes")
		}
		return message.New("No")
	case Date:
		if day, err := time.Parse(time.DateOnly, canonical); err == nil {
			return message.Date(day)
		}
	case Time:
		if instant, err := parseInstant(canonical); err == nil {
			return message.Time(instant.In(zone))
		}
	}
	return f.Quoted(canonical)
}

type stringCodec struct{}

func (stringCodec) read(typed string, _ *time.Location) (string, error) { return typed, nil }

func (stringCodec) store(value reflect.Value) (string, error) { return value.String(), nil }

func (stringCodec) load(canonical string, into reflect.Value) error {
	into.SetString(canonical)
	return nil
}

type boolCodec struct{}

func (boolCodec) read(typed string, _ *time.Location) (string, error) {
	switch strings.ToLower(notation.Normalize(typed)) {
	case "true", "on", "yes", "y", "1":
		return "true", nil
	case "false", "off", "no", "n", "0":
		return "false", nil
	}
	return "", problemf("must be yes or no")
}

func (boolCodec) store(value reflect.Value) (string, error) {
	return strconv.FormatBool(value.Bool()), nil
}

func (boolCodec) load(canonical string, into reflect.Value) error {
	value, err := strconv.ParseBool(canonical)
	into.SetBool(value)
	return err
}
