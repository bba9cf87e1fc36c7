package importer

import (
	"errors"
	"fmt"
	"strings"
	"unicode"

	"golang.org/x/text/unicode/norm"

	"github.com/rundesk/rundesk/internal/input/forms"
)

// ReasonHeader heads the column that WriteFailed adds and that reading ignores.
const ReasonHeader = "Failure reason"

// key reduces a header to what matters: not case, accents, spacing or
// punctuation. A percent sign stays, since "Tax" and "Tax %" differ.
func key(header string) string {
	return strings.Map(func(r rune) rune {
		if latinAccent := r >= 0x300 && r <= 0x36f; latinAccent || !unicode.In(r, unicode.L, unicode.N, unicode.M) && r != '%' {
			return -1
		}
		return unicode.ToLower(unicode.ToUpper(r))
	}, norm.NFKD.String(header))
}

func isReason(header string) bool { return key(header) == key(ReasonHeader) }

// fieldsByKey finds the field that a header names.
type fieldsByKey map[string]*forms.Field

func (k fieldsByKey) knows(header string) bool { return k[key(header)] != nil }

// indexFields lets a name or an alias outrank a label. A label that two fields
// share names neither.
func indexFields(form *forms.Form) fieldsByKey {
	index := fieldsByKey{}
	for _, field := range form.Fields {
		if _, shared := index[key(field.Label)]; shared {
			index[key(field.Label)] = nil
		} else {
			index[key(field.Label)] = field
		}
	}
	for _, field := range form.Fields {
		for _, name := range namesOf(field) {
			index[key(name)] = field
		}
	}
	delete(index, "")
	delete(index, key(ReasonHeader))
	return index
}

func namesOf(field *forms.Field) []string { return append([]string{field.Name}, field.Aliases...) }

// Check returns every reason why form cannot be the row of a sheet.
func Check(form *forms.Form) []error {
	var faults []error
	report := func(field *forms.Field, format string, args ...any) {
		faults = append(faults, fmt.Errorf("field %s: %s", field.Name, fmt.Sprintf(format, args...)))
	}
	if len(form.Fields) == 0 {
		return []error{errors.New("a row needs at least one field")}
	}
	owners := fieldsByKey{}
	for _, field := range form.Fields {
		if field.Kind == forms.File {
			report(field, "a cell cannot hold a file")
		}
		if field.Secret {
			report(field, "a row cannot have a secret, which the check page and the file of failed rows would show")
		}
		for _, name := range namesOf(field) {
			switch owner := owners[key(name)]; {
			case key(name) == "":
				report(field, "the alias %q has no letter or digit", name)
			case isReason(name):
				report(field, "the header %q is reserved for the file of failed rows", name)
			case owner != nil && owner != field:
				report(field, "the header %q also names field %s", name, owner.Name)
			default:
				owners[key(name)] = field
			}
		}
	}
	for _, field := range form.Fields {
		if owner := owners[key(field.Label)]; owner != nil && owner != field {
			report(field, "its label %q is also a header of field %s", field.Label, owner.Name)
		}
	}
	return faults
}
