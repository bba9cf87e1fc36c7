package script

import (
	"encoding/json"
	"errors"
	"io"
	"net/url"
	"strings"

	"github.com/rundesk/rundesk/internal/declared/kinds"
	"github.com/rundesk/rundesk/internal/input/forms"
	"github.com/rundesk/rundesk/internal/service"
	"github.com/rundesk/rundesk/internal/text/message"
	"github.com/rundesk/rundesk/models"
)

// describe shapes a run as a list shows it: without its inputs and its result.
func describe(run *service.Run) Execution {
	e := Execution{
		ID: run.ID, Action: run.Resource + "." + run.Action, State: run.State, Outcome: run.Outcome(),
		Queued: run.Mode == models.OnWorker, Stopping: run.Active() && run.CancelBy != nil, Attempts: run.Attempts,
		Counts: Counts(run.Counts), Result: jsonNull, Error: run.Messages.Error.String(),
		Tags:   append([]string{}, run.Tags...),
		Origin: run.Origin, ScheduleID: run.ScheduleID, StartedBy: run.InitiatorName, ApprovalID: run.ApprovalID, RuleID: run.RuleID, RetryOf: run.Retried(),
		Changed: run.Changed, UndoOf: run.UndoOf, UndoUntil: run.UndoUntil(), LeftAlone: run.LeftAlone(),
		CreatedAt: run.CreatedAt, StartAt: run.ScheduledAt, FinishedAt: run.FinishedAt, ResultRead: run.ResultReadAt,
		TryFirst: run.TryFirst, AwaitsGoOn: run.AwaitsGoOn(), PauseReason: run.Messages.PauseReason.String(),
		Mended: run.Mended, RateLimit: run.RateLimit, WaitingFor: run.Messages.WaitingFor.String(),
	}
	if run.Active() {
		e.PollAfterMs = pollAfterMs
	}
	if kinds.Of(run.Kind).Upserts {
		e.Changes = &ImportChanges{run.RecordsCreated, run.RecordsUpdated, run.RecordsUnchanged()}
	}
	// The counts say the rest.
	if run.Prepared > 0 {
		e.Progress = &Progress{run.Prepared, run.Total}
	} else if run.ProgressDone+run.ProgressTotal > 0 {
		e.Progress = &Progress{run.ProgressDone, run.ProgressTotal}
	}
	return e
}

var jsonNull = json.RawMessage("null")

// DescribeInFull shapes a run with the inputs and the result that the caller may read. That is a read of the result.
func (c Client) DescribeInFull(run *service.Run) (Execution, error) {
	e := describe(run)
	inputs, err := run.Inputs()
	if err != nil {
		return e, err
	}
	e.Input, e.Warnings = describeInputs(inputs), sentences(run.Warnings())
	written, err := run.Written()
	if err != nil {
		return e, err
	}
	if written != nil {
		e.Tables, e.RowsDeleted = describeTables(written.Tables), !written.RowsKept
	}
	if e.Undo, err = describeUndo(run); err != nil {
		return e, err
	}
	tried, err := run.Tried()
	if err != nil {
		return e, err
	}
	for _, record := range tried {
		e.TriedIDs = append(e.TriedIDs, record.Key)
	}
	if e.Pace, err = describePace(run); err != nil {
		return e, err
	}
	result, err := run.ReadResult()
	if err != nil || result == nil {
		return e, err
	}
	e.Result = c.describeResult(run.ID, &result.Result)
	if result.File != nil {
		return e, nil
	}
	return e, run.MarkSeen()
}

func describePace(run *service.Run) (*Pace, error) {
	if run.StartedAt == nil || run.Mode != models.OnWorker {
		return nil, nil
	}
	pace, err := run.Pace()
	described := &Pace{PerSecond: pace.PerSecond, LeftMs: pace.Left.Milliseconds(), StandstillMs: pace.Standstill.Milliseconds(), History: []Period{}}
	for _, period := range pace.History {
		described.History = append(described.History, Period{period.From.Milliseconds(), period.To.Milliseconds(), period.PerSecond})
	}
	return described, err
}

func sentences(texts []message.Text) (english []string) {
	for _, text := range texts {
		english = append(english, text.String())
	}
	return english
}

func describeInputs(inputs []forms.Shown) map[string]ShownInput {
	described := map[string]ShownInput{}
	for _, input := range inputs {
		if len(input.Files) > 0 {
			input.Text = nil
		}
		for _, file := range input.Files {
			input.Text = append(input.Text, file.Name)
		}
		described[input.Name] = ShownInput{Text: input.Text, Secret: input.Secret}
	}
	return described
}

// describeResult is the work's value if it gave one, and otherwise what else it gave, or null.
func (c Client) describeResult(runID string, result *models.Result) json.RawMessage {
	if result == nil {
		return jsonNull
	}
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
			"name": f.Name, "content_type": f.ContentType, "size": f.Size, "url": c.Prefix + "/v1/executions/" + runID + "/result",
		}
	}
	if len(described) == 0 {
		return jsonNull
	}
	encoded, _ := json.Marshal(described) // Text and numbers always encode.
	return encoded
}

// Execution returns one run.
func (c Client) Execution(id string) (Execution, error) {
	run, err := c.Caller.Runs().Get(id)
	if err != nil {
		return Execution{}, err
	}
	return c.DescribeInFull(run)
}

// RunParameters are those of Executions.
var RunParameters = []string{"q", "person", "resource", "record", "from", "to", "state", "outcome", "action", "tag", "limit", "after"}

// Executions lists runs, by RunParameters.
func (c Client) Executions(query Query) (Executions, error) {
	list := Executions{Executions: []Execution{}}
	filter, request, err := c.readRunFilter(query)
	if err != nil {
		return list, err
	}
	found, err := c.Caller.Runs().List(filter, request)
	for _, run := range found.Items {
		list.Executions = append(list.Executions, describe(run))
	}
	list.Next, list.SearchedTo = found.Next, found.SearchedTo
	return list, err
}

func (c Client) readRunFilter(query Query) (filter service.RunFilter, request service.PageRequest, err error) {
	const states = "pending running paused completed failed cancelled expired"
	checks := map[string]valueCheck{
		"state": oneOf(states), "outcome": oneOf("active scheduled completed_with_errors " + states), "action": nil, "tag": service.CheckTag,
	}
	for _, name := range []string{"q", "person", "resource", "record", "from", "to"} {
		// An empty one would widen the list.
		if given, ok := query[name]; ok && (len(given) != 1 || strings.TrimSpace(given[0]) == "") {
			return filter, request, badRequest("The parameter %s takes one value, which is not empty.", name)
		}
		checks[name] = nil
	}
	if request, err = query.newestFirst(checks); err != nil {
		return filter, request, err
	}
	one := url.Values(query).Get
	filter = service.RunFilter{
		Search: one("q"), Person: one("person"), Resource: one("resource"), Record: one("record"),
		States: query["state"], Outcomes: query["outcome"], Actions: query["action"], Tags: query["tag"],
	}
	// Scripts that only filter may take a short page for the last.
	filter.FullPages = filter.Search+filter.Person+filter.Resource == ""
	filter.Dates, err = c.Caller.ParseDates(one("from"), one("to"))
	return filter, request, err
}

// Failures lists the targets of a run that did not succeed.
func (c Client) Failures(id string, query Query) (Failures, error) {
	list := Failures{Failures: []Failure{}}
	run, err := c.Caller.Runs().Get(id)
	if err != nil {
		return list, err
	}
	from, limit, err := query.byPosition()
	if err != nil {
		return list, err
	}
	found, next, err := run.Failures("", from, limit)
	for _, f := range found {
		list.Failures = append(list.Failures, Failure{
			ID: f.Key, Disposition: f.Disposition, Reason: f.Reason, Reference: f.Reference, LeftAlone: run.IsUndo(),
		})
	}
	list.Next = cursorAt(next)
	return list, err
}

// Result is a run's stored result: a file's bytes, or JSON. Close it when done.
type Result struct {
	io.ReadCloser
	// File is nil for JSON.
	File *service.File
}

// Result opens what a completed run gave. It never runs the work again.
func (c Client) Result(id string) (Result, error) {
	run, err := c.Caller.Runs().Get(id)
	if err != nil {
		return Result{}, err
	}
	stored, file, err := run.OpenResult()
	if err != nil {
		return Result{}, err
	}
	result := Result{ReadCloser: file, File: file}
	if file == nil {
		result.ReadCloser = io.NopCloser(strings.NewReader(string(c.describeResult(run.ID, stored)) + "\n"))
	}
	if err := run.MarkReadByAgent(); err != nil {
		return Result{}, errors.Join(err, result.Close())
	}
	return result, nil
}

// Control does what one of the controls asks of a run, and returns it as it then is.
func (c Client) Control(id string, control service.Control) (Execution, error) {
	run, err := c.Caller.Runs().Get(id)
	if err != nil {
		return Execution{}, err
	}
	if err := run.Control(control); err != nil {
		return Execution{}, err
	}
	return c.Execution(id)
}

// LimitRate sets or lifts a run's rate limit, and returns it as it then is.
func (c Client) LimitRate(id string, limit RateLimit) (Execution, error) {
	run, err := c.Caller.Runs().Get(id)
	if err != nil {
		return Execution{}, err
	}
	if err := run.CheckRateLimit(); err != nil {
		return Execution{}, err
	}
	if limit.PerSecond == nil {
		return Execution{}, badRequest("The field \"per_second\" is required. 0 lifts the limit.")
	}
	if err := run.LimitRate(*limit.PerSecond); err != nil {
		return Execution{}, err
	}
	return c.Execution(id)
}
