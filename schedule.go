package rundesk

import (
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/rundesk/rundesk/internal/declared/access"
	"github.com/rundesk/rundesk/internal/declared/matching"
	"github.com/rundesk/rundesk/internal/frontend/script"
	"github.com/rundesk/rundesk/internal/input/forms"
	"github.com/rundesk/rundesk/internal/input/recurrence"
	"github.com/rundesk/rundesk/internal/service"
	"github.com/rundesk/rundesk/internal/store/schedules"
)

// Schedule is a call that recurs. Each occurrence selects its records anew, and goes through
// dispatch with the rights that Call.As has then, approvals included. Every field is required.
type Schedule struct {
	// Name tells it from the others, from one deploy to the next: "weekly-sales".
	Name string
	When Recurrence
	// Zone is the zone whose clocks When goes by, and in which the Call's dates are read: "Europe/Berlin", or "UTC".
	// It is an IANA name and not a *time.Location, because it is stored, and must mean the same to every worker.
	Zone string
	// Call cannot have IDs, StartAt, TryFirst or an IdempotencyKey. A date in its Input, or an end of a range in
	// its Filters, can be "today", "today-30" or "today+1", which is counted from the day of each occurrence.
	Call Call
}

// Recurrence is when a [Schedule] falls due. A time that the clocks skip falls due as they jump, and one that
// they show twice, the first time.
type Recurrence struct{ rule recurrence.Rule }

// Daily is every day at a time, such as "02:30".
func Daily(at string) Recurrence { return Recurrence{recurrence.Rule{Kind: recurrence.Daily, At: at}} }

// Weekly is one day of every week at a time.
func Weekly(day time.Weekday, at string) Recurrence {
	return Recurrence{recurrence.Rule{Kind: recurrence.Weekly, Weekday: day, At: at}}
}

// Monthly is one day of every month at a time. A month that is too short for the day has its last.
func Monthly(day int, at string) Recurrence {
	return Recurrence{recurrence.Rule{Kind: recurrence.Monthly, Day: day, At: at}}
}

// Cron is a line of five fields: minute, hour, day of the month, month, and day of the week from 0 for Sunday to 6.
// One that has every hour goes on through an hour that the clocks repeat.
func Cron(line string) Recurrence {
	return Recurrence{recurrence.Rule{Kind: recurrence.Cron, Line: line}}
}

// scheduling turns the settings about schedules into the form that the service takes, which checks them further.
func (c *Config) scheduling() (service.Scheduling, error) {
	scheduling := service.Scheduling{ByStaff: c.StaffSchedules}
	var problems []error
	for i, s := range c.Schedules {
		if call := s.Call; call.IDs != nil || !call.StartAt.IsZero() || call.TryFirst != 0 || call.IdempotencyKey != "" {
			problems = append(problems, fmt.Errorf(
				"Config.Schedules[%d] (%q): Call.IDs, StartAt, TryFirst and IdempotencyKey cannot be set for a call that recurs", i, s.Name))
		}
		scheduling.Declared = append(scheduling.Declared, s.erase())
	}
	return scheduling, errors.Join(problems...)
}

func (s Schedule) erase() service.DeclaredSchedule {
	call := s.Call
	declared := service.DeclaredSchedule{Name: s.Name, Rule: s.When.rule, Call: schedules.Call{
		Named: &schedules.Named{Reference: access.Reference{Name: call.Action, Portal: call.Portal, Parent: call.Parent}, As: call.As, Tenant: call.Tenant},
		Input: forms.Values(call.Input), Zone: s.Zone, Tags: call.Tags,
	}}
	declared.Rule.Zone = s.Zone
	match := matching.Match{Words: strings.TrimSpace(call.Words), Phrase: strings.TrimSpace(call.Search), Filters: script.JoinFilters(call.Filters, call.AnyOf)}
	if call.All || match.Words != "" || match.Phrase != "" || len(match.Filters) > 0 {
		declared.Call.Choice = &schedules.Choice{Match: match}
	}
	return declared
}
