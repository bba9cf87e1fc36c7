package catalog

import (
	"slices"

	"gorm.io/gorm"

	"github.com/rundesk/rundesk/internal/input/forms"
)

// Filter is a choice or a range that narrows an index.
type Filter struct {
	Name    string
	Label   string
	Choices []forms.Choice
	Where   func(db *gorm.DB, value string) *gorm.DB
	// WantsRange is what was declared. For such a filter, package compile sets Range to forms.Date or forms.Decimal.
	WantsRange bool
	Range      forms.Kind
	Pick       string
	Multiple   bool
	Empty      bool
	Allow      func(Actor) bool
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

// Filter returns the filter that takes a parameter, or nil.
func (r *Resource) Filter(parameter string) *Filter {
	return find(r.Filters, func(f *Filter) bool { return slices.Contains(f.Parameters(), parameter) })
}
