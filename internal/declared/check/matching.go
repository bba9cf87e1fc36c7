package check

import (
	"errors"

	"github.com/jackc/pgx/v5/pgconn"
	"gorm.io/gorm"

	"github.com/rundesk/rundesk/internal/declared/catalog"
	"github.com/rundesk/rundesk/internal/store/records"
)

// checkMatching checks what only the database can tell of a resource's Search and Filters.
func (c *checker) checkMatching(p *catalog.Portal, r *catalog.Resource) error {
	for _, entry := range r.Search {
		trace, _ := p.Trace(r, entry)
		table := trace.Owner.Table
		info, err := table.Info(c.db)
		if err != nil {
			return err
		}
		if info.Kind != "" && info.Column(trace.Column) == nil && table.Field(trace.Column) == nil && !trace.Owner.IsDerived(trace.Column) {
			c.add(fails, r.Name, "Search names the unknown column %q, which neither %s nor the table %s has.", entry, trace.Owner.Model, table.Name())
		}
	}
	for _, f := range r.Filters {
		if err := c.checkFilter(p, r, f); err != nil {
			return err
		}
	}
	return nil
}

// checkFilter checks a filter that leaves something to the type of its column.
func (c *checker) checkFilter(p *catalog.Portal, r *catalog.Resource, f *catalog.Filter) error {
	if !f.IsBare() && !f.WantsRange {
		return nil
	}
	trace, _ := p.Trace(r, f.Column)
	of, known, err := typeAt(c.db, trace)
	switch {
	case !known || f.OnColumn(trace.Owner.Table, trace.Column, of).Fits():
	case f.WantsRange:
		c.add(fails, r.Name, "The filter %q is a Range, but its column is of type %s, which is not a time or a number.", f.Name, of.BaseType)
	default:
		c.add(fails, r.Name, "The filter %q has no Choices, and its column is of type %s, which is not a boolean or an enum.", f.Name, of.BaseType)
	}
	return err
}

// typeAt returns the type of a stored or computed column. known is false if it is missing or faulty, which is a finding of its own.
func typeAt(db *gorm.DB, trace catalog.Trace) (of records.Type, known bool, err error) {
	set := trace.Owner.Table.All(db)
	var operand records.Operand
	if sql := trace.Owner.SQLOf(trace.Column); sql != "" {
		operand, err = set.Computed(sql)
	} else {
		operand, err = set.Stored(trace.Column)
	}
	if _, refused := errors.AsType[*pgconn.PgError](err); refused {
		return of, false, nil
	}
	return operand.Type, err == nil && operand.BaseType != "", err
}
