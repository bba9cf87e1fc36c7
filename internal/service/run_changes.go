package service

import (
	"github.com/rundesk/rundesk/internal/declared/catalog"
	"github.com/rundesk/rundesk/internal/declared/kinds"
	"github.com/rundesk/rundesk/internal/store/runstore"
	"github.com/rundesk/rundesk/internal/text/message"
	"github.com/rundesk/rundesk/internal/work/preview"
)

// Comparison is records before and after work: what a run has changed, or what a preview would.
type Comparison struct {
	// View is the resource as the caller sees it. It is nil if there are no Changes.
	View    *catalog.View
	Changes []Change
	// Noun and Nouns are what the targets are called. They are empty for a resource action, which has none.
	Noun, Nouns string
	// Redact takes the inputs' secrets out of a value's text.
	Redact func(string) string
}

// Preview is what a request would do to its first records.
type Preview struct {
	Comparison
	// Total is how many targets there are in all, and Tried how many of them the changes cover.
	Total, Tried int64
	// LeftOut is how many records were asked for and are not targets.
	LeftOut int64
	// Notes say what the changes do not show.
	Notes []message.Text
	// OfUndo is set if a change that does not succeed is left alone, and is no failure.
	OfUndo bool
	// Cascade is set for a form's built-in delete. A request for approval has a method for it.
	Cascade Cascade
	// Summary says in a sentence what Tables has: all that journaled work writes for the targets that were tried.
	Summary message.Text
	Tables  TableCounts
	// CheckID is set, and there are no changes, for a built-in import. Warnings are about its file.
	CheckID  string
	Warnings []message.Text
}

func newPreview(view *catalog.View, made *preview.Preview) *Preview {
	return &Preview{
		Comparison: Comparison{View: view, Changes: made.Lines, Noun: made.Noun, Nouns: made.Nouns, Redact: made.Redact},
		Summary:    made.Summary, Tables: made.Counts, CheckID: made.CheckID, Warnings: made.Warnings,
		Total: made.Total, Tried: made.Tried, LeftOut: made.LeftOut, Notes: made.Notes, OfUndo: made.OfUndo, Cascade: made.Cascade,
	}
}

// positionedChange is a change with its target's position in the run.
type positionedChange struct {
	Change
	position int64
}

// Changes returns up to limit of the changes that the run has recorded, from a position on.
// next is where to go on from, or 0 at the end.
func (r *Run) Changes(from int64, limit int) (comparison Comparison, next int64, err error) {
	comparison.Redact = func(text string) string { return text }
	if !r.May.ReadRecords {
		return comparison, 0, errPrivateRecords
	}
	if r.Changed == 0 {
		return comparison, 0, nil
	}
	if comparison.View, err = r.caller.viewOf(&r.Request); err != nil {
		return comparison, 0, err
	}
	if r.hasTargets() {
		comparison.Noun, comparison.Nouns = r.Noun, r.Nouns
	}
	if kinds.Of(r.Kind).Journaled {
		comparison.Changes, next, err = r.journaledChanges(comparison.View, from, limit)
		return comparison, next, err
	}
	found, next, err := readByPosition(r, from, limit, func(c positionedChange) int64 { return c.position },
		func(from int64, size int) ([]positionedChange, int64, error) {
			return r.readableChanges(comparison.View, from, size)
		})
	for _, change := range found {
		comparison.Changes = append(comparison.Changes, change.Change)
	}
	return comparison, next, err
}

// readableChanges returns what the caller may see of size recorded changes, and the position after those, or 0.
func (r *Run) readableChanges(view *catalog.View, from int64, size int) (changes []positionedChange, next int64, err error) {
	stored, err := runstore.Changes(r.caller.db, r.ID, from, size+1)
	if err != nil {
		return nil, 0, err
	}
	if len(stored) > size {
		stored, next = stored[:size], stored[size].Position
	}
	lines, err := preview.Recorded(r.caller.db, view, stored)
	for i, line := range lines {
		if line.Outcome() != Hidden || !r.IsFiltered() {
			changes = append(changes, positionedChange{line, stored[i].Position})
		}
	}
	return changes, next, err
}
