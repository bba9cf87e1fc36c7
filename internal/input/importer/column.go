package importer

import (
	"reflect"
	"strings"
	"time"

	"github.com/rundesk/rundesk/internal/input/forms"
	"github.com/rundesk/rundesk/internal/input/sheets"
	"github.com/rundesk/rundesk/internal/text/message"
)

// column reads the cells of one field.
type column struct {
	field      *forms.Field
	number     int          // 1-based, or None
	name       message.Text // as messages cite it
	convention string       // "" if nothing depends on one, or it is still a question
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
func (c *column) read(cell sheets.Cell) (values []string, problem message.Text) {
	if cell.Blank() {
		return append(values, c.defaults...), message.Text{}
	}
	for _, entry := range c.entries(cell) {
		value, fault := c.readEntry(entry)
		if !fault.IsZero() {
			return nil, message.New("%s: %s", c.name, fault)
		}
		values = append(values, value)
	}
	return values, message.Text{}
}

func quote(text string) string { return `"` + shorten(strings.Join(strings.Fields(text), " ")) + `"` }

func (c *column) readEntry(cell sheets.Cell) (value string, fault message.Text) {
	if fault := damage(cell); !fault.IsZero() {
		return "", fault
	}
	switch c.field.Kind {
	case forms.Integer, forms.Decimal:
		return c.readNumber(cell)
	case forms.Date, forms.Time:
		return c.readDate(cell)
	case forms.Boolean:
		if value, ok := booleans[strings.ToLower(forms.Plain(cell.Text))]; ok {
			return value, message.Text{}
		}
		return "", message.New("%s is not yes or no.", quote(cell.Text))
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

func (c *column) readText(cell sheets.Cell) (value string, fault message.Text) {
	if fault := damageToText(cell); !fault.IsZero() && c.field.Type != reflect.TypeFor[time.Time]() {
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
	return choiceFor(c.field.Choices, cell.Text), message.Text{}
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

func (c *column) readNumber(cell sheets.Cell) (value string, fault message.Text) {
	switch cell.Kind {
	case sheets.Number:
		value = splitNumber(asShown(cell.Text)).read(".")
	case sheets.Date, sheets.Time:
		return "", message.New("%s is a date or a time, not a number: format the cell as a number and type the value again.", quote(cell.Text))
	default:
		n := splitNumber(forms.Plain(cell.Text))
		if value, fault = c.choose(cell, n.readings(), "%s is not a number."); !fault.IsZero() {
			return "", fault
		}
		if n.isAbbreviated() {
			return "", message.New("%s was shortened by a spreadsheet, and its digits are lost: format the column as text and type the value again.", quote(cell.Text))
		}
	}
	if c.field.Kind == forms.Integer {
		if value = dropZeros(value, 0); strings.Contains(value, ".") {
			return "", message.New("%s is not a whole number.", quote(cell.Text))
		}
	} else if places, limited := c.field.Scale(); limited {
		value = dropZeros(value, places)
	}
	return value, message.Text{}
}

func (c *column) readDate(cell sheets.Cell) (value string, fault message.Text) {
	unreadable := "%s is not a date: write it like 2026-12-31."
	if isDigits(cell.Text) {
		unreadable = "%s is a number, not a date: format the cell as a date, or write it like 2026-12-31."
	}
	if value, fault = c.choose(cell, readDate(forms.Plain(cell.Text)), unreadable); !fault.IsZero() {
		return "", fault
	}
	switch day, clock, timed := strings.Cut(value, " "); {
	case strings.HasPrefix(day, unknownCentury):
		return "", message.New("%s could be in either century: write the year with four digits.", quote(cell.Text))
	case c.field.Kind == forms.Time:
		return value, message.Text{}
	case timed && !midnight.MatchString(clock):
		return "", message.New("%s has a time of day: write the date alone.", quote(cell.Text))
	default:
		return day, message.Text{}
	}
}

// choose takes the reading of the column's convention.
func (c *column) choose(cell sheets.Cell, all readings, unreadable string) (value string, fault message.Text) {
	conventions := conventionsOf(c.field)
	switch at := indexOf(conventions, c.convention); {
	case all == readings{}:
		return "", message.New(unreadable, quote(cell.Text))
	case at >= 0 && all[at] == "":
		return "", message.New("%s does not fit the column's format, %s (%s).", quote(cell.Text), conventionNames[c.convention], conventionExamples[c.convention])
	case at >= 0:
		return all[at], message.Text{}
	}
	if value, ok := all.agreed(); ok {
		return value, message.Text{}
	}
	return "", message.New("%s could be read in more than one way until the column's format is chosen.", quote(cell.Text))
}
