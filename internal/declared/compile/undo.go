package compile

import (
	"reflect"
	"slices"

	"github.com/rundesk/rundesk/internal/declared/catalog"
	"github.com/rundesk/rundesk/internal/declared/kinds"
	"github.com/rundesk/rundesk/internal/store/journal"
	"github.com/rundesk/rundesk/internal/store/records"
	"github.com/rundesk/rundesk/internal/text/message"
	"github.com/rundesk/rundesk/models"
)

// compileJournal gives Undoable work that is handed a transaction its journaled kind, and the tables to journal.
func (b *builder) compileJournal(place string, p *catalog.Portal, r *catalog.Resource, a *catalog.Action) {
	work := a.Work
	if work.UndoFor == 0 && len(work.Writes)+len(work.Leaves) > 0 {
		b.addFault(place, "has Writes, Counter, Stamp or Leaves, which mean nothing without Undoable")
	}
	if work.UndoFor == 0 && work.Previewable && a.Placement == catalog.OnResource {
		b.addFault(place, "is Previewable, but a resource action has no records to show unless it is Undoable too")
	}
	if work.UndoFor == 0 || !work.Traits().CanJournal || r.Table == nil {
		return
	}
	work.Kind = kinds.Journaled(work.Kind)
	work.Journal = &journal.Declared{Own: r.Table, Writes: builtInWrites(p, r, a), Leaves: work.Leaves}
	for _, written := range work.Writes {
		table, err := records.ParseKeyless(written.Model, b.Namer)
		if err != nil {
			b.addFault(place, "%v", err)
			continue
		}
		work.Journal.Writes = append(work.Journal.Writes, table)
		work.Journal.Counters = append(work.Journal.Counters, journal.Columns{Table: table, Names: written.Counters})
		work.Journal.Stamps = append(work.Journal.Stamps, journal.Columns{Table: table, Names: written.Stamps})
	}
}

// builtInWrites returns the tables that a built-in action writes besides its resource's.
func builtInWrites(p *catalog.Portal, r *catalog.Resource, a *catalog.Action) (tables []*records.Table) {
	for _, related := range a.Related {
		tables = append(tables, related.Resource.Table)
	}
	for _, parent := range r.Parents {
		if join := p.Resource(parent.Through); join != nil && (a.Work.Joins || a.Work.Creates) {
			tables = append(tables, join.Table)
		}
	}
	return slices.DeleteFunc(tables, func(table *records.Table) bool { return table == nil })
}

// undoAction makes the action that takes another back. It has the same rules, and no inputs.
func (b *builder) undoAction(place string, p *catalog.Portal, a *catalog.Action) *catalog.Action {
	work := &catalog.Work{RunType: a.Work.RunType, Code: a.Work.Code, Options: a.Work.Options, Joins: a.Work.Joins, Journal: a.Work.Journal}
	work.Kind = models.Undo
	work.OnFailure = models.Continue
	work.UndoFor = 0
	work.MaxChunk = min(work.MaxChunk, MaxChunk)
	work.Input = catalog.Input{Type: reflect.TypeFor[struct{}](), Convert: func(form any) any { return form }}
	undo := &catalog.Action{
		Name: a.Name, Placement: a.Placement, Label: "Undo “" + a.Label + "”", Icon: "undo",
		Description: message.New("Puts back the values that the run replaced. Where one of them has been edited since, the record is left alone and listed.").ID,
		Allow:       a.Allow, When: a.When, WhenSQL: a.WhenSQL, Approval: a.Approval, ShareWith: a.ShareWith,
		WhenSQLDecides: a.WhenSQLDecides, Work: work, Form: b.compileForm(place, p, work.Input),
	}
	undo.Phrase = undo.Label + " {on}"
	traits := a.Work.Traits()
	if !traits.Journaled {
		return undo
	}
	undo.Description = message.New("Takes back what the run added, changed and deleted. Where that would lose later work, all that was done for the record is left alone, and listed.").ID
	work.Kind = kinds.JournaledUndo
	if a.Placement == catalog.OnResource || traits.TargetsAreRows {
		work.Kind = kinds.UntargetedUndo
	}
	if a.Placement == catalog.OnResource && !traits.TargetsAreRows {
		// Its one target is the run itself, which is not worth counting.
		undo.Phrase = undo.Label
	}
	if traits.RunsInRequest {
		// That limit was for someone waiting.
		work.Timeout = 0
	}
	return undo
}
