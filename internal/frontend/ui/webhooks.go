package ui

// Webhooks is the list of deliveries.
type Webhooks struct {
	Frame    Frame
	Intro    string
	Controls []Link
	Tabs     []Link
	Headers  []Header
	Rows     []Delivery
	Empty    Empty
	Pager    Pager
	// ResendURL takes the ID of a row.
	ResendURL string
}

// Delivery is a row of Webhooks. It has no ID while it is being sent.
type Delivery struct {
	ID    string
	Cells []Cell
}
