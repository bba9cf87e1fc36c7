package service

import (
	"cmp"
	"slices"
	"strings"

	"gorm.io/gorm"

	"github.com/rundesk/rundesk/internal/declared/access"
	"github.com/rundesk/rundesk/internal/declared/catalog"
	"github.com/rundesk/rundesk/internal/store/runstore"
	"github.com/rundesk/rundesk/internal/text/fault"
	"github.com/rundesk/rundesk/internal/text/message"
	"github.com/rundesk/rundesk/models"
)

// This file is all that the limits of a token mean. They only take away from what its user may do. Requests and schedules are read as runs are.
//
//	                         read only   named actions                 with approvers
//	read records             yes         those that its actions use    yes
//	read runs                yes         those of its actions          yes
//	read the audit log       yes         no                            yes
//	use the agents' inbox    no          its actions                   yes
//	preview, export          no          its actions                   yes
//	call, retry, undo        no          its actions                   as a request
//	call an approved request no          its actions                   its own
//	cancel, pause, withdraw  no          its actions                   its own
//	resume, go on, rate      no          its actions                   no
//	anything else            no          no                            no

// CheckUnlimited refuses a token that has limits. Every operation that the table above does not name begins with it.
func (c *Caller) CheckUnlimited() error {
	if c.limited == nil {
		return nil
	}
	return fault.New(fault.Forbidden, "A token with limits cannot do this. A person can, when signed in.")
}

var (
	errReadOnly        = fault.New(fault.Forbidden, "This token is limited to reading, so it cannot run, preview or control anything. Ask an admin for one that can.")
	errNoAuditLog      = fault.New(fault.Forbidden, "This token is limited to named actions, so it cannot read the audit log. One that only reads can.")
	errNotByToken      = fault.New(fault.Forbidden, "This token needs approval for every change, so it can start or stop only what it has asked for itself.")
	errNeedsPerson     = fault.New(fault.Forbidden, "This token needs approval for every change, so a person must do this, on the run's page.")
	errLimitedApprover = fault.New(fault.Forbidden, "A token with limits approves and denies nothing. A person must decide, on the request's page.")
	errOwnerSignsIn    = fault.New(fault.Forbidden, "A request that came by your own token is decided on its page, when you are signed in.")
)

// limitedTokenID is 0 unless the caller came with a token that has limits. Only such a token's requests end with it:
// a script may ask with one plain token, and call with the next.
func (c *Caller) limitedTokenID() int64 {
	if c.limited == nil {
		return 0
	}
	return c.tokenID
}

func (c *Caller) onlyReads() bool { return c.limited != nil && c.limited.ReadOnly }

// CheckNotReadOnly refuses a token that is limited to reading.
func (c *Caller) CheckNotReadOnly() error {
	if c.onlyReads() {
		return errReadOnly
	}
	return nil
}

func (c *Caller) hasNamedActions() bool { return c.limited != nil && len(c.limited.Actions) > 0 }

func (c *Caller) hasApprovers() bool { return c.limited != nil && len(c.limited.ApproverIDs) > 0 }

func actionOf(request *models.Request) string { return request.Resource + "." + request.Action }

// checkMayRun refuses a token that may not run the action with a full name, preview it, or act on its runs.
func (c *Caller) checkMayRun(action string) error {
	return cmp.Or(c.CheckNotReadOnly(), c.checkNamed(action))
}

// checkNamed refuses a token that is limited to other actions.
func (c *Caller) checkNamed(action string) error {
	if !c.hasNamedActions() || slices.Contains(c.limited.Actions, action) {
		return nil
	}
	return fault.New(fault.Forbidden, "This token cannot run %s. It is limited to: %s.", action, strings.Join(c.limited.Actions, ", "))
}

// ofNamedActions narrows runs, approvals or rules to the actions that the caller's token is limited to.
func (c *Caller) ofNamedActions(db *gorm.DB) *gorm.DB {
	if !c.hasNamedActions() {
		return db
	}
	return db.Where("resource || '.' || action IN ?", c.limited.Actions)
}

// checkMayOpen refuses a token with named actions any resource but theirs, and those that their inputs and filters pick from.
func (c *Caller) checkMayOpen(resource *catalog.Resource) error {
	if !c.hasNamedActions() {
		return nil
	}
	for placed := range c.service.Catalog.Actions() {
		if c.checkNamed(placed.Resource.Name+"."+placed.Action.Name) == nil && usesResource(placed, resource.Name) {
			return nil
		}
	}
	return fault.New(fault.Forbidden, "This token cannot read %s, which none of its actions uses. It is limited to: %s.",
		message.Label(resource.Nouns), strings.Join(c.limited.Actions, ", "))
}

func usesResource(placed catalog.PlacedAction, name string) bool {
	used := []string{placed.Resource.Name}
	for _, field := range placed.Action.Form.Fields {
		used = append(used, field.Pick)
	}
	for _, filter := range placed.Resource.Filters {
		used = append(used, filter.Pick)
	}
	return slices.Contains(used, name)
}

// NeedsTokenApproval reports whether submitting the form makes a request for the approvers of the caller's token.
// An export changes nothing.
func (f *Form) NeedsTokenApproval() bool { return f.caller.hasApprovers() && !f.Action.Work.Exports }

// tokenReview returns nil unless the form NeedsTokenApproval.
func (f *Form) tokenReview() *access.TokenReview {
	if !f.NeedsTokenApproval() {
		return nil
	}
	token := f.caller.limited
	return &access.TokenReview{TokenName: token.Name, ApproverIDs: token.ApproverIDs}
}

// checkLimitsToStop refuses a token that may not cancel or pause the run.
func (r *Run) checkLimitsToStop() error {
	c := r.caller
	if err := c.checkMayRun(actionOf(&r.Request)); err != nil || !c.hasApprovers() {
		return err
	}
	if action := c.declaredAction(r.stored); r.IsMine() && action != nil && action.Work.Exports {
		return nil
	}
	return c.checkAskedFor(r.ApprovalID)
}

// checkAskedFor refuses a token that did not itself make a request. approvalID is nil for a run that had none.
func (c *Caller) checkAskedFor(approvalID *string) error {
	asked, err := runstore.WasAskedByToken(c.db, approvalID, c.tokenID)
	if err == nil && !asked {
		return errNotByToken
	}
	return err
}

// checkLimitsToSteer refuses a token that may not have the run go on, or change its rate.
func (r *Run) checkLimitsToSteer() error {
	if err := r.caller.checkMayRun(actionOf(&r.Request)); err != nil || !r.caller.hasApprovers() {
		return err
	}
	return errNeedsPerson
}

// checkLimits refuses a token that may not call or withdraw the request.
func (a *Approval) checkLimits() error {
	c := a.caller
	if err := c.checkMayRun(actionOf(&a.Request)); err != nil || !c.hasApprovers() {
		return err
	}
	return c.checkAskedFor(&a.ID)
}

// callable narrows approvals as checkLimits does. They must already be ofNamedActions.
func (c *Caller) callable(db *gorm.DB) *gorm.DB {
	switch {
	case c.onlyReads():
		return db.Where("FALSE")
	case c.hasApprovers():
		return db.Where(runstore.AskedByToken(c.tokenID))
	}
	return db
}

// isSignedIn reports whether the caller is a person at a browser, who alone may decide what their own token has asked for.
func (c *Caller) isSignedIn() bool { return c.origin == FromForm }
