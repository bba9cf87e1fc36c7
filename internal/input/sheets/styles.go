package sheets

import (
	"regexp"
	"strconv"
	"strings"
)

// style is what a cell's format says about the meaning of its value.
type style struct {
	date, clock, elapsed bool // it shows a day, a time of day, a length of time
	percent              bool
	literal              bool   // typed after an apostrophe
	mask                 string // 00000 or 000-0000
	picture              picture
}

// readStyles reads a workbook's styles from the part of that name, in the order by which cells refer to them.
func readStyles(parts archive, name string) ([]style, error) {
	var styles []style
	custom := map[int]style{}
	section := ""
	err := parts.scanList(name, func(s *xmlScanner) {
		id, _ := strconv.Atoi(string(s.attr("numFmtId"))) // absent is 0, General
		switch {
		case s.closing:
		case s.depth == 2:
			section = string(s.name)
		case section == "numFmts" && s.opens("numFmt"):
			code := s.attrText("formatCode")
			format := parseFormat(code)
			if format.mask == "" {
				format.picture = parsePicture(code)
			}
			format.literal = code == literalFormat
			custom[id] = format
		case section == "cellXfs" && s.opens("xf"):
			format, ok := custom[id]
			if !ok {
				format = builtInFormat(id)
			}
			format.literal = format.literal || s.attrIsTrue("quotePrefix")
			styles = append(styles, format)
		}
	})
	return styles, err
}

// builtInFormat returns the style of one of Excel's numbered formats, those of Asian editions included.
func builtInFormat(id int) style {
	within := func(least, most int) bool { return id >= least && id <= most }
	switch {
	case id == 2:
		return style{picture: parsePicture("0.00")}
	case within(9, 10), within(67, 68):
		return style{percent: true}
	case id == 22, id == 77:
		return style{date: true, clock: true}
	case id == 46, id == 79:
		return style{elapsed: true}
	case within(18, 21), within(32, 33), within(45, 47), within(75, 80):
		return style{clock: true}
	case within(14, 17), within(27, 36), within(50, 58), within(71, 74), id == 81:
		return style{date: true}
	}
	return style{}
}

var (
	// formatLiterals and formatNoise match the parts of a format whose letters are not codes for a date or a time.
	formatLiterals = regexp.MustCompile(`"[^"]*"|[\\_*].`)
	formatElapsed  = regexp.MustCompile(`\[(?:h+|m+|s+)\]`)
	formatNoise    = regexp.MustCompile(`\[[^\]]*\]|general|standard|am/pm|a/p`)
	formatMask     = regexp.MustCompile(`^0[0 -]{0,40}0$`)
	maskQuoting    = strings.NewReplacer(`\`, "", `"`, "")
)

// parseFormat finds the style of a number format such as "dd/mm/yyyy" or "0.00%".
func parseFormat(code string) style {
	positive, _, _ := strings.Cut(code, ";")
	if mask := maskQuoting.Replace(positive); formatMask.MatchString(mask) {
		return style{mask: mask}
	}
	code = strings.ToLower(formatLiterals.ReplaceAllString(code, ""))
	if formatElapsed.MatchString(code) {
		return style{elapsed: true}
	}
	code, _, _ = strings.Cut(formatNoise.ReplaceAllString(code, ""), ";")
	// Some libraries leave a unit unquoted, as in "0.00 USD".
	if strings.ContainsAny(code, "#?") || strings.HasPrefix(code, "0") {
		return style{percent: strings.Contains(code, "%")}
	}
	clock := strings.ContainsAny(code, "hs")
	return style{
		date:    strings.ContainsAny(code, "yd") || !clock && strings.Contains(code, "m"),
		clock:   clock,
		percent: strings.Contains(code, "%"),
	}
}
