package cli

import (
	"context"
	"errors"
	"io"
	"strconv"

	"github.com/spf13/cobra"

	"github.com/rundesk/rundesk/internal/frontend/script"
	"github.com/rundesk/rundesk/internal/service"
)

// runsFlags says whose view of the runs a command has.
type runsFlags struct{ email, tenant string }

// addTo declares the flags for a group of commands.
func (f *runsFlags) addTo(parent *cobra.Command) {
	parent.PersistentFlags().StringVar(&f.email, "as", "", "see and do only what this user may")
	parent.PersistentFlags().StringVar(&f.tenant, "tenant", "", "the tenant's slug")
}

// client is the user that --as names, or else the operator.
func (f *runsFlags) client(ctx context.Context, app *App) (script.Client, error) {
	var caller *service.Caller
	var err error
	switch {
	case f.email != "":
		caller, err = app.Service.AsUser(ctx, service.FromCommandLine, f.email, f.tenant)
	case f.tenant != "":
		caller, err = app.Service.AsOperatorIn(ctx, service.FromCommandLine, f.tenant)
	default:
		caller = app.Service.AsOperator(ctx, service.FromCommandLine)
	}
	return app.client(caller), err
}

// printing returns a command that prints what ask returns. parameters become flags, and its query.
func (c Program) printing(f *runsFlags, use, summary string, ids int, parameters []string, ask func(script.Client, []string, script.Query) (any, error)) *cobra.Command {
	cmd := c.command(use, summary, ids, ids, func(cmd *cobra.Command, app *App, args []string) error {
		query := script.Query{}
		for _, name := range parameters {
			if cmd.Flags().Changed(flagOf(name)) {
				query[name], _ = cmd.Flags().GetStringArray(flagOf(name)) // Declared as that, below.
			}
		}
		client, err := f.client(cmd.Context(), app)
		if err != nil {
			return printJSON(cmd.OutOrStdout(), nil, err)
		}
		shape, err := ask(client, args, query)
		return printJSON(cmd.OutOrStdout(), shape, err)
	})
	for _, name := range parameters {
		cmd.Flags().StringArray(flagOf(name), nil, listFlags[name])
	}
	return cmd
}

// flagOf names a parameter's flag. A search by words is --words, as it is in call.
func flagOf(parameter string) string {
	if parameter == "q" {
		return "words"
	}
	return parameter
}

func (c Program) runsCommand() *cobra.Command {
	f := &runsFlags{}
	control := func(name service.Control, summary string) *cobra.Command {
		return c.printing(f, string(name)+" ID", summary, 1, nil, func(s script.Client, args []string, _ script.Query) (any, error) {
			return s.Control(args[0], name)
		})
	}
	parent := group("runs", "Look at runs and control them; replies are JSON",
		c.printing(f, "list", "List runs, newest first", 0, script.RunParameters,
			func(s script.Client, _ []string, q script.Query) (any, error) {
				return s.Executions(q)
			}),
		c.printing(f, "show ID", "Show a run", 1, nil,
			func(s script.Client, args []string, _ script.Query) (any, error) {
				return s.Execution(args[0])
			}),
		c.printing(f, "failures ID", "List the targets that did not succeed", 1, []string{"limit", "after"},
			func(s script.Client, args []string, q script.Query) (any, error) {
				return s.Failures(args[0], q)
			}),
		c.printing(f, "changes ID --as EMAIL --tenant SLUG", "List what an undoable run has changed", 1, []string{"limit", "after"},
			func(s script.Client, args []string, q script.Query) (any, error) {
				if s.Caller.IsOperator() {
					return nil, errNoScope
				}
				return s.Changes(args[0], q)
			}),
		c.printing(f, "history RESOURCE ID --as EMAIL --tenant SLUG", "List the recorded changes to a record", 2, []string{"portal", "limit", "after"},
			func(s script.Client, args []string, q script.Query) (any, error) {
				if s.Caller.IsOperator() {
					return nil, errNoScope
				}
				q["resource"], q["id"] = args[:1], args[1:]
				return s.History(q)
			}),
		c.printing(f, "check ID --as EMAIL --tenant SLUG", "Follow the check of an import's file, and list what it would change", 1, []string{"limit", "after"},
			func(s script.Client, args []string, q script.Query) (any, error) {
				if s.Caller.IsOperator() {
					return nil, errNoScope
				}
				return s.ImportCheck(args[0], q)
			}),
		c.retryCommand(f), c.undoCommand(f),
		c.command("result ID", "Write a run's result: a file's bytes, or JSON", 1, 1, f.writeResult),
		control(service.Cancel, "Cancel a run"), control(service.Pause, "Pause a run"), control(service.Resume, "Resume a paused run"),
		control(service.GoOn, "Send a run that has done its --try-first on to the rest"),
		c.printing(f, "limit ID PER_SECOND", "Limit a run's records a second; 0 lifts the limit", 2, nil, limitRate),
	)
	f.addTo(parent)
	return parent
}

var errNoScope = errors.New("records are read through someone's scope, so say whose, with --as EMAIL")

func limitRate(s script.Client, args []string, _ script.Query) (any, error) {
	perSecond, err := strconv.ParseInt(args[1], 10, 64)
	if err != nil {
		return nil, service.ErrBadRateLimit
	}
	return s.LimitRate(args[0], script.RateLimit{PerSecond: &perSecond})
}

var listFlags = map[string]string{
	"portal": "the portal's name; the default is the first that has the resource",
	"state":  "only runs in this state", "outcome": "only runs with this outcome, or active, or scheduled", "action": "only runs of this action",
	"q": "search as the page's box does: words, an id, or a record such as \"order 1042\"", "person": "only runs started by this user id, or a name that holds this",
	"resource": "only runs on this resource", "record": "only runs that have this key among their targets; needs --resource",
	"from": "only runs submitted on or after this day or time", "to": "only runs submitted on or before this day or time",
	"tag": "only runs with this tag", "limit": "the size of the page, up to 1000", "after": "the next of an earlier page",
}

func (f *runsFlags) writeResult(cmd *cobra.Command, app *App, args []string) error {
	client, err := f.client(cmd.Context(), app)
	if err != nil {
		return err
	}
	result, err := client.Result(args[0])
	if err != nil {
		return err
	}
	defer result.Close()
	_, err = io.Copy(cmd.OutOrStdout(), result)
	return err
}
