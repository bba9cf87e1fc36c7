package sheets

import (
	"io"
	"slices"
	"strings"
	"unicode"

	"github.com/rundesk/rundesk/internal/text/message"
)

// split is the top of a file as one delimiter cuts it.
type split struct {
	tableStart
	delimiter Choice
	// hasColumns is set if it makes a table at all, and agreeing is the percentage of rows that are as wide as its header.
	hasColumns bool
	agreeing   int
}

// detectDelimiter reads the top of the file with each delimiter and keeps the best table.
// It has a question too if another is as good.
func detectDelimiter(file *io.SectionReader, o Options, known func(string) bool) (string, *Ambiguity, error) {
	if declared, err := takeSepLine(decode(file, o.Encoding)); declared != "" || err != nil {
		return declared, nil, err
	}
	var splits []split
	for _, delimiter := range Delimiters {
		o.Delimiter = delimiter.Value
		start, err := readTableStart(textRows(file, o), o.HeaderRow, known)
		if isStorageError(err) {
			return "", nil, err
		}
		splits = append(splits, newSplit(start, delimiter, err == nil))
	}
	// Any text has spaces, so they are a last resort.
	bySpaces, splits := splits[len(splits)-1], splits[:len(splits)-1]
	slices.SortStableFunc(splits, func(a, b split) int { return slices.Compare(b.score(), a.score()) })
	best, second := splits[0], splits[1]
	for _, other := range splits {
		// A delimiter that passes the limit has not lost to one that makes nothing of the file.
		if isTooManyColumns(other.err) && best.knownHeaders == 0 && (!best.hasColumns || len(other.rows) == 0) {
			return "", nil, other.err
		}
	}
	switch {
	case !best.hasColumns && best.knownHeaders == 0 && bySpaces.knownHeaders > 1 && bySpaces.isRegular():
		return Spaces, nil, nil
	case !best.hasColumns && best.knownHeaders == 0 && bySpaces.isRegular():
		return best.delimiter.Value, &Ambiguity{
			Option: "delimiter", Answers: []Choice{{best.delimiter.Value, message.New("It has one column")}, bySpaces.delimiter},
			Text: message.New("The file has one column, or %d that are separated by spaces. Choose what separates its cells.",
				len(bySpaces.header().Cells)),
			Assumption: message.New("The file is read as one column. If spaces separate its cells, give delimiter=space."),
		}, nil
	case best.isRegular() && second.isRegular() && best.knownHeaders == second.knownHeaders:
		return best.delimiter.Value, &Ambiguity{
			Option: "delimiter", Answers: []Choice{best.delimiter, second.delimiter},
			Text: message.New("Two delimiters fit every row of the file. Choose what separates its cells."),
			Assumption: message.New("Two delimiters fit every row of the file, and it is read with delimiter=%s. If that is wrong, give delimiter=%s.",
				best.delimiter.Value, second.delimiter.Value),
		}, nil
	}
	return best.delimiter.Value, nil, nil
}

func newSplit(t tableStart, delimiter Choice, readable bool) split {
	s := split{tableStart: t, delimiter: delimiter}
	if !readable {
		return s
	}
	header, agreeing := t.header(), 0
	for _, row := range t.rows[t.headerAt:] {
		if len(row.Cells) == len(header.Cells) {
			agreeing++
		}
	}
	// One column of decimal commas is not a title above two columns.
	named := slices.ContainsFunc(header.Cells, func(c Cell) bool { return strings.ContainsFunc(c.Text, unicode.IsLetter) })
	s.hasColumns = len(header.Cells) > 1 && (t.headerAt == 0 || named && agreeing > 1)
	// A share, because a wrong delimiter makes more rows of a cell that has several lines.
	s.agreeing = 100 * agreeing / len(t.rows)
	return s
}

// isRegular reports whether the split gives several rows, all with the same columns.
func (s split) isRegular() bool {
	return s.hasColumns && s.agreeing == 100 && len(s.rows) > 1 && s.err == nil
}

// score ranks a split, for slices.Compare: by the headers that it finds, then by whether
// it makes columns at all, then by how many rows agree on their number.
func (s split) score() []int {
	if s.agreeing == 0 {
		return nil
	}
	hasColumns := 0
	if s.hasColumns {
		hasColumns = 1
	}
	// A reading that broke off agrees with itself too easily.
	agreeing := s.agreeing
	if s.err != nil {
		agreeing = agreeing * len(s.rows) / (len(s.rows) + 1)
	}
	return []int{s.knownHeaders, hasColumns, agreeing, len(s.header().Cells)}
}
