package accounts

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"strings"
	"time"

	"gorm.io/gorm"
	"gorm.io/gorm/clause"

	"github.com/rundesk/rundesk/internal/declared/catalog"
)

// tokenPrefix lets a scanner recognise a token that has leaked.
const tokenPrefix = "rdk_"

// CreateToken returns a new API token for an actor. Only its hash is stored;
// with 260 random bits, a plain one is enough. madeBy is as in [Holder].
func (s Store) CreateToken(ctx context.Context, actor catalog.Actor, name string, madeBy []string) (string, error) {
	if err := checkName(name); err != nil {
		return "", err
	}
	token := tokenPrefix + strings.ToLower(rand.Text()+rand.Text())
	err := s.DB.WithContext(ctx).Exec(`INSERT INTO rundesk.tokens (hash, user_id, tenant_id, name, made_by)
		SELECT ?, ?::bigint, nullif(?::bigint, 0), ?, ?::jsonb`,
		hashed(token), idOrZero(actor.ID), idOrZero(actor.TenantID), name, asJSON(madeBy)).Error
	return token, err
}

// asJSON writes ids for a jsonb column.
func asJSON(ids []string) string {
	encoded, _ := json.Marshal(ids) // Strings always encode.
	return string(encoded)
}

// TokenHolder returns the user whose token it is, and notes the use. It returns
// nil if the token is unknown or revoked, or they no longer belong to its tenant.
func (s Store) TokenHolder(ctx context.Context, token string) (*Holder, error) {
	db := s.DB.WithContext(ctx)
	var found struct {
		Member     member   `gorm:"embedded"`
		MadeBy     []string `gorm:"serializer:json"`
		UsedLately bool
	}
	result := db.Raw(`SELECT `+memberColumns+`, made_by, coalesce(last_used_at > now() - interval '1 minute', false) AS used_lately
		FROM rundesk.users JOIN rundesk.tokens ON tokens.user_id = users.id
		LEFT JOIN rundesk.tenants ON tenants.id = tokens.tenant_id
		LEFT JOIN rundesk.memberships ON memberships.user_id = users.id AND memberships.tenant_id = tenants.id
		WHERE hash = ? AND revoked_at IS NULL`, hashed(token)).Scan(&found)
	leftTenant := found.Member.TenantID != nil && !found.Member.inTenant()
	if result.Error != nil || result.RowsAffected == 0 || leftTenant {
		return nil, result.Error
	}
	// At most once a minute, so that a busy script does not write with every call.
	if !found.UsedLately {
		if err := db.Exec("UPDATE rundesk.tokens SET last_used_at = now() WHERE hash = ?", hashed(token)).Error; err != nil {
			return nil, err
		}
	}
	return &Holder{Actor: found.Member.actor(), MadeBy: found.MadeBy}, nil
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
}

// describeTokens selects a TokenListing for each row of a query named chosen.
const describeTokens = `
	SELECT chosen.id, email, chosen.name, slug AS tenant, tenants.name AS tenant_name, tenant_id::text, chosen.created_at, last_used_at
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
	return s.revokeTokens(ctx, gorm.Expr("hash = ? OR id = ?", hashed(tokenOrID), idOrZero(tokenOrID)))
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
