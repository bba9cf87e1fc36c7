package scaffold

import (
	"slices"
	"strings"
)

// link is a foreign key that pages can follow.
type link struct {
	// fields are in the order of the far key.
	fields []*field
	far    *resource
}

// name is the link's columns, as a declaration lists them.
func (l *link) name() string {
	var names []string
	for _, f := range l.fields {
		names = append(names, f.Name)
	}
	return strings.Join(names, ",")
}

// parent is a resource that another is listed under: by a link, or through a join table.
type parent struct {
	far     *resource
	link    *link
	through *resource
}

// linkOf returns the link that a field makes by itself, or nil.
func (r *resource) linkOf(f *field) *link {
	return find(r.links, func(l *link) bool { return len(l.fields) == 1 && l.fields[0] == f })
}

func (r *resource) hasParent(far *resource) bool {
	return slices.ContainsFunc(r.parents, func(p parent) bool { return p.far == far })
}

// relate gives the resources their links and parents.
func relate(resources []*resource, found *report) {
	byID := map[int64]*resource{}
	for _, r := range resources {
		byID[r.table.ID] = r
	}
	for _, r := range resources {
		for _, key := range r.table.ForeignKeys {
			if problem := r.addLink(key, byID[key.Far]); problem != "" {
				found.add(skippedLinks, r.table.String()+" ("+strings.Join(key.Columns, ", ")+") to "+key.FarName, problem)
			}
		}
	}
	// After every direct parent, since a resource can name another only once.
	for _, join := range resources {
		if join.isJoinTable() {
			left, right := join.links[0].far, join.links[1].far
			left.addParentThrough(right, join, found)
			right.addParentThrough(left, join, found)
		}
	}
}

// addLink declares a foreign key, or returns the reason that it cannot be. far is nil if that table has no resource.
func (r *resource) addLink(key foreignKey, far *resource) (problem string) {
	if far == nil {
		return "that table has no resource"
	}
	if len(far.key) == 0 {
		return "that table has no record pages"
	}
	// It may refer to more than the key, as (tenant_id, id) does. The key's own columns are then enough.
	l := &link{far: far}
	for _, part := range far.key {
		i := slices.Index(key.FarColumns, part.Name)
		if i < 0 {
			return "it does not refer to that table's key"
		}
		f := r.field(key.Columns[i])
		if f == nil {
			return key.Columns[i] + " is left out"
		}
		if f.kind != part.kind {
			return f.Name + " is of another type than the key"
		}
		l.fields = append(l.fields, f)
	}
	if same := find(r.links, func(other *link) bool { return other.name() == l.name() }); same != nil {
		if same.far == far {
			return ""
		}
		return "it already links to " + same.far.table.String()
	}
	r.links = append(r.links, l)
	if !r.hasParent(far) {
		r.parents = append(r.parents, parent{far: far, link: l})
	}
	return ""
}

// isJoinTable reports whether a table is there to pair the records of two others.
func (r *resource) isJoinTable() bool {
	if len(r.links) != 2 || len(r.parents) != 2 || r.hasParent(r) {
		return false
	}
	paired := slices.Concat(r.links[0].fields, r.links[1].fields)
	facts := 0
	for _, f := range r.fields {
		if !slices.Contains(paired, f) && !r.inKey(f) && f.kind != timeKind {
			facts++
		}
	}
	isThePair := func(i index) bool {
		indexed := r.fieldsFor(i.Columns)
		return i.Unique && containsAll(indexed, paired) && containsAll(paired, indexed)
	}
	if slices.ContainsFunc(r.table.Indexes, isThePair) {
		return facts <= 1 // such as a role or a position
	}
	return containsAll(paired, r.fields)
}

func containsAll(fields, wanted []*field) bool {
	return !slices.ContainsFunc(wanted, func(f *field) bool { return !slices.Contains(fields, f) })
}

func (r *resource) addParentThrough(far, join *resource, found *report) {
	if r.hasParent(far) {
		place := r.table.String() + " under " + far.table.String() + " through " + join.table.String()
		found.add(skippedLinks, place, "it is already listed there in another way")
		return
	}
	r.parents = append(r.parents, parent{far: far, through: join})
}
