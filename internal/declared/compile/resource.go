package compile

import (
	"cmp"
	"slices"
	"strings"

	"github.com/jinzhu/inflection"

	"github.com/rundesk/rundesk/internal/declared/catalog"
	"github.com/rundesk/rundesk/internal/input/forms"
	"github.com/rundesk/rundesk/internal/store/records"
)

// parseModel sets a resource's Table, which stays nil if the model is faulty, and its default labels and icon.
func (b *builder) parseModel(r *catalog.Resource) {
	parse := records.Parse
	if r.Keyless {
		parse = records.ParseKeyless
	}
	var err error
	r.Table, err = parse(r.Model, b.Namer)
	if err != nil {
		b.addFault(placeOf(r), "%v", err)
	}
	r.Label = cmp.Or(r.Label, forms.Humanize(r.Name))
	r.Nouns = cmp.Or(r.Nouns, strings.ToLower(r.Label))
	r.Noun = cmp.Or(r.Noun, inflection.Singular(r.Nouns))
	r.Icon = cmp.Or(r.Icon, "table")
}

// placeOf names a resource in a fault, even if it has no Name.
func placeOf(r *catalog.Resource) string { return cmp.Or(r.Name, "resource of "+r.Model.String()) }

// compileResource checks a resource and compiles all that it declares. The portal's models must have been parsed.
func (b *builder) compileResource(p *catalog.Portal, r *catalog.Resource) {
	place := placeOf(r)
	b.checkName(place, r.Name)
	b.checkIcon(place, r.Icon)
	if slices.Contains(reservedNames, r.Name) {
		b.addFault(place, "the Name is one of Rundesk's own pages")
	}
	if r.Policy.Name == "" {
		b.addFault(place, "its Policy has no Name, which runs store to notice a replaced policy")
	}
	if len(r.Policy.Scopes) == 0 || slices.ContainsFunc(r.Policy.Scopes, func(s catalog.Scope) bool { return s == nil }) {
		b.addFault(place, "its Policy has no Scope; for all records, use interactions.Everything")
	}
	if r.Table != nil {
		b.compileColumns(p, r)
		b.checkSearch(p, r)
		b.compileFilters(p, r)
		b.checkParents(p, r)
		b.checkKeyless(r)
	}
	for i, action := range r.Actions {
		b.compileAction(p, r, action, r.Actions[:i])
	}
}

// checkColumn reports whether the model has a column. If not, it adds a fault about where, the option that names it.
func (b *builder) checkColumn(r *catalog.Resource, where, name string) bool {
	known := r.Table.Field(name) != nil
	if !known {
		b.addFault(placeOf(r), "%s names the unknown column %q of %s", where, name, r.Model)
	}
	return known
}
