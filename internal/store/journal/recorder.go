package journal

import (
	"database/sql"
	"errors"
	"maps"
	"slices"
	"strconv"
	"time"

	"gorm.io/gorm"

	"github.com/rundesk/rundesk/internal/text/fault"
	"github.com/rundesk/rundesk/internal/text/message"
)

// The most that one transaction may journal at a time. They bound a worker's memory.
const (
	MaxRows  = 100_000
	MaxBytes = 32 << 20
)

// ErrTooLarge says that work wrote more than MaxRows or MaxBytes.
var ErrTooLarge = fault.New(fault.TooLarge, "This writes more than can be recorded for an undo in one step: over %s rows, or over %s of them.",
	message.Number(MaxRows), message.Size(MaxBytes))

// Recorder journals the work of one transaction.
type Recorder struct {
	tx       *gorm.DB
	declared *Declared
	// writesBefore is what the backend's counters said of each table at the start.
	writesBefore map[uint32]int64
	// calls has the targets of each call since the last Collect. A call's number is its place here, from 1.
	calls [][]Target
	// tally is nil unless their statements are counted.
	tally               *tally
	everyStatementWrote bool
	// recordKeys is as given to TargetsAreRows.
	recordKeys map[int64]string
}

// noCall numbers what is written outside any call, as by a deferred trigger.
const noCall = 0

// Begin turns the triggers on in a transaction. It must come before any savepoint that may be rolled back to.
func Begin(tx *gorm.DB, declared *Declared) (*Recorder, error) {
	r := &Recorder{tx: tx, declared: declared}
	var err error
	if r.writesBefore, err = countWrites(tx); err != nil {
		return nil, err
	}
	// On a large schema the planner would take the query of the catalog for worth compiling, in every chunk.
	return r, exec(tx, "SET LOCAL jit = off; SET LOCAL "+setting+" = "+strconv.Itoa(noCall))
}

// Call says that what is written from now on is done for some targets.
func (r *Recorder) Call(targets ...Target) error {
	r.calls = append(r.calls, targets)
	if !r.tally.beginCall() {
		return nil
	}
	return r.number(len(r.calls))
}

// TargetsAreRows says that the targets' keys are the numbers of a file's rows, and no records' keys.
// recordKeys has, by position, the key of the record that a row is known to have written.
func (r *Recorder) TargetsAreRows(recordKeys map[int64]string) {
	r.recordKeys = map[int64]string{}
	maps.Copy(r.recordKeys, recordKeys)
}

// EndCalls says that what is written from now on may be for any of the targets so far. Deferred triggers are to be fired after it.
func (r *Recorder) EndCalls() error { return r.number(noCall) }

// number gives the setting a new value, and refuses work that has turned it off meanwhile, as RESET ALL does.
func (r *Recorder) number(call int) error {
	var set string
	err := queryRow(r.tx, "SELECT set_config('"+setting+"', $1, TRUE) WHERE current_setting('"+setting+"') <> ''", strconv.Itoa(call)).Scan(&set)
	if errors.Is(err, sql.ErrNoRows) {
		return errReset
	}
	return err
}

var errReset = refuse("Its work has reset the setting %s, which turns the recording on.", setting)

// Collect returns what has been written since it was last called, in the order of the targets. failed has the positions of those whose calls were rolled back.
// It refuses, with a fault, a transaction that has written something that could not be taken back.
func (r *Recorder) Collect(failed map[int64]bool) (_ []Unit, err error) {
	defer func() { r.declared.tell(err) }()
	s, written, err := r.checkComplete()
	if err != nil {
		return nil, err
	}
	events, err := takeEvents(r.tx, s, func(oid uint32) (*relation, error) { return written[oid], nil })
	if err != nil {
		return nil, err
	}
	if r.everyStatementWrote, err = r.tally.match(events); err != nil {
		return nil, err
	}
	calls := r.calls
	r.calls, r.tally = nil, nil
	for i := range calls {
		calls[i] = slices.DeleteFunc(calls[i], func(t Target) bool { return failed[t.Position] })
	}
	units, err := groupIntoUnits(r.tx, s, calls, r.recordKeys, events)
	if err != nil {
		return nil, err
	}
	return units, s.checkPrivileges(units)
}

// event is one write of one row, as the trigger staged it.
type event struct {
	origin
	table         *table
	before, after Image
}

// origin says when a row was staged.
type origin struct {
	call int
	// order rises with each row of a transaction.
	order          int64
	statementBegan time.Time
}

// takeEvents empties the transaction's part of the staging table. It drops the rows of tables that are not journaled for this work.
func takeEvents(tx *gorm.DB, s *schema, relationOf func(oid uint32) (*relation, error)) ([]event, error) {
	type staged struct {
		origin
		relation      uint32
		before, after string
	}
	var all []staged
	var next staged
	size := 0
	err := eachRow(tx, "SELECT call, number, statement_began, relation, old_row, new_row FROM rundesk.take_journal()", nil,
		[]any{&next.call, &next.order, &next.statementBegan, &next.relation, &next.before, &next.after}, func() error {
			all = append(all, next)
			size += len(next.before) + len(next.after)
			if len(all) > MaxRows || size > MaxBytes {
				return ErrTooLarge
			}
			return nil
		})
	if err != nil {
		return nil, err
	}
	events := make([]event, 0, len(all))
	for _, row := range all {
		from, err := relationOf(row.relation)
		if err != nil {
			return nil, err
		}
		if from == nil || s.tables[from.Root] == nil {
			continue
		}
		e := event{origin: row.origin, table: s.tables[from.Root]}
		if e.before, err = from.parse(row.before, e.table); err != nil {
			return nil, err
		}
		if e.after, err = from.parse(row.after, e.table); err != nil {
			return nil, err
		}
		events = append(events, e)
	}
	return events, nil
}
