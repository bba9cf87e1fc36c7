package accounts

import (
	"context"

	"github.com/rundesk/rundesk/internal/declared/catalog"
)

// WantsMail reports whether a user has left the mail of their notices on. The id may be of an application's own identity.
func (s Store) WantsMail(ctx context.Context, userID string) (wants bool, err error) {
	err = s.DB.WithContext(ctx).Raw("SELECT NOT EXISTS (SELECT FROM rundesk.preferences WHERE user_id = ? AND mail_off)", userID).Scan(&wants).Error
	return wants, err
}

// SetWantsMail turns that mail on or off.
func (s Store) SetWantsMail(ctx context.Context, userID string, wants bool) error {
	return s.DB.WithContext(ctx).Exec(`INSERT INTO rundesk.preferences (user_id, mail_off) VALUES (?, ?)
		ON CONFLICT (user_id) DO UPDATE SET mail_off = excluded.mail_off`, userID, !wants).Error
}

// EveryoneIn returns the members of a tenant and the admins, as actors there. With "" it returns every user, outside any.
func (s Store) EveryoneIn(ctx context.Context, tenantID string) ([]catalog.Actor, error) {
	var found []member
	err := s.DB.WithContext(ctx).Raw(`SELECT `+memberColumns+` FROM rundesk.users
		LEFT JOIN rundesk.tenants ON tenants.id = ?
		LEFT JOIN rundesk.memberships ON memberships.user_id = users.id AND tenant_id = tenants.id
		WHERE ? OR admin OR role IS NOT NULL`, idOrZero(tenantID), tenantID == "").Scan(&found).Error
	actors := make([]catalog.Actor, len(found))
	for i, one := range found {
		actors[i] = one.actor()
	}
	return actors, err
}
