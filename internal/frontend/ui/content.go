package ui

// Widget is a card on a portal's home. It has Markup, a Problem, or a LaterURL from which the script fetches it.
type Widget struct {
	ID     string
	Label  string
	Width  int
	Markup string
	// Problem says why there is no Markup.
	Problem  string
	LaterURL string
	// WaitURL is the home page with every widget waited for.
	WaitURL string
}

// Content is a figure, a table or a chart. It has one of those, or none if there is nothing to show.
type Content struct {
	Label string
	Note  string
	// More leads to a fuller page, and File to all of a table's rows.
	More Link
	File Link
	// Within is set inside a card that has a heading. Otherwise the content is a card itself.
	Within bool
	// Name is for those who cannot see it. It is the Label, or else that of the card or page.
	Name string
	// None says that there is nothing to show.
	None string

	Figure *Figure
	Table  *Table
	Chart  *Drawing
}

// Figure is one number.
type Figure struct {
	Value string
	Unit  string
	// Change is the difference from an earlier value, and ChangeMeans the same as a sentence.
	Change      Cell
	ChangeIcon  string
	ChangeMeans string
}

// Drawing is a chart of Data, whose first column labels the rows. It has a Plot, or else Bars for each row.
type Drawing struct {
	Data Table
	// Summary describes a Plot to those who cannot see it.
	Summary string
	Plot    *Plot
	Bars    [][]string
	Zero    string
}

// Plot is SVG paths in a box of 1,000 by 1,000, with the labels of its axes.
type Plot struct {
	Grid, Zero string
	// Shapes has one for each series.
	Shapes []Shape
	// Ticks are evenly spaced, from the top down.
	Ticks []string
	// Labels has a set for a narrow, a medium and a wide plot.
	Labels [3][]PlotLabel
}

// Shape is the paths of one series.
type Shape struct{ Bars, Line, Dots string }

// PlotLabel is text at a percentage of a plot's width.
type PlotLabel struct{ At, Text string }
