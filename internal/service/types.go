package service

import (
	"strings"

	"gorm.io/gorm"

	"github.com/rundesk/rundesk/internal/store/accounts"
	"github.com/rundesk/rundesk/internal/store/records"
	"github.com/rundesk/rundesk/internal/store/runstore"
	"github.com/rundesk/rundesk/internal/work/crud"
	"github.com/rundesk/rundesk/internal/work/dispatch"
	"github.com/rundesk/rundesk/internal/work/preview"
)

// Types of the packages below that front ends are handed or fill in. A front end imports none of those packages.
type (
	// PageRequest asks for a page of a list, by its sort and a cursor.
	PageRequest = records.PageRequest
	// Choice is which records someone chose for a bulk action.
	Choice = dispatch.Choice
	// Selection is a Choice once it is frozen.
	Selection = runstore.Selection
	// SheetCheck is the error of an import whose sender has yet to see how its file will be read.
	SheetCheck = dispatch.SheetNotReviewed
	// CheckQueued is the error of an import whose file a worker is to check first.
	CheckQueued = dispatch.CheckQueued
	// Change is one record before and after work.
	Change = preview.Line
	// Cascade is what else a delete would reach.
	Cascade = preview.Cascade
	// Row is a change to a record that is not itself the target.
	Row = preview.Row
	// TableCounts is how many rows work writes, table by table.
	TableCounts = preview.Counts
	// Event is a line of a run's timeline, and EventKind says what happened.
	Event     = runstore.Event
	EventKind = runstore.EventKind
	// LogLine is a line that a run's work wrote.
	LogLine = runstore.LogLine
	// OutsideRun is what a tenant is told of a run that was started outside it.
	OutsideRun = runstore.OutsideRun
	// Rule is a remembered approval.
	Rule = runstore.Rule
	// Role is a user's role in one tenant.
	Role = accounts.Role
	// Token describes an API token that has not been revoked.
	Token = accounts.TokenListing
	// UserSummary is a user with their roles on one line.
	UserSummary = accounts.Listing
	// Identity is an application's own users and sign-in.
	Identity = accounts.Host
)

// The names under which problems that belong to no declared input are reported, and that of an edit form's version.
const (
	StartAtField = dispatch.StartAtField
	// TryFirstField is the same for Submission.TryFirst.
	TryFirstField = dispatch.TryFirstField
	TargetsField  = dispatch.TargetsField
	VersionField  = crud.VersionInput
	SeenField     = crud.SeenInput
)

// The outcomes of a Change that are not dispositions.
const (
	Unchanged = preview.Unchanged
	Added     = preview.Added
	Deleted   = preview.Deleted
	Hidden    = preview.Hidden
	Concealed = preview.Concealed
)

// The events of a run before its last, which has the name of its final state.
const (
	EventQueued     = runstore.EventQueued
	EventStarted    = runstore.EventStarted
	EventWorkerLost = runstore.EventWorkerLost
	EventStalled    = runstore.EventStalled
	EventJobLost    = runstore.EventJobLost
	EventHandedBack = runstore.EventHandedBack
	EventContinued  = runstore.EventContinued
	EventPaused     = runstore.EventPaused
	EventResumed    = runstore.EventResumed
	EventStopAsked  = runstore.EventStopAsked

	EventLimited     = runstore.EventLimited
	EventLimitLifted = runstore.EventLimitLifted
)

// Page is part of a list, with the cursors of the pages before and after it, if there are any.
type Page[T any] struct {
	Items          []T
	Next, Previous string
}

// readPage reads a page of one of Rundesk's own tables, whose model is Row.
func readPage[Row, Item any](set records.Query, request PageRequest, item func(*Row) Item) (Page[Item], error) {
	found, err := set.Page(request)
	page := Page[Item]{Next: found.Next, Previous: found.Previous}
	for _, record := range found.Records {
		page.Items = append(page.Items, item(record.(*Row)))
	}
	return page, err
}

// conditions narrow a list. All of them must hold.
type conditions []func(*gorm.DB) *gorm.DB

func (c *conditions) add(condition func(*gorm.DB) *gorm.DB) { *c = append(*c, condition) }

// addEach adds a condition for each value.
func (c *conditions) addEach(where func(*gorm.DB, string) *gorm.DB, values ...string) {
	for _, value := range values {
		c.add(func(db *gorm.DB) *gorm.DB { return where(db, value) })
	}
}

func (c conditions) apply(set records.Query) records.Query {
	for _, condition := range c {
		set = set.Scope(condition)
	}
	return set
}

// equals returns the condition that a column has a value.
func equals(column string) func(*gorm.DB, string) *gorm.DB {
	return func(db *gorm.DB, value string) *gorm.DB { return db.Where(column+" = ?", value) }
}

// withAction narrows runs, approvals or audit entries to an action's full name, such as orders.archive.
func withAction(db *gorm.DB, name string) *gorm.DB {
	resource, action, _ := strings.Cut(name, ".")
	return db.Where("resource = ? AND action = ?", resource, action)
}

// addIfSet adds a condition for a value, unless it is empty.
func (c *conditions) addIfSet(where func(*gorm.DB, string) *gorm.DB, value string) {
	if value != "" {
		c.addEach(where, value)
	}
}

// MaxTicked is the most records that a Choice can list one by one.
const MaxTicked = dispatch.MaxTicked
