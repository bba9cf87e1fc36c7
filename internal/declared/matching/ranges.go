package matching

import (
	"context"
	"reflect"
	"time"

	"github.com/shopspring/decimal"
	"gorm.io/gorm"
	"gorm.io/gorm/clause"

	"github.com/rundesk/rundesk/internal/input/days"
	"github.com/rundesk/rundesk/internal/input/forms"
	"github.com/rundesk/rundesk/internal/store/records"
	"github.com/rundesk/rundesk/internal/text/fault"
	"github.com/rundesk/rundesk/internal/text/message"
)

// bound is one end of a range: a date or a decimal, by the filter's kind.
type bound struct {
	Date    time.Time `form:",date"`
	Decimal decimal.Decimal
}

// boundForm parses a bound. Each of its fields is named for its forms.Kind. Fields of known types always compile.
var boundForm, _ = forms.Compile(reflect.TypeFor[bound](), forms.Types{})

// The sizes that a bound may have. A real holds no more, and PostgreSQL refuses to compare one with a number beyond it.
var smallestBound, largestBound = decimal.New(1, -37), decimal.New(1, 38)

// readRange reads the ends of a range, each of which is one text or none.
func (f filter) readRange(from, to []string) (wanted criterion, err error) {
	if !f.Fits() {
		return wanted, fault.New(fault.BadRequest, "The filter “%s” is not on a time or a number.", f.label())
	}
	var conditions []clause.Expr
	var descriptions []message.Text
	for _, end := range []struct {
		texts    []string
		operator string
	}{{from, ">="}, {to, "<="}} {
		if len(end.texts) == 0 {
			continue
		}
		given, shown, err := f.parseBound(end.texts[0])
		if err != nil {
			return wanted, err
		}
		conditions = append(conditions, f.compareTo(end.operator, given))
		description := message.New("%s from %s", f.label(), shown)
		if end.operator == "<=" {
			description = message.New("%s up to %s", f.label(), shown)
		}
		descriptions = append(descriptions, description)
	}
	if len(conditions) == 0 {
		return wanted, nil
	}
	within, err := f.column.where(records.AllOf(conditions))
	return criterion{conditions: []clause.Expr{within}, description: message.Join(", ", descriptions...)}, err
}

// parseBound reads a bound as a form's input would be read. shown is how a page writes it.
func (f filter) parseBound(text string) (given bound, shown message.Text, err error) {
	name, label := string(f.Range), message.Label(f.Label)
	typed, problem := f.typedIn.Read(boundForm.Field(name), []string{text})
	if !problem.IsZero() {
		return given, shown, fault.New(fault.BadRequest, "The filter “%s” %s.", label, problem)
	}
	parsed, problems, err := boundForm.Parse(context.Background(), forms.Values{name: typed}, forms.Env{Zone: f.view.Actor.Zone})
	switch {
	case err != nil:
		return given, shown, err
	case len(problems) > 0:
		return given, shown, fault.New(fault.BadRequest, "The filter “%s” %s.", label, problems[name])
	case len(parsed.Shown) == 0:
		return given, shown, fault.New(fault.BadRequest, "The filter “%s” is empty.", label)
	}
	built, err := boundForm.Build(parsed.Values, nil, nil)
	if err != nil {
		return given, shown, err
	}
	given = built.Interface().(bound)
	if size := given.Decimal.Abs(); size.GreaterThan(largestBound) || !size.IsZero() && size.LessThan(smallestBound) {
		return given, shown, fault.New(fault.BadRequest, "The filter “%s” must be 0, or from 1e-37 to 1e38 in size.", label)
	}
	return given, parsed.Shown[0].Values()[0], nil
}

// compareTo is the condition that a filter's column is >= or <= a bound. A day includes all its hours, in the actor's zone.
func (f filter) compareTo(operator string, given bound) clause.Expr {
	column, compare, zone := f.column.parts[0].SQL, "? "+operator+" ", f.view.Actor.Zone
	switch {
	// COALESCE rounds the bound to the column's own type. Otherwise a real of 0.1 is more than 0.1.
	case f.column.isFloat():
		return gorm.Expr(compare+"COALESCE(?::numeric, ?)", column, given.Decimal.String(), column)
	// An index on an integer serves no comparison with a numeric.
	case f.Range == forms.Decimal && given.Decimal.IsInteger() && given.Decimal.BigInt().IsInt64():
		return gorm.Expr(compare+"?::bigint", column, given.Decimal.IntPart())
	case f.Range == forms.Decimal:
		return gorm.Expr(compare+"?::numeric", column, given.Decimal.String())
	case f.column.isDate():
		return gorm.Expr(compare+"?::date", column, given.Date.Format(time.DateOnly))
	case operator == "<=":
		return gorm.Expr("? < ?", column, records.TimeArg(days.End(given.Date, zone)))
	}
	return gorm.Expr("? >= ?", column, records.TimeArg(days.Start(given.Date, zone)))
}

func (c column) isFloat() bool {
	if field := c.owner.Resource.Table.Field(c.names[0]); field != nil {
		return reflect.Zero(field.IndirectFieldType).CanFloat()
	}
	return c.parts[0].BaseType == "real" || c.parts[0].BaseType == "double precision"
}

func (c column) isDate() bool {
	if table := c.owner.Resource.Table; table.Field(c.names[0]) != nil {
		return table.IsDate(c.names[0])
	}
	return c.parts[0].BaseType == "date"
}
