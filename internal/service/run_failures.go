package service

import (
	"iter"

	"github.com/rundesk/rundesk/internal/declared/kinds"
	"github.com/rundesk/rundesk/internal/store/runstore"
	"github.com/rundesk/rundesk/internal/text/fault"
	"github.com/rundesk/rundesk/internal/text/message"
	"github.com/rundesk/rundesk/models"
)

var errPrivateRecords = fault.New(fault.Forbidden,
	"A run's failures and changes are shown only to the person who started it, to admins, and to those who may run the action.")

// Failure is a target that did not succeed.
type Failure struct {
	runstore.Failure
	// Record is nil if the caller cannot open the target: it is gone, out of their scope, or a row of a file.
	Record *RecordRef
}

// IsFiltered reports whether the run's failures and changes show only within the caller's scope.
// Its initiator chose the targets, and so sees even those that have since left their scope.
func (r *Run) IsFiltered() bool { return !r.May.Control && !kinds.Of(r.Kind).TargetsAreRows }

// readableFailures finds the failures' records in one query, and leaves out the failures that the caller may not see.
func (r *Run) readableFailures(stored []runstore.Failure) ([]Failure, error) {
	keys := make([]string, len(stored))
	for i, failure := range stored {
		keys[i] = failure.Key
	}
	var reachable map[string]*RecordRef
	if view, refusal := r.caller.viewOf(&r.Request); refusal == nil && kinds.Of(r.Kind).TargetsAreRecords {
		var err error
		if reachable, err = r.caller.Records(view).Refs(keys); err != nil {
			return nil, err
		}
	}
	var failures []Failure
	for _, failure := range stored {
		if record := reachable[failure.Key]; record != nil || !r.IsFiltered() {
			failures = append(failures, Failure{failure, record})
		}
	}
	return failures, nil
}

// Failures returns up to limit failures from a position on, of one group or, with "", of all.
// next is where to go on from, or 0 at the end.
func (r *Run) Failures(groupID string, from int64, limit int) (failures []Failure, next int64, err error) {
	if !r.May.ReadRecords {
		return nil, 0, errPrivateRecords
	}
	return readByPosition(r, from, limit, func(f Failure) int64 { return f.Position },
		func(from int64, size int) ([]Failure, int64, error) {
			stored, err := runstore.FailuresWithText(r.caller.db, r.ID, groupID, from, size+1)
			if err != nil {
				return nil, 0, err
			}
			var next int64
			if len(stored) > size {
				stored, next = stored[:size], stored[size].Position
			}
			failures, err := r.readableFailures(stored)
			return failures, next, err
		})
}

// A filtered list is read in batches until a page is full. After this many, the page is
// given as it is, with the position to go on from, so that one request stays short.
const (
	filterBatch      = 1000
	maxFilterBatches = 20
)

// readByPosition fills a page of a run's failures or changes. read returns what the caller
// may see of size stored entries from a position on, and the position after those, or 0.
func readByPosition[T any](r *Run, from int64, limit int, positionOf func(T) int64,
	read func(from int64, size int) ([]T, int64, error),
) (page []T, next int64, err error) {
	if !r.IsFiltered() {
		return read(from, limit)
	}
	next = from
	for range maxFilterBatches {
		var batch []T
		if batch, next, err = read(next, filterBatch); err != nil {
			return nil, 0, err
		}
		page = append(page, batch...)
		if len(page) > limit {
			return page[:limit], positionOf(page[limit]), nil
		}
		if next == 0 {
			break
		}
	}
	return page, next, nil
}

// AllFailures yields every failure that the caller may see, in order, without their records.
func (r *Run) AllFailures() (iter.Seq2[Failure, error], error) {
	if !r.May.ReadRecords {
		return nil, errPrivateRecords
	}
	if r.IsFiltered() {
		return r.yieldFailuresInScope, nil
	}
	return func(yield func(Failure, error) bool) {
		for failure, err := range runstore.AllFailures(r.caller.db, r.ID) {
			if !yield(Failure{Failure: failure}, err) {
				return
			}
		}
	}, nil
}

func (r *Run) yieldFailuresInScope(yield func(Failure, error) bool) {
	for from, more := int64(0), true; more; {
		failures, next, err := r.Failures("", from, filterBatch)
		if err != nil {
			yield(Failure{}, err)
			return
		}
		for _, failure := range failures {
			if !yield(failure, nil) {
				return
			}
		}
		from, more = next, next > 0
	}
}

// FailureGroup is the failures of a run that share a reason.
type FailureGroup struct {
	ID          string
	Disposition models.Disposition
	Reason      message.Text
	// Count is exact unless the run IsFiltered. It is then how many of the group's first are in the caller's scope.
	Count   int64
	Samples []Failure
}

// filteredSamples is how many of a group's first failures are looked at for one in the caller's scope.
const filteredSamples = 100

// FailureGroups returns the first reasons that the run met, of its uncertain targets or
// of the others, each with its first targets. The cost does not grow with the run.
func (r *Run) FailureGroups(uncertain bool, limit, samples int) ([]FailureGroup, error) {
	if !r.May.ReadRecords {
		return nil, errPrivateRecords
	}
	read := samples
	if r.IsFiltered() {
		read = filteredSamples
	}
	stored, err := runstore.FailureGroups(r.caller.db, r.ID, uncertain, limit, read)
	if err != nil {
		return nil, err
	}
	var all []runstore.Failure
	groupOf := map[string]string{}
	for _, group := range stored {
		for _, sample := range group.Samples {
			all = append(all, runstore.Failure{Failure: sample})
			groupOf[sample.Key] = group.ID
		}
	}
	readable, err := r.readableFailures(all)
	if err != nil {
		return nil, err
	}
	byGroup := map[string][]Failure{}
	for _, failure := range readable {
		id := groupOf[failure.Key]
		byGroup[id] = append(byGroup[id], failure)
	}
	var groups []FailureGroup
	for _, group := range stored {
		found, count := byGroup[group.ID], group.Count
		if r.IsFiltered() {
			count = int64(len(found))
		}
		if count > 0 {
			groups = append(groups, FailureGroup{group.ID, group.Disposition, group.ReasonText, count, found[:min(len(found), samples)]})
		}
	}
	return groups, nil
}
