package journal

import (
	"slices"
	"strings"
)

// link is a value of a foreign key.
type link struct {
	key   *foreignKey
	value string
}

const (
	// noOwner is no target's position, and noKey no target's key.
	noOwner = -1
	noKey   = null
	// maxUnwritten is through how many levels of rows that were not written a foreign key is followed.
	maxUnwritten = 4
)

// tracer follows the rows of one call to its targets.
type tracer struct {
	*grouping
	targets map[string]int64
	// rows are the call's events, and then the unwritten rows that they lead through. owners has the target of each.
	rows   []event
	owners []int64
	// children lists the rows whose parent's target is not known yet, and reached the rows whose children have yet to be told.
	children map[link][]int
	reached  []int
	fetched  map[link]bool
}

// trace returns the target of each event, or nil if one leads to none. It binds the targets that share a row.
func (g *grouping) trace(targets []Target, events []event) ([]int64, error) {
	t := &tracer{grouping: g, targets: make(map[string]int64, len(targets)), children: map[link][]int{}, fetched: map[link]bool{}}
	t.rows, t.owners = make([]event, 0, len(events)), make([]int64, 0, len(events))
	for _, target := range targets {
		if g.recordKeys == nil {
			t.targets[target.Key] = target.Position
		} else if key, known := g.recordKeys[target.Position]; known {
			t.targets[key] = target.Position
		}
	}
	for level, rows := 0, events; len(rows) > 0; level++ {
		for _, row := range rows {
			t.add(row)
		}
		t.handDown()
		if !slices.Contains(t.owners[:len(events)], noOwner) {
			return t.owners[:len(events)], nil
		}
		if level == maxUnwritten {
			break
		}
		var err error
		if rows, err = t.fetchParents(); err != nil {
			return nil, err
		}
	}
	return nil, nil
}

// add gives a row to the target that it is or refers to, or has it wait for its parents.
func (t *tracer) add(e event) {
	i := len(t.rows)
	t.rows, t.owners = append(t.rows, e), append(t.owners, noOwner)
	for _, image := range []Image{e.before, e.after} {
		if owner, ok := t.targets[t.targetKey(e.table, image)]; ok {
			t.give(i, owner)
		}
	}
	for _, to := range e.links(t.owners[i] != noOwner) {
		if owner, ok := t.targets[t.referredKey(to)]; ok {
			t.give(i, owner)
		} else {
			t.children[to] = append(t.children[to], i)
		}
	}
}

func (t *tracer) give(row int, owner int64) {
	if t.owners[row] != noOwner {
		t.bind(t.owners[row], owner)
		return
	}
	t.owners[row], t.reached = owner, append(t.reached, row)
}

// handDown gives rows the targets of their parents, level by level.
func (t *tracer) handDown() {
	for len(t.children) > 0 && len(t.reached) > 0 {
		parent := t.reached[0]
		t.reached = t.reached[1:]
		for _, from := range t.rows[parent].linksTo() {
			for _, child := range t.children[from] {
				t.give(child, t.owners[parent])
			}
			delete(t.children, from)
		}
	}
}

// fetchParents reads the rows that those with no target refer to.
func (t *tracer) fetchParents() (parents []event, err error) {
	wanted := map[*foreignKey][][]string{}
	for to, children := range t.children {
		if !t.fetched[to] && slices.ContainsFunc(children, func(child int) bool { return t.owners[child] == noOwner }) {
			t.fetched[to] = true
			wanted[to.key] = append(wanted[to.key], strings.Split(to.value, separator))
		}
	}
	for key, values := range wanted {
		images, err := key.parent.find(t.tx, values, key.parent.equalsGiven(key.parentColumns), "")
		if err != nil {
			return nil, err
		}
		for _, image := range images {
			parents = append(parents, event{table: key.parent, before: image, after: image})
		}
	}
	return parents, nil
}

// links returns the values of the row's foreign keys to journaled tables. A target that merely refers to
// another is not that one's row, so for a target they count only within its table, and if it came or went.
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

// targetKey returns the key that a row would have as a target.
func (t *tracer) targetKey(of *table, image Image) string {
	if of != t.own {
		return noKey
	}
	if key, ok := of.RecordKey(t.declared.Own, image); ok {
		return key
	}
	return noKey
}

// referredKey is targetKey for the row that a link leads to.
func (t *tracer) referredKey(to link) string {
	if to.key.parent != t.own {
		return noKey
	}
	return t.targetKey(t.own, splitInto(len(t.own.Columns), to.key.parentColumns, to.value))
}
