package catalog

import (
	"net/url"
	"reflect"
	"strings"

	"github.com/rundesk/rundesk/internal/store/records"
)

// Resource is a model as one portal offers it. interactions.Resource documents the fields that it shares.
type Resource struct {
	Name       string
	Label      string
	Noun       string
	Nouns      string
	Icon       string
	Model      reflect.Type
	Policy     Policy
	Keyless    bool
	TitleOf    func(record any) string
	SubtitleOf func(record any) string
	Columns    []*Column
	Search     []string
	Filters    []*Filter
	Order      string
	Parents    []*Parent
	Actions    []*Action

	// Table is set by package compile, from Model.
	Table *records.Table

	// TranslatedNouns is what Noun is in the other languages.
	TranslatedNouns []string
}

// Parent says that a resource is also listed under the records of another: Column holds the key of a record of
// Resource, or else the records of the resource Through join the two.
type Parent struct {
	Resource string
	Column   string
	Through  string
}

// Via returns the association's name as a run stores it, such as "customers:customer_id".
func (p *Parent) Via() string {
	if p.Through != "" {
		return p.Resource + ":through " + p.Through
	}
	return p.Resource + ":" + p.Column
}

// Columns lists the columns that hold the parent's key. There are none in a many-to-many relation.
func (p *Parent) Columns() []string { return columnList(p.Column) }

// Action returns the action with that name and placement, or nil. r may be nil.
func (r *Resource) Action(name string, placement Placement) *Action {
	if r == nil {
		return nil
	}
	return find(r.Actions, func(a *Action) bool { return a.Name == name && a.Placement == placement })
}

// Parent returns the association with the named resource, or nil.
func (r *Resource) Parent(resource string) *Parent {
	return find(r.Parents, func(p *Parent) bool { return p.Resource == resource })
}

// KeySegment writes a key as a path segment. A tilde guards the keys that
// browsers or the routes would read as something else.
func KeySegment(key string) string {
	if key == "" || key == "." || key == ".." || key == "actions" || strings.HasPrefix(key, "~") {
		key = "~" + key
	}
	return url.PathEscape(key)
}
