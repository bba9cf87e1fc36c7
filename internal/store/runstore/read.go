package runstore

import (
	"reflect"
	"slices"
	"time"

	"github.com/google/uuid"
	"gorm.io/gorm"
	"gorm.io/gorm/clause"
	"gorm.io/gorm/schema"

	"github.com/rundesk/rundesk/internal/store/records"
	"github.com/rundesk/rundesk/internal/text/fault"
	"github.com/rundesk/rundesk/models"
)

// ErrNoRun is returned for a run that does not exist or that the reader may not see.
var ErrNoRun = fault.New(fault.NotFound, "The run does not exist, or is not available to you.")

// Columns that can be large. Only a worker needs workColumns, and lists need none of detailColumns.
var (
	workColumns   = []string{"input", "secrets", "checkpoint", "calls"}
	detailColumns = slices.Concat(workColumns, []string{"shown_input", "sheet", "result"})
)

// Table is the runs table, for lists.
var Table = tableOf[models.Run]().Without(detailColumns...)

// tableOf describes one of Rundesk's own tables as an application's would be, so that the same code can list it.
func tableOf[Model any]() *records.Table {
	table, err := records.Parse(reflect.TypeFor[Model](), schema.NamingStrategy{})
	if err != nil {
		panic(err)
	}
	return table
}

// Find returns a run for its page. visible narrows the search to the runs that the reader may know of.
func Find(visible *gorm.DB, id string) (*models.Run, error) {
	return Get(visible.Omit(workColumns...), id)
}

// Get returns a whole run.
func Get(db *gorm.DB, id string) (*models.Run, error) {
	parsed, err := uuid.Parse(id)
	if err != nil {
		return nil, ErrNoRun
	}
	run, err := takeRun(db.Where("runs.id = ?", parsed.String()))
	if run == nil && err == nil {
		err = ErrNoRun
	}
	return run, err
}

// isScheduled is the condition that a run waits for the time that was set for its start.
const isScheduled = "(state = 'pending' AND coalesce(scheduled_at > now(), FALSE))"

// mostPressing puts running runs first, then those that wait, those that have ended, and last the scheduled ones, soonest first.
const mostPressing = isScheduled + ", finished_at IS NOT NULL, state <> 'running', CASE WHEN " + isScheduled + " THEN scheduled_at END, created_at DESC"

// BannerRuns returns the runs for a resource's banner, the most pressing first: those
// in flight, those that ended after since, and the reader's own that ended
// badly and are unseen.
func BannerRuns(visible *gorm.DB, resource, readerID string, since time.Time, limit int) ([]*models.Run, error) {
	// Each of the three is read through its own index, and only so far, however many runs there have been.
	const lookBack = 200
	visible = visible.Session(&gorm.Session{})
	ofResource := visible.Model(&models.Run{}).Select("id").Where("resource = ? AND mode = 'async'", resource).Session(&gorm.Session{})
	var runs []*models.Run
	err := visible.Omit(detailColumns...).
		Where(`id = ANY(ARRAY((?) UNION ALL (?) UNION ALL SELECT id FROM (?) AS unseen WHERE resource = ? AND mode = 'async' AND badly))`,
			ofResource.Where("finished_at IS NULL"),
			ofResource.Where("finished_at > ?", since).Order("finished_at DESC").Limit(limit),
			Unseen(visible.Model(&models.Run{}), readerID).Select("id, resource, mode, state <> 'completed' OR succeeded < total AS badly").
				Order("finished_at DESC").Limit(lookBack), resource).
		Order(mostPressing).Limit(limit).Find(&runs).Error
	return runs, err
}

// InFlight returns the most pressing visible runs that have yet to end.
func InFlight(visible *gorm.DB, limit int) (runs []*models.Run, err error) {
	// Through their own index first, or the planner may walk every run from the newest.
	err = visible.Omit(detailColumns...).Where("id = ANY(ARRAY(SELECT id FROM rundesk.runs WHERE finished_at IS NULL))").
		Order(mostPressing).Limit(limit).Find(&runs).Error
	return runs, err
}

// EndedSince returns the visible runs that have ended most lately.
func EndedSince(visible *gorm.DB, since time.Time, limit int) (runs []*models.Run, err error) {
	err = visible.Omit(detailColumns...).Where("finished_at > ?", since).Order("finished_at DESC").Limit(limit).Find(&runs).Error
	return runs, err
}

// WithOutcome narrows a query of runs to an outcome. "active" takes those that have yet to end, and
// "scheduled" and "queued" divide the pending ones.
func WithOutcome(db *gorm.DB, outcome string) *gorm.DB {
	switch outcome {
	case "active":
		return db.Where("finished_at IS NULL")
	case "scheduled":
		return db.Where("finished_at IS NULL AND " + isScheduled)
	case "queued":
		return db.Where("finished_at IS NULL AND state = 'pending' AND NOT " + isScheduled)
	case string(models.Pending), string(models.Running), string(models.Paused):
		// Only the runs that have yet to end are indexed by state.
		return db.Where("finished_at IS NULL AND state = ?", outcome)
	case string(models.Completed):
		return db.Where("state = 'completed' AND succeeded = total")
	case string(models.CompletedWithErrors):
		return db.Where("state = 'completed' AND succeeded < total")
	}
	return db.Where("state = ?", outcome)
}

// WithTag narrows a query of runs to those with a tag.
func WithTag(db *gorm.DB, tag string) *gorm.DB {
	return db.Where("tags IS NOT NULL AND tags @> jsonb_build_array(?::text)", tag)
}

// Unseen narrows a query of runs to an actor's own whose ending they have not seen.
func Unseen(db *gorm.DB, actorID string) *gorm.DB {
	return db.Where("initiator_id = ? AND finished_at IS NOT NULL AND NOT seen", actorID)
}

// FailedKeys is a subquery of the keys, as text, of a run's targets that did not succeed: of one group or, with "", of all.
func FailedKeys(runID, groupID string) clause.Expr {
	if groupID == "" {
		return gorm.Expr("SELECT key FROM rundesk.run_failures WHERE run_id = ?", runID)
	}
	return gorm.Expr("SELECT key FROM rundesk.run_failures WHERE run_id = ? AND group_id = ?", runID, groupID)
}

// Events returns a run's latest events from before an ID or, with 0, of all, oldest first.
func Events(db *gorm.DB, runID string, before int64, limit int) ([]Event, error) {
	if before > 0 {
		db = db.Where("id < ?", before)
	}
	return latest[Event](db, runID, "id", limit)
}

// LogLines returns a run's latest log lines, oldest first.
func LogLines(db *gorm.DB, runID string, limit int) ([]LogLine, error) {
	return latest[LogLine](db, runID, "number", limit)
}

// latest returns the last rows of a run in a table, by the column order, oldest first.
func latest[T any](db *gorm.DB, runID, order string, limit int) ([]T, error) {
	var rows []T
	err := db.Session(&gorm.Session{QueryFields: true}).
		Where("run_id = ?", runID).Order(order + " DESC").Limit(limit).Find(&rows).Error
	slices.Reverse(rows)
	return rows, err
}
