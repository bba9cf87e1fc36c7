package importer

import (
	"fmt"
	"testing"
	"time"

	"github.com/shopspring/decimal"
	"pgregory.net/rapid"

	"github.com/rundesk/rundesk/internal/input/forms"
	"github.com/rundesk/rundesk/internal/input/notation"
	"github.com/rundesk/rundesk/internal/testkit/slowtest"
)

// oneFieldForms have a field v of each kind that package notation reads.
var oneFieldForms = map[forms.Kind]*forms.Form{
	forms.Integer: formOf[struct{ V int64 }](),
	forms.Decimal: formOf[struct{ V decimal.Decimal }](),
	forms.Time:    formOf[struct{ V time.Time }](),
	forms.Date: formOf[struct {
		V time.Time `form:"v,date"`
	}](),
}

// readBothWays gives text to a form, and to a sheet that has no other cell. A value is "" where text is refused.
func readBothWays(t *rapid.T, kind forms.Kind, text string) (inForm, inSheet string) {
	form := oneFieldForms[kind]
	parsed, _, err := form.Parse(t.Context(), forms.Values{"v": {text}}, forms.Env{})
	must(t, err)
	if parsed != nil {
		inForm = parsed.Values["v"][0]
	}
	file := fmt.Sprintf("v\n\"%s\"", text)
	const options = "encoding=utf-8&delimiter=tab&header_row=1"
	if report := inspect(t, form, file, options); report.Ready() && report.ProblemRows == 0 {
		inSheet = imported(t, form, file, options)[0]
	}
	return inForm, inSheet
}

func TestAFormAndASheetAgreeOnANumber(t *testing.T) {
	slowtest.Skip(t)
	rapid.Check(t, func(t *rapid.T) {
		for range 10 {
			digits := rapid.StringMatching(`[0-9]{1,4}([., '][0-9]{3}){0,2}([.,][0-9]{0,3})?(e-?[0-4])?`).Draw(t, "digits")
			text := fmt.Sprintf(rapid.SampledFrom([]string{"%s", "%s", "%s", "-%s", "+ %s", "(%s)", "%s-", "%s €"}).Draw(t, "affixes"), digits)
			kind := rapid.SampledFrom([]forms.Kind{forms.Integer, forms.Decimal}).Draw(t, "kind")
			inForm, inSheet := readBothWays(t, kind, text)

			number := notation.ParseNumber(text)
			var agree bool
			switch {
			case number.Currency != "" || number.Accounting: // only a sheet takes them
				agree = inForm == ""
			case number.Scientific && (number.Ambiguous() || len(numberReadings(number)) == 0):
				agree = true // only a form takes thousands marks before an exponent
			case number.Ambiguous(): // a sheet asks, and a form may take the decimal point
				withPoint, _ := number.Under(notation.DecimalPoint)
				agree = inSheet == "" && (inForm == "" || inForm == withPoint.Expand())
			case inForm == "" || inSheet == "":
				agree = inForm == inSheet
			default:
				agree = decimal.RequireFromString(inForm).Equal(decimal.RequireFromString(inSheet))
			}
			if !agree {
				t.Fatalf("%s %q is %q in a form and %q in a sheet", kind, text, inForm, inSheet)
			}
		}
	})
}

func TestAFormAndASheetAgreeOnADate(t *testing.T) {
	slowtest.Skip(t)
	days := []string{
		"2006-01-02", "2006/1/2", "02/01/2006", "1/2/2006", "2. 1. 2006", "2.1-2006", "02/01/06", "20060102", "2006-02-01",
		"2 Jan 2006", "2-Jan-06", "Monday, January 2, 2006", "2006年1月2日",
	}
	clocks := []string{"", "", "T15:04", " 15:04:05", ", 3:04 pm", " at 15:04 GMT", "T15:04:05+01:00", " 00:00", " 15:60"}
	rapid.Check(t, func(t *rapid.T) {
		for range 10 {
			instant := time.Unix(rapid.Int64Range(0, 40_000).Draw(t, "days")*86_461, 0).UTC()
			text := instant.Format(rapid.SampledFrom(days).Draw(t, "day") + rapid.SampledFrom(clocks).Draw(t, "clock"))
			kind := rapid.SampledFrom([]forms.Kind{forms.Date, forms.Time}).Draw(t, "kind")
			inForm, inSheet := readBothWays(t, kind, text)

			date := notation.ParseDate(text)
			agree := inForm == inSheet
			switch {
			case date.ShortYear, kind == forms.Date && notation.IsMidnight(date.Clock): // only a sheet takes them
				agree = inForm == ""
			case date.MixedSeparators: // only a form takes them
				agree = inSheet == ""
			}
			if !agree {
				t.Fatalf("%s %q is %q in a form and %q in a sheet", kind, text, inForm, inSheet)
			}
		}
	})
}
