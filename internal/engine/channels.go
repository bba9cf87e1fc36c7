package engine

import (
	"context"
	"fmt"
	"strconv"

	"github.com/rundesk/rundesk/internal/frontend/webhook"
	"github.com/rundesk/rundesk/internal/store/runstore"
	"github.com/rundesk/rundesk/jobs"
)

// channels returns the ways out that have been set up.
func (e *Engine) channels(runs *runstore.Store) (channels []jobs.Channel) {
	runs = runs.On(e.Pools.Side)
	if sender := e.options.Webhook; sender != nil {
		channels = append(channels, webhookChannel(runs, sender))
	}
	return channels
}

// subscribe has each channel follow the feed. Every process does so before it writes an event, whether or not it is a worker.
func (e *Engine) subscribe(ctx context.Context) error {
	runs := e.Dispatcher.Runs.On(e.Pools.Side)
	for _, channel := range e.channels(runs) {
		if err := runs.Subscribe(ctx, channel.Name); err != nil {
			return fmt.Errorf("set up deliveries by %s: %w", channel.Name, err)
		}
	}
	return nil
}

// webhookChannel posts every event. A delivery's subject is the id of its entry.
func webhookChannel(runs *runstore.Store, sender *webhook.Sender) jobs.Channel {
	entryIDs := func(_ context.Context, entries []runstore.FeedEntry) (ids []string, _ error) {
		for _, entry := range entries {
			ids = append(ids, strconv.FormatInt(entry.ID, 10))
		}
		return ids, nil
	}
	return jobs.Channel{
		Name: runstore.Webhook, Timeout: webhook.Timeout,
		Collect: func(ctx context.Context) error { return runs.FollowFeed(ctx, runstore.Webhook, entryIDs) },
		Send: func(ctx context.Context, try *runstore.Try) error {
			id, err := strconv.ParseInt(try.Subject, 10, 64)
			if err != nil {
				return err
			}
			entry, err := runs.AuditEntry(ctx, id)
			if err != nil {
				return fmt.Errorf("read the entry %d of the audit log: %w", id, err)
			}
			return sender.Send(ctx, try.MessageID, entry)
		},
	}
}
