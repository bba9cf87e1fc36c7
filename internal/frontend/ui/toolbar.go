package ui

// Toolbar is a list's search and filters.
type Toolbar struct {
	URL string
	// SearchLabel is empty where there is no search.
	SearchLabel string
	SearchName  string
	Search      string
	SearchLimit int
	Filters     []Filter
	Ranges      []Range
	Hidden      []Hidden
	ClearURL    string
}

// Filter is a menu of a Toolbar.
type Filter struct {
	Name    string
	Label   string
	Options []Option
}

// Range is a Toolbar's pair of days or of numbers.
type Range struct {
	Label    string
	Dates    bool
	From, To Hidden
}
