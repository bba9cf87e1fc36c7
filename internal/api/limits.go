package api

import (
	"strings"

	"github.com/rundesk/rundesk/internal/declared/catalog"
	"github.com/rundesk/rundesk/internal/input/forms"
	"github.com/rundesk/rundesk/internal/text/fault"
	"github.com/rundesk/rundesk/internal/text/message"
	"github.com/rundesk/rundesk/internal/text/words"
)

// This file holds the limits on a request that follow from what is declared.

// DeclaredEntries returns the most entries that the inputs of any one action take together.
func DeclaredEntries(declared *catalog.Catalog) (most int) {
	for _, portal := range declared.Portals {
		for _, resource := range portal.Resources {
			for _, action := range resource.Actions {
				most = max(most, entriesOf(action.Form))
			}
		}
	}
	return most
}

func entriesOf(form *forms.Form) (entries int) {
	for _, field := range form.Fields {
		// No body holds more, and the sum cannot overflow.
		entries += min(field.MaxItems, MaxBody)
	}
	return entries
}

// besideFiles is room in a multipart body for its text or JSON, and for the headers of its parts.
const besideFiles = MaxBody + 24<<20

// CheckLength refuses a body whose declared length is more than the form's
// files could fill. A length that is not known is 0 or less, and passes.
func CheckLength(form *forms.Form, length int64) error {
	var files []*forms.Field
	var room float64 // Declared sizes may overflow an integer.
	for _, field := range form.Fields {
		if field.Kind == forms.File {
			files = append(files, field)
			room += float64(field.MaxSize) * float64(field.MaxItems)
		}
	}
	if len(files) == 0 || float64(length) <= room+besideFiles {
		return nil
	}
	if only := files[0]; len(files) == 1 && only.MaxItems == 1 {
		return &fault.Error{Code: fault.TooLarge, Fields: map[string]message.Text{only.Name: message.New("must be at most %s", forms.FormatSize(only.MaxSize))}}
	}
	// The length does not say which file is at fault.
	limits := make([]string, len(files))
	for i, field := range files {
		limits[i] = field.Label + " takes " + words.Count(field.MaxItems, "file", "files") + " of at most " + forms.FormatSize(field.MaxSize) + "."
	}
	return fault.New(fault.TooLarge, "The files are too large, so none was stored. %s", strings.Join(limits, " "))
}
