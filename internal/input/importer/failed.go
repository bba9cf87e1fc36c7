package importer

import (
	"fmt"
	"io"
	"iter"
	"slices"
	"strings"
	"time"

	"github.com/rundesk/rundesk/internal/input/forms"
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
		var row sheets.Row
		for more := true; err == nil && more && row.Number < failure.Number; {
			row, err, more = next()
		}
		if err != nil {
			return err
		}
		if row.Number != failure.Number || row.Cells == nil {
			return fmt.Errorf("failed row %d is out of order or not in the file", failure.Number)
		}
		if err := out.Write(r.failedCells(row.Cells, reasonAt, failure.Reason.String())); err != nil {
			return err
		}
	}
	return out.Close()
}

func (r *Reader) failedHeader() (header []string, reasonAt int) {
	header = slices.Clone(r.sheet.Header())
	index, reasonAt := indexFields(r.form), -1
	for i, name := range header {
		at := slices.IndexFunc(r.columns, func(c *column) bool { return c.number == i+1 })
		switch named := index[key(name)]; {
		case at >= 0 && named != r.columns[at].field:
			header[i] = r.columns[at].field.Name
		case at < 0 && named != nil:
			header[i] += " (not used)"
		case at < 0 && isReason(name):
			reasonAt = i
		}
	}
	if reasonAt < 0 {
		return append(header, ReasonHeader), len(header)
	}
	return header, reasonAt
}

func (r *Reader) failedCells(cells []sheets.Cell, reasonAt int, reason string) []sheets.Cell {
	const longestReason = 2_000
	why := sheets.Cell{Text: reason[:min(len(reason), longestReason)], Literal: true}
	if r.isShifted(cells) {
		// The reason is shifted too, so that the row fails until it is put right.
		// A row that fails again in the same way ends in that reason already.
		if last := len(cells) - 1; reasonAt < len(r.sheet.Header()) && cells[last].Text == why.Text {
			cells = cells[:last]
		}
		return append(cells, why)
	}
	for _, c := range r.columns {
		if cell := c.cell(cells); !cell.Blank() {
			cells[c.number-1] = c.standAlone(cell)
		}
	}
	if r.sheet.Detected().Format == sheets.CSV {
		cells = cells[:len(r.sheet.Header())]
	}
	if reasonAt == len(r.sheet.Header()) {
		return slices.Insert(cells, reasonAt, why)
	}
	cells[reasonAt] = why
	return cells
}

// standAlone returns a cell that means the same without the rest of its column.
func (c *column) standAlone(cell sheets.Cell) sheets.Cell {
	_, problem := c.read(cell)
	if conventionsOf(c.field) == nil {
		if problem.IsZero() && (cell.Kind == sheets.Text || cell.Kind == sheets.Number && cell.Text[0] == '0') && c.field.Kind != forms.Boolean {
			cell.Kind, cell.Literal = sheets.Text, true // so that a spreadsheet leaves 00099 alone
		}
		return cell
	}
	at := indexOf(conventionsOf(c.field), c.convention)
	if cell.Kind != sheets.Text || at < 0 {
		return cell
	}
	var lines []string
	for _, entry := range c.entries(cell) {
		all := readingsOf(c.field, entry.Text)
		if _, agreed := all.agreed(); !agreed && all[at] != "" {
			entry.Text = c.respell(all[at])
		}
		lines = append(lines, entry.Text)
	}
	cell.Text = strings.Join(lines, "\n")
	return cell
}

// respell keeps the column's decimal mark, which the cells around it still have.
func (c *column) respell(reading string) string {
	if short, unknown := strings.CutPrefix(reading, unknownCentury); unknown {
		const layout = "06-01-02"
		day, _ := time.Parse(layout, short[:len(layout)]) // calendarDay wrote it
		return day.Format("2 Jan 06") + short[len(layout):]
	}
	if !isNumeric(c.field) {
		return reading
	}
	reading = sheets.Unmistakable(dropZeros(reading, 2))
	if c.convention == DecimalComma {
		return strings.Replace(reading, ".", ",", 1)
	}
	return reading
}
