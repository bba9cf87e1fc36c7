package script

import (
	"net/url"
	"time"

	"github.com/rundesk/rundesk/internal/service"
)

// Schedule is a call that recurs.
type Schedule struct {
	ID          string                `json:"id"`
	Name        *string               `json:"name,omitempty" doc:"Of one that is declared in code."`
	Action      string                `json:"action"`
	When        string                `json:"when" doc:"In words."`
	Owner       string                `json:"owner"`
	Paused      bool                  `json:"paused"`
	Undeclared  bool                  `json:"undeclared,omitempty" doc:"It came from code, and no running worker declares it."`
	NextAt      *time.Time            `json:"next_at" doc:"Null while it is paused."`
	Selection   string                `json:"selection,omitempty" doc:"For its owner and admins."`
	Input       map[string]ShownInput `json:"input,omitempty" doc:"For its owner and admins. Not in lists."`
	MovesDates  bool                  `json:"moves_dates,omitempty" doc:"The dates of selection and input are those of created_at, and move with each occurrence."`
	Occurrences []Occurrence          `json:"occurrences" doc:"The latest, newest first. A list has at most one."`
	CreatedAt   time.Time             `json:"created_at"`
}

// Occurrence is one time that a schedule fell due, or that someone ran it.
type Occurrence struct {
	At          time.Time  `json:"at"`
	DueAt       *time.Time `json:"due_at" doc:"Null if someone ran it."`
	StartedBy   string     `json:"started_by,omitempty"`
	MissedSince *time.Time `json:"missed_since,omitempty" doc:"The first of the earlier times that it stands for."`
	Outcome     string     `json:"outcome" enum:"started requested nothing_matched skipped failed"`
	Message     string     `json:"message,omitempty" doc:"Why it made no run. For its owner and admins."`
	ExecutionID string     `json:"execution_id,omitempty" doc:"What it made or, if it was skipped, what was still going."`
	ApprovalID  string     `json:"approval_id,omitempty"`
}

// Schedules is a page of schedules, the newest first.
type Schedules struct {
	Schedules []Schedule `json:"schedules"`
	Next      string     `json:"next,omitempty"`
}

// RemovedSchedule says that a schedule is gone.
type RemovedSchedule struct {
	ID      string `json:"id"`
	Removed bool   `json:"removed"`
}

func describeSchedule(s *service.Schedule) Schedule {
	shape := Schedule{
		ID: s.ID, Name: s.Name, Action: s.Resource + "." + s.Action, When: s.Rule.Text().String(), Owner: s.InitiatorName,
		Paused: s.IsPaused(), Undeclared: s.Undeclared, NextAt: s.NextAt, Selection: s.Description.String(), Input: describeInputs(s.Inputs),
		MovesDates: s.MovesDates, Occurrences: []Occurrence{}, CreatedAt: s.CreatedAt,
	}
	for _, o := range s.Occurrences {
		occurrence := Occurrence{
			At: o.At, DueAt: o.DueAt, StartedBy: o.StartedBy, MissedSince: o.MissedSince, Outcome: string(o.Outcome), Message: o.Reason.String(),
		}
		if o.Run != nil {
			occurrence.ExecutionID = o.Run.ID
		}
		if o.Approval != nil {
			occurrence.ApprovalID = o.Approval.ID
		}
		shape.Occurrences = append(shape.Occurrences, occurrence)
	}
	return shape
}

// Schedules returns a page of schedules.
func (c Client) Schedules(query Query) (Schedules, error) {
	limit, err := query.limit()
	if err != nil {
		return Schedules{}, err
	}
	page, err := c.Caller.Schedules().List(url.Values(query).Get("after"), limit)
	shape := Schedules{Schedules: []Schedule{}, Next: page.Next}
	for _, schedule := range page.Items {
		shape.Schedules = append(shape.Schedules, describeSchedule(schedule))
	}
	return shape, err
}

// Schedule returns one schedule.
func (c Client) Schedule(id string) (Schedule, error) {
	schedule, err := c.Caller.Schedules().Get(id)
	if err != nil {
		return Schedule{}, err
	}
	return describeSchedule(schedule), nil
}

// ChangeSchedule pauses or resumes a schedule, and returns it as it then is.
func (c Client) ChangeSchedule(id string, change func(*service.Schedule) error) (Schedule, error) {
	schedule, err := c.Caller.Schedules().Get(id)
	if err != nil {
		return Schedule{}, err
	}
	if err := change(schedule); err != nil {
		return Schedule{}, err
	}
	return c.Schedule(id)
}

// RunSchedule runs a schedule now, as the caller, and answers as a call does.
func (c Client) RunSchedule(id, idempotencyKey string) (Reply, error) {
	if len(idempotencyKey) > MaxIdempotencyKey {
		return Reply{}, badRequest("An idempotency key can be at most %d bytes.", MaxIdempotencyKey)
	}
	schedule, err := c.Caller.Schedules().Get(id)
	if err != nil {
		return Reply{}, err
	}
	receipt, err := schedule.RunNow(idempotencyKey)
	if err != nil {
		return Reply{}, err
	}
	return c.reply(receipt, false)
}

// RemoveSchedule removes a schedule.
func (c Client) RemoveSchedule(id string) (RemovedSchedule, error) {
	schedule, err := c.Caller.Schedules().Get(id)
	if err != nil {
		return RemovedSchedule{}, err
	}
	return RemovedSchedule{ID: schedule.ID, Removed: true}, schedule.Remove()
}
