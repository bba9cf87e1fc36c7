package catalog

import (
	"slices"
	"strings"

	"gorm.io/gorm"

	"github.com/rundesk/rundesk/internal/store/records"
	"github.com/rundesk/rundesk/internal/text/fault"
	"github.com/rundesk/rundesk/internal/text/message"
	"github.com/rundesk/rundesk/internal/text/storable"
)

// This file says which of a resource's columns one actor may see, and reads them in SQL.

// HiddenColumns lists the columns that a rule keeps from the actor. One that is declared twice is hidden if either refuses.
func (v *View) HiddenColumns() []string {
	return v.Resource.columnsWhere(func(c *Column) bool { return c.Allow != nil && !Allows(c.Allow, v.Actor) })
}

func (v *View) hidesAny(columns []string) bool {
	return slices.ContainsFunc(v.HiddenColumns(), func(hidden string) bool { return slices.Contains(columns, hidden) })
}

// CanSee reports whether the actor may see a column, which need not be a declared one. A joined
// one takes every step on its way, and the column at its end.
func (v *View) CanSee(name string) bool {
	if v.hidesAny(v.Resource.PartsOf(name)) {
		return false
	}
	if !v.Resource.IsJoined(name) {
		return true
	}
	step, permitted := v.Follow(name)
	return permitted && step.View.CanSee(step.Rest)
}

// Columns lists the declared columns that the actor may see.
func (v *View) Columns() []*Column {
	return slices.DeleteFunc(slices.Clone(v.Resource.Columns), func(c *Column) bool { return !v.CanSee(c.Name) })
}

// Redact returns a record with zero in the fields that the actor may not see. The record itself is left as it is.
func (v *View) Redact(record any) any { return v.Resource.Table.Blank(record, v.HiddenColumns()) }

// TextOf calls a column's Text function on a record, as the actor may see it.
func (v *View) TextOf(column *Column, record any) string {
	if len(v.HiddenColumns()) == 0 {
		return column.Text(record)
	}
	// It may follow a pointer that is nil only because it is hidden.
	return textOf(column.Text, v.Redact(record))
}

// Operand returns a stored, computed or joined column as SQL, for a query of the view's records.
func (v *View) Operand(db *gorm.DB, name string) (records.Operand, error) {
	if !v.CanSee(name) {
		return records.Operand{}, fault.New(fault.BadRequest, "%s have no column named %q.", message.Label(v.Resource.Label), storable.Clean(name, 50))
	}
	set := v.Records(db)
	if declared := v.Resource.Column(name); declared != nil && declared.SQL != "" {
		return set.Computed(declared.SQL)
	}
	if !v.Resource.IsJoined(name) {
		return set.Stored(name)
	}
	step, _ := v.Follow(name)
	value, err := step.View.Operand(db, step.Rest)
	if err != nil {
		return records.Operand{}, err
	}
	return set.Joined(step.Columns, step.View.Records(db), value)
}

// Order returns the column that a list is first sorted by, after "-" for descending.
func (v *View) Order() string {
	if v.CanSee(strings.TrimPrefix(v.Resource.Order, "-")) {
		return v.Resource.Order
	}
	return v.Resource.Table.DefaultOrder()
}

// Page reads a page of a set of the view's records, sorted by any column that the actor may see.
func (v *View) Page(db *gorm.DB, set records.Query, request records.PageRequest) (records.Page, error) {
	request, err := v.ResolveSort(db, request)
	if err != nil {
		return records.Page{}, err
	}
	return set.Page(request)
}

// ResolveSort fills in what a request needs in order to sort by any column that the actor may see, and by no other.
func (v *View) ResolveSort(db *gorm.DB, request records.PageRequest) (records.PageRequest, error) {
	if v.Resource.IsDerived(request.Sort) || !v.CanSee(request.Sort) {
		by, err := v.Operand(db, request.Sort)
		if err != nil {
			return request, err
		}
		request.Derived = &by
	}
	request.Hidden = v.HiddenColumns()
	return request, nil
}
