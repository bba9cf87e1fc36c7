package importer

import (
	"cmp"
	"regexp"
	"strconv"
	"strings"
	"time"
)

var (
	// forms checks the time of day; this only finds where it starts.
	clockPart = regexp.MustCompile(`(?i)(?:T|,? (?:at )?)(\d\d?:\d\d[^a-z]*(?:[ap]\.?m\.?)?(?: ?(?:Z|UTC|GMT|[+-][\d:]+))?)$`)
	midnight  = regexp.MustCompile(`^(?:0?0:00(?::00(?:[.,]0+)?)?|12:00(?::00)? ?AM)(?: ?(?:Z|UTC|[+-][\d:]+))?$`)
	weekday   = regexp.MustCompile(`^(?:mon|tues?|wed(?:nes)?|thu(?:rs?)?|fri|sat(?:ur)?|sun)(?:day)?\.?,? `)

	numericDate = regexp.MustCompile(`^(\d{1,4})([-/.]) ?(\d\d?)([-/.]) ?(\d{1,4})\.?$`)
	compactDate = regexp.MustCompile(`^((?:19|20)\d\d)(\d\d)(\d\d)$`)
	asianDate   = regexp.MustCompile(`^(\d{4}) ?[年년] ?(\d\d?) ?[月월] ?(\d\d?) ?[日일]$`)
	dayName     = regexp.MustCompile(`^(\d\d?)(?:st|nd|rd|th|er)?[-/. ]*(?:of |de )?(\pL+)[-/., ]*(?:de )?(\d\d|\d{4})$`)
	nameDay     = regexp.MustCompile(`^(\pL+)[-/. ]*(\d\d?)(?:st|nd|rd|th)?[-/., ]+(\d\d|\d{4})$`)
	yearName    = regexp.MustCompile(`^(\d{4})[-/. ]+(\pL+)[-/. ]+(\d\d?)$`)

	clockSpelling = strings.NewReplacer("A.M.", "AM", "P.M.", "PM", "GMT", "UTC")
)

// months has English, German, French, Spanish, Portuguese, Italian and Dutch, by key.
var months = func() map[string]string {
	byName := map[string]string{}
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
			byName[key(name)] = strconv.Itoa(i + 1)
		}
	}
	return byName
}()

// unknownCentury stands in a reading for the century of a year from 30 to 68,
// on which spreadsheets and other programs disagree.
const unknownCentury = "??"

// readDate returns 2026-12-31, followed by a space and the time of day if there is one.
func readDate(text string) readings {
	if _, err := time.Parse(time.DateOnly, text); err == nil && !strings.HasPrefix(text, "0000") {
		return readings{text, text, text}
	}
	clock := ""
	if match := clockPart.FindStringSubmatch(text); match != nil {
		text, clock = strings.TrimSuffix(text, match[0]), " "+clockSpelling.Replace(strings.ToUpper(match[1]))
	}
	days := readDay(weekday.ReplaceAllString(strings.ToLower(text), ""))
	for i, day := range days {
		if day != "" {
			days[i] += clock
		}
	}
	return days
}

func readDay(text string) readings {
	var day string
	if m := numericDate.FindStringSubmatch(text); m != nil && m[2] == m[4] {
		a, b, c := m[1], m[3], m[5]
		if len(a) != 4 {
			days := readings{calendarDay(c, b, a), calendarDay(c, a, b)}
			if len(b) == 2 && len(c) == 2 {
				days[2] = calendarDay(a, b, c)
			}
			return days
		}
		day = calendarDay(a, b, c)
	}
	for _, form := range []struct {
		pattern          *regexp.Regexp
		year, month, day int
	}{{compactDate, 1, 2, 3}, {asianDate, 1, 2, 3}, {dayName, 3, 2, 1}, {nameDay, 3, 1, 2}, {yearName, 1, 2, 3}} {
		if m := form.pattern.FindStringSubmatch(text); m != nil {
			day = calendarDay(m[form.year], cmp.Or(months[key(m[form.month])], m[form.month]), m[form.day])
			break
		}
	}
	return readings{day, day, day}
}

// calendarDay returns "" if there is no such day.
func calendarDay(year, month, day string) string {
	century := ""
	if len(year) == 2 {
		if century = "20"; year >= "69" {
			century = "19"
		}
	}
	date, err := time.Parse("2006-1-2", century+year+"-"+month+"-"+day)
	switch {
	case err != nil || date.Year() < 1:
		return ""
	case century == "20" && year >= "30":
		return unknownCentury + date.Format(time.DateOnly)[2:]
	}
	return date.Format(time.DateOnly)
}
