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
