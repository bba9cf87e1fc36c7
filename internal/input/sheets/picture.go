package sheets

import (
	"regexp"
	"slices"
	"strings"
	"unicode"
)

// picture is a format that dresses a value as a code: "SKU-"0000, (000) 000-0000, 0.00 or "A-"@.
// The zero picture is any other format, such as one with a thousands mark or a currency sign.
type picture struct {
	whole  []string // the parts before the point: a placeholder, or text after a backslash
	places int
	suffix string // what follows the places
}

// pictureParts matches quoted text, an escaped character, a colour, padding, or any one character.
var pictureParts = regexp.MustCompile(`"[^"]*"|\\.|\[[A-Za-z]+\d*\]|[_*].|(?i:general)|.`)

func parsePicture(code string) picture {
	var p picture
	hasPoint := false
	for _, part := range pictureParts.FindAllString(code, 100) {
		var text string
		switch {
		case part == ";":
			return p
		case part == "." && !hasPoint:
			hasPoint = true
		case part == "0" && hasPoint && p.suffix == "":
			p.places++
		case !hasPoint && (part == "0" || part == "#" || part == "@" || strings.EqualFold(part, "general")):
			p.whole = append(p.whole, part)
		case len(part) > 1 && strings.ContainsAny(part[:1], `"\`):
			text = strings.Trim(strings.TrimPrefix(part, `\`), `"`)
		case len(part) > 1 && strings.ContainsAny(part[:1], "[_*"):
		case len(part) == 1 && strings.ContainsAny(part, " -+()"):
			text = part
		default:
			return picture{}
		}
		switch {
		case strings.ContainsFunc(text, func(r rune) bool { return unicode.Is(unicode.Sc, r) }):
			return picture{}
		case hasPoint:
			p.suffix += text
		case text != "":
			p.whole = append(p.whole, `\`+text)
		}
	}
	return p
}

// showNumber returns a number as the picture shows it, or "" if that is no different or would drop digits.
func (p picture) showNumber(number string) string {
	if p.whole == nil || number[0] == '-' {
		return ""
	}
	digits, fraction, _ := strings.Cut(number, ".")
	first := slices.IndexFunc(p.whole, func(part string) bool { return part[0] != '\\' })
	if first < 0 || p.whole[first] == "@" {
		return ""
	}
	shown := p.suffix
	switch {
	case len(p.whole[first]) > 1: // General
		digits = number
	case len(fraction) > p.places:
		return ""
	case p.places > 0:
		shown = "." + fraction + strings.Repeat("0", p.places-len(fraction)) + shown
	}
	for i, part := range slices.Backward(p.whole) {
		switch {
		case part[0] == '\\':
			shown = part[1:] + shown
		case digits == "" && part == "0":
			shown = "0" + shown
		case i == first:
			shown = digits + shown
		case digits != "":
			digits, shown = digits[:len(digits)-1], digits[len(digits)-1:]+shown
		}
	}
	if shown == number {
		return ""
	}
	return shown
}

// showText returns text as the picture shows it, or "" if that is no different.
func (p picture) showText(text string) string {
	if len(p.whole) < 2 || text == "" || strings.Count(strings.Join(p.whole, ""), "@") != 1 || !slices.Contains(p.whole, "@") {
		return ""
	}
	var shown strings.Builder
	for _, part := range p.whole {
		if part == "@" {
			shown.WriteString(text)
		} else {
			shown.WriteString(part[1:])
		}
	}
	return shown.String()
}
