package service

import (
	"cmp"
	"slices"

	"github.com/rundesk/rundesk/internal/declared/catalog"
	"github.com/rundesk/rundesk/internal/declared/kinds"
	"github.com/rundesk/rundesk/internal/store/journal"
	"github.com/rundesk/rundesk/internal/store/runstore"
	"github.com/rundesk/rundesk/internal/work/preview"
)

// Written is what a journaled run has written so far, in every table.
type Written struct {
	Tables TableCounts
	// RowsKept is false once the time to undo has passed. Only the counts are left then.
	RowsKept bool
}

// Written returns nil for a run that has journaled nothing, or whose changes the caller may not read. Its cost does not grow with the run.
func (r *Run) Written() (*Written, error) {
	if !kinds.Of(r.Kind).Journaled || r.Changed == 0 || !r.May.ReadRecords {
		return nil, nil
	}
	counts, kept, err := r.journalCounts()
	if err != nil {
		return nil, err
	}
	portal := r.caller.service.Catalog.Portal(r.Portal)
	tables, err := preview.FindTables(r.caller.db, portal, portal.Resource(r.Resource))
	if err != nil {
		return nil, err
	}
	return &Written{Tables: tables.Name(counts), RowsKept: kept}, nil
}

// journalCounts is runstore.JournalCounts, but that rows count as gone from when they are due to be deleted.
func (r *Run) journalCounts() (counts []journal.Count, rowsKept bool, err error) {
	counts, rowsKept, err = runstore.JournalCounts(r.caller.db, r.ID)
	if err != nil || !rowsKept || r.Active() {
		return counts, rowsKept, err
	}
	chain, err := r.loadChain()
	if err != nil {
		return nil, false, err
	}
	return counts, chain.KeepsRows(), nil
}

// hasTargets is false for a resource action that reads no file.
func (r *Run) hasTargets() bool { return r.Total > 0 }

// A cursor in a run's changes is a position. For the further rows of one target, how many to skip is in the bits above that.
const positionBits = 40

// RowsCursor returns where [Run.Changes] goes on with the rows of a change, or 0 if it has no more.
func RowsCursor(change Change) int64 {
	if change.NextRow == 0 {
		return 0
	}
	return int64(change.NextRow)<<positionBits | change.Position
}

// rowsPerPage is how many rows a page of changes lists besides its targets' own.
const rowsPerPage = 1000

// journaledChange is a target with its line, which has no rows yet.
type journaledChange struct {
	target preview.Target
	line   Change
}

// journaledChanges is Changes for a journaled run.
func (r *Run) journaledChanges(view *catalog.View, cursor int64, limit int) (changes []Change, next int64, err error) {
	if _, kept, err := r.journalCounts(); err != nil || !kept {
		return nil, 0, err
	}
	reader, err := preview.NewReader(r.caller.db, view, !kinds.Of(r.Kind).TargetsAreRecords || !r.hasTargets())
	if err != nil {
		return nil, 0, err
	}
	from, skip := cursor&(1<<positionBits-1), int(cursor>>positionBits)
	pages := &unitPages{run: r, reader: reader, bytesLeft: runstore.PageBytes}
	if skip > 0 {
		return pages.furtherRows(from, skip, limit)
	}
	found, next, err := readByPosition(r, from, limit, func(c journaledChange) int64 { return c.target.Position }, pages.read)
	if err != nil {
		return nil, 0, err
	}
	rows := 0
	for i, change := range found {
		if rows += min(change.target.Others(), preview.RowsPerTarget); rows > rowsPerPage {
			found, next = found[:i], change.target.Position
			break
		}
	}
	changes, err = pages.withRows(found, 0, preview.RowsPerTarget)
	return changes, next, err
}

// unitPages reads the journal for one page of changes.
type unitPages struct {
	run    *Run
	reader *preview.Reader
	// bytesLeft is how much more the page may decode.
	bytesLeft int
}

// read returns what the caller may see of up to size targets from a position on, and the position after those, or 0.
func (u *unitPages) read(from int64, size int) (changes []journaledChange, next int64, err error) {
	if u.bytesLeft <= 0 {
		return nil, from, nil
	}
	stored, err := runstore.UnitsFrom(u.run.caller.db, u.run.ID, from, size, u.bytesLeft)
	if err != nil {
		return nil, 0, err
	}
	u.bytesLeft -= stored.Bytes
	targets := slices.DeleteFunc(u.reader.Targets(stored.Units), func(t preview.Target) bool { return t.Position < from })
	slices.SortFunc(targets, func(a, b preview.Target) int { return cmp.Compare(a.Position, b.Position) })
	if next = stored.Next; len(targets) > size {
		targets, next = targets[:size], targets[size].Position
	}
	lines, err := u.reader.Lines(targets)
	for i, line := range lines {
		if line.Outcome() != Hidden || !u.run.IsFiltered() {
			changes = append(changes, journaledChange{targets[i], line})
		}
	}
	return changes, next, err
}

// furtherRows returns the target at a position alone, with up to limit of its rows after those skipped.
func (u *unitPages) furtherRows(position int64, skip, limit int) (changes []Change, next int64, err error) {
	found, _, err := u.read(position, 1)
	if err != nil || len(found) == 0 || found[0].target.Position != position {
		return nil, 0, err
	}
	if changes, err = u.withRows(found, skip, min(limit, rowsPerPage)); err != nil {
		return nil, 0, err
	}
	return changes, RowsCursor(changes[0]), nil
}

func (u *unitPages) withRows(found []journaledChange, skip, limit int) ([]Change, error) {
	changes, lines, targets := make([]Change, len(found)), make([]*Change, len(found)), make([]preview.Target, len(found))
	for i, change := range found {
		changes[i], lines[i], targets[i] = change.line, &changes[i], change.target
	}
	return changes, u.reader.AddRows(lines, targets, skip, limit)
}
