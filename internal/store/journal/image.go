package journal

import (
	"fmt"
	"slices"
	"strings"
)

// Image is a row: each column as PostgreSQL writes it in text. It is nil for a row that does not exist.
type Image []string

// No text of PostgreSQL's has a NUL in it, so these cannot be taken for a value.
const (
	null = "\x00"
	// unknown is a column that was not recorded: an update did not change it, or the table did not have it yet.
	unknown = "\x00?"
	// separator joins values.
	separator = "\x00,"
)

// parseImage reads a row of width columns, as record_out writes it. Empty text is no row.
func parseImage(text string, width int) (Image, error) {
	if text == "" {
		return nil, nil
	}
	image := make(Image, 0, width)
	// rest begins at the opening bracket, or at the comma before a value.
	for rest := text; len(rest) > 1; {
		var value string
		value, rest = cutValue(rest[1:])
		image = append(image, value)
	}
	if len(image) != width {
		return nil, fmt.Errorf("a journaled row has %d columns, and its table has %d", len(image), width)
	}
	return image, nil
}

// cutValue returns the first value of what remains of a row, and the text from the comma or bracket after it.
func cutValue(text string) (value, rest string) {
	if text[0] != '"' {
		end := strings.IndexAny(text, ",)")
		if end == 0 {
			return null, text
		}
		return text[:end], text[end:]
	}
	// Within quotes, a quote and a backslash are each written twice.
	var unquoted strings.Builder
	for rest = text[1:]; ; {
		at := strings.IndexAny(rest, `"\`)
		if rest[at] == '"' && rest[at+1] != '"' {
			if unquoted.Len() == 0 {
				return rest[:at], rest[at+1:]
			}
			unquoted.WriteString(rest[:at])
			return unquoted.String(), rest[at+1:]
		}
		unquoted.WriteString(rest[:at+1])
		rest = rest[at+2:]
	}
}

// join returns some columns as one string, by which rows can be looked up.
func (image Image) join(columns []int) string {
	if len(columns) == 1 {
		return image[columns[0]]
	}
	return strings.Join(image.pick(columns), separator)
}

// pick returns the values of some columns.
func (image Image) pick(columns []int) []string {
	values := make([]string, len(columns))
	for i, column := range columns {
		values[i] = image[column]
	}
	return values
}

// valueOf is join for the columns of a constraint, which says nothing about a missing row or a NULL. ok is then false.
func (image Image) valueOf(columns []int) (value string, ok bool) {
	if image == nil || slices.ContainsFunc(columns, func(c int) bool { return image[c] == null || image[c] == unknown }) {
		return "", false
	}
	return image.join(columns), true
}

// holds reports whether valueOf would return value.
func (image Image) holds(columns []int, value string) bool {
	own, ok := image.valueOf(columns)
	return ok && own == value
}

// over returns base with the columns that image knows in place of its own.
func (image Image) over(base Image) Image {
	merged := slices.Clone(base)
	for i, value := range image {
		if value != unknown {
			merged[i] = value
		}
	}
	return merged
}

// splitInto returns an image of width columns that knows only some, from their join.
func splitInto(width int, columns []int, joined string) Image {
	image := slices.Repeat(Image{unknown}, width)
	for i, value := range strings.Split(joined, separator) {
		image[columns[i]] = value
	}
	return image
}
