package service

import (
	"context"

	"github.com/rundesk/rundesk/internal/store/desk"
)

// DraftLifetime is how long a draft is kept.
const DraftLifetime = desk.ReplyLifetime

// KeepDraft stores what someone on a network who is not signed in has typed into the page at an address.
func (s *Service) KeepDraft(ctx context.Context, network, address, typed string) (id string, err error) {
	return desk.KeepDraft(s.database(ctx), network, address, typed)
}

// TakeDraft returns and deletes the draft with an id, if it is of the page at an address.
func (c *Caller) TakeDraft(id, address string) (typed string, found bool, err error) {
	return desk.TakeDraft(c.db, id, address)
}
