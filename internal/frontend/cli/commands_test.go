package cli

import (
	"context"
	"errors"
	"flag"
	"io"
	"testing"

	"github.com/rundesk/rundesk/internal/settings"
)

func TestAnApplicationsOwnCommandReplacesOnlyTheNewerOneOfItsName(t *testing.T) {
	newer := []string{"check", "triggers", "language", "schedules"}
	for _, own := range newer {
		root := Program{Schedules: true, Commands: []Command{{Name: own + " FILE", Summary: "Ours"}}}.Root()
		summaries := map[string][]string{}
		for _, command := range root.Commands() {
			summaries[command.Name()] = append(summaries[command.Name()], command.Short)
		}
		for _, name := range newer {
			if got := summaries[name]; len(got) != 1 || (got[0] == "Ours") != (name == own) {
				t.Errorf("with a %s of its own, the commands named %s are %q", own, name, got)
			}
		}
	}
}

func TestAnApplicationsOwnFlagIsNotTakenForANewerSetting(t *testing.T) {
	var baseURL, queue, mcp string
	anything, opened := func(string) error { return nil }, errors.New("opened")
	root := Program{
		Settings: []settings.Setting{
			settings.Text("RUNDESK_BASE_URL", "", &baseURL, "", anything),
			settings.Text("RUNDESK_QUEUE", "", &queue, "", anything),
			settings.Text("RUNDESK_MCP", "", &mcp, "", anything),
		},
		Commands: []Command{{Name: "sync", Flags: func(flags *flag.FlagSet) {
			flags.String("base-url", "", "the supplier's address")
			flags.String("queue", "", "")
		}}},
		Open: func(context.Context) (*App, error) { return nil, opened },
	}.Root()
	root.SetOut(io.Discard)
	root.SetArgs([]string{"sync", "--base-url", "https://supplier.example", "--queue", "night", "--mcp", "on"})
	if err := root.Execute(); !errors.Is(err, opened) {
		t.Fatal(err)
	}
	if baseURL != "" || queue != "night" || mcp != "on" {
		t.Errorf("the settings are %q, %q and %q; want only the last two set", baseURL, queue, mcp)
	}
}
