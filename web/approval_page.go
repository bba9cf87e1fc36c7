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
		Title: p.approvalTitle(a), Status: p.approvalStatus(a), Facts: p.facts(selection),
		Crumbs: []ui.Link{{Label: p.lang.Say("Approvals"), URL: p.root + "/approvals"}},
	}
	if err := p.addStop(&page); err != nil {
		return page, err
	}
	switch {
	case a.RunID != nil:
		p.describeCalled(&page)
	case a.State == models.Denied:
		page.Headline = p.lang.Say("Denied by %s. Nothing was run.", a.ApproverName)
		page.Notices = []ui.Notice{{Tone: "bad", Text: a.Reason}}
	case a.State == models.Withdrawn:
		err = p.describeWithdrawn(&page)
	case !a.IsOpen():
		page.Headline = p.lang.Say("The request expired. Nothing was run.")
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
		page.Controls = []ui.Link{{Label: p.lang.Say("Withdraw"), Icon: "x", URL: address}}
	default:
		page.Links = []ui.Link{{Label: p.lang.Say("Cancel the run…"), Icon: "x", Danger: true, URL: address}}
	}
	return err
}

func (p approvalPage) describeWithdrawn(page *ui.Approval) error {
	by, err := p.approval.WithdrawnBy()
	page.Headline = p.lang.Say("The request was withdrawn. Nothing was run.")
	if by != "" {
		page.Headline = p.lang.Say("The request was withdrawn by %s. Nothing was run.", p.person(by))
	}
	return err
}

func (p approvalPage) describeUndecided(page *ui.Approval) error {
	a := p.approval
	page.PollURL, page.Headline = p.approvalURL(a.ID)+"/progress", p.lang.Say("Waiting for someone to approve it. Nothing has been run.")
	if review := a.Review; review != nil && !a.AwaitsTokenApprover() {
		page.Headline = p.lang.Say("%s has approved it for its token. It now waits for an approver of the action. Nothing has been run.", review.ApprovedByName)
	}
	switch refusal := a.CheckApprover(); {
	case refusal == nil && a.AwaitsTokenApprover():
		page.Headline, page.Decision = p.lang.Say("The token “%s” of %s is asking for your approval.", a.Review.TokenName, a.InitiatorName), p.decision()
		if a.Review.ActionNeedsApproval && a.IsMine() {
			page.Notices = []ui.Notice{{Tone: "info", Text: p.lang.Say("This action also needs a second person, who is asked once you have approved.")}}
		}
	case refusal == nil:
		page.Headline, page.Decision = p.lang.Say("%s is asking for your approval.", a.InitiatorName), p.decision()
	case errors.Is(refusal, service.ErrRequestersCredential):
		page.Notices = []ui.Notice{{Tone: "warn", Text: p.lang.Text(p.Describe(refusal)), Link: ui.Link{Label: p.lang.Say("Your account"), URL: p.accountURL()}}}
	case errors.Is(refusal, service.ErrUnseenInput):
		page.Notices = []ui.Notice{{Tone: "info", Text: p.lang.Text(p.Describe(refusal))}}
	case fault.Merge(refusal) == nil:
		return refusal
	}
	return nil
}

func (p approvalPage) describeApproved(page *ui.Approval) {
	a := p.approval
	page.Headline = p.lang.Say("Approved by %s. It starts when %s runs it.", a.ApproverName, a.InitiatorName)
	if why := a.CheckCallable(); why != nil {
		page.Notices = []ui.Notice{{Tone: "warn", Text: p.lang.Text(p.Describe(why))}}
	} else if a.IsMine() {
		page.Headline = p.lang.Say("Approved by %s. It starts when you run it.", a.ApproverName)
		page.Controls = append(page.Controls, ui.Link{Label: p.lang.Say("Run now"), Icon: "play", URL: p.approvalURL(a.ID) + "/call", Current: true})
	}
}

func (p approvalPage) describeCalled(page *ui.Approval) {
	a, run := p.approval, p.approval.Run
	page.Headline = p.lang.Say("Approved by %s.", a.ApproverName)
	if a.RuleID != nil {
		page.Headline = p.lang.Say("Approved by a rule of %s's.", a.ApproverName)
	}
	if run == nil {
		return
	}
	text := p.lang.Say("Its run has been queued.")
	if !run.Active() {
		text = p.lang.Say("Its run has ended. %s", appliedText(run))
	} else if run.StartedAt != nil {
		text = p.lang.Say("Its run has started.")
	}
	page.Notices = []ui.Notice{{Tone: p.statusOf(run).Tone, Text: text, Link: ui.Link{Label: p.lang.Say("See the run"), URL: p.runURL(run.ID)}}}
	if run.Active() && !run.IsScheduled() {
		page.PollURL = p.approvalURL(a.ID) + "/progress"
	}
}

// decision is the approver's two forms.
func (p approvalPage) decision() *ui.Decision {
	a := p.approval
	address := p.approvalURL(a.ID)
	d := &ui.Decision{
		ApproveURL: address + "/approve", DenyURL: address + "/deny", Approve: ui.Link{Label: p.lang.Say("Approve")},
		Reason: ui.Field{Control: ui.TextArea, Name: "reason", Label: p.lang.Say("Reason"), Required: true, Help: p.lang.Say("%s will see it.", a.InitiatorName)},
		Periods: []ui.Option{
			{Value: "1", Label: p.lang.Say("For a day")}, {Value: "7", Label: p.lang.Say("For 7 days"), Selected: true}, {Value: "30", Label: p.lang.Say("For 30 days")},
		},
	}
	if a.CanRemember() {
		d.Remember = p.lang.Say("Once this has run, %s needs no approval for: %s. Their waiting requests that fit are then approved too.",
			a.InitiatorName, ruleCovers(a.ActionLabel, a.Total, a.Noun, a.Nouns, a.ByInput))
	}
	return d
}

func (p approvalPage) facts(selection message.Text) []ui.Fact {
	a := p.approval
	var facts factList
	facts.add(p.lang.Say("Asked by"), a.InitiatorName, "")
	facts.add(p.lang.Say("Asked"), p.when(a.CreatedAt, secondLayout), "")
	facts.add(p.lang.Say("From"), p.origin(a.Origin), "")
	if review := a.Review; review != nil {
		facts.add(p.lang.Say("Token"), review.TokenName, "")
		facts.add(p.lang.Say("Approved for the token by"), review.ApprovedByName, "")
	}
	if !p.portal.HasTenants() {
		facts.add(p.lang.Say("Tenant"), a.TenantName, "")
	}
	facts.add(p.lang.Say("Selection"), p.lang.Text(selection), "")
	switch {
	case a.ScheduledAt != nil:
		facts.add(p.lang.Say("Will run"), p.lang.Say("Not before %s", p.when(*a.ScheduledAt, secondLayout)), "")
	case a.ExecutionMode == models.Sync:
		facts.add(p.lang.Say("Will run"), p.lang.Say("At once"), "")
	default:
		facts.add(p.lang.Say("Will run"), p.lang.Say("In the background"), "")
	}
	facts.addTrial(p.place, &a.Request)
	facts.add(p.lang.Say("Tags"), strings.Join(a.Tags, ", "), "")
	facts.addSchedule(p.request, &a.Request)
	facts.addLineage(p.place, &a.Request)
	if a.DecidedAt != nil {
		facts.add(p.lang.Say("Decided"), p.when(*a.DecidedAt, secondLayout), "")
	}
	if a.State == models.Withdrawn {
		facts.add(p.lang.Say("Withdrawn"), p.when(*a.ClosedAt, secondLayout), "")
	}
	if a.IsOpen() {
		facts.add(p.lang.Say("Expires"), p.when(a.ExpiresAt, secondLayout), "")
	}
	return facts
}

// preview never fails: a request can be decided without it.
func (p approvalPage) preview() *ui.Comparison {
	missing := func(err error) *ui.Comparison {
		return &ui.Comparison{Notes: []string{p.lang.Say("There is no preview. %s", p.Describe(err))}}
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
	table := &ui.Table{Headers: []ui.Header{{Label: p.capital(a.Noun)}}, Pager: p.targetPager(from, from+int64(len(keys)))}
	reachable := map[string][]ui.Cell{}
	if view := a.View(); view != nil {
		byKey, err := p.caller.Records(view).Load(keys)
		if err != nil {
			return nil, err
		}
		var rows []ui.Row
		if table.Headers, rows, err = recordRows(p.lang, p.caller, view, list{}, indexColumns(view), slices.Collect(maps.Values(byKey))); err != nil {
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
			row[0].Text = p.lang.Say("%s (not available to you now)", keyTitle(p.lang, a.Noun, key))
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
	pager := ui.Pager{Summary: p.lang.Say("%s to %s of %s", message.Number(from+1), message.Number(to), message.Count(a.Total, a.Noun, a.Nouns))}
	if from > 0 {
		pager.Previous = pageAt(max(0, from-pageSize))
	}
	if to < a.Total {
		pager.Next = pageAt(to)
	}
	return pager
}
