package script

import (
	"maps"
	"net/url"
	"slices"
	"strings"

	"github.com/rundesk/rundesk/internal/declared/catalog"
	"github.com/rundesk/rundesk/internal/declared/matching"
	"github.com/rundesk/rundesk/internal/service"
	"github.com/rundesk/rundesk/internal/text/storable"
)

// RecordQuery asks for a page of a resource's records.
type RecordQuery struct {
	Resource string            `json:"resource"`
	Q        string            `json:"q,omitempty" doc:"What the search box of the list takes: words in any order, or a key. A call selects the same records by targets.words."`
	Filter   map[string]Values `json:"filter,omitempty" doc:"By the names of the resource's filters, as in a call's targets.filter."`
	Sort     string            `json:"sort,omitempty" doc:"A column that can be sorted, after - for descending."`
	Columns  []string          `json:"columns,omitempty" doc:"Only these. The default is those that the list shows."`
	Parent   string            `json:"parent,omitempty" doc:"Only one parent's records: customers/7."`
	Portal   string            `json:"portal,omitempty" doc:"The default is the first that has the resource."`
	After    string            `json:"after,omitempty" doc:"The next of the page before."`
}

// Records is a page of records.
type Records struct {
	Records    []Record `json:"records"`
	Next       string   `json:"next,omitempty" doc:"Pass as after, with the same other parameters, for the next page."`
	Total      int64    `json:"total" doc:"How many records match."`
	TotalExact bool     `json:"total_exact" doc:"If false, counting stopped at total, and there are more."`
}

// RecordParameters are those of a list of records, besides its filters.
var RecordParameters = []string{"q", "sort", "columns", "parent", "portal", "limit", "after"}

// filterPrefix may stand before the name of any filter, and must if that is one of the RecordParameters.
const filterPrefix = "filter."

// ReadRecordQuery reads the parameters of a list of records. It takes any that it does not know for a filter, which Records checks.
func ReadRecordQuery(resource string, query Query) (asked RecordQuery, limit int, err error) {
	own, filters := Query{}, map[string][]string{}
	for name, values := range query {
		if !slices.Contains(RecordParameters, name) {
			name = strings.TrimPrefix(name, filterPrefix)
			filters[name] = append(filters[name], values...)
			continue
		}
		if len(values) > 1 {
			return asked, 0, badRequest("The parameter %s takes one value.", name)
		}
		own[name] = values
	}
	one := url.Values(own).Get
	if _, given := own["parent"]; given && one("parent") == "" {
		return asked, 0, errParent // It would widen the list.
	}
	asked = RecordQuery{
		Resource: resource, Q: one("q"), Filter: Filter(filters), Sort: one("sort"), Parent: one("parent"), Portal: one("portal"), After: one("after"),
	}
	if one("columns") != "" {
		asked.Columns = strings.Split(one("columns"), ",")
	}
	limit, err = own.limit(RecordParameters...)
	return asked, limit, err
}

var errParent = badRequest("parent must be a resource and the id of one of its records, such as customers/7.")

// Records lists the records that the caller's pages would.
func (c Client) Records(asked RecordQuery, limit int) (Records, error) {
	view, err := c.openList(asked)
	if err != nil {
		return Records{}, err
	}
	columns, err := chooseColumns(view, asked.Columns)
	if err != nil {
		return Records{}, err
	}
	match, err := readMatch(view, asked)
	if err != nil {
		return Records{}, err
	}
	request := service.PageRequest{After: asked.After, Size: limit, NoRestart: true}
	if request.Sort, request.Descending, err = readSort(view, asked.Sort); err != nil {
		return Records{}, err
	}
	page, err := c.Caller.Records(view).List(match, request)
	if err != nil {
		return Records{}, err
	}
	records, err := c.describeRecords(view, columns, page.Items)
	return Records{Records: records, Next: page.Next, Total: page.Count, TotalExact: page.Exact}, err
}

// Record returns one record, with every column that its page would show the caller. portal may be "".
func (c Client) Record(portal, resource, key string) (Record, error) {
	view, err := c.Caller.OpenIn(portal, resource)
	if err != nil {
		return nil, err
	}
	if !view.Resource.Table.HasKey() {
		return nil, badRequest("The records of %s have no key, so they can only be listed.", resource)
	}
	found, err := c.Caller.Records(view).Get(key)
	if err != nil {
		return nil, err
	}
	records, err := c.describeRecords(view, view.Columns(), []any{found})
	if err != nil {
		return nil, err
	}
	return records[0], nil
}

// Portal returns the one parameter that a query for a single record can have.
func (q Query) Portal() (string, error) {
	for name, values := range q {
		if name != "portal" || len(values) > 1 {
			return "", badRequest("The parameter %q cannot be given here. This takes one portal, and nothing else.", storable.Clean(name, 60))
		}
	}
	return url.Values(q).Get("portal"), nil
}

func (c Client) openList(asked RecordQuery) (*catalog.View, error) {
	view, err := c.Caller.OpenIn(asked.Portal, asked.Resource)
	if err != nil || asked.Parent == "" {
		return view, err
	}
	parent, key, hasKey := strings.Cut(asked.Parent, "/")
	if !hasKey {
		return nil, errParent
	}
	if parents := parentsOf(view); !slices.Contains(parents, parent) {
		return nil, badRequest("%s are not listed under %q. Their parents are: %s.", asked.Resource, storable.Clean(parent, 60), listOf(parents))
	}
	return c.Caller.Records(view).Under(parent, key)
}

// chooseColumns returns the columns with some names or, with none, those of the list's page.
func chooseColumns(view *catalog.View, names []string) ([]*catalog.Column, error) {
	visible := view.Columns()
	if len(names) == 0 {
		return slices.DeleteFunc(visible, func(column *catalog.Column) bool { return column.DetailOnly }), nil
	}
	// A link over several columns has commas in its name, at which a parameter is split.
	known := []string{idField}
	for _, column := range visible {
		known = append(append(known, column.Name), view.Resource.PartsOf(column.Name)...)
	}
	for _, name := range names {
		if !slices.Contains(known, name) {
			return nil, badRequest("There is no column %q. The columns are: %s.", storable.Clean(name, 60), listOf(known))
		}
	}
	isNamed := func(name string) bool { return slices.Contains(names, name) }
	return slices.DeleteFunc(visible, func(column *catalog.Column) bool {
		return !isNamed(column.Name) && !slices.ContainsFunc(view.Resource.PartsOf(column.Name), isNamed)
	}), nil
}

// readMatch refuses a filter that the caller lacks, in the same words whether or not it is declared.
func readMatch(view *catalog.View, asked RecordQuery) (matching.Match, error) {
	match := matching.Match{Words: strings.TrimSpace(asked.Q), Filters: map[string][]string{}}
	var known []string
	for _, filter := range view.Filters() {
		known = append(known, filter.Parameters()...)
	}
	for _, name := range slices.Sorted(maps.Keys(asked.Filter)) {
		if !slices.Contains(known, name) && name != service.FailedFilter {
			return match, badRequest("There is no filter or parameter %q. The filters of %s are: %s.", storable.Clean(name, 60), asked.Resource, listOf(known))
		}
		match.Filters[name] = texts(asked.Filter[name])
	}
	return match, nil
}

// readSort takes the orders that the list's page offers.
func readSort(view *catalog.View, order string) (column string, descending bool, err error) {
	if order == "" {
		order = view.Order()
	}
	sortable := []string{strings.TrimPrefix(view.Order(), "-")}
	for _, column := range view.Columns() {
		if column.Sort {
			sortable = append(sortable, column.Name)
		}
	}
	column, descending = strings.CutPrefix(order, "-")
	if !slices.Contains(sortable, column) {
		return "", false, badRequest("This list cannot be sorted by %q. It can by: %s.", storable.Clean(order, 60), listOf(sortable))
	}
	return column, descending, nil
}

// listOf writes some names for a refusal.
func listOf(names []string) string {
	if len(names) == 0 {
		return "none"
	}
	return strings.Join(slices.Compact(slices.Sorted(slices.Values(names))), ", ")
}
