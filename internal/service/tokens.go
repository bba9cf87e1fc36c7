package service

import (
	"slices"
	"strings"
	"time"

	"github.com/rundesk/rundesk/internal/declared/access"
	"github.com/rundesk/rundesk/internal/store/accounts"
	"github.com/rundesk/rundesk/internal/store/runstore"
	"github.com/rundesk/rundesk/internal/text/fault"
	"github.com/rundesk/rundesk/internal/text/message"
	"github.com/rundesk/rundesk/internal/text/storable"
	"github.com/rundesk/rundesk/models"
)

// The bounds on a token's limits.
const (
	MaxTokenActions   = 200
	MaxTokenApprovers = 20
	MaxTokenLifetime  = 36_500 * 24 * time.Hour
)

// TokenLimits narrow a new token. With the zero value it does all that its user may, until it is revoked.
type TokenLimits struct {
	ReadOnly bool
	// Actions are full names, such as orders.archive.
	Actions []string
	// Approvers are the email addresses of those of whom one must approve each change.
	Approvers []string
	Lifetime  time.Duration
}

// MakeToken returns a new API token that acts as the user in the tenant with a slug, or with "" outside any.
func (a *Account) MakeToken(slug, purpose string, limits TokenLimits) (token string, err error) {
	err = a.accounts.Atomically(func(tx Accounts) error {
		actor, err := tx.store().ActorByEmail(a.ctx(), a.Email, slug)
		if err != nil {
			return err
		}
		if !tx.caller.service.admits(actor) {
			return fault.New(fault.Invalid,
				"%s can enter no portal there, so a token could do nothing. Give them a role, or choose their tenant.", a.Name)
		}
		wanted := accounts.NewToken{Name: purpose, MadeBy: tx.makers(), Lifetime: limits.Lifetime}
		if wanted.Limits, err = tx.resolveLimits(limits, slug); err != nil {
			return err
		}
		if token, err = tx.store().CreateTokenWith(a.ctx(), actor, wanted); err != nil {
			return err
		}
		change := runstore.AccountChange{Event: models.TokenMade, Title: message.New("Make the token “%s” for %s", purpose, a.Email)}
		change.Detail = describeLimits(wanted.Limits, limits.Approvers)
		if limits.Lifetime > 0 {
			change.Detail = message.Join(" ", change.Detail, message.New("Expires %s.", message.Instant(time.Now().Add(limits.Lifetime))))
		}
		if actor.TenantID != "" {
			change.TenantID, change.TenantName = &actor.TenantID, actor.TenantName
		}
		return tx.audit(change)
	})
	return token, err
}

// resolveLimits checks the limits of a token for the tenant with a slug, and returns them as they are stored.
func (as Accounts) resolveLimits(asked TokenLimits, slug string) (accounts.Limits, error) {
	limits := accounts.Limits{ReadOnly: asked.ReadOnly, Actions: slices.Compact(slices.Sorted(slices.Values(asked.Actions)))}
	switch {
	case asked.ReadOnly && len(asked.Actions)+len(asked.Approvers) > 0:
		return limits, fault.New(fault.Invalid, "A token that only reads runs nothing, so it takes no actions and no approvers.")
	case len(limits.Actions) > MaxTokenActions || len(asked.Approvers) > MaxTokenApprovers:
		return limits, fault.New(fault.Invalid, "A token can name at most %d actions and %d approvers.", MaxTokenActions, MaxTokenApprovers)
	case asked.Lifetime != 0 && (asked.Lifetime < time.Second || asked.Lifetime > MaxTokenLifetime):
		return limits, fault.New(fault.Invalid, "A token can last from a second to 100 years.")
	}
	service := as.caller.service
	for _, name := range limits.Actions {
		if !service.access.Declares(access.Reference{Name: name}) {
			return limits, fault.New(fault.Invalid, "There is no action %q. Give its resource and its name, as in orders.archive.", storable.Clean(name, 130))
		}
	}
	for _, email := range asked.Approvers {
		approver, err := as.store().ActorByEmail(as.caller.ctx, email, slug)
		if err != nil {
			return limits, err
		}
		if !service.admits(approver) {
			return limits, fault.New(fault.Invalid, "%s can enter no portal there, so they could approve nothing.", approver.Name)
		}
		limits.ApproverIDs = append(limits.ApproverIDs, approver.ID)
	}
	return limits, nil
}

// DescribeLimits says what a token is limited to. It is zero for one that is not.
func DescribeLimits(token Token) message.Text { return describeLimits(token.Limits, token.Approvers) }

func describeLimits(limits accounts.Limits, approvers []string) message.Text {
	var sentences []message.Text
	if limits.ReadOnly {
		sentences = append(sentences, message.New("Only reads."))
	}
	if len(limits.Actions) > 0 {
		sentences = append(sentences, message.New("Only runs %s.", strings.Join(limits.Actions, ", ")))
	}
	if len(approvers) > 0 {
		sentences = append(sentences, message.New("Each change is approved by one of: %s.", strings.Join(approvers, ", ")))
	} else if len(limits.ApproverIDs) > 0 {
		sentences = append(sentences, message.New("Each change needs approval, and its approvers have all been removed."))
	}
	return message.Join(" ", sentences...)
}
