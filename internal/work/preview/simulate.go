package preview

import (
	"context"

	"gorm.io/gorm"

	"github.com/rundesk/rundesk/internal/postgres/database"
	"github.com/rundesk/rundesk/internal/store/records"
	"github.com/rundesk/rundesk/internal/store/runstore"
	"github.com/rundesk/rundesk/internal/text/message"
	"github.com/rundesk/rundesk/internal/work/edit"
	"github.com/rundesk/rundesk/models"
)

// simulate previews an edit or an undo, with reads alone: it takes no lock and sets off no trigger.
func (p *previewer) simulate(ctx context.Context, db *gorm.DB) error {
	rules, err := p.shape.NewConstraintChecker(db)
	if err != nil {
		return err
	}
	if rules.Incomplete {
		p.Notes = append(p.Notes, message.New("This table has triggers or other rules that only a real change sets off. They may add to what is shown, or refuse it."))
	}
	planned, err := p.planEdits(ctx, db)
	if err != nil {
		return err
	}
	// A second copy, since the work changes the first, and an undo asks about the record as it would be.
	present, err := loadEvenOutOfScope(p.Grant.View, planned.present, p.Keys)
	if err != nil {
		return err
	}
	writes := edit.Writes{}
	for _, key := range p.Keys {
		line := p.beginLine(key, planned.targets)
		if line.Before != nil && present[key] != nil {
			line.Before = present[key]
		}
		if line.Disposition == "" {
			values, failure := planned.valuesOf(key)
			if failure == nil && len(edit.Columns(values)) > 0 {
				failure = rules.Check(db, key, values)
			}
			switch {
			case ctx.Err() != nil:
				return context.Cause(ctx)
			case database.Transient(failure):
				return failure
			case failure != nil:
				p.failLine(&line, models.TargetFailed, failure)
			default:
				writes[key] = values
			}
		}
		p.Lines = append(p.Lines, line)
	}
	after, err := loadEvenOutOfScope(p.Grant.View, p.shape.Simulate(db, writes).WithDeleted(), p.Keys)
	for i := range p.Lines {
		p.finishLine(&p.Lines[i], after[p.Lines[i].Key])
	}
	return err
}

// editPlan is what an edit or an undo would do.
type editPlan struct {
	// targets are the records as it would put them to the action's When, and present their rows as they are now.
	targets records.ByKey
	present records.Query
	// valuesOf returns what it would write to one.
	valuesOf func(key string) (records.Values, error)
}

// planEdits reads the records, and returns how to work out what the run would write to each.
func (p *previewer) planEdits(ctx context.Context, db *gorm.DB) (editPlan, error) {
	work := p.Grant.Action.Work
	if work.Traits().IsUndo {
		return p.planUndo(db)
	}
	set := p.Grant.Records(db)
	rows, err := set.SharedKeys(p.Keys)
	if err != nil {
		return editPlan{}, err
	}
	found, err := set.LoadAll(p.Keys)
	return editPlan{targets: found, present: set, valuesOf: func(key string) (records.Values, error) {
		record := found[key][0]
		values, err := p.shape.Edit(record, func() error { return work.Each(ctx, p.env, record, "") })
		if err != nil {
			return nil, err
		}
		return edit.WithRowIdentity(rows, key, values)
	}}, err
}

// planUndo is planEdits for an undo, whose values come from the changes that the undone run recorded.
func (p *previewer) planUndo(db *gorm.DB) (editPlan, error) {
	changes, err := (&runstore.ChangeFinder{RunID: p.UndoOf}).Find(db, p.Keys)
	if err != nil {
		return editPlan{}, err
	}
	undoing, err := p.shape.PlanUndo(db, p.Grant.View, changes)
	if err != nil {
		return editPlan{}, err
	}
	before, _ := edit.BeforeAndAfter(changes)
	return editPlan{targets: undoing.Restored, present: p.shape.Current(db, before).WithDeleted(), valuesOf: undoing.Values}, nil
}
