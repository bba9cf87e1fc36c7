package interactions

import (
	"gorm.io/gorm"

	"github.com/rundesk/rundesk/internal/declared/catalog"
)

// Summary says in a few words what an action's targets come to, such as
// "1,681.48 €". That follows the action's title: "Refund 4 orders, 1,681.48 €".
//
// targets is a query of just those targets that are in the reader's scope, of
// which there is at least one. There may be millions, so aggregate in SQL.
// It is read-only, has five seconds, and gives the records as they are now.
// An error is shown in the summary's place, and stops nothing.
//
// The text is shown as it is, up to 200 characters. Return "" for a reader who
// may not see a column that it would tell of.
type Summary func(targets *gorm.DB, reader Actor) (string, error)

func (s Summary) erase() func(*gorm.DB, catalog.Actor) (string, error) {
	if s == nil {
		return nil
	}
	return func(targets *gorm.DB, reader catalog.Actor) (string, error) { return s(targets, Actor(reader)) }
}
