package service

import (
	"gorm.io/gorm"

	"github.com/rundesk/rundesk/internal/store/runstore"
	"github.com/rundesk/rundesk/models"
)

// AgentInbox is what waits for a user's agents, of all that was asked for by MCP or JSON. Each list has its oldest first.
type AgentInbox struct {
	// Ready are approved and have no run yet. Refused are denied, withdrawn or expired, and unread.
	Ready, Refused []*Approval
	// Ended are the runs whose end is unread.
	Ended []*Run
	// More is set if any of the lists was cut short.
	More bool
}

// AgentInbox returns up to limit of each kind. Nothing waits for a token that only reads: it asks for nothing, and clears nothing.
func (c *Caller) AgentInbox(limit int) (inbox AgentInbox, err error) {
	if c.onlyReads() {
		return inbox, nil
	}
	requests := func(narrow func(*gorm.DB) *gorm.DB) ([]*Approval, error) {
		own := func(db *gorm.DB) *gorm.DB { return runstore.AskedByAgents(db, c.Actor.ID) }
		set := conditions{narrow, own}.apply(runstore.ApprovalTable.All(c.db))
		page, err := readPage(set, PageRequest{Sort: "created_at", Size: limit}, c.newApproval)
		inbox.More = inbox.More || page.Next != ""
		return page.Items, err
	}
	if inbox.Ready, err = requests(c.approvalsReadyToCall); err != nil {
		return inbox, err
	}
	inbox.Refused, err = requests(func(db *gorm.DB) *gorm.DB { return runstore.UnreadByAgents(c.visibleApprovals(db), c.Actor.ID) })
	if err != nil {
		return inbox, err
	}
	ended, err := runstore.EndedForAgents(c.visibleRuns(c.db), c.Actor.ID, limit+1)
	inbox.More = inbox.More || len(ended) > limit
	inbox.Ended, err = c.newRuns(ended[:min(len(ended), limit)], err)
	return inbox, err
}

// MarkReadByAgent is MarkSeen, and also takes a run of the caller's that has ended out of their AgentInbox.
func (r *Run) MarkReadByAgent() error {
	if err := r.MarkSeen(); err != nil || r.Active() || !r.IsMine() || r.Origin != string(FromMCP) || r.caller.onlyReads() {
		return err
	}
	return runstore.MarkReadByAgents(r.caller.db, r.InitiatorID, r.ID)
}

// MarkReadByAgent takes a request of the caller's that has ended with no run out of their AgentInbox.
func (a *Approval) MarkReadByAgent() error {
	if a.IsOpen() || a.State == models.Approved || !a.IsMine() || a.caller.onlyReads() {
		return nil
	}
	return runstore.MarkReadByAgents(a.caller.db, a.InitiatorID, a.ID)
}
