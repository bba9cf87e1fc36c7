package importer

import (
	"strings"

	"github.com/rundesk/rundesk/internal/input/sheets"
	"github.com/rundesk/rundesk/internal/text/message"
)

// columnName names a 1-based column for staff: "price (column C)".
func columnName(header []string, column int) message.Text {
	name := excerpt(header[column-1])
	if name == "" {
		return message.New("Column %s", sheets.Letter(column))
	}
	return message.New("%s (column %s)", name, sheets.Letter(column))
}

// quote puts an excerpt of a cell's text in quotation marks.
func quote(text string) string { return `"` + excerpt(text) + `"` }

// excerpt makes text from a file fit in a message: short, on one line, and without
// NUL, which PostgreSQL refuses.
func excerpt(text string) string {
	const maxCharacters = 60
	text = strings.Join(strings.Fields(text), " ")
	text = strings.ReplaceAll(text, "\x00", "\ufffd")
	count := 0
	for at := range text {
		if count == maxCharacters {
			return text[:at] + "…"
		}
		count++
	}
	return text
}
