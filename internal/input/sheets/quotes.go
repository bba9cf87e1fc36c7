package sheets

import (
	"bufio"
	"errors"
	"io"
	"slices"
	"strings"

	"github.com/rundesk/rundesk/internal/text/message"
)

// detectQuote finds how a file quotes its cells: as the standard says, unless the file shows otherwise.
// It has a question too where that reading may be wrong. A file that no way can read is left for Rows to refuse.
func detectQuote(file *io.SectionReader, o Options, known func(string) bool) (string, *Ambiguity, error) {
	o.Quote = DoubleQuotes
	start, err := readTableStart(textRows(file, o), o.HeaderRow, known)
	if isStorageError(err) {
		return "", nil, err
	}
	if err == nil && allInSingleQuotes(start.header().Cells) {
		return singleQuotes, nil, nil
	}
	if err == nil {
		if question := start.doubtSingleQuotes(); question != nil {
			return DoubleQuotes, question, nil
		}
	}
	if hasQuotes, err := hasByte(decode(file, o.Encoding), '"'); !hasQuotes {
		return DoubleQuotes, nil, err
	}
	for _, o.Quote = range []string{DoubleQuotes, backslashQuotes} {
		question, err := findSwallowedRows(file, o, start)
		if err == nil || isStorageError(err) {
			return o.Quote, question, err
		}
	}
	return DoubleQuotes, nil, nil
}

func hasByte(in *bufio.Reader, wanted byte) (bool, error) {
	for {
		_, err := in.ReadSlice(wanted)
		if errors.Is(err, io.EOF) {
			return false, nil
		}
		if !errors.Is(err, bufio.ErrBufferFull) {
			return err == nil, err
		}
	}
}

// allInSingleQuotes reports whether some cells are filled, and each of those is like 'this'.
func allInSingleQuotes(cells []Cell) bool {
	filled := slices.DeleteFunc(slices.Clone(cells), Cell.Blank)
	return len(filled) > 0 && !slices.ContainsFunc(filled, func(c Cell) bool {
		text := strings.TrimSpace(c.Text)
		return c.Literal || len(text) < 2 || text[0] != '\'' || text[len(text)-1] != '\''
	})
}

// doubtSingleQuotes returns a question if all the values of a column are in single quotes, and otherwise nil.
func (t tableStart) doubtSingleQuotes() *Ambiguity {
	rows := t.rows[t.headerAt+1:]
	for i := range t.header().Cells {
		var column []Cell
		for _, row := range rows {
			if i < len(row.Cells) && !row.Cells[i].Blank() {
				column = append(column, row.Cells[i])
			}
		}
		if len(column) == len(rows) && allInSingleQuotes(column) {
			return &Ambiguity{
				Option: "quote", Answers: only(Quotes, DoubleQuotes, singleQuotes),
				Text: message.New("The values of column %s are in single quotes, which may be part of them. Choose how cells are quoted.", Letter(i+1)),
			}
		}
	}
	return nil
}

// findSwallowedRows reads the whole file, and returns a question about the first quoted cell whose lines look like rows.
func findSwallowedRows(file *io.SectionReader, o Options, start tableStart) (question *Ambiguity, err error) {
	for row, err := range textRows(file, o) {
		if err != nil {
			return nil, err
		}
		if question != nil || len(start.rows) == 0 {
			continue
		}
		for i, cell := range row.Cells {
			if holdsRows(row, i, start.header(), string(delimiterByte(o.Delimiter))) {
				question = &Ambiguity{
					Option: "quote", Answers: []Choice{
						{OneLineQuotes, message.New("Each line is a row, and the mark is part of the text")},
						{o.Quote, message.New("They are the lines of one cell")},
					},
					Text: message.New("In row %d, column %s starts with a quotation mark that takes in %d lines, which look like rows.",
						row.Number, Letter(i+1), strings.Count(lineEnds.Replace(cell.Text), "\n")+1),
				}
				break
			}
		}
	}
	return question, nil
}

// holdsRows reports whether most lines of the cell at an index would be whole rows if its quotes were plain text.
func holdsRows(row Row, at int, header Row, delimiter string) bool {
	text := row.Cells[at].Text
	if !strings.Contains(text, delimiter) || !strings.ContainsAny(text, "\r\n") || len(header.Cells) < 2 {
		return false
	}
	isProse := strings.Count(text, delimiter) == strings.Count(text, delimiter+" ")
	if delimiter == " " || isProse && !strings.HasPrefix(header.Cells[1].Text, " ") {
		return false
	}
	text = strings.Repeat(delimiter, at) + text + strings.Repeat(delimiter, len(row.Cells)-1-at)
	lines := strings.FieldsFunc(text, func(r rune) bool { return r == '\r' || r == '\n' })
	whole := 0
	for _, line := range lines {
		if width := strings.Count(line, delimiter) + 1; width == len(header.Cells) || width == len(row.Cells) {
			whole++
		}
	}
	return len(lines) > 1 && whole*2 > len(lines)
}
