package importer

import (
	"errors"
	"fmt"

	"github.com/rundesk/rundesk/internal/input/forms"
	"github.com/rundesk/rundesk/internal/input/notation"
)

// ReasonHeader heads the column that WriteFailed adds and that reading ignores. It is part of
// the file's format, and so is never translated.
const ReasonHeader = "Failure reason"

// isReasonHeader reports whether header is ReasonHeader, in any case or spacing.
func isReasonHeader(header string) bool {
	return notation.FoldName(header) == notation.FoldName(ReasonHeader)
}

// fieldIndex holds fields by the notation.FoldName of the headers that name them.
type fieldIndex map[string]*forms.Field

// find returns the field that a header names, or nil.
func (index fieldIndex) find(header string) *forms.Field { return index[notation.FoldName(header)] }

func (index fieldIndex) has(header string) bool { return index.find(header) != nil }

// indexFields indexes a form's fields by name, alias and label. A name or an alias
// outranks a label, and a label that two fields share names neither.
func indexFields(form *forms.Form) fieldIndex {
	index := fieldIndex{}
	for _, field := range form.Fields {
		label := notation.FoldName(field.Label)
		if _, shared := index[label]; shared {
			index[label] = nil
		} else {
			index[label] = field
		}
	}
	for _, field := range form.Fields {
		for _, name := range nameAndAliases(field) {
			index[notation.FoldName(name)] = field
		}
	}
	delete(index, "")
	delete(index, notation.FoldName(ReasonHeader))
	return index
}

func nameAndAliases(field *forms.Field) []string {
	return append([]string{field.Name}, field.Aliases...)
}

// Check returns every reason why form cannot be the row of a sheet.
func Check(form *forms.Form) []error {
	var errs []error
	report := func(field *forms.Field, format string, args ...any) {
		errs = append(errs, fmt.Errorf("field %s: %s", field.Name, fmt.Sprintf(format, args...)))
	}
	if len(form.Fields) == 0 {
		return []error{errors.New("a row needs at least one field")}
	}
	owners := fieldIndex{}
	for _, field := range form.Fields {
		if field.Kind == forms.File {
			report(field, "a cell cannot hold a file")
		}
		if field.Secret {
			report(field, "a row cannot have a secret, which the check page and the file of failed rows would show")
		}
		for _, name := range nameAndAliases(field) {
			key := notation.FoldName(name)
			owner := owners[key]
			switch {
			case key == "":
				report(field, "the alias %q has no letter or digit", name)
			case isReasonHeader(name):
				report(field, "the header %q is reserved for the file of failed rows", name)
			case owner != nil && owner != field:
				report(field, "the header %q also names field %s", name, owner.Name)
			default:
				owners[key] = field
			}
		}
	}
	for _, field := range form.Fields {
		if owner := owners.find(field.Label); owner != nil && owner != field {
			report(field, "its label %q is also a header of field %s", field.Label, owner.Name)
		}
	}
	return errs
}
