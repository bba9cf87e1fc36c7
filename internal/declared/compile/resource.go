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

// The index's own query parameters, which a filter cannot be named after.
var reservedFilters = []string{"q", "sort", "after", "before", "select", "ids", "all", "except", "shown", "return_to", "form", "retry"}

var tones = []string{"neutral", "info", "good", "warn", "bad"}

func (b *builder) model(r *catalog.Resource) {
	var err error
	if r.Table, err = records.Parse(r.Model, b.Namer); err != nil {
		b.fault(placeOf(r), "%v", err)
	}
	r.Label = cmp.Or(r.Label, forms.Humanize(r.Name))
	r.Nouns = cmp.Or(r.Nouns, strings.ToLower(r.Label))
	r.Noun = cmp.Or(r.Noun, inflection.Singular(r.Nouns))
	r.Icon = cmp.Or(r.Icon, "table")
}

func placeOf(r *catalog.Resource) string { return cmp.Or(r.Name, "resource of "+r.Model.String()) }

func (b *builder) resource(p *catalog.Portal, r *catalog.Resource) {
	place := placeOf(r)
	b.name(place, r.Name)
	b.icon(place, r.Icon)
	if slices.Contains(reservedNames, r.Name) {
		b.fault(place, "the Name is one of Rundesk's own pages")
	}
	if r.Policy.Name == "" {
		b.fault(place, "its Policy has no Name, which runs store to notice a replaced policy")
	}
	if len(r.Policy.Scopes) == 0 || slices.ContainsFunc(r.Policy.Scopes, func(s catalog.Scope) bool { return s == nil }) {
		b.fault(place, "its Policy has no Scope; for all records, use interactions.Everything")
	}
	if r.Table != nil {
		b.columns(p, r)
		b.search(p, r)
		b.filters(r)
		b.parents(p, r)
	}
	for i, action := range r.Actions {
		b.action(p, r, action, r.Actions[:i])
	}
}

func (b *builder) column(r *catalog.Resource, where, name string) bool {
	known := r.Table.Field(name) != nil
	if !known {
		b.fault(placeOf(r), "%s names the unknown column %q of %s", where, name, r.Model)
	}
	return known
}

func (b *builder) columns(p *catalog.Portal, r *catalog.Resource) {
	if len(r.Columns) == 0 {
		r.Columns = []*catalog.Column{{Name: r.Table.KeyName(), Sort: true}}
	}
	for _, c := range r.Columns {
		if c.Text == nil || c.Sort || c.Link != "" {
			b.column(r, "Columns", c.Name)
		}
		name := c.Name
		if c.Link != "" {
			name = strings.TrimSuffix(name, "_id")
			if p.Resource(c.Link) == nil {
				b.fault(placeOf(r), "the column %q links to %q, which is not a resource of portal %s", c.Name, c.Link, p.Name)
			}
		}
		c.Label = cmp.Or(c.Label, forms.Humanize(name))
		for _, tone := range c.Tones {
			if !slices.Contains(tones, tone) {
				b.fault(placeOf(r), "the column %q has the unknown tone %q", c.Name, tone)
			}
		}
	}
	if !slices.ContainsFunc(r.Columns, func(c *catalog.Column) bool { return !c.DetailOnly }) {
		b.fault(placeOf(r), "every column is DetailOnly, so its index would be blank")
	}
	r.Order = cmp.Or(r.Order, "-"+r.Table.KeyName())
	b.column(r, "Order", strings.TrimPrefix(r.Order, "-"))
}

func (b *builder) search(p *catalog.Portal, r *catalog.Resource) {
	for _, entry := range r.Search {
		owner, column := r, entry
		if linkedName, linkedColumn, linked := strings.Cut(entry, "."); linked {
			owner, column = p.Resource(linkedName), linkedColumn
			if owner == nil || r.LinkTo(linkedName) == nil {
				b.fault(placeOf(r), "Search names %q, but no column links to a resource %q", entry, linkedName)
				continue
			}
		}
		if owner.Table != nil && b.column(owner, "the Search of "+r.Name, column) && !owner.Table.Searchable(column) {
			b.fault(placeOf(r), "Search names %q, which is not text, an integer or a UUID", entry)
		}
	}
}

func (b *builder) filters(r *catalog.Resource) {
	for i, f := range r.Filters {
		f.Label = cmp.Or(f.Label, forms.Humanize(f.Name))
		if f.Where == nil {
			b.column(r, "Filters", f.Name)
		}
		switch {
		case f.Name == "" || slices.Contains(reservedFilters, f.Name):
			b.fault(placeOf(r), "a filter cannot be named %q", f.Name)
		case slices.ContainsFunc(r.Filters[:i], func(other *catalog.Filter) bool { return other.Name == f.Name }):
			b.fault(placeOf(r), "the filter %q is a duplicate name", f.Name)
		case strings.Contains(f.Name, "."):
			b.fault(placeOf(r), "the filter %q cannot have a dot in its name", f.Name)
		case f.WantsRange && (len(f.Choices) > 0 || f.Where != nil):
			b.fault(placeOf(r), "the filter %q is a Range, so it takes no Choices and no Where", f.Name)
		case f.WantsRange:
			if f.Range = rangeOf(r.Table, f.Name); f.Range == "" && r.Table.Field(f.Name) != nil {
				b.fault(placeOf(r), "the filter %q is a Range, but its column is not a time or a number", f.Name)
			}
		case len(f.Choices) == 0:
			b.fault(placeOf(r), "the filter %q has no Choices", f.Name)
		}
		for _, choice := range f.Choices {
			if choice.Value == "" {
				b.fault(placeOf(r), "the filter %q has a choice with no Value", f.Name)
			}
		}
	}
}

func (b *builder) parents(p *catalog.Portal, r *catalog.Resource) {
	for _, parent := range r.Parents {
		b.column(r, "Parents", parent.Column)
		switch {
		case p.Resource(parent.Resource) == nil:
			b.fault(placeOf(r), "Parents names %q, which is not a resource of portal %s", parent.Resource, p.Name)
		case r.Parent(parent.Resource) != parent:
			b.fault(placeOf(r), "Parents names %q twice", parent.Resource)
		}
	}
}

func rangeOf(table *records.Table, column string) forms.Kind {
	switch field := table.Field(column); {
	case field == nil:
		return ""
	case field.GORMDataType == "time", table.IsDate(column):
		return forms.Date
	case table.IsNumber(column):
		return forms.Decimal
	}
	return ""
}
