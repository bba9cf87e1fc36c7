package service

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"time"

	"gorm.io/gorm"
	"gorm.io/gorm/clause"

	"github.com/rundesk/rundesk/internal/declared/catalog"
	"github.com/rundesk/rundesk/internal/store/journal"
	"github.com/rundesk/rundesk/internal/store/runstore"
	"github.com/rundesk/rundesk/internal/text/fault"
	"github.com/rundesk/rundesk/internal/text/storable"
	"github.com/rundesk/rundesk/internal/work/preview"
)

// RecordChanges is a page of what runs have changed in one record, latest first.
type RecordChanges struct {
	Comparison
	// Entries has the run of each of Changes. Its At is when the change was made.
	Entries []HistoryEntry
	// Next is the cursor of the older ones, or empty.
	Next string
}

// chunksPerPage is how many stored chunks a page of a record's changes decodes.
const chunksPerPage = 10

// changesCursor is a place in a record's changes: a chunk, and how many of its changes to the record have been given.
type changesCursor struct {
	order int64
	skip  int
}

func (c changesCursor) String() string { return fmt.Sprintf("%d.%d", c.order, c.skip) }

func parseChangesCursor(text string) (c changesCursor, err error) {
	if text == "" {
		return changesCursor{order: math.MaxInt64}, nil
	}
	if _, err := fmt.Sscanf(text, "%d.%d", &c.order, &c.skip); err != nil || c.skip < 0 || c.String() != text {
		return c, fault.New(fault.BadRequest, "This place in a record's changes is not valid. Start again from the latest.")
	}
	return c, nil
}

// Changes returns up to limit of the recorded changes to a record, from a cursor on, by the runs that the caller is told of.
// It need not have been their target. A page may be short and still have a Next.
func (rs Records) Changes(record any, after string, limit int) (RecordChanges, error) {
	return rs.changes(record, after, limit, true)
}

// LatestChanges is the first page of Changes, given what History has returned for that limit. It looks for an Edit only if one may be there.
func (rs Records) LatestChanges(record any, runs []HistoryEntry, limit int) (RecordChanges, error) {
	return rs.changes(record, "", limit, len(runs) == limit || slices.ContainsFunc(runs, func(run HistoryEntry) bool { return run.hasEdits }))
}

func (rs Records) changes(record any, after string, limit int, mayBeEdited bool) (page RecordChanges, err error) {
	c := rs.caller
	page.Comparison = Comparison{View: rs.view, Redact: func(text string) string { return text }}
	from, err := parseChangesCursor(after)
	if err != nil {
		return page, err
	}
	subject, sources, err := rs.changeSources(record, mayBeEdited)
	if err != nil || len(sources) == 0 {
		return page, err
	}
	chunks, nextOrder, err := runstore.RecordChunks(c.db, sources, from.order, chunksPerPage)
	if err != nil {
		return page, err
	}
	if chunks, err = withoutExpired(c.db, chunks); err != nil {
		return page, err
	}
	if nextOrder != 0 {
		page.Next = changesCursor{order: nextOrder}.String()
	}
	var past []preview.Past
	var entries []HistoryEntry
	for _, chunk := range chunks {
		found, skip := subject.In(chunk), 0
		if chunk.Order == from.order {
			skip = min(from.skip, len(found))
		}
		taken := min(len(found)-skip, limit-len(past))
		entry := c.historyEntry(runstore.HistoryEntry{Run: chunk.Run})
		entry.At = chunk.At
		past, entries = append(past, found[skip:skip+taken]...), append(entries, slices.Repeat([]HistoryEntry{entry}, taken)...)
		if skip+taken < len(found) {
			page.Next = changesCursor{chunk.Order, skip + taken}.String()
			break
		}
	}
	lines, err := subject.Lines(c.db, past)
	for i, line := range lines {
		if line.Outcome() != Hidden {
			page.Changes, page.Entries = append(page.Changes, line), append(page.Entries, entries[i])
		}
	}
	return page, err
}

// withoutExpired drops the journaled chunks that only wait for the sweep to delete them.
func withoutExpired(db *gorm.DB, chunks []runstore.RecordChunk) (kept []runstore.RecordChunk, err error) {
	// keeps is by lineage. A run that can still be undone answers for its own, with no query.
	keeps := map[string]bool{}
	for _, chunk := range chunks {
		if until := chunk.Run.UndoUntil(); chunk.Run.Active() || until != nil && time.Until(*until) > 0 {
			keeps[chunk.Run.Lineage] = true
		}
	}
	for _, chunk := range chunks {
		lineage, journaled := chunk.Run.Lineage, chunk.Units != nil
		if _, known := keeps[lineage]; journaled && !known {
			chain, err := runstore.ChainOf(db, chunk.Run.ID)
			if err != nil && !errors.Is(err, runstore.ErrNoRun) {
				return nil, err
			}
			keeps[lineage] = err == nil && chain.KeepsRows()
		}
		if !journaled || keeps[lineage] {
			kept = append(kept, chunk)
		}
	}
	return kept, nil
}

// changeSources says where to look for a record's changes: only where the application declares work that records any.
func (rs Records) changeSources(record any, mayBeEdited bool) (subject preview.Subject, sources []clause.Expr, err error) {
	c, table := rs.caller, rs.view.Resource.Table
	subject = preview.Subject{View: rs.view, Key: table.Key(record)}
	if mayBeEdited && c.service.recordsEdits(rs.view.Resource) {
		sources = append(sources, runstore.EditedChunks(rs.runsOnTable(), subject.Key, table.IntegerKeys()))
	}
	if len(c.service.Catalog.Journaled()) == 0 {
		return subject, sources, nil
	}
	if subject.Table, err = journal.LayoutOf(c.db, table); err != nil || subject.Table == nil {
		return subject, sources, err
	}
	subject.RowIDs, err = subject.Table.RowIDs(rs.view.Records(c.db).Where(table.KeyIn([]string{subject.Key})))
	if err != nil || len(subject.RowIDs) == 0 {
		return subject, sources, err
	}
	among := []*gorm.DB{c.visibleRuns(c.db)}
	if c.seesOutsideRuns() {
		among = append(among, c.ofNamedActions(c.db).Where("tenant_id IS NULL"))
	}
	return subject, append(sources, runstore.JournaledChunks(among, subject.Table.Name, subject.RowIDs)), nil
}

// recordsEdits reports whether any portal has an undoable Edit on a resource's table.
func (s *Service) recordsEdits(resource *catalog.Resource) bool {
	for placed := range s.Catalog.Actions() {
		if placed.Action.Undo != nil && placed.Action.Work.Traits().RecordsChanges && placed.Resource.SameTable(resource) {
			return true
		}
	}
	return false
}

// OpenIn is Open for a caller who is in no one portal. With no portal's name, it takes the first that opens the resource to them.
func (c *Caller) OpenIn(portalName, resource string) (*catalog.View, error) {
	var refusal error = fault.New(fault.NotFound, "There is no resource %q in a portal that you may enter.", storable.Clean(resource, 60))
	for _, portal := range c.portals() {
		if portalName != "" && portal.Name != portalName || portal.Resource(resource) == nil {
			continue
		}
		view, err := portal.View(c.Actor, resource)
		if err == nil {
			return view, c.checkMayOpen(view.Resource)
		}
		refusal = err
	}
	return nil, refusal
}
