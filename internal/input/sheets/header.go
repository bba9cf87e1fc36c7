package sheets

import "iter"

// tableStart is the first rows of a table, with the header found among them.
type tableStart struct {
	rows         []Row
	headerAt     int // the header's index in rows
	knownHeaders int // how many of its cells are headers that the caller expects
}

func (t tableStart) header() Row { return t.rows[t.headerAt] }

// readTableStart reads up to HeaderSearch rows. It takes the row numbered headerRow as
// the header, or finds one if that is 0.
func readTableStart(rows iter.Seq2[Row, error], headerRow int, known func(string) bool) (tableStart, error) {
	var t tableStart
	var readErr error
	size := 0
	for row, err := range rows {
		if err != nil {
			readErr = err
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
	case isStorageError(readErr), readErr != nil && len(t.rows) == 0:
		return t, readErr
	case headerRow > 0 && (len(t.rows) == 0 || t.rows[0].Number != headerRow):
		return t, errorf("Row %d is empty. Choose the row that has the column names.", headerRow)
	case len(t.rows) == 0:
		return t, errEmpty
	case headerRow == 0:
		t.headerAt = findHeader(t.rows, known)
	}
	t.knownHeaders = countKnown(t.header(), known)
	return t, nil
}

// findHeader returns the index of the header: the first row with the most expected
// names, or else the first that has too many filled cells to be a title.
func findHeader(rows []Row, known func(string) bool) int {
	usual := commonestFilledCount(rows)
	firstFull := 0
	for rows[firstFull].filledCount()*2 <= usual {
		firstFull++
	}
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
	seen := map[string]bool{}
	for _, cell := range row.Cells {
		if !cell.Blank() && len(cell.Text) <= longestName && known(cell.Text) {
			seen[cell.Text] = true
		}
	}
	return len(seen)
}
