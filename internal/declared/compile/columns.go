package compile

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/jinzhu/inflection"

	"github.com/rundesk/rundesk/internal/declared/catalog"
	"github.com/rundesk/rundesk/internal/input/forms"
)

// compileColumns checks a resource's Columns and Order, and fills in their defaults.
func (b *builder) compileColumns(p *catalog.Portal, r *catalog.Resource) {
	if len(r.Columns) == 0 {
		for _, name := range r.Table.KeyNames() {
			r.Columns = append(r.Columns, &catalog.Column{Name: name, Sort: true})
		}
	}
	for _, c := range r.Columns {
		b.checkSource(p, r, c)
		b.checkFormat(r, c)
		c.Label = cmp.Or(c.Label, defaultLabel(r, c))
		if c.Allow != nil && slices.ContainsFunc(r.PartsOf(c.Name), r.Table.InKey) {
			b.addFault(placeOf(r), "the column %q is in the key, which every address shows, so it cannot have Allow", c.Name)
		}
	}
	switch {
	case len(r.Columns) == 0:
		b.addFault(placeOf(r), "has no key and no Columns, so its index would be blank")
	case !slices.ContainsFunc(r.Columns, func(c *catalog.Column) bool { return !c.DetailOnly }):
		b.addFault(placeOf(r), "every column is DetailOnly, so its index would be blank")
	}
	r.Order = cmp.Or(r.Order, r.Table.DefaultOrder())
	if r.Order != "" {
		b.checkReadable(p, r, "Order", strings.TrimPrefix(r.Order, "-"))
	}
}

// checkSource checks where a column's value comes from.
func (b *builder) checkSource(p *catalog.Portal, r *catalog.Resource, c *catalog.Column) {
	switch {
	case c.SQL != "" && c.Text != nil:
		b.addFault(placeOf(r), "the column %q has both SQL and Text; keep one", c.Name)
	case c.SQL != "" && (c.Name == "" || r.Table.Field(c.Name) != nil):
		b.addFault(placeOf(r), "the column %q has SQL, so it needs a Name that is not one of the model's", c.Name)
	case r.IsDerived(c.Name):
		b.checkReadable(p, r, "Columns", c.Name)
		if !r.Table.HasKey() && (c.SQL != "" || c.Sort) {
			b.addFault(placeOf(r), "has no key, so the column %q cannot have SQL or, as it is joined, Sort; put it in a view", c.Name)
		}
		if c.Link != "" {
			b.checkLink(p, r, "the column "+strconv.Quote(c.Name), c.Link, 1)
		}
	case c.Link != "":
		for _, name := range r.PartsOf(c.Name) {
			b.checkColumn(r, "Columns", name)
		}
		b.checkLink(p, r, "the column "+strconv.Quote(c.Name), c.Link, len(r.PartsOf(c.Name)))
		if c.Sort && len(r.PartsOf(c.Name)) > 1 {
			b.addFault(placeOf(r), "the column %q is several, so it cannot have Sort", c.Name)
		}
	case c.Text == nil || c.Sort:
		b.checkColumn(r, "Columns", c.Name)
	}
}

// maxSteps is the most links in a joined name. It also ends one that is declared in terms of itself.
const maxSteps = 8

// checkReadable reports whether a name is that of a stored, computed or joined column. If not, it adds a fault about where,
// the option that names it.
func (b *builder) checkReadable(p *catalog.Portal, r *catalog.Resource, where, name string) bool {
	owner, rest := r, name
	for steps := 0; owner.IsJoined(rest); steps++ {
		var first string
		first, rest, _ = strings.Cut(rest, ".")
		link, found := owner.Link(first)
		switch {
		case !found:
			b.addFault(placeOf(r), "%s names %q, but %s has no column with a Link, and no parent, by the name %q", where, name, owner.Name, first)
			return false
		case steps == maxSteps:
			b.addFault(placeOf(r), "%s names %q, which follows more than %d links", where, name, maxSteps)
			return false
		}
		owner = p.Resource(link.Resource)
		if owner == nil || owner.Table == nil {
			return false // That is a fault of its own.
		}
	}
	if owner.IsDerived(rest) {
		return true
	}
	if owner == r {
		return b.checkColumn(r, where, rest)
	}
	if owner.Table.Field(rest) == nil {
		b.addFault(placeOf(r), "%s names %q, but %s has no column %q", where, name, owner.Model, rest)
		return false
	}
	return true
}

// checkFormat checks the options that say how a column is shown.
func (b *builder) checkFormat(r *catalog.Resource, c *catalog.Column) {
	for _, tone := range c.Tones {
		if !slices.Contains(catalog.Tones, tone) {
			b.addFault(placeOf(r), "the column %q has the unknown tone %q", c.Name, tone)
		}
	}
	if c.Currency != "" && r.Table.Field(c.Currency) == nil && !catalog.IsCurrencyCode(c.Currency) {
		b.addFault(placeOf(r), "the Currency %q of the column %q is neither three capitals, such as EUR, nor a column of %s", c.Currency, c.Name, r.Model)
	}
}

// defaultLabel is a column's name in words. "address.city.name" is "City", and "order_id,line_no" is named for what it links to.
func defaultLabel(r *catalog.Resource, c *catalog.Column) string {
	name := c.Name
	if r.IsJoined(name) {
		steps := strings.Split(name, ".")
		name = steps[len(steps)-1]
		if name == "name" || name == "title" {
			name = inflection.Singular(strings.TrimSuffix(steps[len(steps)-2], "_id"))
		}
		return forms.Humanize(strings.TrimSuffix(name, "_id"))
	}
	switch {
	case c.Link == "":
		return forms.Humanize(name)
	case len(r.PartsOf(name)) > 1:
		return forms.Humanize(inflection.Singular(c.Link))
	}
	return forms.Humanize(strings.TrimSuffix(name, "_id"))
}
