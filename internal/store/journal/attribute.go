package journal

import (
	"cmp"
	"slices"

	"gorm.io/gorm"
)

// groupIntoUnits gives each event to a target. That is the target of its call, if the call had one. Otherwise it is
// the target that the row is, or that its foreign keys lead to. A row that leads to no single target binds its call's targets together.
func groupIntoUnits(tx *gorm.DB, s *schema, calls [][]Target, recordKeys map[int64]string, events []event) ([]Unit, error) {
	g := &grouping{schema: s, tx: tx, recordKeys: recordKeys, boundTo: map[int64]int64{}}
	byCall := make([][]event, len(calls)+1)
	for _, e := range events {
		byCall[e.call] = append(byCall[e.call], e)
	}
	// Inline work is one call for all its records, and may then turn to each.
	everyTarget := slices.Compact(slices.SortedFunc(slices.Values(slices.Concat(calls...)), func(a, b Target) int { return cmp.Compare(a.Position, b.Position) }))
	if len(byCall[noCall]) > 0 && len(everyTarget) == 0 {
		return nil, refuse("A deferred trigger wrote to the table %s at the end of an all-or-nothing run, and that belongs to no target.", byCall[noCall][0].table.Name)
	}
	for i, targets := range calls {
		if err := g.attribute(targets, byCall[i+1]); err != nil {
			return nil, err
		}
	}
	if err := g.attribute(everyTarget, byCall[noCall]); err != nil {
		return nil, err
	}
	g.bindInterleaved()
	g.bindEnclosed(everyTarget)
	return g.units(everyTarget), nil
}

// grouping holds events with the target of each, and which targets are bound together. Targets go by their positions.
type grouping struct {
	*schema
	tx     *gorm.DB
	events []event
	owners []int64
	// recordKeys is nil unless the targets are a file's rows.
	recordKeys map[int64]string
	// boundTo leads from a target towards the first of those that it is bound to.
	boundTo map[int64]int64
}

// first returns the first target of a target's unit.
func (g *grouping) first(target int64) int64 {
	next, bound := g.boundTo[target]
	if !bound {
		return target
	}
	g.boundTo[target] = g.first(next)
	return g.boundTo[target]
}

func (g *grouping) bind(a, b int64) {
	if a, b = g.first(a), g.first(b); a != b {
		g.boundTo[max(a, b)] = min(a, b)
	}
}

// attribute adds the events of one call.
func (g *grouping) attribute(targets []Target, events []event) (err error) {
	if len(events) == 0 {
		return nil
	}
	var owners []int64
	if len(targets) > 1 {
		if owners, err = g.trace(targets, events); err != nil {
			return err
		}
	}
	if owners == nil {
		owners = slices.Repeat([]int64{targets[0].Position}, len(events))
		for _, target := range targets {
			g.bind(targets[0].Position, target.Position)
		}
	}
	g.events, g.owners = append(g.events, events...), append(g.owners, owners...)
	return nil
}

// bindInterleaved binds targets whose writes to one row took turns, as a deferred trigger's may.
// Units go back last first, so a target's writes to a row must come after those of earlier targets.
func (g *grouping) bindInterleaved() {
	if slices.IsSorted(g.owners) {
		return
	}
	type tableRow struct {
		table *table
		key   string
	}
	lastOwner := map[tableRow]int64{}
	for i, e := range g.events {
		for _, image := range []Image{e.before, e.after} {
			if image == nil || len(e.table.Key) == 0 {
				continue
			}
			row := tableRow{e.table, image.join(e.table.Key)}
			last, seen := lastOwner[row]
			if seen && last > g.owners[i] {
				g.bind(last, g.owners[i])
			}
			lastOwner[row] = max(last, g.owners[i])
		}
	}
}

// bindEnclosed keeps a unit from reaching round another, which may have written the same rows in between.
func (g *grouping) bindEnclosed(targets []Target) {
	if len(g.boundTo) == 0 {
		return
	}
	lastOf := map[int64]int64{}
	for _, target := range targets {
		lastOf[g.first(target.Position)] = target.Position
	}
	open, until := int64(0), int64(-1)
	for _, target := range targets {
		last := lastOf[g.first(target.Position)]
		if target.Position <= until {
			g.bind(open, target.Position)
		} else {
			open = target.Position
		}
		until = max(until, last)
	}
}

// units nets the events of each group of bound targets, which are adjacent by now. It leaves out those that changed nothing.
func (g *grouping) units(targets []Target) []Unit {
	// unitOf has the place in units of each group, by its first target.
	unitOf := make(map[int64]int, len(targets))
	units := make([]Unit, 0, len(targets))
	for from, to := 0, 1; from < len(targets); from, to = to, to+1 {
		for to < len(targets) && g.first(targets[to].Position) == targets[from].Position {
			to++
		}
		unitOf[targets[from].Position] = len(units)
		units = append(units, Unit{Targets: targets[from:to:to]})
	}
	eventsOf := make([][]event, len(units))
	for i, e := range g.events {
		if unit := unitOf[g.first(g.owners[i])]; eventsOf[unit] == nil {
			eventsOf[unit] = g.events[i : i+1 : i+1] // Saves an allocation for each target.
		} else {
			eventsOf[unit] = append(eventsOf[unit], e)
		}
	}
	for i, events := range eventsOf {
		if len(events) == 0 {
			continue
		}
		for _, p := range net(events) {
			if change, changed := p.change(); changed {
				units[i].Changes = append(units[i].Changes, change)
			}
		}
	}
	return slices.DeleteFunc(units, func(u Unit) bool { return len(u.Changes) == 0 })
}
