package importer

import (
	"cmp"
	"errors"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/rundesk/rundesk/internal/input/forms"
	"github.com/rundesk/rundesk/internal/input/notation"
	"github.com/rundesk/rundesk/internal/input/sheets"
	"github.com/rundesk/rundesk/internal/text/message"
)

// None is the column of a field that is read from no column.
const None = -1

// Choices is what a person has chosen about how to read a file. Whatever is absent is detected.
type Choices struct {
	sheets.Options
	Columns     map[string]int                 `json:"columns,omitempty"`     // field name to 1-based column, or None
	Conventions map[string]notation.Convention `json:"conventions,omitempty"` // by field name
	// ColumnsOf, if set, is the HeaderDigest of the table for which Columns were chosen. They are dropped for any other.
	ColumnsOf string `json:"columns_of,omitempty"`
	// Attended says that a person is there to be asked what a script has assumed for it.
	Attended bool `json:"attended,omitempty"`
	// TenantColumn names the table's column for the tenant. Rows that name different tenants do not repeat a key.
	TenantColumn string `json:"-"`
	// LastWins lets rows that repeat a key be applied in order, with a warning.
	LastWins bool `json:"-"`
	// Remembered are the columns that people chose for earlier files, newest first.
	Remembered []Mapping `json:"-"`
}

// ColumnsOfOption is the option by which the check page sets Choices.ColumnsOf.
const ColumnsOfOption = "columns_of"

// ParseChoices reads the options encoding, delimiter, quote, worksheet, header_row,
// column.<field> and format.<field>. An empty value means "detect". A column is
// a number, a capital letter, or "none". The error is a *sheets.Error.
func ParseChoices(values map[string][]string) (Choices, error) {
	c := Choices{Columns: map[string]int{}, Conventions: map[string]notation.Convention{}}
	var problems []message.Text
	collect := func(err error) {
		if refusal, ok := errors.AsType[*sheets.Error](err); ok {
			problems = append(problems, refusal.Message)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(values)) {
		given := slices.Compact(slices.Clone(values[name]))
		if len(given) > 1 {
			collect(errorf("%s is given more than once.", name))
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

// delimiterNames lets a delimiter be given as the character itself.
var delimiterNames = map[string]string{",": "comma", ";": "semicolon", "\t": "tab", `\t`: "tab", "|": "bar", " ": "space"}

// set applies one option.
func (c *Choices) set(name, value string) error {
	word := strings.ToLower(strings.TrimSpace(value))
	group, field, _ := strings.Cut(name, ".")
	switch {
	case name == "encoding":
		c.Encoding = word
	case name == "delimiter":
		c.Delimiter = cmp.Or(delimiterNames[value], word)
	case name == "quote":
		c.Quote = word
	case name == ColumnsOfOption:
		c.ColumnsOf = value
	case name == "worksheet":
		c.Worksheet = value
	case name == "header_row":
		return c.setHeaderRow(value)
	case group == "column" && field != "":
		return c.setColumn(field, value)
	case group == "format" && field != "":
		return c.setConvention(field, value)
	default:
		return errorf("%q is not an option. The options are encoding, delimiter, quote, worksheet, header_row, column.<field> and format.<field>.", name)
	}
	return nil
}

func (c *Choices) setHeaderRow(value string) error {
	text := strings.TrimSpace(value)
	if text == "" {
		return nil
	}
	if strings.EqualFold(text, "none") {
		c.HeaderRow = sheets.NoHeader
		return nil
	}
	row, _ := strconv.Atoi(text) // what is no number gives 0
	if row < 1 {
		return errorf(`header_row cannot be %q. Use a row number, such as 1, or "none".`, value)
	}
	c.HeaderRow = row
	return nil
}

func (c *Choices) setColumn(field, value string) error {
	text := strings.TrimSpace(value)
	if text == "" {
		return nil
	}
	column := parseColumn(text)
	if column == 0 {
		return errorf(`column.%s cannot be %q. Use a column's number or capital letter, or "none".`, field, value)
	}
	c.Columns[field] = column
	return nil
}

func (c *Choices) setConvention(field, value string) error {
	convention := notation.Convention(strings.ToLower(strings.TrimSpace(value)))
	if convention == "" {
		return nil
	}
	all := slices.Concat(notation.NumberConventions, notation.DateConventions)
	if !slices.Contains(all, convention) {
		return errorf("format.%s cannot be %q. Use one of: %s.", field, value, listConventions(all))
	}
	c.Conventions[field] = convention
	return nil
}

// checkChoices refuses choices that do not fit the form.
func checkChoices(form *forms.Form, c Choices) error {
	for _, name := range slices.Sorted(maps.Keys(c.Columns)) {
		if form.Field(name) == nil {
			return errorf("column.%s names no field. The fields are: %s.", name, strings.Join(fieldNames(form), ", "))
		}
	}
	for _, name := range slices.Sorted(maps.Keys(c.Conventions)) {
		field, convention := form.Field(name), c.Conventions[name]
		if field == nil {
			return errorf("format.%s names no field. The fields are: %s.", name, strings.Join(fieldNames(form), ", "))
		}
		allowed := conventionsOf(field)
		if convention == "" || slices.Contains(allowed, convention) {
			continue
		}
		if allowed == nil {
			return errorf("format.%s does not apply: the field is neither a number nor a date.", name)
		}
		return errorf("format.%s cannot be %q. Use one of: %s.", name, convention, listConventions(allowed))
	}
	return nil
}

// parseColumn returns the 1-based column that text names, None, or 0 if text is not a column.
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

// errorf returns a *sheets.Error, whose message staff are shown.
func errorf(format string, args ...any) error {
	return &sheets.Error{Message: message.New(format, args...)}
}
