package rundesk

import (
	"context"
	"fmt"
	"io"
	"os"
	"strings"
	"sync"
	"time"

	"github.com/rundesk/rundesk/internal/postgres/database"
	"github.com/rundesk/rundesk/internal/store/runstore"
	"github.com/rundesk/rundesk/internal/text/words"
	"github.com/rundesk/rundesk/models"
)

const (
	waitPoll = 50 * time.Millisecond
	// workersTurn is how long a run is left for a worker before this process performs it.
	workersTurn = 300 * time.Millisecond
	reapWait    = 2 * time.Second
)

// waitFor returns when a run has ended. With no worker about, it is the worker and the reaper.
func (a *App) waitFor(ctx context.Context, runID string, progress io.Writer) error {
	// When ctx ends, a run that is being performed here is handed back before this returns.
	var performing sync.WaitGroup
	defer performing.Wait()
	if file, ok := progress.(*os.File); !ok || !isTerminal(file) {
		progress = io.Discard
	}
	defer fmt.Fprintln(progress)

	worker := a.engine.Worker
	offered, reaped := time.Now(), time.Now()
	for {
		run, err := runstore.Find(a.own().WithContext(ctx), runID)
		if err != nil && !database.Transient(err) {
			return err
		}
		if err == nil {
			fmt.Fprintf(progress, "\r%s\x1b[K", progressLine(run))
			switch due := run.ScheduledAt == nil || time.Until(*run.ScheduledAt) <= 0; {
			case !run.Active():
				return runstore.MarkSeen(a.own().WithContext(ctx), run, run.InitiatorID)
			case run.State != models.Pending || !due:
				offered = time.Now()
			case time.Since(offered) > workersTurn:
				offered = time.Now()
				performing.Go(func() { worker.Perform(ctx, runstore.Job{RunID: run.ID, LockVersion: run.LockVersion}) })
			}
		}
		if time.Since(reaped) > reapWait {
			reaped = time.Now()
			_ = worker.Reap(ctx) // The next is only seconds away.
		}
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-time.After(waitPoll):
		}
	}
}

func isTerminal(file *os.File) bool {
	info, err := file.Stat()
	return err == nil && info.Mode()&os.ModeCharDevice != 0
}

func progressLine(run *models.Run) string {
	const width = 30
	done, total := max(run.Settled(), run.Prepared), run.Total
	if total == 0 {
		done, total = run.ProgressDone, run.ProgressTotal
	}
	if total == 0 {
		return string(run.Outcome())
	}
	filled := int(width * float64(min(done, total)) / float64(total))
	return fmt.Sprintf("[%s%s] %s of %s, %s", strings.Repeat("#", filled), strings.Repeat(" ", width-filled),
		words.Number(done), words.Number(total), run.Outcome())
}
