package export

import (
	"maps"
	"slices"
	"strings"

	"gorm.io/gorm"

	"github.com/rundesk/rundesk/internal/declared/catalog"
	"github.com/rundesk/rundesk/internal/declared/cells"
	"github.com/rundesk/rundesk/internal/input/forms"
)

// The ways to write a column that refers to another resource.
const (
	ByKey   = "key"
	ByTitle = "title"
	// ByCode gives the code that one of the resource's imports declares, and else the title.
	ByCode = "code"
)

// Bind takes the choice of references off the form of a resource that has none, and lets it name every column.
func Bind(_ *catalog.Portal, resource *catalog.Resource, action *catalog.Action) []string {
	if !slices.ContainsFunc(resource.Columns, isReference) {
		action.Form = action.Form.Only(func(field *forms.Field) bool { return field.Name != "references" })
	}
	columns := action.Form.Field("columns")
	columns.MaxItems = max(columns.MaxItems, len(resource.Columns))
	return nil
}

// isReference leaves out a column with Text, which may be there to mask it.
func isReference(column *catalog.Column) bool { return column.Link != "" && column.Text == nil }

// HasCodes reports whether one of a resource's imports declares a code.
func HasCodes(resource *catalog.Resource) bool {
	return slices.ContainsFunc(imports(resource), func(action *catalog.Action) bool { return len(action.Work.ReferBy) > 0 })
}

// reference is how one column names the records that it refers to.
type reference struct {
	resource string
	// header is the name under which an import takes that: "supplier" for supplier_id.
	header string
	// code is a column of the other resource, or is empty for the title.
	code string
}

// referenceOf returns nil if a column is written as it is stored.
func referenceOf(resource *catalog.Resource, column *catalog.Column, way string) *reference {
	if !isReference(column) || way != ByTitle && way != ByCode {
		return nil
	}
	r := &reference{resource: column.Link, header: strings.TrimSuffix(column.Name, "_id")}
	for _, action := range imports(resource) {
		for name, binding := range action.Bindings {
			if binding.Picked == nil || resource.IsDerived(column.Name) || !slices.Equal(binding.Columns, resource.PartsOf(column.Name)) {
				continue
			}
			if r.header = name; way == ByCode {
				r.code = action.Work.ReferBy[name]
			}
		}
	}
	if resource.Column(r.header) != nil {
		r.header = column.Name
	}
	return r
}

// replaceKeys returns a column of count cells with titles or codes for its keys. A record that is out of the actor's reach leaves its cell empty.
func (r *reference) replaceKeys(db *gorm.DB, from *catalog.View, fill cells.Column, count int) (cells.Column, error) {
	keys := map[string]bool{}
	var held cells.Cell
	for i := range count {
		if fill(i, &held); held.Link != "" {
			keys[held.Key] = true
		}
	}
	named, err := r.name(db, from, slices.Collect(maps.Keys(keys)))
	return func(i int, cell *cells.Cell) {
		if fill(i, cell); cell.Link != "" {
			*cell = named[cell.Key]
		}
	}, err
}

// name returns the cell for each of the keys whose record the actor can reach.
func (r *reference) name(db *gorm.DB, from *catalog.View, keys []string) (map[string]cells.Cell, error) {
	view, refusal := from.OpenResource(r.resource)
	if refusal != nil || r.code != "" && !view.CanSee(r.code) {
		return nil, nil //nolint:nilerr // The actor can reach none.
	}
	keys, _ = view.Resource.Table.ParseKeys(keys)
	found, err := view.Records(db).Load(keys)
	named := make(map[string]cells.Cell, len(found))
	for key, record := range found {
		switch column := view.Resource.Column(r.code); {
		case r.code == "":
			named[key] = cells.Cell{Text: new(view.Title(record))}
		case column != nil && column.Text != nil:
			named[key] = cells.Cell{Text: new(view.TextOf(column, record))}
		default:
			named[key] = cells.Cell{Value: view.Resource.Value(record, r.code), Format: cells.Format{Date: view.Resource.Table.IsDate(r.code)}}
		}
	}
	return named, err
}
