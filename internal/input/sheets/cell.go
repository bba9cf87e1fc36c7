package sheets

import (
	"strings"
	"unicode"
	"unicode/utf8"
)

// Row is one record.
type Row struct {
	Number int // as a spreadsheet shows it
	Cells  []Cell
}

// CellKind is the type that a workbook gives a cell. CSV is read as Text.
type CellKind uint8

// The kinds of cell, with how their text is written.
const (
	Text       CellKind = iota
	Number              // -75.63; 00099 where the cell's format shows the zeros
	Date                // 2026-12-31
	Time                // 2026-12-31T14:30:00, with an offset if it has one, or 14:30:00
	Bool                // true or false
	ErrorValue          // #N/A, or "=" and a formula whose result was not saved
)

// Cell is one value.
type Cell struct {
	Text string
	Kind CellKind
	// Literal text was marked with an apostrophe. It is meant as it stands, even
	// if it looks like something that a spreadsheet has damaged.
	Literal bool
	// Percent is set on a Number that is shown multiplied by 100.
	Percent bool
	// Shown is what the cell's format makes of a code, where that differs from Text: SKU-0042 for 42, or 1.10 for 1.1.
	Shown string
}

// Blank reports whether the cell shows nothing.
func (c Cell) Blank() bool {
	startsVisibly := c.Text != "" && c.Text[0] > ' ' && c.Text[0] < utf8.RuneSelf
	return !startsVisibly && strings.TrimLeftFunc(c.Text, isPadding) == ""
}

// isPadding reports whether r is white space or invisible.
func isPadding(r rune) bool { return unicode.IsSpace(r) || r == '\ufeff' || r == '\u200b' }

// Size is about how many bytes of memory the row takes, with what is made of its cells.
func (r Row) Size() int {
	const perCell = 100
	size := 0
	for _, cell := range r.Cells {
		size += perCell + len(cell.Text)
	}
	return size
}

// filledCount counts the cells that are not blank.
func (r Row) filledCount() int {
	count := 0
	for _, cell := range r.Cells {
		if !cell.Blank() {
			count++
		}
	}
	return count
}

// Letter names a 1-based column as a spreadsheet does: A, B, ... AA.
func Letter(column int) string {
	name := ""
	for ; column > 0; column = (column - 1) / 26 {
		name = string(rune('A'+(column-1)%26)) + name
	}
	return name
}
