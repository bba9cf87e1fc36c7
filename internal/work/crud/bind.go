package crud

import (
	"cmp"
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/jinzhu/inflection"
	"gorm.io/gorm/schema"

	"github.com/rundesk/rundesk/internal/declared/catalog"
	"github.com/rundesk/rundesk/internal/input/forms"
)

// Bind works out, at start-up, where each input of a form that creates or edits a model is written, and lists the developer's
// mistakes. prepares says that the input struct has a Prepare method, which is left to deal with inputs that are not columns.
func Bind(model reflect.Type, portal *catalog.Portal, resource *catalog.Resource, action *catalog.Action, prepares bool) []string {
	if model != resource.Model {
		return []string{fmt.Sprintf("is for %s, but the resource is of %s", model, resource.Model)}
	}
	b := &binder{portal: portal, resource: resource, action: action, prepares: prepares}
	if action.Work.Updates && action.Placement != catalog.OnRecord {
		b.addFault("opens on one record's values, so it belongs in Record")
	}
	action.Bindings = map[string]catalog.Binding{}
	related := map[*forms.Group]*catalog.Related{}
	for _, input := range action.Form.Fields {
		if _, seen := related[input.Group]; input.Group != nil && !seen {
			related[input.Group] = b.relate(input.Group)
		}
		if input.Group == nil || related[input.Group] != nil {
			b.bind(input, related[input.Group])
		}
	}
	for _, related := range action.Related {
		related.Required = b.isRequired(related)
	}
	return b.faults
}

// binder binds the inputs of one action, and collects the mistakes.
type binder struct {
	portal   *catalog.Portal
	resource *catalog.Resource
	action   *catalog.Action
	prepares bool
	faults   []string
}

func (b *binder) addFault(format string, args ...any) {
	b.faults = append(b.faults, fmt.Sprintf(format, args...))
}

// bind finds the columns of one input, in the action's own record or in a related one.
func (b *binder) bind(input *forms.Field, related *catalog.Related) {
	owner := b.resource
	if related != nil {
		owner, input.Restricted = related.Resource, true
	}
	binding := catalog.Binding{Related: related}
	if column := owner.Table.Field(input.ShortName()); column != nil && input.Columns == nil {
		binding.Columns = []string{column.DBName}
		b.checkColumn(input, owner, column)
	} else if binding.Columns = b.pickedColumns(input, owner); binding.Columns != nil {
		binding.Picked = b.portal.Resource(input.Pick)
	} else {
		return
	}
	for _, name := range binding.Columns {
		column := owner.Table.Field(name)
		if !column.Creatable && b.action.Work.Creates || !column.Updatable && b.action.Work.Updates {
			b.addFault("the input %q is for a field that GORM is told not to write", input.Name)
		}
		if related != nil && related.RefersBack && binding.Picked == nil && slices.Contains(related.Columns, name) {
			b.addFault("the input %q is what ties the %s to the %s, and is filled in for you", input.Name, owner.Noun, b.resource.Noun)
		}
		input.Restricted = input.Restricted || slices.Contains(owner.RestrictedColumns(), name)
	}
	b.action.Bindings[input.Name] = binding
}

// checkColumn checks an input that goes into the column of its name.
func (b *binder) checkColumn(input *forms.Field, owner *catalog.Resource, column *schema.Field) {
	given := input.Of(reflect.New(b.action.Work.Input.Type)).Type()
	links := owner.Links()
	at := slices.IndexFunc(links, func(link catalog.Link) bool { return slices.Contains(link.Columns, column.DBName) })
	switch {
	case given.Kind() != column.FieldType.Kind() || !given.ConvertibleTo(column.FieldType):
		b.addFault("the input %q is a %s, but its field in %s is a %s", input.Name, given, owner.Model, column.FieldType)
	case at < 0 || input.Kind == forms.Pick || input.Kind == forms.Select:
	case len(links[at].Columns) == 1:
		b.addFault("the input %q would take the key of any tenant's record; add pick=%s to its tag", input.Name, links[at].Resource)
	default:
		b.addFault("the input %q would take part of the key of any tenant's record; fill %s from one string with pick=%s",
			input.Name, strings.Join(links[at].Columns, " and "), links[at].Resource)
	}
}

// pickedColumns returns the columns that hold the key which an input picks: those
// in its tag, or those of the one link of several columns to that resource.
func (b *binder) pickedColumns(input *forms.Field, owner *catalog.Resource) []string {
	picked := b.portal.Resource(input.Pick)
	if input.Pick != "" && (picked == nil || picked.Table == nil) {
		return nil // That is a fault of its own.
	}
	if input.Columns != nil {
		return b.taggedColumns(input, owner, picked)
	}
	var found []string
	for _, link := range owner.Links() {
		if link.Resource != input.Pick || len(link.Columns) == 1 || input.List || slices.Equal(link.Columns, found) {
			continue
		}
		if found != nil {
			b.addFault("the input %q could fill several links to %s; say which, as in columns=%s", input.Name, input.Pick, strings.Join(found, "|"))
			return nil
		}
		found = link.Columns
	}
	if found == nil && !b.prepares {
		b.addFault("the input %q is not a column of %s; rename it, or give its struct a Prepare method", input.Name, owner.Model)
	}
	if !hasColumns(owner, found) {
		return nil // That too.
	}
	return found
}

// taggedColumns returns the columns in an input's tag, or nil if they cannot hold the key that it picks.
func (b *binder) taggedColumns(input *forms.Field, owner, picked *catalog.Resource) []string {
	key := picked.Table.KeyNames()
	switch {
	case input.Type.Kind() != reflect.String:
		b.addFault("the input %q has columns=, so it must be a string", input.Name)
	case len(input.Columns) != len(key) || !hasColumns(owner, input.Columns):
		b.addFault("the input %q must have in columns= a column of %s for each of %s", input.Name, owner.Model, strings.Join(key, ", "))
	default:
		return input.Columns
	}
	return nil
}

func hasColumns(resource *catalog.Resource, names []string) bool {
	return !slices.ContainsFunc(names, func(name string) bool { return resource.Table.Field(name) == nil })
}

// relate finds the record that a group is for: one that the resource links to, or else one that links back to it.
func (b *binder) relate(group *forms.Group) *catalog.Related {
	related := &catalog.Related{Group: group}
	holder := b.resource
	if link, found := b.resource.Link(group.Name); found {
		related.Resource, related.Columns = b.portal.Resource(link.Resource), link.Columns
	} else if other := cmp.Or(b.portal.Resource(group.Name), b.portal.Resource(inflection.Plural(group.Name))); other != nil && other.Table != nil {
		related.Resource, related.Columns, related.RefersBack = other, b.linkBack(group, other), true
		holder = other
	}
	if related.Columns == nil {
		if !b.prepares {
			b.addFault("the group %q is neither a Link or a parent of %s, nor a resource that has one link to it; rename it, or give the struct a Prepare method",
				group.Name, b.resource.Name)
		}
		return nil
	}
	other := related.Resource
	if other == nil || other.Table == nil || !hasColumns(holder, related.Columns) {
		return nil // That is a fault of its own.
	}
	related.Create = builtIn(other, "create", func(work *catalog.Work) bool { return work.Creates })
	related.Update = builtIn(other, "edit", func(work *catalog.Work) bool { return work.Updates })
	switch {
	case !other.Table.HasKey():
		b.addFault("the group %q is for %s, which has no key", group.Name, other.Name)
	case b.action.Work.Creates && related.Create == nil:
		b.addFault("the group %q adds to %s, which needs an interactions.Create of its own to say who may", group.Name, other.Name)
	case b.action.Work.Updates && related.Update == nil:
		b.addFault("the group %q edits %s, which needs an interactions.Update of its own to say who may", group.Name, other.Name)
	}
	b.action.Related = append(b.action.Related, related)
	return related
}

// linkBack returns the columns by which another resource refers to this one, or nil unless it does so in just one way.
func (b *binder) linkBack(group *forms.Group, other *catalog.Resource) (columns []string) {
	for _, link := range other.Links() {
		if link.Resource != b.resource.Name {
			continue
		}
		if columns != nil && !slices.Equal(columns, link.Columns) {
			b.addFault("the group %q is for %s, which refers to %s in several ways", group.Name, other.Name, b.resource.Name)
			break
		}
		columns = link.Columns
	}
	return columns
}

// builtIn returns a resource's built-in action of one sort: that with the usual name, or else the first.
func builtIn(resource *catalog.Resource, name string, isOfSort func(*catalog.Work) bool) (first *catalog.Action) {
	for _, action := range resource.Actions {
		if action.Work != nil && isOfSort(action.Work) && (first == nil || action.Name == name) {
			first = action
		}
	}
	return first
}

// isRequired reports whether a new record needs its related one: the link cannot be empty, and nothing else fills it.
func (b *binder) isRequired(related *catalog.Related) bool {
	if related.RefersBack || b.action.Work.Updates {
		return false
	}
	for _, binding := range b.action.Bindings {
		if binding.Related == nil && slices.Equal(binding.Columns, related.Columns) {
			return false
		}
	}
	return !slices.ContainsFunc(related.Columns, func(name string) bool {
		column := b.resource.Table.Field(name)
		return isNullable(column) || column.HasDefaultValue
	})
}

// isNullable reports whether a field's zero is NULL, as that of a pointer or a sql.NullInt64 is.
func isNullable(column *schema.Field) bool {
	if column.FieldType.Kind() == reflect.Struct {
		_, wraps := column.FieldType.FieldByName("Valid")
		return wraps
	}
	return column.FieldType.Kind() == reflect.Pointer
}
