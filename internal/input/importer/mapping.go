package importer

import (
	"github.com/rundesk/rundesk/internal/input/forms"
	"github.com/rundesk/rundesk/internal/input/sheets"
	"github.com/rundesk/rundesk/internal/text/message"
)

// mapColumns gives each field its 1-based column, or None: the column that a person
// chose, or else the one whose header names the field.
func mapColumns(header []string, form *forms.Form, chosen map[string]int) (columns map[string]int, blockers []Blocker) {
	columns = map[string]int{}
	chosenFor := map[int]*forms.Field{}
	for _, field := range form.Fields {
		columns[field.Name] = None
		column := chosen[field.Name]
		switch {
		case column < 1:
		case column > len(header):
			blockers = append(blockers, blockerf("The file has no column %s to read %s from.", sheets.Letter(column), message.Label(field.Label)))
		case chosenFor[column] != nil:
			blockers = append(blockers, blockerf("Column %s is chosen for both %s and %s. Choose it for one.",
				sheets.Letter(column), message.Label(chosenFor[column].Label), message.Label(field.Label)))
		default:
			columns[field.Name] = column
			chosenFor[column] = field
		}
	}

	index := indexFields(form)
	named := map[*forms.Field][]int{}    // the columns, not chosen for any field, whose headers name each one
	withUnit := map[*forms.Field][]int{} // those that name it with a unit, which count if no other does
	for i, name := range header {
		if chosenFor[i+1] != nil {
			continue
		}
		if field := index.find(name); field != nil {
			named[field] = append(named[field], i+1)
		} else if field := index.findWithUnit(name); field != nil {
			withUnit[field] = append(withUnit[field], i+1)
		}
	}
	for _, field := range form.Fields {
		candidates := named[field]
		if len(candidates) == 0 {
			candidates = withUnit[field]
		}
		switch {
		case chosen[field.Name] > 0:
		case chosen[field.Name] < 0 || len(candidates) == 0:
			if needsColumn(form, field) {
				blockers = append(blockers, MissingColumn(field))
			}
		case len(candidates) > 1:
			blockers = append(blockers, duplicateColumns(field, columnName(header, candidates[0]), columnName(header, candidates[1])))
		default:
			columns[field.Name] = candidates[0]
		}
	}
	return columns, blockers
}

// MissingColumn is the blocker for a required field that has no column.
func MissingColumn(field *forms.Field) Blocker {
	return Blocker{
		Text: message.New("The required column %q is missing. Add it, or choose the column that holds it.", field.Name),
		TextWithOption: message.New("The required column %q is missing. Add it, or choose the column that holds it (%s).",
			field.Name, "column."+field.Name),
	}
}

// duplicateColumns is the blocker for two columns whose headers both name the field.
func duplicateColumns(field *forms.Field, first, second message.Text) Blocker {
	label := message.Label(field.Label)
	return Blocker{
		Text: message.New("Both %s and %s could be %s. Remove one, or choose one.", first, second, label),
		TextWithOption: message.New("Both %s and %s could be %s. Remove one, or choose one (%s).",
			first, second, label, "column."+field.Name),
	}
}

// needsColumn reports whether a file must have the field: it is required and has no default.
func needsColumn(form *forms.Form, field *forms.Field) bool {
	return field.Required && len(form.Defaults(nil)[field.Name]) == 0
}

func fieldNames(form *forms.Form) []string {
	var names []string
	for _, field := range form.Fields {
		names = append(names, field.Name)
	}
	return names
}
