package runstore

import (
	"strings"
	"time"

	"github.com/rundesk/rundesk/internal/text/message"
	"github.com/rundesk/rundesk/models"
)

// Wait is what holds a run up, such as a locked record. The zero Wait is no wait.
type Wait struct {
	// Reason is in English. [MessagesOfRun] gives it as a message.
	Reason string
	// Since is when the wait began, or zero if that is not known.
	Since time.Time

	reasonText message.Text
}

// NewWait returns a Wait for [Claim.Renew] to store.
func NewWait(reason message.Text, since time.Time) Wait {
	return Wait{Reason: reason.String(), Since: since, reasonText: reason}
}

// sinceMark separates the reason from the time in a run's WaitingFor, which other releases show as it is.
const sinceMark = " Since "

// stored returns the wait as a run's WaitingFor.
func (w Wait) stored() string {
	if w.Since.IsZero() {
		return w.Reason
	}
	return w.Reason + sinceMark + w.Since.UTC().Format(time.RFC3339)
}

// WaitOf returns what a queued or running run waits for.
func WaitOf(run *models.Run) Wait {
	if run.State != models.Pending && run.State != models.Running {
		return Wait{}
	}
	mark := strings.LastIndex(run.WaitingFor, sinceMark)
	if mark < 0 {
		return Wait{Reason: run.WaitingFor}
	}
	since, err := time.Parse(time.RFC3339, run.WaitingFor[mark+len(sinceMark):])
	if err != nil {
		return Wait{Reason: run.WaitingFor}
	}
	return Wait{Reason: run.WaitingFor[:mark], Since: since}
}
