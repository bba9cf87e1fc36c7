package compile

import (
	"cmp"
	"slices"
	"strings"

	"github.com/jinzhu/inflection"

	"github.com/rundesk/rundesk/internal/declared/catalog"
	"github.com/rundesk/rundesk/internal/input/forms"
	"github.com/rundesk/rundesk/internal/store/records"
)

// tones are the colours that a badge can have.
var tones = []string{"neutral", "info", "good", "warn", "bad"}

// parseModel sets a resource's Table, which stays nil if the model is faulty, and its default labels and icon.
func (b *builder) parseModel(r *catalog.Resource) {
	var err error
	r.Table, err = records.Parse(r.Model, b.Namer)
	if err != nil {
		b.addFault(placeOf(r), "%v", err)
	}
	r.Label = cmp.Or(r.Label, forms.Humanize(r.Name))
	r.Nouns = cmp.Or(r.Nouns, strings.ToLower(r.Label))
	r.Noun = cmp.Or(r.Noun, inflection.Singular(r.Nouns))
	r.Icon = cmp.Or(r.Icon, "table")
}

// placeOf names a resource in a fault, even if it has no Name.
func placeOf(r *catalog.Resource) string { return cmp.Or(r.Name, "resource of "+r.Model.String()) }

// compileResource checks a resource and compiles all that it declares. The portal's models must have been parsed.
func (b *builder) compileResource(p *catalog.Portal, r *catalog.Resource) {
	place := placeOf(r)
	b.checkName(place, r.Name)
	b.checkIcon(place, r.Icon)
	if slices.Contains(reservedNames, r.Name) {
		b.addFault(place, "the Name is one of Rundesk's own pages")
	}
	if r.Policy.Name == "" {
		b.addFault(place, "its Policy has no Name, which runs store to notice a replaced policy")
	}
	if len(r.Policy.Scopes) == 0 || slices.ContainsFunc(r.Policy.Scopes, func(s catalog.Scope) bool { return s == nil }) {
		b.addFault(place, "its Policy has no Scope; for all records, use interactions.Everything")
	}
	if r.Table != nil {
		b.compileColumns(p, r)
		b.checkSearch(p, r)
		b.compileFilters(r)
		b.checkParents(p, r)
	}
	for i, action := range r.Actions {
		b.compileAction(p, r, action, r.Actions[:i])
	}
}

// checkColumn reports whether the model has a column. If not, it adds a fault about where, the option that names it.
func (b *builder) checkColumn(r *catalog.Resource, where, name string) bool {
	known := r.Table.Field(name) != nil
	if !known {
		b.addFault(placeOf(r), "%s names the unknown column %q of %s", where, name, r.Model)
	}
	return known
}

// compileColumns checks a resource's Columns and Order, and fills in their defaults.
func (b *builder) compileColumns(p *catalog.Portal, r *catalog.Resource) {
	if len(r.Columns) == 0 {
		r.Columns = []*catalog.Column{{Name: r.Table.KeyName(), Sort: true}}
	}
	for _, c := range r.Columns {
		if c.Text == nil || c.Sort || c.Link != "" {
			b.checkColumn(r, "Columns", c.Name)
		}
		name := c.Name
		if c.Link != "" {
			name = strings.TrimSuffix(name, "_id")
			if p.Resource(c.Link) == nil {
				b.addFault(placeOf(r), "the column %q links to %q, which is not a resource of portal %s", c.Name, c.Link, p.Name)
			}
		}
		c.Label = cmp.Or(c.Label, forms.Humanize(name))
		for _, tone := range c.Tones {
			if !slices.Contains(tones, tone) {
				b.addFault(placeOf(r), "the column %q has the unknown tone %q", c.Name, tone)
			}
		}
	}
	if !slices.ContainsFunc(r.Columns, func(c *catalog.Column) bool { return !c.DetailOnly }) {
		b.addFault(placeOf(r), "every column is DetailOnly, so its index would be blank")
	}
	r.Order = cmp.Or(r.Order, "-"+r.Table.KeyName())
	b.checkColumn(r, "Order", strings.TrimPrefix(r.Order, "-"))
}

// checkParents checks that each parent is a resource of the portal, named once, and that the model has its column.
func (b *builder) checkParents(p *catalog.Portal, r *catalog.Resource) {
	for _, parent := range r.Parents {
		b.checkColumn(r, "Parents", parent.Column)
		switch {
		case p.Resource(parent.Resource) == nil:
			b.addFault(placeOf(r), "Parents names %q, which is not a resource of portal %s", parent.Resource, p.Name)
		case r.Parent(parent.Resource) != parent:
			b.addFault(placeOf(r), "Parents names %q twice", parent.Resource)
		}
	}
}
