package sheets

import (
	"iter"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/rundesk/rundesk/internal/text/message"
)

// tableStart is the first rows of a table, with the header found among them.
type tableStart struct {
	rows         []Row
	headerAt     int   // the header's index in rows
	knownHeaders int   // how many of its cells are headers that the caller expects
	expects      bool  // the caller expects some
	err          error // what ended the rows early
}

func (t tableStart) header() Row { return t.rows[t.headerAt] }

// readTableStart reads up to HeaderSearch rows. It takes the row numbered headerRow as
// the header, or finds one if that is 0.
func readTableStart(rows iter.Seq2[Row, error], headerRow int, known func(string) bool) (tableStart, error) {
	t := tableStart{expects: known != nil}
	size := 0
	for row, err := range rows {
		if err != nil {
			t.err = err
			break
		}
		if row.Number < headerRow {
			continue
		}
		t.rows = append(t.rows, row)
		for _, cell := range row.Cells {
			size += len(cell.Text)
		}
		if len(t.rows) == HeaderSearch || size > MaxRowSize {
			break
		}
	}
	switch {
	// Other errors below the header are left for Rows to meet.
	case isStorageError(t.err), t.err != nil && len(t.rows) == 0:
		return t, t.err
	case headerRow > 0 && (len(t.rows) == 0 || t.rows[0].Number != headerRow):
		return t, errorf("Row %d is empty. Choose the row that has the column names.", headerRow)
	case len(t.rows) == 0:
		return t, errEmpty
	case headerRow == 0:
		t.headerAt = findHeader(t.rows, known)
	}
	if headerRow != NoHeader {
		t.knownHeaders = countKnown(t.header(), known)
	}
	return t, nil
}

// findHeader returns the index of the header: the first row with the most expected
// names, or else the one that the shape of the rows points to.
func findHeader(rows []Row, known func(string) bool) int {
	firstFull := headerByShape(rows)
	best, most := firstFull, 0
	for i, row := range rows {
		count := countKnown(row, known)
		// One familiar word in the body of a table is a value, not a header.
		inBody := count == 1 && i > firstFull && rows[firstFull].filledCount() > 1 && rows[firstFull].filledCount() >= row.filledCount()
		if count > most && !inBody {
			best, most = i, count
		}
	}
	return best
}

// headerByShape returns the index of the row that looks most like a header, whatever it says.
func headerByShape(rows []Row) int {
	// Titles must not outvote a short table.
	body := rows
	if at := slices.IndexFunc(rows, func(r Row) bool { return r.filledCount() > 1 }); at >= 0 && at < len(rows)-1 {
		body = rows[at:]
	}
	usual := commonestFilledCount(body)
	at := slices.IndexFunc(rows, func(r Row) bool { return r.filledCount()*2 > usual })
	// Lines such as "Printed on, 2026-01-31" are narrower than the table below them.
	wide := slices.IndexFunc(rows, func(r Row) bool { return r.extent() >= usual })
	if wide > at && headsValues(rows, wide) {
		return wide
	}
	if at > 0 && !headsValues(rows, at) && isSparseHeader(rows[at-1], rows[at]) {
		return at - 1
	}
	return at
}

// headsValues reports whether a row has only words, and the next has a number or a date below one of them.
func headsValues(rows []Row, at int) bool {
	if at+1 == len(rows) || rows[at].hasValue() {
		return false
	}
	below := rows[at+1].Cells
	for i, cell := range rows[at].Cells {
		if i < len(below) && !cell.Blank() && below[i].isValue() {
			return true
		}
	}
	return false
}

// isSparseHeader reports whether a row with few cells names some columns of the next, where a title would start at the left.
func isSparseHeader(row, next Row) bool {
	left := slices.IndexFunc(next.Cells, func(c Cell) bool { return !c.Blank() })
	if row.Number+1 != next.Number || row.hasValue() || row.extent() <= left+1 {
		return false
	}
	return next.hasValue() || row.extent() == next.extent()
}

// isValue reports whether a cell is a number or a date, as few column names are.
func (c Cell) isValue() bool {
	return c.Kind != Text || strings.ContainsFunc(c.Text, unicode.IsDigit) && !strings.ContainsFunc(c.Text, unicode.IsLetter)
}

func (r Row) hasValue() bool { return slices.ContainsFunc(r.Cells, Cell.isValue) }

// extent is the number of the row's last column that is not blank.
func (r Row) extent() int {
	extent := len(r.Cells)
	for extent > 0 && r.Cells[extent-1].Blank() {
		extent--
	}
	return extent
}

// width is how many columns a table with no header has. In CSV a longer row is a shifted one, and must not count.
func (t tableStart) width(format string) int {
	counts, width := map[int]int{}, 0
	for _, row := range t.rows {
		cells := len(row.Cells)
		counts[cells]++
		if format == CSV && counts[cells] > counts[width] || format == XLSX && cells > width {
			width = cells
		}
	}
	return width
}

// doubtHeader returns a question if taking the header that was found may lose a record, and otherwise nil.
func (t tableStart) doubtHeader() *Ambiguity {
	header := t.header()
	question := &Ambiguity{
		Option: "header_row",
		Text:   message.New("Row %d may be a record, and not the names of the columns. Choose which it is.", header.Number),
		Answers: []Choice{
			{strconv.Itoa(header.Number), message.New("Row %d has the column names", header.Number)},
			{"none", message.New("The file has no column names")},
		},
	}
	isRecord := func(row Row) bool { return row.hasValue() && row.filledCount() >= max(3, header.filledCount()) }
	above := slices.IndexFunc(t.rows[:t.headerAt], isRecord)
	switch {
	case t.knownHeaders == 0 && (header.hasValue() || t.expects):
		question.Minor = !header.hasValue()
		question.Assumption = message.New("Row %d is taken for the column names, though none of them is known. "+
			"If it is a record, choose no column names (header_row=none).", header.Number)
	case above >= 0:
		question.Text = message.New("Row %d may be a record, but is above the column names in row %d, and is not imported.",
			t.rows[above].Number, header.Number)
		question.Assumption, question.Minor = question.Text, true
	default:
		return nil
	}
	return question
}

// commonestFilledCount is the commonest number of filled cells in a row, the larger on a tie.
func commonestFilledCount(rows []Row) int {
	counts, usual := map[int]int{}, 0
	for _, row := range rows {
		fill := row.filledCount()
		counts[fill]++
		if counts[fill] > counts[usual] || counts[fill] == counts[usual] && fill > usual {
			usual = fill
		}
	}
	return usual
}

// countKnown counts the different texts in a row that are headers the caller expects.
func countKnown(row Row, known func(string) bool) int {
	const longestName = 500
	if known == nil {
		return 0
	}
	seen := map[string]bool{}
	for _, cell := range row.Cells {
		if !cell.Blank() && len(cell.Text) <= longestName && known(cell.Text) {
			seen[cell.Text] = true
		}
	}
	return len(seen)
}
