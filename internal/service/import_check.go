package service

import (
	"cmp"
	"iter"
	"slices"

	"github.com/rundesk/rundesk/internal/declared/access"
	"github.com/rundesk/rundesk/internal/declared/catalog"
	"github.com/rundesk/rundesk/internal/input/forms"
	"github.com/rundesk/rundesk/internal/input/importer"
	"github.com/rundesk/rundesk/internal/store/checks"
	"github.com/rundesk/rundesk/internal/text/fault"
	"github.com/rundesk/rundesk/internal/text/message"
	"github.com/rundesk/rundesk/internal/work/dispatch"
	"github.com/rundesk/rundesk/internal/work/importfile"
)

// CheckLine is a row of a file that would change something or fail, and CheckedField one of its values.
type (
	CheckLine    = checks.Line
	CheckedField = checks.Difference
)

// The outcomes of a CheckLine that succeeds.
const (
	WouldCreate = checks.Created
	WouldUpdate = checks.Updated
)

// ImportCheck is how an import would read a file, and what a built-in one would do with it, as the records were when it was checked.
type ImportCheck struct {
	ID string
	// Ended is false while it waits for a worker, and once one has Begun it. RowsTotal is 0 until the rows have been counted.
	Begun, Ended        bool
	RowsDone, RowsTotal int64
	// Error says why it has found nothing.
	Error *fault.Error
	// Compared is set if the rows were compared with the records. Otherwise Counts has only Problems, and there are no lines.
	Compared bool
	checks.Counts
	Warnings []message.Text
	// View is the resource as the reader may see it.
	View *catalog.View
	// OnlyStale limits its lines to those that would replace a change made since the file was exported.
	OnlyStale bool

	stored *checks.Check
	action *catalog.Action
	// isOthers is set for an approver.
	isOthers bool
	caller   *Caller
}

var errNoCheck = fault.New(fault.NotFound, "There is no such check. Its file may have expired, or have been checked again.")

// ImportCheck opens a check for the person who made it, while they may still run its import and see all its fields.
// While a request for approval that is held to it is open, its approvers can read it too, as far as they can reach its records.
func (c *Caller) ImportCheck(id string) (*ImportCheck, error) {
	stored, err := checks.Find(c.db, id)
	if err != nil || stored == nil {
		return nil, cmp.Or(err, error(errNoCheck))
	}
	subject, err := dispatch.SubjectOfCheck(stored)
	if err != nil {
		return nil, err
	}
	if c.checkNamed(subject.Resource+"."+subject.Action) != nil {
		return nil, errNoCheck
	}
	check := &ImportCheck{ID: id, Begun: stored.Attempts > 0, RowsDone: stored.RowsDone, RowsTotal: stored.RowsTotal, stored: stored, caller: c}
	if subject.ActorID == c.Actor.ID && subject.TenantID == c.Actor.TenantID {
		err = check.openAsMaker(subject)
	} else {
		err = check.openAsApprover(subject)
	}
	if err != nil {
		return nil, err
	}
	if stored.Result != nil {
		check.readResult(stored.Result)
	}
	return check, nil
}

func (k *ImportCheck) openAsMaker(subject access.Subject) error {
	c := k.caller
	grant, err := c.service.access.Authorize(c.ctx, c.db, subject)
	if err != nil {
		return err
	}
	k.View, k.action = grant.View, grant.Action
	lost := k.action.Row == nil
	if result := k.stored.Result; !lost && result != nil && result.Report != nil {
		lost = slices.ContainsFunc(result.Report.Columns, func(column importer.Column) bool { return k.action.Row.Field(column.Field) == nil })
	}
	if lost {
		return fault.New(fault.Forbidden, "This check has a column that is no longer available to you. Check the file again.")
	}
	return nil
}

func (k *ImportCheck) openAsApprover(subject access.Subject) error {
	c := k.caller
	requests, err := checks.OpenApprovals(c.db, k.ID)
	if err != nil {
		return err
	}
	k.action, k.isOthers = c.service.access.Action(subject), true
	if len(requests) == 0 || k.action == nil || k.action.Row == nil {
		return errNoCheck
	}
	approval, err := c.Approvals().Get(requests[0])
	if err == nil {
		k.View, err = approval.previewView()
	}
	if fault.Merge(err) != nil {
		return errNoCheck
	}
	return err
}

func (k *ImportCheck) readResult(result *checks.Result) {
	k.Ended, k.Error = true, result.Error
	if report := result.Report; report != nil {
		k.RowsDone, k.RowsTotal = report.Plan.Rows, report.Plan.Rows
		k.Problems, k.Warnings = report.ProblemRows, report.Plan.Warnings
	}
	if result.Counts != nil {
		k.Compared, k.Counts = true, *result.Counts
	}
}

// CheckID is that of the check that an open request for a built-in import is held to. It is empty for any other.
func (a *Approval) CheckID() string {
	sheet, _ := importfile.SheetOf(a.Approval) // Only an import has one.
	if !a.IsOpen() {
		return ""
	}
	return sheet.Check
}

// previewView opens the request's resource for its requester or one of its approvers.
func (a *Approval) previewView() (*catalog.View, error) {
	reader, err := a.previewReader()
	if err != nil {
		return nil, err
	}
	return a.caller.service.Catalog.Portal(a.Portal).View(reader, a.Resource)
}

// CheckedForm is an import's form as it was sent to be checked in the background.
type CheckedForm struct {
	*ImportCheck
	FileID string
	Sheet  map[string]string
	// Problem is what Submit would have returned in the request: a *SheetCheck, or a fault. It is nil until the check has Ended.
	Problem error
}

// Checked opens a check that the caller has asked for with this form's action.
func (f *Form) Checked(id string) (*CheckedForm, error) {
	check, err := f.caller.ImportCheck(id)
	if err != nil {
		return nil, err
	}
	if subject, _ := dispatch.SubjectOfCheck(check.stored); subject != f.Subject() {
		return nil, errNoCheck
	}
	form := &CheckedForm{ImportCheck: check, FileID: check.stored.FileID, Sheet: dispatch.ChoicesOf(check.stored)}
	switch {
	case check.Error != nil:
		form.Problem = check.Error
	case check.Ended:
		form.Problem = &SheetCheck{Report: check.stored.Result.Report, CheckID: id}
	}
	return form, nil
}

// Label returns what staff call a field of the check's lines.
func (k *ImportCheck) Label(field CheckedField) string {
	if declared := k.action.Row.Field(field.Name); declared != nil {
		return declared.Label
	}
	return forms.Humanize(field.Name)
}

// Input returns the input of a row that a field of the check's lines was read into, or nil.
func (k *ImportCheck) Input(field CheckedField) *forms.Field { return k.action.Row.Field(field.Name) }

// IsNumber reports whether a field of the check's lines holds numbers.
func (k *ImportCheck) IsNumber(field CheckedField) bool {
	declared := k.action.Row.Field(field.Name)
	return declared != nil && (declared.Kind == forms.Integer || declared.Kind == forms.Decimal)
}

// AllLines yields the rows that are not unchanged, in the file's order.
func (k *ImportCheck) AllLines() iter.Seq2[CheckLine, error] { return k.linesAfter(0) }

func (k *ImportCheck) linesAfter(after int64) iter.Seq2[CheckLine, error] {
	return func(yield func(CheckLine, error) bool) {
		if !k.Compared {
			return
		}
		for lines, err := range checks.Packs(k.caller.db, k.ID, after, k.OnlyStale) {
			if err == nil && k.isOthers {
				err = k.limitToReader(lines)
			}
			if err != nil {
				yield(CheckLine{}, err)
				return
			}
			for _, line := range lines {
				if !yield(line, nil) {
					return
				}
			}
		}
	}
}

// limitToReader takes from lines what they say of records and columns that an approver cannot see. The file itself is theirs to read.
func (k *ImportCheck) limitToReader(lines []CheckLine) error {
	var keys []string
	for _, line := range lines {
		if line.Key != "" || line.Outcome == WouldUpdate {
			keys = append(keys, line.Key)
		}
	}
	reachable, err := k.View.Records(k.caller.db).Load(keys)
	if err != nil {
		return err
	}
	for i, line := range lines {
		if line.Key == "" && line.Outcome != WouldUpdate {
			continue
		}
		record := reachable[line.Key]
		switch {
		case record == nil && line.Outcome != WouldUpdate:
			// Validate has seen the record, and may quote it.
			lines[i].Key, lines[i].Reason = "", message.New("The row has a problem with a record that you cannot see.")
		case record == nil:
			lines[i].Key, lines[i].Title = "", ""
		case line.Outcome == WouldUpdate:
			lines[i].Title = k.View.Title(record)
		}
		for at := range line.Fields {
			k.limitField(&line.Fields[at], record)
		}
	}
	return nil
}

// NotShown stands in for a new value that its reader may not see.
const NotShown = "(not shown)"

// limitField is limitToReader for one value. record is nil if the approver cannot reach it.
func (k *ImportCheck) limitField(field *CheckedField, record any) {
	// What a record refers to was named within the requester's scope.
	if k.action.Bindings[field.Name].Picked != nil {
		field.Before, field.Hidden = nil, true
		return
	}
	visible := record != nil && k.View.CanSee(field.Name)
	// Text makes both values from the whole record, as the requester sees it.
	if column := k.View.Resource.Column(field.Name); column != nil && column.Text != nil {
		if visible = visible && field.Before != nil && *field.Before == k.View.TextOf(column, record); !visible {
			field.After = NotShown
		}
	}
	if !visible {
		field.Before, field.Hidden = nil, true
	}
}

// Lines returns up to limit of those after a row's number. next is where to go on from, or 0 at the end.
func (k *ImportCheck) Lines(after int64, limit int) (lines []CheckLine, next int64, err error) {
	for line, err := range k.linesAfter(after) {
		if err != nil {
			return nil, 0, err
		}
		if len(lines) == limit {
			return lines, int64(lines[limit-1].Number), nil
		}
		lines = append(lines, line)
	}
	return lines, 0, nil
}
