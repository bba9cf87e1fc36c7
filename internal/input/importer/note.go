package importer

import (
	"maps"
	"net/url"
	"slices"
	"strings"

	"github.com/rundesk/rundesk/internal/input/forms"
	"github.com/rundesk/rundesk/internal/input/notation"
)

// A file of failed rows has the headers and the cells of the upload. Where those alone would be read in another
// way, the header of its reasons has a note: "Failure reason [column.sku=ref&format.price=decimal-comma]".
// It names columns by their headers, so that they can be moved.

const noteStart, noteEnd = " [", "]"

// notedChoices are the Columns and the Conventions in a note.
type notedChoices Choices

// reasonHeader returns the header of the column of reasons, with a note if there are any options.
func reasonHeader(options url.Values) string {
	if len(options) == 0 {
		return ReasonHeader
	}
	return ReasonHeader + noteStart + options.Encode() + noteEnd
}

// readNotedChoices reads the note in a header, if there is one. It passes over what no longer fits the file or the form.
func readNotedChoices(header []string, form *forms.Form) notedChoices {
	noted := notedChoices{Columns: map[string]int{}, Conventions: map[string]notation.Convention{}}
	at := slices.IndexFunc(header, isReasonHeader)
	if at < 0 {
		return noted
	}
	_, note, _ := strings.Cut(header[at], noteStart)
	options, _ := url.ParseQuery(strings.TrimSuffix(note, noteEnd)) // it keeps the options that are sound
	for _, field := range form.Fields {
		if names, ok := options["column."+field.Name]; ok {
			column := slices.Index(header, names[0]) + 1
			if names[0] == "" {
				noted.Columns[field.Name] = None
			} else if column > 0 && !slices.Contains(header[column:], names[0]) {
				noted.Columns[field.Name] = column
			}
		}
		if convention := notation.Convention(options.Get("format." + field.Name)); slices.Contains(conventionsOf(field), convention) {
			noted.Conventions[field.Name] = convention
		}
	}
	return noted
}

// columnsUnder returns the noted columns, with those that a person has chosen in their place.
func (n notedChoices) columnsUnder(chosen map[string]int) map[string]int {
	columns, taken := maps.Clone(n.Columns), slices.Collect(maps.Values(chosen))
	maps.DeleteFunc(columns, func(_ string, column int) bool { return column != None && slices.Contains(taken, column) })
	maps.Copy(columns, chosen)
	return columns
}
