package jobs

import (
	"context"
	"errors"
	"time"

	"github.com/rundesk/rundesk/internal/store/blobs"
	"github.com/rundesk/rundesk/internal/text/message"
)

const longestStorageWait = 10 * time.Second

var waitingForStorage = message.New("Waiting for the file storage, which is not available.")

// awaitStorage calls open again for as long as the file storage is not available. Meanwhile the run
// holds back: it says why, uses none of its time limit, and can be paused, cancelled or made to yield its slot.
func (e *execution) awaitStorage(ctx context.Context, open func() error) error {
	defer e.pacing.holdReason.Store(nil)
	for wait := longestNap; ; wait = min(2*wait, longestStorageWait) {
		began := time.Now()
		err := open()
		if !errors.Is(err, blobs.ErrUnavailable) {
			return err
		}
		e.pacing.held.Add(int64(time.Since(began)))
		e.pacing.holdReason.Store(&waitingForStorage)
		e.keepSlotUntil(time.Now())
		if err := e.holdBack(ctx, wait); err != nil {
			return err
		}
		if e.stopRequested() {
			return errStoppedCleanly
		}
	}
}
