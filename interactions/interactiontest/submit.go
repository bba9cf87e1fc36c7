package interactiontest

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"net/url"
	"strconv"

	"github.com/google/uuid"

	"github.com/rundesk/rundesk"
	"github.com/rundesk/rundesk/interactions"
	"github.com/rundesk/rundesk/internal/declared/access"
	"github.com/rundesk/rundesk/internal/declared/catalog"
	"github.com/rundesk/rundesk/internal/declared/matching"
	"github.com/rundesk/rundesk/internal/frontend/script"
	"github.com/rundesk/rundesk/internal/input/forms"
	"github.com/rundesk/rundesk/internal/postgres/database"
	"github.com/rundesk/rundesk/internal/store/runstore"
	"github.com/rundesk/rundesk/internal/work/dispatch"
	"github.com/rundesk/rundesk/models"
)

// Call is a form as someone would fill it in.
type Call struct {
	// Action is the resource's name and the action's: "orders.archive".
	Action string
	// As is the actor. An empty ID or Name is filled in.
	As interactions.Actor
	// Portal is a portal's name. The default is the first that the actor may enter.
	Portal string
	// Parent is that of a nested route, as in its path: "customers/7".
	Parent string

	// IDs are the ticked records. As on a form, those that are out of scope or
	// refused already are left out of the run.
	IDs []string
	// UndoIDs are the only records that an undo takes. Left nil, it takes all that were changed.
	UndoIDs []string
	// All selects every record that matches the search and the filters instead.
	All bool
	// Words is what is typed into the list's search box. Search is a script's q: one searched column must hold the whole of it.
	Words  string
	Search string
	// Filters has a value for each filter. AnyOf has several, for one that is declared Multiple.
	Filters map[string]string
	AnyOf   map[string][]string

	// Input is what is typed into the form, over its defaults.
	Input url.Values
	Files []File
	// Sheet settles what an import's file leaves open, as the option --sheet of the call command does.
	Sheet url.Values

	// TryFirst, if not 0, pauses the run after that many records. Submit returns it as it then stands.
	TryFirst int64

	// ApprovedBy approves the call, if it needs that. Without one, such a call gives [ErrNeedsApproval].
	ApprovedBy *interactions.Actor

	// Meanwhile is called once a background run is stored, before it is performed.
	Meanwhile func()
}

// File is an upload for the input named Field.
type File struct {
	Field   string
	Name    string
	Content []byte
}

// ErrNeedsApproval is returned for a call that is waiting for approval.
var ErrNeedsApproval = errors.New("the call needs approval")

// Refusal is the error for a call that made no run.
type Refusal = rundesk.Refusal

// refusalOf turns an error that staff would read into a *Refusal. To that of a missing table it adds what to do.
func (d *Desk) refusalOf(err error) error {
	const undefinedTable = "42P01"
	if database.SQLState(err) == undefinedTable {
		return fmt.Errorf("%w; make the table in Config.Migrate, or set Config.DatabaseURL to a database that has it", err)
	}
	return d.asRefusal(err)
}

// Submit sends a call through dispatch, performs its run to the end, and
// returns it. A run that failed is not an error. The error is a [*Refusal], or
// an unexpected one from inline work or an input's methods.
func (d *Desk) Submit(call Call) (*Run, error) {
	d.t.Helper()
	submission, err := d.fillIn(&call)
	if err != nil {
		return nil, d.refusalOf(err)
	}
	d.confirmCheck(submission)
	return d.perform(call, submission)
}

// perform submits a call, has it approved if it must be, and runs it to its end.
func (d *Desk) perform(call Call, submission *dispatch.Submission) (*Run, error) {
	d.t.Helper()
	ctx := d.t.Context()
	if call.TryFirst != 0 {
		submission.TryFirst = strconv.FormatInt(call.TryFirst, 10)
	}
	receipt, err := d.engine.Dispatcher.Submit(ctx, *submission)
	run := receipt.Run
	if receipt.Approval != nil {
		run, err = d.approve(ctx, call, receipt.Approval)
	}
	if err != nil {
		return nil, d.refusalOf(err)
	}
	if run.Active() && call.Meanwhile != nil {
		call.Meanwhile()
	}
	ended, err := d.drain(ctx, run.ID)
	if err != nil {
		d.t.Fatal(err)
	}
	return ended, nil
}

// Resume performs the rest of a run that TryFirst or PauseOnFailures has paused, until it ends or pauses again.
func (d *Desk) Resume(paused *Run) (*Run, error) {
	d.t.Helper()
	ctx, runs := d.t.Context(), d.engine.Dispatcher.Runs
	run, err := runstore.Get(d.own().WithContext(ctx), paused.ID)
	if err != nil {
		return nil, d.refusalOf(err)
	}
	resume := runs.Resume
	if runstore.AwaitsGoOn(run) {
		resume = runs.GoOn
	}
	if err := resume(ctx, run.ID, runstore.Actor{ID: run.InitiatorID, Name: run.InitiatorName, Origin: run.Origin}); err != nil {
		return nil, d.refusalOf(err)
	}
	return d.drain(ctx, run.ID)
}

// introduce fills in the actor of a call, and makes them known to the worker.
func (d *Desk) introduce(call *Call) {
	call.As.ID, call.As.Name = cmp.Or(call.As.ID, "test"), cmp.Or(call.As.Name, "The test's actor")
	d.SetActor(call.As)
}

// fillIn does what a person does before submitting: chooses targets, types inputs and uploads files.
func (d *Desk) fillIn(call *Call) (*dispatch.Submission, error) {
	d.introduce(call)
	ctx, dispatcher := d.t.Context(), d.engine.Dispatcher
	grant, err := d.grant(ctx, *call)
	if err != nil {
		return nil, err
	}
	submission := dispatch.Submission{Subject: grant.Subject(), Origin: "test", Token: uuid.NewString(), Sheet: call.Sheet}
	switch grant.Action.Placement {
	case catalog.OnRecord:
		submission.Record = &call.IDs[0]
	case catalog.InBulk:
		choice := dispatch.Choice{Ticked: call.IDs}
		if call.All {
			choice = dispatch.Choice{Match: &matching.Match{Words: call.Words, Phrase: call.Search, Filters: script.JoinFilters(call.Filters, call.AnyOf)}}
		}
		selection, err := dispatcher.Freeze(ctx, grant, choice)
		if err != nil {
			return nil, err
		}
		submission.Token = selection.ID
	case catalog.OnResource:
	}
	_, record, err := dispatcher.Targets(ctx, grant, submission.Token, submission.Record, nil)
	if err != nil {
		return nil, err
	}
	if submission.Input, err = dispatcher.Defaults(ctx, grant, record, nil); err != nil {
		return nil, err
	}
	for name := range call.Input {
		d.field(grant, name)
	}
	maps.Copy(submission.Input, call.Input)
	for _, file := range call.Files {
		id, err := dispatcher.Stage(ctx, grant, d.field(grant, file.Field), file.Name, "", bytes.NewReader(file.Content))
		if err != nil {
			return nil, err
		}
		submission.Input[file.Field] = append(submission.Input[file.Field], id)
	}
	return &submission, nil
}

// field stops a test that misnames an input: a form would ignore it, and the test might pass.
// One that the actor may not give is left for dispatch to refuse.
func (d *Desk) field(grant *access.Grant, name string) *forms.Field {
	field := grant.Action.Form.Whole().Field(name)
	if field == nil {
		d.t.Fatalf("the action %s has no input %q", grant.Action.Name, name)
	}
	return field
}

// grant finds the action of a call, and asks whether its actor may run it.
func (d *Desk) grant(ctx context.Context, call Call) (*access.Grant, error) {
	actor, err := d.actors.Actor(ctx, d.own(), call.As.ID, call.As.TenantID)
	if err != nil {
		return nil, err
	}
	reference := access.Reference{Name: call.Action, Portal: call.Portal, Parent: call.Parent, OneRecord: len(call.IDs) == 1 && !call.All}
	grant, err := d.engine.Dispatcher.Access.Resolve(d.own().WithContext(ctx), actor, reference)
	switch {
	// Not a Refusal, or a test of a denial would pass on a misspelt name.
	case !d.engine.Dispatcher.Access.Declares(reference):
		d.t.Fatalf("no portal has an action %q", call.Action)
	case errors.Is(err, access.ErrNoAction):
		// Staff are not told that the action exists. A test's author needs to be.
		reason := fmt.Sprintf("The Allow of each portal that has %s refuses Call.As. An admin has Actor.Admin set.", call.Action)
		return nil, &Refusal{Message: reason, Denied: true}
	case err == nil && grant.Action.Placement == catalog.OnRecord && !reference.OneRecord:
		d.t.Fatalf("the action %q takes exactly one of IDs", call.Action)
	}
	return grant, err
}

// approve has a second actor approve a request, and returns its run.
func (d *Desk) approve(ctx context.Context, call Call, approval *models.Approval) (*models.Run, error) {
	if call.ApprovedBy == nil {
		return nil, ErrNeedsApproval
	}
	approver, dispatcher := *call.ApprovedBy, d.engine.Dispatcher
	approver.ID, approver.Name = cmp.Or(approver.ID, "approver"), cmp.Or(approver.Name, "The test's approver")
	d.SetActor(approver)
	approval, err := dispatcher.Approve(ctx, dispatch.Decider{Actor: catalog.Actor(approver), Origin: "test"}, approval.ID, 0)
	if err == nil && approval.RunID == nil {
		approval, err = dispatcher.CallApproved(ctx, dispatch.Decider{Actor: catalog.Actor(call.As), Origin: "test"}, approval.ID)
	}
	if err != nil {
		return nil, err
	}
	return runstore.Find(d.own().WithContext(ctx), *approval.RunID)
}

// drain performs a run in this process until it has ended or paused.
func (d *Desk) drain(ctx context.Context, runID string) (*Run, error) {
	for {
		run, err := runstore.Get(d.own().WithContext(ctx), runID)
		switch {
		case err != nil:
			return nil, err
		case !run.Active(), run.State == models.Paused:
			return d.report(ctx, run)
		case run.State != models.Pending:
			return nil, fmt.Errorf("the run was left %s; see the log above", run.State)
		case !d.engine.Worker.Perform(ctx, runstore.Job{RunID: run.ID, LockVersion: run.LockVersion}):
			return nil, errors.New("the worker would not take the run; see the log above")
		}
	}
}
