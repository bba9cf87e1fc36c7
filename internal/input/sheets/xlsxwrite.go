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

// xlsxWriter keeps text in its cell, so that nothing grows with the rows.
type xlsxWriter struct {
	archive *zip.Writer
	out     *bufio.Writer
	number  int
	line    []byte
}

func newXLSXWriter(w io.Writer, header []string, isText []bool) (*xlsxWriter, error) {
	archive := zip.NewWriter(w)
	archive.RegisterCompressor(zip.Deflate, func(w io.Writer) (io.WriteCloser, error) { return flate.NewWriter(w, flate.BestSpeed) })
	var part io.Writer
	for _, fixed := range append(slices.Clone(fixedParts), [2]string{worksheetPart, worksheetStart(header, isText)}) {
		var err error
		if part, err = archive.Create(fixed[0]); err != nil {
			return nil, err
		}
		if _, err = io.WriteString(part, xmlDeclaration+fixed[1]); err != nil {
			return nil, err
		}
	}
	return &xlsxWriter{archive: archive, out: bufio.NewWriterSize(part, 64<<10)}, nil
}

func (w *xlsxWriter) write(cells []Cell, copying bool) error {
	if w.number > MaxWorksheetRows {
		return errorf("A worksheet holds at most %s rows. Use CSV, or select fewer.", message.Number(MaxWorksheetRows))
	}
	number := strconv.Itoa(w.number + 1)
	w.line = append(append(append(w.line[:0], `<row r="`...), number...), `">`...)
	for i, cell := range cells {
		if len(cell.Text) > MaxWorksheetCellLength && len(utf16.Encode([]rune(cell.Text))) > MaxWorksheetCellLength {
			return errorf("Row %s, column %s has more than the %s characters that a workbook's cell holds. Use CSV.",
				number, Letter(i+1), message.Number(MaxWorksheetCellLength))
		}
		if cell.Text != "" {
			w.appendCell(Letter(i+1)+number, cell, copying)
		}
	}
	w.number++
	w.line = append(w.line, "</row>"...)
	_, err := w.out.Write(w.line)
	return err
}

func (w *xlsxWriter) appendCell(reference string, cell Cell, copying bool) {
	if value, attributes := storedValue(cell, copying); value != "" {
		w.line = fmt.Appendf(w.line, `<c r="%s"%s><v>%s</v></c>`, reference, attributes, value)
		return
	}
	style := styleText
	if w.number == 0 {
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

// storedValue returns no value for what must be written as text. A copy keeps
// its type even so, or a value that is known to be damaged would pass for sound text.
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
		if span, err := time.ParseDuration(strings.Replace(strings.Replace(cell.Text, ":", "h", 1), ":", "m", 1) + "s"); err == nil && copying {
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

// fitsFloat is false past the 15 digits that a spreadsheet keeps.
func fitsFloat(number string) bool {
	whole, fraction, _ := strings.Cut(number, ".")
	return len(strings.TrimLeft(whole+strings.TrimRight(fraction, "0"), "-0")) <= 15 && len(fraction) < 300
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
