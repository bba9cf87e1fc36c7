package service

import (
	"github.com/google/uuid"
	"gorm.io/gorm"

	"github.com/rundesk/rundesk/internal/store/runstore"
	"github.com/rundesk/rundesk/internal/text/fault"
	"github.com/rundesk/rundesk/internal/text/message"
	"github.com/rundesk/rundesk/models"
)

// Notices is what a caller is told of their own runs and requests, and of the requests that wait for them, in their tenant.
type Notices struct{ caller *Caller }

// Notices returns what the caller is told.
func (c *Caller) Notices() Notices { return Notices{c} }

func (ns Notices) recipient() runstore.Recipient {
	c := ns.caller
	recipient := runstore.Recipient{ID: c.Actor.ID, Runs: c.visibleRuns, Approvals: c.visibleApprovals, ToDecide: c.approvalsToDecide}
	if c.service.HasSchedules() {
		recipient.Failing = c.failingSchedules
	}
	return recipient
}

// Notice is one thing that a caller is told. It has a Run, an Approval or a Schedule.
type Notice struct {
	runstore.Notice
	// Title names the run or the request, and Text says what has happened. Neither quotes a record or an input.
	Title, Text message.Text
	Run         *Run
	Approval    *Approval
	Schedule    *Schedule
}

// The kinds of notice.
const (
	RunEnded       = runstore.RunEnded
	RunHeldUp      = runstore.RunHeldUp
	RequestDecided = runstore.RequestDecided
	RequestWaiting = runstore.RequestWaiting
	ScheduleFailed = runstore.ScheduleFailed
)

// List returns the newest notices, the unread ones first. One that has been read stays only for as long as something waits.
func (ns Notices) List(limit int) ([]Notice, error) { return ns.list(ns.recipient(), limit) }

func (ns Notices) list(recipient runstore.Recipient, limit int) ([]Notice, error) {
	c := ns.caller
	found, err := recipient.Notices(c.db, limit)
	if err != nil {
		return nil, err
	}
	var runIDs, requestIDs []string
	for _, notice := range found {
		if notice.Kind == RunEnded || notice.Kind == RunHeldUp {
			runIDs = append(runIDs, notice.SubjectID)
		} else {
			requestIDs = append(requestIDs, notice.SubjectID)
		}
	}
	runs, err := runstore.Table.All(c.db).Load(runIDs)
	if err != nil {
		return nil, err
	}
	requests, err := runstore.ApprovalTable.All(c.db).Load(requestIDs)
	if err != nil {
		return nil, err
	}
	var notices []Notice
	for _, stored := range found {
		notice := Notice{Notice: stored}
		if run, ok := runs[stored.SubjectID].(*models.Run); ok {
			notice.Run = c.newRun(run)
			notice.Title, notice.Text = message.Title(run.ActionLabel, run.Total, run.Noun, run.Nouns), runNews(notice.Run)
		} else if a, ok := requests[stored.SubjectID].(*models.Approval); ok {
			notice.Approval = c.newApproval(a)
			notice.Title, notice.Text = message.Title(a.ActionLabel, a.Total, a.Noun, a.Nouns), requestNews(notice.Approval)
		} else if stored.Kind == ScheduleFailed {
			if err := c.wordScheduleNotice(&notice); err != nil {
				return nil, err
			}
		}
		if notice.Text.IsZero() {
			continue // It has been removed since.
		}
		notices = append(notices, notice)
	}
	return notices, nil
}

// runNews tells a run's initiator how it has ended, or what holds it up.
func runNews(run *Run) message.Text {
	switch {
	case run.State == models.Completed && run.LeftAlone() > 0:
		return message.New("Your undo has completed, and left %s alone.", message.Count(run.LeftAlone(), run.Noun, run.Nouns))
	case run.Outcome() == models.CompletedWithErrors:
		left := run.Total - run.Succeeded
		return message.Plural(left, "Your run has completed, but %s did not succeed.", "Your run has completed, but %s did not succeed.",
			message.Count(left, run.Noun, run.Nouns))
	case run.State == models.Completed:
		return message.New("Your run has completed.")
	case run.State == models.Failed:
		return message.New("Your run has failed.")
	case run.State == models.Cancelled:
		return message.New("Your run was cancelled.")
	case run.State == models.Expired:
		return message.New("Your run expired before it could finish.")
	case run.AwaitsGoOn():
		return message.New("Your run has done its trial, and waits for you to tell it to go on.")
	case run.PausedByItself():
		return run.Messages.PauseReason
	case run.State == models.Paused:
		return message.New("Someone else has paused your run.")
	case run.IsHeldUp():
		return message.New("Your run is held up. It will carry on by itself when it can.")
	}
	return message.New("Your run is still waiting for a worker.")
}

// requestNews tells an approver that a request waits, or its requester what has become of it.
func requestNews(a *Approval) message.Text {
	switch {
	case a.State == models.Undecided && a.IsMine() && a.AwaitsTokenApprover():
		return message.New("Your token “%s” is asking for your approval.", a.Review.TokenName)
	case !a.IsMine():
		return message.New("%s is asking for your approval.", a.InitiatorName)
	case a.State == models.Denied:
		return message.New("%s has denied your request.", a.ApproverName)
	case a.State == models.Withdrawn:
		return message.New("Someone else has withdrawn your request.")
	case a.State == models.Lapsed:
		return message.New("Your request has expired, and nothing was run.")
	case a.ReadyToCall():
		return message.New("%s has approved your request. It starts when you run it.", a.ApproverName)
	}
	return message.New("%s has approved your request.", a.ApproverName)
}

// MarkRead notes that the caller has read what they were told of a run or a request.
func (ns Notices) MarkRead(subjectID string) error {
	id, err := uuid.Parse(subjectID)
	if err != nil {
		return fault.New(fault.BadRequest, "A notice is named by the id of its run or request.")
	}
	return ns.recipient().MarkRead(ns.caller.db, id.String())
}

// MarkAllRead is MarkRead for every notice of the caller's.
func (ns Notices) MarkAllRead() error { return ns.recipient().MarkRead(ns.caller.db) }

// MarkRead is MarkSeen for someone who has the run before them, and so also knows what holds it up, and that it was approved.
func (r *Run) MarkRead() error {
	if !r.IsMine() || !r.Active() {
		return r.MarkSeen()
	}
	subjectIDs := []string{r.ID}
	if r.ApprovalID != nil {
		subjectIDs = append(subjectIDs, *r.ApprovalID)
	}
	return r.caller.Notices().recipient().MarkRead(r.caller.db, subjectIDs...)
}

// Inbox counts what waits for a caller.
type Inbox struct {
	// Notices are unread. Approvals are theirs to decide or to start, whether or not they have read of them.
	Notices, Approvals int
}

// Inbox counts in one query, each kind no further than limit.
func (c *Caller) Inbox(limit int) (Inbox, error) {
	first := func(query *gorm.DB) *gorm.DB { return query.Select("1").Limit(limit) }
	var inbox Inbox
	err := c.db.Raw(`SELECT (SELECT count(*) FROM (?) AS unread) AS notices,
		(SELECT count(*) FROM (?) AS to_decide) + (SELECT count(*) FROM (?) AS ready) AS approvals`,
		c.Notices().recipient().UnreadNotices(c.db, limit),
		first(c.approvalsToDecide(c.db.Model(&models.Approval{}))),
		first(c.approvalsReadyToCall(c.db.Model(&models.Approval{})))).Scan(&inbox).Error
	return inbox, err
}
