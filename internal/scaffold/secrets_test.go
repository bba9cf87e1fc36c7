package scaffold

import (
	"strings"
	"testing"
)

func TestWhichColumnsLookLikeSecrets(t *testing.T) {
	t.Parallel()
	// Each is table.column, and then its type unless that is text.
	for want, columns := range map[bool]string{
		true: `users.password users.encrypted_password users.PasswordHash users.passwordsalt users.pwd users.pass users.salt
			users.remember_token users.accessToken users.api_key users.apikey users.private_key_pem users.stripe_key users.otp_secret
			users.client_secret users.recovery_codes:_text users.credentials:jsonb users.reset_token:uuid users.pin:int4 users.ssn
			cards.card_number cards.cvv:int2 users.SecurityStamp api_keys.key secrets.value django_session.session_data
			django_session.session_key sessions.id sessions.session_id session.sid`,
		false: `users.name users.password_changed_at:timestamptz users.has_password:bool users.token_count:int4 users.token_type
			users.api_key_id:uuid users.secretary users.passport users.hashtag users.shipping users.compass users.keywords
			users.public_key users.sort_key sales.date_key:int4 settings.key settings.value sessions.id:int8 sessions.id:uuid
			talks.session_id api_keys.name monkeys.value`,
	} {
		for _, entry := range strings.Fields(columns) {
			place, base, typed := strings.Cut(entry, ":")
			if !typed {
				base = "text"
			}
			tableName, name, _ := strings.Cut(place, ".")
			if got := looksSecret(tableName, &column{Name: name, Base: base}); got != want {
				t.Errorf("%s looks like a secret: %t, want %t", entry, got, want)
			}
		}
	}
}
