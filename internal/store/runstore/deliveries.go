package runstore

import (
	"context"
	"encoding/json"
	"time"

	"github.com/riverqueue/river"
	"gorm.io/gorm"

	"github.com/rundesk/rundesk/internal/text/message"
)

// A delivery is something to be told to another system. Its row says whether it is still to be sent, and when. River brings
// each try to a worker, but holds nothing that cannot be made again: a job whose worker has died stays running for a minute,
// and a leader of the release before then discards it.

// Channel is a way out. Only a worker that has been set up for it takes its deliveries.
type Channel string

// The channels.
const (
	Webhook Channel = "webhook"
	Mail    Channel = "mail"
)

// Queue is the channel's own queue in River.
func (c Channel) Queue() string { return "rundesk-" + string(c) }

// DeliveryState says whether a delivery will be tried again.
type DeliveryState string

// The states of a delivery.
const (
	DeliveryWaiting DeliveryState = "waiting"
	Delivered       DeliveryState = "delivered"
	DeliveryFailed  DeliveryState = "failed"
)

// DeliveryLife is for how long a delivery is kept after its last try, and the age of the oldest event that is still sent.
const DeliveryLife = 30 * 24 * time.Hour

// DeliveryJob brings one try of a delivery to a worker. It is ignored unless the delivery is due.
type DeliveryJob struct {
	Channel    Channel `json:"channel"`
	DeliveryID int64   `json:"delivery_id"`
}

// Kind implements river.JobArgs.
func (DeliveryJob) Kind() string { return "rundesk_delivery" }

// Subscribe has a channel follow the feed from now on, unless it does already. From then on no event is lost to it,
// whichever process writes it, and however long no worker has the channel.
func (s *Store) Subscribe(ctx context.Context, channel Channel) error {
	last, err := s.PlaceEvents(ctx)
	if err != nil {
		return err
	}
	return s.db.WithContext(ctx).Exec("INSERT INTO rundesk.feed_readers (channel, place) VALUES (?, ?) ON CONFLICT DO NOTHING", channel, last).Error
}

// FollowFeed adds a channel's deliveries for the events that it has yet to see. subjectsOf says what is to be sent for
// some events, and is called outside any transaction. Several workers may follow at once.
func (s *Store) FollowFeed(ctx context.Context, channel Channel, subjectsOf func(context.Context, []FeedEntry) ([]string, error)) error {
	const batch = 500
	last, err := s.PlaceEvents(ctx)
	if err != nil {
		return err
	}
	db := s.db.WithContext(ctx)
	for {
		var places []int64
		err := db.Raw("SELECT place FROM rundesk.feed_readers WHERE channel = ? AND place < ?", channel, last).Scan(&places).Error
		if err != nil || len(places) == 0 {
			return err
		}
		from, to := places[0], min(places[0]+batch, last)
		recent := func(db *gorm.DB) *gorm.DB {
			return db.Where("(SELECT at FROM rundesk.audit_log WHERE id = entry_id) > ?", fromNow(-DeliveryLife))
		}
		events, err := ReadFeed(db, recent, from, to, batch)
		if err != nil {
			return err
		}
		subjects, err := subjectsOf(ctx, events)
		if err != nil {
			return err
		}
		err = s.transact(ctx, func(tx *gorm.DB) error {
			moved := tx.Exec("UPDATE rundesk.feed_readers SET place = ? WHERE channel = ? AND place = ?", to, channel, from)
			if moved.Error != nil || moved.RowsAffected == 0 {
				return moved.Error // Another worker has taken these.
			}
			return addDeliveries(tx, channel, subjects, channel.delay())
		})
		if err != nil {
			return err
		}
	}
}

// AddDeliveries adds a delivery of each subject that the channel has not had yet.
func (s *Store) AddDeliveries(ctx context.Context, channel Channel, subjects []string) error {
	return addDeliveries(s.db.WithContext(ctx), channel, subjects, channel.delay())
}

// AddDueDeliveries is AddDeliveries for subjects that have already waited.
func (s *Store) AddDueDeliveries(ctx context.Context, channel Channel, subjects []string) error {
	return addDeliveries(s.db.WithContext(ctx), channel, subjects, 0)
}

// delay gives someone who has the application open the time to read a notice there, which is then not mailed.
func (c Channel) delay() time.Duration {
	if c == Mail {
		return 10 * time.Second
	}
	return 0
}

func addDeliveries(db *gorm.DB, channel Channel, subjects []string, delay time.Duration) error {
	if len(subjects) == 0 {
		return nil
	}
	list, err := json.Marshal(subjects)
	if err != nil {
		return err
	}
	return db.Exec(`INSERT INTO rundesk.deliveries (channel, subject, due_at)
		SELECT ?, subject, ? FROM json_array_elements_text(?::json) WITH ORDINALITY AS given (subject, number) ORDER BY number
		ON CONFLICT DO NOTHING`, channel, fromNow(delay), string(list)).Error
}

// offeredAtOnce bounds a channel's jobs in River, however many deliveries are due.
const offeredAtOnce = 200

// OfferDeliveries gives a job to each of the deliveries that have been due longest, unless it has one that will still bring it.
// That covers a first try, a later one, and one whose worker has died.
func (s *Store) OfferDeliveries(ctx context.Context, channel Channel) error {
	const isDue = "state = 'waiting' AND due_at <= now()"
	// A running job claims its delivery at once, which is then not due. One that has not done so has lost its worker.
	const hasNoJob = `(SELECT TRUE FROM rundesk.river_job AS job WHERE job.id = job_id
		AND (job.state = 'available' OR job.state = 'running' AND job.attempted_at > now() - interval '5 seconds')) IS NULL`
	var ids []int64
	err := s.db.WithContext(ctx).Raw(`SELECT id FROM (
			SELECT id, job_id FROM rundesk.deliveries WHERE channel = ? AND `+isDue+` ORDER BY due_at, id LIMIT ?
		) AS due WHERE `+hasNoJob, channel, offeredAtOnce).Scan(&ids).Error
	if err != nil || len(ids) == 0 {
		return err
	}
	return s.transact(ctx, func(tx *gorm.DB) error {
		var locked []int64
		err := tx.Raw("SELECT id FROM rundesk.deliveries WHERE id IN ? AND "+isDue+" AND "+hasNoJob+" ORDER BY due_at, id FOR UPDATE SKIP LOCKED", ids).Scan(&locked).Error
		if err != nil || len(locked) == 0 {
			return err
		}
		jobs := make([]river.InsertManyParams, len(locked))
		for i, id := range locked {
			jobs[i] = river.InsertManyParams{Args: DeliveryJob{channel, id}, InsertOpts: &river.InsertOpts{Queue: channel.Queue(), MaxAttempts: 1}}
		}
		sqlTx, err := sqlTxOf(tx)
		if err != nil {
			return err
		}
		inserted, err := s.river.InsertManyTx(ctx, sqlTx, jobs)
		if err != nil {
			return err
		}
		jobIDs := make([]int64, len(inserted))
		for i, result := range inserted {
			jobIDs[i] = result.Job.ID
		}
		return tx.Exec(`UPDATE rundesk.deliveries SET job_id = job.id FROM rundesk.river_job AS job
			WHERE job.id IN ? AND deliveries.id IN ? AND deliveries.id = (job.args ->> 'delivery_id')::bigint`, jobIDs, locked).Error
	})
}

// Try is a worker's hold on a delivery, for one try.
type Try struct {
	ID int64
	// MessageID is the same in every try, so that the other side can tell a repeat.
	MessageID string
	Subject   string
	// Tries counts this one. Failures counts those before it, since the delivery was last sent again by a person.
	Tries, Failures int
}

// ClaimDelivery takes a delivery that is due, and keeps every other worker from it for a time. It returns nil for any other.
func (s *Store) ClaimDelivery(ctx context.Context, id int64, hold time.Duration) (*Try, error) {
	var tries []Try
	err := s.db.WithContext(ctx).Raw(`UPDATE rundesk.deliveries SET tries = tries + 1, tried_at = clock_timestamp(), sending = true, due_at = ?
		WHERE id = ? AND state = 'waiting' AND due_at <= clock_timestamp() RETURNING id, message_id, subject, tries, failures`,
		fromNow(hold), id).Scan(&tries).Error
	if err != nil || len(tries) == 0 {
		return nil, err
	}
	return &tries[0], nil
}

// TryResult is how a try has ended.
type TryResult struct {
	State DeliveryState
	// Problem is set if the try has failed. Wait is then the time until the next.
	Problem message.Text
	Wait    time.Duration
}

// EndTry records how a try has ended, unless another has begun since.
func (s *Store) EndTry(ctx context.Context, try *Try, result TryResult) error {
	failures := try.Failures
	if !result.Problem.IsZero() {
		failures++
	}
	return s.db.WithContext(ctx).Exec(`UPDATE rundesk.deliveries SET state = ?, sending = false, failures = ?, due_at = ?, problem = ?
		WHERE id = ? AND tries = ? AND sending`,
		result.State, failures, fromNow(result.Wait), storedMessage{result.Problem}, try.ID, try.Tries).Error
}

// ExpireDeliveries removes the deliveries that have ended, or have waited in vain for a worker with their channel, for DeliveryLife.
func (s *Store) ExpireDeliveries(ctx context.Context) error {
	return s.inBatches(ctx, `DELETE FROM rundesk.deliveries WHERE id = ANY(ARRAY(
		SELECT id FROM rundesk.deliveries WHERE due_at < now() - ? * interval '1 millisecond' LIMIT ? FOR UPDATE SKIP LOCKED))`,
		DeliveryLife.Milliseconds(), rowsPerDelete)
}
