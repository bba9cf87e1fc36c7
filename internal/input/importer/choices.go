package importer

import (
	"errors"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/rundesk/rundesk/internal/input/sheets"
	"github.com/rundesk/rundesk/internal/text/message"
)

// None is the column of a field that is read from no column.
const None = -1

// Choices is what a person settled. Whatever is absent is detected.
type Choices struct {
	sheets.Options
	Columns     map[string]int    `json:"columns,omitempty"`     // field name to 1-based column, or None
	Conventions map[string]string `json:"conventions,omitempty"` // field name to DecimalComma, DayFirst, ...
}

// ParseChoices reads the options encoding, delimiter, worksheet, header_row,
// column.<field> and format.<field>. An empty value means "detect". A column is
// a number, a capital letter, or "none". The error is a *sheets.Error.
func ParseChoices(values map[string][]string) (Choices, error) {
	c := Choices{Columns: map[string]int{}, Conventions: map[string]string{}}
	var problems []message.Text
	collect := func(err error) {
		if refusal, ok := errors.AsType[*sheets.Error](err); ok {
			problems = append(problems, refusal.Message)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(values)) {
		given := slices.Compact(slices.Clone(values[name]))
		if len(given) > 1 {
			collect(refuse("%s is given more than once.", name))
			continue
		}
		collect(c.set(name, strings.Join(given, "")))
	}
	collect(c.Validate())
	if len(problems) > 0 {
		return Choices{}, &sheets.Error{Message: message.Join(" ", problems...)}
	}
	return c, nil
}

var delimiterNames = map[string]string{",": "comma", ";": "semicolon", "\t": "tab", `\t`: "tab", "|": "bar"}

func (c *Choices) set(name, value string) error {
	word := strings.ToLower(strings.TrimSpace(value))
	switch group, field, _ := strings.Cut(name, "."); {
	case name == "encoding":
		c.Encoding = word
	case name == "delimiter":
		if c.Delimiter = delimiterNames[value]; c.Delimiter == "" {
			c.Delimiter = word
		}
	case name == "worksheet":
		c.Worksheet = value
	case name == "header_row":
		if c.HeaderRow, _ = strconv.Atoi(word); word != "" && c.HeaderRow < 1 {
			c.HeaderRow = 0
			return refuse("header_row cannot be %q. Use a row number, such as 1.", value)
		}
	case field == "" || group != "column" && group != "format":
		return refuse("%q is not an option. The options are encoding, delimiter, worksheet, header_row, column.<field> and format.<field>.", name)
	case word == "":
	case group == "column":
		if c.Columns[field] = parseColumn(strings.TrimSpace(value)); c.Columns[field] == 0 {
			return refuse(`%s cannot be %q. Use a column's number or capital letter, or "none".`, name, value)
		}
	default:
		all := slices.Concat(numberConventions, dateConventions)
		if !offers(all, word) {
			return refuse("%s cannot be %q. Use one of: %s.", name, value, valuesOf(all))
		}
		c.Conventions[field] = word
	}
	return nil
}

// parseColumn returns 0 for what is not a column.
func parseColumn(text string) int {
	if strings.EqualFold(text, "none") || text == "0" || text == "-1" {
		return None
	}
	for column := 1; column <= sheets.MaxColumns; column++ {
		if text == strconv.Itoa(column) || text == sheets.Letter(column) {
			return column
		}
	}
	return 0
}

func refuse(format string, args ...any) error {
	return &sheets.Error{Message: message.New(format, args...)}
}
