package importer

import (
	"maps"
	"slices"
	"strings"

	"github.com/rundesk/rundesk/internal/input/forms"
	"github.com/rundesk/rundesk/internal/input/sheets"
	"github.com/rundesk/rundesk/internal/text/message"
)

// mapColumns gives each field its column: the one chosen, or else the one that names it.
func mapColumns(header []string, form *forms.Form, chosen map[string]int) (columns map[string]int, blockers []Blocker) {
	columns = map[string]int{}
	taken := map[int]*forms.Field{}
	for _, field := range form.Fields {
		switch column := chosen[field.Name]; {
		case column == 0:
		case column < 0:
			columns[field.Name] = None
		case column > len(header):
			columns[field.Name] = None
			blockers = append(blockers, blockerf("The file has no column %s to read %s from.", sheets.Letter(column), message.Label(field.Label)))
		case taken[column] != nil:
			columns[field.Name] = None
			blockers = append(blockers, blockerf("Column %s is chosen for both %s and %s. Choose it for one.",
				sheets.Letter(column), message.Label(taken[column].Label), message.Label(field.Label)))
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
				blockers = append(blockers, missingColumn(field))
			}
		case len(candidates) > 1:
			columns[field.Name] = None
			blockers = append(blockers, rivalColumns(field, cite(header, candidates[0]), cite(header, candidates[1])))
		default:
			columns[field.Name] = candidates[0]
		}
	}
	return columns, blockers
}

func missingColumn(field *forms.Field) Blocker {
	return Blocker{
		Text: message.New("The required column %q is missing. Add it, or choose the column that holds it.", field.Name),
		TextWithOption: message.New("The required column %q is missing. Add it, or choose the column that holds it (%s).",
			field.Name, "column."+field.Name),
	}
}

// rivalColumns is the blocker for two columns whose headers both name the field.
func rivalColumns(field *forms.Field, first, second message.Text) Blocker {
	label := message.Label(field.Label)
	return Blocker{
		Text: message.New("Both %s and %s could be %s. Remove one, or choose one.", first, second, label),
		TextWithOption: message.New("Both %s and %s could be %s. Remove one, or choose one (%s).",
			first, second, label, "column."+field.Name),
	}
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
func cite(header []string, column int) message.Text {
	name := shorten(strings.Join(strings.Fields(header[column-1]), " "))
	if name == "" {
		return message.New("Column %s", sheets.Letter(column))
	}
	return message.New("%s (column %s)", name, sheets.Letter(column))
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
