package compile

import (
	"cmp"
	"slices"
	"strconv"

	"github.com/jinzhu/inflection"

	"github.com/rundesk/rundesk/internal/declared/catalog"
	"github.com/rundesk/rundesk/internal/input/forms"
	"github.com/rundesk/rundesk/internal/store/records"
)

// reservedFilters are the index page's own query parameters, which a filter cannot be named after.
var reservedFilters = []string{"q", "sort", "after", "before", "select", "ids", "all", "except", "shown", "return_to", "form", "retry"}

// compileFilters checks a resource's filters, and sets the label and the column of each.
func (b *builder) compileFilters(p *catalog.Portal, r *catalog.Resource) {
	for i, f := range r.Filters {
		b.checkFilterName(r, f, r.Filters[:i])
		b.checkFilterOptions(r, f)
		f.Column = f.Name
		if parent := pickedParent(r, f); parent != nil {
			b.filterByParent(r, f, parent)
		} else {
			b.checkFilterColumn(p, r, f)
		}
		f.Label = cmp.Or(f.Label, filterLabel(r, f))
	}
}

func (b *builder) checkFilterName(r *catalog.Resource, f *catalog.Filter, earlier []*catalog.Filter) {
	if f.Name == "" || slices.Contains(reservedFilters, f.Name) {
		b.addFault(placeOf(r), "a filter cannot be named %q", f.Name)
	}
	for _, other := range earlier {
		taken := other.Parameters()
		if other.Name == f.Name {
			b.addFault(placeOf(r), "the filter %q is a duplicate name", f.Name)
		} else if slices.ContainsFunc(f.Parameters(), func(name string) bool { return slices.Contains(taken, name) }) {
			b.addFault(placeOf(r), "the filters %q and %q have a parameter in common", other.Name, f.Name)
		}
	}
}

// checkFilterOptions checks that a filter's options go together.
func (b *builder) checkFilterOptions(r *catalog.Resource, f *catalog.Filter) {
	switch {
	case f.WantsRange && (len(f.Choices) > 0 || f.Where != nil):
		b.addFault(placeOf(r), "the filter %q is a Range, so it takes no Choices and no Where", f.Name)
	case f.WantsRange && (f.Pick != "" || f.Multiple):
		b.addFault(placeOf(r), "the filter %q is a Range, so it takes no Pick and no Multiple", f.Name)
	case f.Pick != "" && len(f.Choices) > 0:
		b.addFault(placeOf(r), "the filter %q has both Pick and Choices; keep one", f.Name)
	case f.IsBare() && f.Where != nil:
		b.addFault(placeOf(r), "the filter %q has no Choices", f.Name)
	}
	if slices.ContainsFunc(f.Choices, func(choice forms.Choice) bool { return choice.Value == "" }) {
		b.addFault(placeOf(r), "the filter %q has a choice with no Value", f.Name)
	}
}

// pickedParent returns the parent that a Pick filter is named for, unless a column has that name.
func pickedParent(r *catalog.Resource, f *catalog.Filter) *catalog.Parent {
	if f.Pick == "" || r.Table.Field(f.Name) != nil || r.IsDerived(f.Name) {
		return nil
	}
	return r.Parent(f.Name)
}

func (b *builder) filterByParent(r *catalog.Resource, f *catalog.Filter, parent *catalog.Parent) {
	if f.Pick != parent.Resource {
		b.addFault(placeOf(r), "the filter %q is named for a parent, so its Pick must be %q", f.Name, parent.Resource)
	}
	if f.Column = parent.Column; parent.Through != "" {
		f.Through = parent
	}
}

// checkFilterColumn checks that a filter's column exists and suits it, as far as the model tells. Package check does the rest.
func (b *builder) checkFilterColumn(p *catalog.Portal, r *catalog.Resource, f *catalog.Filter) {
	what := "the filter " + strconv.Quote(f.Name)
	trace, found := p.Trace(r, f.Name)
	if found && f.Where != nil && !f.Empty {
		// The name need not be a column's.
		if picked := p.Resource(f.Pick); f.Pick != "" && (picked == nil || picked.Table != nil && !picked.Table.HasKey()) {
			b.checkLink(p, r, what, f.Pick, 0)
		}
		return
	}
	parts := trace.Owner.PartsOf(trace.Column)
	if f.Pick != "" {
		b.checkLink(p, r, what, f.Pick, len(parts))
	}
	if found && f.Pick != "" && len(parts) > 1 {
		for _, part := range parts {
			b.checkColumn(trace.Owner, "Filters", part)
		}
		return
	}
	if !b.checkReadable(p, r, "Filters", f.Name) {
		return
	}
	table := trace.Owner.Table
	switch {
	case table.Field(trace.Column) == nil:
	case f.WantsRange && catalog.RangeKind(table, trace.Column, records.Type{}) == "":
		b.addFault(placeOf(r), "%s is a Range, but its column is not a time or a number", what)
	case f.IsBare() && !f.Empty && !table.MayHaveChoices(trace.Column):
		b.addFault(placeOf(r), "%s has no Choices, and its column is not a boolean or an enum", what)
	}
}

// filterLabel is a filter's name in words. One on a derived column or a link goes by the label of that column.
func filterLabel(r *catalog.Resource, f *catalog.Filter) string {
	if f.Pick == "" && !r.IsDerived(f.Name) {
		return forms.Humanize(f.Name)
	}
	if declared := r.Column(f.Column); declared != nil && declared.Label != "" {
		return declared.Label
	}
	if r.Parent(f.Name) != nil {
		return forms.Humanize(inflection.Singular(f.Name))
	}
	return defaultLabel(r, &catalog.Column{Name: f.Name, Link: f.Pick})
}
