package preview

import (
	"slices"

	"gorm.io/gorm"

	"github.com/rundesk/rundesk/internal/declared/catalog"
	"github.com/rundesk/rundesk/internal/store/journal"
	"github.com/rundesk/rundesk/internal/text/message"
)

// journaled is what the preview of journaled work has recorded. It is kept whole, to be described anew for each reader.
type journaled struct {
	// phrase is the action's, and numbered is set if its targets are no records.
	phrase   string
	numbered bool
	// units has what was written. An undo also has an empty unit for each that it leaves, and in left the failed line of each such target.
	units []journal.Unit
	left  map[string]Line
	// rows and bytes measure the units.
	rows, bytes int
	// forAnother is set if the reader is not the requester.
	forAnother bool
}

func (j *journaled) add(units ...journal.Unit) {
	j.units = append(j.units, units...)
	for _, unit := range units {
		j.rows += len(unit.Changes)
		for _, change := range unit.Changes {
			for _, value := range slices.Concat(change.Before, change.After) {
				j.bytes += len(value)
			}
		}
	}
}

// isFull reports whether to try no further target, so that a preview holds about as much as a worker's chunk may.
func (j *journaled) isFull() bool {
	return j != nil && (j.rows >= journal.MaxRows/2 || j.bytes >= journal.MaxBytes/2)
}

// describeJournal fills in the counts and the rows that a view's actor may see. The work has been rolled back.
func (p *Preview) describeJournal(db *gorm.DB, view *catalog.View) error {
	j := p.journaled
	reader, err := NewReader(db, view, j.numbered)
	if err != nil {
		return err
	}
	reader.rolledBack = true
	units := reader.withoutConcealed(j.units)
	p.Counts = reader.Name(journal.Counts(units))
	counted := p.Tried
	if p.Noun == "" {
		counted = 0
	}
	p.Summary = message.New("%s: %s.", message.Title(j.phrase, counted, p.Noun, p.Nouns), p.Counts.Present())

	targets := reader.Targets(units)
	if p.OfUndo || j.numbered {
		targets = targets[:min(len(targets), Size)]
		if p.Lines, err = reader.Lines(targets); err != nil {
			return err
		}
		j.markLeft(p.Lines)
	}
	var lines []*Line
	var shown []Target
	for _, target := range targets {
		i := slices.IndexFunc(p.Lines, func(l Line) bool { return l.Key == target.Key })
		if i >= 0 && (p.Lines[i].Outcome() != Hidden || !j.forAnother) {
			lines, shown = append(lines, &p.Lines[i]), append(shown, target)
		}
	}
	return reader.AddRows(lines, shown, 0, RowsPerTarget)
}

// markLeft fails the lines of the targets that an undo would leave. A reason may name a row, so
// anyone but the requester is given it only for a record that they can open.
func (j *journaled) markLeft(lines []Line) {
	for i, line := range lines {
		left, isLeft := j.left[line.Key]
		switch {
		case !isLeft:
		case !j.forAnother || line.Before != nil:
			lines[i].After = nil
			lines[i].Fail(left.Disposition, left.Reason)
		case line.Numbered:
			lines[i].Fail(left.Disposition, message.Text{})
		}
	}
}
