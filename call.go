package rundesk

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"gorm.io/gorm"

	"github.com/rundesk/rundesk/internal/api"
	"github.com/rundesk/rundesk/internal/declared/catalog"
	"github.com/rundesk/rundesk/internal/input/forms"
	"github.com/rundesk/rundesk/internal/store/accounts"
	"github.com/rundesk/rundesk/internal/text/fault"
	"github.com/rundesk/rundesk/internal/work/dispatch"
	"github.com/rundesk/rundesk/models"
)

// actor loads a user in a tenant, or with "" outside any, if some portal admits them there.
func (a *App) actor(ctx context.Context, who, tenant string) (catalog.Actor, error) {
	return a.actorOn(ctx, a.own().WithContext(ctx), who, tenant)
}

func (a *App) actorOn(ctx context.Context, db *gorm.DB, who, tenant string) (actor catalog.Actor, err error) {
	if a.identity != nil {
		actor, err = a.identity.Actor(ctx, db, who, tenant)
	} else {
		actor, err = accounts.Store{DB: db}.ActorByEmail(ctx, who, tenant)
	}
	switch {
	case err != nil || a.engine.Dispatcher.Access.Home(actor) != nil:
		return actor, err
	case tenant == "":
		return actor, fault.New(fault.Forbidden, "%s can enter no portal outside a tenant; name one with --tenant, or Call.Tenant", who)
	}
	return actor, fault.New(fault.Forbidden, "%s can enter no portal of %s", who, tenant)
}

// tenantID returns the id of the tenant that a path would name so.
func (a *App) tenantID(ctx context.Context, slug string) (string, error) {
	if a.identity != nil {
		return slug, nil
	}
	tenant, err := a.accounts().Tenant(ctx, slug)
	return strconv.FormatInt(tenant.ID, 10), err
}

func (a *App) service(actor catalog.Actor) api.Service {
	return api.Service{Dispatcher: a.engine.Dispatcher, Decider: dispatch.Decider{Actor: actor, Origin: "cli"}}
}

// printJSON prints a shape, or for an error the same reply as the JSON routes give.
func printJSON(out io.Writer, shape any, err error) error {
	if err != nil {
		shape = api.Refusal(err, err.Error())
	}
	encoder := json.NewEncoder(out)
	encoder.SetIndent("", "  ")
	encoder.SetEscapeHTML(false)
	return errors.Join(err, encoder.Encode(shape))
}

// callFlags is one use of the call command.
type callFlags struct {
	call                          api.Call
	email, tenant, search         string
	execution, startAt, key       string
	ids, except                   []string
	filters, inputs, files, sheet []string
	all, skipUnavailable, wait    bool
	timeout                       time.Duration
}

func (c *cli) callCommand() *cobra.Command {
	f := &callFlags{}
	cmd := c.command("call ACTION --as EMAIL --tenant SLUG", "Run an action, and print the reply as JSON", 1, 1, f.run)
	flags := cmd.Flags()
	flags.StringVar(&f.email, "as", "", "whose permissions it runs under: an email address, or the id in an application's own identity (required)")
	flags.StringVar(&f.tenant, "tenant", "", "the tenant's slug; leave it out for a portal without tenants")
	flags.StringSliceVar(&f.ids, "ids", nil, "the targets' keys, with commas")
	flags.BoolVar(&f.skipUnavailable, "skip-unavailable", false, "run on the rest if some --ids are not found or not permitted")
	flags.StringArrayVar(&f.filters, "filter", nil, "NAME=VALUE: take every record that matches")
	flags.StringVar(&f.search, "search", "", "take every record that matches a search")
	flags.BoolVar(&f.all, "all", false, "take every record in scope")
	flags.StringSliceVar(&f.except, "except", nil, "keys to leave out of a --filter, --search or --all")
	flags.StringVar(&f.call.Parent, "parent", "", "confine the targets to one parent's, such as customers/7")
	flags.StringVar(&f.call.Portal, "portal", "", "the portal's name, if several offer the action")
	flags.StringArrayVar(&f.inputs, "input", nil, "NAME=VALUE: an input, as typed into the form; repeat it for a list")
	flags.StringArrayVar(&f.files, "file", nil, "NAME=PATH: a file for an input")
	flags.StringArrayVar(&f.sheet, "sheet", nil, "NAME=VALUE: how to read an import's file, such as format.price=decimal-comma")
	flags.StringVar(&f.execution, "execution", "", "sync, async or hybrid")
	flags.DurationVar(&f.timeout, "timeout", 0, "how long the work may run")
	flags.StringVar(&f.startAt, "start-at", "", "when to start, such as 2030-01-31T09:00:00Z")
	flags.StringArrayVar(&f.call.Tags, "tag", nil, "a tag for the run")
	flags.StringVar(&f.key, "idempotency-key", "", "makes a repeat of this command lead to the same run")
	flags.BoolVar(&f.call.Preview, "preview", false, "change nothing, and show what the call would do to its first records")
	flags.BoolVar(&f.wait, "wait", false, "wait for the end, performing the run here if no worker takes it; exit 0 only if it completed")
	return cmd
}

func (f *callFlags) run(cmd *cobra.Command, app *App, args []string) error {
	ctx, out := cmd.Context(), cmd.OutOrStdout()
	f.call.Action = args[0]
	envelope, err := f.read(cmd)
	if err != nil {
		return printJSON(out, nil, err)
	}
	actor, err := app.actor(ctx, f.email, f.tenant)
	if err != nil {
		return printJSON(out, nil, err)
	}
	service := app.service(actor)
	reply, err := service.Call(ctx, f.call, envelope)
	switch {
	case err != nil:
		return printJSON(out, nil, err)
	case reply.Status == api.PendingApproval && f.wait:
		return errors.Join(printJSON(out, reply, nil), errors.New("the call is waiting for approval, so nothing has run yet"))
	case !f.wait || reply.Status == api.Previewed:
		return errors.Join(printJSON(out, reply, nil), unless(reply.Status != api.Failed, errors.New(reply.Message)))
	}

	waitErr := app.waitFor(ctx, reply.ExecutionID, cmd.ErrOrStderr())
	execution, err := service.Execution(context.WithoutCancel(ctx), reply.ExecutionID)
	ended := waited{Status: api.Called, ExecutionID: execution.ID, LeftOut: reply.LeftOut, Execution: execution}
	switch {
	case execution.FinishedAt == nil:
		ended.Status, waitErr = api.Accepted, fmt.Errorf("stopped waiting, and a worker can carry the run on: %w", waitErr)
	case execution.State != models.Completed:
		ended.Status = api.Failed
		fallthrough
	case execution.Outcome != models.Outcome(models.Completed):
		ended.Message = strings.TrimSpace(fmt.Sprintf("The run ended as %s. %s", execution.Outcome, execution.Error))
		waitErr = errors.New(ended.Message)
	}
	return errors.Join(printJSON(out, ended, err), unless(err != nil, waitErr))
}

// waited is the reply of a call that was waited for: a call's status, with the execution.
type waited struct {
	Status      string `json:"status"`
	ExecutionID string `json:"execution_id"`
	Message     string `json:"message,omitempty"`
	LeftOut     int64  `json:"left_out,omitempty"`
	api.Execution
}

func (f *callFlags) read(cmd *cobra.Command) (api.Envelope, error) {
	if f.email == "" {
		return api.Envelope{}, errors.New("say whose permissions it runs under, with --as EMAIL")
	}
	f.call.Execution = models.Execution(f.execution)
	if cmd.Flags().Changed("timeout") {
		f.call.TimeoutMs = new(f.timeout.Milliseconds())
	}
	if f.startAt != "" {
		at, err := time.Parse(time.RFC3339, f.startAt)
		if err != nil {
			return api.Envelope{}, errors.New("--start-at must be a time with its offset, such as 2030-01-31T09:00:00Z")
		}
		f.call.StartAt = &at
	}
	filters, filterErr := pairs("filter", f.filters)
	typed, inputErr := pairs("input", f.inputs)
	_, fileErr := pairs("file", f.files)
	sheet, sheetErr := pairs("sheet", f.sheet)
	if err := errors.Join(filterErr, inputErr, fileErr, sheetErr); err != nil {
		return api.Envelope{}, err
	}
	f.call.Sheet = map[string]api.Scalar{}
	for name, values := range sheet {
		f.call.Sheet[name] = api.Scalar(values[len(values)-1])
	}

	targets := api.Targets{Q: f.search, Except: keys(f.except), SkipUnavailable: f.skipUnavailable}
	if cmd.Flags().Changed("ids") {
		targets.IDs = append([]api.Key{}, keys(f.ids)...)
	}
	if f.all || len(filters) > 0 {
		targets.Filter = map[string]api.Scalar{}
	}
	for name, values := range filters {
		if targets.Filter[name] = api.Scalar(values[0]); len(values) > 1 {
			return api.Envelope{}, fmt.Errorf("--filter %s is given twice", name)
		}
	}
	if targets.IDs != nil || targets.Filter != nil || targets.Q != "" || targets.Except != nil {
		f.call.Targets = &targets
	}
	return api.Envelope{IdempotencyKey: f.key, Typed: typed, Uploads: f.uploads}, nil
}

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

func keys(texts []string) (list []api.Key) {
	for _, text := range texts {
		list = append(list, api.Key(text))
	}
	return list
}

func (f *callFlags) uploads(yield func(api.Upload, error) bool) {
	for _, pair := range f.files {
		field, path, _ := strings.Cut(pair, "=")
		file, err := os.Open(path)
		if err != nil {
			yield(api.Upload{}, err)
			return
		}
		more := yield(api.Upload{Field: field, Name: filepath.Base(path), Content: file}, nil)
		if _ = file.Close(); !more {
			return
		}
	}
}
