package ui

// Search is where the one search is asked, and the most characters that it takes.
type Search struct {
	URL   string
	Limit int
}

// SearchResults is what the one search has found.
type SearchResults struct {
	Text    string
	Summary string
	Groups  []ResultGroup
}

// ResultGroup is the first results of one kind.
type ResultGroup struct {
	Label   string
	Results []SearchResult
	// Problem says why there are none.
	Problem string
	More    Link
}

// SearchResult leads to something that was found.
type SearchResult struct {
	Link
	Detail string
}
