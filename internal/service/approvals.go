package service

import (
	"gorm.io/gorm"

	"github.com/rundesk/rundesk/internal/store/runstore"
	"github.com/rundesk/rundesk/models"
)

// Approvals is the requests for approval that a caller may know of: their own, and those they may decide.
type Approvals struct{ caller *Caller }

// Approvals returns the requests that the caller may know of.
func (c *Caller) Approvals() Approvals { return Approvals{c} }

// IsApprover reports whether the caller may approve any action, or a request that waits.
func (as Approvals) IsApprover() (bool, error) {
	c := as.caller
	if len(c.approvable()) > 0 {
		return true, nil
	}
	var waiting []string
	err := c.approvalsToDecide(c.db.Model(&models.Approval{})).Limit(1).Pluck("id", &waiting).Error
	return len(waiting) > 0, err
}

// Get returns one request. One that is not visible reads the same as one that does not exist.
func (as Approvals) Get(id string) (*Approval, error) {
	c := as.caller
	stored, err := runstore.FindApproval(c.visibleApprovals(c.db).Omit("input", "secrets"), id)
	if err != nil {
		return nil, err
	}
	return c.withRun(stored)
}

// ApprovalFilter narrows a list of requests. Every value that it holds must match.
type ApprovalFilter struct {
	States []string
	// Actions are full names, such as orders.archive.
	Actions []string
	// ToDecide and ReadyToCall take, for true, the requests that wait for the caller in that way, and for false the others.
	ToDecide, ReadyToCall []bool
	// Mine takes the caller's own requests, and Open those that are yet to be decided or called.
	Mine, Open bool
}

// List returns a page of requests.
func (as Approvals) List(filter ApprovalFilter, request PageRequest) (Page[*Approval], error) {
	c := as.caller
	where := conditions{c.visibleApprovals}
	where.addEach(runstore.InState, filter.States...)
	where.addEach(withAction, filter.Actions...)
	for _, wanted := range filter.ToDecide {
		where.add(as.whether(wanted, c.approvalsToDecide))
	}
	for _, wanted := range filter.ReadyToCall {
		where.add(as.whether(wanted, c.approvalsReadyToCall))
	}
	if filter.Mine {
		where.addEach(equals("initiator_id"), c.Actor.ID)
	}
	if filter.Open {
		where.add(runstore.StillOpen)
	}
	page, err := readPage(where.apply(runstore.ApprovalTable.All(c.db)), request, c.newApproval)
	if err != nil {
		return page, err
	}
	return page, as.addRuns(page.Items)
}

// whether returns a condition, or its opposite.
func (as Approvals) whether(wanted bool, condition func(*gorm.DB) *gorm.DB) func(*gorm.DB) *gorm.DB {
	if wanted {
		return condition
	}
	return func(db *gorm.DB) *gorm.DB {
		return db.Where("id NOT IN (?)", condition(as.caller.db.Model(&models.Approval{})).Select("id"))
	}
}

// addRuns gives requests their visible runs, in one query.
func (as Approvals) addRuns(approvals []*Approval) error {
	c := as.caller
	var ids []string
	for _, approval := range approvals {
		if approval.RunID != nil {
			ids = append(ids, *approval.RunID)
		}
	}
	found, err := runstore.Table.All(c.db).Scope(c.visibleRuns).Load(ids)
	if err != nil {
		return err
	}
	var runs []*Run
	for _, approval := range approvals {
		if approval.RunID != nil && found[*approval.RunID] != nil {
			approval.Run = c.newRun(found[*approval.RunID].(*models.Run))
			runs = append(runs, approval.Run)
		}
	}
	return c.addRetries(runs...)
}

// Rules returns the newest remembered approvals that have neither expired nor been revoked.
func (as Approvals) Rules(limit int) ([]Rule, error) {
	var rules []Rule
	err := as.caller.visibleRules(as.caller.db).Session(&gorm.Session{QueryFields: true}).
		Where(runstore.IsLive).Order("created_at DESC").Limit(limit).Find(&rules).Error
	return rules, err
}

// Rule returns one rule. It may have ended.
func (as Approvals) Rule(id string) (*Rule, error) {
	return runstore.FindRule(as.caller.visibleRules(as.caller.db), id)
}

// UnderRule is what has yet to end, and has been approved by nothing but a rule.
type UnderRule struct {
	// Runs counts the runs, and Requests the requests that are ready to run.
	Runs, Requests int64
	// First are the first of those runs that the caller may know of.
	First []*Run
}

// Under returns what would stop if a rule were revoked.
func (as Approvals) Under(rule *Rule, limit int) (under UnderRule, err error) {
	c := as.caller
	if under.Runs, under.Requests, err = runstore.CountUnderRule(c.db, rule.ID); err != nil {
		return under, err
	}
	under.First, err = c.newRuns(runstore.InFlight(c.visibleRuns(c.db).Where("rule_id = ?", rule.ID), limit))
	return under, err
}

// RevokeRule ends a rule and returns it. All who can see a rule may: revoking only ever takes a permission away.
func (as Approvals) RevokeRule(id string) (*Rule, error) {
	c := as.caller
	if err := c.CheckUnlimited(); err != nil {
		return nil, err
	}
	rule, err := as.Rule(id)
	if err != nil {
		return nil, err
	}
	return rule, c.service.dispatcher.Runs.RevokeRule(c.ctx, rule, c.auditActor())
}
