package sheets

import (
	"bufio"
	"bytes"
	"errors"
	"io"
	"slices"
	"strings"
	"unicode/utf8"
)

// csvScanner splits text into rows. encoding/csv does not serve: it skips blank
// lines, which spreadsheets count, ends no line at a lone CR, bounds nothing,
// and either refuses 5" nails or lets an open quote swallow the rest of the file.
type csvScanner struct {
	in        *bufio.Reader
	delimiter byte
	quote     int    // the byte that opens and closes a quoted field
	backslash bool   // inside quotes, it makes a quote or a backslash plain text
	oneLine   bool   // a quote is plain text unless it is closed where a cell of its line ends
	released  bool   // as in Options
	skipPlain bool   // a line whose quotes, if any, just enclose cells is given as a blank row
	number    int    // of the row being read
	field     []byte // the field being read
	cells     []Cell // the row so far
	err       error  // what ended the input
}

func newCSVScanner(in *bufio.Reader, o Options) *csvScanner {
	s := &csvScanner{
		in: in, delimiter: delimiterByte(o.Delimiter), quote: '"', released: o.Released,
		backslash: o.Quote == backslashQuotes, oneLine: o.Quote == OneLineQuotes,
	}
	if o.Quote == singleQuotes {
		s.quote = '\''
	}
	return s
}

// endOfInput is what read returns in place of a byte when there are no more.
const endOfInput = -1

// next returns the next row, even if blank, or io.EOF.
func (s *csvScanner) next() (Row, error) {
	if s.err != nil {
		return Row{}, s.err
	}
	s.number++
	if cells, ok := s.readPlainLine(); ok {
		return Row{s.number, cells}, nil
	}
	s.cells = s.cells[:0]
	size := 0
	for {
		end, err := s.readField()
		if s.err != nil && !errors.Is(s.err, io.EOF) {
			return Row{}, s.err
		}
		if err != nil {
			return Row{}, err
		}
		size += len(s.field) + 1
		switch {
		case size > MaxRowSize:
			return Row{}, rowTooLarge(s.number)
		case !utf8.Valid(s.field):
			return Row{}, errorf("Row %d has characters that are not UTF-8. Choose the file's encoding, or save it again as CSV in UTF-8.", s.number)
		case len(s.cells) < MaxColumns:
			s.cells = append(s.cells, unguard(string(s.field), s.released))
		case len(s.field) > 0:
			return Row{}, tooManyColumns(s.number)
		}
		if end == '\r' {
			s.skip('\n')
		}
		if end != int(s.delimiter) {
			return Row{s.number, slices.Clone(s.cells)}, nil
		}
	}
}

// readPlainLine takes the next line whole, if it is in the buffer and any quotes in it just enclose cells. Most lines are so.
func (s *csvScanner) readPlainLine() (cells []Cell, ok bool) {
	buffered, _ := s.in.Peek(s.in.Buffered()) // That much is there.
	end := bytes.IndexByte(buffered, '\n')
	if end < 0 || s.delimiter == ' ' || s.backslash {
		return nil, false
	}
	line := bytes.TrimSuffix(buffered[:end], []byte("\r"))
	most := bytes.Count(line, []byte{s.delimiter}) + 1
	if most > MaxColumns || bytes.IndexByte(line, '\r') >= 0 || !utf8.Valid(line) {
		return nil, false
	}
	if s.skipPlain && bytes.IndexByte(line, byte(s.quote)) < 0 {
		_, _ = s.in.Discard(end + 1)
		return nil, true
	}
	if !s.skipPlain {
		cells = make([]Cell, 0, most)
	}
	for rest, more := string(line), true; more; {
		var field string
		if field, rest, more, ok = s.cutPlainField(rest); !ok {
			return nil, false
		}
		if !s.skipPlain {
			cells = append(cells, unguard(field, s.released))
		}
	}
	_, _ = s.in.Discard(end + 1)
	return cells, true
}

// cutPlainField takes the first field off a line. It fails if that has quotes other than a pair around it. more is false after the last.
func (s *csvScanner) cutPlainField(line string) (field, rest string, more, ok bool) {
	quote := byte(s.quote)
	if line == "" || line[0] != quote {
		if at := strings.IndexByte(line, s.delimiter); at >= 0 {
			line, rest, more = line[:at], line[at+1:], true
		}
		return line, rest, more, strings.IndexByte(line, quote) < 0
	}
	switch end := strings.IndexByte(line[1:], quote) + 1; {
	case end == 0:
	case end == len(line)-1:
		return line[1:end], "", false, true
	case line[end+1] == s.delimiter:
		return line[1:end], line[end+2:], true, true
	}
	return "", "", false, false
}

// readField fills s.field and returns what ended it.
func (s *csvScanner) readField() (end int, err error) {
	s.field = s.field[:0]
	onlySpaces := true
	for len(s.field) <= MaxCellSize {
		c := s.read()
		switch {
		case c == ' ' && s.delimiter == ' ' && len(s.field) == 0: // columns are lined up with several
		case s.endsField(c):
			return c, nil
		case c == s.quote && onlySpaces && (!s.oneLine || s.closesOnItsLine()):
			return s.readQuoted()
		case c == 0x1a && s.atEnd(): // DOS marks the end of a file
		default:
			onlySpaces = onlySpaces && c == ' '
			s.field = append(s.field, byte(c))
		}
	}
	return 0, cellTooLarge(s.number)
}

// readQuoted is readField for a field whose opening quote has been read.
func (s *csvScanner) readQuoted() (end int, err error) {
	s.field = s.field[:0]
	for len(s.field) <= MaxCellSize {
		c := s.read()
		switch {
		case c == endOfInput:
			return 0, s.errorAtCell(`Row %d, column %s has a quotation mark that is never closed. ` +
				`Close or remove it, or choose how cells are quoted. Inside quotes, write one as two ("").`)
		case c == '\\' && s.backslash && s.skip(s.quote):
			s.field = append(s.field, byte(s.quote))
		case c == '\\' && s.backslash && s.skip(c):
			s.field = append(s.field, byte(c))
		case c == s.quote && !s.skip(s.quote):
			return s.readAfterQuote()
		default:
			s.field = append(s.field, byte(c))
		}
	}
	return 0, cellTooLarge(s.number)
}

// closesOnItsLine looks ahead from an opening quote, as far as the buffer goes.
func (s *csvScanner) closesOnItsLine() bool {
	line, _ := s.in.Peek(s.in.Buffered())
	if !bytes.ContainsAny(line, "\r\n") {
		line, _ = s.in.Peek(s.in.Size()) // an error is met again by read
	}
	for i := 0; i < len(line) && line[i] != '\r' && line[i] != '\n'; i++ {
		if line[i] != '"' {
			continue
		}
		if i+1 < len(line) && line[i+1] == '"' {
			i++
			continue
		}
		rest := bytes.TrimLeft(line[i+1:], " ")
		return len(rest) == 0 || s.endsField(int(rest[0])) || s.endsField(int(line[i+1]))
	}
	return false
}

// readAfterQuote reads what follows a closing quote. It accepts `"Big" box` as it stands, but
// only where the quotes cannot have hidden the end of a cell or a row.
func (s *csvScanner) readAfterQuote() (end int, err error) {
	var rest []byte
	for end = s.read(); !s.endsField(end); end = s.read() {
		rest = append(rest, byte(end))
		if len(s.field)+len(rest) > MaxCellSize {
			return 0, cellTooLarge(s.number)
		}
	}
	if len(bytes.Trim(rest, " \t\x1a")) == 0 {
		return end, nil
	}
	if bytes.ContainsAny(s.field, "\r\n"+string([]byte{byte(s.quote), s.delimiter})) || bytes.IndexByte(rest, byte(s.quote)) >= 0 {
		return 0, s.errorAtCell(`Row %d, column %s has a quotation mark that is not closed at the end of its cell. ` +
			`Close or remove it, or choose how cells are quoted. Inside quotes, write one as two ("").`)
	}
	s.field = slices.Concat([]byte{byte(s.quote)}, s.field, []byte{byte(s.quote)}, rest)
	return end, nil
}

// errorAtCell fills format with the row's number and the letter of the column that is being read.
func (s *csvScanner) errorAtCell(format string) error {
	return errorf(format, s.number, Letter(len(s.cells)+1))
}

func (s *csvScanner) endsField(c int) bool {
	return c == int(s.delimiter) || c == '\n' || c == '\r' || c == endOfInput
}

// read returns the next byte, or endOfInput with the cause in s.err.
func (s *csvScanner) read() int {
	if s.err != nil {
		return endOfInput
	}
	c, err := s.in.ReadByte()
	if err != nil {
		s.err = err
		return endOfInput
	}
	return int(c)
}

// skip consumes the next byte if it is the one wanted.
func (s *csvScanner) skip(wanted int) bool {
	c := s.read()
	if c != wanted && c != endOfInput {
		_ = s.in.UnreadByte() // a byte was just read
	}
	return c == wanted
}

func (s *csvScanner) atEnd() bool { return s.skip(endOfInput) }
