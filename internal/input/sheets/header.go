package sheets

import "iter"

// top is the first rows of a table, with the header found among them.
type top struct {
	rows  []Row
	at    int // index of the header
	known int // how many of its cells the caller expects
}

func (t top) header() Row { return t.rows[t.at] }

// readTop takes headerRow as the header, or finds one if that is 0.
func readTop(rows iter.Seq2[Row, error], headerRow int, known func(string) bool) (top, error) {
	var t top
	var fault error
	size := 0
	for row, err := range rows {
		if fault = err; err != nil {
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
	// Other faults below the header are left for Rows to meet.
	case isStorageError(fault), fault != nil && len(t.rows) == 0:
		return t, fault
	case headerRow > 0 && (len(t.rows) == 0 || t.rows[0].Number != headerRow):
		return t, errorf("Row %d is empty. Choose the row that has the column names.", headerRow)
	case len(t.rows) == 0:
		return t, errEmpty
	case headerRow == 0:
		t.at = findHeader(t.rows, known)
	}
	t.known = countKnown(t.header(), known)
	return t, nil
}

// findHeader prefers the first row with the most expected names, and otherwise
// takes the first that is too full to be a title.
func findHeader(rows []Row, known func(string) bool) int {
	usual := usualFill(rows)
	full := 0
	for rows[full].filled()*2 <= usual {
		full++
	}
	best, most := full, 0
	for i, row := range rows {
		count := countKnown(row, known)
		// One familiar word in the body of a table is a value, not a header.
		inBody := count == 1 && i > full && rows[full].filled() > 1 && rows[full].filled() >= row.filled()
		if count > most && !inBody {
			best, most = i, count
		}
	}
	return best
}

// usualFill is the commonest number of filled cells in a row, the larger on a tie.
func usualFill(rows []Row) int {
	counts, usual := map[int]int{}, 0
	for _, row := range rows {
		fill := row.filled()
		counts[fill]++
		if counts[fill] > counts[usual] || counts[fill] == counts[usual] && fill > usual {
			usual = fill
		}
	}
	return usual
}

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
