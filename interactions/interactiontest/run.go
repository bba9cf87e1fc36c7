package interactiontest

import (
	"context"
	"encoding/json"
	"io"
	"strings"

	"github.com/rundesk/rundesk/internal/declared/kinds"
	"github.com/rundesk/rundesk/internal/store/journal"
	"github.com/rundesk/rundesk/internal/store/runstore"
	"github.com/rundesk/rundesk/internal/work/importfile"
	"github.com/rundesk/rundesk/models"
)

// Run is how a run ended, as its page would tell it.
type Run struct {
	ID string
	// Outcome is "completed", "completed_with_errors", "failed" or "paused".
	Outcome models.Outcome
	models.Counts
	// Changed is how many records an undoable run, or an undo, has changed.
	Changed int64
	// Created, Updated and Unchanged count the rows of an Import that succeeded.
	Created, Updated, Unchanged int64
	// Tables is what undoable work other than an Edit, or its undo, has written, by the table's name without its schema.
	Tables map[string]Written
	// Error says why a run failed.
	Error string
	// PauseReason is set if too many failures have paused it.
	PauseReason string
	Failures    []models.Failure
	Log         []string
	// Warnings say what an import assumed about its file, and what of it was not imported.
	Warnings []string

	// Message, Redirect, Value and File are the work's Result.
	Message  string
	Redirect string
	Value    json.RawMessage
	File     *File
}

// Written counts the rows of one table. A row that is changed several times counts once.
type Written struct{ Added, Changed, Deleted int64 }

func (w Written) plus(count journal.Count) Written {
	return Written{w.Added + count.Added, w.Changed + count.Changed, w.Deleted + count.Deleted}
}

// report reads all that a finished run has stored.
func (d *Desk) report(ctx context.Context, stored *models.Run) (*Run, error) {
	db := d.own().WithContext(ctx)
	run := &Run{
		ID: stored.ID, Outcome: stored.Outcome(), Counts: stored.Counts, Changed: stored.Changed, PauseReason: stored.PauseReason,
		Error: strings.TrimSpace(stored.Error + " " + stored.ErrorDetail),
	}
	if kinds.Of(stored.Kind).Upserts {
		run.Created, run.Updated, run.Unchanged = stored.RecordsCreated, stored.RecordsUpdated, stored.RecordsUnchanged()
	}
	for _, warning := range importfile.PlanOf(stored).Warnings {
		run.Warnings = append(run.Warnings, warning.String())
	}
	counts, _, err := runstore.JournalCounts(db, stored.ID)
	if err != nil {
		return nil, err
	}
	if len(counts) > 0 {
		run.Tables = map[string]Written{}
	}
	for _, count := range counts {
		run.Tables[count.Label] = run.Tables[count.Label].plus(count)
	}
	if run.Failures, err = runstore.Failures(db, stored.ID, "", 0, int(stored.Problems())); err != nil {
		return nil, err
	}
	lines, err := runstore.LogLines(db, stored.ID, runstore.MaxLogLines)
	for _, line := range lines {
		run.Log = append(run.Log, line.Line)
	}
	result := stored.Result
	if err != nil || result == nil {
		return run, err
	}
	run.Message, run.Redirect, run.Value = result.Message, result.Redirect, result.Value
	if result.File == nil {
		return run, nil
	}
	storage := d.engine.Dispatcher.Storage
	file, err := storage.OfRun(ctx, stored.ID, result.File.ID)
	if err != nil {
		return nil, err
	}
	content, err := storage.Open(ctx, file)
	if err != nil {
		return nil, err
	}
	defer content.Close()
	run.File = &File{Name: file.Name}
	run.File.Content, err = io.ReadAll(content)
	return run, err
}
