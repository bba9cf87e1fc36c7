package importfile

import (
	"iter"

	"github.com/rundesk/rundesk/internal/input/importer"
	"github.com/rundesk/rundesk/internal/text/fault"
)

// batchBytes ends a batch of long rows early, which bounds the memory that reading ahead takes.
const batchBytes = 4 << 20

// ReadAhead yields rows in batches of at most size. It reads the next in a goroutine while the caller
// waits for the database over one. That has ended by the time the loop has. An error ends it.
func ReadAhead(rows iter.Seq2[importer.Row, error], size int) iter.Seq2[[]importer.Row, error] {
	return func(yield func([]importer.Row, error) bool) {
		batches, stop := make(chan []importer.Row, 1), make(chan struct{})
		var err error
		go func() {
			defer close(batches)
			err = fault.Catch(func() error { return sendBatches(rows, size, batches, stop) })
		}()
		defer func() {
			close(stop)
			for range batches { //nolint:revive // It waits for the goroutine.
			}
		}()
		for batch := range batches {
			if !yield(batch, nil) {
				return
			}
		}
		if err != nil {
			yield(nil, err)
		}
	}
}

// sendBatches sends the rows that come before an error too.
func sendBatches(rows iter.Seq2[importer.Row, error], size int, batches chan<- []importer.Row, stop <-chan struct{}) (err error) {
	batch, bytes := make([]importer.Row, 0, size), 0
	for row, readErr := range rows {
		if err = readErr; err != nil {
			break
		}
		batch = append(batch, row)
		for _, cell := range row.Cells {
			bytes += len(cell.Text) + 1
		}
		if len(batch) < size && bytes < batchBytes {
			continue
		}
		select {
		case <-stop:
			return nil
		default:
			batches <- batch
		}
		batch, bytes = make([]importer.Row, 0, size), 0
	}
	if len(batch) > 0 {
		batches <- batch
	}
	return err
}

// OneByOne yields the rows of batches.
func OneByOne(batches iter.Seq2[[]importer.Row, error]) iter.Seq2[importer.Row, error] {
	return func(yield func(importer.Row, error) bool) {
		for batch, err := range batches {
			if err != nil {
				yield(importer.Row{}, err)
				return
			}
			for _, row := range batch {
				if !yield(row, nil) {
					return
				}
			}
		}
	}
}
