package sheets

import (
	"fmt"
	"math"
	"strconv"
	"strings"
	"time"

	"github.com/rundesk/rundesk/internal/input/notation"
)

// A workbook stores a date or a time as a serial: the number of days since its epoch, with
// the time of day as the fraction. The epoch is in 1900, or in 1904 if the workbook says so.

const (
	localTime   = "2006-01-02T15:04:05.999"
	secondsADay = 24 * 60 * 60
	lastSerial  = 2_958_465 // 31 December 9999
)

var (
	epoch1900 = time.Date(1899, 12, 30, 0, 0, 0, 0, time.UTC) // for dates from March 1900 on: Excel counts a 29 February
	epoch1904 = time.Date(1904, 1, 1, 0, 0, 0, 0, time.UTC)
)

// numberCell reads a stored number as what its format makes of it.
func numberCell(stored string, format style, from1904 bool) Cell {
	value, err := strconv.ParseFloat(stored, 64)
	if err != nil || math.IsNaN(value) || math.IsInf(value, 0) {
		return Cell{Text: stored, Kind: ErrorValue}
	}
	if format.date || format.clock || format.elapsed {
		return serialCell(value, format, from1904)
	}
	text := strconv.FormatFloat(value, 'f', -1, 64)
	switch {
	case value == 0:
		text = "0"
	case len(stored) > 15 && notation.IsDigits(stored) && stored[0] != '0':
		text = stored // a program wrote more digits than a float holds
	}
	if format.mask != "" && notation.IsDigits(text) {
		text = applyMask(text, format.mask)
		if !notation.IsDigits(text) {
			return Cell{Text: text}
		}
	}
	return Cell{Text: text, Kind: Number, Percent: format.percent, Shown: format.picture.showNumber(text)}
}

// withoutNoise undoes what binary arithmetic does to amounts: 109.99 - 100 is stored as 9.989999999999995.
// A difference keeps the error of its larger terms, so rounding to the 15 digits that are shown is not enough.
func withoutNoise(stored string) string {
	const places, noise, fewestDigits = 4, 1e-9, 13
	value, err := strconv.ParseFloat(stored, 64)
	if err != nil || countDigits(stored) < fewestDigits || !strings.Contains(stored, ".") {
		return stored
	}
	short := strconv.FormatFloat(value, 'f', places, 64)
	rounded, _ := strconv.ParseFloat(short, 64)
	if math.Abs(value-rounded) > noise || rounded == 0 && math.Abs(value) > noise/1000 {
		return stored
	}
	return short
}

// countDigits counts the significant digits of a stored number.
func countDigits(stored string) int {
	if at := strings.IndexAny(stored, "eE"); at >= 0 {
		stored = stored[:at]
	}
	digits := strings.Trim(stored, "-0.")
	return len(digits) - strings.Count(digits, ".")
}

// applyMask writes digits into the zeros of a mask, from the right: 99 and 000-000 give 000-099.
func applyMask(digits, mask string) string {
	shown := []byte(mask)
	for i := len(shown) - 1; i >= 0 && digits != ""; i-- {
		if shown[i] == '0' {
			last := len(digits) - 1
			shown[i] = digits[last]
			digits = digits[:last]
		}
	}
	return digits + string(shown)
}

// serialCell reads a serial as the date, time of day or length of time that its format shows.
func serialCell(serial float64, format style, from1904 bool) Cell {
	unshowable := Cell{Text: "########", Kind: ErrorValue}
	if math.Abs(serial) >= lastSerial+1 {
		return unshowable
	}
	milliseconds := int64(math.Round(serial * secondsADay * 1000))
	epoch := epoch1900
	switch {
	case serial < 0 && (format.elapsed || !format.date):
		return unshowable
	case format.elapsed, serial < 1 && !format.date:
		rest := time.UnixMilli(milliseconds).UTC().Format("04:05.999")
		return Cell{Text: fmt.Sprintf("%02d:%s", milliseconds/3_600_000, rest), Kind: Time}
	case from1904:
		epoch = epoch1904
	case serial < 1, serial >= 60 && serial < 61: // Excel's 0 January and 29 February 1900
		return unshowable
	case serial < 60:
		epoch = epoch.AddDate(0, 0, 1)
	}
	moment := time.UnixMilli(epoch.UnixMilli() + milliseconds).UTC()
	if moment.Year() < 1 || moment.Year() > 9999 {
		return unshowable
	}
	return timeCell(moment, format)
}

// timeCell makes a Date of a midnight whose format shows no time of day, and otherwise a Time.
func timeCell(moment time.Time, format style) Cell {
	if !format.clock && moment.Truncate(24*time.Hour).Equal(moment) {
		return Cell{Text: moment.Format(time.DateOnly), Kind: Date}
	}
	return Cell{Text: moment.Format(localTime), Kind: Time}
}

// isoCell reads a date or a time of day as strict workbooks store it. Their "Z" means no zone.
// They convert from a serial, so 14:30 may be 14:29:59.99999999 until it is rounded.
func isoCell(stored string, format style, round bool) Cell {
	for _, layout := range []string{time.DateOnly, localTime} {
		if moment, err := time.Parse(layout, strings.TrimSuffix(stored, "Z")); err == nil {
			if round {
				moment = moment.Round(time.Millisecond)
			}
			return timeCell(moment, format)
		}
	}
	if clock, err := time.Parse(time.TimeOnly, strings.Trim(stored, "TZ")); err == nil && round {
		stored = clock.Round(time.Millisecond).Format("15:04:05.999")
	}
	return Cell{Text: stored, Kind: Time}
}

// serialOf returns the serial of a date or a time with no offset, if that loses nothing. Spreadsheets
// disagree on serials before March 1900, so those are given, as Excel counts, only if allowEarly.
func serialOf(text, layout string, allowEarly bool) (string, bool) {
	moment, err := time.Parse(layout, text)
	if err != nil || moment.Format(layout) != text {
		return "", false
	}
	serial := float64(moment.UnixMilli()-epoch1900.UnixMilli()) / (secondsADay * 1000)
	if serial < 61 {
		return strconv.FormatFloat(serial-1, 'f', -1, 64), allowEarly && serial >= 2
	}
	return strconv.FormatFloat(serial, 'f', -1, 64), true
}
