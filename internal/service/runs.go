package service

import (
	"time"

	"gorm.io/gorm"

	"github.com/rundesk/rundesk/internal/declared/catalog"
	"github.com/rundesk/rundesk/internal/store/runstore"
)

// Runs is the runs that a caller may know of.
type Runs struct{ caller *Caller }

// Runs returns the runs that the caller may know of.
func (c *Caller) Runs() Runs { return Runs{c} }

// visible is a query of the runs that the caller may know of.
func (rs Runs) visible() *gorm.DB { return rs.caller.visibleRuns(rs.caller.db) }

// Get returns one run. One that is not visible reads the same as one that does not exist.
func (rs Runs) Get(id string) (*Run, error) {
	stored, messages, err := runstore.FindWithMessages(rs.visible(), id)
	if err != nil {
		return nil, err
	}
	run := rs.caller.redactRun(stored, messages)
	if run.May.Cancel, err = rs.caller.mayCancel(stored); err != nil {
		return nil, err
	}
	return run, rs.caller.addRetries(run)
}

// Active returns runs that have yet to end: first those that are running, and last the scheduled ones.
func (rs Runs) Active(limit int) ([]*Run, error) {
	return rs.caller.newRuns(runstore.InFlight(rs.visible(), limit))
}

// EndedSince returns the runs that have ended most lately.
func (rs Runs) EndedSince(since time.Time, limit int) ([]*Run, error) {
	return rs.caller.newRuns(runstore.EndedSince(rs.visible(), since, limit))
}

// ForBanner returns a resource's runs that are active, that ended after since, or that are the
// caller's own, ended badly and are unseen. Those under way come first, and scheduled ones last.
func (rs Runs) ForBanner(view *catalog.View, since time.Time, limit int) ([]*Run, error) {
	return rs.caller.newRuns(runstore.BannerRuns(rs.visible(), view.Resource.Name, rs.caller.Actor.ID, since, limit))
}

// MarkAllSeen notes that the caller has seen how each of their own runs ended.
func (rs Runs) MarkAllSeen() error { return runstore.MarkAllSeen(rs.visible(), rs.caller.Actor.ID) }

// Activity returns a text that changes when a run is submitted, falls due or ends. It costs the same however many have ended.
func (rs Runs) Activity() (string, error) {
	return runstore.Activity(rs.caller.db, rs.caller.visibleRuns)
}
