package sheets

import (
	"bufio"
	"cmp"
	"encoding/json"
	"io"
)

// Dump writes the records as a JSON array of objects from header to cell text,
// with line breaks as "\n". A column with no name, or one already used, is told
// apart by its letter; the former appears only where it has a value.
func Dump(w io.Writer, s *Sheet) error {
	out := bufio.NewWriter(w)
	keys := uniqueNames(s.Header())
	line := []byte("[")
	separator := "\n  {"
	for row, err := range s.Rows() {
		if err != nil {
			return err
		}
		line = append(line, separator...)
		separator = ",\n  {"
		comma := ""
		for i, cell := range row.Cells {
			key := "(" + Letter(i+1) + ")"
			if i < len(keys) && keys[i] != "" {
				key = keys[i]
			} else if cell.Blank() {
				continue
			}
			line = appendJSON(append(line, comma...), key)
			line = appendJSON(append(line, ": "...), lineEnds.Replace(cmp.Or(cell.Shown, cell.Text)))
			comma = ", "
		}
		if _, err := out.Write(append(line, '}')); err != nil {
			return err
		}
		line = line[:0]
	}
	if _, err := out.Write(append(line, "\n]\n"...)); err != nil {
		return err
	}
	return out.Flush()
}

// uniqueNames adds a column's letter to each name that an earlier column has.
func uniqueNames(header []string) []string {
	names, used := make([]string, len(header)), map[string]bool{}
	for i, name := range header {
		name = lineEnds.Replace(name)
		for name != "" && used[name] {
			name += " (" + Letter(i+1) + ")"
		}
		names[i], used[name] = name, true
	}
	return names
}

func appendJSON(out []byte, text string) []byte {
	quoted, _ := json.Marshal(text) // any string can be marshalled
	return append(out, quoted...)
}
