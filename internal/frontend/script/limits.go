package script

import (
	"github.com/rundesk/rundesk/internal/declared/catalog"
	"github.com/rundesk/rundesk/internal/input/forms"
)

// DeclaredEntries returns the most entries that the inputs of any one action take together.
func DeclaredEntries(declared *catalog.Catalog) (most int) {
	for placed := range declared.Actions() {
		most = max(most, entriesOf(placed.Action.Form))
	}
	return most
}

// entriesOf is the most entries that a form's inputs take together.
func entriesOf(form *forms.Form) (entries int) {
	for _, field := range form.Fields {
		// No body holds more, and the sum cannot overflow.
		entries += min(field.MaxItems, MaxBody)
	}
	return entries
}
