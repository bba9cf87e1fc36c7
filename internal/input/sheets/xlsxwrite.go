package sheets

import (
	"archive/zip"
	"bufio"
	"compress/flate"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode/utf16"

	"github.com/rundesk/rundesk/internal/text/message"
)

// xlsxWriter is the rowWriter of a workbook. It writes text into its cell and not
// into a table of shared strings, so that its memory does not grow with the rows.
type xlsxWriter struct {
	archive *zip.Writer
	out     *bufio.Writer
	written int    // rows, the header included
	line    []byte // reused for each row
}

func newXLSXWriter(w io.Writer, header []string, isText []bool) (*xlsxWriter, error) {
	archive := zip.NewWriter(w)
	archive.RegisterCompressor(zip.Deflate, func(w io.Writer) (io.WriteCloser, error) { return flate.NewWriter(w, flate.BestSpeed) })
	for _, part := range fixedParts {
		if _, err := startPart(archive, part); err != nil {
			return nil, err
		}
	}
	worksheet, err := startPart(archive, xmlPart{worksheetPart, worksheetStart(header, isText)})
	if err != nil {
		return nil, err
	}
	return &xlsxWriter{archive: archive, out: bufio.NewWriterSize(worksheet, 64<<10)}, nil
}

// startPart adds a part to the archive. More can be written to it until the next is started.
func startPart(archive *zip.Writer, part xmlPart) (io.Writer, error) {
	w, err := archive.Create(part.name)
	if err != nil {
		return nil, err
	}
	_, err = io.WriteString(w, xmlDeclaration+part.content)
	return w, err
}

func (w *xlsxWriter) write(cells []Cell, copying bool) error {
	if w.written > MaxWorksheetRows {
		return errorf("A worksheet holds at most %s rows. Use CSV, or select fewer.", message.Number(MaxWorksheetRows))
	}
	number := strconv.Itoa(w.written + 1)
	w.line = fmt.Appendf(w.line[:0], `<row r="%s">`, number)
	for i, cell := range cells {
		if len(cell.Text) > MaxWorksheetCellLength && len(utf16.Encode([]rune(cell.Text))) > MaxWorksheetCellLength {
			return errorf("Row %s, column %s has more than the %s characters that a workbook's cell holds. Use CSV.",
				number, Letter(i+1), message.Number(MaxWorksheetCellLength))
		}
		if cell.Text != "" {
			w.appendCell(Letter(i+1)+number, cell, copying)
		}
	}
	w.written++
	w.line = append(w.line, "</row>"...)
	_, err := w.out.Write(w.line)
	return err
}

// appendCell adds a cell to the row. reference is its place, such as "B2".
func (w *xlsxWriter) appendCell(reference string, cell Cell, copying bool) {
	if value, attributes := storedValue(cell, copying); value != "" {
		w.line = fmt.Appendf(w.line, `<c r="%s"%s><v>%s</v></c>`, reference, attributes, value)
		return
	}
	style := styleText
	if w.written == 0 {
		style = styleHeader
	} else if cell.Literal {
		style = styleLiteral
	}
	w.line = fmt.Appendf(w.line, `<c r="%s"%s t="inlineStr"><is><t xml:space="preserve">`, reference, style)
	w.line = append(appendEscaped(w.line, cell.Text), "</t></is></c>"...)
}

var (
	plainNumber = regexp.MustCompile(`^-?(?:0|[1-9]\d*)(?:\.\d+)?$`)
	errorValues = []string{"#N/A", "#DIV/0!", "#NAME?", "#NULL!", "#NUM!", "#REF!", "#VALUE!"}
)

// storedValue returns a typed cell's value and attributes as a workbook stores them, or no
// value if the cell must be written as text to lose nothing. A copied cell keeps its type
// even then, or a value that is known to be damaged would pass for sound text.
func storedValue(cell Cell, copying bool) (value, attributes string) {
	switch cell.Kind {
	case Number:
		if !plainNumber.MatchString(cell.Text) || !copying && !fitsFloat(cell.Text) {
			break
		}
		if cell.Percent {
			return cell.Text, stylePercent
		}
		return cell.Text, ""
	case Date:
		if serial, ok := serialOf(cell.Text, time.DateOnly, copying); ok {
			return serial, styleDate
		}
	case Time:
		if serial, ok := serialOf(cell.Text, localTime, copying); ok {
			return serial, styleTime
		}
		if span, err := parseElapsed(cell.Text); err == nil && copying {
			return strconv.FormatFloat(span.Seconds()/secondsADay, 'f', -1, 64), styleClock
		}
	case Bool:
		if at := slices.Index([]string{"false", "true"}, cell.Text); at >= 0 {
			return strconv.Itoa(at), ` t="b"`
		}
	case ErrorValue:
		return errorValues[max(0, slices.Index(errorValues, cell.Text))], ` t="e"`
	}
	return "", ""
}

// parseElapsed reads hours, minutes and seconds, such as 36:30:00.
func parseElapsed(text string) (time.Duration, error) {
	text = strings.Replace(text, ":", "h", 1)
	text = strings.Replace(text, ":", "m", 1)
	return time.ParseDuration(text + "s")
}

// fitsFloat reports whether a number is within the 15 digits that a spreadsheet keeps.
func fitsFloat(number string) bool {
	whole, fraction, _ := strings.Cut(number, ".")
	significant := strings.TrimLeft(whole+strings.TrimRight(fraction, "0"), "-0")
	return len(significant) <= 15 && len(fraction) < 300
}

func (w *xlsxWriter) close() error {
	if _, err := w.out.WriteString("</sheetData></worksheet>"); err != nil {
		return err
	}
	if err := w.out.Flush(); err != nil {
		return err
	}
	return w.archive.Close()
}
