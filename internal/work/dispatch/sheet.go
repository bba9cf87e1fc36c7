package dispatch

import (
	"context"
	"encoding/json"
	"strings"

	"github.com/rundesk/rundesk/internal/declared/catalog"
	"github.com/rundesk/rundesk/internal/input/importer"
	"github.com/rundesk/rundesk/internal/text/fault"
	"github.com/rundesk/rundesk/internal/text/message"
	"github.com/rundesk/rundesk/internal/work/importfile"
	"github.com/rundesk/rundesk/internal/work/preview"
)

// SheetField is the name under which a faulty Submission.Sheet is reported.
const SheetField = "sheet"

// SheetNotReviewed is the error of an import's form whose sender has yet to see, on the check page, how the file will be read.
type SheetNotReviewed struct {
	*importer.Report
	// CheckID, sent back as Submission.Checked, says that this very reading was seen.
	CheckID string
}

func (*SheetNotReviewed) Error() string { return "the file has yet to be checked" }

// CheckQueued is the error of an import whose file a worker is to check first.
type CheckQueued struct{ CheckID string }

func (*CheckQueued) Error() string { return "the file is being checked" }

// readSheet decides how the file of an import is read, before anything is stored.
func (d *Dispatcher) readSheet(ctx context.Context, s *submission) error {
	field := s.grant.Action.SheetField()
	fileID := s.input.Values[field.Name][0]
	if s.Retry != nil {
		return s.keepSheet(fileID, field.Name)
	}
	file, err := d.findFile(ctx, s.grant, nil, fileID)
	if err != nil {
		return err
	}
	check, held, err := d.checkOf(ctx, s, file)
	if err != nil {
		return err
	}
	plan := check.Result.Report.Plan
	if s.previewing {
		s.previewed = &preview.Preview{Total: plan.Rows, CheckID: check.ID, Warnings: plan.Warnings, Redact: s.input.Redact}
		return nil
	}
	sheet := importfile.Sheet{FileID: file.ID, Zone: check.Request.Zone, Plan: plan}
	if held {
		if err := d.confirm(ctx, s, check); err != nil {
			return err
		}
	}
	if held && check.Result.Counts != nil {
		sheet.Check = check.ID
	}
	s.rowCount, s.sheetName = plan.Rows, file.Name
	s.sheet, err = json.Marshal(sheet)
	return err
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
