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

	"github.com/rundesk/rundesk/internal/words"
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

func (w *xlsxWriter) write(cells []Cell) error {
	if w.number > MaxWorksheetRows {
		return errorf("A worksheet holds at most %s rows. Use CSV, or select fewer.", words.Number(MaxWorksheetRows))
	}
	number := strconv.Itoa(w.number + 1)
	w.line = append(append(append(w.line[:0], `<row r="`...), number...), `">`...)
	for i, cell := range cells {
		if len(cell.Text) > MaxWorksheetCellLength && len(utf16.Encode([]rune(cell.Text))) > MaxWorksheetCellLength {
			return errorf("Row %s, column %s has more than the %s characters that a workbook's cell holds. Use CSV.",
				number, Letter(i+1), words.Number(MaxWorksheetCellLength))
		}
		if cell.Text != "" {
			w.appendCell(Letter(i+1)+number, cell)
		}
	}
	w.number++
	w.line = append(w.line, "</row>"...)
	_, err := w.out.Write(w.line)
	return err
}

func (w *xlsxWriter) appendCell(reference string, cell Cell) {
	if value, attributes := storedValue(cell); value != "" {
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
	plainNumber = regexp.MustCompile(`^-?(?:0|[1-9]\d{0,14})(?:\.\d{1,300})?$`)
	errorValues = []string{"#N/A", "#DIV/0!", "#NAME?", "#NULL!", "#NUM!", "#REF!", "#VALUE!"}
)

// storedValue returns no value for what must be written as text.
func storedValue(cell Cell) (value, attributes string) {
	switch cell.Kind {
	case Number:
		// A spreadsheet keeps 15 digits and turns the rest into zeros.
		digits := strings.Trim(strings.Replace(cell.Text, ".", "", 1), "-0")
		if !plainNumber.MatchString(cell.Text) || len(digits) > 15 {
			break
		}
		if cell.Percent {
			return cell.Text, stylePercent
		}
		return cell.Text, ""
	case Date:
		if serial, ok := serialOf(cell.Text, time.DateOnly); ok {
			return serial, styleDate
		}
	case Time:
		if serial, ok := serialOf(cell.Text, localTime); ok {
			return serial, styleTime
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

func (w *xlsxWriter) close() error {
	if _, err := w.out.WriteString("</sheetData></worksheet>"); err != nil {
		return err
	}
	if err := w.out.Flush(); err != nil {
		return err
	}
	return w.archive.Close()
}
