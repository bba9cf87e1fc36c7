package preview

import (
	"context"

	"gorm.io/gorm"

	"github.com/rundesk/rundesk/internal/postgres/database"
	"github.com/rundesk/rundesk/internal/store/records"
	"github.com/rundesk/rundesk/internal/store/runstore"
	"github.com/rundesk/rundesk/internal/work/edit"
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
	planned, err := p.edits(ctx, db)
	if err != nil {
		return err
	}
	// A second copy, since the work changes the first, and an undo asks about the record as it would be.
	present, err := loadAnywhere(p.Grant.View, planned.present, p.Keys)
	if err != nil {
		return err
	}
	writes := edit.Writes{}
	for _, key := range p.Keys {
		line := p.admit(key, planned.admitted)
		if line.Before != nil && present[key] != nil {
			line.Before = present[key]
		}
		if line.Disposition == "" {
			values, failure := planned.valuesOf(key)
			if failure == nil && len(edit.Columns(values)) > 0 {
				failure = rules.Ask(db, key, values)
			}
			switch {
			case ctx.Err() != nil:
				return context.Cause(ctx)
			case database.Transient(failure):
				return failure
			case failure != nil:
				p.refuse(&line, models.TargetFailed, failure)
			default:
				writes[key] = values
			}
		}
		p.Lines = append(p.Lines, line)
	}
	after, err := loadAnywhere(p.Grant.View, p.shape.Simulate(db, writes).WithDeleted(), p.Keys)
	for i := range p.Lines {
		p.conclude(&p.Lines[i], after[p.Lines[i].Key])
	}
	return err
}

// edits is what a run would do.
type edits struct {
	// admitted are the records that it would ask about, and present their rows as they are now.
	admitted records.Targets
	present  records.Query
	// valuesOf returns what it would write to one.
	valuesOf func(key string) (records.Values, error)
}

func (p *previewer) edits(ctx context.Context, db *gorm.DB) (edits, error) {
	work := p.Grant.Action.Work
	if work.Traits().IsUndo {
		return p.undoneEdits(db)
	}
	set := p.Grant.Records(db)
	rows, err := set.Rows(p.Keys)
	if err != nil {
		return edits{}, err
	}
	found, err := set.Targets(p.Keys)
	return edits{admitted: found, present: set, valuesOf: func(key string) (records.Values, error) {
		record := found[key][0]
		values, err := p.shape.Edit(record, func() error { return work.Each(ctx, p.env, record, "") })
		if err != nil {
			return nil, err
		}
		return edit.InRow(rows, key, values)
	}}, err
}

func (p *previewer) undoneEdits(db *gorm.DB) (edits, error) {
	changes, err := (&runstore.ChangeFinder{RunID: p.UndoOf}).Find(db, p.Keys)
	if err != nil {
		return edits{}, err
	}
	undoing, err := p.shape.Undo(db, p.Grant.View, changes)
	if err != nil {
		return edits{}, err
	}
	before, _ := edit.Sides(changes)
	return edits{admitted: undoing.Restored, present: p.shape.Present(db, before).WithDeleted(), valuesOf: undoing.Values}, nil
}
