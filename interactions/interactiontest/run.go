package interactiontest

import (
	"context"
	"encoding/json"
	"io"
	"strings"

	"github.com/rundesk/rundesk/internal/store/runstore"
	"github.com/rundesk/rundesk/models"
)

// Run is how a run ended, as its page would tell it.
type Run struct {
	ID string
	// Outcome is "completed", "completed_with_errors" or "failed".
	Outcome models.Outcome
	models.Counts
	// Changed is how many records an undoable run, or an undo, has changed.
	Changed int64
	// Error says why a run failed.
	Error    string
	Failures []models.Failure
	Log      []string

	// Message, Redirect, Value and File are the work's Result.
	Message  string
	Redirect string
	Value    json.RawMessage
	File     *File
}

// report reads all that a finished run has stored.
func (d *Desk) report(ctx context.Context, stored *models.Run) (*Run, error) {
	db := d.own().WithContext(ctx)
	run := &Run{
		ID: stored.ID, Outcome: stored.Outcome(), Counts: stored.Counts, Changed: stored.Changed,
		Error: strings.TrimSpace(stored.Error + " " + stored.ErrorDetail),
	}
	var err error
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
