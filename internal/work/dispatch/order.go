package dispatch

import (
	"maps"
	"slices"
	"strings"

	"gorm.io/gorm"

	"github.com/rundesk/rundesk/internal/declared/access"
	"github.com/rundesk/rundesk/internal/store/records"
	"github.com/rundesk/rundesk/internal/store/runstore"
	"github.com/rundesk/rundesk/internal/text/fault"
	"github.com/rundesk/rundesk/internal/text/message"
	"github.com/rundesk/rundesk/internal/text/storable"
	"github.com/rundesk/rundesk/internal/work/crud"
)

// packInOrder stores the keys of a set in the order in which its action takes them, and returns how many there were.
func packInOrder(tx *gorm.DB, grant *access.Grant, selectionID string, set records.Query, sort string) (int64, error) {
	work := grant.Action.Work
	switch {
	case work.Deletes:
		return runstore.PackChildrenFirst(tx, selectionID, set)
	case !work.Exports || sort == "":
		return runstore.Pack(tx, selectionID, set)
	}
	name, descending := strings.CutPrefix(sort, "-")
	column := grant.Resource.Column(name)
	if (column == nil || !column.Sort) && name != strings.TrimPrefix(grant.Order(), "-") {
		return 0, fault.New(fault.BadRequest, "%s cannot be sorted by %q.", message.Label(grant.Resource.Label), storable.Clean(name, 50))
	}
	by, err := grant.ResolveSort(tx, records.PageRequest{Sort: name, Descending: descending})
	if err != nil {
		return 0, err
	}
	implied, _ := crud.Implied(tx, grant.View)
	by.Fixed = slices.Collect(maps.Keys(implied))
	return runstore.PackSorted(tx, selectionID, set, by)
}
