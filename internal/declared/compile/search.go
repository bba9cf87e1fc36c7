package compile

import (
	"strings"

	"github.com/rundesk/rundesk/internal/declared/catalog"
)

// checkSearch checks that each entry of Search is a column that can be searched, of the resource or of one that it links
// to. One that the model has no field for, such as a tsvector, is left to package check.
func (b *builder) checkSearch(p *catalog.Portal, r *catalog.Resource) {
	for _, entry := range r.Search {
		trace, found := p.Trace(r, entry)
		table := trace.Owner.Table
		switch {
		case !found:
			step, _, _ := strings.Cut(trace.Column, ".")
			b.addFault(placeOf(r), "Search names %q, but no column links to a resource %q", entry, step)
		case trace.Column == "":
			b.addFault(placeOf(r), "Search names %q, which is no column", entry)
		case table.Field(trace.Column) != nil && !table.Searchable(trace.Column):
			b.addFault(placeOf(r), "Search names %q, which is not text, an integer or a UUID", entry)
		}
	}
}
