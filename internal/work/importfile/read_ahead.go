package importfile

import (
	"iter"

	"github.com/rundesk/rundesk/internal/input/importer"
	"github.com/rundesk/rundesk/internal/text/fault"
)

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

func sendBatches(rows iter.Seq2[importer.Row, error], size int, batches chan<- []importer.Row, stop <-chan struct{}) error {
	for batch, err := range importer.InBatches(rows, size, importer.Row.Size) {
		if err != nil {
			return err
		}
		select {
		case <-stop:
			return nil
		default:
			batches <- batch
		}
	}
	return nil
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
