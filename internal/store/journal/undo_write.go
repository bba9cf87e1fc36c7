package journal

import (
	"slices"

	"github.com/rundesk/rundesk/internal/input/forms"
	"github.com/rundesk/rundesk/internal/text/fault"
	"github.com/rundesk/rundesk/internal/text/message"
)

// maxWrites is how often a row is written before it is taken not to settle.
const maxWrites = 8

// write brings rows to what they are to hold, a statement at a time. The application's triggers and cascades fire as
// ever, so after each statement it reads from the journal what has really happened, and goes on to correct that too.
func (u *Undo) write(rows []*row) error {
	w := &writer{Undo: u, held: newRowIndex()}
	for _, r := range rows {
		w.held.add(r, r.have)
	}
	rank := childrenFirst(u.schema)
	w.pending = slices.DeleteFunc(slices.Clone(rows), (*row).settled)
	for len(w.pending) > 0 {
		if err := w.take(nextSteps(w.pending, rank)); err != nil {
			return err
		}
		if len(w.pending) > 0 {
			continue
		}
		// Deferred triggers may write too.
		if err := u.Tx.CheckDeferred(); err != nil {
			return err
		}
		if err := w.observe(nil); err != nil {
			return err
		}
	}
	return nil
}

// writer follows the rows of an undo while they are written.
type writer struct {
	*Undo
	// held files each row under its have. pending are those that are not as they are to be.
	held    rowIndex
	pending []*row
}

// take sends one statement.
func (w *writer) take(steps []step) error {
	for _, s := range steps {
		if s.row.writes++; s.row.writes > maxWrites {
			return s.row.unsettled()
		}
		if err := s.checkBystander(); err != nil {
			return err
		}
	}
	if err := execute(w.Tx.WorkDB, steps); err != nil {
		return err
	}
	return w.observe(steps)
}

// checkBystander refuses to correct a counter that the run never changed. If a trigger counts one of the unit's rows
// there, that row has been moved since, and neither this counter nor the one that the run changed would come out right.
func (s step) checkBystander() error {
	r := s.row
	if !r.bystander || r.have == nil || s.to == nil {
		return nil
	}
	for _, column := range r.differences(s.to) {
		if r.table.traits[column].counter {
			return fault.New(fault.Conflict, "%s now counts what the run changed, in “%s”.", r.table.describe(r.have), message.Label(forms.Humanize(r.table.Columns[column].Name)))
		}
	}
	return nil
}

// observe brings the rows up to date with what has been staged since it was last called. A row that the undo has not planned to change is to be as it was.
func (w *writer) observe(steps []step) error {
	events, err := takeEvents(w.Tx.DB, w.schema, w.relation)
	if err != nil {
		return err
	}
	awaited := newRowIndex()
	for _, s := range steps {
		if s.row.have == nil {
			awaited.add(s.row, s.to)
		}
	}
	paths := net(events)
	written := make([]*row, len(paths))
	for i, p := range paths {
		if p.before() == nil {
			written[i] = awaited.take(p.table, p.after())
		} else {
			written[i] = w.held.take(p.table, p.before())
		}
		if written[i] == nil {
			written[i] = &row{table: p.table, want: p.before(), bystander: true}
		}
	}
	for i, r := range written {
		r.have = paths[i].after()
		w.held.add(r, r.have)
	}
	seen := make(map[*row]bool, len(w.pending))
	w.pending = slices.DeleteFunc(append(w.pending, written...), func(r *row) bool {
		repeated := seen[r]
		seen[r] = true
		return repeated || r.settled()
	})
	return nil
}

// relation returns a relation that the undo has written, and reads them again if it is a partition that is new to it.
func (u *Undo) relation(oid uint32) (_ *relation, err error) {
	if u.schema.tables[oid] != nil {
		return &relation{OID: oid, Root: oid}, nil
	}
	if u.relations[oid] == nil {
		u.relations, err = lockedRelations(u.Tx.DB)
	}
	return u.relations[oid], err
}

func (r *row) settled() bool {
	if r.have == nil || r.want == nil {
		return r.have == nil && r.want == nil
	}
	columns := r.differences(r.want)
	// A value that was written to a column of a new type may read back in another form.
	return len(columns) == 0 || r.writes > 0 && !slices.ContainsFunc(columns, func(i int) bool { return !r.table.traits[i].retyped })
}

// differences returns the columns that an update would write, to bring the row to an image.
func (r *row) differences(to Image) (columns []int) {
	for i, column := range r.table.traits {
		if column.restored() && to[i] != unknown && !column.equal(r.have[i], to[i]) {
			columns = append(columns, i)
		}
	}
	return columns
}

// unsettled says what keeps a row from being put back.
func (r *row) unsettled() error {
	switch {
	case r.have == nil:
		return fault.New(fault.Conflict, "%s cannot be put back: the table's triggers or rules keep it out.", r.table.describe(r.want))
	case r.want == nil:
		return fault.New(fault.Conflict, "%s cannot be deleted: the table's triggers or rules keep it in.", r.table.describe(r.have))
	}
	column := message.Label(forms.Humanize(r.table.Columns[r.differences(r.want)[0]].Name))
	return fault.New(fault.Conflict, "%s cannot be put back: a trigger or a rule keeps changing “%s”.", r.table.describe(r.have), column)
}
