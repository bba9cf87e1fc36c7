package ui

// News is one of the reader's notices.
type News struct {
	// ID is that of its run or request. Key also differs between two notices about the same one.
	ID, Key    string
	Title, URL string
	Text, When string
	Tone, Icon string
	Unread     bool
}

// NewsPage lists the reader's notices.
type NewsPage struct {
	Frame    Frame
	Controls []Link
	News     []News
	// ReadURL marks one as read.
	ReadURL string
	Note    string
	Empty   Empty
}

// Pulse is what every page asks for now and then, to learn of what has happened elsewhere.
type Pulse struct {
	URL, ReadURL string
	// Unread is the count for the tab's title, and Counts are the entries of the navigation that have one.
	Unread string
	Counts []Link
	// Activity changes when a run begins or ends.
	Activity string
	// Fresh are the unread notices that have come since the page was loaded.
	Fresh []News
	// InSight is the id of the page's own run or request, if there is an unread notice about it.
	InSight string
}
