package ui

// Comparison is some records, before and after a change.
type Comparison struct {
	Noun    string
	Notes   []string
	Records []Compared
	Pager   Pager
	More    Link
}

// Compared is one record: its fields that differ, or else an outcome.
type Compared struct {
	Record  Cell
	Fields  []Difference
	Outcome Cell
	Reason  string
}

// Difference is one field. A hidden one has no values to show.
type Difference struct {
	Label         string
	Before, After Cell
	Hidden        bool
}
