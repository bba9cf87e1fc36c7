package catalog

import (
	"slices"

	"gorm.io/gorm"

	"github.com/rundesk/rundesk/internal/input/forms"
	"github.com/rundesk/rundesk/internal/store/records"
)

// Filter narrows an index. interactions.Filter documents the fields that it shares.
type Filter struct {
	Name       string
	Label      string
	Choices    []forms.Choice
	Where      func(db *gorm.DB, value string) *gorm.DB
	WantsRange bool
	Pick       string
	Multiple   bool
	Empty      bool
	Allow      func(Actor) bool

	// Package compile sets one of these. Column is the Name, or the columns of the parent of that name. Through is that
	// parent if it has none, being many-to-many.
	Column  string
	Through *Parent

	// OnColumn sets these. Range is forms.Date or forms.Decimal, and YesNo says that the Choices are those of a boolean.
	Range forms.Kind
	YesNo bool
}

// Beside its name, a filter's parameters are its name with these after it.
const (
	FromSuffix  = ".from"
	ToSuffix    = ".to"
	EmptySuffix = ".empty"
)

// Parameters lists the names under which a filter's values are given.
func (f *Filter) Parameters() []string {
	names := []string{f.Name}
	if f.WantsRange {
		names = []string{f.Name + FromSuffix, f.Name + ToSuffix}
	}
	if f.Empty {
		names = append(names, f.Name+EmptySuffix)
	}
	return names
}

// IsBare reports whether the filter leaves its choices to the type of its column.
func (f *Filter) IsBare() bool { return len(f.Choices) == 0 && f.Pick == "" && !f.WantsRange }

// OnColumn returns the filter with what the type of its column decides. The column is a stored or computed one of table.
func (f *Filter) OnColumn(table *records.Table, column string, of records.Type) *Filter {
	typed := *f
	field := table.Field(column)
	switch {
	case f.WantsRange:
		typed.Range = RangeKind(table, column, of)
	case !f.IsBare():
	case of.Category == records.Booleans, of.Category == "" && field != nil && field.GORMDataType == "bool":
		typed.Choices, typed.YesNo = []forms.Choice{{Value: "true", Label: "Yes"}, {Value: "false", Label: "No"}}, true
	default:
		for _, label := range of.Labels {
			if label != "" {
				typed.Choices = append(typed.Choices, forms.Choice{Value: label, Label: label})
			}
		}
	}
	return &typed
}

// Fits reports whether a result of OnColumn has anything to offer.
func (f *Filter) Fits() bool {
	if f.WantsRange {
		return f.Range != ""
	}
	return !f.IsBare() || f.Empty
}

// RangeKind returns the kind of input that bounds a range on a column, or "" if the column is not a time or a number. The
// model's field decides, and the type only where there is none.
func RangeKind(table *records.Table, column string, of records.Type) forms.Kind {
	field := table.Field(column)
	switch {
	case field == nil:
		return rangeKinds[of.BaseType]
	case field.GORMDataType == "time", table.IsDate(column):
		return forms.Date
	case table.IsNumber(column):
		return forms.Decimal
	}
	return ""
}

var rangeKinds = map[string]forms.Kind{
	"date": forms.Date, "timestamp without time zone": forms.Date, "timestamp with time zone": forms.Date,
	"smallint": forms.Decimal, "integer": forms.Decimal, "bigint": forms.Decimal,
	"numeric": forms.Decimal, "real": forms.Decimal, "double precision": forms.Decimal,
}

// Filters lists the filters that the actor has.
func (v *View) Filters() []*Filter {
	return slices.DeleteFunc(slices.Clone(v.Resource.Filters), func(f *Filter) bool { return !v.hasFilter(f) })
}

// Filter returns the actor's filter that takes a parameter, or nil.
func (v *View) Filter(parameter string) *Filter {
	return find(v.Resource.Filters, func(f *Filter) bool { return slices.Contains(f.Parameters(), parameter) && v.hasFilter(f) })
}

func (v *View) hasFilter(f *Filter) bool {
	switch {
	case f.Allow != nil && !Allows(f.Allow, v.Actor), f.Pick != "" && !v.canOpen(f.Pick):
		return false
	case f.Through == nil:
		return v.CanSee(f.Column)
	}
	join, refusal := v.OpenResource(f.Through.Through)
	if refusal != nil {
		return false
	}
	toParent, toRecord := join.Resource.JoinSides(f.Through.Resource, v.Resource.Name)
	return !join.hidesAny(slices.Concat(toParent.Columns(), toRecord.Columns))
}

func (v *View) canOpen(resource string) bool {
	_, refusal := v.OpenResource(resource)
	return refusal == nil
}
