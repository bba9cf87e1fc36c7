package journal

import (
	"cmp"
	"slices"
)

// groupIntoUnits gives each event to a target. That is the target of its call, if the call had one. Otherwise it is
// the target that the row is, or that its foreign keys lead to. A row that leads to no single target binds its call's targets together.
func groupIntoUnits(s *schema, calls [][]Target, events []event) ([]Unit, error) {
	g := &grouping{schema: s, boundTo: map[int64]int64{}}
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
		g.attribute(targets, byCall[i+1])
	}
	g.attribute(everyTarget, byCall[noCall])
	g.bindInterleaved(everyTarget)
	return g.units(everyTarget), nil
}

// grouping holds events with the target of each, and which targets are bound together. Targets go by their positions.
type grouping struct {
	*schema
	events []event
	owners []int64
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
func (g *grouping) attribute(targets []Target, events []event) {
	if len(events) == 0 {
		return
	}
	owners := slices.Repeat([]int64{targets[0].Position}, len(events))
	if len(targets) > 1 && !g.trace(targets, events, owners) {
		for _, target := range targets {
			g.bind(targets[0].Position, target.Position)
		}
	}
	g.events, g.owners = append(g.events, events...), append(g.owners, owners...)
}

// link is a value of a foreign key.
type link struct {
	key   *foreignKey
	value string
}

// trace fills in the owner of each event, and reports whether each leads to a target. It binds the targets that share a row.
func (g *grouping) trace(targets []Target, events []event, owners []int64) bool {
	byKey := make(map[string]int64, len(targets))
	for _, target := range targets {
		byKey[target.Key] = target.Position
	}
	owned := make([]bool, len(events))
	// reached lists the events whose children have yet to be followed.
	var reached []int
	give := func(i int, owner int64) {
		if owned[i] {
			g.bind(owners[i], owner)
			return
		}
		owners[i], owned[i], reached = owner, true, append(reached, i)
	}
	children := map[link][]int{}
	for i, e := range events {
		isTarget := false
		for _, image := range []Image{e.before, e.after} {
			if owner, ok := byKey[g.targetKey(e.table, image)]; ok {
				give(i, owner)
				isTarget = true
			}
		}
		for _, to := range e.links(isTarget) {
			if owner, ok := byKey[g.referredKey(to)]; ok {
				give(i, owner)
			} else {
				children[to] = append(children[to], i)
			}
		}
	}
	for len(children) > 0 && len(reached) > 0 {
		parent := reached[0]
		reached = reached[1:]
		for _, from := range events[parent].linksTo() {
			for _, child := range children[from] {
				give(child, owners[parent])
			}
			delete(children, from)
		}
	}
	return !slices.Contains(owned, false)
}

// links returns the values of the row's foreign keys to journaled tables. A target that merely refers to
// another is not that one's row, so for a target they count only if it came or went.
func (e event) links(isTarget bool) (links []link) {
	if isTarget && e.before != nil && e.after != nil {
		return nil
	}
	for _, key := range e.table.references {
		if key.parent == nil || isTarget && key.parent != e.table {
			continue
		}
		for _, image := range []Image{e.before, e.after} {
			if value, ok := image.valueOf(key.childColumns); ok {
				links = append(links, link{key, value})
			}
		}
	}
	return slices.Compact(links)
}

// linksTo returns the values by which other rows may refer to the row.
func (e event) linksTo() (links []link) {
	for _, key := range e.table.referrers {
		for _, image := range []Image{e.before, e.after} {
			if value, ok := image.valueOf(key.parentColumns); ok {
				links = append(links, link{key, value})
			}
		}
	}
	return links
}

// noKey is no target's key.
const noKey = null

// targetKey returns the key that a row would have as a target.
func (g *grouping) targetKey(t *table, image Image) string {
	if t != g.own {
		return noKey
	}
	if key, ok := t.RecordKey(g.declared.Own, image); ok {
		return key
	}
	return noKey
}

// referredKey is targetKey for the row that a link leads to.
func (g *grouping) referredKey(to link) string {
	if to.key.parent != g.own {
		return noKey
	}
	return g.targetKey(g.own, splitInto(len(g.own.Columns), to.key.parentColumns, to.value))
}

// bindInterleaved binds targets whose writes to one row took turns, as a deferred trigger's may.
// Units go back last first, so a target's writes to a row must come after those of earlier targets.
func (g *grouping) bindInterleaved(targets []Target) {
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
	// A unit must not reach round another that may have written the same rows in between.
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

// units nets the events of each group of bound targets. It leaves out those that changed nothing.
func (g *grouping) units(targets []Target) []Unit {
	eventsOf, targetsOf := map[int64][]event{}, map[int64][]Target{}
	for i, e := range g.events {
		first := g.first(g.owners[i])
		eventsOf[first] = append(eventsOf[first], e)
	}
	for _, target := range targets {
		first := g.first(target.Position)
		targetsOf[first] = append(targetsOf[first], target)
	}
	var units []Unit
	for first, events := range eventsOf {
		unit := Unit{Targets: targetsOf[first]}
		for _, p := range net(events) {
			if change, changed := p.change(); changed {
				unit.Changes = append(unit.Changes, change)
			}
		}
		if len(unit.Changes) > 0 {
			units = append(units, unit)
		}
	}
	slices.SortFunc(units, func(a, b Unit) int { return cmp.Compare(a.Targets[0].Position, b.Targets[0].Position) })
	return units
}
