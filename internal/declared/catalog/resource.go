package catalog

import (
	"net/url"
	"reflect"
	"slices"
	"strings"

	"gorm.io/gorm"

	"github.com/rundesk/rundesk/internal/input/forms"
	"github.com/rundesk/rundesk/internal/store/records"
	"github.com/rundesk/rundesk/internal/text/fault"
	"github.com/rundesk/rundesk/internal/text/message"
	"github.com/rundesk/rundesk/internal/text/storable"
	"github.com/rundesk/rundesk/internal/text/words"
)

// Resource is a model as one portal offers it. interactions.Resource documents the fields that it shares.
type Resource struct {
	Name    string
	Label   string
	Noun    string
	Nouns   string
	Icon    string
	Model   reflect.Type
	Policy  Policy
	TitleOf func(record any) string
	Columns []*Column
	Search  []string
	Filters []*Filter
	Order   string
	Parents []*Parent
	Actions []*Action

	// Table is set by package compile, from Model.
	Table *records.Table
}

// Column is a value shown of each record. interactions.Column documents its fields.
type Column struct {
	Name       string
	Label      string
	Sort       bool
	DetailOnly bool
	Link       string
	Tones      map[string]string
	Text       func(record any) string
}

// Filter is a choice or a range that narrows an index.
type Filter struct {
	Name    string
	Label   string
	Choices []forms.Choice
	Where   func(db *gorm.DB, value string) *gorm.DB
	// WantsRange is what was declared. For such a filter, package compile sets Range to forms.Date or forms.Decimal.
	WantsRange bool
	Range      forms.Kind
}

// Parent says that a resource is also listed under the records of another: Column holds the key of a record of Resource.
type Parent struct {
	Resource string
	Column   string
}

// Via returns the association's name as a run stores it, such as "customers:customer_id".
func (p *Parent) Via() string { return p.Resource + ":" + p.Column }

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

const maxTitle = 120

// TitleText names a record for staff, by the application's title or else by its key.
func (r *Resource) TitleText(record any) message.Text {
	var declared string
	if r.TitleOf != nil {
		// A title is not worth failing a page for: the key stands in.
		_ = fault.Catch(func() error {
			declared = r.TitleOf(record)
			return nil
		})
	}
	title := message.Literal(declared)
	if strings.TrimSpace(declared) == "" {
		title = KeyTitleText(r.Noun, r.Table.Key(record))
	}
	return title.Rewrite(func(text string) string { return storable.Clean(text, maxTitle) })
}

// Title is TitleText in English.
func (r *Resource) Title(record any) string { return r.TitleText(record).String() }

// KeyTitleText names a record of which only the key is known: Order 17.
func KeyTitleText(noun, key string) message.Text {
	return message.New("%s %s", message.Label(words.Capitalize(noun)), key)
}

// KeyTitle is KeyTitleText in English.
func KeyTitle(noun, key string) string { return KeyTitleText(noun, key).String() }

// KeySegment writes a key as a path segment. A tilde guards the keys that
// browsers or the routes would read as something else.
func KeySegment(key string) string {
	if key == "" || key == "." || key == ".." || key == "actions" || strings.HasPrefix(key, "~") {
		key = "~" + key
	}
	return url.PathEscape(key)
}

// A range filter has two query parameters: its name with each of these after it.
const (
	FromSuffix = ".from"
	ToSuffix   = ".to"
)

// Parameters lists the names under which a filter's values are given.
func (f *Filter) Parameters() []string {
	if f.Range != "" {
		return []string{f.Name + FromSuffix, f.Name + ToSuffix}
	}
	return []string{f.Name}
}

// LinkTo returns the column that refers to another resource, or nil.
func (r *Resource) LinkTo(resource string) *Column {
	return find(r.Columns, func(c *Column) bool { return c.Link == resource })
}

// Filter returns the filter that takes a parameter, or nil.
func (r *Resource) Filter(parameter string) *Filter {
	return find(r.Filters, func(f *Filter) bool { return slices.Contains(f.Parameters(), parameter) })
}
