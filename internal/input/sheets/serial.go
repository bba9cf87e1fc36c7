package sheets

import (
	"fmt"
	"math"
	"strconv"
	"strings"
	"time"
)

const (
	localTime   = "2006-01-02T15:04:05.999"
	secondsADay = 24 * 60 * 60
	lastSerial  = 2_958_465 // 31 December 9999
)

var (
	epoch1900 = time.Date(1899, 12, 30, 0, 0, 0, 0, time.UTC) // true from March 1900 on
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
	case len(stored) > 15 && isDigits(stored) && stored[0] != '0':
		text = stored // a program wrote more digits than a float holds
	}
	if format.mask != "" && isDigits(text) {
		if text = applyMask(text, format.mask); !isDigits(text) {
			return Cell{Text: text}
		}
	}
	return Cell{Text: text, Kind: Number, Percent: format.percent}
}

func isDigits(text string) bool { return text != "" && strings.Trim(text, "0123456789") == "" }

func applyMask(digits, mask string) string {
	shown := []byte(mask)
	for i := len(shown) - 1; i >= 0 && digits != ""; i-- {
		if shown[i] == '0' {
			shown[i], digits = digits[len(digits)-1], digits[:len(digits)-1]
		}
	}
	return digits + string(shown)
}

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
	return momentCell(moment, format)
}

func momentCell(moment time.Time, format style) Cell {
	if !format.clock && moment.Truncate(24*time.Hour).Equal(moment) {
		return Cell{Text: moment.Format(time.DateOnly), Kind: Date}
	}
	return Cell{Text: moment.Format(localTime), Kind: Time}
}

// isoCell reads a date as strict workbooks store it. Their "Z" means no zone.
func isoCell(stored string, format style) Cell {
	for _, layout := range []string{time.DateOnly, localTime} {
		if moment, err := time.Parse(layout, strings.TrimSuffix(stored, "Z")); err == nil {
			return momentCell(moment, format)
		}
	}
	return Cell{Text: stored, Kind: Time}
}

// serialOf is the number that stands for a date or a time with no offset, if it
// loses nothing. Spreadsheets disagree before March 1900; early takes Excel's side.
func serialOf(text, layout string, early bool) (string, bool) {
	moment, err := time.Parse(layout, text)
	if err != nil || moment.Format(layout) != text {
		return "", false
	}
	serial := float64(moment.UnixMilli()-epoch1900.UnixMilli()) / (secondsADay * 1000)
	if serial < 61 {
		return strconv.FormatFloat(serial-1, 'f', -1, 64), early && serial >= 2
	}
	return strconv.FormatFloat(serial, 'f', -1, 64), true
}
