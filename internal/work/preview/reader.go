package preview

import (
	"slices"

	"gorm.io/gorm"

	"github.com/rundesk/rundesk/internal/declared/catalog"
	"github.com/rundesk/rundesk/internal/store/journal"
	"github.com/rundesk/rundesk/internal/store/records"
)

// RowsPerTarget is how many of its other rows a target's line has.
const RowsPerTarget = 20

// Reader shows journaled work to one actor. Its statements depend on the tables, and not on the rows.
type Reader struct {
	*Tables
	db *gorm.DB
	// view is the work's resource.
	view *catalog.View
	// numbered is set if the targets are no records.
	numbered bool
	// rolledBack is set for work that has just been done and is not stored.
	rolledBack bool
	// views has nil for a resource that the actor cannot open.
	views   map[*catalog.Resource]*catalog.View
	layouts map[*catalog.Resource]*journal.Layout
}

// NewReader returns the reader of a run on a view's resource. numbered says that its targets are no records.
func NewReader(db *gorm.DB, view *catalog.View, numbered bool) (*Reader, error) {
	tables, err := FindTables(db, view.Portal, view.Resource)
	return &Reader{
		Tables: tables, db: db, view: view, numbered: numbered,
		views: map[*catalog.Resource]*catalog.View{}, layouts: map[*catalog.Resource]*journal.Layout{},
	}, err
}

// Target is one target's part in a unit.
type Target struct {
	journal.Target
	// own is the change to its own row, if there is one. The first target of a unit has all that is no target's own as others.
	own    *journal.Change
	others []journal.Change
	// together is how many targets the unit has.
	together int
}

// Others is how many rows besides its own are listed under the target.
func (t Target) Others() int { return len(t.others) }

// Targets splits units into their targets.
func (r *Reader) Targets(units []journal.Unit) (targets []Target) {
	for _, unit := range units {
		first, places := len(targets), map[string]int{}
		for _, target := range unit.Targets {
			places[target.Key] = len(targets)
			targets = append(targets, Target{Target: target, together: len(unit.Targets)})
		}
		for i, change := range unit.Changes {
			key, isRecord := r.ownKey(change)
			if place, isTarget := places[key]; isRecord && isTarget && targets[place].own == nil {
				targets[place].own = &unit.Changes[i]
			} else {
				targets[first].others = append(targets[first].others, change)
			}
		}
	}
	return targets
}

// ownKey returns the key that a changed row had as a record of the work's resource, if it is one.
func (r *Reader) ownKey(change journal.Change) (key string, isRecord bool) {
	if r.numbered || !slices.Contains(r.resourcesOf(change), r.view.Resource) {
		return "", false
	}
	image := change.Before
	if image == nil {
		image = change.After
	}
	return change.Table.RecordKey(r.view.Resource.Table, image)
}

func (r *Reader) resourcesOf(change journal.Change) []*catalog.Resource {
	return r.on(journal.TableID{Name: change.Table.Name, OID: change.Table.OID})
}

// Lines returns the line of each target, without its other rows.
func (r *Reader) Lines(targets []Target) ([]Line, error) {
	var changes []journal.Change
	var unchanged []string
	for _, target := range targets {
		if target.own != nil {
			changes = append(changes, *target.own)
		} else if !r.numbered {
			unchanged = append(unchanged, target.Key)
		}
	}
	changed, err := r.linesIn(r.view, changes, nil)
	if err != nil {
		return nil, err
	}
	found, err := r.view.Records(r.db).Load(unchanged)
	lines := make([]Line, len(targets))
	for i, target := range targets {
		if target.own != nil {
			lines[i], changed = changed[0], changed[1:]
		} else if record := found[target.Key]; record != nil {
			lines[i].Before, lines[i].After = record, record
			lines[i].compare(r.view)
		}
		lines[i].Key, lines[i].Position, lines[i].Numbered = target.Key, target.Position, r.numbered
	}
	return lines, err
}

// AddRows gives the line of each target up to limit of its other rows, after some that are skipped, and counts them all.
func (r *Reader) AddRows(lines []*Line, targets []Target, skip, limit int) error {
	var changes, own []journal.Change
	var owners []*Line
	for i, target := range targets {
		line := lines[i]
		line.Rows, line.Together, line.Counts = nil, target.together, r.count(target.others)
		line.Unlisted, line.NextRow = 0, 0
		if target.own != nil {
			own = append(own, *target.own)
		}
		listed := 0
		for nth, change := range target.others {
			switch {
			case nth < skip:
			case !r.canOpen(change):
				line.Unlisted++
			case listed == limit:
				line.NextRow = nth
			default:
				listed++
				changes, owners = append(changes, change), append(owners, line)
			}
			if line.NextRow > 0 {
				break
			}
		}
	}
	rows, err := r.rowsOf(changes, slices.Concat(own, changes))
	for i, row := range rows {
		if row.View == nil {
			owners[i].Unlisted++
		} else {
			owners[i].Rows = append(owners[i].Rows, row)
		}
	}
	return err
}

// open returns the reader's view of a resource, or nil.
func (r *Reader) open(resource *catalog.Resource) *catalog.View {
	view, known := r.views[resource]
	if !known {
		view, _ = r.view.OpenResource(resource.Name) // Its only error is a refusal.
		r.views[resource] = view
	}
	return view
}

func (r *Reader) canOpen(change journal.Change) bool {
	return slices.ContainsFunc(r.resourcesOf(change), func(resource *catalog.Resource) bool { return r.open(resource) != nil })
}

// rowsOf returns a row for each change, as the first resource that shows it to the reader. It has no View if none does.
// The rows that their parents may be are among beside.
func (r *Reader) rowsOf(changes, beside []journal.Change) ([]Row, error) {
	rows := make([]Row, len(changes))
	for _, resource := range r.resources {
		var places []int
		var asked []journal.Change
		for i, change := range changes {
			if rows[i].View == nil && slices.Contains(r.resourcesOf(change), resource) && r.open(resource) != nil {
				places, asked = append(places, i), append(asked, change)
			}
		}
		if len(asked) == 0 {
			continue
		}
		view := r.open(resource)
		lines, err := r.linesIn(view, asked, beside)
		if err != nil {
			return nil, err
		}
		for i, line := range lines {
			if line.Outcome() != Hidden {
				rows[places[i]] = Row{view, line}
			}
		}
	}
	return rows, nil
}

// linesIn returns the lines of changes to a view's table. The scope is asked about a missing row with the missing rows of beside in place.
func (r *Reader) linesIn(view *catalog.View, changes, beside []journal.Change) ([]Line, error) {
	carried, err := r.carry(view.Resource, changes)
	if err != nil {
		return nil, err
	}
	lines, err := linesOf(r.db, view, carried)
	if err != nil || !slices.ContainsFunc(lines, func(l Line) bool { return l.Outcome() == Hidden }) {
		return lines, err
	}
	parents, err := r.missingRows(beside, view.Resource)
	if err != nil {
		return nil, err
	}
	return lines, addChildren(r.db, view, carried, lines, parents)
}

// carry returns changes to a resource's table in the columns that it has now.
func (r *Reader) carry(resource *catalog.Resource, changes []journal.Change) (carried []rowChange, err error) {
	today, known := r.layouts[resource]
	if !known && !r.rolledBack && len(changes) > 0 {
		if today, err = journal.LayoutOf(r.db, resource.Table); err != nil {
			return nil, err
		}
		r.layouts[resource] = today
	}
	for _, change := range changes {
		carried = append(carried, newRowChange(change.Carry(today), r.rolledBack))
	}
	return carried, nil
}

// missingRows returns the rows that some changes have left out of the tables of resources, but for one resource's table.
func (r *Reader) missingRows(changes []journal.Change, except *catalog.Resource) (all []records.Missing, err error) {
	taken := map[string]bool{except.Table.Alias(): true}
	for _, resource := range r.resources {
		if taken[resource.Table.Alias()] {
			continue
		}
		carried, err := r.carry(resource, slices.DeleteFunc(slices.Clone(changes), func(c journal.Change) bool { return !slices.Contains(r.resourcesOf(c), resource) }))
		if err != nil {
			return nil, err
		}
		missing := records.Missing{Table: resource.Table}
		for _, change := range carried {
			if key := change.keyOf(change.missing); change.missing != nil && key != nil {
				missing.Rows = append(missing.Rows, records.Version{Values: change.missing, Find: key})
			}
		}
		if len(missing.Rows) > 0 {
			all, taken[resource.Table.Alias()] = append(all, missing), true
		}
	}
	return all, nil
}

// withoutConcealed leaves out the updates of nothing but columns that are hidden from the reader.
// In a preview, even their count would let the reader test a guess at a value.
func (r *Reader) withoutConcealed(units []journal.Unit) []journal.Unit {
	hidden := map[*catalog.Resource][]string{}
	for _, resource := range r.resources {
		hidden[resource] = (&catalog.View{Actor: r.view.Actor, Portal: r.view.Portal, Resource: resource}).HiddenColumns()
	}
	concealed := func(change journal.Change) bool {
		resources := r.resourcesOf(change)
		if change.Before == nil || change.After == nil || len(resources) == 0 || len(hidden[resources[0]]) == 0 {
			return false
		}
		return !slices.ContainsFunc(change.Carry(nil).Differing, func(name string) bool { return !slices.Contains(hidden[resources[0]], name) })
	}
	kept := make([]journal.Unit, len(units))
	for i, unit := range units {
		kept[i] = journal.Unit{Targets: unit.Targets, Changes: slices.DeleteFunc(slices.Clone(unit.Changes), concealed)}
	}
	return kept
}
