package service

import (
	"slices"
	"strings"

	"gorm.io/gorm"
	"gorm.io/gorm/clause"

	"github.com/rundesk/rundesk/internal/declared/access"
	"github.com/rundesk/rundesk/internal/declared/catalog"
	"github.com/rundesk/rundesk/internal/declared/kinds"
	"github.com/rundesk/rundesk/internal/store/runstore"
	"github.com/rundesk/rundesk/internal/text/fault"
	"github.com/rundesk/rundesk/internal/text/message"
	"github.com/rundesk/rundesk/models"
)

// This file says which runs and approvals a caller may know of, and what they may do with a run.

// inTenant narrows rows with a tenant_id to the caller's tenant. Outside any, an admin sees them all.
func (c *Caller) inTenant(db *gorm.DB) *gorm.DB {
	switch {
	case c.Actor.TenantID != "":
		return db.Where("tenant_id = ?", c.Actor.TenantID)
	case c.Actor.Admin:
		return db.Where("TRUE")
	}
	return db.Where("tenant_id IS NULL")
}

// visibleRuns narrows runs to the caller's own, and those that the runs index of one of their portals shows.
func (c *Caller) visibleRuns(db *gorm.DB) *gorm.DB {
	if c.operator {
		return c.inTenant(db)
	}
	db = c.ofNamedActions(db)
	portals := c.portals()
	if len(portals) == 0 {
		return db.Where("FALSE")
	}
	var withIndex []string
	for _, portal := range portals {
		if portal.HasRuns {
			withIndex = append(withIndex, portal.Name)
		}
	}
	switch {
	case len(withIndex) == 0:
		return c.inTenant(db).Where("initiator_id = ?", c.Actor.ID)
	case c.Actor.TenantID != "" || c.Actor.Admin:
		return c.inTenant(db)
	}
	// No tenant sets the people of these portals apart, so the portal does.
	return c.inTenant(db).Where("initiator_id = ? OR portal IN ?", c.Actor.ID, withIndex)
}

// visibleRules narrows rules to the caller's own and those of the actions that they may approve; for an admin, all.
func (c *Caller) visibleRules(db *gorm.DB) *gorm.DB {
	return c.inTenant(c.ofNamedActions(db)).Where("? OR initiator_id = ? OR "+placedAction+" IN ?", c.Actor.Admin, c.Actor.ID, c.approvable())
}

// visibleApprovals is visibleRules for approvals, with those of a token that names the caller as an approver.
func (c *Caller) visibleApprovals(db *gorm.DB) *gorm.DB {
	return c.inTenant(c.ofNamedActions(db)).Where("? OR initiator_id = ? OR "+placedAction+" IN ? OR ?",
		c.Actor.Admin, c.Actor.ID, c.approvable(), c.isTokenApprover())
}

// approvalsToDecide narrows approvals to those that wait for a decision the caller may take.
func (c *Caller) approvalsToDecide(db *gorm.DB) *gorm.DB {
	if c.limited != nil {
		return db.Where("FALSE")
	}
	db = c.inTenant(db).Where("CASE WHEN "+runstore.AwaitsTokenApprover+
		" THEN ? AND (? OR initiator_id <> ?) ELSE initiator_id <> ? AND "+placedAction+" IN ? END",
		c.isTokenApprover(), c.isSignedIn(), c.Actor.ID, c.Actor.ID, c.approvable())
	for placed := range c.service.Catalog.Actions() {
		view := &catalog.View{Actor: c.Actor, Portal: placed.Portal, Resource: placed.Resource}
		for _, input := range access.UnseenInputs(view, placed.Action) {
			name := placed.Portal.Name + " " + placed.Resource.Name + " " + placed.Action.Name
			db = db.Where("NOT ("+placedAction+" = ? AND ?)", name, runstore.Gives(input))
		}
	}
	return runstore.Waiting(db)
}

// approvalsReadyToCall narrows approvals to the caller's own that are approved and not yet started.
func (c *Caller) approvalsReadyToCall(db *gorm.DB) *gorm.DB {
	return runstore.ReadyFor(c.callable(c.visibleApprovals(db)), c.Actor.ID)
}

// placedAction is the SQL for a row's action, in the form that approvable lists.
const placedAction = "portal || ' ' || resource || ' ' || action"

// approvable lists the actions that the caller may approve, each as its portal, resource and name.
func (c *Caller) approvable() []string {
	var names []string
	for placed := range c.service.Catalog.Actions() {
		approval := placed.Action.Approval
		if approval != nil && catalog.Allows(approval.Approvers, c.Actor) && c.canSeeRequestsOn(placed.Portal, placed.Resource) {
			names = append(names, placed.Portal.Name+" "+placed.Resource.Name+" "+placed.Action.Name)
		}
	}
	return names
}

// isTokenApprover is the condition that a request's token names the caller as an approver, and they can open its resource.
func (c *Caller) isTokenApprover() clause.Expr {
	if c.service.identity != nil {
		return gorm.Expr("FALSE") // There are no tokens.
	}
	var open []string
	for _, portal := range c.service.Catalog.Portals {
		for _, resource := range portal.Resources {
			if c.canSeeRequestsOn(portal, resource) {
				open = append(open, portal.Name+" "+resource.Name)
			}
		}
	}
	// Every page asks this, so the names go as one parameter. None has a comma.
	return gorm.Expr("(? AND portal || ' ' || resource = ANY(string_to_array(?, ',')))", runstore.NamesApprover(c.Actor.ID), strings.Join(open, ","))
}

func (c *Caller) canSeeRequestsOn(portal *catalog.Portal, resource *catalog.Resource) bool {
	// An admin looks into every tenant from outside, and is loaded in it when they decide.
	if c.Actor.Admin && c.Actor.TenantID == "" {
		return true
	}
	_, err := portal.View(c.Actor, resource.Name)
	return err == nil
}

var errNotOwner = fault.New(fault.Forbidden, "Only the person who asked for this, or an admin, can do that.")

var errMayNotCancel = fault.New(fault.Forbidden, "Only the person who asked for this, whoever approved it, or an admin can do that.")

// owns reports whether the caller made a request or is an admin. An owner reads all of it, and controls it.
func (c *Caller) owns(request *models.Request) bool {
	return c.Actor.Admin || c.Actor.ID == request.InitiatorID
}

// RunAccess is what a caller who can see a run may do with it.
type RunAccess struct {
	// Control is for cancelling, pausing, resuming, retrying and undoing it.
	Control bool
	// Cancel is also given to whoever approved it, if the run came from Runs.Get.
	Cancel bool
	// ReadOutput is for its result, its log and the detail of its error, which no scope can filter.
	ReadOutput bool
	// ReadInputs is for its inputs, their files and the description of its selection.
	ReadInputs bool
	// ReadRecords is for its failures and changes. Without Control, only those within the caller's scope show.
	ReadRecords bool
	// OpenApproval is set if it was approved on a request that the caller can open.
	OpenApproval bool
}

// accessTo decides what the caller may read of a run that they can see, and whether they control it.
func (c *Caller) accessTo(run *models.Run) RunAccess {
	if c.owns(&run.Request) {
		return RunAccess{Control: true, Cancel: true, ReadOutput: true, ReadInputs: true, ReadRecords: true, OpenApproval: run.ApprovalID != nil}
	}
	action := c.declaredAction(run)
	shared := action != nil && catalog.Allows(action.ShareWith, c.Actor)
	approver := c.couldHaveApproved(run)
	mayRun := action != nil && catalog.Allows(action.Allow, c.Actor)
	return RunAccess{
		ReadOutput: shared, ReadInputs: shared || approver, OpenApproval: approver && run.ApprovalID != nil,
		// The rows of a file are in nobody's scope, and their failures quote the file.
		ReadRecords: shared || mayRun && !kinds.Of(run.Kind).TargetsAreRows,
	}
}

// couldHaveApproved reports whether a run was approved, and the caller is an approver of its action.
func (c *Caller) couldHaveApproved(run *models.Run) bool {
	wasApproved := run.ApprovalID != nil || run.RuleID != nil
	return wasApproved && slices.Contains(c.approvable(), run.Portal+" "+run.Resource+" "+run.Action)
}

// mayCancel reports whether the caller owns a run, or approved it in person or by a rule.
func (c *Caller) mayCancel(run *models.Run) (bool, error) {
	if c.owns(&run.Request) {
		return true, nil
	}
	if !c.couldHaveApproved(run) {
		return false, nil
	}
	return runstore.WasApprovedBy(c.db, run, c.Actor.ID)
}

// declaredAction returns a run's action, or nil if it is gone or the caller cannot open its resource.
// The run's own portal decides: another may offer the name under a wider rule.
func (c *Caller) declaredAction(run *models.Run) *catalog.Action {
	subject := access.SubjectOf(run)
	action := c.service.access.Action(subject)
	if action == nil || subject.TenantID != c.Actor.TenantID {
		return nil
	}
	if _, err := c.service.Catalog.Portal(run.Portal).View(c.Actor, run.Resource); err != nil {
		return nil
	}
	return action
}

// mayRunAgain reports whether to offer the caller a retry or an undo. Dispatch has the last word.
func (c *Caller) mayRunAgain(run *models.Run) bool {
	if c.checkMayRun(actionOf(&run.Request)) != nil {
		return false
	}
	subject := access.SubjectOf(run)
	// An admin looking in from outside the tenant has to be loaded inside it before any rule can be asked.
	if c.Actor.Admin && subject.TenantID != c.Actor.TenantID {
		return c.service.access.Action(subject) != nil
	}
	action := c.declaredAction(run)
	if action == nil {
		return false
	}
	view, _ := c.service.Catalog.Portal(run.Portal).View(c.Actor, run.Resource) // declaredAction has opened it.
	grant, refusal := access.Allow(view, action)
	return refusal == nil && grant.CheckGiven(run) == nil
}

// viewOf opens a request's resource for the caller: in the request's own portal, or else in one that has the same records.
func (c *Caller) viewOf(request *models.Request) (*catalog.View, error) {
	declared := c.service.Catalog
	own := declared.Portal(request.Portal)
	if resource := own.Resource(request.Resource); resource != nil {
		for _, portal := range append([]*catalog.Portal{own}, declared.Portals...) {
			view, err := portal.View(c.Actor, request.Resource)
			if err == nil && view.Resource.SameTable(resource) {
				return view, nil
			}
		}
	}
	return nil, fault.New(fault.Forbidden, "%s does not have access to %s.", c.Actor.Name, message.Label(request.Nouns))
}
