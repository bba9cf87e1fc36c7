package sheets

import (
	"bufio"
	"errors"
	"io"
	"iter"
	"regexp"
	"slices"
	"strings"
)

// sepLine matches a first line such as "sep=;", by which a file tells Excel its delimiter.
var sepLine = regexp.MustCompile(`(?i)^"?sep=([,;\t|])"?[,;\t ]*(?:\r\n|\r|\n|$)`)

// openText is Open for a CSV file, with any delimiter.
func openText(file *io.SectionReader, o Options, known func(string) bool) (*Sheet, error) {
	s := &Sheet{detected: Detected{Format: CSV}}
	if o.Encoding == "" {
		name, certain, err := defaultEncoding(file)
		if err != nil {
			return nil, err
		}
		o.Encoding = name
		if !certain {
			question, err := askForEncoding(file, name)
			if err != nil {
				return nil, err
			}
			s.ask(&question)
		}
	}
	if o.Delimiter == "" {
		delimiter, question, err := detectDelimiter(file, o, known)
		if err != nil {
			return nil, err
		}
		o.Delimiter = delimiter
		s.ask(question)
	}
	if o.Quote == "" {
		quote, question, err := detectQuote(file, o, known)
		if err != nil {
			return nil, err
		}
		o.Quote = quote
		s.ask(question)
	}
	s.detected.Encoding, s.detected.Delimiter, s.detected.Quote = o.Encoding, o.Delimiter, o.Quote
	s.rows = textRows(file, o)
	start, err := readTableStart(s.rows, o.HeaderRow, known)
	if err != nil {
		return nil, err
	}
	s.setHeader(start, o.HeaderRow)
	return s, nil
}

// textRows yields the rows of a CSV file that are not blank.
func textRows(file *io.SectionReader, o Options) iter.Seq2[Row, error] {
	return scanRows(file, o, false)
}

// scanRows is textRows. With skipPlain, it may leave out rows that are one line.
func scanRows(file *io.SectionReader, o Options, skipPlain bool) iter.Seq2[Row, error] {
	return func(yield func(Row, error) bool) {
		in := decode(file, o.Encoding)
		if _, err := takeSepLine(in); err != nil {
			yield(Row{}, err)
			return
		}
		scanner := newCSVScanner(in, o)
		scanner.skipPlain = skipPlain
		for {
			row, err := scanner.next()
			if errors.Is(err, io.EOF) {
				return
			}
			if err != nil {
				yield(Row{}, err)
				return
			}
			if slices.ContainsFunc(row.Cells, func(c Cell) bool { return !c.Blank() }) && !yield(row, nil) {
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
