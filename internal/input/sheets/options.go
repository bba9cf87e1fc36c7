package sheets

import (
	"slices"
	"strings"

	"github.com/rundesk/rundesk/internal/text/message"
)

// Options say how to read a file. A zero field is detected, and one that does
// not apply to the file's format is ignored.
type Options struct {
	Encoding  string `json:"encoding,omitempty"`
	Delimiter string `json:"delimiter,omitempty"`
	Quote     string `json:"quote,omitempty"`
	Worksheet string `json:"worksheet,omitempty"`
	HeaderRow int    `json:"header_row,omitempty"` // or NoHeader
	// Released reads cells as the first release did, for the runs that it stored. It takes a workbook's
	// values as they were saved, with placeholders, guards and the noise of arithmetic.
	Released bool `json:"-"`
}

// NoHeader is the HeaderRow of a file that has no column names.
const NoHeader = -1

// Choice is an entry of a menu.
type Choice struct {
	Value string
	Label message.Text
}

// Encodings lists what Options.Encoding accepts.
var Encodings = []Choice{
	{"utf-8", message.New("UTF-8")},
	{"utf-16le", message.New("UTF-16")},
	{"utf-16be", message.New("UTF-16, big-endian")},
	{"windows-1252", message.New("Western European (Windows-1252)")},
	{"macintosh", message.New("Western European (Mac)")},
	{"ibm850", message.New("Western European (DOS)")},
	{"windows-1250", message.New("Central European (Windows-1250)")},
	{"windows-1251", message.New("Cyrillic (Windows-1251)")},
	{"windows-1253", message.New("Greek (Windows-1253)")},
	{"windows-1254", message.New("Turkish (Windows-1254)")},
	{"windows-1255", message.New("Hebrew (Windows-1255)")},
	{"windows-1256", message.New("Arabic (Windows-1256)")},
	{"windows-1257", message.New("Baltic (Windows-1257)")},
	{"shift_jis", message.New("Japanese (Shift JIS)")},
	{"gb18030", message.New("Simplified Chinese (GB 18030)")},
	{"big5", message.New("Traditional Chinese (Big5)")},
	{"euc-kr", message.New("Korean (EUC-KR)")},
}

// Delimiters lists what Options.Delimiter accepts.
var Delimiters = []Choice{
	{"comma", message.New("Comma")},
	{"semicolon", message.New("Semicolon")},
	{"tab", message.New("Tab")},
	{"bar", message.New("Vertical bar")},
	{Spaces, message.New("Spaces")},
}

// Spaces is the delimiter of columns that are set apart by one space or more.
const Spaces = "space"

// The ways in which a CSV file quotes a cell.
const (
	DoubleQuotes    = "double"
	singleQuotes    = "single"
	backslashQuotes = "backslash"
	OneLineQuotes   = "one-line"
)

// Quotes lists what Options.Quote accepts.
var Quotes = []Choice{
	{DoubleQuotes, message.New("Double quotes")},
	{OneLineQuotes, message.New("Double quotes, but each line is a row")},
	{backslashQuotes, message.New(`Double quotes, with \" inside`)},
	{singleQuotes, message.New("Single quotes")},
}

// delimiterBytes is in the order of Delimiters, and leaves out the space.
const delimiterBytes = ",;\t|"

// delimiterByte returns the character of one of Delimiters.
func delimiterByte(name string) byte { return (delimiterBytes + " ")[indexOf(Delimiters, name)] }

// Validate returns an *Error that names an option with a value it cannot have.
func (o Options) Validate() error {
	if o.HeaderRow < NoHeader {
		return errorf("header_row must be a row number, such as 1.")
	}
	if err := checkChoice("encoding", o.Encoding, Encodings); err != nil {
		return err
	}
	if err := checkChoice("quote", o.Quote, Quotes); err != nil {
		return err
	}
	return checkChoice("delimiter", o.Delimiter, Delimiters)
}

// checkChoice returns an *Error unless an option's value is empty or one of choices.
func checkChoice(option, value string, choices []Choice) error {
	if value == "" || indexOf(choices, value) >= 0 {
		return nil
	}
	var values []string
	for _, choice := range choices {
		values = append(values, choice.Value)
	}
	return errorf("%s cannot be %q. Use one of: %s.", option, value, strings.Join(values, ", "))
}

// only returns the choices that have those values.
func only(choices []Choice, values ...string) []Choice {
	return slices.DeleteFunc(slices.Clone(choices), func(c Choice) bool { return !slices.Contains(values, c.Value) })
}

func indexOf(choices []Choice, value string) int {
	return slices.IndexFunc(choices, func(c Choice) bool { return c.Value == value })
}
