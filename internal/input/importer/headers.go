package importer

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/text/currency"

	"github.com/rundesk/rundesk/internal/input/forms"
	"github.com/rundesk/rundesk/internal/input/notation"
)

// ReasonHeader heads the column that WriteFailed adds and that reading ignores. It is part of
// the file's format, and so is never translated.
const ReasonHeader = "Failure reason"

// isReasonHeader reports whether header is ReasonHeader, in any case or spacing, and with any note of choices.
func isReasonHeader(header string) bool {
	name, _, _ := strings.Cut(header, noteStart)
	return notation.FoldName(name) == notation.FoldName(ReasonHeader)
}

// fieldIndex holds fields by the notation.FoldName of the headers that name them.
type fieldIndex map[string]*forms.Field

// find returns the field that a header names, or nil.
func (index fieldIndex) find(header string) *forms.Field { return index[notation.FoldName(header)] }

func (index fieldIndex) has(header string) bool {
	return index.find(header) != nil || index.findWithUnit(header) != nil
}

var (
	// withRemark matches "Stock (units)", "Price [EUR]", "Price in EUR" and "price_eur".
	withRemark = regexp.MustCompile(`^(.+?)(?:\s*[(\[]([^()\[\]]+)[)\]]|(?:\sin)?[\s_,/]+(\pL+))[\s*:.]*$`)
	// plainRemark matches, once folded, the remarks that do not change what a value means. "Cents", "kg" and "old" may.
	plainRemark = regexp.MustCompile(`^(?:required|optional|units?|pcs?|pieces?|each|ea|qty|stuck|stk|date|[dmyjt]{6,8})$`)
)

// findWithUnit returns the field that a header names once a currency or a plain remark is taken off its end, or nil.
func (index fieldIndex) findWithUnit(header string) *forms.Field {
	match := withRemark.FindStringSubmatch(strings.TrimSpace(header))
	if match == nil {
		return nil
	}
	field, remark := index.find(match[1]), strings.TrimPrefix(match[2]+match[3], "in ")
	if field == nil {
		return nil
	}
	unit, err := currency.ParseISO(remark)
	// Few of the codes are words, and those are written in capitals when they are meant as codes.
	isCurrency := err == nil && isNumeric(field) && (remark == unit.String() || slices.Contains(commonCurrencies, unit))
	if isCurrency || match[2] != "" && plainRemark.MatchString(notation.FoldName(remark)) {
		return field
	}
	return nil
}

var commonCurrencies = []currency.Unit{currency.EUR, currency.USD, currency.GBP, currency.CHF}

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
