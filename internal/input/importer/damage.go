package importer

import (
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/rundesk/rundesk/internal/input/forms"
	"github.com/rundesk/rundesk/internal/input/sheets"
	"github.com/rundesk/rundesk/internal/text/message"
)

var (
	errorText = regexp.MustCompile(`^(?:#(?:N/A|NV|N/D|NAME\?|NOM\?|GETTING_DATA` +
		`|(?:DIV/0|NULL|NUM|REF|VALUE|SPILL|CALC|ERROR|WERT|BEZUG|ZAHL|VALEUR|VALOR)!)|Err:5\d\d)$`)
	abbreviated = regexp.MustCompile(`^\d(?:[.,]\d+)?E\+\d\d+$`)

	// What Excel makes of 1-2, MARCH1 or 12-1990.
	dateFromCode = regexp.MustCompile(`^(?:\d\d?-(?:` + shortMonths + `)|(?:` + shortMonths + `)-\d\d)$`)

	totals = []string{"total", "totals", "subtotal", "grandtotal", "sum", "summe", "gesamt", "totale", "totaal"}
)

const shortMonths = "Jan|Feb|Mar|Apr|May|Jun|Jul|Aug|Sep|Oct|Nov|Dec"

// damage says what a spreadsheet has done to a cell of any field, or returns "".
func damage(cell sheets.Cell) message.Text {
	text := strings.TrimSpace(cell.Text)
	switch {
	case cell.Literal || text == "":
		return message.Text{}
	case cell.Kind == sheets.ErrorValue && text[0] == '=':
		return message.New("%s is a formula with no saved result: open the workbook in a spreadsheet and save it again.", quote(cell.Text))
	case len(text) > 3 && strings.Trim(text, "#") == "":
		return message.New("%s is what a spreadsheet shows when it cannot show the value: type the value again.", quote(cell.Text))
	case cell.Kind == sheets.ErrorValue, (text[0] == '#' || text[0] == 'E') && errorText.MatchString(text):
		return message.New("%s is a spreadsheet error, not a value.", quote(cell.Text))
	case cell.Kind == sheets.Number && len(text) > 15 && wholeDigits(text) > 15:
		return message.New("%s has more than the 15 digits that a spreadsheet keeps: format the column as text and type the value again.", quote(cell.Text))
	case cell.Percent:
		return message.New("%s is shown as a percentage, which could mean either number: format the cell as a plain number.", quote(cell.Text))
	case strings.ContainsRune(text, utf8.RuneError):
		return message.New("%s has a character that was lost in another encoding: type it again.", quote(cell.Text))
	}
	return message.Text{}
}

func wholeDigits(number string) int {
	whole, _, _ := strings.Cut(number, ".")
	return len(strings.TrimLeft(whole, "-0"))
}

// damageToText is damage for a field whose values are names or codes.
func damageToText(cell sheets.Cell) message.Text {
	text := strings.TrimSpace(cell.Text)
	switch {
	case cell.Literal:
		return message.Text{}
	case cell.Kind == sheets.Date, cell.Kind == sheets.Time, len(text) <= 6 && dateFromCode.MatchString(text):
		return message.New("%s was turned into a date or a time by a spreadsheet: format the column as text and type the value again.", quote(cell.Text))
	case strings.Contains(text, "E+") && abbreviated.MatchString(text):
		return message.New("%s was shortened by a spreadsheet, and its digits are lost: format the column as text and type the value again.", quote(cell.Text))
	}
	return message.Text{}
}

// isTotals spots the word Total followed by nothing but numbers and gaps.
func isTotals(cells []sheets.Cell, header []string) bool {
	first := slices.IndexFunc(cells, func(c sheets.Cell) bool { return !c.Blank() })
	gap := false
	for i, name := range header {
		gap = gap || name != "" && cells[i].Blank()
	}
	if !gap || len(cells[first].Text) > 20 || !slices.Contains(totals, key(cells[first].Text)) {
		return false
	}
	sums := 0
	for _, cell := range cells[first+1:] {
		if splitNumber(forms.Plain(cell.Text)).readings() != (readings{}) {
			sums++
		} else if !cell.Blank() {
			return false
		}
	}
	return sums > 0
}

// repeatsHeader spots where two files were joined.
func repeatsHeader(cells []sheets.Cell, header []string) bool {
	for i, name := range header {
		if strings.Trim(cells[i].Text, " \ufeff") != name && name != ReasonHeader {
			return false
		}
	}
	return true
}
