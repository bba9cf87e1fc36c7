package service

import (
	"slices"

	"github.com/rundesk/rundesk/internal/declared/catalog"
	"github.com/rundesk/rundesk/internal/declared/cells"
	"github.com/rundesk/rundesk/internal/declared/matching"
)

// Open opens a resource of the portal that the caller has entered.
func (c *Caller) Open(resource string) (*catalog.View, error) {
	return c.portal.View(c.Actor, resource)
}

// OpenUnder is Open for the records of one parent, which the caller must be able to see.
func (c *Caller) OpenUnder(resource, parent, parentKey string) (*catalog.View, error) {
	view, err := c.Open(resource)
	if err != nil {
		return nil, err
	}
	return view.UnderParent(c.db, parent, parentKey)
}

// Records is the records of one resource that a caller can reach. A record is a pointer to the resource's model.
type Records struct {
	caller *Caller
	view   *catalog.View
}

// Records returns the records of a view, through its scope.
func (c *Caller) Records(view *catalog.View) Records { return Records{c, view} }

// RecordPage is a page of records, with how many match in all.
type RecordPage struct {
	Page[any]
	// Count stops at a bound, and Exact is then false.
	Count int64
	Exact bool
	// Preceding is how many come before the page, or 0 if that is not known.
	Preceding int
}

// List returns a page of the records that match a search and filters.
func (rs Records) List(match matching.Match, request PageRequest) (RecordPage, error) {
	match, err := rs.resolveFailed(match)
	if err != nil {
		return RecordPage{}, err
	}
	found, err := matching.List(rs.view, rs.caller.db, match, request)
	return RecordPage{Page[any]{found.Records, found.Next, found.Previous}, found.Count, found.Exact, found.Preceding}, err
}

// Filters lists the filters that the caller has, with the choices and the kinds of range that the database decides.
func (rs Records) Filters() ([]*catalog.Filter, error) {
	return matching.Filters(rs.view, rs.caller.db)
}

// Get returns one record. One out of scope reads the same as one that does not exist.
func (rs Records) Get(key string) (any, error) { return rs.view.Find(rs.caller.db, key) }

// Load returns the records with some keys, by key, in one query. It skips text that cannot be a key.
func (rs Records) Load(keys []string) (map[string]any, error) {
	set := rs.view.Records(rs.caller.db)
	keys, _ = set.Table.ParseKeys(keys)
	return set.Load(keys)
}

// Suggest returns the first records that a picker offers for a search.
func (rs Records) Suggest(search string, limit int) ([]any, error) {
	return matching.Suggest(rs.view, rs.caller.db, search, limit)
}

// RecordRef names a record that the caller can open.
type RecordRef struct {
	View       *catalog.View
	Key, Title string
}

// Refs names the records that some references lead to, by reference, in one query.
func (rs Records) Refs(references []string) (map[string]*RecordRef, error) {
	found, err := rs.Load(references)
	refs := map[string]*RecordRef{}
	for _, reference := range references {
		// A reference may be spelt another way than its key, as a char(n) is padded.
		key, valid := rs.view.Resource.Table.ParseKey(reference)
		if record := found[key]; valid && record != nil {
			refs[reference] = &RecordRef{View: rs.view, Key: key, Title: rs.view.Title(record)}
		}
	}
	return refs, err
}

// Cell is one column of a record.
type Cell struct {
	cells.Cell
	// Ref is the record that it links to. It is nil if there is none that the caller can open.
	Ref *RecordRef
}

// Cells reads some of the view's Columns for each of some records. It takes a query for each column that is not stored or
// that links, however many records there are.
func (rs Records) Cells(columns []*catalog.Column, records []any) ([][]Cell, error) {
	read, err := cells.Read(rs.caller.db, rs.view, columns, records)
	if err != nil {
		return nil, err
	}
	return rs.caller.withRefs(read, rs.view.OpenResource)
}

// withRefs adds to cells the records that they link to, in the resources that open gives.
func (c *Caller) withRefs(read [][]cells.Cell, open func(resource string) (*catalog.View, error)) (_ [][]Cell, err error) {
	references := map[string][]string{}
	for _, cell := range slices.Concat(read...) {
		references[cell.Link] = append(references[cell.Link], cell.Key)
	}
	refs := map[string]map[string]*RecordRef{}
	for resource, keys := range references {
		// A link that the caller may not follow is no error.
		if other, refusal := open(resource); refusal == nil {
			if refs[resource], err = c.Records(other).Refs(keys); err != nil {
				return nil, err
			}
		}
	}
	rows := make([][]Cell, len(read))
	for i, row := range read {
		for _, cell := range row {
			rows[i] = append(rows[i], Cell{cell, refs[cell.Link][cell.Key]})
		}
	}
	return rows, nil
}

// Resources opens each resource that the caller can read, once for each name, as OpenIn would find it.
func (c *Caller) Resources() []*catalog.View {
	var views []*catalog.View
	seen := map[string]bool{}
	for _, portal := range c.portals() {
		for _, resource := range portal.Resources {
			view, refusal := portal.View(c.Actor, resource.Name)
			if refusal == nil && !seen[resource.Name] && c.checkMayOpen(resource) == nil {
				seen[resource.Name] = true
				views = append(views, view)
			}
		}
	}
	return views
}

// Under narrows the records to those of one parent, which the caller must be able to see.
func (rs Records) Under(parent, parentKey string) (*catalog.View, error) {
	return rs.view.UnderParent(rs.caller.db, parent, parentKey)
}
