package script

import (
	"github.com/rundesk/rundesk/internal/declared/catalog"
	"github.com/rundesk/rundesk/internal/input/forms"
)

// Resource is a kind of record that the caller can list.
type Resource struct {
	Name       string           `json:"name"`
	Label      string           `json:"label"`
	Key        []string         `json:"key" doc:"The columns that make a record's id. Empty if its records have none."`
	Columns    []ResourceColumn `json:"columns"`
	Filters    []ResourceFilter `json:"filters"`
	Searchable bool             `json:"searchable" doc:"Whether it takes q."`
	Sort       string           `json:"sort" doc:"The default order."`
	Parents    []string         `json:"parents,omitempty"`
}

// ResourceColumn is a column that the caller may see.
type ResourceColumn struct {
	Name       string `json:"name"`
	Label      string `json:"label"`
	Sortable   bool   `json:"sortable,omitempty"`
	DetailOnly bool   `json:"detail_only,omitempty" doc:"Lists leave it out unless columns names it."`
	Link       string `json:"link,omitempty" doc:"The resource whose id it holds."`
	Currency   string `json:"currency,omitempty" doc:"A code, or the column that holds one."`
}

// ResourceFilter is one parameter that narrows a list.
type ResourceFilter struct {
	Name     string     `json:"name"`
	Choices  []string   `json:"choices,omitempty"`
	Range    forms.Kind `json:"range,omitempty" doc:"Set for one end of a range, to the kind of its value."`
	Pick     string     `json:"pick,omitempty" doc:"The resource whose id it takes."`
	Multiple bool       `json:"multiple,omitempty" doc:"It can be given several values."`
}

// Resources is all that the caller can list.
type Resources struct {
	Resources []Resource `json:"resources"`
}

// Resources lists what the caller can read.
func (c Client) Resources() Resources {
	list := Resources{Resources: []Resource{}}
	for _, view := range c.Caller.Resources() {
		list.Resources = append(list.Resources, c.DescribeResource(view))
	}
	return list
}

// DescribeResource shapes a resource as the caller sees it.
func (c Client) DescribeResource(view *catalog.View) Resource {
	resource := view.Resource
	described := Resource{
		Name: resource.Name, Label: resource.Label, Key: append([]string{}, resource.Table.KeyNames()...), Columns: []ResourceColumn{},
		Filters: []ResourceFilter{}, Searchable: len(resource.Search) > 0, Sort: view.Order(), Parents: parentsOf(view),
	}
	for _, column := range view.Columns() {
		described.Columns = append(described.Columns, ResourceColumn{
			Name: column.Name, Label: column.Label, Sortable: column.Sort, DetailOnly: column.DetailOnly, Link: column.Link, Currency: column.Currency,
		})
	}
	filters, err := c.Caller.Records(view).Filters()
	if err != nil {
		c.Log.Warn("a resource is listed without its filters", "resource", resource.Name, "error", err)
	}
	for _, filter := range filters {
		for _, name := range filter.Parameters() {
			// A filter that only asks whether its column is empty takes no value under its own name.
			if parameter := describeParameter(filter, name); len(parameter.Choices) > 0 || parameter.Range != "" || parameter.Pick != "" {
				described.Filters = append(described.Filters, parameter)
			}
		}
	}
	return described
}

func describeParameter(filter *catalog.Filter, name string) ResourceFilter {
	if name == filter.Name+catalog.EmptySuffix {
		return ResourceFilter{Name: name, Choices: []string{"true", "false"}}
	}
	described := ResourceFilter{Name: name, Range: filter.Range, Pick: filter.Pick, Multiple: filter.Multiple}
	for _, choice := range filter.Choices {
		described.Choices = append(described.Choices, choice.Value)
	}
	return described
}

// parentsOf names the resources under whose records the caller can list the view's.
func parentsOf(view *catalog.View) (names []string) {
	for _, parent := range view.Resource.Parents {
		if _, refusal := view.OpenResource(parent.Resource); refusal == nil && view.CanNest(parent) {
			names = append(names, parent.Resource)
		}
	}
	return names
}
