package script

import (
	"slices"
	"time"

	"github.com/rundesk/rundesk/internal/declared/catalog"
	"github.com/rundesk/rundesk/internal/service"
)

// preview answers a call that asks only what it would do.
func (c Client) preview(form *service.Form, submission service.Submission) (Reply, error) {
	made, err := form.Preview(submission)
	if err != nil {
		return Reply{}, renameOptions(err)
	}
	made.Notes = append(form.Notes(), made.Notes...)
	reply := Reply{Status: Previewed, Preview: new(describePreview(made)), LeftOut: made.LeftOut}
	if made.CheckID == "" {
		return reply, nil
	}
	check, err := c.ImportCheck(made.CheckID, nil)
	reply.Preview.Check, reply.Warnings = &check, sentences(made.Warnings)
	return reply, err
}

// ApprovalPreview shows what an open request would do.
func (c Client) ApprovalPreview(id string) (Preview, error) {
	approval, err := c.Caller.Approvals().Get(id)
	if err != nil {
		return Preview{}, err
	}
	if id := approval.CheckID(); id != "" {
		check, err := c.ImportCheck(id, nil)
		return Preview{Total: approval.Total, Records: []Change{}, Notes: []string{}, Check: &check}, err
	}
	made, err := approval.Preview()
	if err != nil {
		return Preview{}, err
	}
	if made.Cascade, err = approval.Cascade(); err != nil {
		return Preview{}, err
	}
	return describePreview(made), nil
}

func describePreview(made *service.Preview) Preview {
	described := Preview{Total: made.Total, Records: describeChanges(made.Comparison), Notes: []string{}}
	described.Summary, described.Tables = made.Summary.String(), describeTables(made.Tables)
	for _, note := range slices.Concat(made.Notes, made.Cascade.Sentences()) {
		described.Notes = append(described.Notes, note.String())
	}
	for i, line := range made.Changes {
		described.Records[i].RowsNext = ""
		described.Records[i].LeftAlone = made.OfUndo && line.Disposition != ""
	}
	for _, effect := range made.Cascade {
		table := TableEffect{Effect: string(effect.Rule), Table: effect.Table, Rows: effect.Rows, Exact: effect.Exact}
		if effect.Resource != nil {
			table.Resource = effect.Resource.Name
		}
		described.Cascade = append(described.Cascade, table)
	}
	return described
}

// Changes lists what a run has recorded of its changes.
func (c Client) Changes(id string, query Query) (Changes, error) {
	run, err := c.Caller.Runs().Get(id)
	if err != nil {
		return Changes{}, err
	}
	from, limit, err := query.byPosition()
	if err != nil {
		return Changes{}, err
	}
	found, next, err := run.Changes(from, limit)
	if err != nil {
		return Changes{}, err
	}
	written, err := run.Written()
	if err != nil {
		return Changes{}, err
	}
	changes := describeChanges(found)
	putBack, err := run.PutBack(found.Changes)
	for i, change := range changes {
		changes[i].PutBack = putBack[change.ID]
	}
	return Changes{Changes: changes, Next: cursorAt(next), RowsDeleted: written != nil && !written.RowsKept}, err
}

func describeChanges(comparison service.Comparison) []Change {
	changes := make([]Change, len(comparison.Changes))
	for i, line := range comparison.Changes {
		change := Change{
			ID: line.Key, Outcome: line.Outcome(), Reason: line.Reason.String(), Fields: describeFields(comparison, line),
			Tables: describeTables(line.Counts), RowsNext: cursorAt(service.RowsCursor(line)),
		}
		if line.Together > 1 {
			change.Together = line.Together
		}
		for _, row := range line.Rows {
			change.Rows = append(change.Rows, describeRow(service.Comparison{View: row.View, Redact: comparison.Redact}, row.Line))
		}
		changes[i] = change
	}
	return changes
}

func describeRow(of service.Comparison, line service.Change) Row {
	return Row{Resource: of.View.Resource.Name, ID: of.Redact(line.Key), Outcome: line.Outcome(), Fields: describeFields(of, line)}
}

func describeFields(of service.Comparison, line service.Change) map[string]Difference {
	fields := map[string]Difference{}
	for _, field := range line.Fields {
		difference := Difference{Hidden: field.Column == nil}
		if !difference.Hidden {
			difference.Before = valueOf(of, field.Column, line.Before)
			difference.After = valueOf(of, field.Column, line.After)
		}
		fields[field.Name] = difference
	}
	return fields
}

func describeTables(counts service.TableCounts) (tables []TableCount) {
	for _, count := range counts {
		table := TableCount{Table: count.Label, Added: count.Added, Changed: count.Changed, Deleted: count.Deleted}
		if count.Resource != nil {
			table.Resource = count.Resource.Name
		}
		tables = append(tables, table)
	}
	return tables
}

// valueOf returns a column of a record as text, or nil for NULL. A column's own text comes first, since that may be a mask.
func valueOf(comparison service.Comparison, column *catalog.Column, record any) *string {
	if record == nil {
		return nil
	}
	if column.Text != nil {
		return new(comparison.Redact(comparison.View.TextOf(column, record)))
	}
	resource := comparison.View.Resource
	if parts := resource.PartsOf(column.Name); len(parts) > 1 {
		key, set := comparison.View.Portal.Resource(column.Link).Table.Reference(resource.Table, record, parts)
		if !set {
			return nil
		}
		return new(comparison.Redact(key))
	}
	value := resource.Value(record, column.Name)
	if !value.IsValid() {
		return nil
	}
	at, isTime := value.Interface().(time.Time)
	switch {
	case !isTime:
		return new(comparison.Redact(value.Text()))
	case resource.Table.IsDate(column.Name):
		return new(at.UTC().Format(time.DateOnly))
	}
	return new(at.UTC().Format(time.RFC3339Nano))
}
