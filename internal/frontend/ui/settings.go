package ui

// Settings is a page of small forms: one's own account, or a user's.
type Settings struct {
	Frame  Frame
	Status Cell
	Secret Secret
	Panels []Panel
}

// Secret is a password or a token, shown this once.
type Secret struct{ Kind, Text, Value string }

// Panel is a card with a form, under a list whose rows can each be taken away.
type Panel struct {
	ID      string
	Title   string
	Text    string
	Problem string
	Headers []Header
	Rows    []Removable
	Fields  []Field
	Hidden  []Hidden
	Submit  Link
}

// Removable is a row with a button that posts a value.
type Removable struct {
	Cells  []Cell
	Remove Link
	Value  Hidden
	// Also, if it has a label, is a checkbox beside the button. Its Value is the input's name.
	Also Option
	// Note goes across the table, under the row.
	Note string
}
