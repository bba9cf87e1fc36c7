package sheets

import (
	"cmp"
	"errors"
	"iter"
	"slices"
	"strconv"
	"strings"
)

// errStopped ends the scan of a worksheet early. It is never returned to a caller.
var errStopped = errors.New("the caller has enough rows")

// rows yields the rows of a worksheet that are not blank.
func (b *workbook) rows(part string) iter.Seq2[Row, error] {
	return func(yield func(Row, error) bool) {
		var row Row
		err := b.parts.scan(part, func(s *xmlScanner) error {
			if !s.opens("row") || s.depth != 3 { // worksheet, sheetData, row
				return nil
			}
			if err := b.readRow(s, &row); err != nil || s.err != nil {
				return err
			}
			if row.filledCount() > 0 && !yield(Row{row.Number, slices.Clone(row.Cells)}, nil) {
				return errStopped
			}
			return nil
		})
		if err != nil && !errors.Is(err, errStopped) {
			yield(Row{}, err)
		}
	}
}

// readRow replaces row with the one whose <row> tag the scanner is at. A row or a
// cell that does not give its position follows the one before.
func (b *workbook) readRow(s *xmlScanner, row *Row) error {
	row.Number++
	if given := s.attr("r"); given != nil {
		number, err := strconv.Atoi(string(given))
		if err != nil || number < row.Number || number > 1<<30 {
			return errDamaged
		}
		row.Number = number
	}
	row.Cells = row.Cells[:0]
	column, size := 0, 0
	for s.next() && !s.closes("row") {
		if !s.opens("c") {
			continue
		}
		column = columnOf(s.attr("r"), column+1)
		cell, err := b.readCell(s)
		size += len(cell.Text)
		switch {
		case err != nil:
			return err
		case cell.Text == "":
			continue
		case column > MaxColumns:
			return tooManyColumns(row.Number)
		case len(cell.Text) > MaxCellSize:
			return errCellTooLarge
		case size > MaxRowSize:
			return rowTooLarge(row.Number)
		}
		for len(row.Cells) < column {
			row.Cells = append(row.Cells, Cell{})
		}
		row.Cells[column-1] = cell
	}
	return nil
}

// columnOf returns the 1-based column of a reference such as "AB12", or implied if it has no letters.
func columnOf(reference []byte, implied int) int {
	column := 0
	for _, c := range reference {
		c |= 0x20 // to lower case
		if c >= 'a' && c <= 'z' && column <= MaxColumns {
			column = column*26 + int(c-'a') + 1
		}
	}
	if column == 0 {
		return implied
	}
	return column
}

// readCell reads the cell whose <c> tag the scanner is at. A formula gives its saved result.
func (b *workbook) readCell(s *xmlScanner) (Cell, error) {
	var format style
	index, _ := strconv.Atoi(string(s.attr("s"))) // absent is 0
	if index >= 0 && index < len(b.styles) {
		format = b.styles[index]
	}
	kind := string(s.attr("t"))
	var value, formula string
	var saved bool // the cell has a value, which a formula may lack
	for s.next() && !s.closes("c") {
		switch {
		case s.closes("v") && !saved:
			value, saved = unescapeXML(string(s.text)), true
		case s.closes("f"):
			formula = "=" + unescapeXML(string(s.text))
		case s.opens("is"):
			value = s.readString("is")
			saved, kind = true, "str"
		}
	}
	if kind != "str" && kind != "inlineStr" {
		value = strings.TrimSpace(value)
		saved = value != ""
	}
	switch {
	case formula != "" && (!saved || b.isPlaceholder(formula, value, kind)):
		return Cell{Text: formula, Kind: ErrorValue}, nil
	case !saved:
		return Cell{}, nil
	}
	switch kind {
	case "s":
		text, err := b.strings.lookUp(value)
		return b.textCell(text, format), err
	case "str", "inlineStr":
		return b.textCell(value, format), nil
	case "b":
		return Cell{Text: strconv.FormatBool(value == "1" || strings.EqualFold(value, "true")), Kind: Bool}, nil
	case "e":
		return Cell{Text: value, Kind: ErrorValue}, nil
	case "d":
		return isoCell(value, format, !b.released), nil
	}
	isSerial := format.date || format.clock || format.elapsed
	if !b.released && !isSerial && (formula != "" || format.picture.places > 0 || countDigits(value) > 15) {
		value = withoutNoise(value)
	}
	return numberCell(value, format, b.from1904), nil
}

// isPlaceholder reports whether a formula's saved result was written by a program that calculates nothing.
// Spreadsheets write a true zero as "0", and would not give it for a formula that is another number.
func (b *workbook) isPlaceholder(formula, saved, kind string) bool {
	if b.released || kind == "s" || kind == "e" {
		return false
	}
	if result, err := strconv.ParseFloat(cmp.Or(saved, "0"), 64); err != nil || result != 0 {
		return false
	}
	constant, _ := strconv.ParseFloat(strings.TrimLeft(formula, "= "), 64) // what is no number gives 0
	return b.uncalculated || constant != 0 || saved == "0.0" && kind != "str"
}

// textCell removes a guard too: a spreadsheet that opens CSV keeps it as part of the text.
func (b *workbook) textCell(text string, format style) Cell {
	if rest, marked := strings.CutPrefix(text, "'"); marked && !format.literal && !b.released && needsGuard(rest) {
		return Cell{Text: rest, Literal: true}
	}
	return Cell{Text: text, Literal: format.literal, Shown: format.picture.showText(text)}
}
