package runstore

import (
	"cmp"
	"context"
	"math"
	"time"

	"gorm.io/gorm"

	"github.com/rundesk/rundesk/internal/text/message"
	"github.com/rundesk/rundesk/models"
)

// This file is the deliveries of webhooks, as admins see them. In it, visible narrows entries of the audit log.

// WebhookDelivery is the sending of one event.
type WebhookDelivery struct {
	ID        int64
	MessageID string
	State     DeliveryState
	// Sending is set during a try.
	Sending bool
	Tries   int
	TriedAt *time.Time
	DueAt   time.Time
	// Problem is why the last try failed, if it did.
	Problem message.Text `gorm:"-"`

	Event      models.AuditEvent
	Title      message.Text `gorm:"-"`
	TenantName string
	At         time.Time
}

const isBeingSent = "(sending AND due_at > clock_timestamp())"

func webhookDeliveries(db *gorm.DB, visible func(*gorm.DB) *gorm.DB) *gorm.DB {
	return visible(db.Table("rundesk.deliveries").Joins("JOIN rundesk.audit_log AS entry ON entry.id = entry_id")).Where("channel = ?", Webhook)
}

// WebhookDeliveries returns those in a state or, with "", in any: newest first, from below an ID or, with 0, from the newest.
func WebhookDeliveries(db *gorm.DB, visible func(*gorm.DB) *gorm.DB, state DeliveryState, below int64, limit int) ([]WebhookDelivery, error) {
	var rows []struct {
		WebhookDelivery
		English                      string
		TitleMessage, ProblemMessage storedMessage
	}
	query := webhookDeliveries(db, visible).Where("deliveries.id < ?", cmp.Or(below, math.MaxInt64))
	if state != "" {
		query = query.Where("state = ?", state)
	}
	err := query.Select(`deliveries.id, message_id, state, ` + isBeingSent + ` AS sending, tries, tried_at, due_at, problem AS problem_message,
		event, title AS english, title_message, tenant_name, at`).Order("deliveries.id DESC").Limit(limit).Scan(&rows).Error
	deliveries := make([]WebhookDelivery, len(rows))
	for i, row := range rows {
		deliveries[i] = row.WebhookDelivery
		deliveries[i].Title, deliveries[i].Problem = row.TitleMessage.or(row.English), row.ProblemMessage.text
	}
	return deliveries, err
}

// HasWebhookDelivery reports whether a delivery exists and is visible.
func HasWebhookDelivery(db *gorm.DB, visible func(*gorm.DB) *gorm.DB, id int64) (bool, error) {
	var count int64
	err := webhookDeliveries(db, visible).Where("deliveries.id = ?", id).Count(&count).Error
	return count > 0, err
}

// Resend names the deliveries to send again, and who asks for it.
type Resend struct {
	Visible func(*gorm.DB) *gorm.DB
	// ID is that of one delivery, or 0 for all that have failed.
	ID                   int64
	By                   Actor
	TenantID, TenantName string
}

// ResendWebhooks makes deliveries due now, with all their tries ahead of them, and audits that. It leaves one that
// is being sent, and returns how many it took.
func (s *Store) ResendWebhooks(ctx context.Context, r Resend) (int, error) {
	var messageIDs []string
	err := s.transact(ctx, func(tx *gorm.DB) error {
		chosen := gorm.Expr("state = 'failed'")
		if r.ID != 0 {
			chosen = gorm.Expr("deliveries.id = ?", r.ID)
		}
		err := tx.Raw(`UPDATE rundesk.deliveries SET state = 'waiting', sending = false, failures = 0, due_at = clock_timestamp()
			WHERE id IN (?) AND ? AND NOT `+isBeingSent+` RETURNING message_id`,
			webhookDeliveries(tx, r.Visible).Select("deliveries.id").Where(chosen), chosen).Scan(&messageIDs).Error
		if err != nil || len(messageIDs) == 0 {
			return err
		}
		change := AccountChange{Event: models.WebhookResent, Title: message.New("Send the webhook %s again", messageIDs[0]), TenantName: r.TenantName}
		if len(messageIDs) > 1 {
			change.Title = message.New("Send %s failed webhooks again", message.Number(len(messageIDs)))
		}
		if r.TenantID != "" {
			change.TenantID = &r.TenantID
		}
		return s.AuditAccountChange(tx, change, r.By)
	})
	return len(messageIDs), err
}
