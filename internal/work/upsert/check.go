package upsert

import (
	"context"
	"crypto/sha256"
	"encoding/binary"
	"fmt"
	"maps"
	"slices"
	"time"

	"gorm.io/gorm"

	"github.com/rundesk/rundesk/internal/declared/access"
	"github.com/rundesk/rundesk/internal/input/importer"
	"github.com/rundesk/rundesk/internal/input/sheets"
	"github.com/rundesk/rundesk/internal/postgres/database"
	"github.com/rundesk/rundesk/internal/store/checks"
	"github.com/rundesk/rundesk/internal/text/fault"
	"github.com/rundesk/rundesk/internal/text/message"
	"github.com/rundesk/rundesk/internal/work/importfile"
)

// checkBatch is how many rows a check compares in one transaction.
const checkBatch = 1000

// Check decides each row of a file as its run would, and stores what it finds in db. It reads the records through pool, and neither locks nor writes them.
func Check(ctx context.Context, db, pool *gorm.DB, grant *access.Grant, file *importfile.Rows, check *checks.Check) error {
	if err := checks.Begin(db, check); err != nil {
		return err
	}
	var rows []importer.Row
	compare := func() error {
		lines, err := compareRows(ctx, pool, grant, file, rows, &check.Counts)
		if err != nil {
			return err
		}
		rows = rows[:0]
		return checks.Add(db, check.ID, lines)
	}
	for row, err := range file.Rows() {
		if err != nil {
			return sheets.Fault("", err)
		}
		if len(rows) == checkBatch {
			if err := compare(); err != nil {
				return err
			}
		}
		rows = append(rows, row)
	}
	if err := compare(); err != nil {
		return err
	}
	return checks.Finish(db, check)
}

// compareRows counts some rows, and returns the lines of those that are not unchanged.
func compareRows(ctx context.Context, pool *gorm.DB, grant *access.Grant, file *importfile.Rows, rows []importer.Row, counts *checks.Counts) (lines []checks.Line, err error) {
	tx, err := database.Begin(ctx, pool)
	if err != nil {
		return nil, err
	}
	defer tx.Close()
	b, err := NewBatch(tx.DB, tx.DB, grant, file, rows)
	if err != nil {
		return nil, err
	}
	if err := b.Load(); err != nil {
		return nil, err
	}
	names, err := b.namesOfReferred()
	if err != nil {
		return nil, err
	}
	for _, r := range b.rows {
		made, err := b.decide(r)
		switch {
		case err != nil:
			reason := fault.Merge(file.CiteColumns(err))
			if reason == nil {
				return nil, fmt.Errorf("check row %d: %w", r.Number, err)
			}
			counts.Problems++
			lines = append(lines, checks.Line{Number: r.Number, Outcome: checks.Problem, Reason: fault.Storable(reason.Message)})
		case made.creates:
			counts.Created++
			lines = append(lines, b.describe(r, made, names))
		case len(made.values) > 0:
			counts.Updated++
			lines = append(lines, b.describe(r, made, names))
		default:
			counts.Unchanged++
		}
	}
	return lines, nil
}

// digestOfNew is the digest of a row that creates a record.
const digestOfNew = 1

// digest stands for which record a decision updates, in which columns, and what those hold. It is never 0.
func (b *Batch) digest(made *decision) int64 {
	if made.creates {
		return digestOfNew
	}
	replaced := fmt.Appendf(nil, "%q", made.key)
	for _, column := range slices.Sorted(maps.Keys(made.values)) {
		replaced = fmt.Appendf(replaced, " %q", column)
		// In UTC, since the run may be in another process.
		if text := b.textOf(made.before, column, time.UTC); text != nil {
			replaced = fmt.Appendf(replaced, "=%q", *text)
		}
	}
	sum := sha256.Sum256(replaced)
	return int64(binary.BigEndian.Uint64(sum[:])>>1) | 2
}

// holdToCheck refuses a change that is not the one which the run's check showed. A row that had a problem then has shown none, and is free.
func (b *Batch) holdToCheck(r *row, made *decision) error {
	shown, listed := b.checked[r.Number]
	if b.checked == nil || listed && (shown == 0 || shown == b.digest(made)) {
		return nil
	}
	noun := message.Label(b.grant.Resource.Noun)
	switch {
	case made.creates:
		return fault.New(fault.Conflict, "The %s that this row matched when the file was checked is no longer there. Check the file again to add it.", noun)
	case shown == digestOfNew:
		return fault.New(fault.Conflict, "This %s has been added since the file was checked, so it was left as it is. Check the file again to change it.", noun)
	}
	return fault.New(fault.Conflict, "This %s has changed since the file was checked, so it was left as it is. Check the file again to change it.", noun)
}
