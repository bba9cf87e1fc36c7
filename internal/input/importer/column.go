package importer

import (
	"reflect"
	"strings"
	"time"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"

	"github.com/rundesk/rundesk/internal/input/forms"
	"github.com/rundesk/rundesk/internal/input/notation"
	"github.com/rundesk/rundesk/internal/input/sheets"
	"github.com/rundesk/rundesk/internal/text/message"
)

// column turns the cells of one field into text for Form.Parse. Each of its read
// methods returns either that text or a sentence that says why there is none.
type column struct {
	field      *forms.Field
	number     int                 // 1-based, or None
	name       message.Text        // how messages name it: "price (column C)"
	convention notation.Convention // "" if no cell depends on one, or a person has yet to choose
	defaults   []string            // the values of a blank cell
	revision   int                 // as in Plan
}

// noProblem is the problem of a cell or a row that has none.
var noProblem message.Text

// cell picks the column's cell out of a row. It is blank if the file has no such column.
func (c *column) cell(cells []sheets.Cell) sheets.Cell {
	if c.number < 1 {
		return sheets.Cell{}
	}
	return cells[c.number-1]
}

// entries cuts a cell into its values: a list has one on each line.
func (c *column) entries(cell sheets.Cell) []sheets.Cell {
	if !c.field.List {
		return []sheets.Cell{cell}
	}
	var entries []sheets.Cell
	for line := range strings.FieldsFuncSeq(cell.Text, func(r rune) bool { return r == '\n' || r == '\r' }) {
		cell.Text = line
		if !cell.Blank() {
			entries = append(entries, cell)
		}
	}
	return entries
}

// read appends a cell's values, in text that a form reads in one way only. A problem names the column.
func (c *column) read(values []string, cell sheets.Cell) (_ []string, problem message.Text) {
	if cell.Blank() {
		return append(values, c.defaults...), noProblem
	}
	entries := []sheets.Cell{cell}
	if c.field.List {
		entries = c.entries(cell)
	}
	for _, entry := range entries {
		value, problem := c.readEntry(entry)
		if !problem.IsZero() {
			return nil, message.New("%s: %s", c.name, problem)
		}
		values = append(values, value)
	}
	return values, noProblem
}

// readEntry reads one value, as the kind of the field requires.
func (c *column) readEntry(cell sheets.Cell) (value string, problem message.Text) {
	if problem := checkCorruption(cell); !problem.IsZero() {
		return "", problem
	}
	switch c.field.Kind {
	case forms.Integer, forms.Decimal:
		return c.readNumber(cell)
	case forms.Date, forms.Time:
		return c.readDate(cell)
	case forms.Boolean:
		return readBoolean(cell)
	}
	return c.readText(cell)
}

// booleans gives "true" or "false" for the words and marks that mean them.
var booleans = func() map[string]string {
	byWord := map[string]string{}
	for value, words := range map[string]string{
		"true":  "true t yes y on 1 1.0 ✓ ✔ ja wahr waar oui vrai sí si sì sim verdadero verdadeiro vero",
		"false": "false f no n off 0 0.0 nein nee falsch onwaar non faux não nao falso",
	} {
		for word := range strings.FieldsSeq(words) {
			byWord[word] = value
		}
	}
	return byWord
}()

func readBoolean(cell sheets.Cell) (value string, problem message.Text) {
	value, ok := booleans[strings.ToLower(notation.Normalize(cell.Text))]
	if !ok {
		return "", message.New("%s is not yes or no.", quote(cell.Text))
	}
	return value, noProblem
}

// readText reads a name, a code, a choice or a record's key, as the spreadsheet shows it.
func (c *column) readText(cell sheets.Cell) (value string, problem message.Text) {
	// A choice among dates may well be a date.
	if c.field.Type != reflect.TypeFor[time.Time]() {
		if problem := checkTextCorruption(cell); !problem.IsZero() {
			return "", problem
		}
	}
	text := cell.Text
	switch {
	case cell.Shown != "" && c.showsCodes():
		text = cell.Shown
	case cell.Kind == sheets.Bool:
		text = strings.ToUpper(text)
	case cell.Kind == sheets.Number && strings.Contains(text, "."):
		text = roundAsSpreadsheet(text)
	}
	// É may be one character or two, which look alike but would be two keys.
	if c.field.Unique && c.revision > 0 && strings.ContainsFunc(text, func(r rune) bool { return r >= utf8.RuneSelf }) {
		text = norm.NFC.String(text)
	}
	return matchChoice(c.field.Choices, text), noProblem
}

// showsCodes reports whether the column takes a cell as its format shows it. A number does not: 7.00 picks record 7.
func (c *column) showsCodes() bool { return c.revision > 0 && c.field.Type.Kind() == reflect.String }

// matchChoice lets staff write a choice by its label or in another case. It returns the
// choice's value if exactly one fits, and otherwise text as it is.
func matchChoice(choices []forms.Choice, text string) string {
	wanted := strings.TrimSpace(text)
	var matches []string
	for _, choice := range choices {
		if choice.Value == wanted {
			return wanted
		}
		if strings.EqualFold(choice.Value, wanted) || strings.EqualFold(choice.Label, wanted) {
			matches = append(matches, choice.Value)
		}
	}
	if len(matches) == 1 {
		return matches[0]
	}
	return text
}

// readNumber reads a number, and drops the zeros that a cell's format has added past the field's scale.
func (c *column) readNumber(cell sheets.Cell) (number string, problem message.Text) {
	number, problem = c.parseNumber(cell)
	if !problem.IsZero() {
		return "", problem
	}
	if places, limited := c.field.Scale(); limited {
		return trimZeros(number, places), noProblem
	}
	if c.field.Kind == forms.Integer {
		number = trimZeros(number, 0)
		if strings.Contains(number, ".") {
			return "", message.New("%s is not a whole number.", quote(cell.Text))
		}
	}
	return number, noProblem
}

// parseNumber returns a cell's number in plain digits with a decimal point.
func (c *column) parseNumber(cell sheets.Cell) (number string, problem message.Text) {
	if places, plain := notation.IsPlainNumber(cell.Text); plain {
		hasPoint := cell.Kind == sheets.Number || c.convention == notation.DecimalPoint
		if (cell.Kind == sheets.Text || cell.Kind == sheets.Number) && (places == 0 || hasPoint) {
			return cell.Text, noProblem
		}
	}
	switch cell.Kind {
	case sheets.Number:
		// A workbook stores its numbers with a point, however it shows them.
		value, _ := numberReadings(notation.ParseNumber(roundAsSpreadsheet(cell.Text))).Under(notation.DecimalPoint)
		return value.number, noProblem
	case sheets.Date, sheets.Time:
		return "", message.New("%s is a date or a time, not a number: format the cell as a number and type the value again.", quote(cell.Text))
	}
	parsed := notation.ParseNumber(cell.Text)
	all := numberReadings(parsed)
	if len(all) == 0 && c.revision > 0 && isAccountingZero(cell.Text) {
		return "0", noProblem
	}
	if len(all) == 0 {
		return "", message.New("%s is not a number.", quote(cell.Text))
	}
	value, problem := c.applyConvention(cell, all)
	if !problem.IsZero() {
		return "", problem
	}
	if hasLostDigits(parsed) {
		return "", lostDigitsProblem(cell)
	}
	return value.number, noProblem
}

// isAccountingZero reports whether text is a dash, with any currency: how the Accounting format writes 0.
func isAccountingZero(text string) bool {
	before, after, found := strings.Cut(notation.Normalize(text), "-")
	return found && !strings.ContainsAny(before+after, "0123456789-.,") && len(notation.ParseNumber(before+"0"+after).Readings) > 0
}

// readDate reads a date, with its time of day if the field takes one. Form.Parse checks the time.
func (c *column) readDate(cell sheets.Cell) (date string, problem message.Text) {
	if notation.IsPlainDate(cell.Text) {
		return cell.Text, noProblem
	}
	all := dateReadings(notation.ParseDate(cell.Text))
	switch {
	case len(all) == 0 && notation.IsDigits(cell.Text):
		return "", message.New("%s is a number, not a date: format the cell as a date, or write it like 2026-12-31.", quote(cell.Text))
	case len(all) == 0:
		return "", message.New("%s is not a date: write it like 2026-12-31.", quote(cell.Text))
	}
	value, problem := c.applyConvention(cell, all)
	switch {
	case !problem.IsZero():
		return "", problem
	case value.day.CenturyUnknown:
		return "", message.New("%s could be in either century: write the year with four digits.", quote(cell.Text))
	case c.field.Kind == forms.Time:
		return value.String(), noProblem
	case value.clock != "" && !notation.IsMidnight(value.clock):
		return "", message.New("%s has a time of day: write the date alone.", quote(cell.Text))
	}
	return value.day.String(), noProblem
}

// applyConvention picks, among a cell's readings, that of the column's convention. A column
// that has none takes only a cell whose readings agree.
func (c *column) applyConvention(cell sheets.Cell, all readings) (value cellValue, problem message.Text) {
	if c.convention == "" {
		value, ok := all.Unique()
		if !ok {
			return value, message.New("%s could be read in more than one way until the column's format is chosen.", quote(cell.Text))
		}
		return value, noProblem
	}
	value, ok := all.Under(c.convention)
	if !ok {
		words := conventionWords[c.convention]
		return value, message.New("%s does not fit the column's format, %s (%s).", quote(cell.Text), words.name, words.sample)
	}
	return value, noProblem
}
