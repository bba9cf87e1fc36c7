package importer

import (
	"reflect"
	"strings"
	"time"

	"github.com/rundesk/rundesk/internal/input/forms"
	"github.com/rundesk/rundesk/internal/input/sheets"
)

// column reads the cells of one field.
type column struct {
	field      *forms.Field
	number     int    // 1-based, or None
	name       string // as messages cite it
	convention string // "" if nothing depends on one, or it is still a question
	defaults   []string
}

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
		if cell.Text = line; !cell.Blank() {
			entries = append(entries, cell)
		}
	}
	return entries
}

// read returns text that forms reads in one way only, or else a sentence that says why not.
func (c *column) read(cell sheets.Cell) (values []string, problem string) {
	if cell.Blank() {
		return append(values, c.defaults...), ""
	}
	for _, entry := range c.entries(cell) {
		value, fault := c.readEntry(entry)
		if fault != "" {
			return nil, c.name + ": " + quote(entry.Text) + " " + fault + "."
		}
		values = append(values, value)
	}
	return values, ""
}

func quote(text string) string { return `"` + shorten(strings.Join(strings.Fields(text), " ")) + `"` }

func (c *column) readEntry(cell sheets.Cell) (value, fault string) {
	if fault := damage(cell); fault != "" {
		return "", fault
	}
	switch c.field.Kind {
	case forms.Integer, forms.Decimal:
		return c.readNumber(cell)
	case forms.Date, forms.Time:
		return c.readDate(cell)
	case forms.Boolean:
		if value, ok := booleans[strings.ToLower(forms.Plain(cell.Text))]; ok {
			return value, ""
		}
		return "", "is not yes or no"
	}
	return c.readText(cell)
}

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

func (c *column) readText(cell sheets.Cell) (value, fault string) {
	if fault := damageToText(cell); fault != "" && c.field.Type != reflect.TypeFor[time.Time]() {
		return "", fault
	}
	switch cell.Kind {
	case sheets.Bool:
		cell.Text = strings.ToUpper(cell.Text) // as the cell shows it
	case sheets.Number:
		if strings.Contains(cell.Text, ".") {
			cell.Text = asShown(cell.Text)
		}
	}
	return choiceFor(c.field.Choices, cell.Text), ""
}

// choiceFor lets staff write a choice by its label or in another case, if that fits only one.
func choiceFor(choices []forms.Choice, text string) string {
	wanted, found, matches := strings.TrimSpace(text), "", 0
	for _, choice := range choices {
		if choice.Value == wanted {
			return wanted
		}
		if strings.EqualFold(choice.Value, wanted) || strings.EqualFold(choice.Label, wanted) {
			found = choice.Value
			matches++
		}
	}
	if matches == 1 {
		return found
	}
	return text
}

func (c *column) readNumber(cell sheets.Cell) (value, fault string) {
	switch cell.Kind {
	case sheets.Number:
		value = splitNumber(asShown(cell.Text)).read(".")
	case sheets.Date, sheets.Time:
		return "", "is a date or a time, not a number: format the cell as a number and type the value again"
	default:
		n := splitNumber(forms.Plain(cell.Text))
		if value, fault = c.choose(n.readings(), "is not a number"); fault != "" {
			return "", fault
		}
		if n.isAbbreviated() {
			return "", "was shortened by a spreadsheet, and its digits are lost: " + retype
		}
	}
	if c.field.Kind == forms.Integer {
		if value = dropZeros(value, 0); strings.Contains(value, ".") {
			return "", "is not a whole number"
		}
	} else if places, limited := c.field.Scale(); limited {
		value = dropZeros(value, places)
	}
	return value, ""
}

func (c *column) readDate(cell sheets.Cell) (value, fault string) {
	unreadable := "is not a date: write it like 2026-12-31"
	if isDigits(cell.Text) {
		unreadable = "is a number, not a date: format the cell as a date, or write it like 2026-12-31"
	}
	if value, fault = c.choose(readDate(forms.Plain(cell.Text)), unreadable); fault != "" {
		return "", fault
	}
	switch day, clock, timed := strings.Cut(value, " "); {
	case strings.HasPrefix(day, unknownCentury):
		return "", "could be in either century: write the year with four digits"
	case c.field.Kind == forms.Time:
		return value, ""
	case timed && !midnight.MatchString(clock):
		return "", "has a time of day: write the date alone"
	default:
		return day, ""
	}
}

// choose takes the reading of the column's convention.
func (c *column) choose(all readings, unreadable string) (value, fault string) {
	conventions := conventionsOf(c.field)
	switch at := indexOf(conventions, c.convention); {
	case all == readings{}:
		return "", unreadable
	case at >= 0 && all[at] == "":
		return "", "does not fit the column's format, " + lowerFirst(conventions[at].Label)
	case at >= 0:
		return all[at], ""
	}
	if value, ok := all.agreed(); ok {
		return value, ""
	}
	return "", "could be read in more than one way until the column's format is chosen"
}

func lowerFirst(label string) string { return strings.ToLower(label[:1]) + label[1:] }
