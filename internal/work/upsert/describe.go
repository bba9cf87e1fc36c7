package upsert

import (
	"slices"
	"strings"
	"time"

	"github.com/rundesk/rundesk/internal/input/forms"
	"github.com/rundesk/rundesk/internal/store/checks"
	"github.com/rundesk/rundesk/internal/text/fault"
	"github.com/rundesk/rundesk/internal/text/message"
	"github.com/rundesk/rundesk/internal/text/storable"
	"github.com/rundesk/rundesk/internal/work/importfile"
)

// This file puts a decision into words, with nothing that the resource does not show to the actor.

// maxShown is how many characters of a value a check keeps.
const maxShown = 1000

// referredNames has the title or the code of some records, by the field that refers to them and their keys.
type referredNames map[string]map[string]string

// namesOfReferred names what the matched records refer to now, in the fields that the file has.
func (b *Batch) namesOfReferred() (referredNames, error) {
	names, action := referredNames{}, b.grant.Action
	for _, field := range action.Row.Fields {
		binding := action.Bindings[field.Name]
		if binding.Picked == nil || b.file.Sheet.Plan.Choices.Columns[field.Name] < 1 {
			continue
		}
		view, refusal := b.grant.OpenResource(binding.Picked.Name)
		if refusal != nil {
			continue
		}
		var keys []string
		for _, record := range b.stored.Records() {
			if key, set := binding.Picked.Table.Reference(b.table, record, binding.Columns); set {
				keys = append(keys, key)
			}
		}
		found, err := view.Records(b.own).Load(keys)
		if err != nil {
			return nil, err
		}
		names[field.Name] = map[string]string{}
		for key, record := range found {
			names[field.Name][key] = view.Title(record)
		}
	}
	return names, nil
}

// describe returns the line of a row that changes something.
func (b *Batch) describe(r *row, made *decision, names referredNames) checks.Line {
	line := checks.Line{Number: r.Number, Outcome: checks.Created, Digest: b.digest(made)}
	if !made.creates {
		line.Outcome, line.Key, line.Title = checks.Updated, made.key, b.grant.Title(made.before)
	}
	isWritten := func(column string) bool {
		_, written := made.values[column]
		return written
	}
	line.Fields = make([]checks.Difference, 0, min(len(r.given), len(made.values)))
	for i := range b.fields {
		if field := &b.fields[i]; slices.Contains(r.given, field.Field) && slices.ContainsFunc(field.columns, isWritten) {
			line.Fields = append(line.Fields, b.difference(r, field, made, names))
		}
	}
	return line
}

// describeProblem returns the line of a row that would fail. It has a key if its reason may speak of the record.
func (b *Batch) describeProblem(r *row, failure error) checks.Line {
	line := checks.Line{Number: r.Number, Outcome: checks.Problem}
	if reason := fault.Merge(b.file.CiteColumns(failure)); reason != nil {
		line.Reason = fault.Storable(reason.Message)
	} else {
		line.Reason = message.New("An unexpected error occurred while the row was checked. The run tries it again.")
	}
	found := b.stored[r.match.Key]
	if r.match.Count != 1 || len(found) != 1 {
		return line
	}
	line.Digest = b.digestOfProblem(r.match.Key, found[0])
	if r.err == nil && !importfile.IsRejection(failure) {
		line.Key = r.match.Key
	}
	return line
}

func (b *Batch) difference(r *row, field *rowField, made *decision, names referredNames) checks.Difference {
	values := r.Canonical[field.at]
	if field.Kind == forms.Time {
		values = r.Typed[field.at] // In the file's zone.
	}
	d := checks.Difference{Name: field.Name, After: storable.Clean(strings.Join(values, ", "), maxShown)}
	if made.creates {
		return d
	}
	binding, column := b.grant.Action.Bindings[field.Name], b.grant.Resource.Column(field.Name)
	switch {
	case binding.Picked != nil:
		if key, set := binding.Picked.Table.Reference(b.table, made.before, binding.Columns); set {
			name, visible := names[field.Name][key]
			d.Before, d.Hidden = &name, !visible
		}
	case column == nil:
		d.Hidden = true
	case column.Text != nil:
		// It may be a mask.
		d.Before, d.After = new(b.grant.TextOf(column, made.before)), storable.Clean(b.grant.TextOf(column, made.after), maxShown)
	default:
		d.Before = b.textOf(made.before, field.Name, b.file.Zone)
	}
	if d.Hidden {
		d.Before = nil
	}
	if d.Before != nil {
		d.Before = new(storable.Clean(*d.Before, maxShown))
	}
	return d
}

// textOf returns a column of a record as text, or nil for NULL.
func (b *Batch) textOf(record any, column string, zone *time.Location) *string {
	value := b.grant.Resource.Value(record, column)
	if !value.IsValid() {
		return nil
	}
	moment, isTime := value.Interface().(time.Time)
	switch {
	case !isTime:
		return new(value.Text())
	case b.table.IsDate(column):
		return new(moment.UTC().Format(time.DateOnly))
	}
	return new(moment.In(zone).Format(time.RFC3339Nano))
}
