package importer

import (
	"maps"
	"slices"

	"github.com/rundesk/rundesk/internal/input/forms"
)

// Mapping is the columns that a person chose for one file, to be offered for the next.
type Mapping struct {
	// HeaderDigest is that of the file.
	HeaderDigest string `json:"header_digest"`
	// Columns has each field's column or None, and Headers the column's name if it has one.
	Columns map[string]int    `json:"columns"`
	Headers map[string]string `json:"headers"`
}

// chooseColumns gives the plan its columns: those that are chosen, then those remembered for the very same header,
// then those that their names give, and last those whose names are remembered from other files.
func (r *Report) chooseColumns(form *forms.Form, chosen map[string]int, remembered []Mapping) {
	plan := &r.Plan
	r.Mapping = Mapping{HeaderDigest: plan.HeaderDigest(), Columns: chosen, Headers: map[string]string{}}
	recall := func(field string, column int, taken map[string]int) {
		isFree := column == None || !slices.Contains(slices.Collect(maps.Values(taken)), column)
		if chosen[field] == 0 && column != 0 && isFree {
			chosen[field], r.Recalled = column, append(r.Recalled, field)
		}
	}
	if at := slices.IndexFunc(remembered, func(m Mapping) bool { return m.HeaderDigest == r.Mapping.HeaderDigest }); at >= 0 {
		for _, field := range form.Fields {
			recall(field.Name, remembered[at].Columns[field.Name], chosen)
		}
	}
	plan.Choices.Columns, r.Blockers = mapColumns(plan.Header, form, chosen)
	for _, mapping := range remembered {
		for _, field := range form.Fields {
			if column := onlyColumnNamed(plan.Header, mapping.Headers[field.Name]); column > 0 && plan.Choices.Columns[field.Name] == None {
				recall(field.Name, column, plan.Choices.Columns)
				plan.Choices.Columns, r.Blockers = mapColumns(plan.Header, form, chosen)
			}
		}
	}
	for field, column := range chosen {
		if column > 0 && column <= len(plan.Header) {
			r.Mapping.Headers[field] = plan.Header[column-1]
		}
	}
}

// onlyColumnNamed returns the 1-based column that has a name, or 0 unless there is exactly one.
func onlyColumnNamed(header []string, name string) int {
	column := slices.Index(header, name) + 1
	if name == "" || slices.Contains(header[column:], name) {
		return 0
	}
	return column
}
