package dispatch

import (
	"context"

	"github.com/google/uuid"
	"gorm.io/gorm"

	"github.com/rundesk/rundesk/internal/declared/access"
	"github.com/rundesk/rundesk/internal/declared/catalog"
	"github.com/rundesk/rundesk/internal/store/runstore"
	"github.com/rundesk/rundesk/internal/text/fault"
	"github.com/rundesk/rundesk/models"
)

// Targets returns what a form is for: its frozen selection if it has one, and
// the record of a record action.
func (d *Dispatcher) Targets(ctx context.Context, grant *access.Grant, token string, key *string, retry *Retry) (*runstore.Selection, any, error) {
	db := d.DB.WithContext(ctx)
	placement := grant.Action.Placement
	// Only the retry of per-row work has a selection and no records.
	if placement == catalog.OnResource && (retry == nil || grant.Action.Row == nil) {
		return nil, nil, nil
	}
	if grant.Subject().Undo {
		selection, err := runstore.GetSelection(db, token, binding(grant, retry))
		return selection, nil, err
	}
	var selection *runstore.Selection
	if placement != catalog.OnRecord || key == nil {
		var err error
		if selection, err = runstore.GetSelection(db, token, binding(grant, retry)); err != nil || placement != catalog.OnRecord {
			return selection, nil, err
		}
		key = &selection.Samples[0].Key
	}
	record, err := grant.Find(db, *key)
	if err != nil {
		return nil, nil, err
	}
	if refusal := grant.Refusal(record); refusal != nil {
		return nil, nil, grant.Refused(fault.Forbidden, record, fault.Describe(d.Log, refusal).String())
	}
	return selection, record, nil
}

// holdTargets gives a run its selection, freezing a record action's one target now.
func holdTargets(tx *gorm.DB, s *submission, run *models.Run) error {
	selection := s.selection
	if selection == nil && s.record == nil {
		return nil
	}
	if selection == nil {
		resource := s.grant.Resource
		selection = &runstore.Selection{ID: uuid.NewString(), Description: resource.Title(s.record), Asked: 1, Ticked: true}
		one := s.grant.Records(tx).Where(resource.Table.KeyIn([]string{resource.Table.Key(s.record)}))
		var err error
		if selection.Total, err = runstore.Pack(tx, selection.ID, one); err != nil {
			return err
		}
		if err := checkSize(s.grant, selection); err != nil {
			return err
		}
		if err := runstore.SaveSelection(tx, selection); err != nil {
			return err
		}
	}
	run.SelectionID, run.Total, run.Description = &selection.ID, selection.Total, selection.Description
	return runstore.HoldSelection(tx, selection.ID)
}
