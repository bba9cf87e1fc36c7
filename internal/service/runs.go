package service

import (
	"time"

	"gorm.io/gorm"

	"github.com/rundesk/rundesk/internal/declared/catalog"
	"github.com/rundesk/rundesk/internal/store/runstore"
	"github.com/rundesk/rundesk/internal/work/dispatch"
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
	return rs.caller.redactRun(stored, messages), nil
}

// RunFilter narrows a list of runs. Every value that it holds must match.
type RunFilter struct {
	States []string
	// Outcomes may also hold "active", for the runs that have yet to end.
	Outcomes []string
	// Actions are full names, such as orders.archive.
	Actions  []string
	Tags     []string
	Resource string
	// Mine takes the caller's own runs, and Unseen those of them whose ending they have not seen.
	Mine, Unseen bool
}

// CheckTag refuses text that no run can have as a tag.
func CheckTag(tag string) error { return dispatch.CheckTag(tag) }

// List returns a page of runs, without their inputs and results.
func (rs Runs) List(filter RunFilter, request PageRequest) (Page[*Run], error) {
	c := rs.caller
	where := conditions{c.visibleRuns}
	where.addEach(equals("state"), filter.States...)
	where.addEach(runstore.WithOutcome, filter.Outcomes...)
	where.addEach(withAction, filter.Actions...)
	where.addEach(runstore.WithTag, filter.Tags...)
	where.addIfSet(equals("resource"), filter.Resource)
	if filter.Mine {
		where.addEach(equals("initiator_id"), c.Actor.ID)
	}
	if filter.Unseen {
		where.addEach(runstore.Unseen, c.Actor.ID)
	}
	return readPage(where.apply(runstore.Table.All(c.db)), request, c.newRun)
}

// AnyActive reports whether any run has yet to end.
func (rs Runs) AnyActive() (bool, error) { return runstore.AnyActive(rs.visible()) }

// Active returns the newest runs that have yet to end.
func (rs Runs) Active(limit int) ([]*Run, error) {
	stored, err := runstore.InFlight(rs.visible(), limit)
	return rs.caller.newRuns(stored), err
}

// EndedSince returns the runs that have ended most lately.
func (rs Runs) EndedSince(since time.Time, limit int) ([]*Run, error) {
	stored, err := runstore.EndedSince(rs.visible(), since, limit)
	return rs.caller.newRuns(stored), err
}

// ForBanner returns a resource's runs that are active, that ended after since, or that are the
// caller's own, ended badly and are unseen. The active ones come first.
func (rs Runs) ForBanner(view *catalog.View, since time.Time, limit int) ([]*Run, error) {
	stored, err := runstore.BannerRuns(rs.visible(), view.Resource.Name, rs.caller.Actor.ID, since, limit)
	return rs.caller.newRuns(stored), err
}

// MarkAllSeen notes that the caller has seen how each of their own runs ended.
func (rs Runs) MarkAllSeen() error { return runstore.MarkAllSeen(rs.visible(), rs.caller.Actor.ID) }
