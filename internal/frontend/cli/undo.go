package cli

import (
	"errors"

	"github.com/spf13/cobra"

	"github.com/rundesk/rundesk/internal/frontend/script"
)

// undoFlags are the flags of "runs undo".
type undoFlags struct {
	*runsFlags
	ids                   []string
	startAt               string
	tryFirst              int64
	preview, cancel, wait bool
}

func (c Program) undoCommand(runs *runsFlags) *cobra.Command {
	f := &undoFlags{runsFlags: runs}
	cmd := c.command("undo ID --as EMAIL --tenant SLUG", "Put back what a run and its retries changed", 1, 1,
		func(cmd *cobra.Command, app *App, args []string) error {
			client, err := f.client(cmd.Context(), app)
			if err != nil {
				return printJSON(cmd.OutOrStdout(), nil, err)
			}
			reply, err := f.undo(cmd, client, args[0])
			if err != nil {
				return printJSON(cmd.OutOrStdout(), nil, err)
			}
			return printReply(cmd, app, client.Caller, reply, f.wait)
		})
	flags := cmd.Flags()
	flags.StringSliceVar(&f.ids, "ids", nil, "put back only the records with these keys, with commas")
	flags.StringVar(&f.startAt, "start-at", "", "when to start, such as 2030-01-31T09:00:00Z")
	flags.BoolVar(&f.preview, "preview", false, "change nothing, and show what it would do to its first records")
	flags.Int64Var(&f.tryFirst, "try-first", 0, tryFirstHelp)
	flags.BoolVar(&f.cancel, "cancel", false, "cancel the run first, if it is paused")
	flags.BoolVar(&f.wait, "wait", false, waitHelp)
	return cmd
}

func (f *undoFlags) undo(cmd *cobra.Command, client script.Client, id string) (_ script.Reply, err error) {
	if client.Caller.IsOperator() {
		return script.Reply{}, errors.New("an undo is a run, so say whose permissions it runs under, with --as EMAIL")
	}
	undoing := script.Undoing{Preview: f.preview, Cancel: f.cancel}
	if cmd.Flags().Changed("try-first") {
		undoing.TryFirst = &f.tryFirst
	}
	if undoing.StartAt, err = parseStartAt(f.startAt); err != nil {
		return script.Reply{}, err
	}
	if cmd.Flags().Changed("ids") {
		undoing.Targets = &script.UndoTargets{IDs: script.Keys(f.ids)}
	}
	return client.Undo(id, undoing)
}
