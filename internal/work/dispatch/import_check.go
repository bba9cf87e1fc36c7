package dispatch

import (
	"context"
	"encoding/json"
	"strings"

	"github.com/rundesk/rundesk/internal/store/checks"
	"github.com/rundesk/rundesk/internal/work/importfile"
	"github.com/rundesk/rundesk/internal/work/preview"
	"github.com/rundesk/rundesk/internal/work/upsert"
)

// checkImport holds a built-in import to the check that its sender has confirmed. If they
// have confirmed none of this reading, it makes one, and but for a preview returns unseen with it.
func (d *Dispatcher) checkImport(ctx context.Context, s *submission, file *importfile.Spooled, sheet importfile.Sheet, unseen *SheetNotReviewed) error {
	subject, err := json.Marshal(s.Subject)
	if err != nil {
		return err
	}
	db := d.DB.WithContext(ctx)
	check := checks.Check{FileID: sheet.FileID, Subject: string(subject), Fingerprint: unseen.Fingerprint}
	if !s.previewing {
		check.ID = strings.TrimPrefix(*s.Checked, unseen.Fingerprint+".")
		confirmed, err := checks.Confirm(db, check)
		if err != nil {
			return err
		}
		if confirmed {
			sheet.Check = check.ID
			s.sheet, err = json.Marshal(sheet)
			return err
		}
	}
	for _, column := range unseen.Columns {
		if column.Column > 0 {
			check.Fields = append(check.Fields, column.Field)
		}
	}
	rows, err := importfile.ReadRows(file, sheet, s.grant.Action.Row, s.grant.Actor.Zone)
	if err != nil {
		return err
	}
	defer rows.Close()
	if err := upsert.Check(ctx, db, d.InlineDB, s.grant, rows, &check); err != nil {
		return err
	}
	if s.previewing {
		s.previewed = &preview.Preview{Total: sheet.Plan.Rows, CheckID: check.ID, Warnings: sheet.Plan.Warnings, Redact: s.input.Redact}
		return nil
	}
	unseen.CheckID, unseen.Fingerprint = check.ID, unseen.Fingerprint+"."+check.ID
	return unseen
}

// previewImport is Preview for a built-in import: a check of the whole file.
func (d *Dispatcher) previewImport(ctx context.Context, s *submission) (*preview.Preview, error) {
	if err := d.plan(ctx, s); err != nil {
		return nil, err
	}
	err := d.prepare(ctx, s)
	return s.previewed, err
}
