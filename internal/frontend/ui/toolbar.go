package ui

import "net/url"

// Toolbar is a list's search and filters.
type Toolbar struct {
	URL string
	// SearchLabel is empty where there is no search.
	SearchLabel string
	SearchName  string
	Search      string
	SearchLimit int
	Filters     []Filter
	Hidden      []Hidden
	ClearURL    string
	// Applied is the search, filters and sort of the rows that are shown.
	Applied url.Values
}

// Filter is a chip of a Toolbar. It opens a Range, a Panel, or else a choice of one of Options. Beside a Range, a Panel has
// only its Emptiness.
type Filter struct {
	Name    string
	Label   string
	Options []Option
	Range   *Range
	Panel   *FilterPanel
	// Fixed is the value of a filter that can only be removed.
	Fixed *Option
}

// FilterPanel is a filter that opens, to show checkboxes or radio buttons.
type FilterPanel struct {
	Open bool
	// Values has the options. With a PickerURL, its Value is the search for them.
	Values Field
	// Emptiness has no Options if the filter does not offer it.
	Emptiness Field
	// Finder is the id of the form that searches a picker without scripts, and FinderHidden what that form carries.
	Finder       string
	FinderHidden []Hidden
}

// Range is a Toolbar's pair of days or of numbers.
type Range struct {
	Dates bool
	// AsText is set for numbers that the browser's own control would misread.
	AsText   bool
	From, To Hidden
}
