package importer

import (
	"iter"

	"github.com/rundesk/rundesk/internal/input/sheets"
)

// batchBytes ends a batch of long rows early, which bounds the memory that reading ahead takes.
const batchBytes = 4 << 20

// InBatches yields rows in batches of at most size. Those before an error come before it.
func InBatches[R any](rows iter.Seq2[R, error], size int, bytesOf func(R) int) iter.Seq2[[]R, error] {
	return func(yield func([]R, error) bool) {
		var batch []R
		var failure error
		bytes := 0
		for row, err := range rows {
			if failure = err; err != nil {
				break
			}
			batch, bytes = append(batch, row), bytes+bytesOf(row)
			if len(batch) < size && bytes < batchBytes {
				continue
			}
			if !yield(batch, nil) {
				return
			}
			batch, bytes = make([]R, 0, len(batch)), 0
		}
		if len(batch) > 0 && !yield(batch, nil) {
			return
		}
		if failure != nil {
			yield(nil, failure)
		}
	}
}

// Size is about how many bytes of memory the row takes.
func (r Row) Size() int { return sheets.Row{Cells: r.Cells}.Size() }
