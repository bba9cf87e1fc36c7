package script

import (
	"net/url"
	"strconv"
	"time"

	"github.com/rundesk/rundesk/models"
)

// Event is an entry of the audit log, as the feed and webhooks give it.
type Event struct {
	ID          string            `json:"id" doc:"Unique, but in no order."`
	Type        models.AuditEvent `json:"type" doc:"Such as run.ended. Later releases may add others."`
	At          time.Time         `json:"at"`
	Title       string            `json:"title"`
	Detail      string            `json:"detail,omitempty"`
	TenantID    string            `json:"tenant_id,omitempty"`
	Tenant      string            `json:"tenant,omitempty" doc:"The tenant's name."`
	ActorID     string            `json:"actor_id,omitempty"`
	Actor       string            `json:"actor,omitempty" doc:"The name of who did it; for run.ended, of who started the run."`
	Origin      string            `json:"origin,omitempty"`
	Action      string            `json:"action,omitempty"`
	ExecutionID string            `json:"execution_id,omitempty"`
	ApprovalID  string            `json:"approval_id,omitempty"`
	ScheduleID  string            `json:"schedule_id,omitempty"`
	Outcome     models.Outcome    `json:"outcome,omitempty"`
	Counts      *Counts           `json:"counts,omitempty" doc:"Of an action's targets. Until its run has ended, only total is set."`
}

// Events is a page of the feed.
type Events struct {
	Events []Event `json:"events"`
	Next   string  `json:"next" doc:"The after of the next request. It is never empty, since more events may come."`
	More   bool    `json:"more" doc:"Whether there are further events already."`
}

// EventOf describes an entry of the audit log.
func EventOf(entry models.AuditEntry) Event {
	text := func(optional *string) string {
		if optional == nil {
			return ""
		}
		return *optional
	}
	event := Event{
		ID: strconv.FormatInt(entry.ID, 10), Type: entry.Event, At: entry.At.UTC(), Title: entry.Title, Detail: entry.Detail,
		TenantID: text(entry.TenantID), Tenant: entry.TenantName, ActorID: entry.ActorID, Actor: entry.ActorName, Origin: entry.Origin,
		ExecutionID: text(entry.RunID), ApprovalID: text(entry.ApprovalID), ScheduleID: text(entry.ScheduleID), Outcome: entry.Outcome,
	}
	if entry.Resource != "" {
		event.Action, event.Counts = entry.Resource+"."+entry.Action, new(Counts(entry.Counts))
	}
	return event
}

// Events reads the feed, by the parameters limit and after. With after=now, it gives only the place to go on from.
func (c Client) Events(query Query) (Events, error) {
	reply := Events{Events: []Event{}}
	log, err := c.Caller.AuditLog()
	if err != nil {
		return reply, err
	}
	if url.Values(query).Get("after") == "now" {
		if _, err := query.limit(); err != nil {
			return reply, err
		}
		last, err := log.LastPlace()
		reply.Next = strconv.FormatInt(last, 10)
		return reply, err
	}
	after, limit, err := query.byPosition()
	if err != nil {
		return reply, err
	}
	page, err := log.Events(after, limit)
	for _, entry := range page.Entries {
		reply.Events = append(reply.Events, EventOf(entry))
	}
	reply.Next, reply.More = strconv.FormatInt(page.Next, 10), page.More
	return reply, err
}
