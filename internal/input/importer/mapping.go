package importer

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/rundesk/rundesk/internal/input/forms"
	"github.com/rundesk/rundesk/internal/input/sheets"
)

// mapColumns gives each field its column: the one chosen, or else the one that names it.
func mapColumns(header []string, form *forms.Form, chosen map[string]int) (columns map[string]int, blockers []string) {
	columns = map[string]int{}
	taken := map[int]*forms.Field{}
	for _, field := range form.Fields {
		switch column := chosen[field.Name]; {
		case column == 0:
		case column < 0:
			columns[field.Name] = None
		case column > len(header):
			columns[field.Name] = None
			blockers = append(blockers, fmt.Sprintf("The file has no column %s to read %s from.", sheets.Letter(column), field.Label))
		case taken[column] != nil:
			columns[field.Name] = None
			blockers = append(blockers, fmt.Sprintf("Column %s is chosen for both %s and %s. Choose it for one.",
				sheets.Letter(column), taken[column].Label, field.Label))
		default:
			columns[field.Name], taken[column] = column, field
		}
	}
	index, named := indexFields(form), map[*forms.Field][]int{}
	for i, name := range header {
		if field := index[key(name)]; field != nil && taken[i+1] == nil {
			named[field] = append(named[field], i+1)
		}
	}
	for _, field := range form.Fields {
		switch candidates := named[field]; {
		case chosen[field.Name] > 0:
		case chosen[field.Name] < 0 || len(candidates) == 0:
			if columns[field.Name] = None; needsColumn(form, field) {
				blockers = append(blockers, fmt.Sprintf("The required column %q is missing. Add it, or choose the column that holds it (column.%[1]s).", field.Name))
			}
		case len(candidates) > 1:
			columns[field.Name] = None
			blockers = append(blockers, fmt.Sprintf("Both %s and %s could be %s. Remove one, or choose one (column.%s).",
				cite(header, candidates[0]), cite(header, candidates[1]), field.Label, field.Name))
		default:
			columns[field.Name] = candidates[0]
		}
	}
	return columns, blockers
}

func needsColumn(form *forms.Form, field *forms.Field) bool {
	return field.Required && len(form.Defaults(nil)[field.Name]) == 0
}

// checkChoices refuses choices that do not fit the form.
func checkChoices(form *forms.Form, c Choices) error {
	for _, name := range slices.Sorted(maps.Keys(c.Columns)) {
		if form.Field(name) == nil {
			return refuse("column.%s names no field. The fields are: %s.", name, strings.Join(fieldNames(form), ", "))
		}
	}
	for _, name := range slices.Sorted(maps.Keys(c.Conventions)) {
		field := form.Field(name)
		switch {
		case field == nil:
			return refuse("format.%s names no field. The fields are: %s.", name, strings.Join(fieldNames(form), ", "))
		case c.Conventions[name] == "" || offers(conventionsOf(field), c.Conventions[name]):
		case conventionsOf(field) == nil:
			return refuse("format.%s does not apply: the field is neither a number nor a date.", name)
		default:
			return refuse("format.%s cannot be %q. Use one of: %s.", name, c.Conventions[name], valuesOf(conventionsOf(field)))
		}
	}
	return nil
}

func fieldNames(form *forms.Form) []string {
	var names []string
	for _, field := range form.Fields {
		names = append(names, field.Name)
	}
	return names
}

// cite names a column for staff: "price (column C)".
func cite(header []string, column int) string {
	name := shorten(strings.Join(strings.Fields(header[column-1]), " "))
	if name == "" {
		return "Column " + sheets.Letter(column)
	}
	return name + " (column " + sheets.Letter(column) + ")"
}

// shorten makes text from a file fit in a message, and in a database's text.
func shorten(text string) string {
	const most = 60
	text = strings.ReplaceAll(text, "\x00", "\ufffd")
	count := 0
	for at := range text {
		if count++; count > most {
			return text[:at] + "…"
		}
	}
	return text
}
