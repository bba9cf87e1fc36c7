package scaffold

import (
	"slices"
	"strings"
)

// resource is a table as the program will declare it.
type resource struct {
	table *table
	names
	// fields has the key first, in its order.
	fields []*field
	// key is empty for a keyless resource.
	key []*field
	// documents names the tsvector columns, which are searched but have no field.
	documents []string
	// secrets names the columns that were left out as such.
	secrets []string
	links   []*link
	parents []parent
}

// field is a column that the model has.
type field struct {
	*column
	goName string
	goType string
	kind   kind
}

// field returns the one for a column, or nil.
func (r *resource) field(column string) *field {
	return find(r.fields, func(f *field) bool { return f.Name == column })
}

// fieldsFor returns the fields for some columns, or nil if the model lacks any.
func (r *resource) fieldsFor(columns []string) []*field {
	var fields []*field
	for _, name := range columns {
		f := r.field(name)
		if f == nil {
			return nil
		}
		fields = append(fields, f)
	}
	return fields
}

func (r *resource) inKey(f *field) bool { return slices.Contains(r.key, f) }

// newResource chooses a table's fields and key. It returns nil if no column can be shown.
func newResource(t *table, secrets map[*column]bool, found *report) *resource {
	r := &resource{table: t}
	for _, c := range t.Columns {
		place := t.String() + "." + c.Name
		switch {
		case secrets[c]:
			r.secrets = append(r.secrets, c.Name)
			found.add(skippedSecrets, place, "")
		case !canBeNamed(c.Name):
			found.add(skippedColumns, place, unusableName)
		case slices.Contains(binaryTypes, strings.TrimPrefix(c.Base, "_")): // An array's type begins with an underscore.
			found.add(skippedColumns, place, "a page cannot show "+c.Declared)
		case c.Base == "tsvector":
			r.documents = append(r.documents, c.Name)
		default:
			r.addField(c, found)
		}
	}
	if len(r.fields) == 0 {
		found.add(skippedTables, t.String(), "none of its columns can be shown")
		return nil
	}
	r.chooseKey(found)
	r.fields = append(slices.Clone(r.key), slices.DeleteFunc(r.fields, r.inKey)...)
	nameFields(r.fields)
	reportRenamedSecrets(t, found)
	return r
}

func (r *resource) addField(c *column, found *report) {
	held := typeOf(c)
	if held.kind == scalarKind && notFiniteSQL(c) != "" {
		found.add(toCheck, r.table.String()+"."+c.Name, "it is a string, since "+goTypes[c.Base].name+" cannot hold its NaN or infinity")
	}
	if !c.NotNull {
		held.name = "*" + held.name
	}
	r.fields = append(r.fields, &field{column: c, goType: held.name, kind: held.kind})
}

// chooseKey takes the primary key, or else the shortest unique index that can serve as one.
func (r *resource) chooseKey(found *report) {
	if r.table.isView() {
		found.add(keyless, r.table.String(), "a view has no key")
		return
	}
	reason := "it has no primary key, and no unique index on required columns"
	for _, index := range r.table.Indexes {
		if !index.Unique {
			continue
		}
		problem := r.whyNoKey(index.Columns)
		if problem == "" {
			r.key = r.fieldsFor(index.Columns)
			return
		}
		if index.Primary {
			reason = problem
		}
	}
	found.add(keyless, r.table.String(), reason)
}

// whyNoKey returns the reason that some unique columns cannot be the key, or "".
func (r *resource) whyNoKey(columns []string) string {
	for _, name := range columns {
		f := r.field(name)
		switch {
		case f == nil:
			return "its key has " + name + ", which is left out"
		case !f.NotNull:
			return name + " may be NULL"
		case !f.kind.canBeKey():
			return "its key has " + name + ", and Rundesk cannot use that " + f.Declared + " in a key"
		}
	}
	return ""
}
