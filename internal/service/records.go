package service

import (
	"github.com/rundesk/rundesk/internal/declared/catalog"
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
}

// List returns a page of the records that match a search and filters.
func (rs Records) List(match matching.Match, request PageRequest) (RecordPage, error) {
	set, err := matching.Records(rs.view, rs.caller.db, match)
	if err != nil {
		return RecordPage{}, err
	}
	found, err := rs.view.Page(rs.caller.db, set, request)
	if err != nil {
		return RecordPage{}, err
	}
	page := RecordPage{Page[any]{found.Records, found.Next, found.Previous}, int64(len(found.Records)), true}
	if found.Next != "" || found.Previous != "" {
		page.Count, page.Exact, err = set.BoundedCount()
	}
	return page, err
}

// Get returns one record. One out of scope reads the same as one that does not exist.
func (rs Records) Get(key string) (any, error) { return rs.view.Find(rs.caller.db, key) }

// Load returns the records with some keys, by key, in one query. It skips text that cannot be a key.
func (rs Records) Load(keys []string) (map[string]any, error) {
	keys, _ = rs.view.Resource.Table.ParseKeys(keys)
	return rs.view.Records(rs.caller.db).Load(keys)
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
			refs[reference] = &RecordRef{View: rs.view, Key: key, Title: rs.view.Resource.Title(record)}
		}
	}
	return refs, err
}

// Linked returns, for each of some records, the record that a column of it refers to. An entry is
// nil if the column is no link, or leads to no record that the caller can open.
func (rs Records) Linked(column *catalog.Column, records []any) ([]*RecordRef, error) {
	linked := make([]*RecordRef, len(records))
	other, refusal := rs.view.OpenResource(column.Link)
	if refusal != nil {
		return linked, nil //nolint:nilerr // A link that the caller may not follow is no error.
	}
	references := make([]string, len(records))
	for i, record := range records {
		references[i] = rs.view.Resource.Value(record, column.Name).Key()
	}
	refs, err := rs.caller.Records(other).Refs(references)
	for i, reference := range references {
		linked[i] = refs[reference]
	}
	return linked, err
}

// Children opens the resources that are listed under one of the records, for those that the caller may open.
func (rs Records) Children(record any) []*catalog.View {
	resource := rs.view.Resource
	var children []*catalog.View
	for _, child := range rs.view.Portal.Resources {
		view, refusal := rs.view.OpenResource(child.Name)
		if parent := child.Parent(resource.Name); refusal == nil && parent != nil {
			view.Parent = &catalog.ParentRecord{Parent: parent, Key: resource.Table.Key(record), Title: resource.Title(record)}
			children = append(children, view)
		}
	}
	return children
}
