package dispatch

import (
	"gorm.io/gorm"

	"github.com/rundesk/rundesk/internal/declared/access"
	"github.com/rundesk/rundesk/internal/declared/matching"
	"github.com/rundesk/rundesk/internal/store/runstore"
)

// Records with no key cannot be frozen. Their selection holds its search and filters, and the count when it was made.

// storeMatch saves such a selection.
func storeMatch(tx *gorm.DB, grant *access.Grant, chosen candidates, s *runstore.Selection) (err error) {
	if s.Total, err = chosen.set.Count(); err != nil {
		return err
	}
	s.Asked = s.Total
	if s.Total > runstore.MaxTargets {
		return runstore.ErrTooManyTargets
	}
	if err := chosen.checkSize(grant, s); err != nil {
		return err
	}
	if err := runstore.SaveSelection(tx, s); err != nil {
		return err
	}
	return runstore.SaveMatch(tx, s.ID, chosen.match)
}

// matchAgain returns the candidates for the retry of a run on such a selection: all that match now.
func matchAgain(tx *gorm.DB, grant *access.Grant, selectionID string) (candidates, error) {
	var match matching.Match
	if err := runstore.ReadMatch(tx, selectionID, &match); err != nil {
		return candidates{}, err
	}
	choose, err := Choice{Match: &match}.candidates(grant)
	if err != nil {
		return candidates{}, err
	}
	return choose(tx)
}
