package cli

import (
	"errors"

	"github.com/spf13/cobra"

	"github.com/rundesk/rundesk/internal/frontend/script"
)

// retryFlags are the flags of "runs retry".
type retryFlags struct {
	*runsFlags
	inputs          []string
	tryFirst        int64
	uncertain, wait bool
}

func (c Program) retryCommand(runs *runsFlags) *cobra.Command {
	f := &retryFlags{runsFlags: runs}
	cmd := c.command("retry ID --as EMAIL --tenant SLUG", "Run again what did not succeed", 1, 1,
		func(cmd *cobra.Command, app *App, args []string) error {
			client, err := f.client(cmd.Context(), app)
			if err != nil {
				return printJSON(cmd.OutOrStdout(), nil, err)
			}
			reply, err := f.retry(cmd, client, args[0])
			if err != nil {
				return printJSON(cmd.OutOrStdout(), nil, err)
			}
			return printReply(cmd, app, client.Caller, reply, f.wait)
		})
	flags := cmd.Flags()
	flags.StringArrayVar(&f.inputs, "input", nil, "NAME=VALUE: an input in place of the first run's; a secret must be given again")
	flags.BoolVar(&f.uncertain, "uncertain", false, "repeat the uncertain calls instead, which may do them twice")
	flags.Int64Var(&f.tryFirst, "try-first", 0, tryFirstHelp)
	flags.BoolVar(&f.wait, "wait", false, waitHelp)
	return cmd
}

func (f *retryFlags) retry(cmd *cobra.Command, client script.Client, id string) (script.Reply, error) {
	if client.Caller.IsOperator() {
		return script.Reply{}, errors.New("a retry is a run, so say whose permissions it runs under, with --as EMAIL")
	}
	typed, err := pairs("input", f.inputs)
	if err != nil {
		return script.Reply{}, err
	}
	again := script.Again{Uncertain: f.uncertain}
	if cmd.Flags().Changed("try-first") {
		again.TryFirst = &f.tryFirst
	}
	return client.Retry(id, again, typed)
}
