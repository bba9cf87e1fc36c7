package forms

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
)

type option struct {
	name, value string
	hasValue    bool
}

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
// them, and a fault for each of the others.
func knownOptions(options []option) (known []option, faults []error) {
	for _, o := range options {
		rule, exists := rules[o.name]
		switch {
		case !exists:
			names := strings.Join(slices.Sorted(maps.Keys(rules)), ", ")
			faults = append(faults, fmt.Errorf("unknown option %q; the options are %s", o.name, names))
		case hasOption(known, o.name):
			faults = append(faults, fmt.Errorf("option %s is given twice", o.name))
		case rule.takesValue && o.value == "":
			faults = append(faults, fmt.Errorf("option %s needs a value", o.name))
		case !rule.takesValue && o.hasValue:
			faults = append(faults, fmt.Errorf("option %s takes no value", o.name))
		default:
			known = append(known, o)
		}
	}
	slices.SortStableFunc(known, func(a, b option) int { return cmp.Compare(rules[a.name].stage, rules[b.name].stage) })
	return known, faults
}

func (f *Field) applyOptions(options []option) (faults []error) {
	for _, o := range options {
		if err := rules[o.name].apply(f, o.value); err != nil {
			faults = append(faults, fmt.Errorf("option %s: %w", o.name, err))
		}
	}
	return append(faults, f.checkBoundsOrder())
}
