package importer

import (
	"io"

	"github.com/rundesk/rundesk/internal/input/forms"
	"github.com/rundesk/rundesk/internal/input/sheets"
)

// Template writes a file to fill in. It has no example row, which someone would import.
func Template(w io.Writer, format string, form *forms.Form) error {
	var isText []bool
	for _, field := range form.Fields {
		isText = append(isText, conventionsOf(field) == nil && field.Kind != forms.Boolean)
	}
	return sheets.WriteBlank(w, format, fieldNames(form), isText)
}
