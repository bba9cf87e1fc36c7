package forms

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
)

// option is one part of a form tag after the name: required, or max=10.
type option struct {
	name, value string
	hasValue    bool
}

// splitTag cuts a form tag into the field's name and its options.
func splitTag(tag string) (name string, options []option) {
	parts := strings.Split(tag, ",")
	for _, part := range parts[1:] {
		key, value, hasValue := strings.Cut(part, "=")
		options = append(options, option{strings.TrimSpace(key), strings.TrimSpace(value), hasValue})
	}
	return strings.TrimSpace(parts[0]), options
}

func hasOption(options []option, name string) bool {
	return slices.ContainsFunc(options, func(o option) bool { return o.name == name })
}

// knownOptions returns the well-formed options in the order in which to apply
// them, and an error for each of the others.
func knownOptions(options []option) (known []option, errs []error) {
	for _, o := range options {
		rule, exists := rules[o.name]
		switch {
		case !exists:
			names := strings.Join(slices.Sorted(maps.Keys(rules)), ", ")
			errs = append(errs, fmt.Errorf("unknown option %q; the options are %s", o.name, names))
		case hasOption(known, o.name):
			errs = append(errs, fmt.Errorf("option %s is given twice", o.name))
		case rule.takesValue && o.value == "":
			errs = append(errs, fmt.Errorf("option %s needs a value", o.name))
		case !rule.takesValue && o.hasValue:
			errs = append(errs, fmt.Errorf("option %s takes no value", o.name))
		default:
			known = append(known, o)
		}
	}
	slices.SortStableFunc(known, func(a, b option) int { return cmp.Compare(rules[a.name].stage, rules[b.name].stage) })
	return known, errs
}

// applyOptions applies what knownOptions returned, and returns their errors, of which any may be nil.
func (f *Field) applyOptions(options []option) (errs []error) {
	for _, o := range options {
		if err := rules[o.name].apply(f, o.value); err != nil {
			errs = append(errs, fmt.Errorf("option %s: %w", o.name, err))
		}
	}
	f.fixBounds()
	return append(errs, f.checkBoundsOrder())
}
