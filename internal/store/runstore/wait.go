package runstore

import (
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

// storedSince returns Since for its column, which is NULL where it is not known.
func (w Wait) storedSince() *time.Time {
	if w.Since.IsZero() {
		return nil
	}
	return &w.Since
}

// WaitOf returns what a queued or running run waits for.
func WaitOf(run *models.Run) Wait {
	if run.WaitingFor == "" || run.State != models.Pending && run.State != models.Running {
		return Wait{}
	}
	wait := Wait{Reason: run.WaitingFor}
	if run.WaitingSince != nil {
		wait.Since = *run.WaitingSince
	}
	return wait
}
