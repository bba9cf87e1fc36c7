package ui

// Comparison is some records, before and after a change.
type Comparison struct {
	Noun string
	// Summary says what is written in every table.
	Summary string
	Notes   []string
	Records []Compared
	Pager   Pager
	More    Link
	// UndoURL is set if some of the records can be ticked. It takes those, and opens their undo.
	UndoURL string
}

// Compared is one record: its fields that differ, or else an outcome.
type Compared struct {
	Record  Cell
	Fields  []Difference
	Outcome Cell
	Reason  string
	// Tick is the record's key, if it can be ticked.
	Tick *string
	// Others is nil unless other rows are written for it.
	Others *OtherRows
}

// Difference is one field. A hidden one has no values to show.
type Difference struct {
	Label         string
	Before, After Cell
	Hidden        bool
}

// OtherRows is what is written for a target besides its own row.
type OtherRows struct {
	Summary string
	// Open is set if they show without being asked for.
	Open  bool
	Rows  []Compared
	Notes []string
	More  Link
}
