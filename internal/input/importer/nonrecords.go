package importer

import (
	"slices"
	"strings"

	"github.com/rundesk/rundesk/internal/input/notation"
	"github.com/rundesk/rundesk/internal/input/sheets"
	"github.com/rundesk/rundesk/internal/text/message"
)

// This file finds rows that are not records at all.

var (
	shiftedRow = message.New("The row has more cells than the header has columns, so its values may be in the wrong ones. " +
		"Remove the extra cell, or put quotes around a value that contains the delimiter.")
	repeatedHeaderRow = message.New("The row repeats the column names. Remove it.")
	totalsRow         = message.New("The row holds totals, not a record. Remove it.")
)

// checkIsRecord says why a row cannot be read as a record, if it cannot.
func (r *Reader) checkIsRecord(row sheets.Row) (problem message.Text) {
	header, cells := r.sheet.Header(), row.Cells
	switch {
	case r.isShifted(cells):
		return shiftedRow
	case repeatsHeader(cells, header):
		return repeatedHeaderRow
	case isTotalsRow(cells, header):
		return totalsRow
	case r.repeated[row.Number] != 0:
		return r.repeatedKey(row.Number)
	}
	return noProblem
}

// isShifted reports whether a row of CSV has too many cells, as it does when a value has a delimiter
// and no quotes. It is false in a workbook, where a cell beside the table is only a note.
func (r *Reader) isShifted(cells []sheets.Cell) bool {
	if r.sheet.Detected().Format != sheets.CSV {
		return false
	}
	tooWide := r.width > 0 && len(cells) > r.width
	return tooWide || slices.ContainsFunc(cells[len(r.sheet.Header()):], isFilled)
}

func isFilled(cell sheets.Cell) bool { return !cell.Blank() }

// repeatsHeader reports whether a row has the column names again, as it does where two files were joined.
func repeatsHeader(cells []sheets.Cell, header []string) bool {
	for i, name := range header {
		if strings.Trim(cells[i].Text, " \ufeff") != name && !strings.HasPrefix(name, ReasonHeader) {
			return false
		}
	}
	return true
}

// totalsWords are the words that begin a row of totals, folded by notation.FoldName.
var totalsWords = []string{"total", "totals", "subtotal", "grandtotal", "sum", "summe", "gesamt", "totale", "totaal"}

// isTotalsRow reports whether a row is a word such as Total followed by nothing but numbers,
// with at least one named column left blank.
func isTotalsRow(cells []sheets.Cell, header []string) bool {
	hasGap := false
	for i, name := range header {
		if name != "" && cells[i].Blank() {
			hasGap = true
		}
	}
	first := slices.IndexFunc(cells, isFilled)
	word := cells[first].Text
	if !hasGap || len(word) > 20 || !slices.Contains(totalsWords, notation.FoldName(word)) {
		return false
	}
	hasNumber := false
	for _, cell := range cells[first+1:] {
		if cell.Blank() {
			continue
		}
		if len(numberReadings(notation.ParseNumber(cell.Text))) == 0 {
			return false
		}
		hasNumber = true
	}
	return hasNumber
}
