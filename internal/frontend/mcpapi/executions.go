package mcpapi

import (
	"github.com/rundesk/rundesk/internal/frontend/script"
	"github.com/rundesk/rundesk/internal/service"
	"github.com/rundesk/rundesk/internal/text/fault"
)

// executionTools are those that follow and stop runs.
func executionTools() []tool {
	return []tool{
		newTool("list_executions", "List executions", reads, "Lists executions, newest first.", listExecutions),
		newTool("get_execution", "Follow an execution", reads,
			"Returns an execution's state and counts. It has ended once it has finished_at. Then get_result has what it gave.", getExecution),
		newTool("get_result", "Get a result", reads,
			"Returns how an execution ended and what it gave: a value, or a file. Text that is long comes in parts. It never runs the work again.", getResult),
		newTool("list_failures", "List failures", reads, "Lists the targets of an execution that did not succeed, each with its reason.", listFailures),
		newTool("list_changes", "List changes", reads, "Lists what an undoable execution has changed, record by record.", listChanges),
		newTool("cancel_execution", "Cancel an execution", destroys,
			"Stops an execution for good. What it has done stays done: undo_execution may put that back.", control(service.Cancel)),
		newTool("pause_execution", "Pause an execution", changesNoRecords, "Has an execution wait until it is resumed.", control(service.Pause)),
		newTool("resume_execution", "Resume an execution", destroys, "Has a paused execution carry on.", control(service.Resume)),
		newTool("continue_execution", "Go on after a trial", destroys,
			"Sends an execution that has done its try_first, and has awaits_go_on, on to the rest of its targets.", control(service.GoOn)),
	}
}

// ExecutionID is the argument that names a run.
type ExecutionID struct {
	ID string `json:"execution_id"`
}

type executionsArguments struct {
	Action  string `json:"action,omitempty" doc:"Such as orders.archive."`
	Outcome string `json:"outcome,omitempty" enum:"active scheduled pending running paused completed completed_with_errors failed cancelled expired"`
	Tag     string `json:"tag,omitempty"`
	Q       string `json:"q,omitempty" doc:"Words of its action or of who started it, or a record such as: order 12."`
	Paging
}

func listExecutions(c *request, asked executionsArguments) (script.Executions, error) {
	return queryPage(asked.Paging, map[string]string{"action": asked.Action, "outcome": asked.Outcome, "tag": asked.Tag, "q": asked.Q}, c.Executions)
}

type executionArguments struct {
	ExecutionID
	Wait bool `json:"wait,omitempty" doc:"Wait up to 5 seconds for it to end."`
}

// findRun returns the run that some arguments name, after any wait that they ask for.
func (c *request) findRun(asked executionArguments) (*service.Run, error) {
	run, err := c.Caller.Runs().Get(asked.ID)
	if err != nil || !asked.Wait {
		return run, err
	}
	return run.Await()
}

func getExecution(c *request, asked executionArguments) (script.Execution, error) {
	run, err := c.findRun(asked)
	if err != nil {
		return script.Execution{}, err
	}
	execution, err := c.DescribeInFull(run)
	return inBrief(execution), err
}

// inBrief leaves out of an execution what only a chart needs, and a result that get_result gives in parts.
func inBrief(execution script.Execution) script.Execution {
	if execution.Pace != nil {
		execution.Pace.History = []script.Period{}
	}
	if len(execution.Result) > longestPart {
		execution.Result, _ = encode(map[string]string{"hint": largeResult}) // Text always encodes.
	}
	return execution
}

func control(name service.Control) func(*request, ExecutionID) (script.Execution, error) {
	return func(c *request, asked ExecutionID) (script.Execution, error) {
		execution, err := c.Control(asked.ID, name)
		return inBrief(execution), err
	}
}

type partsArguments struct {
	ExecutionID
	Paging
}

func listFailures(c *request, asked partsArguments) (script.Failures, error) {
	return queryPage(asked.Paging, nil, func(query script.Query) (script.Failures, error) { return c.Failures(asked.ID, query) })
}

func listChanges(c *request, asked partsArguments) (script.Changes, error) {
	return queryPage(asked.Paging, nil, func(query script.Query) (script.Changes, error) { return c.Changes(asked.ID, query) })
}

// heardEndOf takes a run out of the inbox, since a reply tells how it ended. One that gave a file stays until get_result.
// The work is done by now, so a failure here must not read as that of the call.
func (c *request) heardEndOf(id string) {
	run, err := c.Caller.Runs().Get(id)
	if err == nil && !run.HasResultFile() {
		err = run.MarkReadByAgent()
	}
	if err != nil && fault.Merge(err) == nil {
		c.Log.Warn("a result stays in the inbox", "run", id, "error", err)
	}
}
