package sheets

import (
	"fmt"
	"io"
	"regexp"
	"strings"
	"unicode/utf8"
)

// Writer writes a table a row at a time. Text stays inert text in a spreadsheet
// and reads back exactly; a number reads back with the same value.
type Writer struct {
	// EnglishOnly leaves text unguarded that only a spreadsheet in German would take for a value.
	EnglishOnly bool

	out rowWriter
	// copying is set where the cells came from a file, and must not gain a mark
	// that says they were meant as they stand.
	copying bool
	cells   []Cell // reused for each row
}

// rowWriter writes rows in one format. It guards the cells that are Literal and writes the others as values.
type rowWriter interface {
	write(cells []Cell, copying bool) error
	close() error
}

// NewWriter starts a file in format, CSV or XLSX. The file is complete only after Close.
func NewWriter(w io.Writer, format string, header []string) (*Writer, error) {
	return newWriter(w, format, ',', header, nil)
}

// NewWriter starts a file in the format of s and with its delimiter, for cells
// that were read from it. They read back as they are given, except that what
// could run as a formula becomes Literal.
func (s *Sheet) NewWriter(w io.Writer, header []string) (*Writer, error) {
	delimiter := byte(',')
	if s.detected.Format == CSV && s.detected.Delimiter != Spaces {
		delimiter = delimiterByte(s.detected.Delimiter)
	}
	writer, err := newWriter(w, s.detected.Format, delimiter, header, nil)
	if err != nil {
		return nil, err
	}
	writer.copying = true
	return writer, nil
}

// WriteBlank writes a file with a header alone. In a workbook, what is typed
// into the columns for which isText holds stays text, and keeps its zeros.
func WriteBlank(w io.Writer, format string, header []string, isText []bool) error {
	writer, err := newWriter(w, format, ',', header, isText)
	if err != nil {
		return err
	}
	return writer.Close()
}

// newWriter starts a file and writes its header. delimiter applies to CSV, and isText to a workbook.
func newWriter(w io.Writer, format string, delimiter byte, header []string, isText []bool) (*Writer, error) {
	writer := &Writer{}
	switch format {
	case CSV:
		writer.out = newCSVWriter(w, delimiter)
	case XLSX:
		out, err := newXLSXWriter(w, header, isText)
		if err != nil {
			return nil, err
		}
		writer.out = out
	default:
		return nil, fmt.Errorf("the format must be %q or %q, not %q", CSV, XLSX, format)
	}
	names := make([]Cell, len(header))
	for i, name := range header {
		names[i].Text = name
	}
	if err := writer.Write(names); err != nil {
		return nil, err
	}
	return writer, nil
}

// Write adds a row. A row that a workbook cannot hold is an *Error.
func (w *Writer) Write(cells []Cell) error {
	w.cells = append(w.cells[:0], cells...)
	for i := range w.cells {
		cell := &w.cells[i]
		if !utf8.ValidString(cell.Text) {
			cell.Text = strings.ToValidUTF8(cell.Text, "\ufffd")
		}
		switch {
		case cell.Kind == Text && (cell.Literal || !w.copying):
			cell.Literal = w.needsGuard(cell.Text)
		case cell.Kind == Number:
			cell.Text, cell.Literal = Disambiguate(cell.Text), false
		default:
			cell.Literal = false
		}
	}
	return w.out.write(w.cells, w.copying)
}

// needsGuard reports whether a spreadsheet would take text for something else. Text that has an apostrophe of its own
// must keep it when it is read, in whatever language.
func (w *Writer) needsGuard(text string) bool {
	if w.EnglishOnly && !strings.HasPrefix(text, "'") {
		return needsEnglishGuard(text)
	}
	return needsGuard(text)
}

// Close finishes the file. It does not close the writer beneath.
func (w *Writer) Close() error { return w.out.close() }

// likeThousands matches a number whose decimal point could be a thousands mark.
var likeThousands = regexp.MustCompile(`^[+-]?[1-9]\d{0,2}\.\d{3}$`)

// Disambiguate adds a zero to a number such as 1.250, which much of the world
// would read as a thousand times more.
func Disambiguate(number string) string {
	if len(number) > 4 && number[len(number)-4] == '.' && likeThousands.MatchString(number) {
		return number + "0"
	}
	return number
}

// ContentTypes holds the content type of each format.
var ContentTypes = map[string]string{
	CSV:  "text/csv; charset=utf-8",
	XLSX: "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet",
}
