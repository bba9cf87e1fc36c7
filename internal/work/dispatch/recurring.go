package dispatch

import (
	"context"
	"errors"

	"github.com/rundesk/rundesk/internal/input/forms"
)

// ErrNothingMatched is found by errors.Is in the refusal of a selection that has no record to run on.
var ErrNothingMatched = errors.New("nothing matched")

// nothingMatched marks such a refusal, and reads as it does.
type nothingMatched struct{ error }

func (e nothingMatched) Unwrap() error      { return e.error }
func (nothingMatched) Is(target error) bool { return target == ErrNothingMatched }

// checkHasTargets refuses to run or preview a selection that was kept empty, for a schedule.
func (s *submission) checkHasTargets() error {
	if s.Retry != nil || s.selection == nil || s.selection.Total > 0 {
		return nil
	}
	return checkSize(s.grant, s.selection)
}

// Validate takes a submission through the pipeline short of storing it, and returns its inputs as they were read.
func (d *Dispatcher) Validate(ctx context.Context, given Submission) (*forms.Parsed, error) {
	s := &submission{Submission: given}
	if err := d.authorize(ctx, s); err != nil {
		return nil, err
	}
	if err := d.plan(ctx, s); err != nil {
		return nil, err
	}
	if err := d.prepare(ctx, s); err != nil {
		return nil, err
	}
	return s.parsed, nil
}
