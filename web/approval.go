package web

import (
	"context"
	"encoding/json"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/rundesk/rundesk/internal/declared/access"
	"github.com/rundesk/rundesk/internal/declared/catalog"
	"github.com/rundesk/rundesk/internal/frontend/ui"
	"github.com/rundesk/rundesk/internal/input/forms"
	"github.com/rundesk/rundesk/internal/store/runstore"
	"github.com/rundesk/rundesk/internal/text/fault"
	"github.com/rundesk/rundesk/internal/text/storable"
	"github.com/rundesk/rundesk/internal/text/words"
	"github.com/rundesk/rundesk/internal/work/dispatch"
	"github.com/rundesk/rundesk/models"
	"github.com/rundesk/rundesk/views"
)

func (c *request) decider() dispatch.Decider { return dispatch.Decider{Actor: c.actor, Origin: "form"} }

func onApproval(handle func(*request, *models.Approval) error) handler {
	return func(c *request) error {
		a, err := runstore.FindApproval(c.visibleApprovals(c.db).Omit("input", "secrets"), c.param("approval"))
		if err != nil {
			return err
		}
		return handle(c, a)
	}
}

func showApproval(c *request, a *models.Approval) error {
	return c.renderApproval(a, http.StatusOK, "", "")
}

// renderApproval shows the page, with a reason for denial as it was typed and what is wrong with it.
func (c *request) renderApproval(a *models.Approval, status int, reason, problem string) error {
	page, err := c.approvalPage(a)
	if err != nil {
		return err
	}
	if page.Inputs, err = c.inputs(a.ShownInput, c.approvalURL(a.ID)); err != nil {
		return err
	}
	if page.Targets, err = c.approvalTargets(a); err != nil {
		return err
	}
	if page.Decision != nil && c.Dispatcher.HasPreview(a) {
		page.Preview = c.approvalPreview(a)
	}
	frame, err := c.frame(page.Title, approvalsSection)
	if err != nil {
		return err
	}
	if d := page.Decision; d != nil {
		d.Reason.Value, d.Reason.Problem = storable.Clean(reason, maxSmallForm), sentence(d.Reason.Label, problem)
	} else if page.PollURL != "" {
		// Not for an approver: reloading would wipe what they are typing.
		frame.Refresh = refreshSeconds
	}
	return c.render(status, views.ApprovalPage(frame, page))
}

func pollApproval(c *request, a *models.Approval) error {
	page, err := c.approvalPage(a)
	if err != nil {
		return err
	}
	return c.renderFragment(views.ApprovalFragment(page))
}

func (c *request) approvalPage(a *models.Approval) (ui.Approval, error) {
	address := c.approvalURL(a.ID)
	page := ui.Approval{
		Title: approvalTitle(a), Status: approvalStatus(a), Facts: c.approvalFacts(a),
		Crumbs: []ui.Link{{Label: "Approvals", URL: c.root + "/approvals"}},
	}
	open := a.ClosedAt == nil && !a.Overdue()
	if open && access.MayControl(c.actor, a) {
		page.Controls = []ui.Link{{Label: "Withdraw", Icon: "x", URL: address + "/cancel"}}
	}
	switch {
	case a.RunID != nil:
		return page, c.describeCalled(&page, a)
	case a.State == models.Denied:
		page.Headline = "Denied by " + a.ApproverName + ". Nothing was run."
		page.Notices = []ui.Notice{{Tone: "bad", Text: a.Reason}}
	case a.State == models.Withdrawn:
		page.Headline = "The request was withdrawn. Nothing was run."
	case !open:
		page.Headline = "The request expired. Nothing was run."
	case a.State == models.Approved:
		page.Headline = "Approved by " + a.ApproverName + ". It starts when " + a.InitiatorName + " runs it."
		if why := c.Dispatcher.Uncallable(a); why != nil {
			page.Notices = []ui.Notice{{Tone: "warn", Text: why.Error()}}
		} else if a.InitiatorID == c.actor.ID {
			page.Headline = "Approved by " + a.ApproverName + ". It starts when you run it."
			page.Controls = append(page.Controls, ui.Link{Label: "Run now", Icon: "play", URL: address + "/call", Current: true})
		}
	default:
		page.PollURL, page.Headline = address+"/progress", "Waiting for someone to approve it. Nothing has been run."
		_, err := c.Dispatcher.CheckApprover(c.db, c.actor.ID, a)
		if err == nil {
			page.Headline, page.Decision = a.InitiatorName+" is asking for your approval.", c.decision(a)
		} else if fault.Merge(err) == nil {
			return page, err
		}
	}
	return page, nil
}

func (c *request) describeCalled(page *ui.Approval, a *models.Approval) error {
	page.Headline = "Approved by " + a.ApproverName + "."
	if a.RuleID != nil {
		page.Headline = "Approved by a rule of " + a.ApproverName + "'s."
	}
	run, err := runstore.Find(c.visibleRuns(), *a.RunID)
	if fault.Is(err, fault.NotFound) {
		return nil
	}
	if err != nil {
		return err
	}
	text := "Its run has been queued."
	if !run.Active() {
		text = "Its run has ended. " + appliedText(run)
	} else if run.StartedAt != nil {
		text = "Its run has started."
	}
	page.Notices = []ui.Notice{{Tone: statusOf(run).Tone, Text: text, Link: ui.Link{Label: "See the run", URL: c.runURL(run.ID)}}}
	if run.Active() && run.CancelBy == nil && access.MayControl(c.actor, run) {
		page.Controls = []ui.Link{{Label: "Cancel the run", Icon: "x", Danger: true, URL: c.approvalURL(a.ID) + "/cancel"}}
	}
	return nil
}

func (c *request) decision(a *models.Approval) *ui.Decision {
	address := c.approvalURL(a.ID)
	d := &ui.Decision{
		ApproveURL: address + "/approve", DenyURL: address + "/deny", Approve: ui.Link{Label: "Approve"},
		Reason: ui.Field{Control: ui.TextArea, Name: "reason", Label: "Reason", Required: true, Help: a.InitiatorName + " will see it."},
		Periods: []ui.Option{
			{Value: "1", Label: "For a day"}, {Value: "7", Label: "For 7 days", Selected: true}, {Value: "30", Label: "For 30 days"},
		},
	}
	if dispatch.CanRemember(a) {
		d.Remember = "Once this has run, " + a.InitiatorName + " needs no approval for: " +
			ruleCovers(a.ActionLabel, a.Total, a.Noun, a.Nouns, a.ByInput) + ". Their waiting requests that fit are then approved too."
	}
	return d
}

var origins = map[string]string{"form": "A form", "json": "JSON", "cli": "The command line", "go": "The application's code", "rule": "A rule"}

func (c *request) approvalFacts(a *models.Approval) []ui.Fact {
	var facts factList
	facts.add("Asked by", a.InitiatorName, "")
	facts.add("Asked", c.when(a.CreatedAt, secondLayout), "")
	facts.add("From", origins[a.Origin], "")
	if !c.portal.Tenanted() {
		facts.add("Tenant", a.TenantName, "")
	}
	facts.add("Selection", a.Description, "")
	switch {
	case a.ScheduledAt != nil:
		facts.add("Runs", "Not before "+c.when(*a.ScheduledAt, secondLayout), "")
	case a.ExecutionMode == models.Sync:
		facts.add("Runs", "At once", "")
	default:
		facts.add("Runs", "In the background", "")
	}
	facts.add("Tags", strings.Join(a.Tags, ", "), "")
	c.addLineage(&facts, &a.Request)
	if a.DecidedAt != nil {
		facts.add("Decided", c.when(*a.DecidedAt, secondLayout), "")
	}
	if a.ClosedAt == nil {
		facts.add("Expires", c.when(a.ExpiresAt, secondLayout), "")
	}
	return facts
}

// approvalTargets lists a page of the frozen targets as they are now, through the reader's own scope.
func (c *request) approvalTargets(a *models.Approval) (*ui.Table, error) {
	if a.SelectionID == nil || a.Kind == models.PerRow {
		return nil, nil
	}
	from, err := strconv.ParseInt("0"+c.query.Get("from"), 10, 64)
	if err != nil || from >= a.Total {
		return nil, fault.New(fault.BadRequest, "This link to a page of the request's %s is not valid.", a.Nouns)
	}
	keys, err := (&runstore.Targets{SelectionID: *a.SelectionID}).From(c.db, from, pageSize)
	if err != nil {
		return nil, err
	}
	page := func(from int64) string {
		return withQuery(c.approvalURL(a.ID), url.Values{"from": {strconv.FormatInt(from, 10)}})
	}
	to := from + int64(len(keys))
	table := &ui.Table{
		Headers: []ui.Header{{Label: words.Capitalize(a.Noun)}},
		Pager:   ui.Pager{Summary: words.Number(from+1) + " to " + words.Number(to) + " of " + words.Count(a.Total, a.Noun, a.Nouns)},
	}
	if from > 0 {
		table.Pager.Previous = page(max(0, from-pageSize))
	}
	if to < a.Total {
		table.Pager.Next = page(to)
	}
	shown := map[string][]ui.Cell{}
	if view, refusal := c.portal.View(c.actor, a.Resource); refusal == nil {
		valid, _ := view.Resource.Table.ParseKeys(keys)
		byKey, err := view.Records(c.db).Load(valid)
		if err != nil {
			return nil, err
		}
		var rows []ui.Row
		if table.Headers, rows, err = c.rows(view, nil, slices.Collect(maps.Values(byKey))); err != nil {
			return nil, err
		}
		for _, row := range rows {
			shown[row.Key] = row.Cells
		}
	}
	for _, key := range keys {
		row, ok := shown[key]
		if !ok {
			row = make([]ui.Cell, len(table.Headers))
			row[0].Text = storable.Clean(catalog.KeyTitle(a.Noun, key), 120) + " (not available to you now)"
		}
		table.Rows = append(table.Rows, row)
	}
	return table, nil
}

func downloadApprovalFile(c *request, a *models.Approval) error {
	var shown []forms.Shown
	if err := json.Unmarshal(a.ShownInput, &shown); err != nil {
		return err
	}
	id, storage := c.param("file"), c.Dispatcher.Storage
	if !slices.Contains(dispatch.FileIDs(shown), id) {
		return errNoFile
	}
	file, err := storage.Staged(c.ctx, id, a.InitiatorID, access.SubjectOf(a).TenantID)
	if err != nil && a.RetryOf != nil {
		file, err = storage.OfRun(c.ctx, *a.RetryOf, id)
	}
	return c.sendFile(file, err)
}

func approve(c *request, a *models.Approval) error {
	form, err := c.readForm(maxSmallForm)
	if err != nil {
		return err
	}
	var remember time.Duration
	if form.Has("remember") {
		days, err := strconv.ParseUint(form.Get("days"), 10, 8)
		if err != nil || days == 0 {
			return fault.New(fault.BadRequest, "Choose for how many days to remember the approval.")
		}
		remember = time.Duration(days) * 24 * time.Hour
	}
	if _, err := c.Dispatcher.Approve(c.ctx, c.decider(), a.ID, remember); err != nil {
		return err
	}
	return c.redirect(c.approvalURL(a.ID))
}

func deny(c *request, a *models.Approval) error {
	form, err := c.readForm(maxSmallForm)
	if err != nil {
		return err
	}
	reason := strings.ReplaceAll(form.Get("reason"), "\r\n", "\n")
	_, err = c.Dispatcher.Deny(c.ctx, c.decider(), a.ID, reason)
	if invalid := fault.Merge(err); invalid != nil && !invalid.Fields["reason"].IsZero() {
		return c.renderApproval(a, http.StatusUnprocessableEntity, reason, invalid.Fields["reason"].String())
	}
	if err != nil {
		return err
	}
	return c.redirect(c.approvalURL(a.ID))
}

// stepping serves a step that leads to the approval's run, if it then has one.
func stepping(step func(context.Context, dispatch.Decider, string) (*models.Approval, error)) handler {
	return onApproval(func(c *request, a *models.Approval) error {
		a, err := step(c.ctx, c.decider(), a.ID)
		if err != nil {
			return err
		}
		if a.RunID != nil {
			return c.redirect(c.runURL(*a.RunID))
		}
		return c.redirect(c.approvalURL(a.ID))
	})
}
