package sheets

import (
	"bufio"
	"io"
	"strings"
)

// csvWriter is the rowWriter of CSV, in UTF-8 with CRLF.
type csvWriter struct {
	out       *bufio.Writer
	delimiter byte
	line      []byte // what is yet to be written; reused for each row
}

func newCSVWriter(w io.Writer, delimiter byte) *csvWriter {
	// Without the mark, Excel reads UTF-8 as Windows-1252.
	return &csvWriter{out: bufio.NewWriterSize(w, 64<<10), delimiter: delimiter, line: []byte(byteOrderMarks["utf-8"])}
}

func (w *csvWriter) write(cells []Cell, _ bool) error {
	for i := range cells {
		if i > 0 {
			w.line = append(w.line, w.delimiter)
		}
		text := cells[i].Text
		if cells[i].Literal || isFormula(text) {
			text = "'" + text
		}
		if w.needsQuotes(text) {
			text = `"` + strings.ReplaceAll(text, `"`, `""`) + `"`
		}
		w.line = append(w.line, text...)
	}
	w.line = append(w.line, "\r\n"...)
	_, err := w.out.Write(w.line)
	w.line = w.line[:0]
	return err
}

// needsQuotes reports whether a field must be in quotes. Any delimiter counts, since a
// spreadsheet may split at another than ours, but a decimal comma between semicolons does not.
func (w *csvWriter) needsQuotes(text string) bool {
	if w.delimiter == ';' && strings.Trim(text, "0123456789.,-") == "" {
		return false
	}
	for i := range len(text) {
		if isQuoted[text[i]] {
			return true
		}
	}
	return strings.HasPrefix(text, "\ufeff")
}

// isQuoted has delimiterBytes, the quote and the ends of lines.
var isQuoted = [256]bool{',': true, ';': true, '\t': true, '|': true, '"': true, '\r': true, '\n': true}

func (w *csvWriter) close() error { return w.out.Flush() }
