package jobs

import (
	"context"
	"errors"
	"math/rand/v2"
	"slices"
	"time"

	"github.com/riverqueue/river"

	"github.com/rundesk/rundesk/internal/postgres/database"
	"github.com/rundesk/rundesk/internal/store/runstore"
	"github.com/rundesk/rundesk/internal/text/fault"
)

// Channel is how this worker sends one kind of delivery, such as webhooks. It has a queue and slots of its own, and
// holds no connection to the database while it sends, so the other side cannot slow a run.
type Channel struct {
	Name runstore.Channel
	// Collect adds the deliveries that have come up since it was last called, by this worker or another.
	Collect func(context.Context) error
	// Send makes one try, within Timeout. Its error may have a method RetryAfter.
	Send    func(context.Context, *runstore.Try) error
	Timeout time.Duration
}

const (
	deliverySlots = 4
	collectEvery  = 500 * time.Millisecond
	// holdMargin is how much longer a delivery is held than its try may take.
	holdMargin = 5 * time.Second

	// The waits double from firstWait to longestWait, and add up to about three days.
	mostFailures = 25
	firstWait    = 2 * time.Second
	longestWait  = 6 * time.Hour
)

// addDeliveries registers the worker of deliveries, and the queues of this worker's channels. When shutdown ends, tries are cut short.
func (w *Worker) addDeliveries(shutdown context.Context, workers *river.Workers, queues map[string]river.QueueConfig) {
	river.AddWorker(workers, &followUp[runstore.DeliveryJob]{timeout: rescueAfter, work: func(_ context.Context, job runstore.DeliveryJob) error {
		if i := slices.IndexFunc(w.config.Channels, func(c Channel) bool { return c.Name == job.Channel }); i >= 0 {
			w.deliver(shutdown, w.config.Channels[i], job.DeliveryID)
		}
		return nil // Whatever is still due is given another job.
	}})
	for _, channel := range w.config.Channels {
		queues[channel.Name.Queue()] = river.QueueConfig{MaxWorkers: deliverySlots}
	}
}

// collectUntil regularly gives River a channel's deliveries that are due, until ctx ends.
func (w *Worker) collectUntil(ctx context.Context, channel Channel) {
	runs := w.config.Runs.On(w.config.Pools.Side)
	offer := func(ctx context.Context) error { return runs.OfferDeliveries(ctx, channel.Name) }
	w.every(ctx, collectEvery, "queue deliveries by "+string(channel.Name), channel.Collect, offer)
}

// deliver makes one try of a delivery, if it is due.
func (w *Worker) deliver(shutdown context.Context, channel Channel, id int64) {
	if shutdown.Err() != nil {
		return
	}
	runs := w.config.Runs.On(w.config.Pools.Side)
	log := w.config.Log.With("channel", channel.Name, "delivery", id)
	// Both clocks start before the claim, so the try is over before another worker can begin one.
	holding, release := context.WithTimeout(context.WithoutCancel(shutdown), channel.Timeout+holdMargin)
	defer release()
	sending, stop := context.WithTimeout(holding, channel.Timeout)
	defer stop()
	defer context.AfterFunc(shutdown, func() {
		_ = database.Sleep(sending, handBackAfter)
		stop()
	})()

	try, err := runs.ClaimDelivery(sending, id, channel.Timeout+holdMargin)
	if err != nil {
		log.Warn("could not take a delivery", "error", err)
	}
	if try == nil {
		return
	}
	err = fault.Catch(func() error { return channel.Send(sending, try) })
	result := resultOf(try, err)
	switch {
	case err == nil:
	case errors.Is(sending.Err(), context.Canceled):
		result = runstore.TryResult{State: runstore.DeliveryWaiting} // A shutdown is no failure.
	case result.State == runstore.DeliveryFailed:
		log.Error("gave up on a delivery", "tries", try.Tries, "error", err)
	default:
		log.Warn("a delivery will be tried again", "in", result.Wait.Round(time.Second), "error", err)
	}
	for attempt := 1; ; attempt++ {
		err := runs.EndTry(holding, try, result)
		if err == nil {
			return
		}
		if shutdown.Err() != nil || database.Sleep(holding, database.Backoff(attempt)) != nil {
			log.Warn("could not record a try of a delivery, so it will be made again", "error", err)
			return
		}
	}
}

// resultOf says what follows a try that returned err.
func resultOf(try *runstore.Try, err error) runstore.TryResult {
	if err == nil {
		return runstore.TryResult{State: runstore.Delivered}
	}
	problem := fault.Unexpected
	if safe := fault.Merge(err); safe != nil {
		problem = fault.Storable(safe.Text())
	}
	if try.Failures+1 >= mostFailures {
		return runstore.TryResult{State: runstore.DeliveryFailed, Problem: problem}
	}
	wait := firstWait << try.Failures
	var asking interface{ RetryAfter() time.Duration }
	if errors.As(err, &asking) {
		wait = max(wait, asking.RetryAfter())
	}
	wait = min(wait, longestWait)
	// What failed together must not all come back together.
	return runstore.TryResult{State: runstore.DeliveryWaiting, Problem: problem, Wait: wait + rand.N(wait/10)}
}
