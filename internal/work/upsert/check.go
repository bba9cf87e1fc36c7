package upsert

import (
	"cmp"
	"context"
	"fmt"
	"iter"

	"gorm.io/gorm"

	"github.com/rundesk/rundesk/internal/declared/access"
	"github.com/rundesk/rundesk/internal/input/importer"
	"github.com/rundesk/rundesk/internal/input/sheets"
	"github.com/rundesk/rundesk/internal/parallel"
	"github.com/rundesk/rundesk/internal/postgres/database"
	"github.com/rundesk/rundesk/internal/store/checks"
	"github.com/rundesk/rundesk/internal/text/message"
	"github.com/rundesk/rundesk/internal/work/importfile"
)

// checkBatch is how many rows a check compares in one transaction.
const checkBatch = 4000

// comparers is how many batches a check compares at once, so that one waits for the database while the other has the processor.
const comparers = 2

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
	compare := func(rows []importer.Row) (*comparison, error) { return c.compare(db.Statement.Context, rows) }
	for found, err := range parallel.Map(readable(importfile.ReadAhead(rows, checkBatch)), comparers, compare) {
		if err != nil {
			return nil, warning, err
		}
		c.count(found)
		if err := checks.Add(db, check, found.lines); err != nil {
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

// readable words a file's errors for staff.
func readable(batches iter.Seq2[[]importer.Row, error]) iter.Seq2[[]importer.Row, error] {
	return func(yield func([]importer.Row, error) bool) {
		for batch, err := range batches {
			if err != nil {
				err = sheets.Fault("", err)
			}
			if !yield(batch, err) {
				return
			}
		}
	}
}

// comparison is what a check has found of one batch.
type comparison struct {
	// lines are those of the rows that are not unchanged.
	lines   []checks.Line
	rows    int
	matched []matchedRow
}

// matchedRow is a sound row that matches a record.
type matchedRow struct {
	*row
	made *decision
}

// count adds a batch to the counts. Batches must come in the file's order.
func (c *checker) count(found *comparison) {
	c.counts.Unchanged += int64(found.rows - len(found.lines))
	for _, line := range found.lines {
		switch line.Outcome {
		case checks.Created:
			c.counts.Created++
		case checks.Updated:
			c.counts.Updated++
		case checks.Problem:
			c.counts.Problems++
		}
	}
	for _, matched := range found.matched {
		c.stale.observe(matched.row, matched.made)
	}
}

// compare decides some rows, in a transaction of their own. It changes nothing of the checker's.
func (c *checker) compare(ctx context.Context, rows []importer.Row) (*comparison, error) {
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
	found := &comparison{lines: make([]checks.Line, 0, len(rows)), rows: len(rows)}
	for _, r := range b.rows {
		made, failure, err := b.tryToDecide(tx, r)
		if err != nil {
			return nil, fmt.Errorf("check row %d: %w", r.Number, err)
		}
		if failure != nil {
			found.lines = append(found.lines, b.describeProblem(r, failure))
			continue
		}
		if !made.creates {
			found.matched = append(found.matched, matchedRow{r, made})
		}
		if made.creates || len(made.values) > 0 {
			found.lines = append(found.lines, b.describe(r, made, names))
		}
	}
	return found, nil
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
