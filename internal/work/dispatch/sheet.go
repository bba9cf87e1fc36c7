package dispatch

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"strings"

	"github.com/rundesk/rundesk/internal/input/importer"
	"github.com/rundesk/rundesk/internal/input/sheets"
	"github.com/rundesk/rundesk/internal/store/runstore"
	"github.com/rundesk/rundesk/internal/text/fault"
	"github.com/rundesk/rundesk/internal/text/message"
	"github.com/rundesk/rundesk/internal/work/payload"
)

// SheetField is the name under which a faulty Submission.Sheet is reported.
const SheetField = "sheet"

// Unchecked is the error of a form whose file its sender has yet to see as it will be read.
type Unchecked struct {
	*importer.Report
	// Fingerprint, sent back as Submission.Checked, says that this very reading was seen.
	Fingerprint string
}

func (*Unchecked) Error() string { return "the file has yet to be checked" }

// readSheet settles how the file of per-row work is read, before anything is stored.
func (d *Dispatcher) readSheet(ctx context.Context, s *submission) error {
	action, field := s.grant.Action, s.grant.Action.SheetField()
	sheet := payload.Sheet{FileID: s.input.Values[field.Name][0], Zone: s.grant.Actor.Zone.String()}
	if s.Retry != nil {
		return s.keepSheet(sheet.FileID, field.Name)
	}
	choices, err := importer.ParseChoices(s.Sheet)
	if err != nil {
		return sheets.Fault("", err)
	}
	file, err := d.file(ctx, s.grant, nil, sheet.FileID)
	if err != nil {
		return err
	}
	spooled, err := d.Storage.Spool(ctx, file)
	if err != nil {
		return err
	}
	defer spooled.Close()
	report, err := importer.Inspect(ctx, spooled, spooled.Size, action.Row, s.grant.Actor.Zone, choices)
	if err != nil {
		return s.unreadable(spooled, file.Name, err)
	}
	if report.Plan.Rows > runstore.MaxTargets {
		return fault.New(fault.Invalid, "%s has more than %s rows. Split it into several files.", file.Name, message.Number(runstore.MaxTargets))
	}
	sheet.Plan = report.Plan
	if s.sheet, err = json.Marshal(sheet); err != nil {
		return err
	}
	sum := sha256.Sum256(s.sheet)
	switch seal := hex.EncodeToString(sum[:16]); {
	case s.Checked != nil && (*s.Checked != seal || !report.Ready()):
		return &Unchecked{Report: report, Fingerprint: seal}
	case !report.Ready():
		return unsettled(report)
	}
	s.rows, s.sheetName = report.Plan.Rows, file.Name
	return nil
}

// unreadable keeps a person on the check page, with its menus, if the file is of a kind that another choice might read.
func (s *submission) unreadable(file *payload.Spooled, name string, err error) error {
	if bad, ok := errors.AsType[*sheets.Error](err); ok && s.Checked != nil {
		// Any byte is a character in this encoding.
		if sheet, err := sheets.Open(file, file.Size, sheets.Options{Encoding: "windows-1252"}, nil); err == nil {
			defer sheet.Close()
			kind := sheets.Detected{Format: sheet.Detected().Format, Worksheets: sheet.Detected().Worksheets}
			blocker := importer.Blocker{Text: fault.Storable(message.New("%s: %s", name, bad.Message))}
			return &Unchecked{Report: &importer.Report{Detected: kind, Blockers: []importer.Blocker{blocker}}}
		}
	}
	return sheets.Fault(name+": ", err)
}

// keepSheet has a retry read the file exactly as the first run did, since its targets are places in it.
func (s *submission) keepSheet(fileID, fieldName string) error {
	earlier, err := payload.SheetOf(s.Retry.Of)
	if err == nil && earlier.FileID != fileID {
		err = &fault.Error{Code: fault.Invalid, Fields: map[string]message.Text{fieldName: message.New("must be the first run's file. To use another, start a new import")}}
	}
	s.sheet = s.Retry.Of.Sheet
	return err
}

// unsettled tells a script what the check page would have asked.
func unsettled(report *importer.Report) error {
	blockers := make([]message.Text, len(report.Blockers))
	for i, blocker := range report.Blockers {
		blockers[i] = blocker.ForScript()
	}
	refusal := &fault.Error{Code: fault.Invalid, Message: message.Join(" ", blockers...), Fields: map[string]message.Text{}}
	for _, question := range report.Questions {
		answers := make([]string, len(question.Answers))
		for i, answer := range question.Answers {
			answers[i] = answer.Value
		}
		refusal.Fields[SheetField+"."+question.Name] = message.New("must be given, as one of %s. %s", strings.Join(answers, ", "), question.Text)
	}
	return refusal
}
