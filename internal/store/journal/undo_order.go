package journal

import (
	"slices"
)

// step is what one statement is to do to one row.
type step struct {
	row *row
	to  Image
}

// The sorts of step, in the order in which they are preferred. Deletes and moves make room for inserts. Other updates
// come last, since the triggers that the rest set off may make them needless, or would undo them.
const (
	deletes = iota
	moves
	inserts
	updates
)

func (s step) sort() int {
	have := s.row.have
	switch {
	case s.to == nil:
		return deletes
	case have == nil:
		return inserts
	}
	differs := func(columns []int) bool { return have.join(columns) != s.to.join(columns) }
	t := s.row.table
	if slices.ContainsFunc(t.uniques, func(u *unique) bool { return differs(u.columns) }) ||
		slices.ContainsFunc(t.references, func(key *foreignKey) bool { return differs(key.childColumns) }) {
		return moves
	}
	return updates
}

// uniqueValue is a value in a unique index.
type uniqueValue struct {
	index *unique
	value string
}

// dependencies says what the rows that are yet to be written hold, and will. Only they can clear the way for one another.
type dependencies struct {
	held map[uniqueValue]bool
	// present and coming are the values that parents have and are to have, and referred how many children refer to each.
	present, coming map[link]bool
	referred        map[link]int
}

func dependenciesOf(pending []*row) dependencies {
	d := dependencies{map[uniqueValue]bool{}, map[link]bool{}, map[link]bool{}, map[link]int{}}
	for _, r := range pending {
		d.hold(r.table, r.have)
		for _, key := range r.table.referrers {
			if key.child == nil {
				continue
			}
			if value, ok := r.have.valueOf(key.parentColumns); ok {
				d.present[link{key, value}] = true
			}
			if value, ok := r.want.valueOf(key.parentColumns); ok {
				d.coming[link{key, value}] = true
			}
		}
		for _, key := range r.table.references {
			if value, ok := r.have.valueOf(key.childColumns); ok {
				d.referred[link{key, value}]++
			}
		}
	}
	return d
}

// hold notes the unique values of an image.
func (d dependencies) hold(t *table, image Image) {
	for _, index := range t.uniques {
		if value, ok := image.valueOf(index.columns); ok {
			d.held[uniqueValue{index, value}] = true
		}
	}
}

// collides reports whether a step takes a unique value that another row has yet to give up.
func (d dependencies) collides(s step, alsoSoft bool) bool {
	return slices.ContainsFunc(s.row.table.uniques, func(index *unique) bool {
		value, ok := s.to.valueOf(index.columns)
		return ok && (alsoSoft || !index.soft) && !s.row.have.holds(index.columns, value) && d.held[uniqueValue{index, value}]
	})
}

// dangles reports whether a step refers to a parent that has yet to come, or withdraws one whose children have yet to go.
func (d dependencies) dangles(s step) bool {
	t, have := s.row.table, s.row.have
	for _, key := range t.references {
		value, ok := s.to.valueOf(key.childColumns)
		isOwnParent := key.parent == t && s.to.holds(key.parentColumns, value)
		if to := (link{key, value}); ok && d.coming[to] && !d.present[to] && !isOwnParent {
			return true
		}
	}
	for _, key := range t.referrers {
		value, ok := have.valueOf(key.parentColumns)
		if !ok || s.to.holds(key.parentColumns, value) || s.to != nil && key.followsUpdates {
			continue
		}
		children := d.referred[link{key, value}]
		if key.child == t && have.holds(key.childColumns, value) {
			children--
		}
		if children > 0 {
			return true
		}
	}
	return false
}

// nextSteps returns what the next statement is to do. It goes by the constraints that it knows. Where those leave no way
// forward, it takes the detours that the work took, and then counts on what is deferred or checked only at a statement's end.
func nextSteps(pending []*row, rank map[*table]int) []step {
	d := dependenciesOf(pending)
	where := func(free func(step) bool) (steps []step) {
		for _, r := range pending {
			if s := (step{r, r.want}); free(s) {
				steps = append(steps, s)
			}
		}
		return steps
	}
	if steps := where(func(s step) bool { return !d.collides(s, true) && !d.dangles(s) }); len(steps) > 0 {
		return firstSort(steps, rank)
	}
	if steps := d.detours(pending); len(steps) > 0 {
		return steps
	}
	if steps := where(func(s step) bool { return !d.collides(s, false) && !d.dangles(s) }); len(steps) > 0 {
		return firstSort(steps, rank)
	}
	if steps := where(func(s step) bool { return !d.collides(s, false) }); len(steps) > 0 {
		return steps
	}
	// The database will name the constraint.
	return where(func(step) bool { return true })
}

// firstSort narrows steps to those of the first sort, in the first table by rank.
func firstSort(steps []step, rank map[*table]int) []step {
	var first []step
	best := 0
	for _, s := range steps {
		order := s.sort()*len(rank) + rank[s.row.table]
		if first == nil || order < best {
			first, best = []step{s}, order
		} else if order == best {
			first = append(first, s)
		}
	}
	return first
}

// detours returns steps that take rows of one table to a state that they were in before, and uses those states up.
func (d dependencies) detours(pending []*row) (steps []step) {
	for _, r := range pending {
		if len(steps) > 0 && r.table != steps[0].row.table {
			continue
		}
		base := r.have
		if base == nil {
			base = r.want
		}
		for i, image := range r.via {
			s := step{r, image.over(base)}
			if s.sort() != updates && !d.collides(s, true) && !d.dangles(s) {
				d.hold(r.table, s.to)
				// A detour is not a write that has failed to settle.
				steps, r.via, r.writes = append(steps, s), r.via[i+1:], r.writes-1
				break
			}
		}
	}
	return steps
}

// childrenFirst ranks tables so that each comes before those that it refers to, whose totals its triggers may keep.
func childrenFirst(s *schema) map[*table]int {
	rank, seen := map[*table]int{}, map[*table]bool{}
	var visit func(t *table)
	visit = func(t *table) {
		if t == nil || seen[t] {
			return
		}
		seen[t] = true
		for _, key := range t.referrers {
			visit(key.child)
		}
		rank[t] = len(rank)
	}
	for _, found := range s.catalog.Tables {
		visit(s.tables[found.OID])
	}
	return rank
}
