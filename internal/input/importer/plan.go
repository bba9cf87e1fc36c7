// Package importer reads a sheet as rows of a form. Survey looks at a whole file
// and makes a Plan, or says what a person must decide first; Read follows the
// plan. What could be read two ways is a question or a row's problem, never a guess.
package importer

import (
	"crypto/sha256"
	"encoding/hex"
	"strings"

	"github.com/rundesk/rundesk/internal/input/sheets"
	"github.com/rundesk/rundesk/internal/text/message"
)

// How much of a file a Report quotes.
const (
	PreviewRows = 10
	MaxProblems = 50
)

// Plan is how to read one file. It gives the same rows in any process.
type Plan struct {
	// Choices has every option and every field's column. It has a convention
	// only for a column in which some value depends on one, or where one was chosen.
	Choices Choices  `json:"choices"`
	Header  []string `json:"header"`
	Rows    int64    `json:"rows"`
	// Width is how many cells a row of CSV may have. One with more has been
	// shifted by a delimiter that should have been in quotes.
	Width int `json:"width,omitempty"`
	// Revision is that of the rules by which cells are read. A stored plan keeps its own.
	Revision int `json:"revision,omitempty"`
	// Repeated gives, for each row that shares its key, the number of another that has it.
	Repeated map[int]int `json:"repeated,omitempty"`
	// InOrder is set if rows that share a key are all to be applied, so that the last must be written last.
	InOrder bool `json:"in_order,omitempty"`
	// Failing is how many rows fail for what they hold, whatever is in the database. SoundAtStart is how many come before the first.
	Failing      int64 `json:"failing,omitempty"`
	SoundAtStart int64 `json:"sound_at_start,omitempty"`
	// Warnings say what was assumed about the file, and what of it is not imported.
	Warnings []message.Text `json:"warnings,omitempty"`
}

// revision 1 reads codes as they are shown, a dash as zero and keys in one Unicode form, and it
// sees through a workbook's placeholders and noise.
const revision = 1

// NeedsRevision reports whether a process that knows no revisions would read other rows than were checked.
func (p Plan) NeedsRevision() bool {
	o := p.Choices.Options
	isPlainCSV := o.Quote == sheets.DoubleQuotes && o.Delimiter != sheets.Spaces && o.HeaderRow != sheets.NoHeader
	return p.Revision > 0 && (!isPlainCSV || len(p.Repeated) > 0)
}

// HeaderDigest tells the plan's header from any other.
func (p Plan) HeaderDigest() string {
	sum := sha256.Sum256([]byte(strings.Join(p.Header, "\x00")))
	return hex.EncodeToString(sum[:8])
}

// Report is what an Inspection found in a file. The check page shows it before the import starts.
type Report struct {
	Plan        Plan
	Detected    sheets.Detected
	Columns     []Column   // one for each field, in the form's order
	Ignored     []string   // headers that no field reads
	Questions   []Question // what a person must choose first
	Blockers    []Blocker
	Preview     []PreviewRow // the first PreviewRows rows
	Problems    []Problem    // the first MaxProblems
	ProblemRows int64        // how many rows have any problem
	// FirstRow has an excerpt of each cell of the first row, by which to know a column that has no name.
	FirstRow []string
	// ColumnsDropped is set if the chosen columns were those of another table, and so were detected again.
	ColumnsDropped bool
	// Mapping has the columns that were chosen or remembered, and Recalled names the fields of those that were remembered.
	Mapping  Mapping
	Recalled []string
}

// Ready reports whether the plan may be run. Rows with problems fail one by one.
func (r *Report) Ready() bool { return len(r.Questions) == 0 && len(r.Blockers) == 0 }

// Column says where a field is read from.
type Column struct {
	Field, Label string
	Required     bool            // the file must have it
	Column       int             // 1-based; 0 for none
	Convention   string          // a notation.Convention; "" if no cell depends on one
	Alternatives []sheets.Choice // the conventions of its kind of field
}

// Blocker is a reason why the file cannot be imported as it stands.
type Blocker struct {
	Text message.Text
	// TextWithOption is set if an option would remove the blocker. It says what Text
	// says and names that option, for a script, which has no menus to choose from.
	TextWithOption message.Text
}

// ForScript returns the blocker's message, naming the option that would remove it if there is one.
func (b Blocker) ForScript() message.Text {
	if b.TextWithOption.IsZero() {
		return b.Text
	}
	return b.TextWithOption
}

func blockerf(format string, args ...any) Blocker { return Blocker{Text: message.New(format, args...)} }

// Question asks a person to choose how the file is read, where it could be read in several ways.
type Question struct {
	Name    string // the option that answers it, as ParseChoices knows it
	Text    message.Text
	Answers []sheets.Choice
	Samples map[string]string // as in sheets.Ambiguity
}

// PreviewRow is one of the file's first rows, as it will be read.
type PreviewRow struct {
	Number  int
	Values  []string // in the order of Columns; a cell that cannot be read is as it stands
	Problem message.Text
	// Unread has the indexes of the values that are as they stand.
	Unread []int
}

// Problem is one reason why a row will fail.
type Problem struct {
	Row    int
	Column message.Text // "price (column C)", or empty if it is about the whole row
	Text   message.Text // a sentence, which names the column too
}
