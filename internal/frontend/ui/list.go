package ui

// Index is a resource's list page.
type Index struct {
	Frame   Frame
	Actions []Link
	Banner  *Banner
	Toolbar Toolbar
	Views   SavedViews
	Layout  Layout
	Bulk    *Bulk
	// Keyless rows cannot be ticked, so a bulk action takes all that match.
	Keyless bool
	Headers []Header
	Rows    []Row
	Empty   Empty
	Pager   Pager
}

// Bulk is the form around a list's rows.
type Bulk struct {
	Actions []Link
	// ForLater are those that can be put on a schedule, if nothing matches now.
	ForLater []Link
	Hidden   []Hidden
	// Selection names the list's selection for the script, and Match says what it was made under.
	Selection string
	Match     string
	Nouns     string
	// Total is the number of matching records, or "" if it is not known exactly.
	Total      string
	Everything bool
	Summary    string
	SelectAll  Link
	ClearURL   string
	Words      SelectionWords
}

// Blank is where the script fills in a phrase that a page has given it.
const Blank = "{}"

// SelectionWords are the script's phrases about a selection. One that has a count is given for each plural form.
type SelectionWords struct {
	None      string            `json:"none"`
	Some      map[string]string `json:"some"`
	All       map[string]string `json:"all"`
	Matching  string            `json:"matching"`
	Except    map[string]string `json:"except"`
	Elsewhere map[string]string `json:"elsewhere"`
	Untick    string            `json:"untick"`
}

// Header heads a column. Sorted is "ascending", "descending" or "".
type Header struct {
	Label   string
	SortURL string
	Sorted  string
	Number  bool
	// Menus is set for the last column of a list whose rows have menus. It has no label.
	Menus bool
}

// Row is a record in a list. Its first cell leads to it.
type Row struct {
	Key   string
	Title string
	Cells []Cell
	// Actions are those that can be run on the record.
	Actions []Link
}

// Empty stands in for a list with no rows, and says what to do next.
type Empty struct {
	Icon  string
	Title string
	Text  string
	Next  Link
}

// Pager is a list's count, and the way to the pages beside this one.
type Pager struct {
	Summary       string
	First         string
	Previous      string
	PreviousLabel string
	Next          string
}

// Show is a record's page.
type Show struct {
	Frame   Frame
	Actions []Link
	Facts   []Fact
	Related []Related
	// Runs is the latest that have touched the record.
	Runs *Table
	// Changes is the latest that runs have recorded of it.
	Changes *Comparison
}

// Related is the first few of the records that are listed under the one on a page.
type Related struct {
	// All leads to the whole list, and has its title.
	All     Link
	ID      string
	Actions []Link
	Headers []Header
	Rows    []Row
	// Summary counts the records, or says why none are shown.
	Summary string
	// More are other lists of the same relation.
	More []Link
}

// SavedViews is a list's saved views, and the form that saves another.
type SavedViews struct {
	All   Link
	Views []SavedView

	URL    string
	Hidden []Hidden
	// Name and Shared are those of the reader's own view, if the list is one.
	Name    string
	Shared  bool
	MaxName int
	// Place is where a view is shared.
	Place string
}

// SavedView leads to a list. It has an ID if the reader may delete it.
type SavedView struct {
	Link
	ID   string
	Note string
}

// Layout is the choice of a list's columns and page size.
type Layout struct {
	URL            string
	Hidden         []Hidden
	Columns, Sizes []Option
	// Changed is set if the columns are not the declared ones.
	Changed bool
}
