// Package kinds is the one table of what each kind of work can do. Code asks
// for a trait and does not compare kinds, so a new kind is a new row here and
// an executor in package jobs.
package kinds

import (
	"maps"
	"slices"

	"github.com/rundesk/rundesk/models"
)

// Traits says what one kind of work can do. A kind that this release does not know, such as
// one stored by a later release, has the zero Traits, so each trait is worded to be safe when false.
type Traits struct {
	// Name is the function of package interactions that declares such work. An undo has none.
	Name string
	// Known is true for every kind in the table.
	Known bool

	// RunsInRequest work is one call in one transaction, made while the person waits unless they
	// ask for the background. It has no run type, and a limit on its number of targets.
	RunsInRequest bool
	// Chunked work commits a few targets at a time, each chunk with its checkpoint.
	Chunked bool
	// Batched work handles many records in one call or statement.
	Batched bool
	// LoadsNoRecords work is handed a query held to its targets. The action's WhenSQL says which it may run on.
	LoadsNoRecords bool
	// CallsOutside work acts on another system. It cannot be rolled back, a call in flight is
	// left to finish, and a target may end as uncertain.
	CallsOutside bool

	// NeedsRecords work cannot be a resource action, which has none.
	NeedsRecords bool
	// TargetsAreRecords says that the keys of the run's selection and failures are primary keys.
	TargetsAreRecords bool
	// TargetsAreRows says that the targets are the rows of an uploaded file.
	TargetsAreRows bool
	// Upserts work is the built-in import, which makes each row create a record, update one or change nothing.
	Upserts bool
	// LocksRecords work holds a row lock on each target while it works on it.
	LocksRecords bool
	// InRecordHistory runs are listed on the page of each record that they have reached.
	InRecordHistory bool

	// SettlesEachTarget work records how each target ended as it goes, and has a failure policy.
	SettlesEachTarget bool
	// ReportsOwnProgress work sets its own progress bar and checkpoint. Its targets are counted when it ends.
	ReportsOwnProgress bool
	// CanPause work can stop between targets and go on later, unless the run is all or nothing.
	CanPause bool
	// CanHaveLanes work can be shared among several workers at once. A run is then of the [InLanes] kind, which has InLanes set.
	CanHaveLanes, InLanes bool
	// Resumable work may be given to another worker after its own was lost, without being declared Repeatable.
	Resumable bool

	// RecordsChanges work is written as differences between values, which can be stored and undone.
	RecordsChanges bool
	// CanJournal work is handed a transaction, and so can be declared Undoable. Its kind is then the [Journaled] one.
	CanJournal bool
	// Journaled work has all that it writes recorded by triggers. A journaled undo restores what those recorded.
	Journaled bool
	// IsUndo work puts back what another run changed.
	IsUndo bool
	// PreviewsBySimulation work always has a preview, worked out with reads alone.
	PreviewsBySimulation bool
	// PreviewsByRollback work, if declared Previewable, is previewed in a transaction that is rolled back.
	PreviewsByRollback bool
}

var table = withVariants(map[models.Kind]Traits{
	models.Inline: {
		Name: "Execute", RunsInRequest: true,
		TargetsAreRecords: true, LocksRecords: true, InRecordHistory: true,
		Resumable: true, CanJournal: true, PreviewsByRollback: true,
	},
	models.PerRecord: {
		Name: "PerRecord", Chunked: true,
		NeedsRecords: true, TargetsAreRecords: true, LocksRecords: true, InRecordHistory: true,
		SettlesEachTarget: true, CanPause: true, Resumable: true,
		CanHaveLanes: true, CanJournal: true, PreviewsByRollback: true,
	},
	models.PerBatch: {
		Name: "PerBatch", Chunked: true, Batched: true,
		NeedsRecords: true, TargetsAreRecords: true, LocksRecords: true, InRecordHistory: true,
		SettlesEachTarget: true, CanPause: true, Resumable: true,
		CanHaveLanes: true, CanJournal: true, PreviewsByRollback: true,
	},
	models.InSQL: {
		Name: "InSQL", Chunked: true, Batched: true, LoadsNoRecords: true,
		NeedsRecords: true, TargetsAreRecords: true, LocksRecords: true, InRecordHistory: true,
		SettlesEachTarget: true, CanPause: true, Resumable: true,
		CanHaveLanes: true, CanJournal: true, PreviewsByRollback: true,
	},
	models.Edit: {
		Name: "Edit", Chunked: true, Batched: true,
		NeedsRecords: true, TargetsAreRecords: true, LocksRecords: true, InRecordHistory: true,
		SettlesEachTarget: true, CanPause: true, Resumable: true,
		CanHaveLanes: true, RecordsChanges: true, PreviewsBySimulation: true,
	},
	models.Undo: {
		Chunked: true, Batched: true,
		NeedsRecords: true, TargetsAreRecords: true, LocksRecords: true, InRecordHistory: true,
		SettlesEachTarget: true, CanPause: true, Resumable: true,
		RecordsChanges: true, IsUndo: true, PreviewsBySimulation: true,
	},
	models.PerRow: {
		Name: "PerRow", Chunked: true,
		TargetsAreRows:    true,
		SettlesEachTarget: true, CanPause: true, Resumable: true,
		CanJournal: true,
	},
	models.Import: {
		Name: "Import", Chunked: true, Batched: true,
		TargetsAreRows: true, Upserts: true,
		SettlesEachTarget: true, CanPause: true, Resumable: true,
		CanHaveLanes: true, CanJournal: true,
	},
	models.External: {
		Name: "External", CallsOutside: true,
		NeedsRecords: true, TargetsAreRecords: true, InRecordHistory: true,
		SettlesEachTarget: true, CanPause: true, Resumable: true,
	},
	models.Opaque: {
		Name:               "Opaque",
		TargetsAreRecords:  true,
		ReportsOwnProgress: true,
	},
})

// A variant of a kind is stored as its name with a suffix. A release that does not know the suffix leaves the run alone.
const (
	journaled  = "+journal"
	untargeted = "+untargeted"
	ofRetries  = "+retries"
	inLanes    = "+lanes"
)

// The undo of journaled work on records, and of that on a file's rows or on nothing, whose targets are only numbered.
const (
	JournaledUndo  = models.Undo + journaled
	UntargetedUndo = JournaledUndo + untargeted
)

// UndoWithRetries is the undo of an Edit whose retries changed something too. The release before would not find their changes.
const UndoWithRetries = models.Undo + ofRetries

// RevisedPerRow is an import whose file the release before would read in another way.
const RevisedPerRow = models.PerRow + "+revised"

// RevisedExport is an export with inputs that the release before does not have.
const RevisedExport = models.Opaque + "+revised"

// withVariants adds the variants to the plain ones.
func withVariants(plain map[models.Kind]Traits) map[models.Kind]Traits {
	all := maps.Clone(plain)
	for kind, traits := range plain {
		if traits.CanJournal {
			traits.Journaled = true
			all[Journaled(kind)] = traits
		}
	}
	for kind, traits := range maps.Clone(all) {
		if traits.CanHaveLanes {
			traits.InLanes = true
			all[InLanes(kind)] = traits
		}
	}
	all[RevisedPerRow], all[RevisedExport] = plain[models.PerRow], plain[models.Opaque]
	undo := plain[models.Undo]
	all[UndoWithRetries] = undo
	undo.RecordsChanges, undo.PreviewsBySimulation = false, false
	undo.Journaled, undo.PreviewsByRollback = true, true
	all[JournaledUndo] = undo
	undo.NeedsRecords, undo.TargetsAreRecords, undo.LocksRecords, undo.InRecordHistory = false, false, false, false
	all[UntargetedUndo] = undo
	return all
}

// Journaled returns the kind that work has once it is declared Undoable.
func Journaled(kind models.Kind) models.Kind { return kind + journaled }

// UndoOf returns the kind that an undo is stored under, given its declared kind and the run and retries that it takes.
func UndoOf(declared models.Kind, runs []*models.Run) models.Kind {
	retryChanged := len(runs) > 1 && slices.ContainsFunc(runs[1:], func(run *models.Run) bool { return run.Changed > 0 })
	if declared == models.Undo && retryChanged {
		return UndoWithRetries
	}
	return declared
}

// Revised returns the kind of an import whose file needs the present rules of reading.
// The release before leaves any kind but the plain one alone already.
func Revised(kind models.Kind) models.Kind {
	if kind == models.PerRow {
		return RevisedPerRow
	}
	return kind
}

// InLanes returns the kind under which a run of work with lanes is stored.
func InLanes(kind models.Kind) models.Kind { return kind + inLanes }

// Performs reports whether work declared as one kind can perform a run stored as another. The run keeps the
// variant that it was stored as: one from before the work was declared Undoable is not journaled.
func Performs(declared, stored models.Kind) bool {
	work, run := Of(declared), Of(stored)
	if work.IsUndo {
		return run.IsUndo && work == run
	}
	// An Import may take the place of PerRow work, and then finishes its runs.
	isSame := declared.Plain() == stored.Plain() || work.Upserts && run.TargetsAreRows
	return run.Known && isSame && (work.Journaled || !run.Journaled)
}

// Of returns the traits of a kind.
func Of(kind models.Kind) Traits {
	traits, known := table[kind]
	traits.Known = known
	return traits
}

// All returns every kind, in alphabetical order.
func All() []models.Kind { return slices.Sorted(maps.Keys(table)) }

// With returns the kinds whose traits pass a test, in alphabetical order.
func With(test func(Traits) bool) []models.Kind {
	return slices.DeleteFunc(All(), func(kind models.Kind) bool { return !test(Of(kind)) })
}

// CanPause reports whether a run can stop part-way and go on later.
func CanPause(run *models.Run) bool {
	return Of(run.Kind).CanPause && run.OnFailure != models.Transactional
}

// CanRestart reports whether a run whose worker has stopped may be given to another.
func CanRestart(run *models.Run) bool { return Of(run.Kind).Resumable || run.Repeatable }
