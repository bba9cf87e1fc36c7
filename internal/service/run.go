package service

import (
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/rundesk/rundesk/internal/declared/kinds"
	"github.com/rundesk/rundesk/internal/store/runstore"
	"github.com/rundesk/rundesk/internal/text/message"
	"github.com/rundesk/rundesk/models"
)

// Run is a run as one caller may see it. The embedded row is without whatever they may not
// read, and always without its inputs and its result, which have methods of their own.
type Run struct {
	*models.Run
	May RunAccess
	// Messages can be translated if the run came from Runs.Get. The embedded row has them in English alone.
	Messages Messages
	// RetriesDid is how many of the targets that the run left have succeeded in its retries. Mended is set if that is all of them.
	RetriesDid int64
	Mended     bool

	caller *Caller
	// stored is the row as it was read, and resultMessage the message of its result.
	stored        *models.Run
	resultMessage message.Text
	// onlyEnglish is set if the run was read without the messages that can be translated.
	onlyEnglish bool
	// chain is set by loadChain.
	chain *runstore.Chain
}

// Messages are what a run says of itself.
type Messages struct {
	// Selection says how its targets were chosen, and Error why it failed.
	Selection, Error message.Text
	// WaitingFor is what holds it up, such as a lock. WaitingSince is zero where it is not known.
	WaitingFor   message.Text
	WaitingSince time.Time
	// PauseReason is set while too many failures have the run paused, or about to be.
	PauseReason message.Text
}

// newRun is redactRun for a row that was read without its messages.
func (c *Caller) newRun(stored *models.Run) *Run {
	run := c.redactRun(stored, runstore.EnglishOf(stored))
	run.onlyEnglish = true
	return run
}

// redactRun takes out of a run what the caller may not read.
func (c *Caller) redactRun(stored *models.Run, messages runstore.RunMessages) *Run {
	shown, may := *stored, c.accessTo(stored)
	// The failures of an import quote its file, as may its error. That also tells its initiator why it stopped.
	hidesRows := c.hidesRows(&stored.Request)
	may.ReadRecords = may.ReadRecords && !hidesRows
	shown.Input, shown.Secrets, shown.ShownInput, shown.Sheet = nil, nil, nil, nil
	shown.Result, shown.Checkpoint, shown.Calls, shown.WaitingFor = nil, nil, nil, ""
	// The detail of an error, and the reason for a wait, may name a record outside the caller's scope.
	if !may.ReadOutput || hidesRows && c.Actor.ID != stored.InitiatorID {
		shown.ErrorDetail, messages.ErrorDetail = "", message.Text{}
	}
	if !may.ReadOutput && !messages.WaitingFor.IsZero() {
		messages.WaitingFor = message.New("This run is held up.")
	}
	if stored.State != models.Paused && stored.PauseBy == nil {
		shown.PauseReason, messages.PauseReason = "", message.Text{}
	}
	if !may.ReadInputs {
		shown.Description, shown.ParentID, messages.Description = "", nil, message.Text{}
	}
	return &Run{Run: &shown, May: may, caller: c, stored: stored, resultMessage: messages.Result, Messages: Messages{
		Selection: messages.Description, Error: message.Join(" ", messages.Error, messages.ErrorDetail),
		WaitingFor: messages.WaitingFor, WaitingSince: runstore.WaitOf(stored).Since, PauseReason: messages.PauseReason,
	}}
}

// newRuns is newRun for some rows, with what their retries have done.
func (c *Caller) newRuns(stored []*models.Run, err error) ([]*Run, error) {
	if err != nil {
		return nil, err
	}
	runs := make([]*Run, len(stored))
	for i, run := range stored {
		runs[i] = c.newRun(run)
	}
	return runs, c.addRetries(runs...)
}

// addRetries says of the runs that have left something undone what their retries have done, in one query.
func (c *Caller) addRetries(runs ...*Run) error {
	unfinished := map[string]*Run{}
	for _, run := range runs {
		if !run.Active() && run.Outcome() != models.Outcome(models.Completed) {
			unfinished[run.ID] = run
		}
	}
	if len(unfinished) == 0 {
		return nil
	}
	found, err := runstore.RetriesOf(c.db, slices.Collect(maps.Keys(unfinished)))
	for _, retries := range found {
		run := unfinished[retries.RunID]
		run.RetriesDid = retries.Succeeded
		run.Mended = retries.Completed && run.Succeeded+retries.Succeeded >= run.Total
	}
	return err
}

// IsMine reports whether the caller started the run.
func (r *Run) IsMine() bool { return r.InitiatorID == r.caller.Actor.ID }

// IsScheduled reports whether the run is waiting for the time that was set for its start.
func (r *Run) IsScheduled() bool {
	return r.State == models.Pending && r.ScheduledAt != nil && r.ScheduledAt.After(time.Now())
}

// Progress is how far a run has got.
type Progress struct {
	// Total is 0 when it is not known.
	Done, Total int64
	// Uncommitted is set while what is done waits for one commit at the end.
	Uncommitted bool
}

// Progress returns how far the run has got.
func (r *Run) Progress() Progress {
	switch {
	case r.Total == 0 && r.ProgressTotal > 0 && r.State == models.Completed:
		return Progress{Done: r.ProgressTotal, Total: r.ProgressTotal}
	case r.Total == 0:
		return Progress{Done: r.ProgressDone, Total: r.ProgressTotal}
	case kinds.Of(r.Kind).ReportsOwnProgress && r.Active():
		return Progress{Done: r.ProgressDone, Total: r.Total}
	case r.State == models.Running && r.OnFailure == models.Transactional:
		return Progress{Done: r.Prepared, Total: r.Total, Uncommitted: true}
	}
	return Progress{Done: r.Settled(), Total: r.Total}
}

// IsHeldUp reports whether the run is waiting for something other than its turn, such as a lock.
func (r *Run) IsHeldUp() bool { return !r.Messages.WaitingFor.IsZero() }

// Timeline returns the run's latest events from before one or, with 0, of all, oldest first. more is set if there are earlier ones.
func (r *Run) Timeline(before int64, limit int) (events []Event, more bool, err error) {
	events, err = shareRead(r, fmt.Sprintln("events", before, limit), func() ([]Event, error) {
		return runstore.Events(r.caller.db, r.ID, before, limit+1)
	})
	return slices.Clone(events[max(0, len(events)-limit):]), len(events) > limit, err
}

// MarkSeen notes that the run's initiator has seen how it ended. For anyone else it does nothing.
// A token that only reads leaves the news for whoever waits for it.
func (r *Run) MarkSeen() error {
	if r.caller.onlyReads() {
		return nil
	}
	return runstore.MarkSeen(r.caller.db, r.stored, r.caller.Actor.ID)
}

// HybridWait is how long a hybrid call waits for its run.
const HybridWait = 5 * time.Second

// Await returns the run once it has ended, or as it is after HybridWait.
func (r *Run) Await() (*Run, error) {
	const longestPause = 100 * time.Millisecond
	ctx, deadline, pause := r.caller.ctx, time.Now().Add(HybridWait), 5*time.Millisecond
	for r.Active() && time.Now().Before(deadline) {
		select {
		case <-ctx.Done():
			return nil, ctx.Err()
		case <-time.After(min(pause, time.Until(deadline))):
		}
		pause = min(pause*3/2, longestPause)
		// The call has been accepted, so a failed look must not read as its failure.
		if latest, err := r.caller.Runs().Get(r.ID); err == nil {
			r = latest
		}
	}
	return r, nil
}
