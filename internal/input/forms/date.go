package forms

import (
	"reflect"
	"regexp"
	"strconv"
	"strings"
	"time"
)

var (
	notDate       = problemf("must be a date written year-month-day, such as 2026-12-31")
	noSuchDay     = problemf("is not a day of the calendar")
	ambiguousDate = problemf("could be day first or month first: write it year-month-day, such as 2026-12-31")
)

// dateCodec handles a time.Time that is a calendar day, held as midnight UTC.
type dateCodec struct{}

func (dateCodec) read(typed string, _ *time.Location) (string, error) {
	day, err := readDate(Plain(typed))
	return day.Format(time.DateOnly), err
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

var (
	yearFirst = regexp.MustCompile(`^(\d{4})[-/.](\d\d?)[-/.](\d\d?)$`)
	yearLast  = regexp.MustCompile(`^(\d\d?)[-/.](\d\d?)[-/.](\d{4})$`)

	namedMonthLayouts = []string{"2 Jan 2006", "2 January 2006", "Jan 2 2006", "January 2 2006", "2-Jan-2006"}
)

func readDate(text string) (time.Time, error) {
	if match := yearFirst.FindStringSubmatch(text); match != nil {
		return calendarDay(atoi(match[1]), atoi(match[2]), atoi(match[3]))
	}
	if match := yearLast.FindStringSubmatch(text); match != nil {
		dayFirst, dayFirstErr := calendarDay(atoi(match[3]), atoi(match[2]), atoi(match[1]))
		monthFirst, monthFirstErr := calendarDay(atoi(match[3]), atoi(match[1]), atoi(match[2]))
		switch {
		case dayFirstErr != nil:
			return monthFirst, monthFirstErr
		case monthFirstErr != nil || dayFirst.Equal(monthFirst):
			return dayFirst, dayFirstErr
		}
		return time.Time{}, ambiguousDate
	}
	for _, layout := range namedMonthLayouts {
		if day, err := time.Parse(layout, strings.ReplaceAll(text, ", ", " ")); err == nil && day.Year() > 0 {
			return day, nil
		}
	}
	return time.Time{}, notDate
}

func calendarDay(year, month, day int) (time.Time, error) {
	date := time.Date(year, time.Month(month), day, 0, 0, 0, 0, time.UTC)
	if year < 1 || int(date.Month()) != month || date.Day() != day {
		return time.Time{}, noSuchDay
	}
	return date, nil
}

// atoi reads a few digits that a pattern matched. An absent group is 0.
func atoi(digits string) int {
	n, _ := strconv.Atoi(digits)
	return n
}
