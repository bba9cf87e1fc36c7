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
				Text:       message.New("The values of column %s are in single quotes, which may be part of them. Choose how cells are quoted.", Letter(i+1)),
				Assumption: message.New("The values of column %s are in single quotes, which are read as part of them. If they are not, give quote=single.", Letter(i+1)),
			}
		}
	}
	return nil
}

// findSwallowedRows reads the whole file, and returns a question about the first quoted cell whose lines look like rows.
// One whose lines are surely rows comes before any other.
func findSwallowedRows(file *io.SectionReader, o Options, start tableStart) (question *Ambiguity, err error) {
	delimiter := string(delimiterByte(o.Delimiter))
	for row, err := range scanRows(file, o, true) {
		if err != nil {
			return nil, err
		}
		if question != nil && question.Assumption.IsZero() || len(start.rows) == 0 {
			continue
		}
		for i := range row.Cells {
			if !holdsRows(row, i, start.header(), delimiter) {
				continue
			}
			// A row that is whole only without its quotes has not been read rightly either.
			sure := holdsRecords(row, i, delimiter) || len(row.Cells) < len(start.header().Cells)
			if sure || question == nil {
				question = askAboutLines(row, i, o.Quote, sure)
			}
			break
		}
	}
	return question, nil
}

// askAboutLines asks whether the lines of the cell at an index are rows. Unless that is sure, they may be assumed not to be.
func askAboutLines(row Row, at int, quote string, sure bool) *Ambiguity {
	question := &Ambiguity{
		Option: "quote", Answers: []Choice{
			{OneLineQuotes, message.New("Each line is a row, and the mark is part of the text")},
			{quote, message.New("They are the lines of one cell")},
		},
		Text: message.New("In row %d, column %s starts with a quotation mark that takes in %d lines, which look like rows.",
			row.Number, Letter(at+1), strings.Count(lineEnds.Replace(row.Cells[at].Text), "\n")+1),
	}
	if !sure {
		question.Assumption = message.New("%s They are read as the lines of one cell. If they are rows, give quote=one-line.", question.Text)
	}
	return question
}

// holdsRecords reports whether the first line of the cell at an index goes on as its row does, with numbers and dates
// in just the same columns. Text that was meant for one cell does not.
func holdsRecords(row Row, at int, delimiter string) bool {
	firstLine, _, _ := strings.Cut(lineEnds.Replace(row.Cells[at].Text), "\n")
	inside, after := strings.Split(firstLine, delimiter)[1:], row.Cells[at+1:]
	hasValue := false
	for i, text := range inside[:min(len(inside), len(after))] {
		cell := Cell{Text: text}
		if !cell.Blank() && !after[i].Blank() && cell.isValue() != after[i].isValue() {
			return false
		}
		hasValue = hasValue || cell.isValue() && after[i].isValue()
	}
	return hasValue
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
