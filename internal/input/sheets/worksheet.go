package sheets

import (
	"errors"
	"iter"
	"slices"
	"strconv"
	"strings"
)

var errStopped = errors.New("the caller has enough rows")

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
			if row.filled() > 0 && !yield(Row{row.Number, slices.Clone(row.Cells)}, nil) {
				return errStopped
			}
			return nil
		})
		if err != nil && !errors.Is(err, errStopped) {
			yield(Row{}, err)
		}
	}
}

// readRow replaces row with the one after it. Positions may be left implied.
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
	for column, size := 0, 0; s.next() && !s.closes("row"); {
		if !s.opens("c") {
			continue
		}
		column = columnOf(s.attr("r"), column+1)
		cell, err := b.readCell(s)
		switch size += len(cell.Text); {
		case err != nil:
			return err
		case cell.Text == "":
			continue
		case column > MaxColumns:
			return tooManyColumns(row.Number)
		case len(cell.Text) > MaxCellSize:
			return errTokenSize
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

func columnOf(reference []byte, implied int) int {
	column := 0
	for _, c := range reference {
		if c |= 0x20; c >= 'a' && c <= 'z' && column <= MaxColumns {
			column = column*26 + int(c-'a') + 1
		}
	}
	if column == 0 {
		return implied
	}
	return column
}

func (b *workbook) readCell(s *xmlScanner) (Cell, error) {
	var format style
	if index, _ := strconv.Atoi(string(s.attr("s"))); index >= 0 && index < len(b.styles) { // absent is 0
		format = b.styles[index]
	}
	kind := string(s.attr("t"))
	var value, formula string
	var saved bool
	for s.next() && !s.closes("c") {
		switch {
		case s.closes("v") && !saved:
			value, saved = unescapeXML(string(s.text)), true
		case s.closes("f"):
			formula = "=" + unescapeXML(string(s.text))
		case s.opens("is"):
			value, saved, kind = s.readString("is"), true, "str"
		}
	}
	if kind != "str" && kind != "inlineStr" {
		value = strings.TrimSpace(value)
		saved = value != ""
	}
	switch {
	case !saved && formula != "":
		return Cell{Text: formula, Kind: ErrorValue}, nil
	case !saved:
		return Cell{}, nil
	}
	switch kind {
	case "s":
		text, err := b.strings.lookUp(value)
		return Cell{Text: text, Literal: format.literal}, err
	case "str", "inlineStr":
		return Cell{Text: value, Literal: format.literal}, nil
	case "b":
		return Cell{Text: strconv.FormatBool(value == "1" || strings.EqualFold(value, "true")), Kind: Bool}, nil
	case "e":
		return Cell{Text: value, Kind: ErrorValue}, nil
	case "d":
		return isoCell(value, format), nil
	}
	return numberCell(value, format, b.from1904), nil
}
