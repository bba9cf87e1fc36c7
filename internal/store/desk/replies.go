// Package desk stores what people keep about the pages that they work on: saved views of lists, and replies to forms.
package desk

import (
	"context"
	"time"

	"github.com/google/uuid"
	"gorm.io/gorm"
)

// The limits on kept replies.
const (
	ReplyLifetime = 30 * time.Minute
	// MaxReplies is how many one person has at a time, and MaxReplyBytes the size of each.
	MaxReplies    = 20
	MaxReplyBytes = 4 << 20
)

// Reply is a page that answered a form.
type Reply struct {
	Status int
	Body   []byte
}

// Replies is the replies that are kept for one person.
type Replies struct {
	DB      *gorm.DB
	OwnerID string
}

// Keep stores a reply to be shown at an address, in place of the person's oldest, and returns its id.
func (r Replies) Keep(address string, reply Reply) (string, error) {
	id := uuid.NewString()
	return id, r.DB.Exec(`
		WITH oldest AS (DELETE FROM rundesk.replies WHERE id IN (
			SELECT id FROM rundesk.replies WHERE owner_id = ? ORDER BY expires_at DESC OFFSET ?))
		INSERT INTO rundesk.replies (id, owner_id, address, status, body, expires_at) SELECT ?, ?, ?, ?, ?, now() + ? * interval '1 second'`,
		r.OwnerID, MaxReplies-1, id, r.OwnerID, address, reply.Status, reply.Body, int(ReplyLifetime.Seconds())).Error
}

// Find returns the person's reply with that id at an address, or nil.
func (r Replies) Find(address, id string) (*Reply, error) {
	parsed, notAnID := uuid.Parse(id)
	if notAnID != nil {
		return nil, nil //nolint:nilerr // It is no reply's.
	}
	var reply *Reply
	err := r.DB.Raw("SELECT status, body FROM rundesk.replies WHERE id = ? AND owner_id = ? AND address = ? AND expires_at > now()",
		parsed.String(), r.OwnerID, address).Scan(&reply).Error
	return reply, err
}

// Forget deletes the person's replies at an address.
func (r Replies) Forget(address string) error {
	return r.DB.Exec("DELETE FROM rundesk.replies WHERE owner_id = ? AND address = ?", r.OwnerID, address).Error
}

// Sweep deletes everyone's expired replies.
func (r Replies) Sweep(ctx context.Context) error {
	return r.DB.WithContext(ctx).Exec("DELETE FROM rundesk.replies WHERE expires_at < now()").Error
}
