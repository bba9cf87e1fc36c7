package importer

import (
	"regexp"
	"strings"
	"unicode/utf8"

	"github.com/rundesk/rundesk/internal/input/notation"
	"github.com/rundesk/rundesk/internal/input/sheets"
	"github.com/rundesk/rundesk/internal/text/message"
)

// This file finds cells whose values a spreadsheet has changed or lost.

const shortMonths = "Jan|Feb|Mar|Apr|May|Jun|Jul|Aug|Sep|Oct|Nov|Dec"

var (
	// errorText is an error as spreadsheets in several languages write it into CSV.
	errorText = regexp.MustCompile(`^(?:#(?:N/A|NV|N/D|NAME\?|NOM\?|GETTING_DATA` +
		`|(?:DIV/0|NULL|NUM|REF|VALUE|SPILL|CALC|ERROR|WERT|BEZUG|ZAHL|VALEUR|VALOR)!)|Err:5\d\d)$`)

	// codeAsNumber is what Excel makes of a long code such as a barcode: 1.23E+11.
	codeAsNumber = regexp.MustCompile(`^\d(?:[.,]\d+)?E\+\d\d+$`)

	// codeAsDate is what Excel makes of a code such as 1-2, MARCH1 or 12-1990.
	codeAsDate = regexp.MustCompile(`^(?:\d\d?-(?:` + shortMonths + `)|(?:` + shortMonths + `)-\d\d)$`)
)

// checkCorruption says how a cell, of any kind of field, has lost its value, if it has.
func checkCorruption(cell sheets.Cell) (problem message.Text) {
	text := strings.TrimSpace(cell.Text)
	switch {
	case cell.Literal || text == "":
		return noProblem
	case cell.Kind == sheets.ErrorValue && text[0] == '=':
		return message.New("%s is a formula with no saved result: open the workbook in a spreadsheet and save it again.", quote(text))
	case len(text) > 3 && strings.Trim(text, "#") == "":
		return message.New("%s is what a spreadsheet shows when it cannot show the value: type the value again.", quote(text))
	case cell.Kind == sheets.ErrorValue || isErrorText(text):
		return message.New("%s is a spreadsheet error, not a value.", quote(text))
	case cell.Kind == sheets.Number && countWholeDigits(text) > spreadsheetDigits:
		return message.New("%s has more than the 15 digits that a spreadsheet keeps: "+
			"format the column as text and type the value again.", quote(text))
	case cell.Percent:
		return message.New("%s is shown as a percentage, which could mean either number: format the cell as a plain number.", quote(text))
	case strings.ContainsRune(text, utf8.RuneError):
		return message.New("%s has a character that was lost in another encoding: type it again.", quote(text))
	}
	return noProblem
}

// isErrorText matches errorText against text that is not empty. Its first byte spares most cells the pattern.
func isErrorText(text string) bool {
	return (text[0] == '#' || text[0] == 'E') && errorText.MatchString(text)
}

// countWholeDigits counts the digits before the point, leading zeros aside.
func countWholeDigits(number string) int {
	whole, _, _ := strings.Cut(number, ".")
	return len(strings.TrimLeft(whole, "-0"))
}

// checkTextCorruption says how a spreadsheet has turned a name or a code into a date or a number, if it has.
func checkTextCorruption(cell sheets.Cell) (problem message.Text) {
	text := strings.TrimSpace(cell.Text)
	switch {
	case cell.Literal:
		return noProblem
	case cell.Kind == sheets.Date, cell.Kind == sheets.Time, len(text) <= 6 && codeAsDate.MatchString(text):
		return message.New("%s was turned into a date or a time by a spreadsheet: "+
			"format the column as text and type the value again.", quote(text))
	case strings.Contains(text, "E+") && codeAsNumber.MatchString(text):
		return lostDigitsProblem(cell)
	}
	return noProblem
}

// hasLostDigits spots 1.23E+11: a spreadsheet saves a number of twelve digits or more
// as it shows it, without the last of them. number has at least one reading.
func hasLostDigits(number notation.Number) bool {
	value := number.Readings[0].Value
	return value.Exponent >= 11 && len(value.Whole)+len(value.Fraction) <= value.Exponent
}

func lostDigitsProblem(cell sheets.Cell) message.Text {
	return message.New("%s was shortened by a spreadsheet, and its digits are lost: "+
		"format the column as text and type the value again.", quote(cell.Text))
}
