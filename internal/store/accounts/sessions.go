package accounts

import (
	"context"
	"crypto/sha256"
	"time"

	"gorm.io/gorm"
)

// Sessions is the scs store. scs's own PostgreSQL store cannot use a table
// outside the search path, and takes no context. Tokens are stored hashed.
type Sessions struct{ DB *gorm.DB }

// hashed is how a secret that is random enough to need no salt is stored.
func hashed(token string) []byte {
	sum := sha256.Sum256([]byte(token))
	return sum[:]
}

// FindCtx implements scs.CtxStore.
func (s Sessions) FindCtx(ctx context.Context, token string) ([]byte, bool, error) {
	var session struct{ Data []byte }
	result := s.DB.WithContext(ctx).
		Raw("SELECT data FROM rundesk.sessions WHERE token_hash = ? AND expires_at > now() AND data <> ''", hashed(token)).Scan(&session)
	return session.Data, result.RowsAffected > 0, result.Error
}

// CommitCtx implements scs.CtxStore.
func (s Sessions) CommitCtx(ctx context.Context, token string, data []byte, expiry time.Time) error {
	return s.DB.WithContext(ctx).Exec(`
		INSERT INTO rundesk.sessions (token_hash, data, expires_at) SELECT ?, ?, ?
		ON CONFLICT (token_hash) DO UPDATE SET data = excluded.data, expires_at = excluded.expires_at
		WHERE sessions.data <> ''`,
		hashed(token), data, expiry).Error
}

// DeleteCtx implements scs.CtxStore. The emptied row stays until it expires, or a
// request still in flight would bring the session back by saving it.
func (s Sessions) DeleteCtx(ctx context.Context, token string) error {
	return s.DB.WithContext(ctx).Exec("UPDATE rundesk.sessions SET data = '' WHERE token_hash = ?", hashed(token)).Error
}

// Find implements scs.Store.
func (s Sessions) Find(token string) ([]byte, bool, error) {
	return s.FindCtx(context.Background(), token)
}

// Commit implements scs.Store.
func (s Sessions) Commit(token string, data []byte, expiry time.Time) error {
	return s.CommitCtx(context.Background(), token, data, expiry)
}

// Delete implements scs.Store.
func (s Sessions) Delete(token string) error { return s.DeleteCtx(context.Background(), token) }

// Sweep removes expired sessions.
func (s Sessions) Sweep(ctx context.Context) error {
	return s.DB.WithContext(ctx).Exec("DELETE FROM rundesk.sessions WHERE expires_at < now()").Error
}
