package sheets

import (
	"bufio"
	"errors"
	"io"
	"iter"
	"regexp"
	"slices"
	"strings"
	"unicode"
)

var sepLine = regexp.MustCompile(`(?i)^"?sep=([,;\t|])"?[,;\t ]*(?:\r\n|\r|\n|$)`)

func openText(file *io.SectionReader, o Options, known func(string) bool) (*Sheet, error) {
	s := &Sheet{detected: Detected{Format: CSV}}
	if o.Encoding == "" {
		name, warning, err := detectEncoding(file)
		if err != nil {
			return nil, err
		}
		o.Encoding = name
		if !warning.IsZero() {
			s.detected.Ambiguities = []Ambiguity{{"encoding", warning}}
		}
	}
	if o.Delimiter == "" {
		var err error
		if o.Delimiter, err = detectDelimiter(file, o, known); err != nil {
			return nil, err
		}
	}
	s.detected.Encoding, s.detected.Delimiter = o.Encoding, o.Delimiter
	s.rows = textRows(file, o.Encoding, delimiterByte(o.Delimiter))
	top, err := readTop(s.rows, o.HeaderRow, known)
	if err != nil {
		return nil, err
	}
	s.setHeader(top.header())
	return s, nil
}

func textRows(file *io.SectionReader, encoding string, delimiter byte) iter.Seq2[Row, error] {
	return func(yield func(Row, error) bool) {
		in, err := decode(file, encoding)
		if err == nil {
			_, err = takeSepLine(in)
		}
		scanner := csvScanner{in: in, delimiter: delimiter}
		for err == nil {
			var row Row
			if row, err = scanner.next(); err == nil && row.filled() > 0 && !yield(row, nil) {
				return
			}
		}
		if !errors.Is(err, io.EOF) {
			yield(Row{}, err)
		}
	}
}

// takeSepLine consumes Excel's "sep=;", which Excel does not count as a row, and
// returns the delimiter's name.
func takeSepLine(in *bufio.Reader) (string, error) {
	start, err := in.Peek(256)
	if err != nil && !errors.Is(err, io.EOF) {
		return "", err
	}
	match := sepLine.FindSubmatch(start)
	if match == nil {
		return "", nil
	}
	name := Delimiters[strings.IndexByte(delimiterBytes, match[1][0])].Value
	_, err = in.Discard(len(match[0]))
	return name, err
}

// detectDelimiter reads the top of the file with each delimiter and keeps the best table.
func detectDelimiter(file *io.SectionReader, o Options, known func(string) bool) (string, error) {
	in, err := decode(file, o.Encoding)
	if err != nil {
		return "", err
	}
	if declared, err := takeSepLine(in); declared != "" || err != nil {
		return declared, err
	}
	best, bestMerit := Delimiters[0].Value, []int(nil)
	for _, delimiter := range Delimiters {
		top, err := readTop(textRows(file, o.Encoding, delimiterByte(delimiter.Value)), o.HeaderRow, known)
		if isStorageError(err) {
			return "", err
		}
		if err != nil {
			continue
		}
		if merit := top.merit(); slices.Compare(merit, bestMerit) > 0 {
			best, bestMerit = delimiter.Value, merit
		}
	}
	return best, nil
}

// merit ranks a way to split the rows: by the headers that it finds, then by
// whether it makes columns at all, then by how many rows agree on their number.
func (t top) merit() []int {
	header := t.header()
	agreeing, columns := 0, 0
	for _, row := range t.rows[t.at:] {
		if len(row.Cells) == len(header.Cells) {
			agreeing++
		}
	}
	// One column of decimal commas is not a title above two columns.
	named := slices.ContainsFunc(header.Cells, func(c Cell) bool { return strings.ContainsFunc(c.Text, unicode.IsLetter) })
	if len(header.Cells) > 1 && (t.at == 0 || named && agreeing > 1) {
		columns = 1
	}
	return []int{t.known, columns, agreeing, len(header.Cells)}
}
