package importer

import (
	"fmt"
	"io"
	"iter"
	"slices"
	"strings"

	"github.com/rundesk/rundesk/internal/input/forms"
	"github.com/rundesk/rundesk/internal/input/notation"
	"github.com/rundesk/rundesk/internal/input/sheets"
	"github.com/rundesk/rundesk/internal/text/message"
)

// Failed is a row that was not imported.
type Failed struct {
	Number int
	Reason message.Text
}

// WriteFailed writes the rows of failed, which must ascend, in the format of the
// upload and with a column of reasons. The file can be corrected and uploaded
// with no choices: a header that a person mapped takes its field's name, and a
// value that only the rest of the file settled is respelled to stand alone.
func (r *Reader) WriteFailed(w io.Writer, failed iter.Seq2[Failed, error]) error {
	header, reasonAt := r.failedHeader()
	out, err := r.sheet.NewWriter(w, header)
	if err != nil {
		return err
	}
	next, stop := iter.Pull2(r.sheet.Rows())
	defer stop()
	for failure, err := range failed {
		if err != nil {
			return err
		}
		row, err := skipToRow(next, failure.Number)
		if err != nil {
			return err
		}
		if err := out.Write(r.failedCells(row.Cells, reasonAt, failure.Reason.String())); err != nil {
			return err
		}
	}
	return out.Close()
}

// skipToRow pulls rows up to the one that has that number, and returns it.
func skipToRow(next func() (sheets.Row, error, bool), number int) (sheets.Row, error) {
	for {
		row, err, more := next()
		switch {
		case err != nil:
			return sheets.Row{}, err
		case !more || row.Number > number:
			return sheets.Row{}, fmt.Errorf("failed row %d is out of order or not in the file", number)
		case row.Number == number:
			return row, nil
		}
	}
}

// failedHeader returns the header of the file of failed rows, and the index of its column of
// reasons. Each header names the field that its column was read into, or no field if it was not read.
func (r *Reader) failedHeader() (header []string, reasonAt int) {
	readInto := map[int]*forms.Field{}
	for _, c := range r.columns {
		readInto[c.number] = c.field
	}
	index := indexFields(r.form)
	header = slices.Clone(r.sheet.Header())
	reasonAt = -1
	for i, name := range header {
		used, named := readInto[i+1], index.find(name)
		switch {
		case used != nil && named != used:
			header[i] = used.Name
		case used == nil && named != nil:
			header[i] = message.New("%s (not used)", name).String()
		case used == nil && isReasonHeader(name):
			reasonAt = i
		}
	}
	if reasonAt < 0 {
		return append(header, ReasonHeader), len(header)
	}
	return header, reasonAt
}

// failedCells returns a row as the file of failed rows has it, with the reason at index reasonAt.
func (r *Reader) failedCells(cells []sheets.Cell, reasonAt int, reason string) []sheets.Cell {
	const maxReasonBytes = 2_000
	reasonCell := sheets.Cell{Text: reason[:min(len(reason), maxReasonBytes)], Literal: true}
	hadReasonColumn := reasonAt < len(r.sheet.Header())
	if r.isShifted(cells) {
		// The reason is shifted too, so that the row fails until it is put right.
		// A row that fails again in the same way ends in that reason already.
		last := len(cells) - 1
		if hadReasonColumn && cells[last].Text == reasonCell.Text {
			cells = cells[:last]
		}
		return append(cells, reasonCell)
	}
	for _, c := range r.columns {
		if cell := c.cell(cells); !cell.Blank() {
			cells[c.number-1] = c.disambiguate(cell)
		}
	}
	if r.sheet.Detected().Format == sheets.CSV {
		cells = cells[:len(r.sheet.Header())]
	}
	if !hadReasonColumn {
		return slices.Insert(cells, reasonAt, reasonCell)
	}
	cells[reasonAt] = reasonCell
	return cells
}

// disambiguate returns a cell that means the same without the rest of its column.
func (c *column) disambiguate(cell sheets.Cell) sheets.Cell {
	if conventionsOf(c.field) == nil {
		return c.protectText(cell)
	}
	if cell.Kind != sheets.Text || c.convention == "" {
		return cell
	}
	var lines []string
	for _, entry := range c.entries(cell) {
		all := readingsOf(c.field, entry.Text)
		if value, ok := all.Under(c.convention); ok && all.Ambiguous() {
			entry.Text = c.spellUnambiguously(value)
		}
		lines = append(lines, entry.Text)
	}
	cell.Text = strings.Join(lines, "\n")
	return cell
}

// protectText marks a sound name or code as literal, so that a spreadsheet leaves 00099 alone.
func (c *column) protectText(cell sheets.Cell) sheets.Cell {
	_, problem := c.read(cell)
	hasLeadingZero := cell.Kind == sheets.Number && cell.Text[0] == '0'
	if problem.IsZero() && c.field.Kind != forms.Boolean && (cell.Kind == sheets.Text || hasLeadingZero) {
		cell.Kind, cell.Literal = sheets.Text, true
	}
	return cell
}

// spellUnambiguously writes a value so that it has one reading. A number keeps the column's
// decimal mark, which the cells around it still have. A year whose century is unknown keeps
// its two digits, so that the row fails until a person says which.
func (c *column) spellUnambiguously(value cellValue) string {
	if value.day.CenturyUnknown {
		return strings.TrimSpace(value.day.Midnight().Format("2 Jan 06") + " " + value.clock)
	}
	if !isNumeric(c.field) {
		return value.String()
	}
	number := sheets.Disambiguate(trimZeros(value.number, 2))
	if c.convention == notation.DecimalComma {
		return strings.Replace(number, ".", ",", 1)
	}
	return number
}
