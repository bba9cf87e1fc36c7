package api

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"io"
	"strconv"
	"strings"

	"gorm.io/gorm"

	"github.com/rundesk/rundesk/internal/declared/access"
	"github.com/rundesk/rundesk/internal/input/forms"
	"github.com/rundesk/rundesk/internal/store/runstore"
	"github.com/rundesk/rundesk/internal/text/fault"
	"github.com/rundesk/rundesk/internal/work/dispatch"
	"github.com/rundesk/rundesk/models"
)

func (s Service) visibleRuns(db *gorm.DB) *gorm.DB {
	if s.Operator {
		return access.InSight(db, s.Actor)
	}
	if home := s.Dispatcher.Access.Home(s.Actor); home != nil {
		return access.VisibleRuns(home, db, s.Actor)
	}
	return db.Where("FALSE")
}

func (s Service) find(ctx context.Context, id string) (*models.Run, error) {
	return runstore.Find(s.visibleRuns(s.Dispatcher.DB.WithContext(ctx)), id)
}

func (s Service) inspect(ctx context.Context, id string) (*models.Run, error) {
	run, err := s.find(ctx, id)
	if err == nil && !s.Dispatcher.Access.MayInspect(s.Actor, run) {
		err = fault.New(fault.Forbidden, "A run's result and errors are for the person who started it, admins, and those who may run the action.")
	}
	return run, err
}

// execution shapes a run. With details, that is a read of any result that the caller may see.
func (s Service) execution(ctx context.Context, run *models.Run, details bool) (Execution, error) {
	e := Execution{
		ID: run.ID, Action: run.Resource + "." + run.Action, State: run.State, Outcome: run.Outcome(),
		Queued: run.Mode == models.OnWorker, Stopping: run.Active() && run.CancelBy != nil, Attempts: run.Attempts,
		Counts: Counts(run.Counts), Result: json.RawMessage("null"), Error: run.Error, Tags: append([]string{}, run.Tags...),
		Origin: run.Origin, StartedBy: run.InitiatorName, ApprovalID: run.ApprovalID, RuleID: run.RuleID, RetryOf: run.Retried(),
		Changed: run.Changed, UndoOf: run.UndoOf, UndoUntil: run.UndoUntil(),
		CreatedAt: run.CreatedAt, StartAt: run.ScheduledAt, FinishedAt: run.FinishedAt, ResultRead: run.ResultReadAt,
	}
	if run.Active() {
		e.PollAfterMs = pollAfterMs
	}
	if run.Prepared > 0 {
		e.Progress = &Progress{run.Prepared, run.Total}
	} else if run.ProgressDone+run.ProgressTotal > 0 {
		e.Progress = &Progress{run.ProgressDone, run.ProgressTotal}
	}
	if !s.Dispatcher.Access.MayInspect(s.Actor, run) {
		return e, nil
	}
	if e.Error = strings.TrimSpace(e.Error + " " + run.ErrorDetail); !details {
		return e, nil
	}
	var err error
	if e.Input, err = said(run.ShownInput); err != nil {
		return e, err
	}
	// A file is read when its bytes are, and not when it is described.
	if e.Result = s.resultOf(run); string(e.Result) != "null" && run.Result.File == nil {
		err = s.Dispatcher.Runs.MarkRead(ctx, run, s.By())
	}
	return e, err
}

func said(shownInput json.RawMessage) (map[string]Said, error) {
	var shown []forms.Shown
	err := json.Unmarshal(shownInput, &shown)
	inputs := map[string]Said{}
	for _, input := range shown {
		if len(input.Files) > 0 {
			input.Text = nil
		}
		for _, file := range input.Files {
			input.Text = append(input.Text, file.Name)
		}
		inputs[input.Name] = Said{Text: input.Text, Secret: input.Secret}
	}
	return inputs, err
}

// resultOf is the work's value if it gave one, and otherwise what else it gave, or null.
func (s Service) resultOf(run *models.Run) json.RawMessage {
	result := cmp.Or(run.Result, &models.Result{})
	if result.Value != nil {
		return result.Value
	}
	described := map[string]any{}
	if result.Message != "" {
		described["message"] = result.Message
	}
	if result.Redirect != "" {
		described["redirect"] = result.Redirect
	}
	if f := result.File; f != nil {
		described["file"] = map[string]any{
			"name": f.Name, "content_type": f.ContentType, "size": f.Size, "url": s.Dispatcher.Access.Catalog.Prefix + "/v1/executions/" + run.ID + "/result",
		}
	}
	if len(described) == 0 {
		return json.RawMessage("null")
	}
	encoded, _ := json.Marshal(described) // Text and numbers always encode.
	return encoded
}

// Execution returns one run.
func (s Service) Execution(ctx context.Context, id string) (Execution, error) {
	run, err := s.find(ctx, id)
	if err != nil {
		return Execution{}, err
	}
	return s.execution(ctx, run, true)
}

// Executions lists runs, by the parameters outcome, state, action, tag, limit and after.
func (s Service) Executions(ctx context.Context, query Query) (Executions, error) {
	list := Executions{Executions: []Execution{}}
	runs := runstore.Table.All(s.Dispatcher.DB.WithContext(ctx)).Scope(s.visibleRuns)
	const states = "pending running paused completed failed cancelled expired"
	page, err := query.page(runs, map[string]filter{
		"state":   oneOf(states, func(db *gorm.DB, state string) *gorm.DB { return db.Where("state = ?", state) }),
		"outcome": oneOf("active completed_with_errors "+states, runstore.WithOutcome),
		"action":  {where: byAction},
		"tag":     {check: dispatch.CheckTag, where: runstore.WithTag},
	})
	for _, record := range page.Records {
		execution, _ := s.execution(ctx, record.(*models.Run), false) // Only details can fail.
		list.Executions = append(list.Executions, execution)
	}
	list.Next = page.Next
	return list, err
}

func byAction(db *gorm.DB, name string) *gorm.DB {
	resource, action, _ := strings.Cut(name, ".")
	return db.Where("resource = ? AND action = ?", resource, action)
}

// Failures lists the targets of a run that did not succeed.
func (s Service) Failures(ctx context.Context, id string, query Query) (Failures, error) {
	list := Failures{Failures: []Failure{}}
	run, err := s.inspect(ctx, id)
	if err != nil {
		return list, err
	}
	from, limit, err := query.stretch()
	if err != nil {
		return list, err
	}
	found, err := runstore.Failures(s.Dispatcher.DB.WithContext(ctx), run.ID, "", from, limit+1)
	if len(found) > limit {
		found, list.Next = found[:limit], strconv.FormatInt(found[limit].Position, 10)
	}
	for _, f := range found {
		list.Failures = append(list.Failures, Failure{ID: f.Key, Disposition: f.Disposition, Reason: f.Reason, Reference: f.Reference})
	}
	return list, err
}

// Result is a run's stored result: a file's bytes, or JSON. Close it when done.
type Result struct {
	io.ReadCloser
	// File is nil for JSON.
	File *models.ResultFile
}

// Result opens what a completed run gave. It never runs the work again.
func (s Service) Result(ctx context.Context, id string) (Result, error) {
	run, err := s.inspect(ctx, id)
	switch {
	case err != nil:
		return Result{}, err
	case run.Active():
		return Result{}, fault.New(fault.Conflict, "The execution has not ended yet, so it has no result.")
	case run.State != models.Completed:
		return Result{}, fault.New(fault.Conflict, "The execution ended as %s, so it has no result.", run.State)
	}
	result := Result{ReadCloser: io.NopCloser(strings.NewReader(string(s.resultOf(run)) + "\n"))}
	if run.Result != nil && run.Result.File != nil {
		storage := s.Dispatcher.Storage
		file, err := storage.OfRun(ctx, run.ID, run.Result.File.ID)
		if err != nil {
			return Result{}, err
		}
		result.File = run.Result.File
		if result.ReadCloser, err = storage.Open(ctx, file); err != nil {
			return Result{}, err
		}
	}
	if err := s.Dispatcher.Runs.MarkRead(ctx, run, s.By()); err != nil {
		return Result{}, errors.Join(err, result.Close())
	}
	return result, nil
}

// Control is one of the store's Cancel, Pause and Resume.
type Control func(store *runstore.Store, ctx context.Context, runID string, by runstore.By) error

// Controls holds them by name.
var Controls = map[string]Control{
	"cancel": (*runstore.Store).Cancel, "pause": (*runstore.Store).Pause, "resume": (*runstore.Store).Resume,
}

// Control cancels, pauses or resumes a run, and returns it as it then is.
func (s Service) Control(ctx context.Context, id string, control Control) (Execution, error) {
	run, err := s.find(ctx, id)
	if err == nil && !access.MayControl(s.Actor, run) {
		err = access.ErrNotController
	}
	if err == nil {
		err = control(s.Dispatcher.Runs, ctx, run.ID, s.By())
	}
	if err != nil {
		return Execution{}, err
	}
	return s.Execution(ctx, id)
}
