package ui

// Comparison is some records, before and after a change.
type Comparison struct {
	Noun    string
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
}

// Difference is one field. A hidden one has no values to show.
type Difference struct {
	Label         string
	Before, After Cell
	Hidden        bool
}
