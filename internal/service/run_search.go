package service

import (
	"slices"
	"strings"

	"github.com/google/uuid"
	"gorm.io/gorm"
	"gorm.io/gorm/clause"

	"github.com/rundesk/rundesk/internal/store/records"
	"github.com/rundesk/rundesk/internal/store/runstore"
	"github.com/rundesk/rundesk/internal/text/fault"
	"github.com/rundesk/rundesk/internal/work/dispatch"
)

// RunFilter narrows a list of runs. Every value that it holds must match.
type RunFilter struct {
	// Search is what a search box takes: a run's or an approval's id, a record such as "order 1042", or words
	// that are each found in the action, the initiator's name, a tag or the start of the id.
	Search string
	// Person is the initiator's id, or a part of their name.
	Person string
	// Record is the key of a target, which is a record of Resource.
	Resource, Record string
	// Dates are those of submission.
	Dates Dates

	States []string
	// Outcomes may also hold "active", for the runs that have yet to end, and "scheduled" or "queued" for pending ones.
	Outcomes []string
	// Actions are full names, such as orders.archive.
	Actions []string
	Tags    []string
	// Mine takes the caller's own runs, and Unseen those of them whose ending they have not seen.
	Mine, Unseen bool
	// FullPages looks through any number of runs to fill a page.
	FullPages bool
}

// isByID reports whether the search is for one id. Within a resource, it may also be the key of a record.
func (f RunFilter) isByID() bool { return uuid.Validate(f.Search) == nil && f.Resource == "" }

// isIndexed reports whether an index finds the filter's runs, however old they are.
func (f RunFilter) isIndexed() bool {
	yetToEnd := func(outcome string) bool {
		return slices.Contains([]string{"active", "scheduled", "queued", "pending", "running", "paused"}, outcome)
	}
	narrows := f.Search+f.Person+f.Resource != "" || len(f.States)+len(f.Outcomes)+len(f.Actions) > 0 || f.Mine
	return !narrows || f.isByID() || len(f.Tags) > 0 || f.Unseen || slices.ContainsFunc(f.Outcomes, yetToEnd)
}

// CheckTag refuses text that no run can have as a tag.
func CheckTag(tag string) error { return dispatch.CheckTag(tag) }

var newestRuns = PageRequest{Sort: "created_at", Descending: true}

// Search returns the newest runs that a search box finds, of those within its depth.
func (rs Runs) Search(text string, limit int) ([]*Run, error) {
	request := newestRuns
	request.Size = limit
	found, err := rs.List(RunFilter{Search: text}, request)
	return found.Items, err
}

// List returns a page of runs, without their inputs and results. Unless an index finds them, it looks through
// SearchDepth runs at a time. In another order than by date, it looks through only the newest.
func (rs Runs) List(filter RunFilter, request PageRequest) (Found[*Run], error) {
	c := rs.caller
	filter.Search = strings.TrimSpace(filter.Search)
	wider := filter.Dates.narrow(runstore.Table.All(records.WithoutPlanCache(c.db)).Scope(c.visibleRuns), "created_at")
	set, depth, err := rs.narrow(wider, filter)
	if err != nil {
		return Found[*Run]{}, err
	}
	var stretch records.Stretch
	switch {
	case request.Sort != newestRuns.Sort:
		set, stretch.StoppedAt, err = set.AmongFirst(wider, depth, newestRuns)
		if err == nil {
			stretch.Page, err = set.Page(request)
		}
	case filter.FullPages || filter.isIndexed():
		stretch.Page, err = set.Page(request)
	default:
		stretch, err = set.PageAmong(wider, depth, request)
	}
	if err != nil {
		return Found[*Run]{}, err
	}
	found, err := foundOf(wider, stretch, "created_at", c.newRun)
	if err != nil {
		return found, err
	}
	return found, c.addRetries(found.Items...)
}

// narrow applies all of a filter but its dates, and returns how many runs one page may look through.
func (rs Runs) narrow(set records.Query, filter RunFilter) (_ records.Query, depth int, err error) {
	c, depth := rs.caller, SearchDepth
	var where conditions
	where.addEach(equals("state"), filter.States...)
	where.addEach(runstore.WithOutcome, filter.Outcomes...)
	where.addEach(withAction, filter.Actions...)
	where.addEach(runstore.WithTag, filter.Tags...)
	where.addIfSet(equals("resource"), filter.Resource)
	where.addIfSet(startedBy, filter.Person)
	if filter.Mine {
		where.addEach(equals("initiator_id"), c.Actor.ID)
	}
	if filter.Unseen {
		where.addEach(runstore.Unseen, c.Actor.ID)
	}
	set = where.apply(set)

	if filter.Record != "" {
		onRecord, err := rs.onRecord(filter.Resource, filter.Record)
		if err != nil {
			return set, 0, err
		}
		set, depth = set.Where(onRecord), RecordSearchDepth
	}
	if filter.Search == "" {
		return set, depth, nil
	}
	if filter.isByID() {
		return set.Where(runstore.RunHasID(uuid.MustParse(filter.Search))), depth, nil
	}
	byWords, err := eachWord(filter.Search, c.orTranslated(runstore.RunHasWord))
	if err != nil {
		return set, 0, err
	}
	byRecord, err := rs.targeting(c.recordsNamed(filter.Search, filter.Resource))
	if len(byRecord) > 0 {
		depth = RecordSearchDepth
	}
	return set.Where(records.AnyOf(append([]clause.Expr{byWords}, byRecord...))), depth, err
}

func startedBy(db *gorm.DB, person string) *gorm.DB {
	return db.Where("initiator_id = ? OR ?", person, records.Contains(gorm.Expr("initiator_name"), person))
}

// onRecord is the condition that a run has one record of a resource among its targets.
func (rs Runs) onRecord(resource, text string) (clause.Expr, error) {
	if resource == "" {
		return clause.Expr{}, fault.New(fault.BadRequest, "To find the runs on a record, also name its resource.")
	}
	var named []namedRecord
	for _, view := range rs.caller.views() {
		if key, valid := view.Resource.Table.ParseKey(text); valid && view.Resource.Name == resource {
			named = append(named, namedRecord{view, key})
		}
	}
	conditions, err := rs.targeting(named)
	return records.AnyOf(append(conditions, gorm.Expr("FALSE"))), err
}

// targeting returns conditions of which one holds if a run has one of some records among its targets. For a record
// that the caller cannot open, as when it is deleted, they hold only of the runs that the caller owns.
func (rs Runs) targeting(named []namedRecord) (conditions []clause.Expr, err error) {
	c := rs.caller
	for _, record := range named {
		mayKnow := c.Actor.Admin
		if !mayKnow {
			if mayKnow, err = record.isInScope(c.db); err != nil {
				return nil, err
			}
		}
		for _, target := range c.service.targetsOf(record) {
			condition := target.In("runs")
			if !mayKnow {
				condition = gorm.Expr("initiator_id = ? AND ?", c.Actor.ID, condition)
			}
			conditions = append(conditions, condition)
		}
	}
	return conditions, nil
}
