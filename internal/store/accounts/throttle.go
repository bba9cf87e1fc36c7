package accounts

import (
	"context"
	"errors"
	"strings"
	"time"
)

// ThrottleWindow is for how long failed sign-ins are counted, from the first.
const ThrottleWindow = 15 * time.Minute

// ErrThrottled refuses a sign-in without looking at its password.
var ErrThrottled = errors.New("too many failed sign-ins")

// SignIn checks a password that comes from a network address. Each try is counted before it is
// checked, so that many at once gain nothing. An unknown email address counts like any other.
func (s Store) SignIn(ctx context.Context, email, password, from string) (User, error) {
	account, db := strings.ToLower(strings.TrimSpace(email)), s.DB.WithContext(ctx)
	byBoth, byAddress, byAccount := hashed("pair "+from+" "+account), hashed("address "+from), hashed("account "+account)
	// The narrowest first: one stranger who is already refused cannot use up the account's tries.
	for _, limit := range []struct {
		key  []byte
		most int
	}{{byBoth, 10}, {byAddress, 100}, {byAccount, 100}} {
		var tries int
		err := db.Raw(`
			INSERT INTO rundesk.sign_in_tries AS counted (key, tries, resets_at) SELECT ?, 1, now() + ? * interval '1 second'
			ON CONFLICT (key) DO UPDATE SET
				tries = CASE WHEN counted.resets_at < now() THEN 1 ELSE counted.tries + 1 END,
				resets_at = CASE WHEN counted.resets_at < now() THEN excluded.resets_at ELSE counted.resets_at END
			RETURNING tries`, limit.key, ThrottleWindow.Seconds()).Scan(&tries).Error
		if err != nil {
			return User{}, err
		}
		if tries > limit.most {
			return User{}, ErrThrottled
		}
	}
	user, err := s.checkPassword(ctx, email, password)
	if err != nil {
		return user, err
	}
	for _, key := range [][]byte{byAddress, byAccount} {
		err = errors.Join(err, db.Exec("UPDATE rundesk.sign_in_tries SET tries = tries - 1 WHERE key = ?", key).Error)
	}
	return user, errors.Join(err, db.Exec("DELETE FROM rundesk.sign_in_tries WHERE key = ?", byBoth).Error)
}

// SweepTries forgets the failed sign-ins that no longer count.
func (s Store) SweepTries(ctx context.Context) error {
	return s.DB.WithContext(ctx).Exec("DELETE FROM rundesk.sign_in_tries WHERE resets_at < now()").Error
}
