package dispatch

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"strings"

	"github.com/rundesk/rundesk/internal/declared/access"
	"github.com/rundesk/rundesk/internal/input/forms"
	"github.com/rundesk/rundesk/internal/input/importer"
	"github.com/rundesk/rundesk/internal/input/sheets"
	"github.com/rundesk/rundesk/internal/store/blobs"
	"github.com/rundesk/rundesk/internal/store/checks"
	"github.com/rundesk/rundesk/internal/text/fault"
	"github.com/rundesk/rundesk/internal/text/message"
	"github.com/rundesk/rundesk/internal/work/importfile"
	"github.com/rundesk/rundesk/internal/work/preview"
	"github.com/rundesk/rundesk/internal/work/upsert"
)

// This file decides which check of its file an import goes by, and where a new one is made.

const (
	// LargeFile is the size above which a form's file is checked in the background, and a script's waits its turn.
	LargeFile = 1 << 20
	// LargeChecksAtOnce is how many large files one process checks in requests, and how many a worker does.
	LargeChecksAtOnce = 2
	// CheckField is the name under which a faulty Submission.HoldTo is reported.
	CheckField = "check"
)

// checkOf returns a check that is ready to be run, and whether the run is to be held to it.
func (d *Dispatcher) checkOf(ctx context.Context, s *submission, file blobs.File) (_ *checks.Check, held bool, err error) {
	if s.heldTo != nil {
		return s.heldTo, true, nil
	}
	check, err := s.newCheck(file)
	if err != nil {
		return nil, false, err
	}
	if s.Checked == nil {
		return d.checkForScript(ctx, s, check, file)
	}
	seen, err := checks.Find(d.DB.WithContext(ctx), *s.Checked)
	if err != nil {
		return nil, false, err
	}
	if seen != nil && s.canRun(seen) && seen.FileID == file.ID && maps.Equal(ChoicesOf(seen), ChoicesOf(check)) {
		return seen, true, nil
	}
	if file.Size > LargeFile {
		return nil, false, d.queueCheck(ctx, s, check)
	}
	if err := d.checkInRequest(ctx, &checking{Check: check, grant: s.grant, file: file, stored: true}); err != nil {
		return nil, false, err
	}
	return nil, false, &SheetNotReviewed{Report: check.Result.Report, CheckID: check.ID}
}

// checkForScript checks the file of a call that names no check. The rows are compared with the
// records only if someone will see it: in a preview, as an approver, or in a warning about an export.
func (d *Dispatcher) checkForScript(ctx context.Context, s *submission, check *checks.Check, file blobs.File) (_ *checks.Check, held bool, err error) {
	if s.CheckInBackground {
		return nil, false, d.queueCheck(ctx, s, check)
	}
	c := &checking{Check: check, grant: s.grant, file: file}
	if action := s.grant.Action; action.Work.Traits().Upserts {
		c.stored = s.previewing || s.TokenReview != nil || action.Approval != nil && !d.inCallersTx
		// As it was for the PerRow work that an Import may have taken the place of.
		c.lastWins = !c.stored
	}
	if c.lastWins && !d.inCallersTx {
		if c.stored, err = upsert.HasExports(d.DB.WithContext(ctx), s.grant); err != nil {
			return nil, false, err
		}
	}
	if err := d.checkInRequest(ctx, c); err != nil {
		return nil, false, err
	}
	needsApproval, _ := s.grant.NeedsApproval(check.Result.Report.Plan.Rows, s.form)
	return check, c.stored && (needsApproval || s.TokenReview != nil), nil
}

// newCheck describes the check that a submission asks for.
func (s *submission) newCheck(file blobs.File) (*checks.Check, error) {
	if _, err := importer.ParseChoices(s.Sheet); err != nil {
		return nil, sheets.Fault("", err)
	}
	request := checks.Request{Sheet: map[string]string{}, Attended: s.Checked != nil, Zone: s.grant.Actor.Zone.String()}
	for name, values := range s.Sheet {
		if value := cmp.Or(values...); value != "" {
			request.Sheet[name] = value
		}
	}
	return &checks.Check{FileID: file.ID, Subject: encodeSubject(s.Subject), Request: request}, nil
}

func encodeSubject(subject access.Subject) string {
	encoded, _ := json.Marshal(subject) // Strings always encode.
	return string(encoded)
}

// SubjectOfCheck returns who asked for a check, and for which action.
func SubjectOfCheck(check *checks.Check) (subject access.Subject, err error) {
	err = json.Unmarshal([]byte(check.Subject), &subject)
	return subject, err
}

// ChoicesOf returns the options that a check has followed, as its page sends them back.
func ChoicesOf(check *checks.Check) map[string]string {
	dropped := check.Result != nil && check.Result.Report != nil && check.Result.Report.ColumnsDropped
	choices := maps.Clone(check.Request.Sheet)
	maps.DeleteFunc(choices, func(name, _ string) bool {
		return name == importer.ColumnsOfOption || dropped && strings.HasPrefix(name, "column.")
	})
	return choices
}

// canRun reports whether a check is the submitter's own, and has found a reading that the action can still follow.
func (s *submission) canRun(check *checks.Check) bool {
	result, action := check.Result, s.grant.Action
	if check.Subject != encodeSubject(s.Subject) || result == nil || result.Error != nil {
		return false
	}
	return result.Report.Ready() && result.Report.Plan.Fits(action.Row) && (result.Counts != nil) == action.Work.Traits().Upserts
}

func (d *Dispatcher) queueCheck(ctx context.Context, s *submission, check *checks.Check) error {
	check.Queue = cmp.Or(s.grant.Action.Work.Queue, d.DefaultQueue)
	if err := checks.Begin(d.DB.WithContext(ctx), check); err != nil {
		return err
	}
	return &CheckQueued{CheckID: check.ID}
}

// checkInRequest makes a check now. A large file waits its turn, for as long as its sender does.
func (d *Dispatcher) checkInRequest(ctx context.Context, c *checking) error {
	if c.file.Size > LargeFile {
		select {
		case d.LargeChecks <- struct{}{}:
			defer func() { <-d.LargeChecks }()
		case <-ctx.Done():
			return context.Cause(ctx)
		}
	}
	db := d.DB.WithContext(ctx)
	if !c.stored {
		return d.makeCheck(ctx, c)
	}
	if err := checks.Begin(db, c.Check); err != nil {
		return err
	}
	if err := d.makeCheck(ctx, c); err != nil {
		return err
	}
	return checks.Finish(db, c.Check)
}

// takeUpCheck gives a script's call the file of the check that it names. A file or options of its own must be the check's.
func (d *Dispatcher) takeUpCheck(ctx context.Context, s *submission) error {
	if s.HoldTo == "" || s.grant.Action.Row == nil {
		return nil
	}
	refuse := func(code fault.Code, problem message.Text) error { return fault.AtField(code, CheckField, problem) }
	check, err := checks.Find(d.DB.WithContext(ctx), s.HoldTo)
	switch {
	case err != nil:
		return err
	case s.previewing || s.CheckInBackground:
		return refuse(fault.BadRequest, message.New("cannot be given to a call that only checks its file"))
	case check == nil || check.Subject != encodeSubject(s.Subject):
		return refuse(fault.Invalid, message.New("is not one that you made for this action, or its file has expired"))
	case check.Result == nil:
		return refuse(fault.Conflict, message.New("has not ended yet"))
	case !s.canRun(check):
		return refuse(fault.Conflict, message.New("found no way to read the file that this import can follow. Check the file again"))
	}
	own, err := s.newCheck(blobs.File{})
	if err != nil {
		return err
	}
	if len(own.Request.Sheet) > 0 && !maps.Equal(ChoicesOf(own), ChoicesOf(check)) {
		return refuse(fault.Conflict, message.New("was made with other options for the sheet"))
	}
	name := s.grant.Action.SheetField().Name
	for _, id := range s.Input[name] {
		hash, err := d.hashOf(ctx, s.grant, id)
		if err != nil {
			return err
		}
		if hash != check.Result.FileHash {
			return refuse(fault.Conflict, message.New("was made of another file than this"))
		}
	}
	input := forms.Values{}
	maps.Copy(input, s.Input)
	input[name] = []string{check.FileID}
	s.Input, s.heldTo = input, check
	return nil
}

func (d *Dispatcher) hashOf(ctx context.Context, grant *access.Grant, fileID string) (string, error) {
	file, err := d.findFile(ctx, grant, nil, fileID)
	if err != nil {
		return "", err
	}
	spooled, err := importfile.Spool(ctx, d.Storage.Store, file)
	if err != nil {
		return "", err
	}
	return spooled.Hash, spooled.Close()
}

// confirm keeps a check for its run, and remembers the columns that a person has chosen in it.
func (d *Dispatcher) confirm(ctx context.Context, s *submission, check *checks.Check) error {
	db, mapping := d.DB.WithContext(ctx), check.Result.Report.Mapping
	if check.Request.Attended && len(mapping.Columns) > 0 {
		if err := checks.Remember(db, mappingName(s.Subject), mapping); err != nil {
			return err
		}
	}
	return checks.Confirm(db, check.ID)
}

// mappingName is what remembered columns are stored under.
func mappingName(subject access.Subject) string {
	return fmt.Sprintf("%q %s %s.%s", subject.TenantID, subject.Portal, subject.Resource, subject.Action)
}

// previewImport is Preview for a built-in import: a check of the whole file.
func (d *Dispatcher) previewImport(ctx context.Context, s *submission) (*preview.Preview, error) {
	if err := d.plan(ctx, s); err != nil {
		return nil, err
	}
	err := d.prepare(ctx, s)
	return s.previewed, err
}
