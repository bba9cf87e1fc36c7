package dispatch

import (
	"context"
	"encoding/json"
	"errors"
	"log/slog"
	"time"

	"github.com/rundesk/rundesk/internal/blobs"
	"github.com/rundesk/rundesk/internal/catalog"
	"github.com/rundesk/rundesk/internal/database"
	"github.com/rundesk/rundesk/internal/fault"
	"github.com/rundesk/rundesk/internal/payload"
	"github.com/rundesk/rundesk/internal/runstore"
	"github.com/rundesk/rundesk/models"
)

func errTooSlow(limit time.Duration) error {
	return fault.New(fault.Conflict, "The action took longer than its limit of %s, so nothing was changed.", limit)
}

// runInline does the work in tx, in the same order as a worker's chunk: lock, authorize, read, work.
func (d *Dispatcher) runInline(ctx context.Context, tx *database.Tx, s *submission, run *models.Run) error {
	keys, err := allKeys(tx, run)
	if err != nil {
		return err
	}
	if len(keys) > 0 {
		if err := s.grant.Resource.Table.Lock(tx.DB, keys); err != nil {
			return err
		}
	}
	grant, err := d.Catalog.Authorize(ctx, tx.DB, s.Subject)
	if err != nil {
		return err
	}
	if err := s.input.CheckPicks(tx.DB, grant); err != nil {
		return err
	}
	targets, err := d.permitted(tx, grant, keys)
	if err != nil {
		return err
	}
	input, err := d.Storage.ForWork(grant, run.ID, s.input, func(id string) (blobs.File, error) {
		return d.file(ctx, grant, s.Retry, id)
	})
	if err != nil {
		return err
	}
	env := &catalog.Env{
		RunID: run.ID, View: grant.View, DB: tx.Lent, Input: input,
		Reporter: inlineReporter{log: d.Log.With("run", run.ID), input: s.input},
	}
	verdict, err := tx.Call(func() error {
		result, err := grant.Action.Work.Whole(ctx, env, targets)
		if err == nil {
			run.Result, err = d.Storage.KeepResult(ctx, grant, s.input, result)
		}
		return err
	})
	if err != nil {
		return err
	}
	if verdict.Failure != nil {
		return fault.Own(verdict.Failure)
	}
	return runstore.RecordInline(tx.DB, run)
}

func allKeys(tx *database.Tx, run *models.Run) ([]string, error) {
	var keys []string
	if run.SelectionID == nil {
		return nil, nil
	}
	targets := runstore.Targets{SelectionID: *run.SelectionID}
	for int64(len(keys)) < run.Total {
		more, err := targets.From(tx.DB, int64(len(keys)), catalog.MaxChunk)
		if err != nil {
			return nil, err
		}
		keys = append(keys, more...)
	}
	return keys, nil
}

// permitted returns every target, or refuses them all: inline work is all or nothing.
func (d *Dispatcher) permitted(tx *database.Tx, grant *catalog.Grant, keys []string) ([]any, error) {
	byKey, err := grant.Records(tx.DB).Load(keys)
	if err != nil {
		return nil, err
	}
	targets := make([]any, len(keys))
	for i, key := range keys {
		record, ok := byKey[key]
		if !ok {
			return nil, fault.New(fault.Conflict, "%s is no longer available, so nothing was changed. Select the %s again.",
				catalog.KeyTitle(grant.Resource.Noun, key), grant.Resource.Nouns)
		}
		if refusal := grant.Refusal(record); refusal != nil {
			return nil, d.refused(fault.Conflict, grant, record, refusal)
		}
		targets[i] = record
	}
	return targets, nil
}

// inlineReporter serves work that has no page to report to while it runs.
type inlineReporter struct {
	log   *slog.Logger
	input payload.Input
}

func (inlineReporter) Heartbeat(ctx context.Context) error { return context.Cause(ctx) }
func (inlineReporter) Progress(_, _ int64)                 {}
func (inlineReporter) LastCheckpoint() json.RawMessage     { return nil }

func (r inlineReporter) Log(ctx context.Context, line string) error {
	r.log.InfoContext(ctx, r.input.Hide(line))
	return nil
}

func (inlineReporter) SaveCheckpoint(context.Context, json.RawMessage) error {
	return errors.New("only Opaque work can save a checkpoint")
}
