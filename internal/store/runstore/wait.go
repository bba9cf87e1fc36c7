package runstore

import (
	"strings"
	"time"

	"github.com/rundesk/rundesk/models"
)

// Wait is what holds a run up. Since is zero where it is not known.
type Wait struct {
	Reason string
	Since  time.Time
}

// sinceMark stands between the two in a run's WaitingFor, which other releases show as it is.
const sinceMark = " Since "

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
	if at := strings.LastIndex(run.WaitingFor, sinceMark); at >= 0 {
		if since, err := time.Parse(time.RFC3339, run.WaitingFor[at+len(sinceMark):]); err == nil {
			return Wait{Reason: run.WaitingFor[:at], Since: since}
		}
	}
	return Wait{Reason: run.WaitingFor}
}
