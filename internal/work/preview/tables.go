package preview

import (
	"cmp"
	"slices"

	"gorm.io/gorm"

	"github.com/rundesk/rundesk/internal/declared/catalog"
	"github.com/rundesk/rundesk/internal/store/journal"
	"github.com/rundesk/rundesk/internal/store/records"
)

// Tables knows which resources of a portal are on each journaled table.
type Tables struct {
	// resources has the work's own first, and ids the table of each.
	resources []*catalog.Resource
	ids       []journal.TableID
}

// FindTables takes one statement. own is the work's resource. It or the portal may be nil, if no longer declared.
func FindTables(db *gorm.DB, portal *catalog.Portal, own *catalog.Resource) (*Tables, error) {
	t := &Tables{}
	if own != nil {
		t.resources = append(t.resources, own)
	}
	if portal != nil {
		t.resources = append(t.resources, slices.DeleteFunc(slices.Clone(portal.Resources), func(r *catalog.Resource) bool { return r == own })...)
	}
	models := make([]*records.Table, len(t.resources))
	for i, resource := range t.resources {
		models[i] = resource.Table
	}
	var err error
	t.ids, err = journal.Identify(db, models)
	return t, err
}

// on returns the resources on a table, which is found by its name as an undo finds it, or else by its OID.
func (t *Tables) on(table journal.TableID) (resources []*catalog.Resource) {
	byName := slices.ContainsFunc(t.ids, func(id journal.TableID) bool { return id.Name == table.Name })
	for i, id := range t.ids {
		if id.OID != 0 && (id.Name == table.Name || !byName && id.OID == table.OID) {
			resources = append(resources, t.resources[i])
		}
	}
	return resources
}

// Name gives counts their resources, and puts them in the portal's order, with the work's own first.
func (t *Tables) Name(stored []journal.Count) Counts {
	counts := make(Counts, len(stored))
	for i, count := range stored {
		counts[i].Count = count
		if resources := t.on(journal.TableID{Name: count.Table}); len(resources) > 0 {
			counts[i].Resource = resources[0]
		}
	}
	place := func(c Count) int {
		if c.Resource == nil {
			return len(t.resources)
		}
		return slices.Index(t.resources, c.Resource)
	}
	slices.SortFunc(counts, func(a, b Count) int { return cmp.Or(place(a)-place(b), cmp.Compare(a.Table, b.Table)) })
	return counts
}

// count returns the counts of some changes.
func (t *Tables) count(changes []journal.Change) Counts {
	return t.Name(journal.Counts([]journal.Unit{{Changes: changes}}))
}
