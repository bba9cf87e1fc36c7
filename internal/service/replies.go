package service

import "github.com/rundesk/rundesk/internal/store/desk"

// Reply is a page that answered a form, kept so that a browser can ask for it again.
type Reply = desk.Reply

// MaxReplyBytes is the size of the largest Reply that is kept.
const MaxReplyBytes = desk.MaxReplyBytes

func (c *Caller) replies() desk.Replies { return desk.Replies{DB: c.db, OwnerID: c.userID} }

// KeepReply stores a page that the caller is about to be shown at an address, and returns its id.
func (c *Caller) KeepReply(address string, reply Reply) (string, error) {
	return c.replies().Keep(address, reply)
}

// KeptReply returns a page that was kept for the caller, or nil.
func (c *Caller) KeptReply(address, id string) (*Reply, error) { return c.replies().Find(address, id) }

// ForgetReplies deletes the pages that were kept for the caller at an address.
func (c *Caller) ForgetReplies(address string) error { return c.replies().Forget(address) }
