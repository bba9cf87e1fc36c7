package ui

// Table is a list of cells, whose first column leads to each row.
type Table struct {
	Headers []Header
	Rows    [][]Cell
	Empty   Empty
	Pager   Pager
}

// ListPage is a plain list: approvals, failures, or the audit log.
type ListPage struct {
	Frame   Frame
	Actions []Link
	Tabs    []Link
	Toolbar Toolbar
	Table   Table
}

// Rule is a remembered approval in its list.
type Rule struct {
	Cells     []Cell
	RevokeURL string
}

// Rules is the list of remembered approvals.
type Rules struct {
	Frame   Frame
	Tabs    []Link
	Headers []Header
	Rules   []Rule
	Empty   Empty
	Note    string
}

// Approval is the part of an approval's page that polls.
type Approval struct {
	Title    string
	Crumbs   []Link
	Status   Cell
	PollURL  string
	Headline string
	Notices  []Notice
	Links    []Link
	Controls []Link
	Decision *Decision
	Facts    []Fact
	// A poll leaves these out.
	Preview *Comparison
	Changes *ImportChanges
	Inputs  []Fact
	Targets *Table
}

// Decision is an approver's two forms.
type Decision struct {
	// Summary is the request's title with what its targets come to. SummaryNote says what that leaves out, or why there is none.
	Summary, SummaryNote string
	// Cascade says what else a delete would reach.
	Cascade    []string
	ApproveURL string
	DenyURL    string
	Approve    Link
	// Remember says what a rule would cover, and is empty if there can be none.
	Remember string
	Periods  []Option
	Reason   Field
	// Hidden goes with the Reason.
	Hidden []Hidden
}
