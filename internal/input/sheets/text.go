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

// sepLine matches a first line such as "sep=;", by which a file tells Excel its delimiter.
var sepLine = regexp.MustCompile(`(?i)^"?sep=([,;\t|])"?[,;\t ]*(?:\r\n|\r|\n|$)`)

// openText is Open for a CSV file, with any delimiter.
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
		delimiter, err := detectDelimiter(file, o, known)
		if err != nil {
			return nil, err
		}
		o.Delimiter = delimiter
	}
	s.detected.Encoding, s.detected.Delimiter = o.Encoding, o.Delimiter
	s.rows = textRows(file, o.Encoding, delimiterByte(o.Delimiter))
	start, err := readTableStart(s.rows, o.HeaderRow, known)
	if err != nil {
		return nil, err
	}
	s.setHeader(start.header())
	return s, nil
}

// textRows yields the rows of a CSV file that are not blank.
func textRows(file *io.SectionReader, encoding string, delimiter byte) iter.Seq2[Row, error] {
	return func(yield func(Row, error) bool) {
		in, err := decode(file, encoding)
		if err != nil {
			yield(Row{}, err)
			return
		}
		if _, err := takeSepLine(in); err != nil {
			yield(Row{}, err)
			return
		}
		scanner := csvScanner{in: in, delimiter: delimiter}
		for {
			row, err := scanner.next()
			if errors.Is(err, io.EOF) {
				return
			}
			if err != nil {
				yield(Row{}, err)
				return
			}
			if row.filledCount() > 0 && !yield(row, nil) {
				return
			}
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
	best, bestScore := Delimiters[0].Value, []int(nil)
	for _, delimiter := range Delimiters {
		start, err := readTableStart(textRows(file, o.Encoding, delimiterByte(delimiter.Value)), o.HeaderRow, known)
		if isStorageError(err) {
			return "", err
		}
		if err != nil {
			continue
		}
		if score := start.score(); slices.Compare(score, bestScore) > 0 {
			best, bestScore = delimiter.Value, score
		}
	}
	return best, nil
}

// score ranks a way to split the rows, for slices.Compare: by the headers that it finds,
// then by whether it makes columns at all, then by how many rows agree on their number.
func (t tableStart) score() []int {
	header := t.header()
	agreeing, hasColumns := 0, 0
	for _, row := range t.rows[t.headerAt:] {
		if len(row.Cells) == len(header.Cells) {
			agreeing++
		}
	}
	// One column of decimal commas is not a title above two columns.
	named := slices.ContainsFunc(header.Cells, func(c Cell) bool { return strings.ContainsFunc(c.Text, unicode.IsLetter) })
	if len(header.Cells) > 1 && (t.headerAt == 0 || named && agreeing > 1) {
		hasColumns = 1
	}
	return []int{t.knownHeaders, hasColumns, agreeing, len(header.Cells)}
}
