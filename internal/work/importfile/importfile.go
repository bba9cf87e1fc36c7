// Package importfile opens the uploaded file of an import, and stores how it is to be read.
package importfile

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"io"
	"os"
	"time"

	"github.com/rundesk/rundesk/internal/declared/kinds"
	"github.com/rundesk/rundesk/internal/input/forms"
	"github.com/rundesk/rundesk/internal/input/importer"
	"github.com/rundesk/rundesk/internal/input/sheets"
	"github.com/rundesk/rundesk/internal/store/blobs"
	"github.com/rundesk/rundesk/internal/text/fault"
	"github.com/rundesk/rundesk/internal/text/message"
	"github.com/rundesk/rundesk/models"
)

// Sheet is how a run reads its file. It is decided at submission, so that every worker reads the same rows.
type Sheet struct {
	FileID string        `json:"file"`
	Zone   string        `json:"zone"`
	Plan   importer.Plan `json:"plan"`
	// Check, if set, is the id of the check that was confirmed. A row then changes only what that showed.
	Check string `json:"check,omitempty"`
}

// SheetOf returns the stored Sheet of a per-row run or approval.
func SheetOf(requested models.Requested) (sheet Sheet, err error) {
	err = json.Unmarshal(requested.Asked().Sheet, &sheet)
	return sheet, err
}

// PlanOf returns the plan of an import, or the zero Plan for any other request, and for one that was read without its sheet.
func PlanOf(requested models.Requested) importer.Plan {
	sheet, _ := SheetOf(requested) // whatever needs the plan to read the file reports a bad one
	return sheet.Plan
}

// MappedFields names the fields that a request reads from its file's columns. It has none unless it is an import.
func MappedFields(requested models.Requested) (names []string, err error) {
	if !kinds.Of(requested.Asked().Kind).TargetsAreRows {
		return nil, nil
	}
	sheet, err := SheetOf(requested)
	for name, column := range sheet.Plan.Choices.Columns {
		if column != importer.None {
			names = append(names, name)
		}
	}
	return names, err
}

// Spooled is a stored file copied to local disk, because a sheet is read more than once and out of order.
type Spooled struct {
	*os.File
	Size int64
	// Hash is the SHA-256 of its content, in hexadecimal.
	Hash string
}

// Spool copies a stored file to a temporary one. Close it when done.
func Spool(ctx context.Context, store *blobs.Store, file blobs.File) (*Spooled, error) {
	content, err := store.Open(ctx, file)
	if err != nil {
		return nil, err
	}
	defer content.Close()
	temporary, err := os.CreateTemp("", "rundesk-sheet-")
	if err != nil {
		return nil, err
	}
	// Where the system allows it, nothing is then left behind by a crash.
	_ = os.Remove(temporary.Name())
	spooled := &Spooled{File: temporary}
	hash := sha256.New()
	if spooled.Size, err = io.Copy(io.MultiWriter(temporary, hash), content); err != nil {
		return nil, errors.Join(err, spooled.Close())
	}
	spooled.Hash = hex.EncodeToString(hash.Sum(nil))
	return spooled, nil
}

// Close removes the temporary file.
func (s *Spooled) Close() error {
	err := s.File.Close()
	_ = os.Remove(s.Name())
	return err
}

// Rows reads a run's file as its Sheet says. Close it when done.
type Rows struct {
	*importer.Reader
	File  blobs.File
	Zone  *time.Location
	Sheet Sheet

	spooled *Spooled
}

// OpenRows opens the file of an import. row is the form that each of its rows fills in.
func OpenRows(ctx context.Context, store *blobs.Store, run *models.Run, row *forms.Form) (*Rows, error) {
	sheet, err := SheetOf(run)
	if err != nil {
		return nil, err
	}
	rows := &Rows{Sheet: sheet}
	if rows.Zone, err = time.LoadLocation(sheet.Zone); err != nil {
		return nil, err
	}
	if rows.File, err = store.OfRun(ctx, run.ID, sheet.FileID); err != nil {
		return nil, err
	}
	if rows.spooled, err = Spool(ctx, store, rows.File); err != nil {
		return nil, err
	}
	if rows.Reader, err = importer.Read(rows.spooled, rows.spooled.Size, row, rows.Zone, sheet.Plan); err != nil {
		return nil, errors.Join(sheets.Fault("", err), rows.spooled.Close())
	}
	return rows, nil
}

// Close removes the temporary files of what OpenRows returned.
func (r *Rows) Close() error { return errors.Join(r.Reader.Close(), r.spooled.Close()) }

// CiteColumns turns errors at fields into a message that names the file's own columns.
func (r *Rows) CiteColumns(err error) error {
	safe := fault.Merge(err)
	if safe == nil || len(safe.Fields) == 0 {
		return err
	}
	cited := &fault.Error{Code: safe.Code, Message: message.Join(" ", safe.Message, r.Describe(safe.Fields))}
	if IsRejection(err) {
		return Reject(cited)
	}
	return cited
}

// rejection is a row's failure that its cells alone have decided.
type rejection struct{ error }

func (r rejection) Unwrap() error { return r.error }

// Reject marks a fault as one that the row's cells alone have decided, as far as is known. It returns any other error as it is.
func Reject(err error) error {
	if fault.Merge(err) == nil {
		return err
	}
	return rejection{err}
}

// IsRejection reports whether an error has been marked by Reject.
func IsRejection(err error) bool {
	_, marked := errors.AsType[rejection](err)
	return marked
}

// RejectFields is the failure of a row with faulty fields. It is a rejection if one of them stands alone.
func (r *Rows) RejectFields(problems forms.Errors) error {
	invalid := &fault.Error{Code: fault.Invalid, Fields: problems}
	for name := range problems {
		if field := r.Form().Field(name); field != nil && field.StandsAlone() {
			return Reject(invalid)
		}
	}
	return invalid
}
