package service

import (
	"io"
	"iter"
	"path"
	"strconv"
	"strings"

	"gorm.io/gorm"

	"github.com/rundesk/rundesk/internal/declared/access"
	"github.com/rundesk/rundesk/internal/declared/kinds"
	"github.com/rundesk/rundesk/internal/input/importer"
	"github.com/rundesk/rundesk/internal/store/runstore"
	"github.com/rundesk/rundesk/internal/text/fault"
	"github.com/rundesk/rundesk/internal/text/message"
	"github.com/rundesk/rundesk/internal/work/importfile"
	"github.com/rundesk/rundesk/models"
)

// StoppedShort reports whether the run has ended with targets that it neither applied nor found fault with.
func (r *Run) StoppedShort() bool { return !r.Active() && r.Settled() < r.Total }

// Warnings say what was assumed about an import's file, and what of it is not imported. They quote
// the file, and so are for those who may read its failures. A run from a list has none.
func (r *Run) Warnings() []message.Text {
	if !r.May.ReadRecords {
		return nil
	}
	return importfile.PlanOf(r.stored).Warnings
}

// canOnlyFailAgain reports whether a retry of an import would apply nothing, because of what the file's cells hold.
func (r *Run) canOnlyFailAgain() (bool, error) {
	if !kinds.Of(r.Kind).TargetsAreRows {
		return false, nil
	}
	// The check knows of rows that the run has not reached, and the run of those that Validate refuses.
	plan, left := importfile.PlanOf(r.stored), r.Total-r.Succeeded
	rejected, err := runstore.RowsRejected(r.caller.db, r.ID)
	switch r.OnFailure {
	case models.Transactional:
		return rejected > 0 || plan.Failing > 0, err
	case models.Halt:
		return rejected > 0 || plan.Failing > 0 && left <= plan.Rows-plan.SoundAtStart, err
	default:
		return left > 0 && left <= max(rejected, plan.Failing), err
	}
}

// FailedRows is an import's failed rows as they were uploaded, with their reasons, to be corrected and sent again. Close it when done.
type FailedRows struct {
	// Name is for the download.
	Name string

	file *importfile.Rows
	rows rowList
}

// Write writes the rows in the format of the upload.
func (f *FailedRows) Write(w io.Writer) error { return f.file.WriteFailed(w, f.rows) }

// Close removes the temporary copy of the upload.
func (f *FailedRows) Close() error { return f.file.Close() }

// OpenFailedRows opens the failed rows of an import. If it StoppedShort, they include those
// that it did not reach: uploading only the corrected ones would silently leave those out.
func (r *Run) OpenFailedRows() (*FailedRows, error) {
	if !r.May.ReadRecords {
		return nil, errPrivateRecords
	}
	c := r.caller
	action := c.service.access.Action(access.SubjectOf(r.stored))
	if !kinds.Of(r.Kind).TargetsAreRows || action == nil || action.Row == nil {
		return nil, ErrNotFound
	}
	whole, err := runstore.Get(c.db, r.ID)
	if err != nil {
		return nil, err
	}
	file, err := importfile.OpenRows(c.ctx, c.service.dispatcher.Storage.Store, whole, action.Row)
	if err != nil {
		return nil, err
	}
	rows := failedRows(c.db, r.ID)
	if r.StoppedShort() {
		rows = mergeRows(rows, remainingRows(c.db, whole, file.Reader))
	}
	extension := path.Ext(file.File.Name)
	return &FailedRows{Name: strings.TrimSuffix(file.File.Name, extension) + "-failed" + extension, file: file, rows: rows}, nil
}

// rowList yields rows of a file in ascending order, each with the reason why it was not applied.
type rowList = iter.Seq2[importer.Failed, error]

// failedRows lists the rows of an import that failed.
func failedRows(db *gorm.DB, runID string) rowList {
	return func(yield func(importer.Failed, error) bool) {
		for f, err := range runstore.AllFailures(db, runID) {
			number, _ := strconv.Atoi(f.Key) // A row's key is its number.
			if !yield(importer.Failed{Number: number, Reason: fault.WithReference(f.ReasonText, f.Reference)}, err) {
				return
			}
		}
	}
}

// remainingRows lists the rows of a file that its run did not reach.
func remainingRows(db *gorm.DB, run *models.Run, file *importer.Reader) rowList {
	reason := message.New("Not applied, because the run stopped.")
	return func(yield func(importer.Failed, error) bool) {
		nextRow, stop := iter.Pull2(file.Rows())
		defer stop()
		var rowsRead int64
		for index, err := range runstore.UnsettledRows(db, run) {
			var row importer.Row
			for err == nil && rowsRead <= index {
				var more bool
				row, err, more = nextRow()
				if !more {
					return
				}
				rowsRead++
			}
			if !yield(importer.Failed{Number: row.Number, Reason: reason}, err) || err != nil {
				return
			}
		}
	}
}

// mergeRows joins two ascending lists. For a row that is in both, the first has the reason.
func mergeRows(first, second rowList) rowList {
	return func(yield func(importer.Failed, error) bool) {
		next, stop := iter.Pull2(first)
		defer stop()
		pending, pendingErr, more := next()
		for row, err := range second {
			inBoth := false
			for more && (pendingErr != nil || pending.Number <= row.Number) {
				inBoth = pending.Number == row.Number
				if !yield(pending, pendingErr) {
					return
				}
				pending, pendingErr, more = next()
			}
			if inBoth && err == nil {
				continue
			}
			if !yield(row, err) {
				return
			}
		}
		for more && yield(pending, pendingErr) {
			pending, pendingErr, more = next()
		}
	}
}
