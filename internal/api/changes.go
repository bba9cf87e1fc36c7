package api

import (
	"context"
	"strconv"
	"time"

	"github.com/rundesk/rundesk/internal/declared/catalog"
	"github.com/rundesk/rundesk/internal/store/records"
	"github.com/rundesk/rundesk/internal/store/runstore"
	"github.com/rundesk/rundesk/internal/work/dispatch"
	"github.com/rundesk/rundesk/internal/work/preview"
)

func (s Service) preview(ctx context.Context, submission dispatch.Submission) (Reply, error) {
	grant, made, err := s.Dispatcher.Preview(ctx, submission)
	if err != nil {
		return Reply{}, renameStartAt(err)
	}
	return Reply{Status: Previewed, Preview: new(PreviewOf(grant.Resource, made)), LeftOut: made.LeftOut}, nil
}

// ApprovalPreview shows what an open request would do.
func (s Service) ApprovalPreview(ctx context.Context, id string) (Preview, error) {
	view, made, err := s.Dispatcher.PreviewApproval(ctx, s.Actor, id)
	if err != nil {
		return Preview{}, err
	}
	return PreviewOf(view.Resource, made), nil
}

// PreviewOf shapes a preview.
func PreviewOf(resource *catalog.Resource, made *preview.Preview) Preview {
	return Preview{Total: made.Total, Records: changesOf(resource, made.Lines, made.Hide), Notes: append([]string{}, made.Notes...)}
}

// Changes lists what a run has recorded of its changes.
func (s Service) Changes(ctx context.Context, id string, query Query) (Changes, error) {
	list, db := Changes{Changes: []Change{}}, s.Dispatcher.DB.WithContext(ctx)
	run, err := s.inspect(ctx, id)
	if err != nil {
		return list, err
	}
	from, limit, err := query.stretch()
	if err != nil {
		return list, err
	}
	found, err := runstore.Changes(db, run.ID, from, limit+1)
	if err != nil || len(found) == 0 {
		return list, err
	}
	if len(found) > limit {
		found, list.Next = found[:limit], strconv.FormatInt(found[limit].Position, 10)
	}
	view, err := s.Dispatcher.Access.ViewOf(s.Actor, run)
	if err != nil {
		return list, err
	}
	lines, err := preview.Recorded(db, view, found)
	list.Changes = changesOf(view.Resource, lines, func(text string) string { return text })
	return list, err
}

func changesOf(resource *catalog.Resource, lines []preview.Line, hide func(string) string) []Change {
	changes := make([]Change, len(lines))
	for i, line := range lines {
		change := Change{ID: line.Key, Outcome: line.Outcome(), Reason: line.Reason, Fields: map[string]Difference{}}
		for _, field := range line.Fields {
			difference := Difference{Hidden: field.Column == nil}
			if !difference.Hidden {
				difference.Before = valueOf(resource.Table, field.Column, line.Before, hide)
				difference.After = valueOf(resource.Table, field.Column, line.After, hide)
			}
			change.Fields[field.Name] = difference
		}
		changes[i] = change
	}
	return changes
}

// valueOf gives a column's own text if it has one, since that may be a mask.
func valueOf(table *records.Table, column *catalog.Column, record any, hide func(string) string) *string {
	if column.Text != nil {
		return new(hide(column.Text(record)))
	}
	value := records.Plain(table.Value(record, column.Name))
	if !value.IsValid() {
		return nil
	}
	if at, ok := value.Interface().(time.Time); ok && table.IsDate(column.Name) {
		return new(at.UTC().Format(time.DateOnly))
	} else if ok {
		return new(at.UTC().Format(time.RFC3339Nano))
	}
	return new(hide(records.Text(value)))
}
