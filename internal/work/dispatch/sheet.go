package dispatch

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"strings"

	"github.com/rundesk/rundesk/internal/declared/catalog"
	"github.com/rundesk/rundesk/internal/input/importer"
	"github.com/rundesk/rundesk/internal/input/sheets"
	"github.com/rundesk/rundesk/internal/store/runstore"
	"github.com/rundesk/rundesk/internal/text/fault"
	"github.com/rundesk/rundesk/internal/text/message"
	"github.com/rundesk/rundesk/internal/work/crud"
	"github.com/rundesk/rundesk/internal/work/importfile"
)

// SheetField is the name under which a faulty Submission.Sheet is reported.
const SheetField = "sheet"

// SheetNotReviewed is the error of an import's form whose sender has yet to see, on the check page, how the file will be read.
type SheetNotReviewed struct {
	*importer.Report
	// Fingerprint, sent back as Submission.Checked, says that this very reading was seen.
	Fingerprint string
	// CheckID is that of what a built-in import would change, once the file is Ready.
	CheckID string
}

func (*SheetNotReviewed) Error() string { return "the file has yet to be checked" }

// readSheet decides how the file of an import is read, before anything is stored.
func (d *Dispatcher) readSheet(ctx context.Context, s *submission) error {
	action, field := s.grant.Action, s.grant.Action.SheetField()
	sheet := importfile.Sheet{FileID: s.input.Values[field.Name][0], Zone: s.grant.Actor.Zone.String()}
	if s.Retry != nil {
		return s.keepSheet(sheet.FileID, field.Name)
	}
	choices, err := importer.ParseChoices(s.Sheet)
	if err != nil {
		return sheets.Fault("", err)
	}
	choices.Attended = s.Checked != nil
	if action.Work.Traits().Upserts {
		_, choices.TenantColumn = crud.Implied(d.DB.WithContext(ctx), s.grant.View)
	}
	file, err := d.findFile(ctx, s.grant, nil, sheet.FileID)
	if err != nil {
		return err
	}
	spooled, err := importfile.Spool(ctx, d.Storage.Store, file)
	if err != nil {
		return err
	}
	defer spooled.Close()
	report, err := importer.Inspect(ctx, spooled, spooled.Size, action.Row, s.grant.Actor.Zone, choices)
	if err != nil {
		return s.errUnreadable(spooled, file.Name, err)
	}
	if report.Plan.Rows > runstore.MaxTargets {
		return fault.New(fault.Invalid, "%s has more than %s rows. Split it into several files.", file.Name, message.Number(runstore.MaxTargets))
	}
	requireMatchColumns(action, report)
	sheet.Plan = report.Plan
	if s.sheet, err = json.Marshal(sheet); err != nil {
		return err
	}
	sum := sha256.Sum256(s.sheet)
	fingerprint := hex.EncodeToString(sum[:16])
	switch {
	case report.Ready() && action.Work.Traits().Upserts && (s.Checked != nil || s.previewing):
		if err := d.checkImport(ctx, s, spooled, sheet, &SheetNotReviewed{Report: report, Fingerprint: fingerprint}); err != nil {
			return err
		}
	case s.Checked != nil && (*s.Checked != fingerprint || !report.Ready()):
		return &SheetNotReviewed{Report: report, Fingerprint: fingerprint}
	case !report.Ready():
		return errOpenQuestions(report)
	}
	s.rowCount, s.sheetName = report.Plan.Rows, file.Name
	return nil
}

// errUnreadable returns the error for a file that could not be read. If other choices might
// read it, the sender of a form stays on the check page, which has the menus for them.
func (s *submission) errUnreadable(file *importfile.Spooled, name string, cause error) error {
	bad, isFilesFault := errors.AsType[*sheets.Error](cause)
	if !isFilesFault || s.Checked == nil {
		return sheets.Fault(name+": ", cause)
	}
	// Any byte is a character in this encoding.
	sheet, err := sheets.Open(file, file.Size, sheets.Options{Encoding: "windows-1252", Quote: sheets.OneLineQuotes}, nil)
	if err != nil {
		return sheets.Fault(name+": ", cause)
	}
	defer sheet.Close()
	detected := sheets.Detected{Format: sheet.Detected().Format, Worksheets: sheet.Detected().Worksheets}
	blocker := importer.Blocker{Text: fault.Storable(message.New("%s: %s", name, bad.Message))}
	return &SheetNotReviewed{Report: &importer.Report{Detected: detected, Blockers: []importer.Blocker{blocker}}}
}

// keepSheet has a retry read the file exactly as the first run did, since its targets are indexes of rows in it.
func (s *submission) keepSheet(fileID, fieldName string) error {
	earlier, err := importfile.SheetOf(s.Retry.Of)
	if err != nil {
		return err
	}
	if earlier.FileID != fileID {
		return fault.AtField(fault.Invalid, fieldName, message.New("must be the first run's file. To use another, start a new import"))
	}
	s.sheet = s.Retry.Of.Sheet
	return nil
}

// errOpenQuestions tells a script what the check page would have asked.
func errOpenQuestions(report *importer.Report) error {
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

// requireMatchColumns blocks a file without the key that its import matches by. The key's cells may be empty, but without its column every row would be new.
func requireMatchColumns(action *catalog.Action, report *importer.Report) {
	for _, name := range action.Work.MatchBy {
		field := action.Row.Whole().Field(name)
		if !field.Required && !action.Work.OnlyCreate && report.Plan.Choices.Columns[name] < 1 {
			report.Blockers = append(report.Blockers, importer.MissingColumn(field))
		}
	}
}
