// Package ui describes pages as plain structs, with text and URLs already built.
// The web package fills them in, and the views package renders them.
package ui

import "context"

// Frame is what surrounds every page of a portal.
type Frame struct {
	App    string
	Title  string
	Home   string
	Place  string
	Places []Link
	Nav    []Link
	User   string
	Email  string
	Crumbs []Link
	// Back leads to the list that the reader came from, if it has a URL.
	Back   Link
	Flash  Notice
	Search Search
	SignIn string
	// SignOut and Account are empty where the application has no such page.
	SignOut string
	Account string
	Pulse   Pulse
	// Progress goes before the title of the browser's tab.
	Progress string
	// Refresh, in seconds, reloads the page where scripts are off.
	Refresh int
	// UsedSelection names a selection that the script can forget.
	UsedSelection string
}

// Link leads somewhere. As a button, Danger makes it red, and Current the main one.
type Link struct {
	Label   string
	URL     string
	Icon    string
	Current bool
	Danger  bool
	// Count marks an entry of a menu, and CountMeans says with what.
	Count      string
	CountMeans string
}

// Notice is a coloured message, shown if it has Text.
type Notice struct {
	Tone string
	Text string
	Link Link
}

// Cell is a formatted value. A Tone makes it a badge.
type Cell struct {
	Text   string
	URL    string
	Tone   string
	Number bool
	Wrap   bool
	// Items, if any, are shown one by one in place of Text.
	Items []string
	// Own, if set, gives the application's own markup, which is shown in place of Text unless it is empty.
	Own func(context.Context) string
	// In a table, Note and More make a quieter second line.
	Note string
	More Link
}

// Fact is a labelled list of values.
type Fact struct {
	Label string
	Cells []Cell
}

// Option is an entry of a menu, or a checkbox or radio button.
type Option struct {
	Value string
	Label string
	// Detail is a second line, for a checkbox or a radio button.
	Detail   string
	Selected bool
}

// Hidden is a hidden input.
type Hidden struct{ Name, Value string }

// Login is the sign-in page.
type Login struct {
	App      string
	Email    string
	ReturnTo string
	Notice   Notice
}

// Problem is an error page. Without a Frame, it stands alone.
type Problem struct {
	Frame   *Frame
	App     string
	Title   string
	Text    string
	Back    Link
	SignOut string
}
