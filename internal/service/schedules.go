package service

import (
	"slices"

	"github.com/google/uuid"
	"gorm.io/gorm"

	"github.com/rundesk/rundesk/internal/input/forms"
	"github.com/rundesk/rundesk/internal/store/runstore"
	"github.com/rundesk/rundesk/internal/store/schedules"
	"github.com/rundesk/rundesk/internal/text/fault"
	"github.com/rundesk/rundesk/internal/text/message"
	"github.com/rundesk/rundesk/models"
)

// FromSchedule is the origin of what a schedule starts when it falls due.
const FromSchedule Origin = "schedule"

// Scheduling is what an application has set up to recur. With neither field set, there are no schedules.
type Scheduling struct {
	// ByStaff has forms offer "Repeat".
	ByStaff  bool
	Declared []DeclaredSchedule
}

// HasSchedules reports whether the application has set up schedules.
func (s *Service) HasSchedules() bool { return s.scheduling.ByStaff || len(s.scheduling.Declared) > 0 }

// OffersRepeat reports whether forms can make schedules.
func (s *Service) OffersRepeat() bool { return s.scheduling.ByStaff && !s.dispatcher.DisableAsync }

// Schedules is the schedules that a caller may know of: those whose runs they would see.
type Schedules struct{ caller *Caller }

// Schedules returns the schedules that the caller may know of.
func (c *Caller) Schedules() Schedules { return Schedules{c} }

func (c *Caller) visibleSchedules(db *gorm.DB) *gorm.DB {
	return c.visibleRuns(db).Where("name IS NOT NULL OR ?", c.service.scheduling.ByStaff)
}

// failingSchedules narrows schedules to those whose failure the caller is told of. An owner who has lost their access may
// not be there to hear, so admins are told then too.
func (c *Caller) failingSchedules(db *gorm.DB) *gorm.DB {
	return c.visibleSchedules(db).Where("failed_at IS NOT NULL AND (initiator_id = ? OR owner_refused AND ?)", c.Actor.ID, c.Actor.Admin)
}

// Schedule is a schedule as one caller may see it.
type Schedule struct {
	*schedules.Schedule
	// MayControl is set for its owner and for admins, who also read its inputs, its selection and why it could not run.
	MayControl bool
	// Undeclared is set if it came from code, and no running worker has its declaration.
	Undeclared bool
	// Inputs are set by Get.
	Inputs []forms.Shown
	// Occurrences are the latest, the newest first. In a list there is at most one.
	Occurrences []Occurrence

	caller *Caller
	// hasTargets is known even to those who may not read the selection.
	hasTargets bool
}

// Occurrence is one time that a schedule fell due, with its run and its request if the caller can see them.
type Occurrence struct {
	*schedules.Occurrence
	Run      *Run
	Approval *Approval
}

// The outcomes of an occurrence that made nothing.
const (
	NothingMatched = schedules.NothingMatched
	Skipped        = schedules.Skipped
	CouldNotRun    = schedules.Failed
)

// KeptOccurrences is the most that a schedule has.
const KeptOccurrences = schedules.KeptOccurrences

// Title names what the schedule does, and to what sort of record.
func (s *Schedule) Title() message.Text {
	if s.hasTargets {
		return message.Phrase(s.ActionLabel, message.Label(s.Nouns))
	}
	return message.Phrase(s.ActionLabel, message.Text{})
}

// IsMine reports whether the caller is the schedule's owner.
func (s *Schedule) IsMine() bool { return s.InitiatorID != "" && s.InitiatorID == s.caller.Actor.ID }

// IsPaused reports whether the schedule has no next time.
func (s *Schedule) IsPaused() bool { return s.NextAt == nil }

// CanRemove reports whether the schedule would stay away. A worker would put a declared one back.
func (s *Schedule) CanRemove() bool { return s.Name == nil || s.Undeclared }

// AwaitsOwner reports whether the schedule is declared for a user who does not exist, or has never been able to run it.
func (s *Schedule) AwaitsOwner() bool { return s.Name != nil && s.InitiatorID == "" }

// Get returns one schedule, by its id or the name that it is declared with.
// One that is not visible reads the same as one that does not exist.
func (ss Schedules) Get(id string) (*Schedule, error) {
	c := ss.caller
	if uuid.Validate(id) != nil {
		id = DeclaredSchedule{Name: id}.id()
	}
	stored, err := schedules.Find(c.visibleSchedules(c.db), id)
	if err != nil {
		return nil, err
	}
	found, err := ss.redact([]*schedules.Schedule{stored}, schedules.KeptOccurrences)
	if err != nil {
		return nil, err
	}
	if found[0].MayControl {
		found[0].Inputs, err = c.shownInputs(stored.Request())
	}
	return found[0], err
}

// RuleOf says when a schedule falls due. It returns false if the caller cannot open the schedule just now.
func (ss Schedules) RuleOf(id string) (message.Text, bool) {
	c := ss.caller
	if !c.service.HasSchedules() {
		return message.Text{}, false
	}
	found, err := schedules.List(c.visibleSchedules(c.db).Where("id = ?", id), "", 1)
	if err != nil || len(found) == 0 {
		return message.Text{}, false
	}
	return found[0].Rule.Text(), true
}

// List returns a page of schedules, the newest first. after is the Next of the page before, or "".
func (ss Schedules) List(after string, size int) (page Page[*Schedule], err error) {
	c := ss.caller
	if after != "" {
		parsed, err := uuid.Parse(after)
		if err != nil {
			return page, fault.New(fault.BadRequest, "This link to a page of schedules is not valid.")
		}
		after = parsed.String()
	}
	stored, err := schedules.List(c.visibleSchedules(c.db), after, size+1)
	if err != nil {
		return page, err
	}
	if len(stored) > size {
		stored, page.Next = stored[:size], stored[size-1].ID
	}
	page.Items, err = ss.redact(stored, 1)
	return page, err
}

// redact takes out of schedules what the caller may not read, and gives each its latest occurrences.
func (ss Schedules) redact(stored []*schedules.Schedule, occurrences int) ([]*Schedule, error) {
	c := ss.caller
	if len(stored) == 0 {
		return nil, nil
	}
	now, err := schedules.Now(c.db)
	if err != nil {
		return nil, err
	}
	var all []*Schedule
	var ids []string
	for _, one := range stored {
		shown := *one
		shown.Call, shown.ShownInput, shown.Digest = schedules.Call{}, nil, ""
		schedule := &Schedule{Schedule: &shown, MayControl: c.owns(one.Request()), Undeclared: one.IsUndeclared(now), caller: c}
		schedule.hasTargets = !one.Description.IsZero()
		if !schedule.MayControl {
			shown.Description = message.Text{}
		}
		all, ids = append(all, schedule), append(ids, one.ID)
	}
	latest, err := ss.occurrences(ids, occurrences)
	for _, occurrence := range latest {
		schedule := all[slices.Index(ids, occurrence.ScheduleID)]
		if !schedule.MayControl {
			occurrence.Reason = message.Text{}
		}
		schedule.Occurrences = append(schedule.Occurrences, occurrence)
	}
	return all, err
}

// occurrences returns the latest of each of some schedules.
func (ss Schedules) occurrences(scheduleIDs []string, limit int) ([]Occurrence, error) {
	c := ss.caller
	stored, err := schedules.Latest(c.db, scheduleIDs, limit)
	if err != nil {
		return nil, err
	}
	var runIDs, approvalIDs []string
	for _, one := range stored {
		if one.RunID != nil {
			runIDs = append(runIDs, *one.RunID)
		}
		if one.ApprovalID != nil {
			approvalIDs = append(approvalIDs, *one.ApprovalID)
		}
	}
	runs, err := runstore.Table.All(c.db).Scope(c.visibleRuns).Load(runIDs)
	if err != nil {
		return nil, err
	}
	approvals, err := runstore.ApprovalTable.All(c.db).Scope(c.visibleApprovals).Load(approvalIDs)
	if err != nil {
		return nil, err
	}
	occurrences := make([]Occurrence, len(stored))
	for i, one := range stored {
		occurrences[i].Occurrence = one
		if run, ok := runs[orEmpty(one.RunID)].(*models.Run); ok {
			occurrences[i].Run = c.newRun(run)
		}
		if approval, ok := approvals[orEmpty(one.ApprovalID)].(*models.Approval); ok {
			occurrences[i].Approval = c.newApproval(approval)
		}
	}
	return occurrences, nil
}

func orEmpty(text *string) string {
	if text == nil {
		return ""
	}
	return *text
}

// wordScheduleNotice fills in the notice of a schedule that could not run, unless that has been removed since.
func (c *Caller) wordScheduleNotice(notice *Notice) error {
	found, err := schedules.List(c.visibleSchedules(c.db).Where("id = ?", notice.SubjectID), "", 1)
	if err != nil || len(found) == 0 {
		return err
	}
	shown, err := c.Schedules().redact(found, 0)
	if err != nil {
		return err
	}
	schedule := shown[0]
	notice.Schedule, notice.Title = schedule, schedule.Title()
	switch {
	case !schedule.IsMine():
		notice.Text = message.New("A schedule cannot run, because its owner, %s, has no access to what it does.", schedule.InitiatorName)
	case schedule.IsPaused() && schedule.PausedBy == "":
		notice.Text = message.New("Your schedule could not run several times in a row, and has paused itself.")
	default:
		notice.Text = message.New("Your schedule could not run.")
	}
	return nil
}
