package ui

// Repeat is the part of a form that makes a schedule of it. With no Fields, Note says why it cannot.
type Repeat struct {
	Open   bool
	Note   string
	Fields []RepeatField
}

// RepeatField is a Field with the kinds of rule that use it, with spaces between them. The choice of the kind itself has none.
type RepeatField struct {
	Field
	Kinds string
}

// Schedules is the list of schedules.
type Schedules struct {
	Frame   Frame
	Headers []Header
	Rows    []ScheduleRow
	Empty   Empty
	Pager   Pager
}

// ScheduleRow is a schedule in its list.
type ScheduleRow struct {
	Cells []Cell
	ScheduleButtons
}

// ScheduleButtons are what a reader can do with a schedule. Toggle posts, and the others lead to a question.
type ScheduleButtons struct {
	Toggle, RunNow, Remove Link
}

// Schedule is a schedule's page.
type Schedule struct {
	Frame    Frame
	Status   Cell
	Headline string
	Notices  []Notice
	ScheduleButtons
	Facts, Inputs []Fact
	Occurrences   Table
}
