package compile

import (
	"strings"

	"github.com/rundesk/rundesk/internal/declared/catalog"
)

// checkSearch checks that each entry of Search is a column that can be searched, of the resource or of one that it links
// to.
func (b *builder) checkSearch(p *catalog.Portal, r *catalog.Resource) {
	for _, entry := range r.Search {
		owner, column := r, entry
		if linkedName, linkedColumn, linked := strings.Cut(entry, "."); linked {
			owner, column = p.Resource(linkedName), linkedColumn
			if owner == nil || r.LinkTo(linkedName) == nil {
				b.addFault(placeOf(r), "Search names %q, but no column links to a resource %q", entry, linkedName)
				continue
			}
		}
		if owner.Table != nil && b.checkColumn(owner, "the Search of "+r.Name, column) && !owner.Table.Searchable(column) {
			b.addFault(placeOf(r), "Search names %q, which is not text, an integer or a UUID", entry)
		}
	}
}
