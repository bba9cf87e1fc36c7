package importer

import (
	"fmt"
	"io"
	"iter"
	"net/url"
	"slices"

	"github.com/rundesk/rundesk/internal/input/sheets"
	"github.com/rundesk/rundesk/internal/text/message"
)

// Failed is a row that was not imported.
type Failed struct {
	Number int
	Reason message.Text
}

// WriteFailed writes the rows of failed, which must ascend, as they were uploaded and with a column of
// reasons. The file can be corrected and uploaded with no choices: see note.go. It may range over failed twice.
func (r *Reader) WriteFailed(w io.Writer, failed iter.Seq2[Failed, error]) error {
	header, reasonAt, err := r.failedHeader(failed)
	if err != nil {
		return err
	}
	out, err := r.sheet.NewWriter(w, header)
	if err != nil {
		return err
	}
	err = r.eachFailed(failed, func(row sheets.Row, reason message.Text) error {
		return out.Write(r.failedCells(row.Cells, reasonAt, reason.String()))
	})
	if err != nil {
		return err
	}
	return out.Close()
}

// eachFailed calls visit with the row of each failure.
func (r *Reader) eachFailed(failed iter.Seq2[Failed, error], visit func(sheets.Row, message.Text) error) error {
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
		if err := visit(row, failure.Reason); err != nil {
			return err
		}
	}
	return nil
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
// reasons. A column that was read and has no name is given its field's.
func (r *Reader) failedHeader(failed iter.Seq2[Failed, error]) (header []string, reasonAt int, err error) {
	options, err := r.conventionsNeededBy(failed)
	if err != nil {
		return nil, 0, err
	}
	header = slices.Clone(r.sheet.Header())
	for _, c := range r.columns {
		if c.number > 0 && header[c.number-1] == "" {
			header[c.number-1] = c.field.Name
		}
	}
	detected, _ := mapColumns(header, r.form, nil)
	index := indexFields(r.form)
	for _, c := range r.columns {
		isNamed := func(name string) bool { return index.find(name) == c.field || index.findWithUnit(name) == c.field }
		if c.number > 0 && detected[c.field.Name] != c.number {
			options.Set("column."+c.field.Name, header[c.number-1])
		} else if c.number < 1 && slices.ContainsFunc(header, isNamed) {
			options.Set("column."+c.field.Name, "")
		}
	}
	reasonAt = slices.IndexFunc(header, isReasonHeader)
	if reasonAt < 0 || slices.ContainsFunc(r.columns, func(c *column) bool { return c.number == reasonAt+1 }) {
		return append(header, reasonHeader(options)), len(header), nil
	}
	header[reasonAt] = reasonHeader(options)
	return header, reasonAt, nil
}

// conventionsNeededBy returns, as options, the convention of each column in which a failed row has a cell that depends on it.
func (r *Reader) conventionsNeededBy(failed iter.Seq2[Failed, error]) (url.Values, error) {
	options := url.Values{}
	columns := slices.DeleteFunc(slices.Clone(r.columns), func(c *column) bool { return c.convention == "" })
	if len(columns) == 0 {
		return options, nil
	}
	return options, r.eachFailed(failed, func(row sheets.Row, _ message.Text) error {
		for _, c := range columns {
			for _, entry := range c.entries(c.cell(row.Cells)) {
				if entry.Kind == sheets.Text && readingsOf(c.field, entry.Text).Ambiguous() {
					options.Set("format."+c.field.Name, string(c.convention))
				}
			}
		}
		return nil
	})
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
		// The cell's format is not copied, so a code is written as it showed.
		if cell := c.cell(cells); cell.Shown != "" && c.showsCodes() {
			cells[c.number-1] = sheets.Cell{Text: cell.Shown, Literal: true}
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
