package engine

import (
	"context"
	"errors"
	"fmt"
	"strconv"
	"sync/atomic"
	"time"

	"github.com/rundesk/rundesk/internal/frontend/noticemail"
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
	if e.options.Mail != nil {
		channels = append(channels, e.mailChannel(runs))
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

// standingMailEvery is how often a worker looks for the notices that no event announces.
const standingMailEvery = 10 * time.Second

// mailChannel mails notices. The service says what a delivery's subject is.
func (e *Engine) mailChannel(runs *runstore.Store) jobs.Channel {
	var lookedAt atomic.Int64
	addStanding := func(ctx context.Context) error {
		if time.Since(time.Unix(lookedAt.Load(), 0)) < standingMailEvery {
			return nil
		}
		lookedAt.Store(time.Now().Unix())
		subjects, err := e.Service.StandingMail(ctx)
		if err != nil {
			return err
		}
		return runs.AddDeliveries(ctx, runstore.Mail, subjects)
	}
	return jobs.Channel{
		Name: runstore.Mail, Timeout: noticemail.Timeout,
		Collect: func(ctx context.Context) error {
			return errors.Join(addStanding(ctx), runs.FollowFeed(ctx, runstore.Mail, e.Service.MailAbout))
		},
		Send: func(ctx context.Context, try *runstore.Try) error {
			return e.options.Mail.Send(ctx, e.Service, try.MessageID, try.Subject)
		},
	}
}
