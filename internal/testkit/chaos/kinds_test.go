//go:build unix

package chaos

import (
	"io"
	"slices"
	"strings"

	ix "github.com/rundesk/rundesk/interactions"
	"github.com/rundesk/rundesk/models"
)

// kind is one kind of work: how it is declared, what it is given, and what it promises.
type kind struct {
	name      string
	declare   declaration
	submitter submitter
	// Of a job's targets, which have consecutive ids, those divisible by failEvery fail.
	targets, failEvery int64
	promise            func(*evidence)
	// sheet writes the file of an import, which has a row for each target.
	sheet func(io.Writer, *job)
}

// submitter is who submits a kind's jobs.
type submitter int

const (
	backgroundSubmitter submitter = iota
	inlineSubmitter
	undoSubmitter
	journalSubmitter
)

var (
	editKind   = &kind{name: "edit", declare: undoableEdit(), targets: 100, failEvery: 23, promise: allButFailuresRecorded}
	importKind = &kind{name: "import", declare: perRow(), targets: 120, failEvery: 23, promise: allButFailures, sheet: writeItemSheet}
	upsertKind = &kind{
		name: "upsert", declare: builtInImport(1), submitter: journalSubmitter, targets: 100, failEvery: 23, promise: importedOnce, sheet: writeUpsertSheet,
	}
	upsertLanesKind = &kind{
		name: "upsert-lanes", declare: builtInImport(2), submitter: journalSubmitter, targets: 100, failEvery: 23, promise: importedOnce, sheet: writeUpsertSheet,
	}
	undoKind = &kind{name: "undo", submitter: undoSubmitter, targets: 100, promise: allButFailuresRecorded}

	journaledUndoKind = &kind{name: "journaled-undo", submitter: undoSubmitter, promise: restoredOnce}
)

var kinds = []*kind{
	editKind, undoKind, importKind, upsertKind, upsertLanesKind, journaledUndoKind,
	{name: "journaled", declare: journaledPerRecord(), submitter: journalSubmitter, targets: 100, failEvery: 23, promise: soldOnce},
	{name: "journaled-lanes", declare: journaledPerRecord(ix.Lanes(2)), submitter: journalSubmitter, targets: 100, failEvery: 23, promise: soldOnce},
	{name: "journaled-batch", declare: journaledPerBatch(), submitter: journalSubmitter, targets: 100, failEvery: 43, promise: soldOnce},
	{name: "journaled-inline", declare: journaledInline(), submitter: journalSubmitter, targets: 20, promise: soldOnce},
	{name: "delete", declare: journaledDelete(), submitter: journalSubmitter, targets: 200, promise: deletedOnce},
	{name: "batch", declare: perBatch(), targets: 200, failEvery: 67, promise: allButFailures},
	{name: "in-sql", declare: inSQL(), targets: 200, failEvery: 23, promise: allButFailures},
	{name: "continue", declare: perRecord(ix.Continue), targets: 120, failEvery: 23, promise: allButFailures},
	{name: "lanes", declare: perRecord(ix.Continue, ix.Lanes(3)), targets: 300, failEvery: 23, promise: allButFailures},
	{name: "in-sql-lanes", declare: inSQL(ix.Lanes(2), ix.MaxChunk(20)), targets: 400, failEvery: 67, promise: allButFailures},
	{name: "halt", declare: perRecord(ix.Halt), targets: 150, promise: allBeforeFailure},
	{name: "halt-failing", declare: perRecord(ix.Halt), targets: 150, failEvery: 150, promise: allBeforeFailure},
	{name: "transactional", declare: perRecord(ix.Transactional), targets: 80, promise: allOrNothing},
	{name: "transactional-failing", declare: perRecord(ix.Transactional), targets: 80, failEvery: 80, promise: allOrNothing},
	{name: "external", declare: external(), targets: 30, failEvery: 13, promise: calledAtMostOnce},
	{name: "external-idempotent", declare: external(ix.Idempotent()), targets: 30, failEvery: 13, promise: calledWithOneKey},
	{name: "opaque", declare: opaque(), promise: startedAtMostOnce},
	{name: "opaque-repeatable", declare: opaque(ix.Repeatable()), promise: didEveryStep},
	{name: "inline", declare: inline(), submitter: inlineSubmitter, targets: 20, promise: allOrNothing},
	{name: "inline-failing", declare: inline(), submitter: inlineSubmitter, targets: 20, failEvery: 20, promise: leftNoTrace},
}

func allButFailures(e *evidence) {
	good, bad := e.job.split()
	e.updatedOnce(good)
	e.ended(models.Completed, len(good), bad, nil)
}

func allButFailuresRecorded(e *evidence) {
	allButFailures(e)
	if good, _ := e.job.split(); e.run != nil && (!slices.Equal(e.recorded, good) || e.run.Changed != int64(len(good))) {
		e.violated("the recorded changes are not the committed ones: %d, counted as %d, want %d", len(e.recorded), e.run.Changed, len(good))
	}
}

func allBeforeFailure(e *evidence) {
	good, bad := e.job.split()
	state := models.Completed
	if len(bad) > 0 {
		state, good, bad = models.Failed, good[:bad[0]-e.job.first], bad[:1]
	}
	e.updatedOnce(good)
	e.ended(state, len(good), bad, nil)
}

func allOrNothing(e *evidence) {
	good, bad := e.job.split()
	state := models.Completed
	if len(bad) > 0 {
		state, good, bad = models.Failed, nil, bad[:1]
	}
	e.updatedOnce(good)
	e.ended(state, len(good), bad, nil)
}

func leftNoTrace(e *evidence) {
	e.updatedOnce(nil)
	if e.run != nil {
		e.violated("failed inline work left a run")
	}
}

// calledAtMostOnce lets a target be uncertain whether or not its call arrived. No other may lack its call.
func calledAtMostOnce(e *evidence) {
	uncertain := e.listed[models.TargetUncertain]
	for _, id := range e.job.ids() {
		if calls := len(e.calls[id]); calls > 1 {
			e.violated("an outside call was repeated: item %d, %d times", id, calls)
		} else if calls == 0 && !slices.Contains(uncertain, id) {
			e.violated("a call never arrived, and is not uncertain: item %d", id)
		}
	}
	good, bad := e.job.split()
	isUncertain := func(id int64) bool { return slices.Contains(uncertain, id) }
	e.ended(models.Completed, len(slices.DeleteFunc(good, isUncertain)), slices.DeleteFunc(bad, isUncertain), uncertain)
	e.uncertainOnlyIfInterrupted()
}

func calledWithOneKey(e *evidence) {
	itemOf := map[string]int64{}
	for _, id := range e.job.ids() {
		keys := slices.Compact(slices.Clone(e.calls[id]))
		if len(keys) != 1 || keys[0] == "" {
			e.violated("a call did not arrive under one key: item %d has %q", id, keys)
		} else if other, taken := itemOf[keys[0]]; taken {
			e.violated("two targets share a key: items %d and %d", other, id)
		} else {
			itemOf[keys[0]] = id
		}
	}
	// A refusal does not say what became of an earlier, unanswered call. A success does.
	good, bad := e.job.split()
	uncertain := slices.DeleteFunc(slices.Clone(bad), func(id int64) bool { return !slices.Contains(e.listed[models.TargetUncertain], id) })
	bad = slices.DeleteFunc(bad, func(id int64) bool { return slices.Contains(uncertain, id) })
	e.ended(models.Completed, len(good), bad, uncertain)
	e.uncertainOnlyIfInterrupted()
}

func startedAtMostOnce(e *evidence) {
	for step, calls := range e.calls {
		if len(calls) > 1 {
			e.violated("work that is not repeatable was repeated: step %d, %d times", step, len(calls))
		}
	}
	if e.run != nil && e.interruptions > 0 && strings.Contains(e.run.Error, "interrupted") {
		e.ended(models.Failed, 0, nil, nil)
		return
	}
	didEveryStep(e)
}

func didEveryStep(e *evidence) {
	repeats := 0
	for step := int64(1); step <= steps; step++ {
		if repeats += len(e.calls[step]) - 1; len(e.calls[step]) == 0 {
			e.violated("a step was skipped: %d", step)
		}
	}
	// Going on from a checkpoint redoes at most the one step after it.
	if starts := len(e.calls[startMarker]); repeats >= starts || starts > e.interruptions+1 {
		e.violated("work was redone for no reason: %d starts and %d repeated steps after %d interruptions", starts, repeats, e.interruptions)
	}
	if e.ended(models.Completed, 0, nil, nil); e.run != nil && (e.run.Result == nil || e.run.Result.Message != e.job.Job) {
		e.violated("the result is wrong: %+v", e.run.Result)
	}
}
