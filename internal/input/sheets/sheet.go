// Package sheets turns CSV, TSV and XLSX files into cells and cells into files,
// a row at a time. It knows nothing of what the cells mean.
//
// Workbooks are read and written here and not with excelize, which holds the
// whole archive in memory both ways and whose row iterator does not tell a date
// or an error from text. The tests use it as an independent check.
package sheets

import (
	"io"
	"iter"
	"strings"

	"github.com/rundesk/rundesk/internal/text/message"
)

// The formats of a file.
const (
	CSV  = "csv"
	XLSX = "xlsx"
)

// Detected says how a file is being read.
type Detected struct {
	Format string
	Options
	Worksheets  []string // the names of all a workbook's worksheets
	Ambiguities []Ambiguity
}

// Ambiguity is an option that detection could only guess. The sheet is read with the
// likeliest value, which a person should confirm before anything depends on it.
type Ambiguity struct {
	Option  string
	Text    message.Text
	Answers []Choice
	// Samples has some of the file's words as each answer reads them, by the answer's value. It may be nil.
	Samples map[string]string
	// Assumption is set if the guess will do where there is nobody to ask. It says what was assumed.
	Assumption message.Text
	// Minor is set if it will do even where there is somebody.
	Minor bool
}

// Sheet is one table of an open file. It is not safe for concurrent use.
type Sheet struct {
	detected Detected
	header   []string
	rows     iter.Seq2[Row, error] // every row that is not blank
	book     *workbook             // nil for CSV
}

// Open finds the table in a file, detecting whatever o leaves at zero. known
// reports whether text is a header that the caller expects, and may be nil.
// What is wrong with the file itself, here or in Rows, is an *Error.
func Open(file io.ReaderAt, size int64, o Options, known func(header string) bool) (*Sheet, error) {
	if err := o.Validate(); err != nil {
		return nil, err
	}
	if size > MaxFileSize {
		return nil, errorf("The file is larger than %d GB. Split it into smaller files.", MaxFileSize>>30)
	}
	content := io.NewSectionReader(storageReader{file}, 0, size)
	format, err := detectFormat(content)
	if err != nil {
		return nil, err
	}
	if format == XLSX {
		return openWorkbook(content, o, known)
	}
	return openText(content, o, known)
}

// Detected returns the format and the options in force.
func (s *Sheet) Detected() Detected { return s.detected }

// Header returns the names of the columns from column A on. One may be empty.
func (s *Sheet) Header() []string { return s.header }

// Rows yields the rows below the header that are not blank, from the start on
// every call. Each has at least as many cells as the header. An error ends it.
func (s *Sheet) Rows() iter.Seq2[Row, error] {
	return func(yield func(Row, error) bool) {
		for row, err := range s.rows {
			if err != nil {
				yield(Row{}, err)
				return
			}
			if row.Number <= s.detected.HeaderRow {
				continue
			}
			if missing := len(s.header) - len(row.Cells); missing > 0 {
				row.Cells = append(row.Cells, make([]Cell, missing)...)
			}
			if !yield(row, nil) {
				return
			}
		}
	}
}

// Close removes temporary files. It does not close the file given to Open.
func (s *Sheet) Close() error {
	if s.book == nil {
		return nil
	}
	return s.book.strings.close()
}

// setHeader takes the header of a table, so that Rows starts below it. chosen is the option as it was given.
func (s *Sheet) setHeader(t tableStart, chosen int) {
	if chosen == NoHeader {
		s.detected.HeaderRow, s.header = NoHeader, make([]string, t.width(s.detected.Format))
		return
	}
	s.detected.HeaderRow = t.header().Number
	for _, cell := range t.header().Cells {
		s.header = append(s.header, strings.TrimFunc(cell.Text, isPadding))
	}
	if chosen == 0 {
		s.ask(t.doubtHeader())
	}
}

// ask adds a question, unless it is nil.
func (s *Sheet) ask(question *Ambiguity) {
	if question != nil {
		s.detected.Ambiguities = append(s.detected.Ambiguities, *question)
	}
}
