package journal

import (
	"slices"
	"strings"
)

// path is all the writes to one row: the images that it went through, from first to last. The first is nil
// if it was inserted, and the last if it was deleted.
type path struct {
	table  *table
	images []Image
}

func (p path) before() Image { return p.images[0] }
func (p path) after() Image  { return p.images[len(p.images)-1] }

// net joins events into a path for each row. It goes by their images and not by their order: a trigger of
// the application's that writes a row again may be staged before the write that set it off.
func net(events []event) []path {
	if len(events) == 1 {
		return []path{{events[0].table, []Image{events[0].before, events[0].after}}}
	}
	type state struct {
		table *table
		text  string
	}
	stateOf := func(t *table, image Image) state { return state{t, strings.Join(image, separator)} }
	befores, afters := make([]state, len(events)), make([]state, len(events))
	// leaving lists the events that begin at a state, and surplus is by how many those outnumber the ones that end there.
	leaving, surplus := map[state][]int{}, map[state]int{}
	for i, e := range events {
		befores[i], afters[i] = stateOf(e.table, e.before), stateOf(e.table, e.after)
		if e.before != nil {
			leaving[befores[i]] = append(leaving[befores[i]], i)
			surplus[befores[i]]++
		}
		if e.after != nil {
			surplus[afters[i]]--
		}
	}
	follow := func(p path, at state) path {
		for p.after() != nil && len(leaving[at]) > 0 {
			next := leaving[at][0]
			leaving[at] = leaving[at][1:]
			p.images, at = append(p.images, events[next].after), afters[next]
		}
		return p
	}
	var paths []path
	for i, e := range events {
		switch {
		case e.before == nil:
			paths = append(paths, follow(path{e.table, []Image{nil, e.after}}, afters[i]))
		case surplus[befores[i]] > 0:
			surplus[befores[i]]--
			paths = append(paths, follow(path{e.table, []Image{e.before}}, befores[i]))
		}
	}
	return joinReplaced(paths)
}

// joinReplaced makes one path of a row that was deleted and another that came in under its key, as
// in a move between partitions. It drops rows that came and went.
func joinReplaced(paths []path) []path {
	type tableKey struct {
		table *table
		key   string
	}
	deleted := map[tableKey]int{}
	for i, p := range paths {
		if len(p.table.Key) > 0 && p.before() != nil && p.after() == nil {
			deleted[tableKey{p.table, p.before().join(p.table.Key)}] = i
		}
	}
	for i, p := range paths {
		if len(deleted) == 0 || p.before() != nil || p.after() == nil {
			continue
		}
		if former, ok := deleted[tableKey{p.table, p.after().join(p.table.Key)}]; ok {
			images := paths[former].images
			paths[former].images = slices.Concat(images[:len(images)-1], p.images[1:])
			paths[i].images = []Image{nil}
		}
	}
	return slices.DeleteFunc(paths, func(p path) bool { return p.before() == nil && p.after() == nil })
}

// change returns what is kept of a path, and false if the row is as it was but for its stamps.
func (p path) change() (Change, bool) {
	t := p.table
	change := Change{Table: t.Layout, Before: p.before(), After: p.after(), via: p.detours()}
	if change.Before == nil || change.After == nil {
		return change, true
	}
	changed := false
	before, after := slices.Clone(change.Before), slices.Clone(change.After)
	for i, column := range t.traits {
		differs := before[i] != after[i] && !column.stamp
		changed = changed || differs && column.restored()
		if !differs && len(t.Key) > 0 && !slices.Contains(t.Key, i) {
			before[i], after[i] = unknown, unknown
		}
	}
	change.Before, change.After = before, after
	return change, changed
}

// detours returns the values that the constrained columns held on the way, and at neither end, latest first.
func (p path) detours() []Image {
	if len(p.images) <= 2 {
		return nil
	}
	columns := p.table.constrained()
	var via []Image
	for _, image := range slices.Backward(p.images[1 : len(p.images)-1]) {
		value := image.join(columns)
		atEnd := func(end Image) bool { return end != nil && end.join(columns) == value }
		if atEnd(p.before()) || atEnd(p.after()) {
			continue
		}
		detour := slices.Repeat(Image{unknown}, len(image))
		for _, column := range columns {
			detour[column] = image[column]
		}
		via = append(via, detour)
	}
	return via
}
