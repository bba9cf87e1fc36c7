package dispatch

import (
	"context"

	"github.com/google/uuid"
	"gorm.io/gorm"

	"github.com/rundesk/rundesk/internal/declared/access"
	"github.com/rundesk/rundesk/internal/declared/catalog"
	"github.com/rundesk/rundesk/internal/store/runstore"
	"github.com/rundesk/rundesk/internal/text/fault"
	"github.com/rundesk/rundesk/internal/work/invoke"
)

// Targets returns what a form is for: its frozen selection if it has one, and
// the record of a record action.
func (d *Dispatcher) Targets(ctx context.Context, grant *access.Grant, token string, key *string, retry *Retry) (*runstore.Selection, any, error) {
	db := d.DB.WithContext(ctx)
	if grant.Subject().Undo {
		selection, err := runstore.GetSelection(db, token, selectionSubject(grant, retry))
		return selection, nil, err
	}
	placement := grant.Action.Placement
	// Only the retry of per-row work has a selection and no records.
	if placement == catalog.OnResource && (retry == nil || grant.Action.Row == nil) {
		return nil, nil, nil
	}
	var selection *runstore.Selection
	if placement != catalog.OnRecord || key == nil {
		var err error
		selection, err = runstore.GetSelection(db, token, selectionSubject(grant, retry))
		if err != nil || placement != catalog.OnRecord {
			return selection, nil, err
		}
		// The retry of a record action has its one target in a selection.
		key = &selection.Samples[0].Key
	}
	record, err := grant.Find(db, *key)
	if err != nil {
		return nil, nil, err
	}
	refusalOf, err := grant.Refusals(db, grant.Resource.Table.KeysOf(record))
	if err != nil {
		return nil, nil, err
	}
	if refusal := refusalOf(record); refusal != nil {
		return nil, nil, invoke.CannotRunOn(grant, record, fault.Forbidden, fault.Describe(d.Log, refusal))
	}
	return selection, record, nil
}

// holdTargets gives a run its selection, if it has targets, and keeps that from expiring.
func holdTargets(tx *gorm.DB, s *submission, run *runstore.Draft) (err error) {
	selection := s.selection
	if selection == nil && s.record == nil {
		return nil
	}
	if selection == nil {
		if selection, err = freezeRecord(tx, s.grant, s.record); err != nil {
			return err
		}
	}
	run.SelectionID, run.Total, run.DescriptionText = &selection.ID, selection.Total, selection.DescriptionText
	return runstore.HoldSelection(tx, selection.ID)
}

// freezeRecord stores the one target of a record action as a selection.
func freezeRecord(tx *gorm.DB, grant *access.Grant, record any) (selection *runstore.Selection, err error) {
	resource := grant.Resource
	selection = &runstore.Selection{ID: uuid.NewString(), DescriptionText: resource.TitleText(record), Asked: 1, Ticked: true}
	one := grant.Records(tx).Where(resource.Table.KeyIn([]string{resource.Table.Key(record)}))
	if selection.Total, err = runstore.Pack(tx, selection.ID, one); err != nil {
		return nil, err
	}
	if err := checkSize(grant, selection); err != nil {
		return nil, err
	}
	return selection, runstore.SaveSelection(tx, selection)
}
