package preview

import (
	"context"

	"gorm.io/gorm"

	"github.com/rundesk/rundesk/internal/database"
	"github.com/rundesk/rundesk/internal/edit"
	"github.com/rundesk/rundesk/internal/runstore"
	"github.com/rundesk/rundesk/internal/tables"
	"github.com/rundesk/rundesk/models"
)

// imagine previews an edit or an undo, with reads alone: it takes no lock and sets off no trigger.
func (p *previewer) imagine(ctx context.Context, db *gorm.DB) error {
	rules, err := p.shape.Rules(db)
	if err != nil {
		return err
	}
	if rules.Incomplete {
		p.Notes = append(p.Notes, "This table has triggers or other rules that only a real change sets off. They may add to what is shown, or refuse it.")
	}
	admitted, valuesOf, err := p.edits(ctx, db)
	if err != nil {
		return err
	}
	// A second copy, since the work changes the first, and an undo asks about the record as it would be.
	present, err := p.Grant.Resource.Table.All(db).WithDeleted().Load(p.Keys)
	if err != nil {
		return err
	}
	writes := edit.Writes{}
	for _, key := range p.Keys {
		line := p.admit(key, admitted[key])
		if line.Before != nil {
			line.Before = present[key]
		}
		if line.Disposition == "" && line.Before != nil {
			values, failure := valuesOf(key)
			if failure == nil && len(values) > 0 {
				failure = rules.Ask(db, key, values)
			}
			switch {
			case ctx.Err() != nil:
				return context.Cause(ctx)
			case database.Transient(failure):
				return failure
			case failure != nil:
				p.refuse(&line, models.TargetFailed, edit.Explain(failure))
			default:
				writes[key] = values
			}
		}
		p.Lines = append(p.Lines, line)
	}
	after, err := p.shape.Imagine(db, writes).WithDeleted().Load(p.Keys)
	for i := range p.Lines {
		p.conclude(&p.Lines[i], after[p.Lines[i].Key])
	}
	return err
}

// edits returns the records that the run would ask about, and what it would write to each.
func (p *previewer) edits(ctx context.Context, db *gorm.DB) (map[string]any, func(key string) (tables.Values, error), error) {
	work := p.Grant.Action.Work
	if work.Kind == models.Edit {
		found, err := p.Grant.Records(db).Load(p.Keys)
		return found, func(key string) (tables.Values, error) {
			return p.shape.Edit(found[key], func() error { return work.Each(ctx, p.env, found[key], "") })
		}, err
	}
	changes, err := (&runstore.ChangeFinder{RunID: p.UndoOf}).Find(db, p.Keys)
	if err != nil {
		return nil, nil, err
	}
	undoing, err := p.shape.Undo(db, p.Grant.View, changes)
	if err != nil {
		return nil, nil, err
	}
	return undoing.Restored, undoing.Values, nil
}
