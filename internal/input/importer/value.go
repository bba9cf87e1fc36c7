package importer

import (
	"strconv"
	"strings"

	"github.com/rundesk/rundesk/internal/input/forms"
	"github.com/rundesk/rundesk/internal/input/notation"
)

// cellValue is what a cell means under one convention: a number, or a day with any time of day.
type cellValue struct {
	number string // in plain digits with a decimal point; "" for a date
	day    notation.Day
	clock  string
}

// String writes the value so that a form reads it in one way only.
func (v cellValue) String() string {
	if v.number != "" {
		return v.number
	}
	return strings.TrimSpace(v.day.String() + " " + v.clock)
}

// readings is what a cell means under each convention that can read it.
type readings = notation.Readings[cellValue]

// readingsOf parses the text of a cell for a field that is a number or a date.
func readingsOf(field *forms.Field, text string) readings {
	if isNumeric(field) {
		return numberReadings(notation.ParseNumber(text))
	}
	return dateReadings(notation.ParseDate(text))
}

// numberReadings returns the readings of a number that a sheet takes. An exponent in a sheet
// comes from a program, which does not group digits, so 1.234E+3 is never 1,234,000.
func numberReadings(number notation.Number) readings {
	all := make(readings, 0, len(number.Readings))
	for _, reading := range number.Readings {
		value := reading.Value
		if number.Scientific && value.Grouped || max(value.Exponent, -value.Exponent) > forms.MaxNumberExponent {
			continue
		}
		all = append(all, notation.Reading[cellValue]{Convention: reading.Convention, Value: cellValue{number: value.Expand()}})
	}
	return all
}

// dateReadings returns the readings of a date that a sheet takes. Text such as 13.2-2026
// may be a code, and must not settle the convention of the cells around it.
func dateReadings(date notation.Date) readings {
	if date.MixedSeparators {
		return nil
	}
	all := make(readings, len(date.Readings))
	for i, reading := range date.Readings {
		all[i].Convention = reading.Convention
		all[i].Value = cellValue{day: reading.Value, clock: date.Clock}
	}
	return all
}

// trimZeros removes zeros from the end of a number's fraction for as long as that has more than places digits.
func trimZeros(number string, places int) string {
	whole, fraction, _ := strings.Cut(number, ".")
	if len(fraction) <= places {
		return number
	}
	significant := len(strings.TrimRight(fraction, "0"))
	fraction = fraction[:max(places, significant)]
	return strings.TrimSuffix(whole+"."+fraction, ".")
}

// spreadsheetDigits is how many significant digits of a number a spreadsheet keeps.
const spreadsheetDigits = 15

// roundAsSpreadsheet rounds a workbook's number to spreadsheetDigits. The rest is the
// noise of binary arithmetic: 0.1+0.2 is stored as 0.30000000000000004.
func roundAsSpreadsheet(stored string) string {
	if len(stored) <= spreadsheetDigits {
		return stored
	}
	value, _ := strconv.ParseFloat(stored, 64) // package sheets wrote it
	rounded, _ := strconv.ParseFloat(strconv.FormatFloat(value, 'e', spreadsheetDigits-1, 64), 64)
	return strconv.FormatFloat(rounded, 'f', -1, 64)
}
