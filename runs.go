package rundesk

import (
	"context"
	"errors"
	"io"

	"github.com/spf13/cobra"

	"github.com/rundesk/rundesk/internal/api"
	"github.com/rundesk/rundesk/internal/declared/catalog"
)

// runsFlags says whose view of the runs a command has.
type runsFlags struct{ email, tenant string }

func (f *runsFlags) service(ctx context.Context, app *App) (api.Service, error) {
	if f.email != "" {
		actor, err := app.actor(ctx, f.email, f.tenant)
		return app.service(actor), err
	}
	service := app.service(catalog.Actor{Name: "the command line", Admin: true})
	if service.Operator = true; f.tenant == "" {
		return service, nil
	}
	var err error
	service.Actor.TenantID, err = app.tenantID(ctx, f.tenant)
	return service, err
}

func (c *cli) runsCommand() *cobra.Command {
	f := &runsFlags{}
	// printing returns a command that prints what ask returns. parameters become flags, and its query.
	printing := func(use, summary string, ids int, parameters []string, ask func(context.Context, api.Service, []string, api.Query) (any, error)) *cobra.Command {
		cmd := c.command(use, summary, ids, ids, func(cmd *cobra.Command, app *App, args []string) error {
			query := api.Query{}
			for _, name := range parameters {
				if cmd.Flags().Changed(name) {
					query[name], _ = cmd.Flags().GetStringArray(name) // Declared as that, below.
				}
			}
			service, err := f.service(cmd.Context(), app)
			var shape any
			if err == nil {
				shape, err = ask(cmd.Context(), service, args, query)
			}
			return printJSON(cmd.OutOrStdout(), shape, err)
		})
		for _, name := range parameters {
			cmd.Flags().StringArray(name, nil, listFlags[name])
		}
		return cmd
	}
	control := func(name, summary string) *cobra.Command {
		return printing(name+" ID", summary, 1, nil, func(ctx context.Context, s api.Service, args []string, _ api.Query) (any, error) {
			return s.Control(ctx, args[0], api.Controls[name])
		})
	}
	var undoing api.Undoing
	undo := printing("undo ID --as EMAIL --tenant SLUG", "Put back what a run changed", 1, nil,
		func(ctx context.Context, s api.Service, args []string, _ api.Query) (any, error) {
			if s.Operator {
				return nil, errors.New("an undo is a run, so say whose permissions it runs under, with --as EMAIL")
			}
			return s.Undo(ctx, args[0], undoing)
		})
	undo.Flags().BoolVar(&undoing.Preview, "preview", false, "change nothing, and show what it would do to its first records")
	parent := group("runs", "Look at runs and control them; replies are JSON",
		printing("list", "List runs, newest first", 0, []string{"state", "outcome", "action", "tag", "limit", "after"},
			func(ctx context.Context, s api.Service, _ []string, q api.Query) (any, error) {
				return s.Executions(ctx, q)
			}),
		printing("show ID", "Show a run", 1, nil,
			func(ctx context.Context, s api.Service, args []string, _ api.Query) (any, error) {
				return s.Execution(ctx, args[0])
			}),
		printing("failures ID", "List the targets that did not succeed", 1, []string{"limit", "after"},
			func(ctx context.Context, s api.Service, args []string, q api.Query) (any, error) {
				return s.Failures(ctx, args[0], q)
			}),
		printing("changes ID --as EMAIL --tenant SLUG", "List what an undoable run has changed", 1, []string{"limit", "after"},
			func(ctx context.Context, s api.Service, args []string, q api.Query) (any, error) {
				if s.Operator {
					return nil, errors.New("records are read through someone's scope, so say whose, with --as EMAIL")
				}
				return s.Changes(ctx, args[0], q)
			}),
		undo,
		c.command("result ID", "Write a run's result: a file's bytes, or JSON", 1, 1, f.writeResult),
		control("cancel", "Cancel a run"), control("pause", "Pause a run"), control("resume", "Resume a paused run"),
	)
	parent.PersistentFlags().StringVar(&f.email, "as", "", "see and do only what this user may")
	parent.PersistentFlags().StringVar(&f.tenant, "tenant", "", "the tenant's slug")
	return parent
}

var listFlags = map[string]string{
	"state": "only runs in this state", "outcome": "only runs with this outcome, or active", "action": "only runs of this action",
	"tag": "only runs with this tag", "limit": "the size of the page, up to 1000", "after": "the next of an earlier page",
}

func (f *runsFlags) writeResult(cmd *cobra.Command, app *App, args []string) error {
	service, err := f.service(cmd.Context(), app)
	if err != nil {
		return err
	}
	result, err := service.Result(cmd.Context(), args[0])
	if err != nil {
		return err
	}
	defer result.Close()
	_, err = io.Copy(cmd.OutOrStdout(), result)
	return err
}
