package upsert

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/binary"
	"fmt"
	"iter"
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

// checker is one comparison of a file with the records.
type checker struct {
	pool   *gorm.DB
	grant  *access.Grant
	file   *importfile.Rows
	stale  *staleFinder
	counts checks.Counts
}

// Check decides each of a file's rows as its run would, and stores the lines in db. It reads the records through pool,
// and neither locks nor writes them. The warning, unless it is zero, is of changes made since the file was exported.
func Check(db, pool *gorm.DB, grant *access.Grant, file *importfile.Rows, rows iter.Seq2[importer.Row, error], check *checks.Check) (_ *checks.Counts, warning message.Text, err error) {
	c := &checker{pool: pool, grant: grant, file: file}
	if c.stale, err = newStaleFinder(db, grant, file, check); err != nil {
		return nil, warning, err
	}
	for batch, err := range importfile.ReadAhead(rows, checkBatch) {
		if err != nil {
			return nil, warning, sheets.Fault("", err)
		}
		lines, err := c.compare(db.Statement.Context, batch)
		if err != nil {
			return nil, warning, err
		}
		if err := checks.Add(db, check, lines); err != nil {
			return nil, warning, err
		}
		if err := c.stale.flush(false); err != nil {
			return nil, warning, err
		}
	}
	err = c.stale.flush(true)
	c.counts.Stale = c.stale.count
	return &c.counts, c.stale.warning(), err
}

// compare counts some rows, and returns the lines of those that are not unchanged.
func (c *checker) compare(ctx context.Context, rows []importer.Row) (lines []checks.Line, err error) {
	tx, err := database.Begin(ctx, c.pool)
	if err != nil {
		return nil, err
	}
	defer tx.Close()
	b, err := NewBatch(tx.DB, tx.WorkDB, c.grant, c.file, rows)
	if err != nil {
		return nil, err
	}
	b.shapes = map[string]*decision{}
	if b.stored, err = c.grant.Records(tx.DB).LoadAll(b.Keys()); err != nil {
		return nil, err
	}
	names, err := b.namesOfReferred()
	if err != nil {
		return nil, err
	}
	if c.grant.Action.Work.Row.Validate != nil {
		if err := tx.Savepoint(); err != nil {
			return nil, err
		}
	}
	lines = make([]checks.Line, 0, len(rows))
	for _, r := range b.rows {
		made, failure, err := b.tryToDecide(tx, r)
		if err != nil {
			return nil, fmt.Errorf("check row %d: %w", r.Number, err)
		}
		if failure != nil {
			c.counts.Problems++
			lines = append(lines, b.describeProblem(r, failure))
			continue
		}
		if !made.creates {
			c.stale.observe(r, made)
		}
		switch {
		case made.creates:
			c.counts.Created++
		case len(made.values) > 0:
			c.counts.Updated++
		default:
			c.counts.Unchanged++
			continue
		}
		lines = append(lines, b.describe(r, made, names))
	}
	return lines, nil
}

// tryToDecide is decide in a check. As in the run, whatever Validate does wrong is the failure of its row alone.
func (b *Batch) tryToDecide(tx *database.Tx, r *row) (made *decision, failure, err error) {
	if b.grant.Action.Work.Row.Validate == nil {
		made, failure = b.decide(r)
		return made, failure, nil
	}
	result, err := tx.Call(func() (err error) {
		made, err = b.decide(r)
		return err
	})
	if err == nil && result.Failure != nil && result.UsedDB {
		err = tx.RollbackToSavepoint()
	}
	return made, result.Failure, cmp.Or(err, context.Cause(tx.Context()))
}

// digestOfNew is the digest of a row that creates a record.
const digestOfNew = 1

// digest stands for which record a decision updates, in which columns, and what those hold. It is never 0.
func (b *Batch) digest(made *decision) int64 {
	if made.creates {
		return digestOfNew
	}
	return b.digestOf(made.key, made.before, slices.Collect(maps.Keys(made.values)))
}

// digestOfProblem stands for the record of a row with a problem, and what that holds in all of the file's columns.
func (b *Batch) digestOfProblem(key string, record any) int64 {
	var columns []string
	for name, binding := range b.grant.Action.Bindings {
		if b.file.Sheet.Plan.Choices.Columns[name] > 0 {
			columns = append(columns, binding.Columns...)
		}
	}
	return b.digestOf(key, record, columns)
}

func (b *Batch) digestOf(key string, record any, columns []string) int64 {
	replaced := appendSized(make([]byte, 0, 128), key)
	slices.Sort(columns)
	for _, column := range columns {
		replaced = appendSized(replaced, column)
		// In UTC, since the run may be in another process.
		if text := b.textOf(record, column, time.UTC); text != nil {
			replaced = appendSized(append(replaced, '='), *text)
		}
	}
	sum := sha256.Sum256(replaced)
	return int64(binary.BigEndian.Uint64(sum[:])>>1) | 2
}

// appendSized puts its length before text, so that no two lists of texts give the same bytes.
func appendSized(to []byte, text string) []byte {
	return append(binary.BigEndian.AppendUint64(to, uint64(len(text))), text...)
}

// holdToCheck refuses a change that is not the one which the run's check showed. A row that had a problem then
// may create a record if it matched none, or update the one that it matched if that is still as it was.
func (b *Batch) holdToCheck(r *row, made *decision) error {
	shown, listed := b.checked[r.Number]
	if b.checked == nil || listed && shown == b.digest(made) {
		return nil
	}
	noun := message.Label(b.grant.Resource.Noun)
	switch matchedNone := listed && shown == 0; {
	case matchedNone && made.creates, !made.creates && shown == b.digestOfProblem(made.key, made.before):
		return nil
	case matchedNone:
		return fault.New(fault.Conflict, "The check matched this row to no %s, so the one that it matches now was left as it is. Check the file again to change it.", noun)
	case made.creates:
		return fault.New(fault.Conflict, "The %s that this row matched when the file was checked is no longer there. Check the file again to add it.", noun)
	case shown == digestOfNew:
		return fault.New(fault.Conflict, "This %s has been added since the file was checked, so it was left as it is. Check the file again to change it.", noun)
	}
	return fault.New(fault.Conflict, "This %s has changed since the file was checked, so it was left as it is. Check the file again to change it.", noun)
}
