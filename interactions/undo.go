package interactions

import (
	"reflect"
	"slices"
	"time"

	"github.com/rundesk/rundesk/internal/declared/catalog"
	"github.com/rundesk/rundesk/internal/declared/kinds"
)

// Undoable records what work changes, and offers to take it back for that long after the run has ended,
// from a second to a year.
//
// For [Edit] that is the values that it replaces. For [PerRecord], [PerBatch], [InSQL], [PerRow] and [Execute] it is every
// row that the work inserts, updates or deletes: in the resource's table, in those named by [Writes], and in
// those that cascade from them. Migrating puts a trigger on each of these, which records nothing of the
// application's own writes. Work that writes to any other table is rolled back, unless [Leaves] names it.
//
// # What comes back together
//
// The unit of an undo is a target. In work on many records at once, a row belongs to the target that it is, or that its
// foreign keys lead to. A row that leads to two targets binds those, with any between them. One that leads to none,
// such as a shared counter, binds all the targets of that call. Records that are bound are left alone unless all are
// chosen, and a trial never parts them.
//
// In a table with no primary key or unique index on required columns, a row is found by all its values, so any later
// change is a conflict. After an import or a resource action, each record of the resource that it wrote must be in
// scope before or after. A unit is also left alone if one of its rows has since been moved to count towards another
// total that a trigger keeps. A row that is inserted again has its old stamps, and the default of any new column.
//
// # Who and when
//
// The run and each of its retries have the time from their own end, however they ended. Of an undo and a retry, or of
// two undos, the first to be asked for wins, even while it only waits for approval. A second request leads to the
// earlier undo, or makes a further one of what is left. With RUNDESK_ASYNC=false, inline work is recorded but no undo
// is offered.
//
// # What the database must allow
//
// The role needs SELECT and UPDATE on each table, DELETE where the work adds rows, INSERT where it deletes them, and
// SELECT on each table that may refer to an added row. Creating a trigger waits 100 ms at a time for the table's
// writers, for up to a minute. Writes under session_replication_role = replica, and tables that the work drops, are not
// taken back.
//
// Three causes show only in the undo, which can be asked for again once they are removed: row security refuses a row
// that a cascade deleted; a trigger refuses the opposite write; or a trigger writes an undeclared table only on the
// opposite write.
//
// # What a reader sees
//
// Whoever may read a run's changes sees all its counts, and a row only as a record that they could open, in the Columns
// that they may see. An added or deleted row must have been in their scope then. A changed one must be in it now, or
// but for that change, so it no longer shows once the record is deleted. Rows of a view or of one partition are only
// counted.
//
// A record's page lists its last ten runs among the reader's 1,000 latest on that resource, less imports and exports,
// and its last ten changes. Those go when the time to undo ends, or for an Edit with the run. They are found by the
// table's present name and key, so not for a view, nor from before the key changed.
func Undoable(within time.Duration) Option {
	return Option{"Undoable", func(t kinds.Traits) bool { return t.RecordsChanges || t.CanJournal },
		unless(within >= time.Second && within <= 366*24*time.Hour, "from a second to a year"),
		func(o *catalog.Options) { o.UndoFor = within }}
}

func canJournal(t kinds.Traits) bool { return t.CanJournal }

// Writes names, by its GORM model, one more table that [Undoable] work or its triggers write to.
func Writes[Model any]() Option {
	return Option{"Writes", canJournal, "", addWritten(catalog.Written{Model: reflect.TypeFor[Model]()})}
}

// Counter is [Writes] for a table with integer or numeric columns that others change all day, such as a stock.
// An undo takes back the difference that the work made to them, and not the value that it found.
func Counter[Model any](columns ...string) Option {
	return Option{"Counter", canJournal, unless(len(columns) > 0, "given a column"),
		addWritten(catalog.Written{Model: reflect.TypeFor[Model](), Counters: columns})}
}

// Stamp is [Writes] for a table with columns that every update changes, such as a version that a trigger raises.
// An undo does not put them back, and a change to them is no conflict. It sets those that are timestamps to its own time.
//
// UpdatedAt, updated_at, and a timestamp that a trigger always sets to the time, are stamps without this.
func Stamp[Model any](columns ...string) Option {
	return Option{"Stamp", canJournal, unless(len(columns) > 0, "given a column"),
		addWritten(catalog.Written{Model: reflect.TypeFor[Model](), Stamps: columns})}
}

func addWritten(written catalog.Written) func(*catalog.Options) {
	return func(o *catalog.Options) { o.Writes = append(slices.Clip(o.Writes), written) }
}

// Leaves names tables that [Undoable] work may write to, and that an undo is not to take back,
// such as an outbox or an audit trail. Each is named as in SQL, with or without its schema.
func Leaves(tables ...string) Option {
	return Option{"Leaves", canJournal, unless(len(tables) > 0 && !slices.Contains(tables, ""), "given the name of a table"),
		func(o *catalog.Options) { o.Leaves = slices.Concat(o.Leaves, tables) }}
}
