package jobs

import (
	"context"
	"errors"
	"iter"
	"strconv"
	"time"

	"gorm.io/gorm"

	"github.com/rundesk/rundesk/internal/declared/catalog"
	"github.com/rundesk/rundesk/internal/input/forms"
	"github.com/rundesk/rundesk/internal/input/importer"
	"github.com/rundesk/rundesk/internal/input/sheets"
	"github.com/rundesk/rundesk/internal/postgres/database"
	"github.com/rundesk/rundesk/internal/store/runstore"
	"github.com/rundesk/rundesk/internal/text/fault"
	"github.com/rundesk/rundesk/internal/work/importfile"
	"github.com/rundesk/rundesk/internal/work/upsert"
)

// rowSource reads an import's file once, front to back, keeping only the rows that a redo could need.
type rowSource struct {
	*execution
	rows    *importfile.Rows
	indexes runstore.RowIndexes

	// pull reads the file's next row, and is nil until reading has begun. rowsRead counts its calls.
	pull        func() (importer.Row, error, bool)
	stopPulling func()
	rowsRead    int64
	// buffered are the targets from the position bufferedFrom on.
	buffered     []importer.Row
	bufferedFrom int64
	// batch has the rows of the present chunk, in a built-in import.
	batch *upsert.Batch
}

// openRows opens an import's file, and reads up to the run's position. A lane does that when it has taken a range.
func (e *execution) openRows(ctx context.Context) (source, error) {
	s := &rowSource{execution: e, indexes: runstore.RowIndexesOf(e.claim.Run), stopPulling: func() {}}
	if e.traits.InLanes {
		return s, nil
	}
	return s, s.seek(ctx, func(*gorm.DB) (int64, error) { return e.claim.Run.Position, nil })
}

// seek reads up to a position, outside any chunk's transaction. It opens the file if need be, and waits for its storage.
func (s *rowSource) seek(ctx context.Context, position func(*gorm.DB) (int64, error)) error {
	return s.awaitStorage(ctx, func() error { return s.tryToSeek(ctx, position) })
}

func (s *rowSource) tryToSeek(ctx context.Context, position func(*gorm.DB) (int64, error)) error {
	config := s.worker.config
	db := config.Pools.Work.WithContext(ctx)
	if s.rows == nil {
		// Finding its place in a large file must not use up the run's turn, or it might never get further.
		// So it keeps its slot while it does, and then for some times as long as that took.
		const workPerOpening = 4
		began := time.Now()
		s.keepSlotUntil(began.Add(s.limits.StallAfter))
		defer func() { s.keepSlotUntil(time.Now().Add(workPerOpening * time.Since(began))) }()
	}
	return s.retryTransient(ctx, func() error {
		from, err := position(db)
		if err == nil && s.rows == nil {
			s.rows, err = importfile.OpenRows(ctx, config.Storage.Store, s.claim.Run, s.action.Row)
		}
		if err != nil {
			return err
		}
		return s.fillBuffer(ctx, db, from, 1)
	})
}

func (s *rowSource) finish(_ *database.Tx, step *runstore.Step) error {
	if s.batch != nil {
		s.countWritten(step)
	}
	return nil
}

func (s *rowSource) close() {
	s.stopPulling()
	if s.rows != nil {
		_ = s.rows.Close() // Only temporary files are at stake.
	}
	s.rows, s.pull = nil, nil
}

// fillBuffer makes buffered start at a position, with limit targets in it if there are as many.
// For a position that it has already dropped, it reads the file again from the start.
func (s *rowSource) fillBuffer(ctx context.Context, db *gorm.DB, from int64, limit int) error {
	if s.pull == nil || from < s.bufferedFrom {
		s.stopPulling()
		s.pull, s.stopPulling = iter.Pull2(s.allRows(ctx))
		s.rowsRead, s.buffered, s.bufferedFrom = 0, nil, from
	}
	done := min(from-s.bufferedFrom, int64(len(s.buffered)))
	s.buffered, s.bufferedFrom = s.buffered[done:], from
	end := min(from+int64(limit), s.claim.Run.Total)
	for position := from + int64(len(s.buffered)); position < end; position++ {
		index, err := s.indexes.At(db, position)
		if err != nil {
			return err
		}
		row, err := s.readTo(ctx, index)
		if err != nil {
			s.pull = nil
			return err
		}
		s.buffered = append(s.buffered, row)
	}
	return nil
}

// allRows reads the file from its start. The built-in import has its next rows validated while it writes.
func (s *rowSource) allRows(ctx context.Context) iter.Seq2[importer.Row, error] {
	if !s.action.Work.Traits().Upserts {
		return s.rows.Rows()
	}
	// They are read for later chunks too, and stopPulling ends that.
	return importfile.OneByOne(importfile.ReadAhead(s.rows.ValidatedRows(context.WithoutCancel(ctx)), s.action.Work.MaxChunk))
}

// readTo reads on to the row at an index of the file, and returns it.
func (s *rowSource) readTo(ctx context.Context, index int64) (row importer.Row, err error) {
	for s.rowsRead <= index {
		var more bool
		row, err, more = s.pull()
		s.rowsRead++
		switch {
		case !more:
			return row, errors.New("the file has fewer rows than when it was submitted")
		case ctx.Err() != nil:
			return row, context.Cause(ctx)
		case err != nil:
			return row, sheets.Fault("", err)
		}
	}
	return row, nil
}

func (s *rowSource) next(ctx context.Context, tx *database.Tx, from int64, plan chunkPlan) (chunk, error) {
	if err := s.fillBuffer(ctx, tx.DB, from, plan.limit); err != nil {
		return chunk{}, err
	}
	grant, err := s.authorize(ctx, tx.DB)
	if err != nil {
		return chunk{}, err
	}
	if s.action.Work.Traits().Upserts {
		return s.nextUpserts(ctx, tx, grant, plan)
	}
	env, err := s.newEnv(ctx, grant, tx.WorkDB)
	if err != nil {
		return chunk{}, err
	}
	form := catalog.FormContext{View: grant.View, DB: tx.WorkDB}
	formEnv := s.action.Work.Row.FormEnv(form)
	formEnv.Zone = s.rows.Zone
	rowForm := grant.Action.Row
	if formEnv.Assumed, err = rowForm.Assume(rowForm.Whole().Defaults(s.rows.Zone), s.rows.Zone); err != nil {
		return chunk{}, err
	}
	targets := make([]target, min(plan.limit, len(s.buffered)))
	for i := range targets {
		row := s.buffered[i]
		targets[i] = target{
			key:   strconv.Itoa(row.Number),
			check: func() (*runstore.Failure, error) { return nil, nil },
			work:  func() error { return s.rows.CiteColumns(s.work(tx.Context(), env, form, rowForm, formEnv, row)) },
		}
	}
	return chunk{targets: targets}, nil
}

// work validates a row and calls the application's function with it. Both are done in the
// chunk's transaction, so that a row may refer to what earlier rows have made.
func (s *rowSource) work(ctx context.Context, env *catalog.Env, form catalog.FormContext, rowForm *forms.Form, formEnv forms.Env, row importer.Row) error {
	if !row.Problem.IsZero() {
		return importfile.Reject(&fault.Error{Code: fault.Invalid, Message: row.Problem})
	}
	parsed, problems, err := rowForm.Parse(ctx, s.rows.Values(row), formEnv)
	if len(problems) > 0 {
		return s.rows.RejectFields(problems)
	}
	if err != nil {
		return err
	}
	built, err := rowForm.Build(parsed.Values, nil, nil)
	if err != nil {
		return err
	}
	value, work := built.Addr().Interface(), s.action.Work
	if work.Row.Validate != nil {
		if err := work.Row.Validate(ctx, form, value); err != nil {
			return importfile.Reject(err)
		}
	}
	return work.Each(ctx, env, value, "")
}
