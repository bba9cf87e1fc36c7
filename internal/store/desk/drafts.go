package desk

import (
	"github.com/google/uuid"
	"gorm.io/gorm"
)

// MaxDraftBytes is the most of a form that is kept for someone who is not signed in. A network has MaxReplies such drafts.
const MaxDraftBytes = 1 << 20

// draftOwner begins the owner of a draft among the replies.
const draftOwner = "draft from "

// KeepDraft stores what was typed into the page at an address, and returns its id. One that is too large is stored empty.
func KeepDraft(db *gorm.DB, network, address, typed string) (string, error) {
	if len(typed) > MaxDraftBytes {
		typed = ""
	}
	return Replies{DB: db, OwnerID: draftOwner + network}.Keep(address, Reply{Body: []byte(typed)})
}

// TakeDraft returns and deletes a draft. It goes by the id alone, since its typist may be on another network by now.
func TakeDraft(db *gorm.DB, id, address string) (typed string, found bool, err error) {
	parsed, notAnID := uuid.Parse(id)
	if notAnID != nil {
		return "", false, nil //nolint:nilerr // It is no draft's.
	}
	var draft Reply
	result := db.Raw("DELETE FROM rundesk.replies WHERE id = ? AND address = ? AND starts_with(owner_id, ?) AND expires_at > now() RETURNING body",
		parsed.String(), address, draftOwner).Scan(&draft)
	return string(draft.Body), result.RowsAffected > 0, result.Error
}
