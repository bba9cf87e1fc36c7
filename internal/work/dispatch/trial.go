package dispatch

import (
	"strconv"
	"strings"

	"github.com/rundesk/rundesk/internal/declared/catalog"
	"github.com/rundesk/rundesk/internal/text/message"
	"github.com/rundesk/rundesk/models"
)

// TryFirstField is the name under which a faulty Submission.TryFirst is reported.
const TryFirstField = "_try_first"

const maxTryFirst = 1_000_000

// CanTryFirst reports whether an action's runs can pause after their first targets.
func CanTryFirst(action *catalog.Action) bool {
	return action.Work.Traits().CanPause && action.Work.OnFailure != models.Transactional
}

// readTryFirst sets tryFirst from TryFirst, or returns what is wrong with it.
func (s *submission) readTryFirst() (problem message.Text) {
	typed := strings.TrimSpace(s.TryFirst)
	if typed == "" {
		return message.Text{}
	}
	if !CanTryFirst(s.grant.Action) {
		return message.New("cannot be set: this work cannot stop part-way")
	}
	targets, err := strconv.ParseInt(typed, 10, 64)
	if err != nil || targets < 1 || targets > maxTryFirst {
		return message.New("must be a whole number from 1 to %s", message.Number(maxTryFirst))
	}
	s.tryFirst = targets
	return message.Text{}
}
