package upsert

import (
	"path"
	"slices"
	"strconv"
	"strings"

	"gorm.io/gorm"

	"github.com/rundesk/rundesk/internal/declared/access"
	"github.com/rundesk/rundesk/internal/store/checks"
	"github.com/rundesk/rundesk/internal/text/message"
	"github.com/rundesk/rundesk/internal/work/export"
	"github.com/rundesk/rundesk/internal/work/importfile"
)

// This file finds which export a file came from, and the rows that would replace a change made since.

const (
	// sampledRows is how many of a file's first matched rows are compared with each export, even if they change nothing.
	sampledRows = 1000
	// cellsAtOnce is how many cells are gathered before the export's marks are read through.
	cellsAtOnce = 200_000
	// namedRows is how many stale rows the warning names.
	namedRows = 10
)

// markedCell is one value of a row that matches a record.
type markedCell struct {
	key             uint64
	row             int32
	inFile, current uint32
	column          uint16 // an index of staleFinder.columns
	written         bool
	sampled         bool
}

// staleFinder compares a file's cells with the marks of exports.
type staleFinder struct {
	db       *gorm.DB
	grant    *access.Grant
	check    *checks.Check
	fileName string
	// candidates are the exports that the file may be. Once decided, they are the one that it is, or none.
	candidates []checks.Export
	decided    bool

	columns []string
	cells   []markedCell
	sampled int
	// count is how many rows are stale, and first has the numbers of the first.
	count int64
	first []string
}

// HasExports reports whether a file for an import could have come from an export that is still known.
func HasExports(db *gorm.DB, grant *access.Grant) (bool, error) {
	exports, err := checks.Exports(db, grant.Resource.Table.Name(), grant.Actor.TenantID)
	return len(exports) > 0, err
}

// newStaleFinder takes as candidates the exports whose name the file has kept. Failing those it takes all, if the file is headed as an export is.
func newStaleFinder(db *gorm.DB, grant *access.Grant, file *importfile.Rows, check *checks.Check) (*staleFinder, error) {
	exports, err := checks.Exports(db, grant.Resource.Table.Name(), grant.Actor.TenantID)
	f := &staleFinder{db: db, grant: grant, check: check, fileName: file.File.Name}
	f.candidates = slices.DeleteFunc(slices.Clone(exports), func(e checks.Export) bool { return !f.isNamedAs(e) })
	plan := file.Sheet.Plan
	isRenamed := func(field string) bool {
		column := plan.Choices.Columns[field]
		return column < 1 || !strings.EqualFold(plan.Header[column-1], field)
	}
	if len(f.candidates) == 0 && !slices.ContainsFunc(grant.Action.Work.MatchBy, isRenamed) {
		f.candidates = exports
	}
	return f, err
}

func (f *staleFinder) isNamedAs(e checks.Export) bool {
	return strings.Contains(f.fileName, strings.TrimSuffix(e.FileName, path.Ext(e.FileName)))
}

// observe notes the cells of a row that matches a record.
func (f *staleFinder) observe(r *row, made *decision) {
	sampled := !f.decided && f.sampled < sampledRows
	if len(f.candidates) == 0 || !sampled && len(made.values) == 0 {
		return
	}
	f.sampled++
	action, key := f.grant.Action, export.KeyMark(made.key)
	for _, field := range r.given {
		if slices.Contains(action.Work.MatchBy, field.Name) {
			continue
		}
		for _, column := range action.Bindings[field.Name].Columns {
			if _, written := made.values[column]; written || sampled {
				f.cells = append(f.cells, markedCell{
					key: key, row: int32(r.Number), column: f.indexOf(column), written: written, sampled: sampled, //nolint:gosec // A file has fewer rows.
					inFile: export.ValueMark(f.grant.Resource, made.after, column), current: export.ValueMark(f.grant.Resource, made.before, column),
				})
			}
		}
	}
}

func (f *staleFinder) indexOf(column string) uint16 {
	if !slices.Contains(f.columns, column) {
		f.columns = append(f.columns, column)
	}
	return uint16(slices.Index(f.columns, column)) //nolint:gosec // A table has fewer columns.
}

// flush marks the stale lines among those that have been observed and stored. Unless it is the last, it waits until there are enough.
func (f *staleFinder) flush(last bool) error {
	if !last && len(f.cells) < cellsAtOnce || !slices.ContainsFunc(f.cells, func(c markedCell) bool { return c.written }) {
		return nil
	}
	// A row's cells are together, so each key leads to the first.
	firstOf := make(map[uint64]int, len(f.cells))
	for i, cell := range slices.Backward(f.cells) {
		firstOf[cell.key] = i
	}
	var origin []checks.Export
	var best likeness
	for _, candidate := range f.candidates {
		found, err := f.compare(candidate, firstOf)
		if err != nil {
			return err
		}
		// Of two that are as like the file, the newer is taken.
		isOrigin := f.decided || f.isNamedAs(candidate) || 2*found.sampledAlike >= f.sampledCells()
		if isOrigin && (origin == nil || found.alike > best.alike) {
			origin, best = []checks.Export{candidate}, found
		}
	}
	f.candidates, f.decided, f.cells = origin, true, f.cells[:0]
	slices.Sort(best.stale)
	stale := slices.Compact(best.stale)
	f.count += int64(len(stale))
	for _, number := range stale[:min(len(stale), namedRows-len(f.first))] {
		f.first = append(f.first, strconv.Itoa(number))
	}
	return checks.MarkStale(f.db, f.check, stale)
}

func (f *staleFinder) sampledCells() (count int) {
	for _, cell := range f.cells {
		if cell.sampled {
			count++
		}
	}
	return count
}

// likeness is how many of some cells hold what an export did, and which rows would replace a change made since it.
type likeness struct {
	alike, sampledAlike int
	stale               []int
}

func (f *staleFinder) compare(e checks.Export, firstOf map[uint64]int) (found likeness, err error) {
	indexes := make([]int, len(f.columns))
	for i, column := range f.columns {
		indexes[i] = slices.Index(e.Columns, column)
	}
	for marked, err := range export.ReadMarks(f.db, e) {
		if err != nil {
			return found, err
		}
		at, known := firstOf[marked.Key()]
		for ; known && at < len(f.cells) && f.cells[at].key == marked.Key(); at++ {
			if cell := f.cells[at]; indexes[cell.column] >= 0 {
				found.add(cell, marked.Value(indexes[cell.column]))
			}
		}
	}
	return found, nil
}

func (l *likeness) add(cell markedCell, exported uint32) {
	if cell.inFile == exported {
		l.alike++
	}
	if cell.inFile == exported && cell.sampled {
		l.sampledAlike++
	}
	if cell.written && cell.current != exported {
		l.stale = append(l.stale, int(cell.row))
	}
}

// warning names the export and the first stale rows. It is zero if there are none.
func (f *staleFinder) warning() message.Text {
	if f.count == 0 {
		return message.Text{}
	}
	exported, resource, rows := message.Time(f.candidates[0].MadeAt.In(f.grant.Actor.Zone)), f.grant.Resource, strings.Join(f.first, ", ")
	if f.count == 1 {
		return message.New("This file comes from the export of %s. The %s in row %s has changed since, and the import overwrites that change.",
			exported, message.Label(resource.Noun), rows)
	}
	if f.count > namedRows {
		rows += ", …"
	}
	return message.New("This file comes from the export of %s. %s have changed since, and the import overwrites those changes: rows %s.",
		exported, message.Count(f.count, resource.Noun, resource.Nouns), rows)
}
