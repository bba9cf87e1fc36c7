package service

import (
	"encoding/json"
	"iter"
	"slices"

	"github.com/rundesk/rundesk/internal/declared/access"
	"github.com/rundesk/rundesk/internal/input/forms"
	"github.com/rundesk/rundesk/internal/store/checks"
	"github.com/rundesk/rundesk/internal/text/fault"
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

// ImportCheck is what a built-in import would do with a file, as the records were when it was checked.
type ImportCheck struct {
	ID string
	checks.Counts

	row    *forms.Form
	caller *Caller
}

// ImportCheck opens a check for the person who made it, while they may still run its import and see all its fields.
func (c *Caller) ImportCheck(id string) (*ImportCheck, error) {
	stored, err := checks.Find(c.db, id)
	if err != nil {
		return nil, err
	}
	var subject access.Subject
	if stored != nil {
		if err := json.Unmarshal([]byte(stored.Subject), &subject); err != nil {
			return nil, err
		}
	}
	if stored == nil || subject.ActorID != c.Actor.ID || subject.TenantID != c.Actor.TenantID {
		return nil, fault.New(fault.NotFound, "There is no such check. Its file may have expired, or have been checked again.")
	}
	grant, err := c.service.access.Authorize(c.ctx, c.db, subject)
	if err != nil {
		return nil, err
	}
	row := grant.Action.Row
	if row == nil || slices.ContainsFunc(stored.Fields, func(name string) bool { return row.Field(name) == nil }) {
		return nil, fault.New(fault.Forbidden, "This check has a column that is no longer available to you. Check the file again.")
	}
	return &ImportCheck{ID: stored.ID, Counts: stored.Counts, row: row, caller: c}, nil
}

// Label returns what staff call a field of the check's lines.
func (k *ImportCheck) Label(field CheckedField) string {
	if declared := k.row.Field(field.Name); declared != nil {
		return declared.Label
	}
	return forms.Humanize(field.Name)
}

// IsNumber reports whether a field of the check's lines holds numbers.
func (k *ImportCheck) IsNumber(field CheckedField) bool {
	declared := k.row.Field(field.Name)
	return declared != nil && (declared.Kind == forms.Integer || declared.Kind == forms.Decimal)
}

// AllLines yields the rows that are not unchanged, in the file's order.
func (k *ImportCheck) AllLines() iter.Seq2[CheckLine, error] {
	return checks.Lines(k.caller.db, k.ID, 0)
}

// Lines returns up to limit of those after a row's number. next is where to go on from, or 0 at the end.
func (k *ImportCheck) Lines(after int64, limit int) (lines []CheckLine, next int64, err error) {
	for line, err := range checks.Lines(k.caller.db, k.ID, after) {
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
