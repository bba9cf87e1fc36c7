package matching

import (
	"strings"

	"github.com/rundesk/rundesk/internal/declared/catalog"
)

// NamedKeys lists the keys that a search of something else, such as runs, may name a record by: "Order 19000".
// With bare, the noun may be left out.
func NamedKeys(resource *catalog.Resource, search string, bare bool) []string {
	rest, hasNoun := cutNoun(strings.TrimSpace(search), resource)
	switch {
	case hasNoun:
		return keysIn(resource, rest)
	case bare:
		return keysIn(resource, search)
	}
	return nil
}

// Words returns the different words of a search.
func Words(search string) []string { return splitWords(search) }
