package matching

import (
	"context"
	"reflect"
	"strings"
	"time"

	"github.com/shopspring/decimal"
	"gorm.io/gorm"
	"gorm.io/gorm/clause"

	"github.com/rundesk/rundesk/internal/declared/catalog"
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

// readBound reads one end of a range filter, as a condition and as a description.
func readBound(v *catalog.View, f *catalog.Filter, parameter, text string) (clause.Expr, message.Text, error) {
	given, shown, err := parseBound(f, text, v.Actor.Zone)
	if err != nil {
		return clause.Expr{}, message.Text{}, err
	}
	if strings.HasSuffix(parameter, catalog.ToSuffix) {
		return compareTo(v, f, "<=", given), message.New("up to %s", shown), nil
	}
	return compareTo(v, f, ">=", given), message.New("from %s", shown), nil
}

// parseBound reads a bound as a form's input would be read. shown is how a page writes it.
func parseBound(f *catalog.Filter, text string, zone *time.Location) (given bound, shown message.Text, err error) {
	name, label := string(f.Range), message.Label(f.Label)
	parsed, problems, err := boundForm.Parse(context.Background(), forms.Values{name: {text}}, forms.Env{Zone: zone})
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
func compareTo(v *catalog.View, f *catalog.Filter, operator string, given bound) clause.Expr {
	table := v.Resource.Table
	column, compare := table.Column(f.Name), "? "+operator+" "
	switch {
	// COALESCE rounds the bound to the column's own type. Otherwise a real of 0.1 is more than 0.1.
	case reflect.Zero(table.Field(f.Name).IndirectFieldType).CanFloat():
		return gorm.Expr(compare+"COALESCE(?::numeric, ?)", column, given.Decimal.String(), column)
	// An index on an integer serves no comparison with a numeric.
	case f.Range == forms.Decimal && given.Decimal.IsInteger() && given.Decimal.BigInt().IsInt64():
		return gorm.Expr(compare+"?::bigint", column, given.Decimal.IntPart())
	case f.Range == forms.Decimal:
		return gorm.Expr(compare+"?::numeric", column, given.Decimal.String())
	case table.IsDate(f.Name):
		return gorm.Expr(compare+"?::date", column, given.Date.Format(time.DateOnly))
	case operator == "<=":
		return gorm.Expr("? < ?", column, dayStart(given.Date.AddDate(0, 0, 1), v.Actor.Zone))
	}
	return gorm.Expr("? >= ?", column, dayStart(given.Date, v.Actor.Zone))
}

// dayStart returns the first instant of a day in a zone.
func dayStart(day time.Time, zone *time.Location) records.TimeArg {
	start := time.Date(day.Year(), day.Month(), day.Day(), 0, 0, 0, 0, zone)
	// Where a clock change skips midnight, Go may answer with the evening before.
	if start.Day() != day.Day() {
		_, start = start.ZoneBounds()
	}
	return records.TimeArg(start)
}
