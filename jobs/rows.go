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
	"github.com/rundesk/rundesk/internal/text/message"
	"github.com/rundesk/rundesk/internal/work/payload"
	"github.com/rundesk/rundesk/models"
)

// rowSource reads a run's sheet once, front to back, keeping only the rows that a redo could need.
type rowSource struct {
	*execution
	rows *payload.Rows
	// chosen is set for a retry: it lists the places, among the file's rows, of the run's targets.
	chosen *runstore.Targets

	pull func() (importer.Row, error, bool)
	stop func()
	// read is how many of the file's rows have been pulled. held are the targets from position heldFrom on.
	read     int64
	held     []importer.Row
	heldFrom int64
}

func (e *execution) openRows(ctx context.Context) (source, error) {
	s, run := &rowSource{execution: e, stop: func() {}}, e.claim.Run
	if run.SelectionID != nil {
		s.chosen = &runstore.Targets{SelectionID: *run.SelectionID}
	}
	// Finding its place in a large file must not use up the run's turn, or it might never get further.
	const turnsPerOpening = 4
	began := time.Now()
	e.keepSlotUntil(began.Add(e.terms.StallAfter))
	defer func() { e.keepSlotUntil(time.Now().Add(turnsPerOpening * time.Since(began))) }()
	return s, e.retrying(ctx, func() (err error) {
		s.close()
		if s.rows, err = e.worker.config.Storage.OpenRows(ctx, run, e.action.Row); err != nil {
			return err
		}
		return s.hold(ctx, e.worker.config.Pools.Work.WithContext(ctx), run.Position, 1)
	})
}

func (*rowSource) finish(*database.Tx, *runstore.Step) error { return nil }

func (s *rowSource) close() {
	if s.stop(); s.rows != nil {
		_ = s.rows.Close() // Only temporary files are at stake.
	}
	s.rows, s.pull = nil, nil
}

// hold makes held start at a position, with limit targets in it if there are as many.
func (s *rowSource) hold(ctx context.Context, db *gorm.DB, from int64, limit int) error {
	if s.pull == nil || from < s.heldFrom {
		s.stop()
		s.pull, s.stop = iter.Pull2(s.rows.Rows())
		s.read, s.held, s.heldFrom = 0, nil, from
	}
	s.held, s.heldFrom = s.held[min(from-s.heldFrom, int64(len(s.held))):], from
	for position := from + int64(len(s.held)); len(s.held) < limit && position < s.claim.Run.Total; position++ {
		place := position
		if s.chosen != nil {
			keys, err := s.chosen.From(db, position, 1)
			if err != nil {
				return err
			}
			if place, err = strconv.ParseInt(keys[0], 10, 64); err != nil {
				return err
			}
		}
		row, err := s.readTo(ctx, place)
		if err != nil {
			s.pull = nil
			return err
		}
		s.held = append(s.held, row)
	}
	return nil
}

func (s *rowSource) readTo(ctx context.Context, place int64) (row importer.Row, err error) {
	for ; s.read <= place && err == nil; s.read++ {
		var more bool
		if row, err, more = s.pull(); !more {
			return row, errors.New("the file has fewer rows than when it was submitted")
		}
		if ctx.Err() != nil {
			return row, context.Cause(ctx)
		}
	}
	return row, sheets.Fault("", err)
}

func (s *rowSource) next(ctx context.Context, tx *database.Tx, from int64, how method) (chunk, error) {
	if err := s.hold(ctx, tx.DB, from, how.limit); err != nil {
		return chunk{}, err
	}
	grant, err := s.authorize(ctx, tx.DB)
	if err != nil {
		return chunk{}, err
	}
	env, err := s.env(ctx, grant, tx.WorkDB)
	form := catalog.FormContext{View: grant.View, DB: tx.WorkDB}
	answers := payload.Env(s.action.Work.Row, form)
	answers.Zone = s.rows.Zone
	targets := make([]target, min(how.limit, len(s.held)))
	for i := range targets {
		row := s.held[i]
		targets[i] = target{
			key:  strconv.Itoa(row.Number),
			ask:  func() (*models.Failure, error) { return nil, nil },
			work: func() error { return s.citeColumns(s.work(tx.Context(), env, form, answers, row)) },
		}
	}
	return chunk{targets: targets}, err
}

// work validates a row in the chunk's transaction, so that it may refer to what earlier rows have made.
func (s *rowSource) work(ctx context.Context, env *catalog.Env, form catalog.FormContext, answers forms.Env, row importer.Row) error {
	if !row.Problem.IsZero() {
		return &fault.Error{Code: fault.Invalid, Message: row.Problem}
	}
	parsed, problems, err := s.action.Row.Parse(ctx, row.Values, answers)
	if len(problems) > 0 {
		return &fault.Error{Code: fault.Invalid, Fields: problems}
	}
	if err != nil {
		return err
	}
	built, err := s.action.Row.Build(parsed.Values, nil, nil)
	if err != nil {
		return err
	}
	value, work := built.Addr().Interface(), s.action.Work
	if work.Row.Validate != nil {
		if err := work.Row.Validate(ctx, form, value); err != nil {
			return err
		}
	}
	return work.Each(ctx, env, value, "")
}

// citeColumns turns errors at fields into words about the sheet's own columns.
func (s *rowSource) citeColumns(err error) error {
	if safe := fault.Merge(err); safe != nil && len(safe.Fields) > 0 {
		return &fault.Error{Code: safe.Code, Message: message.Join(" ", safe.Message, s.rows.Describe(safe.Fields))}
	}
	return err
}
