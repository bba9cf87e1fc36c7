package matching

import (
	"slices"

	"gorm.io/gorm"
	"gorm.io/gorm/clause"

	"github.com/rundesk/rundesk/internal/declared/catalog"
	"github.com/rundesk/rundesk/internal/store/records"
)

// column is what a filter compares: a stored or computed column, or the several of a link, at the end of any joins.
type column struct {
	db *gorm.DB
	// hops lead from the listed records to those of owner.
	hops  []hop
	owner *catalog.View
	names []string
	parts []records.Operand
}

// hop is one step of a join: some columns of from refer to the records of to.
type hop struct {
	from, to *catalog.View
	columns  []string
}

// findColumn follows a name that the actor may see.
func findColumn(v *catalog.View, db *gorm.DB, name string) (column, error) {
	c := column{db: db, owner: v}
	for c.owner.Resource.IsJoined(name) {
		step, _ := c.owner.Follow(name)
		c.hops = append(c.hops, hop{c.owner, step.View, step.Columns})
		c.owner, name = step.View, step.Rest
	}
	c.names = c.owner.Resource.PartsOf(name)
	for _, name := range c.names {
		part, err := c.owner.Operand(db, name)
		if err != nil {
			return c, err
		}
		c.parts = append(c.parts, part)
	}
	return c, nil
}

// where turns a condition on the owner's records into one on those that are listed, through the policy at each step.
func (c column) where(condition clause.Expr) (clause.Expr, error) {
	for _, hop := range slices.Backward(c.hops) {
		var err error
		condition, err = hop.from.Resource.Table.All(c.db).RefersTo(hop.columns, hop.to.Records(c.db).Where(condition))
		if err != nil {
			return condition, err
		}
	}
	return condition, nil
}

// isSet is the condition that the column is not empty. A joined one is empty if the actor reaches no record at its end.
func (c column) isSet() (clause.Expr, error) {
	var empties []clause.Expr
	for _, part := range c.parts {
		empties = append(empties, part.IsEmpty())
	}
	return c.where(records.Not(records.AnyOf(empties)))
}

// holds is the condition that the column holds one of some keys of a table.
func (c column) holds(table *records.Table, keys []string) (clause.Expr, error) {
	if len(c.parts) == 1 {
		return c.where(c.parts[0].IsKeyOf(table, keys))
	}
	return c.where(table.HeldBy(c.owner.Resource.Table.Columns(c.names), keys))
}
