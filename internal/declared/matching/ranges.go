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
)

type bound struct {
	Date    time.Time `form:",date"`
	Decimal decimal.Decimal
}

// Fields of known types always compile. Each is named for its forms.Kind.
var boundForm, _ = forms.Compile(reflect.TypeFor[bound](), forms.Types{})

// A real holds no more, and PostgreSQL refuses to compare one with a number beyond it.
var smallestBound, largestBound = decimal.New(1, -37), decimal.New(1, 38)

// readBound reads one end of a range as a form's input would be read.
func readBound(v *catalog.View, f *catalog.Filter, parameter, text string) (condition clause.Expr, words string, err error) {
	name := string(f.Range)
	parsed, problems, err := boundForm.Parse(context.Background(), forms.Values{name: {text}}, forms.Env{Zone: v.Actor.Zone})
	switch {
	case err != nil:
		return condition, "", err
	case len(problems) > 0:
		return condition, "", fault.New(fault.BadRequest, "The filter “%s” %s.", f.Label, problems[name])
	case len(parsed.Shown) == 0:
		return condition, "", fault.New(fault.BadRequest, "The filter “%s” is empty.", f.Label)
	}
	built, err := boundForm.Build(parsed.Values, nil, nil)
	if err != nil {
		return condition, "", err
	}
	given, table := built.Interface().(bound), v.Resource.Table
	column, operator, words := table.Column(f.Name), "? >= ?", "from "+parsed.Shown[0].Text[0]
	last := strings.HasSuffix(parameter, catalog.To)
	if last {
		operator, words = "? <= ?", "up to "+parsed.Shown[0].Text[0]
	}
	switch size := given.Decimal.Abs(); {
	case size.GreaterThan(largestBound), !size.IsZero() && size.LessThan(smallestBound):
		return condition, "", fault.New(fault.BadRequest, "The filter “%s” must be 0, or from 1e-37 to 1e38 in size.", f.Label)
	// COALESCE rounds the bound to the column's own type. Otherwise a real of 0.1 is more than 0.1.
	case reflect.Zero(table.Field(f.Name).IndirectFieldType).CanFloat():
		return gorm.Expr(strings.TrimSuffix(operator, "?")+"COALESCE(?::numeric, ?)", column, given.Decimal.String(), column), words, nil
	// An index on an integer serves no comparison with a numeric.
	case f.Range == forms.Decimal && given.Decimal.IsInteger() && given.Decimal.BigInt().IsInt64():
		return gorm.Expr(operator+"::bigint", column, given.Decimal.IntPart()), words, nil
	case f.Range == forms.Decimal:
		return gorm.Expr(operator+"::numeric", column, given.Decimal.String()), words, nil
	case table.IsDate(f.Name):
		return gorm.Expr(operator+"::date", column, given.Date.Format(time.DateOnly)), words, nil
	case last:
		return gorm.Expr("? < ?", column, dayStart(given.Date.AddDate(0, 0, 1), v.Actor.Zone)), words, nil
	}
	return gorm.Expr(operator, column, dayStart(given.Date, v.Actor.Zone)), words, nil
}

func dayStart(day time.Time, zone *time.Location) records.Moment {
	start := time.Date(day.Year(), day.Month(), day.Day(), 0, 0, 0, 0, zone)
	// Where a clock change skips midnight, Go may answer with the evening before.
	if start.Day() != day.Day() {
		_, start = start.ZoneBounds()
	}
	return records.Moment(start)
}
