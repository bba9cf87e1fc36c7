package cli

import (
	"github.com/spf13/cobra"

	"github.com/rundesk/rundesk/internal/frontend/script"
	"github.com/rundesk/rundesk/internal/service"
)

func (c Program) schedulesCommand() *cobra.Command {
	f := &runsFlags{}
	// onOne returns a command that prints what ask returns for the schedule with an id.
	onOne := func(use, summary string, ask func(s script.Client, id string) (any, error)) *cobra.Command {
		return c.printing(f, use, summary, 1, nil, func(s script.Client, args []string, _ script.Query) (any, error) { return ask(s, args[0]) })
	}
	parent := group("schedules", "Look at schedules and control them, by ID or declared name; replies are JSON",
		c.printing(f, "list", "List schedules, newest first", 0, []string{"limit", "after"},
			func(s script.Client, _ []string, q script.Query) (any, error) { return s.Schedules(q) }),
		onOne("show ID", "Show a schedule, with its latest occurrences", func(s script.Client, id string) (any, error) { return s.Schedule(id) }),
		onOne("pause ID", "Pause a schedule", func(s script.Client, id string) (any, error) {
			return s.ChangeSchedule(id, (*service.Schedule).Pause)
		}),
		onOne("resume ID", "Resume a paused schedule", func(s script.Client, id string) (any, error) {
			return s.ChangeSchedule(id, (*service.Schedule).Resume)
		}),
		onOne("run ID --as EMAIL --tenant SLUG", "Run a schedule now, as that user", func(s script.Client, id string) (any, error) {
			return s.RunSchedule(id, "")
		}),
		onOne("remove ID", "Remove a schedule", func(s script.Client, id string) (any, error) { return s.RemoveSchedule(id) }),
	)
	f.addTo(parent)
	return parent
}
