package importer

import (
	"strings"

	"github.com/rundesk/rundesk/internal/input/forms"
	"github.com/rundesk/rundesk/internal/input/notation"
	"github.com/rundesk/rundesk/internal/input/sheets"
	"github.com/rundesk/rundesk/internal/text/message"
)

// conventionWords has what staff are told of each convention: its entry in a menu, its name
// within a sentence, and a value that is written in it.
var conventionWords = map[notation.Convention]struct {
	label, name message.Text
	sample      string
}{
	notation.DecimalPoint: {message.New("Decimal point (1,234.56)"), message.New("decimal point"), "1,234.56"},
	notation.DecimalComma: {message.New("Decimal comma (1.234,56)"), message.New("decimal comma"), "1.234,56"},
	notation.DayFirst:     {message.New("Day first (31/12/2026)"), message.New("day first"), "31/12/2026"},
	notation.MonthFirst:   {message.New("Month first (12/31/2026)"), message.New("month first"), "12/31/2026"},
	notation.YearFirst:    {message.New("Year first (26/12/31)"), message.New("year first"), "26/12/31"},
}

func isNumeric(field *forms.Field) bool {
	return field.Kind == forms.Integer || field.Kind == forms.Decimal
}

// conventionsOf returns the conventions in which a field's column may be written, or nil
// if the field is neither a number nor a date.
func conventionsOf(field *forms.Field) []notation.Convention {
	switch {
	case isNumeric(field):
		return notation.NumberConventions
	case field.Kind == forms.Date || field.Kind == forms.Time:
		return notation.DateConventions
	}
	return nil
}

// conventionMenu offers conventions for a person to choose from.
func conventionMenu(conventions []notation.Convention) []sheets.Choice {
	var menu []sheets.Choice
	for _, convention := range conventions {
		menu = append(menu, sheets.Choice{Value: string(convention), Label: conventionWords[convention].label})
	}
	return menu
}

// listConventions writes conventions as a script gives them: "day-first, month-first".
func listConventions(conventions []notation.Convention) string {
	var names []string
	for _, convention := range conventions {
		names = append(names, string(convention))
	}
	return strings.Join(names, ", ")
}
