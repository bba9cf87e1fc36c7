package accounts

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"strings"
	"time"

	"gorm.io/gorm"
	"gorm.io/gorm/clause"

	"github.com/rundesk/rundesk/internal/declared/catalog"
)

// tokenPrefix lets a scanner recognise a token that has leaked.
const tokenPrefix = "rdk_"

// ErrTokenExpired is the error for a token whose time has passed.
var ErrTokenExpired = errors.New("the token has expired")

// CreateToken is CreateTokenWith for a token that has no limits and does not expire.
func (s Store) CreateToken(ctx context.Context, actor catalog.Actor, name string, madeBy []string) (string, error) {
	return s.CreateTokenWith(ctx, actor, NewToken{Name: name, MadeBy: madeBy})
}

// CreateTokenWith returns a new API token for an actor. Only its hash is stored; with 260 random bits, a plain one is enough.
func (s Store) CreateTokenWith(ctx context.Context, actor catalog.Actor, wanted NewToken) (string, error) {
	if err := checkName(wanted.Name); err != nil {
		return "", err
	}
	token := tokenPrefix + strings.ToLower(rand.Text()+rand.Text())
	hash := hashed(token)
	if !wanted.Limits.IsZero() || wanted.Lifetime != 0 {
		hash = markedHash(token)
	}
	limits, _ := json.Marshal(wanted.Limits) // Strings always encode.
	err := s.DB.WithContext(ctx).Exec(`INSERT INTO rundesk.tokens (hash, user_id, tenant_id, name, made_by, limits, expires_at)
		SELECT ?, ?::bigint, nullif(?::bigint, 0), ?, ?::jsonb, nullif(?::jsonb, '{}'), now() + nullif(?::bigint, 0) * interval '1 microsecond'`,
		hash, idOrZero(actor.ID), idOrZero(actor.TenantID), wanted.Name, asJSON(wanted.MadeBy), string(limits), wanted.Lifetime.Microseconds()).Error
	return token, err
}

// asJSON writes ids for a jsonb column.
func asJSON(ids []string) string {
	encoded, _ := json.Marshal(ids) // Strings always encode.
	return string(encoded)
}

// TokenHolder returns the user whose token it is, and notes the use. It returns
// nil if the token is unknown or revoked, or they no longer belong to its tenant. An expired one gives ErrTokenExpired.
func (s Store) TokenHolder(ctx context.Context, token string) (*Holder, error) {
	db := s.DB.WithContext(ctx)
	var found struct {
		Member     member   `gorm:"embedded"`
		MadeBy     []string `gorm:"serializer:json"`
		UsedLately bool
		TokenID    int64
		TokenName  string
		Limits     Limits `gorm:"serializer:json"`
		Expired    bool
	}
	result := db.Raw(`SELECT `+memberColumns+`, made_by, coalesce(last_used_at > now() - interval '1 minute', false) AS used_lately,
			tokens.id AS token_id, tokens.name AS token_name, limits, coalesce(expires_at <= now(), false) AS expired
		FROM rundesk.users JOIN rundesk.tokens ON tokens.user_id = users.id
		LEFT JOIN rundesk.tenants ON tenants.id = tokens.tenant_id
		LEFT JOIN rundesk.memberships ON memberships.user_id = users.id AND memberships.tenant_id = tenants.id
		WHERE (hash = ? OR hash = ?) AND revoked_at IS NULL`, hashed(token), markedHash(token)).Scan(&found)
	leftTenant := found.Member.TenantID != nil && !found.Member.inTenant()
	if result.Error != nil || result.RowsAffected == 0 || leftTenant {
		return nil, result.Error
	}
	if found.Expired {
		return nil, ErrTokenExpired
	}
	// At most once a minute, so that a busy script does not write with every call.
	if !found.UsedLately {
		if err := db.Exec("UPDATE rundesk.tokens SET last_used_at = now() WHERE id = ?", found.TokenID).Error; err != nil {
			return nil, err
		}
	}
	holder := &Holder{Actor: found.Member.actor(), MadeBy: found.MadeBy, TokenID: found.TokenID}
	if !found.Limits.IsZero() {
		holder.Limited = &LimitedToken{Name: found.TokenName, Limits: found.Limits}
	}
	return holder, nil
}

// TokenListing describes a token.
type TokenListing struct {
	ID          int64
	Email, Name string
	// Tenant is a slug. It and TenantName are empty, and TenantID is nil, for a token outside any tenant.
	Tenant, TenantName string
	TenantID           *string
	CreatedAt          time.Time
	// LastUsedAt is right to a minute, and nil if no use has been seen.
	LastUsedAt *time.Time
	Limits     Limits `gorm:"serializer:json"`
	// Approvers are the email addresses of those of its approvers who still have an account.
	Approvers []string `gorm:"serializer:json"`
	ExpiresAt *time.Time
}

// describeTokens selects a TokenListing for each row of a query named chosen.
const describeTokens = `
	SELECT chosen.id, email, chosen.name, slug AS tenant, tenants.name AS tenant_name, tenant_id::text, chosen.created_at, last_used_at,
		limits, expires_at, (SELECT json_agg(approver.email ORDER BY approver.email) FROM rundesk.users AS approver
			WHERE approver.id IN (SELECT jsonb_array_elements_text(limits -> 'approver_ids')::bigint)) AS approvers
	FROM chosen JOIN rundesk.users ON users.id = user_id LEFT JOIN rundesk.tenants ON tenants.id = tenant_id`

// Tokens lists the tokens that have not been revoked, of one user if email is not "".
func (s Store) Tokens(ctx context.Context, email string) ([]TokenListing, error) {
	var tokens []TokenListing
	err := s.DB.WithContext(ctx).Raw(`WITH chosen AS (SELECT * FROM rundesk.tokens WHERE revoked_at IS NULL)`+describeTokens+`
		WHERE lower(?) IN ('', email) ORDER BY chosen.id`, email).Scan(&tokens).Error
	return tokens, err
}

// RevokeToken ends a token, given as itself or as its id, and returns it. It returns none if there was no such live token.
func (s Store) RevokeToken(ctx context.Context, tokenOrID string) ([]TokenListing, error) {
	return s.revokeTokens(ctx, gorm.Expr("hash = ? OR hash = ? OR id = ?", hashed(tokenOrID), markedHash(tokenOrID), idOrZero(tokenOrID)))
}

// RevokeTokensOf ends a user's tokens in a tenant, or with 0 all of them, and returns them.
func (s Store) RevokeTokensOf(ctx context.Context, userID, tenantID int64) ([]TokenListing, error) {
	return s.revokeTokens(ctx, gorm.Expr("user_id = ? AND ?::bigint IN (0, tenant_id)", userID, tenantID))
}

func (s Store) revokeTokens(ctx context.Context, condition clause.Expr) ([]TokenListing, error) {
	var tokens []TokenListing
	err := s.DB.WithContext(ctx).Raw(`WITH chosen AS (
			UPDATE rundesk.tokens SET revoked_at = now() WHERE revoked_at IS NULL AND (?) RETURNING *
		)`+describeTokens+` ORDER BY chosen.id`, condition).Scan(&tokens).Error
	return tokens, err
}
