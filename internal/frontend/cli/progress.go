package cli

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"github.com/rundesk/rundesk/internal/frontend/script"
	"github.com/rundesk/rundesk/internal/service"
	"github.com/rundesk/rundesk/internal/text/words"
	"github.com/rundesk/rundesk/models"
)

// waited is the reply of a call that was waited for: a call's status, with the execution.
type waited struct {
	Status      string `json:"status"`
	ExecutionID string `json:"execution_id"`
	Message     string `json:"message,omitempty"`
	LeftOut     int64  `json:"left_out,omitempty"`
	script.Execution
}

const waitHelp = "wait for the end, performing the run here if no worker takes it; exit 0 only if it completed"

// printReply prints the reply to a call or an undo, or with wait how its run has ended.
func printReply(cmd *cobra.Command, app *App, caller *service.Caller, reply script.Reply, wait bool) error {
	out := cmd.OutOrStdout()
	switch {
	case wait && reply.Status == script.PendingApproval:
		return errors.Join(printJSON(out, reply, nil), errors.New("the call is waiting for approval, so nothing has run yet"))
	case wait && reply.Status != script.Previewed && reply.Status != script.Checking:
		return waitAndPrint(cmd, app, caller, reply)
	case reply.Status == script.Failed:
		return errors.Join(printJSON(out, reply, nil), errors.New(reply.Message))
	}
	return printJSON(out, reply, nil)
}

// waitAndPrint waits for the run of a reply and prints how it ended. It returns nil only if every target succeeded.
func waitAndPrint(cmd *cobra.Command, app *App, caller *service.Caller, reply script.Reply) error {
	waitErr := waitFor(caller, reply.ExecutionID, cmd.ErrOrStderr())
	// After an interrupt, the reply still says how the run stands.
	execution, err := app.client(caller.WithoutCancel()).Execution(reply.ExecutionID)
	if err != nil {
		return printJSON(cmd.OutOrStdout(), nil, err)
	}
	ended := waited{Status: script.Called, ExecutionID: execution.ID, LeftOut: reply.LeftOut, Execution: execution}
	switch {
	case execution.FinishedAt == nil && waitErr == nil:
		ended.Status = script.Accepted
		ended.Message = cmp.Or(execution.PauseReason, "The run is paused after its trial. Go on with \"runs go-on\", or cancel it.")
		waitErr = errors.New(ended.Message)
	case execution.FinishedAt == nil:
		ended.Status = script.Accepted
		waitErr = fmt.Errorf("stopped waiting, and a worker can carry the run on: %w", waitErr)
	case execution.State == models.Completed && execution.LeftAlone > 0:
		ended.Message = fmt.Sprintf("The undo has completed, and left %s alone. \"runs failures\" says why.", words.Number(execution.LeftAlone))
		waitErr = errors.New(ended.Message)
	case execution.Outcome != models.Outcome(models.Completed):
		if execution.State != models.Completed {
			ended.Status = script.Failed
		}
		ended.Message = strings.TrimSpace(fmt.Sprintf("The run ended as %s. %s", execution.Outcome, execution.Error))
		waitErr = errors.New(ended.Message)
	}
	return errors.Join(printJSON(cmd.OutOrStdout(), ended, nil), waitErr)
}

// waitFor returns when a run has ended or paused by itself. On a terminal, it draws a progress bar meanwhile.
func waitFor(caller *service.Caller, runID string, progress io.Writer) error {
	if file, ok := progress.(*os.File); !ok || !isTerminal(file) {
		progress = io.Discard
	}
	defer fmt.Fprintln(progress)
	return caller.Runs().Finish(runID, func(run *service.Run) { fmt.Fprintf(progress, "\r%s\x1b[K", progressLine(run)) })
}

func isTerminal(file *os.File) bool {
	info, err := file.Stat()
	return err == nil && info.Mode()&os.ModeCharDevice != 0
}

// progressLine draws a run's progress bar for a terminal.
func progressLine(run *service.Run) string {
	const width = 30
	progress := run.Progress()
	done, total := progress.Done, progress.Total
	if total == 0 {
		return string(run.Outcome())
	}
	filled := int(width * float64(min(done, total)) / float64(total))
	return fmt.Sprintf("[%s%s] %s of %s, %s", strings.Repeat("#", filled), strings.Repeat(" ", width-filled),
		words.Number(done), words.Number(total), run.Outcome())
}
