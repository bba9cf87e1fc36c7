// Package upsert is the built-in import. It matches a file's rows to records within the actor's scope,
// decides what each row changes, and writes many rows in a few statements.
package upsert

import (
	"fmt"
	"maps"
	"reflect"
	"slices"

	"gorm.io/gorm"
	"gorm.io/gorm/schema"

	"github.com/rundesk/rundesk/internal/declared/catalog"
	"github.com/rundesk/rundesk/internal/input/forms"
	"github.com/rundesk/rundesk/internal/work/edit"
)

// Bind works out, at start-up, where each field of an import's row is written, and lists the developer's mistakes.
func Bind(model reflect.Type, portal *catalog.Portal, resource *catalog.Resource, action *catalog.Action) []string {
	switch {
	case model != resource.Model:
		return []string{fmt.Sprintf("is for %s, but the resource is of %s", model, resource.Model)}
	case !resource.Table.HasKey():
		return []string{"imports records that have no key; use PerRow"}
	case edit.HooksMayEncode(resource.Table):
		return []string{fmt.Sprintf("runs no hooks, and those of %s may encode what is stored; use PerRow", model)}
	case action.Row == nil:
		return nil // That is a fault of its own.
	}
	b := &binder{portal: portal, resource: resource, action: action, fieldOf: map[string]string{}}
	action.Bindings = map[string]catalog.Binding{}
	for _, field := range action.Row.Fields {
		b.bind(field)
	}
	b.checkOptions()
	b.checkLanes()
	if !slices.ContainsFunc(action.Row.Fields, func(field *forms.Field) bool { return field.Unique }) {
		for _, field := range action.Row.Fields {
			field.Unique = slices.Contains(action.Work.MatchBy, field.Name)
		}
	}
	action.NewRow = action.Row
	if work := action.Work; !work.OnlyCreate {
		action.Row = action.Row.Relax(func(field *forms.Field) bool { return slices.Contains(work.MatchBy, field.Name) })
	}
	return b.faults
}

// binder binds the fields of one import, and collects the mistakes.
type binder struct {
	portal   *catalog.Portal
	resource *catalog.Resource
	action   *catalog.Action
	// fieldOf names the field that is written to each column.
	fieldOf map[string]string
	faults  []string
}

func (b *binder) addFault(format string, args ...any) {
	b.faults = append(b.faults, fmt.Sprintf(format, args...))
}

// bind finds the column of a field's name, or else the link.
func (b *binder) bind(field *forms.Field) {
	var binding catalog.Binding
	if column := b.resource.Table.Field(field.Name); column != nil {
		binding.Columns = []string{column.DBName}
		b.checkColumn(field, column)
	} else if link, found := b.resource.Link(field.Name); found {
		binding.Columns, binding.Picked = link.Columns, b.portal.Resource(link.Resource)
		b.checkReference(field, binding.Picked)
	} else {
		b.addFault("the row's field %q is neither a column of %s nor one of its links", field.Name, b.resource.Model)
		return
	}
	if other := b.fieldOf[fmt.Sprint(binding.Columns)]; other != "" {
		b.addFault("the row's fields %q and %q are written to the same column", other, field.Name)
	}
	b.fieldOf[fmt.Sprint(binding.Columns)] = field.Name
	restricted := b.resource.RestrictedColumns()
	field.Restricted = slices.ContainsFunc(binding.Columns, func(name string) bool { return slices.Contains(restricted, name) })
	b.action.Bindings[field.Name] = binding
}

func (b *binder) typeOf(field *forms.Field) reflect.Type {
	return field.Of(reflect.New(b.action.Work.Row.Type)).Type()
}

func (b *binder) checkColumn(field *forms.Field, column *schema.Field) {
	links := b.resource.Links()
	at := slices.IndexFunc(links, func(link catalog.Link) bool { return slices.Contains(link.Columns, column.DBName) })
	switch {
	case !fits(b.typeOf(field), column.FieldType):
		b.addFault("the row's field %q is a %s, which does not fit its field in %s, a %s", field.Name, b.typeOf(field), b.resource.Model, column.FieldType)
	case reflect.PointerTo(column.IndirectFieldType).Implements(reflect.TypeFor[gorm.Valuer]()):
		b.addFault("the row's field %q is written through its type's GormValue method, which an import does not call; use PerRow", field.Name)
	case at < 0:
	case len(links[at].Columns) > 1:
		b.addFault("the row's field %q would take part of the key of any tenant's record; name it %q, to take a title or a code", field.Name, links[at].Resource)
	case field.Kind != forms.Pick && field.Kind != forms.Select:
		b.addFault("the row's field %q would take the key of any tenant's record; add pick=%s to its tag", field.Name, links[at].Resource)
	}
}

// checkReference checks a field that names a record of another resource by its title or its code.
func (b *binder) checkReference(field *forms.Field, other *catalog.Resource) {
	if other == nil || other.Table == nil {
		return // That is a fault of its own.
	}
	code, hasCode := b.action.Work.ReferBy[field.Name]
	switch {
	case field.Kind == forms.Pick || field.List:
		b.addFault("the row's field %q takes one title or code, so it can be neither a list nor have pick=; for keys, name it as its column", field.Name)
	case !hasCode && field.Type.Kind() != reflect.String:
		b.addFault("the row's field %q takes a title, so it must be a string", field.Name)
	case !hasCode:
	case other.Table.Field(code) == nil:
		b.addFault("ReferBy names %q, which is not a column of %s", code, other.Model)
	case !fits(b.typeOf(field), other.Table.Field(code).FieldType):
		b.addFault("the row's field %q is a %s, but the code %s is a %s", field.Name, b.typeOf(field), code, other.Table.Field(code).FieldType)
	}
}

func (b *binder) checkOptions() {
	work := b.action.Work
	if work.OnlyCreate && work.OnlyUpdate {
		b.addFault("has both OnlyCreate and OnlyUpdate; with neither, it does both")
	}
	if len(work.MatchBy) == 0 && !work.OnlyCreate {
		b.addFault("needs MatchBy, to know which record a row updates, or else OnlyCreate")
	}
	for _, name := range work.MatchBy {
		switch field := b.action.Row.Field(name); {
		case field == nil:
			b.addFault("MatchBy names %q, which is not a field of the row", name)
		case field.List || field.HasDefault():
			b.addFault("MatchBy names %q, which can be neither a list nor have a default", name)
		case !field.Required && !slices.Equal(work.MatchBy, b.resource.Table.KeyNames()):
			b.addFault("MatchBy names %q, which must then be required: a row without it would be added again by each import", name)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(work.ReferBy)) {
		if b.action.Bindings[name].Picked == nil {
			b.addFault("ReferBy names %q, which is not a field of the row that is named for a link", name)
		}
	}
}

// checkLanes refuses lanes where a row may need an earlier one to have been written.
func (b *binder) checkLanes() {
	work := b.action.Work
	if work.Lanes <= 1 {
		return
	}
	const noOrder = "has Lanes, which keep no order among the rows, but "
	for _, field := range b.action.Row.Fields {
		if refersToOwnTable(b.portal, b.resource, b.action, field) {
			b.addFault(noOrder+"its field %q may name a record that an earlier row adds", field.Name)
		}
		if field.Unique && len(work.MatchBy) > 0 && !slices.Contains(work.MatchBy, field.Name) {
			b.addFault(noOrder+"its unique field %q is not in MatchBy, so two rows may be for one record", field.Name)
		}
	}
}
