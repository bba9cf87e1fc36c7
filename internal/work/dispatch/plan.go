package dispatch

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/rundesk/rundesk/internal/declared/access"
	"github.com/rundesk/rundesk/internal/declared/catalog"
	"github.com/rundesk/rundesk/internal/store/journal"
	"github.com/rundesk/rundesk/internal/store/runstore"
	"github.com/rundesk/rundesk/internal/text/fault"
	"github.com/rundesk/rundesk/internal/text/message"
	"github.com/rundesk/rundesk/internal/text/storable"
	"github.com/rundesk/rundesk/models"
)

// The limits on a run's tags.
const (
	MaxTags      = 20
	MaxTagLength = 100
)

// plan decides how a submission is to be executed, and for how long at most.
func (d *Dispatcher) plan(ctx context.Context, s *submission) error {
	action := s.grant.Action
	runsInRequest := action.Work.Traits().RunsInRequest
	if s.Subject.Undo {
		if err := s.Retry.checkUndo(d.DB.WithContext(ctx)); err != nil {
			return err
		}
	}
	if s.Retry != nil {
		s.Tags = s.Retry.Of.Tags
		if s.Retry.Of.Mode == models.OnWorker && !d.DisableAsync {
			s.Execution = models.Async
		}
	}
	s.Execution = cmp.Or(s.Execution, DeclaredExecution(action))
	switch {
	case !slices.Contains([]models.Execution{models.Sync, models.Async, models.Hybrid}, s.Execution):
		return fault.New(fault.BadRequest, "execution must be sync, async or hybrid, and is %q.", storable.Clean(string(s.Execution), 50))
	case s.Execution == models.Sync && !runsInRequest:
		return fault.New(fault.BadRequest, "%s runs in the background, so its execution cannot be sync. Use async or hybrid.", s.grant.Name())
	case d.DisableAsync && runsInRequest && s.Execution == models.Hybrid:
		s.Execution = models.Sync
	case d.DisableAsync && s.Execution != models.Sync:
		return errAsyncOff(action.LabelText())
	}
	if action.Work.Journal != nil {
		if err := journal.Check(d.DB.WithContext(ctx), action.Work.Journal); err != nil {
			return err
		}
	}
	if err := d.checkTimeout(ctx, s); err != nil {
		return err
	}
	s.Timeout = cmp.Or(s.Timeout, action.Work.Timeout)
	return s.checkTags()
}

// DeclaredExecution is how an action is executed when its caller does not say.
func DeclaredExecution(action *catalog.Action) models.Execution {
	if action.Work.Traits().RunsInRequest {
		return models.Sync
	}
	return models.Async
}

// errAsyncOff refuses the action with a label, which needs a worker while background runs are off.
func errAsyncOff(label message.Text) error {
	return fault.New(fault.Conflict, "“%s” would run in the background, and background runs are switched off (RUNDESK_ASYNC=false).", label)
}

// CheckAsyncEnabled refuses an action that needs a worker, if background runs are switched off.
func (d *Dispatcher) CheckAsyncEnabled(grant *access.Grant) error {
	if d.DisableAsync && !grant.Action.Work.Traits().RunsInRequest {
		return errAsyncOff(grant.Action.LabelText())
	}
	return nil
}

// checkTimeout refuses a timeout that cannot be given. It never changes the execution to make one fit.
func (d *Dispatcher) checkTimeout(ctx context.Context, s *submission) error {
	switch {
	case s.Timeout == 0:
		return nil
	case s.Execution == models.Sync && s.Timeout > d.SyncTimeoutMax:
		return fault.New(fault.BadRequest,
			`timeout_ms can be at most %d for a sync call (RUNDESK_SYNC_TIMEOUT_MAX). For longer work, use "execution": "async".`,
			d.SyncTimeoutMax.Milliseconds())
	case s.Execution == models.Sync:
		return nil
	}
	ofTenant, err := runstore.TenantTimeout(d.DB.WithContext(ctx), s.Subject.TenantID)
	if err != nil {
		return err
	}
	tenantsIsLower := ofTenant > 0 && ofTenant < d.AsyncTimeoutMax
	switch {
	case tenantsIsLower && s.Timeout > ofTenant:
		return fault.New(fault.BadRequest, "timeout_ms can be at most %d for a background run (this tenant's ceiling).", ofTenant.Milliseconds())
	case s.Timeout > d.AsyncTimeoutMax:
		return fault.New(fault.BadRequest, "timeout_ms can be at most %d for a background run (RUNDESK_ASYNC_TIMEOUT_MAX).", d.AsyncTimeoutMax.Milliseconds())
	}
	return nil
}

// checkTags sorts the tags, drops repeats, and refuses too many or a faulty one.
func (s *submission) checkTags() error {
	s.Tags = slices.Compact(slices.Sorted(slices.Values(s.Tags)))
	if len(s.Tags) > MaxTags {
		return fault.New(fault.BadRequest, "A run can have at most %d tags.", MaxTags)
	}
	for _, tag := range s.Tags {
		if err := CheckTag(tag); err != nil {
			return err
		}
	}
	return nil
}

// CheckTag refuses text that cannot be a tag.
func CheckTag(tag string) error {
	if tag == "" || tag != strings.TrimSpace(tag) || !utf8.ValidString(tag) ||
		utf8.RuneCountInString(tag) > MaxTagLength || strings.ContainsFunc(tag, unicode.IsControl) {
		return fault.New(fault.BadRequest, "A tag must be 1 to %d characters on one line, with no space at either end.", MaxTagLength)
	}
	return nil
}
