package dispatch

import (
	"context"

	"gorm.io/gorm"

	"github.com/rundesk/rundesk/internal/declared/access"
	"github.com/rundesk/rundesk/internal/store/runstore"
	"github.com/rundesk/rundesk/internal/work/preview"
	"github.com/rundesk/rundesk/models"
)

// Cascade says what else a built-in delete would reach, from its record or else its selection. For any other action it says nothing.
func (d *Dispatcher) Cascade(ctx context.Context, grant *access.Grant, record any, selection *runstore.Selection) (preview.Cascade, error) {
	db := d.DB.WithContext(ctx)
	switch {
	case !grant.Action.Work.Deletes:
		return nil, nil
	case record != nil:
		return preview.CountCascade(db, grant.View, []string{grant.Resource.Table.Key(record)}, 1)
	case selection == nil:
		return nil, nil
	}
	keys, err := leadingKeys(db, selection, preview.CascadeTargets)
	if err != nil {
		return nil, err
	}
	return preview.CountCascade(db, grant.View, keys, selection.Total)
}

// ApprovalCascade is Cascade for an open request, made as its requester.
func (d *Dispatcher) ApprovalCascade(ctx context.Context, a *models.Approval) (preview.Cascade, error) {
	subject := access.SubjectOf(a)
	if action := d.Access.Action(subject); action == nil || !action.Work.Deletes || a.SelectionID == nil || a.ClosedAt != nil {
		return nil, nil
	}
	grant, err := d.Access.Authorize(ctx, d.DB.WithContext(ctx), subject)
	if err != nil {
		return nil, err
	}
	return d.Cascade(ctx, grant, nil, &runstore.Selection{ID: *a.SelectionID, Total: a.Total})
}

// leadingKeys returns up to limit of a selection's first keys.
func leadingKeys(db *gorm.DB, selection *runstore.Selection, limit int) (keys []string, err error) {
	reader := runstore.KeyReader{SelectionID: selection.ID}
	for len(keys) < limit && int64(len(keys)) < selection.Total {
		more, err := reader.From(db, int64(len(keys)), limit-len(keys))
		if err != nil {
			return nil, err
		}
		keys = append(keys, more...)
	}
	return keys, nil
}
