package accounts

import (
	"context"
	"crypto/rand"
	"strconv"
	"strings"
	"time"

	"github.com/rundesk/rundesk/internal/declared/catalog"
	"github.com/rundesk/rundesk/internal/text/fault"
)

// tokenPrefix lets a scanner recognise a token that has leaked.
const tokenPrefix = "rdk_"

// ActorByEmail loads a user in the tenant with a slug, or with "" outside any.
func (s Store) ActorByEmail(ctx context.Context, email, slug string) (catalog.Actor, error) {
	user, err := s.User(ctx, email)
	if err != nil {
		return catalog.Actor{}, err
	}
	var tenantID string
	if slug != "" {
		tenant, err := s.Tenant(ctx, slug)
		if err != nil {
			return catalog.Actor{}, err
		}
		tenantID = strconv.FormatInt(tenant.ID, 10)
	}
	actor, err := s.Actor(ctx, s.DB.WithContext(ctx), strconv.FormatInt(user.ID, 10), tenantID)
	if fault.Is(err, fault.Forbidden) {
		err = fault.New(fault.Forbidden, "%s has no role in %s", user.Email, slug)
	}
	return actor, err
}

// CreateToken returns a new API token for an actor. Only its hash is stored;
// with 260 random bits, a plain one is enough.
func (s Store) CreateToken(ctx context.Context, actor catalog.Actor, name string) (string, error) {
	if err := checkName(name); err != nil {
		return "", err
	}
	token := tokenPrefix + strings.ToLower(rand.Text()+rand.Text())
	err := s.DB.WithContext(ctx).Exec("INSERT INTO rundesk.tokens (hash, user_id, tenant_id, name) SELECT ?, ?::bigint, nullif(?::bigint, 0), ?",
		hashed(token), idOrZero(actor.ID), idOrZero(actor.TenantID), name).Error
	return token, err
}

// Bearer returns the actor whose token it is, so long as they still belong to its tenant.
func (s Store) Bearer(ctx context.Context, token string) (actor catalog.Actor, valid bool, err error) {
	var found standing
	result := s.DB.WithContext(ctx).Raw(standings+`
		JOIN rundesk.tokens ON tokens.user_id = users.id
		LEFT JOIN rundesk.tenants ON tenants.id = tokens.tenant_id
		LEFT JOIN rundesk.memberships ON memberships.user_id = users.id AND memberships.tenant_id = tenants.id
		WHERE hash = ? AND revoked_at IS NULL`, hashed(token)).Scan(&found)
	if result.RowsAffected == 1 && (found.TenantID == nil || found.inTenant()) {
		return found.actor(), true, nil
	}
	return catalog.Actor{}, false, result.Error
}

// TokenListing describes a token that has not been revoked.
type TokenListing struct {
	ID                  int64
	Email, Tenant, Name string
	CreatedAt           time.Time
}

// Tokens lists the live tokens, of one user if email is not "".
func (s Store) Tokens(ctx context.Context, email string) ([]TokenListing, error) {
	var tokens []TokenListing
	err := s.DB.WithContext(ctx).Raw(`
		SELECT tokens.id, email, slug AS tenant, tokens.name, tokens.created_at FROM rundesk.tokens
		JOIN rundesk.users ON users.id = user_id LEFT JOIN rundesk.tenants ON tenants.id = tenant_id
		WHERE revoked_at IS NULL AND lower(?) IN ('', email) ORDER BY tokens.id`, email).Scan(&tokens).Error
	return tokens, err
}

// RevokeToken ends a token, given as itself or as its id.
func (s Store) RevokeToken(ctx context.Context, tokenOrID string) error {
	revoked := s.DB.WithContext(ctx).Exec("UPDATE rundesk.tokens SET revoked_at = now() WHERE revoked_at IS NULL AND (hash = ? OR id = ?)",
		hashed(tokenOrID), idOrZero(tokenOrID))
	if revoked.Error == nil && revoked.RowsAffected == 0 {
		return fault.New(fault.NotFound, "there is no such token, or it is already revoked")
	}
	return revoked.Error
}
