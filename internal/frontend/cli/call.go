package cli

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/rundesk/rundesk/internal/frontend/script"
	"github.com/rundesk/rundesk/internal/input/forms"
	"github.com/rundesk/rundesk/internal/service"
	"github.com/rundesk/rundesk/models"
)

// client returns a caller's use of the JSON shapes, which commands print.
func (a *App) client(caller *service.Caller) script.Client {
	return script.Client{Caller: caller, Prefix: a.Prefix, Log: a.Log}
}

// printJSON prints a shape, or for an error the same reply as the JSON routes give.
func printJSON(out io.Writer, shape any, err error) error {
	if err != nil {
		shape = script.Refusal(err, err.Error())
	}
	encoder := json.NewEncoder(out)
	encoder.SetIndent("", "  ")
	encoder.SetEscapeHTML(false)
	return errors.Join(err, encoder.Encode(shape))
}

// callFlags is one use of the call command.
type callFlags struct {
	call                          script.Call
	email, tenant, search, words  string
	execution, startAt, key, sort string
	ids, except                   []string
	filters, inputs, files, sheet []string
	all, skipUnavailable, wait    bool
	timeout                       time.Duration
	tryFirst                      int64
}

const tryFirstHelp = "pause after this many records, until \"runs go-on\""

func (c Program) callCommand() *cobra.Command {
	f := &callFlags{}
	cmd := c.command("call ACTION --as EMAIL --tenant SLUG", "Run an action, and print the reply as JSON", 1, 1, f.run)
	flags := cmd.Flags()
	flags.StringVar(&f.email, "as", "", "whose permissions it runs under: an email address, or the id in an application's own identity (required)")
	flags.StringVar(&f.tenant, "tenant", "", "the tenant's slug; leave it out for a portal without tenants")
	flags.StringSliceVar(&f.ids, "ids", nil, "the targets' keys, with commas")
	flags.BoolVar(&f.skipUnavailable, "skip-unavailable", false, "run on the rest if some --ids are not found or not permitted")
	flags.StringArrayVar(&f.filters, "filter", nil, "NAME=VALUE: take every record that matches; repeat it for any of several values")
	flags.StringVar(&f.search, "search", "", "take every record that has this whole text in one searched column")
	flags.StringVar(&f.words, "words", "", "take every record that the list's search box finds for this text")
	flags.BoolVar(&f.all, "all", false, "take every record in scope")
	flags.StringSliceVar(&f.except, "except", nil, "keys to leave out of a --filter, --words, --search or --all")
	flags.StringVar(&f.sort, "sort", "", "the order of an export: a column, after - for descending, as in --sort=-total")
	flags.StringVar(&f.call.Parent, "parent", "", "confine the targets to one parent's, such as customers/7")
	flags.StringVar(&f.call.Portal, "portal", "", "the portal's name, if several offer the action")
	flags.StringArrayVar(&f.inputs, "input", nil, "NAME=VALUE: an input, as typed into the form; repeat it for a list")
	flags.StringArrayVar(&f.files, "file", nil, "NAME=PATH: a file for an input")
	flags.StringArrayVar(&f.sheet, "sheet", nil, "NAME=VALUE: how to read an import's file, such as format.price=decimal-comma")
	flags.StringVar(&f.execution, "execution", "", "sync, async or hybrid")
	flags.DurationVar(&f.timeout, "timeout", 0, "how long the work may run")
	flags.StringVar(&f.startAt, "start-at", "", "when to start, such as 2030-01-31T09:00:00Z")
	flags.Int64Var(&f.tryFirst, "try-first", 0, tryFirstHelp)
	flags.StringArrayVar(&f.call.Tags, "tag", nil, "a tag for the run")
	flags.StringVar(&f.key, "idempotency-key", "", "makes a repeat of this command lead to the same run")
	flags.BoolVar(&f.call.Preview, "preview", false, "change nothing, and show what the call would do to its first records")
	flags.StringVar(&f.call.Check, "check", "", "the id of a check of an import's file: change only what that showed")
	flags.BoolVar(&f.call.Checking, "check-in-background", false, "change nothing, and have a worker check the import's file; follow it with \"runs check\"")
	flags.BoolVar(&f.wait, "wait", false, waitHelp)
	return cmd
}

// run is the body of the call command.
func (f *callFlags) run(cmd *cobra.Command, app *App, args []string) error {
	ctx, out := cmd.Context(), cmd.OutOrStdout()
	f.call.Action = args[0]
	envelope, err := f.read(cmd)
	if err != nil {
		return printJSON(out, nil, err)
	}
	caller, err := app.Service.AsUser(ctx, service.FromCommandLine, f.email, f.tenant)
	if err != nil {
		return printJSON(out, nil, err)
	}
	reply, err := app.client(caller).Call(f.call, envelope)
	if err != nil {
		return printJSON(out, nil, err)
	}
	return printReply(cmd, app, caller, reply, f.wait)
}

// read puts the flags into f.call, and returns what goes with it outside its JSON.
func (f *callFlags) read(cmd *cobra.Command) (script.Envelope, error) {
	if f.email == "" {
		return script.Envelope{}, errors.New("say whose permissions it runs under, with --as EMAIL")
	}
	f.call.Execution = models.Execution(f.execution)
	if cmd.Flags().Changed("timeout") {
		f.call.TimeoutMs = new(f.timeout.Milliseconds())
	}
	if cmd.Flags().Changed("try-first") {
		f.call.TryFirst = &f.tryFirst
	}
	startAt, err := parseStartAt(f.startAt)
	if err != nil {
		return script.Envelope{}, err
	}
	f.call.StartAt = startAt
	filters, filterErr := pairs("filter", f.filters)
	typed, inputErr := pairs("input", f.inputs)
	_, fileErr := pairs("file", f.files)
	sheet, sheetErr := pairs("sheet", f.sheet)
	if err := errors.Join(filterErr, inputErr, fileErr, sheetErr); err != nil {
		return script.Envelope{}, err
	}
	f.call.Sheet = map[string]script.Scalar{}
	for name, values := range sheet {
		f.call.Sheet[name] = script.Scalar(values[len(values)-1])
	}

	targets := script.Targets{Filter: script.Filter(filters), Q: f.search, Words: f.words, Except: script.Keys(f.except), SkipUnavailable: f.skipUnavailable, Sort: f.sort}
	if cmd.Flags().Changed("ids") {
		targets.IDs = append([]script.Key{}, script.Keys(f.ids)...)
	}
	if f.all && targets.Filter == nil {
		targets.Filter = map[string]script.Values{}
	}
	if targets.IDs != nil || targets.Filter != nil || targets.Q != "" || targets.Words != "" || targets.Except != nil {
		f.call.Targets = &targets
	}
	return script.Envelope{IdempotencyKey: f.key, Typed: typed, Uploads: f.uploads}, nil
}

// pairs reads the NAME=VALUE texts of a flag.
func pairs(flag string, given []string) (forms.Values, error) {
	values := forms.Values{}
	for _, pair := range given {
		name, value, ok := strings.Cut(pair, "=")
		if !ok {
			// The text is left out, since it may be a secret.
			return nil, fmt.Errorf("each --%s must be a name, then =, then a value", flag)
		}
		values[name] = append(values[name], value)
	}
	return values, nil
}

// uploads opens the files of --file, one at a time.
func (f *callFlags) uploads(yield func(script.Upload, error) bool) {
	for _, pair := range f.files {
		field, path, _ := strings.Cut(pair, "=")
		file, err := os.Open(path)
		if err != nil {
			yield(script.Upload{}, err)
			return
		}
		more := yield(script.Upload{Field: field, Name: filepath.Base(path), Content: file}, nil)
		_ = file.Close() // It was only read.
		if !more {
			return
		}
	}
}

// parseStartAt reads the flag --start-at. It returns nil if that is not given.
func parseStartAt(text string) (*time.Time, error) {
	if text == "" {
		return nil, nil
	}
	at, err := time.Parse(time.RFC3339, text)
	if err != nil {
		return nil, errors.New("--start-at must be a time with its offset, such as 2030-01-31T09:00:00Z")
	}
	return &at, nil
}
