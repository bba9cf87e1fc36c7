package compile

import (
	"cmp"
	"slices"
	"strings"

	"github.com/rundesk/rundesk/internal/declared/catalog"
	"github.com/rundesk/rundesk/internal/input/forms"
	"github.com/rundesk/rundesk/internal/store/records"
)

// reservedFilters are the index page's own query parameters, which a filter cannot be named after.
var reservedFilters = []string{"q", "sort", "after", "before", "select", "ids", "all", "except", "shown", "return_to", "form", "retry"}

// compileFilters checks a resource's filters, and sets their labels and the kind of each range.
func (b *builder) compileFilters(r *catalog.Resource) {
	for i, f := range r.Filters {
		f.Label = cmp.Or(f.Label, forms.Humanize(f.Name))
		if f.Where == nil {
			b.checkColumn(r, "Filters", f.Name)
		}
		switch {
		case f.Name == "" || slices.Contains(reservedFilters, f.Name):
			b.addFault(placeOf(r), "a filter cannot be named %q", f.Name)
		case slices.ContainsFunc(r.Filters[:i], func(other *catalog.Filter) bool { return other.Name == f.Name }):
			b.addFault(placeOf(r), "the filter %q is a duplicate name", f.Name)
		case strings.Contains(f.Name, "."):
			b.addFault(placeOf(r), "the filter %q cannot have a dot in its name", f.Name)
		case f.WantsRange && (len(f.Choices) > 0 || f.Where != nil):
			b.addFault(placeOf(r), "the filter %q is a Range, so it takes no Choices and no Where", f.Name)
		case f.WantsRange:
			f.Range = rangeKind(r.Table, f.Name)
			if f.Range == "" && r.Table.Field(f.Name) != nil {
				b.addFault(placeOf(r), "the filter %q is a Range, but its column is not a time or a number", f.Name)
			}
		case len(f.Choices) == 0:
			b.addFault(placeOf(r), "the filter %q has no Choices", f.Name)
		}
		for _, choice := range f.Choices {
			if choice.Value == "" {
				b.addFault(placeOf(r), "the filter %q has a choice with no Value", f.Name)
			}
		}
	}
}

// rangeKind returns the kind of input that bounds a range filter on a column, or "" if the column is not a time or a
// number.
func rangeKind(table *records.Table, column string) forms.Kind {
	field := table.Field(column)
	switch {
	case field == nil:
		return ""
	case field.GORMDataType == "time", table.IsDate(column):
		return forms.Date
	case table.IsNumber(column):
		return forms.Decimal
	}
	return ""
}
