package accounts

import (
	"context"
	"strconv"
)

// FollowBrowserLanguage stores the language of a user's browser, for their mail, unless they have chosen their own.
func (s Store) FollowBrowserLanguage(ctx context.Context, user User, tag string) error {
	return s.DB.WithContext(ctx).Exec(`INSERT INTO rundesk.preferences (user_id, language) VALUES (?, ?)
		ON CONFLICT (user_id) DO UPDATE SET language = excluded.language
		WHERE NOT preferences.language_chosen AND preferences.language <> excluded.language`, strconv.FormatInt(user.ID, 10), tag).Error
}

// SetLanguage stores a user's language. Unless it is chosen, it is their browser's, and goes on following that.
func (s Store) SetLanguage(ctx context.Context, user User, tag string, chosen bool) error {
	return s.DB.WithContext(ctx).Exec(`INSERT INTO rundesk.preferences (user_id, language, language_chosen) VALUES (?, ?, ?)
		ON CONFLICT (user_id) DO UPDATE SET language = excluded.language, language_chosen = excluded.language_chosen`,
		strconv.FormatInt(user.ID, 10), tag, chosen).Error
}
