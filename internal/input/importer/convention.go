package importer

import (
	"slices"
	"strings"

	"github.com/rundesk/rundesk/internal/input/forms"
	"github.com/rundesk/rundesk/internal/input/sheets"
	"github.com/rundesk/rundesk/internal/text/message"
)

// The conventions by which a column writes its numbers or its dates.
const (
	DecimalPoint = "decimal-point"
	DecimalComma = "decimal-comma"
	DayFirst     = "day-first"
	MonthFirst   = "month-first"
	YearFirst    = "year-first" // only a year of two digits needs it
)

var (
	numberConventions = []sheets.Choice{
		{Value: DecimalPoint, Label: message.New("Decimal point (1,234.56)")},
		{Value: DecimalComma, Label: message.New("Decimal comma (1.234,56)")},
	}
	dateConventions = []sheets.Choice{
		{Value: DayFirst, Label: message.New("Day first (31/12/2026)")},
		{Value: MonthFirst, Label: message.New("Month first (12/31/2026)")},
		{Value: YearFirst, Label: message.New("Year first (26/12/31)")},
	}
)

// conventionNames names each convention briefly.
var conventionNames = map[string]message.Text{
	DecimalPoint: message.New("decimal point"), DecimalComma: message.New("decimal comma"),
	DayFirst: message.New("day first"), MonthFirst: message.New("month first"), YearFirst: message.New("year first"),
}

// conventionExamples shows a value in each convention.
var conventionExamples = map[string]string{
	DecimalPoint: "1,234.56", DecimalComma: "1.234,56", DayFirst: "31/12/2026", MonthFirst: "12/31/2026", YearFirst: "26/12/31",
}

func isNumeric(field *forms.Field) bool {
	return field.Kind == forms.Integer || field.Kind == forms.Decimal
}

func conventionsOf(field *forms.Field) []sheets.Choice {
	switch {
	case isNumeric(field):
		return numberConventions
	case field.Kind == forms.Date || field.Kind == forms.Time:
		return dateConventions
	}
	return nil
}

// readings is what one text means under each of a field's conventions, in their
// order. It is "" under one that cannot read it.
type readings [3]string

func readingsOf(field *forms.Field, text string) readings {
	if isNumeric(field) {
		return splitNumber(forms.Plain(text)).readings()
	}
	return readDate(forms.Plain(text))
}

// agreed returns the reading, if the conventions that have one do not differ.
func (r readings) agreed() (value string, ok bool) {
	for _, reading := range r {
		if reading != "" && value != "" && reading != value {
			return "", false
		} else if reading != "" {
			value = reading
		}
	}
	return value, true
}

func indexOf(choices []sheets.Choice, value string) int {
	return slices.IndexFunc(choices, func(c sheets.Choice) bool { return c.Value == value })
}

func offers(choices []sheets.Choice, value string) bool { return indexOf(choices, value) >= 0 }

func valuesOf(choices []sheets.Choice) string {
	var values []string
	for _, choice := range choices {
		values = append(values, choice.Value)
	}
	return strings.Join(values, ", ")
}

func isDigits(text string) bool {
	return text != "" && !strings.ContainsFunc(text, func(r rune) bool { return r < '0' || r > '9' })
}
