package forms

import (
	"reflect"
	"strings"
	"time"

	"github.com/rundesk/rundesk/internal/input/notation"
)

var (
	notDate       = problemf("must be a date written year-month-day, such as 2026-12-31")
	noSuchDay     = problemf("is not a day of the calendar")
	ambiguousDate = problemf("could be day first or month first: write it year-month-day, such as 2026-12-31")
)

// dateCodec handles a time.Time that is a calendar day, held as midnight UTC.
type dateCodec struct{}

func (dateCodec) read(typed string, _ *time.Location) (string, error) {
	if notation.IsPlainDate(typed) {
		return typed, nil
	}
	date := notation.ParseDate(typed)
	if date.Clock != "" {
		return "", notDate
	}
	day, err := onlyDay(date, notDate)
	return day.String(), err
}

func (dateCodec) load(canonical string, into reflect.Value) error {
	day, err := time.Parse(time.DateOnly, canonical)
	into.Set(reflect.ValueOf(day))
	return err
}

func (dateCodec) store(value reflect.Value) (string, error) {
	return value.Interface().(time.Time).Format(time.DateOnly), nil
}

func (dateCodec) compare(a, b string) int { return strings.Compare(a, b) }

// onlyDay returns the day of a date that has exactly one, and whose year has four digits.
// malformed is the problem of text that is not such a date.
func onlyDay(date notation.Date, malformed *problem) (notation.Day, error) {
	day, ok := date.Unique()
	switch {
	case date.ShortYear:
		return notation.Day{}, malformed
	case ok:
		return day, nil
	case date.Ambiguous():
		return notation.Day{}, ambiguousDate
	case date.Numeric:
		return notation.Day{}, noSuchDay
	}
	return notation.Day{}, malformed
}
