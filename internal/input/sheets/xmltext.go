package sheets

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"unicode/utf16"
	"unicode/utf8"
)

var (
	entity   = regexp.MustCompile(`&(?:[a-z]+|#[0-9]+|#x[0-9a-fA-F]+);`)
	entities = map[string]string{"&amp;": "&", "&lt;": "<", "&gt;": ">", "&quot;": `"`, "&apos;": "'"}

	// Workbooks write what XML cannot hold as _x000D_.
	codeUnits = regexp.MustCompile(`(?:_x[0-9a-fA-F]{4}_)+`)

	lineEnds = strings.NewReplacer("\r\n", "\n", "\r", "\n")
)

// readString gathers the runs of a string up to the closing tag, leaving out
// the pronunciation guides that Japanese workbooks keep beside them.
func (s *xmlScanner) readString(closing string) string {
	var text []byte
	inGuide := false
	for s.next() && !s.closes(closing) {
		if string(s.name) == "rPh" {
			inGuide = !s.closing
		} else if s.closes("t") && !inGuide {
			text = append(text, unescapeXML(string(s.text))...)
		}
		if len(text) > MaxCellSize {
			s.err = errCellTooLarge
		}
	}
	return string(text)
}

// unescapeXML turns the text of an element into valid UTF-8 with its escapes resolved.
func unescapeXML(text string) string {
	if strings.Contains(text, "\r") {
		text = lineEnds.Replace(text)
	}
	if strings.Contains(text, "&") {
		text = entity.ReplaceAllStringFunc(text, resolveEntity)
	}
	if strings.Contains(text, "_x") {
		text = codeUnits.ReplaceAllStringFunc(text, resolveCodeUnits)
	}
	return strings.ToValidUTF8(text, "\ufffd")
}

// resolveEntity returns what a reference such as &amp; or &#233; stands for, or else the reference.
func resolveEntity(reference string) string {
	if text, ok := entities[reference]; ok {
		return text
	}
	digits, base := reference[2:len(reference)-1], 10
	if hex, ok := strings.CutPrefix(digits, "x"); ok {
		digits, base = hex, 16
	}
	code, err := strconv.ParseInt(digits, base, 32)
	if err != nil || reference[1] != '#' {
		return reference
	}
	return string(rune(code))
}

// resolveCodeUnits decodes a run of escapes such as _xD83D__xDE00_, which are UTF-16.
func resolveCodeUnits(escapes string) string {
	var units []uint16
	for ; escapes != ""; escapes = escapes[len("_x0000_"):] {
		unit, _ := strconv.ParseUint(escapes[2:6], 16, 16) // the pattern admits only hex digits
		units = append(units, uint16(unit))
	}
	return string(utf16.Decode(units))
}

// appendEscaped is the reverse of unescapeXML.
func appendEscaped(out []byte, text string) []byte {
	for i, r := range text {
		switch {
		case r == '&':
			out = append(out, "&amp;"...)
		case r == '<':
			out = append(out, "&lt;"...)
		case r == '>':
			out = append(out, "&gt;"...)
		case r < ' ' && r != '\n' && r != '\t', r == 0xfffe, r == 0xffff, r == '_' && startsEscape(text[i:]):
			out = fmt.Appendf(out, "_x%04X_", r)
		default:
			out = utf8.AppendRune(out, r)
		}
	}
	return out
}

// startsEscape reports whether text, which begins with an underscore, could be read as _x000D_.
// It does not look for the closing underscore, which the next escape could supply.
func startsEscape(text string) bool {
	return len(text) > 6 && text[1] == 'x' && strings.Trim(text[2:6], "0123456789abcdefABCDEF") == ""
}
