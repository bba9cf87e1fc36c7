package runstore

import "time"

// Event is one line of a run's timeline.
type Event struct {
	ID    int64
	Kind  EventKind
	Actor string
	At    time.Time
}

// TableName implements GORM's Tabler.
func (Event) TableName() string { return "rundesk.run_events" }

// EventKind says what happened to a run. A run's last event has the name of its final State.
type EventKind string

// The events before a run's last.
const (
	EventQueued     EventKind = "queued"
	EventStarted    EventKind = "started"
	EventWorkerLost EventKind = "worker_lost"
	EventStalled    EventKind = "stalled"
	EventJobLost    EventKind = "job_lost"
	EventHandedBack EventKind = "handed_back"
	EventContinued  EventKind = "continued"
	EventPaused     EventKind = "paused"
	EventResumed    EventKind = "resumed"
	EventStopAsked  EventKind = "stop_asked"

	EventLimited     EventKind = "limited"
	EventLimitLifted EventKind = "limit_lifted"
)

// LogLine is a line that a run's work wrote for its page.
type LogLine struct {
	Number int
	Line   string
	At     time.Time
}

// TableName implements GORM's Tabler.
func (LogLine) TableName() string { return "rundesk.run_logs" }
