package web

import (
	"errors"
	"maps"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"github.com/rundesk/rundesk/internal/frontend/ui"
	"github.com/rundesk/rundesk/internal/service"
	"github.com/rundesk/rundesk/internal/text/fault"
	"github.com/rundesk/rundesk/internal/text/message"
	"github.com/rundesk/rundesk/internal/text/words"
	"github.com/rundesk/rundesk/models"
)

// approvalPage builds the page of a request for approval.
type approvalPage struct {
	*request
	approval *service.Approval
}

// build returns the part of the page that polls.
func (p approvalPage) build() (ui.Approval, error) {
	a := p.approval
	selection, err := a.Selection()
	if err != nil {
		return ui.Approval{}, err
	}
	page := ui.Approval{
		Title: approvalTitle(a), Status: approvalStatus(a), Facts: p.facts(selection),
		Crumbs: []ui.Link{{Label: "Approvals", URL: p.root + "/approvals"}},
	}
	if err := p.addStop(&page); err != nil {
		return page, err
	}
	switch {
	case a.RunID != nil:
		p.describeCalled(&page)
	case a.State == models.Denied:
		page.Headline = "Denied by " + a.ApproverName + ". Nothing was run."
		page.Notices = []ui.Notice{{Tone: "bad", Text: a.Reason}}
	case a.State == models.Withdrawn:
		err = p.describeWithdrawn(&page)
	case !a.IsOpen():
		page.Headline = "The request expired. Nothing was run."
	case a.State == models.Approved:
		p.describeApproved(&page)
	default:
		err = p.describeUndecided(&page)
	}
	return page, err
}

// addStop offers to withdraw the request, or to cancel its run.
func (p approvalPage) addStop(page *ui.Approval) error {
	a := p.approval
	can, err := a.CanCancel()
	switch address := p.approvalURL(a.ID) + "/cancel"; {
	case !can:
	case a.RunID == nil:
		page.Controls = []ui.Link{{Label: "Withdraw", Icon: "x", URL: address}}
	default:
		page.Links = []ui.Link{{Label: "Cancel the run…", Icon: "x", Danger: true, URL: address}}
	}
	return err
}

func (p approvalPage) describeWithdrawn(page *ui.Approval) error {
	by, err := p.approval.WithdrawnBy()
	page.Headline = "The request was withdrawn. Nothing was run."
	if by != "" {
		page.Headline = message.New("The request was withdrawn by %s. Nothing was run.", by).String()
	}
	return err
}

func (p approvalPage) describeUndecided(page *ui.Approval) error {
	a := p.approval
	page.PollURL, page.Headline = p.approvalURL(a.ID)+"/progress", "Waiting for someone to approve it. Nothing has been run."
	switch refusal := a.CheckApprover(); {
	case refusal == nil:
		page.Headline, page.Decision = a.InitiatorName+" is asking for your approval.", p.decision()
	case errors.Is(refusal, service.ErrRequestersCredential):
		page.Notices = []ui.Notice{{Tone: "warn", Text: refusal.Error(), Link: ui.Link{Label: "Your account", URL: p.accountURL()}}}
	case errors.Is(refusal, service.ErrUnseenInput):
		page.Notices = []ui.Notice{{Tone: "info", Text: refusal.Error()}}
	case fault.Merge(refusal) == nil:
		return refusal
	}
	return nil
}

func (p approvalPage) describeApproved(page *ui.Approval) {
	a := p.approval
	page.Headline = "Approved by " + a.ApproverName + ". It starts when " + a.InitiatorName + " runs it."
	if why := a.CheckCallable(); why != nil {
		page.Notices = []ui.Notice{{Tone: "warn", Text: why.Error()}}
	} else if a.IsMine() {
		page.Headline = "Approved by " + a.ApproverName + ". It starts when you run it."
		page.Controls = append(page.Controls, ui.Link{Label: "Run now", Icon: "play", URL: p.approvalURL(a.ID) + "/call", Current: true})
	}
}

func (p approvalPage) describeCalled(page *ui.Approval) {
	a, run := p.approval, p.approval.Run
	page.Headline = "Approved by " + a.ApproverName + "."
	if a.RuleID != nil {
		page.Headline = "Approved by a rule of " + a.ApproverName + "'s."
	}
	if run == nil {
		return
	}
	text := "Its run has been queued."
	if !run.Active() {
		text = "Its run has ended. " + appliedText(run)
	} else if run.StartedAt != nil {
		text = "Its run has started."
	}
	page.Notices = []ui.Notice{{Tone: statusOf(run).Tone, Text: text, Link: ui.Link{Label: "See the run", URL: p.runURL(run.ID)}}}
	if run.Active() && !run.IsScheduled() {
		page.PollURL = p.approvalURL(a.ID) + "/progress"
	}
}

// decision is the approver's two forms.
func (p approvalPage) decision() *ui.Decision {
	a := p.approval
	address := p.approvalURL(a.ID)
	d := &ui.Decision{
		ApproveURL: address + "/approve", DenyURL: address + "/deny", Approve: ui.Link{Label: "Approve"},
		Reason: ui.Field{Control: ui.TextArea, Name: "reason", Label: "Reason", Required: true, Help: a.InitiatorName + " will see it."},
		Periods: []ui.Option{
			{Value: "1", Label: "For a day"}, {Value: "7", Label: "For 7 days", Selected: true}, {Value: "30", Label: "For 30 days"},
		},
	}
	if a.CanRemember() {
		d.Remember = "Once this has run, " + a.InitiatorName + " needs no approval for: " +
			ruleCovers(a.ActionLabel, a.Total, a.Noun, a.Nouns, a.ByInput) + ". Their waiting requests that fit are then approved too."
	}
	return d
}

func (p approvalPage) facts(selection message.Text) []ui.Fact {
	a := p.approval
	var facts factList
	facts.add("Asked by", a.InitiatorName, "")
	facts.add("Asked", p.when(a.CreatedAt, secondLayout), "")
	facts.add("From", origins[a.Origin], "")
	if !p.portal.HasTenants() {
		facts.add("Tenant", a.TenantName, "")
	}
	facts.add("Selection", selection.String(), "")
	switch {
	case a.ScheduledAt != nil:
		facts.add("Runs", "Not before "+p.when(*a.ScheduledAt, secondLayout), "")
	case a.ExecutionMode == models.Sync:
		facts.add("Runs", "At once", "")
	default:
		facts.add("Runs", "In the background", "")
	}
	facts.addTrial(&a.Request)
	facts.add("Tags", strings.Join(a.Tags, ", "), "")
	facts.addLineage(p.place, &a.Request)
	if a.DecidedAt != nil {
		facts.add("Decided", p.when(*a.DecidedAt, secondLayout), "")
	}
	if a.State == models.Withdrawn {
		facts.add("Withdrawn", p.when(*a.ClosedAt, secondLayout), "")
	}
	if a.IsOpen() {
		facts.add("Expires", p.when(a.ExpiresAt, secondLayout), "")
	}
	return facts
}

// preview never fails: a request can be decided without it.
func (p approvalPage) preview() *ui.Comparison {
	missing := func(err error) *ui.Comparison {
		return &ui.Comparison{Notes: []string{"There is no preview. " + p.Describe(err).String()}}
	}
	made, err := p.approval.Preview()
	if err != nil {
		return missing(err)
	}
	shown, err := previewTable(p.request, made)
	if err != nil {
		return missing(err)
	}
	return shown
}

// targets lists a page of the frozen targets as they are now, through the reader's own scope.
func (p approvalPage) targets() (*ui.Table, error) {
	a := p.approval
	if !a.HasTargets() {
		return nil, nil
	}
	from, err := strconv.ParseInt("0"+p.query.Get("from"), 10, 64)
	if err != nil || from >= a.Total {
		return nil, fault.New(fault.BadRequest, "This link to a page of the request's %s is not valid.", message.Label(a.Nouns))
	}
	keys, err := a.TargetKeys(from, pageSize)
	if err != nil {
		return nil, err
	}
	table := &ui.Table{Headers: []ui.Header{{Label: words.Capitalize(a.Noun)}}, Pager: p.targetPager(from, from+int64(len(keys)))}
	reachable := map[string][]ui.Cell{}
	if view := a.View(); view != nil {
		byKey, err := p.caller.Records(view).Load(keys)
		if err != nil {
			return nil, err
		}
		var rows []ui.Row
		if table.Headers, rows, err = recordRows(p.caller, view, list{}, indexColumns(view), slices.Collect(maps.Values(byKey))); err != nil {
			return nil, err
		}
		for _, row := range rows {
			reachable[row.Key] = row.Cells
		}
	}
	for _, key := range keys {
		row, ok := reachable[key]
		if !ok {
			row = make([]ui.Cell, len(table.Headers))
			row[0].Text = keyTitle(a.Noun, key) + " (not available to you now)"
		}
		table.Rows = append(table.Rows, row)
	}
	return table, nil
}

// targetPager pages the targets, of which those at the positions from up to to are shown.
func (p approvalPage) targetPager(from, to int64) ui.Pager {
	a := p.approval
	pageAt := func(position int64) string {
		return withQuery(p.approvalURL(a.ID), url.Values{"from": {strconv.FormatInt(position, 10)}})
	}
	pager := ui.Pager{Summary: words.Number(from+1) + " to " + words.Number(to) + " of " + words.Count(a.Total, a.Noun, a.Nouns)}
	if from > 0 {
		pager.Previous = pageAt(max(0, from-pageSize))
	}
	if to < a.Total {
		pager.Next = pageAt(to)
	}
	return pager
}
