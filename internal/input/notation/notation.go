// Package notation is the grammar of numbers and dates as people write them. It finds what a
// text means under each convention, and never chooses between the readings: 03/04/2026 is
// 3 April day first and 4 March month first.
//
// Package forms accepts a text whose readings agree. Package importer settles a column's
// convention from all its cells.
package notation

// Convention is a way to write numbers or dates. Its text is stored in an import's plan, and is
// what a script gives as a column's format.
type Convention string

// The conventions.
const (
	DecimalPoint Convention = "decimal-point" // 1,234.56
	DecimalComma Convention = "decimal-comma" // 1.234,56
	DayFirst     Convention = "day-first"     // 31/12/2026
	MonthFirst   Convention = "month-first"   // 12/31/2026
	YearFirst    Convention = "year-first"    // 26/12/31; only a year of two digits needs it
)

// The conventions that ParseNumber and ParseDate try, in the order of their readings.
var (
	NumberConventions = []Convention{DecimalPoint, DecimalComma}
	DateConventions   = []Convention{DayFirst, MonthFirst, YearFirst}
)

// Reading is what a text means under one convention.
type Reading[V comparable] struct {
	Convention Convention
	Value      V
}

// Readings has a Reading for each convention that can read a text. It is empty if none can.
type Readings[V comparable] []Reading[V]

// Under returns what the text means under a convention, and whether that convention can read it.
func (r Readings[V]) Under(convention Convention) (value V, ok bool) {
	for _, reading := range r {
		if reading.Convention == convention {
			return reading.Value, true
		}
	}
	return value, false
}

// Ambiguous reports whether two conventions give the text different values.
func (r Readings[V]) Ambiguous() bool {
	for _, reading := range r {
		if reading.Value != r[0].Value {
			return true
		}
	}
	return false
}

// Unique returns the text's value if it has exactly one, however many conventions give it.
func (r Readings[V]) Unique() (value V, ok bool) {
	if len(r) == 0 || r.Ambiguous() {
		return value, false
	}
	return r[0].Value, true
}
