package notation

import (
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"
)

// Date is a text that was parsed as a date, with or without a time of day. It has no
// readings if it is not one.
type Date struct {
	Readings[Day]
	// Clock is the time of day in the spelling that ParseClock reads, or "". It has not been checked.
	Clock string
	// Numeric is set if the text has the shape of a date in figures, as 2026-02-30 has, whether
	// or not there is such a day.
	Numeric bool
	// MixedSeparators is set for a Numeric date such as 31.12-2026.
	MixedSeparators bool
	// ShortYear is set if the year has two digits. 69 to 99 are read as 19xx and the rest as 20xx.
	ShortYear bool
}

// Day is a day of the calendar, in a year from 1 to 9999.
type Day struct {
	Year  int
	Month time.Month
	Day   int
	// CenturyUnknown is set for a short year from 30 to 68, on whose century
	// spreadsheets and other programs disagree.
	CenturyUnknown bool
}

// Midnight returns the start of the day in UTC.
func (d Day) Midnight() time.Time { return time.Date(d.Year, d.Month, d.Day, 0, 0, 0, 0, time.UTC) }

// String writes the day as 2026-12-31.
func (d Day) String() string { return d.Midnight().Format(time.DateOnly) }

// The patterns match text in lower case.
var (
	leadingWeekday = regexp.MustCompile(`^(?:mon|tues?|wed(?:nes)?|thu(?:rs?)?|fri|sat(?:ur)?|sun)(?:day)?\.?,? `)
	numericDate    = regexp.MustCompile(`^(\d{4}|\d\d?)([-/.]) ?(\d\d?)([-/.]) ?(\d{4}|\d\d?)\.?$`)
)

// fixedOrders are the spellings that mean the same under every convention. year, month and day
// are the numbers of the pattern's groups.
var fixedOrders = []struct {
	pattern          *regexp.Regexp
	year, month, day int
}{
	// 20261231
	{regexp.MustCompile(`^((?:19|20)\d\d)(\d\d)(\d\d)$`), 1, 2, 3},
	// 2026年12月31日
	{regexp.MustCompile(`^(\d{4}) ?[年년] ?(\d\d?) ?[月월] ?(\d\d?) ?[日일]$`), 1, 2, 3},
	// 31 dec 2026, 31st of december 2026
	{regexp.MustCompile(`^(\d\d?)(?:st|nd|rd|th|er)?[-/., ]*(?:of |de )?(\pL+)[-/., ]*(?:de )?(\d\d|\d{4})$`), 3, 2, 1},
	// december 31, 2026
	{regexp.MustCompile(`^(\pL+)[-/., ]*(\d\d?)(?:st|nd|rd|th)?[-/., ]+(\d\d|\d{4})$`), 3, 1, 2},
	// 2026-dec-31
	{regexp.MustCompile(`^(\d{4})[-/. ]+(\pL+)[-/. ]+(\d\d?)$`), 1, 2, 3},
}

// monthNumbers has the months in English, German, French, Spanish, Portuguese, Italian and
// Dutch, by the FoldName of their names.
var monthNumbers = func() map[string]int {
	byName := map[string]int{}
	for i, names := range []string{
		"jan january januar janv janvier ene enero janeiro gen gennaio januari",
		"feb february februar fevr fevrier febrero fev fevereiro febbraio februari",
		"mar march marz mrz mars marzo marco maart mrt",
		"apr april avr avril abr abril aprile",
		"may mai mayo maio mag maggio mei",
		"jun june juni juin junio junho giu giugno",
		"jul july juli juil juillet julio julho lug luglio",
		"aug august aout ago agosto augustus",
		"sep sept september septembre septiembre set setembro settembre",
		"oct october okt oktober octobre octubre out outubro ott ottobre",
		"nov november novembre noviembre novembro",
		"dec december dez dezember décembre dic diciembre dezembro dicembre",
	} {
		for name := range strings.FieldsSeq(names) {
			byName[FoldName(name)] = i + 1
		}
	}
	return byName
}()

// ParseDate reads text under each of DateConventions. A weekday before the date is ignored.
func ParseDate(text string) Date {
	text = Normalize(text)
	// Most dates are written so, and need none of the patterns.
	if _, err := time.Parse(time.DateOnly, text); err == nil {
		return parseNumericDate(text[:4], text[5:7], text[8:])
	}
	text, clock := cutClock(text)
	date := parseDay(leadingWeekday.ReplaceAllString(strings.ToLower(text), ""))
	date.Clock = clock
	return date
}

// parseDay reads a date in lower case that has no weekday or time of day.
func parseDay(text string) Date {
	if match := numericDate.FindStringSubmatch(text); match != nil {
		date := parseNumericDate(match[1], match[3], match[5])
		date.MixedSeparators = match[2] != match[4]
		return date
	}
	for _, order := range fixedOrders {
		if match := order.pattern.FindStringSubmatch(text); match != nil {
			date := Date{ShortYear: len(match[order.year]) == 2}
			date.addReadings(match[order.year], match[order.month], match[order.day], DateConventions...)
			return date
		}
	}
	return Date{}
}

// parseNumericDate reads the three figures of a date, given in the order in which they were written.
func parseNumericDate(first, second, third string) Date {
	date := Date{Numeric: true}
	if len(first) == 4 {
		date.addReadings(first, second, third, DateConventions...)
		return date
	}
	date.ShortYear = len(third) < 4
	date.addReadings(third, second, first, DayFirst)
	date.addReadings(third, first, second, MonthFirst)
	if len(second) == 2 && len(third) == 2 {
		date.addReadings(first, second, third, YearFirst)
	}
	return date
}

// addReadings gives each of conventions that day as its reading, if the calendar has it.
func (d *Date) addReadings(year, month, day string, conventions ...Convention) {
	value, ok := calendarDay(year, month, day)
	if !ok {
		return
	}
	d.Readings = slices.Grow(d.Readings, len(conventions))
	for _, convention := range conventions {
		d.Readings = append(d.Readings, Reading[Day]{convention, value})
	}
}

// calendarDay makes a Day of its parts, if there is such a day. month is a number or a name.
func calendarDay(year, month, day string) (Day, bool) {
	if len(year) == 1 || len(day) > 2 {
		return Day{}, false
	}
	value := Day{Year: atoi(year), Month: time.Month(atoi(month)), Day: atoi(day)}
	if !IsDigits(month) {
		value.Month = time.Month(monthNumbers[FoldName(month)])
	}
	switch {
	case len(year) == 2 && value.Year >= 69:
		value.Year += 1900
	case len(year) == 2:
		value.CenturyUnknown = value.Year >= 30
		value.Year += 2000
	}
	// time.Date carries 30 February over into March.
	_, actualMonth, actualDay := value.Midnight().Date()
	return value, value.Year >= 1 && actualMonth == value.Month && actualDay == value.Day
}

// atoi reads a few digits that a pattern matched. An absent group is 0.
func atoi(digits string) int {
	n, _ := strconv.Atoi(digits)
	return n
}
