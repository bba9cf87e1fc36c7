package httpapi

import (
	"github.com/rundesk/rundesk/internal/frontend/script"
	"github.com/rundesk/rundesk/internal/service"
)

// scheduleEndpoints lists the routes of an application that has set up schedules.
func scheduleEndpoints(s *service.Service) []endpoint {
	if !s.HasSchedules() {
		return nil
	}
	const schedule = "/v1/schedules/{id}"
	change := func(name, summary string, do func(*service.Schedule) error) endpoint {
		return post(schedule+"/"+name, summary, nil, func(c *request, _ noBody) (script.Schedule, error) {
			return c.ChangeSchedule(c.Param("id"), do)
		})
	}
	return []endpoint{
		get("/v1/schedules", "List schedules", "limit after",
			func(c *request, q script.Query) (script.Schedules, error) { return c.Schedules(q) }),
		get(schedule, "Get a schedule, with its latest occurrences", "",
			func(c *request, _ script.Query) (script.Schedule, error) { return c.Schedule(c.Param("id")) }),
		change("pause", "Pause a schedule", (*service.Schedule).Pause),
		change("resume", "Resume a paused schedule", (*service.Schedule).Resume),
		post(schedule+"/run", "Run a schedule now, with the caller's own rights", callStatus,
			func(c *request, _ noBody) (script.Reply, error) {
				return c.RunSchedule(c.Param("id"), c.R.Header.Get("Idempotency-Key"))
			}),
		post(schedule+"/remove", "Remove a schedule", nil,
			func(c *request, _ noBody) (script.RemovedSchedule, error) { return c.RemoveSchedule(c.Param("id")) }),
	}
}
