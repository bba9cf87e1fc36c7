package ui

// RunSummary is a run in a line.
type RunSummary struct {
	ID     string
	Title  string
	URL    string
	Status Cell
	Bar    Bar
	Tally  string
	By     string
	Tenant string
	When   string
	// Starts is set for a scheduled run.
	Starts string
	// Unseen is set for the reader's own run whose ending they have not seen.
	Unseen bool
	// DismissURL is set in a banner, for the reader's own run that ended badly.
	DismissURL string
}

// Bar is a progress bar. With no Max, it is a moving bar.
type Bar struct {
	Value int64
	Max   int64
}

// Banner is the runs in flight against a resource. It polls while it has a PollURL.
type Banner struct {
	PollURL  string
	WakeURL  string
	Runs     []RunSummary
	More     Link
	Reload   string
	ReturnTo string
	// TabTitle is how far the reader's own run has got.
	TabTitle string
}

// RunList is the part of the runs index that polls.
type RunList struct {
	// WakeURL is asked, while there is no PollURL, when a run begins.
	PollURL, WakeURL string
	Headers          []Header
	Runs             []RunSummary
	ShowTenants      bool
	Empty            Empty
	Pager            Pager
}

// RunsIndex is the runs index.
type RunsIndex struct {
	Frame    Frame
	Controls []Link
	Toolbar  Toolbar
	List     RunList
	// Outside lists runs on the tenant's records that were started outside it. It is nil if there are none.
	Outside *Table
}

// Run is the part of a run's page that polls.
type Run struct {
	RunSummary
	Crumbs   []Link
	PollURL  string
	SeenURL  string
	Controls []Link
	Links    []Link
	Headline string
	Percent  string
	Pace     []string
	Chart    *Chart
	Counts   []Fact
	Notices  []Notice
	Result   *Result
	Failures []Failures
	Changes  *Comparison
	Tried    []Cell
	Log      []Moment
	LogMore  Link
	Facts    []Fact
	Timeline []Moment
	// EarlierEvents is set if Timeline does not begin with the first.
	EarlierEvents Link
	// Stops lead to a confirmation.
	Stops []Link
	// TabTitle goes before the title of the browser's tab.
	TabTitle string
	// Inputs never change, so a poll leaves them out.
	Inputs []Fact
}

// The size of the box that a Chart's paths are in. It is stretched to fit the page.
const (
	ChartWidth  = 600
	ChartHeight = 100
)

// Chart is a run's rate over time.
type Chart struct {
	// Line and Area are SVG paths.
	Line, Area string
	// Top and End label the axes. Summary stands in for the drawing.
	Top, End, Summary string
}

// Result is what a run gave back.
type Result struct {
	Message  string
	Value    string
	Download Link
	Content  []Content
}

// Failures is a titled list of the targets that did not succeed, by reason.
type Failures struct {
	ID     string
	Title  string
	Note   string
	Groups []FailureGroup
	Links  []Link
}

// FailureGroup is the targets that share a reason.
type FailureGroup struct {
	ID          string
	Disposition Cell
	Reason      string
	Count       string
	Samples     []Cell
	More        Link
	// Select opens the group on its resource's list.
	Select Link
}

// Moment is a line of a timeline or a log.
type Moment struct {
	Text string
	When string
	Tone string
}

// Overview is the part of the home page that polls. It has approvals if it has AllApprovals.
type Overview struct {
	PollURL, WakeURL                 string
	Active, Ended                    RunList
	Approvals                        Table
	AllActive, AllRuns, AllApprovals Link
}

// Confirmation is a page that asks before a step that cannot be taken back.
type Confirmation struct {
	Frame Frame
	// Standing says how things are, and Effects what the step will do.
	Standing string
	Effects  []string
	// Affected are the runs that it will reach.
	Affected     []RunSummary
	Submit, Back Link
}
