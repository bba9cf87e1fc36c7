package compile

import (
	"slices"
	"strconv"
	"strings"

	"github.com/rundesk/rundesk/internal/declared/catalog"
)

// checkLink checks that what refers to a resource by so many columns can do so.
func (b *builder) checkLink(p *catalog.Portal, r *catalog.Resource, what, resource string, columns int) {
	other := p.Resource(resource)
	switch {
	case other == nil:
		b.addFault(placeOf(r), "%s links to %q, which is not a resource of portal %s", what, resource, p.Name)
	case other.Table == nil:
	case !other.Table.HasKey():
		b.addFault(placeOf(r), "%s links to %q, which has no key", what, resource)
	case len(other.Table.KeyNames()) != columns:
		b.addFault(placeOf(r), "%s links to %q, whose key is (%s); name a column for each part, with commas between",
			what, resource, strings.Join(other.Table.KeyNames(), ", "))
	}
}

// checkParents checks that each parent is a resource of the portal, named once, and how the records refer to it.
func (b *builder) checkParents(p *catalog.Portal, r *catalog.Resource) {
	for _, parent := range r.Parents {
		switch {
		case p.Resource(parent.Resource) == nil:
			b.addFault(placeOf(r), "Parents names %q, which is not a resource of portal %s", parent.Resource, p.Name)
		case r.Parent(parent.Resource) != parent:
			b.addFault(placeOf(r), "Parents names %q twice", parent.Resource)
		case parent.Through != "":
			b.checkThrough(p, r, parent)
		default:
			b.checkLink(p, r, "the parent's Column "+strconv.Quote(parent.Column), parent.Resource, len(parent.Columns()))
		}
		for _, name := range parent.Columns() {
			b.checkColumn(r, "Parents", name)
		}
	}
}

// checkThrough checks that the join table of a many-to-many relation refers to both of its sides.
func (b *builder) checkThrough(p *catalog.Portal, r *catalog.Resource, parent *catalog.Parent) {
	join := p.Resource(parent.Through)
	switch {
	case parent.Column != "":
		b.addFault(placeOf(r), "the parent %q has both Column and Through; keep one", parent.Resource)
	case join == nil:
		b.addFault(placeOf(r), "the parent %q is Through %q, which is not a resource of portal %s", parent.Resource, parent.Through, p.Name)
	case join.Table != nil:
		if toParent, toRecord := join.JoinSides(parent.Resource, r.Name); toParent == nil || toRecord.Columns == nil {
			b.addFault(placeOf(r), "the parent %q is Through %q, which must have %[1]q among its Parents, and a parent or a Link for %[3]q",
				parent.Resource, parent.Through, r.Name)
		}
	}
}

// checkKeyless checks that a resource with no key has no work that needs one.
func (b *builder) checkKeyless(r *catalog.Resource) {
	if r.Table.HasKey() {
		return
	}
	for _, a := range r.Actions {
		if a.Work == nil {
			continue
		}
		onlyReads := a.Placement == catalog.InBulk && a.Work.Collects && a.When == nil
		if a.Work.Creates || a.Placement != catalog.OnResource && !onlyReads {
			b.addFault(placeOf(r)+"."+a.Name, `%s has no key, so it takes only Export, and Collect with no When; tag the key's fields gorm:"primaryKey"`, r.Model)
		}
	}
}

// ownResource stands, in the form of the built-in Attach, for the resource that the action is declared on.
const ownResource = "."

// compileJoining checks that an action which attaches or detaches has join tables to write to, and completes its picker.
func (b *builder) compileJoining(place string, p *catalog.Portal, r *catalog.Resource, a *catalog.Action) {
	if !a.Work.Joins {
		return
	}
	for _, field := range a.Form.Fields {
		field.Pick, field.Label = r.Name, r.Label
	}
	if !slices.ContainsFunc(r.Parents, func(parent *catalog.Parent) bool { return parent.Through != "" }) {
		b.addFault(place, "attaches or detaches, but none of the resource's Parents has Through")
	}
	for _, parent := range r.Parents {
		if join := p.Resource(parent.Through); join != nil && join.Table != nil && !join.Table.HasKey() {
			b.addFault(place, `writes to %q, which has no key; tag the fields of its two references gorm:"primaryKey"`, join.Name)
		}
	}
}
