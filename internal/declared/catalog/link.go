package catalog

import (
	"slices"
	"strings"
)

// Link is how the records of one resource refer to those of another.
type Link struct {
	// Columns hold the key of a record of Resource.
	Columns  []string
	Resource string
}

// Links lists how the resource refers to others: by its columns, then by its parents.
func (r *Resource) Links() (links []Link) {
	for _, column := range r.Columns {
		if column.Link != "" && !r.IsDerived(column.Name) {
			links = append(links, Link{r.PartsOf(column.Name), column.Link})
		}
	}
	for _, parent := range r.Parents {
		if parent.Through == "" {
			links = append(links, Link{parent.Columns(), parent.Resource})
		}
	}
	return links
}

// Link finds a link by the resource that it leads to, or else by its column, with or without "_id".
func (r *Resource) Link(name string) (Link, bool) {
	links := r.Links()
	i := slices.IndexFunc(links, func(l Link) bool { return l.Resource == name })
	if i < 0 {
		i = slices.IndexFunc(links, func(l Link) bool {
			return slices.Equal(l.Columns, []string{name}) || slices.Equal(l.Columns, []string{name + "_id"})
		})
	}
	if i < 0 {
		return Link{}, false
	}
	return links[i], true
}

// Step is the first step of a joined name such as "address.city.name".
type Step struct {
	Link
	// View is the resource that the link leads to, and Rest the name to read there: "city.name".
	View *View
	Rest string
}

// Follow takes the first step of a joined name. It returns false if the actor
// may not see the link's columns, or may not open the resource that it leads to.
func (v *View) Follow(name string) (Step, bool) {
	first, rest, _ := strings.Cut(name, ".")
	link, found := v.Resource.Link(first)
	if !found || v.hidesAny(link.Columns) {
		return Step{}, false
	}
	other, refusal := v.OpenResource(link.Resource)
	return Step{link, other, rest}, refusal == nil
}

// LinkTo returns the column that refers to another resource, or nil.
func (r *Resource) LinkTo(resource string) *Column {
	return find(r.Columns, func(c *Column) bool { return c.Link == resource })
}

// JoinSides returns how a join table's resource refers to the two that it joins: to a parent, and to the records that are
// listed under it. toParent is nil, or toRecord has no columns, if it lacks one. Where a resource is joined to itself, the
// second side is a link by other columns than the first.
func (r *Resource) JoinSides(parent, listed string) (toParent *Parent, toRecord Link) {
	toParent = r.Parent(parent)
	if toParent == nil || toParent.Through != "" {
		return nil, toRecord
	}
	for _, link := range r.Links() {
		if link.Resource == listed && !slices.Equal(link.Columns, toParent.Columns()) {
			return toParent, link
		}
	}
	return toParent, toRecord
}
