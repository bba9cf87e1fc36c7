package web

import (
	"cmp"
	"net/http"
	"net/url"
	"strconv"

	"gorm.io/gorm"

	"github.com/rundesk/rundesk/internal/frontend/ui"
	"github.com/rundesk/rundesk/internal/input/forms"
	"github.com/rundesk/rundesk/internal/store/runstore"
	"github.com/rundesk/rundesk/internal/text/words"
	"github.com/rundesk/rundesk/models"
	"github.com/rundesk/rundesk/views"
)

const (
	approvalsSection = "approvals"
	shownRules       = 500
)

func (c *request) approvalURL(id string) string { return c.root + "/approvals/" + url.PathEscape(id) }

func (c *request) visibleApprovals(db *gorm.DB) *gorm.DB {
	return c.Dispatcher.Access.VisibleApprovals(db, c.actor)
}

func (c *request) toDecide(db *gorm.DB) *gorm.DB {
	return runstore.Waiting(c.Dispatcher.Access.Decidable(db, c.actor))
}

func (c *request) readyToRun(db *gorm.DB) *gorm.DB {
	return runstore.ReadyFor(c.visibleApprovals(db), c.actor.ID)
}

// approvalView is a tab of the approvals page.
type approvalView struct {
	forms.Choice
	scope func(*gorm.DB) *gorm.DB
	empty ui.Empty
}

// approvalViews starts with the reader's inbox, if they are an approver of anything.
func (c *request) approvalViews() []approvalView {
	all := []approvalView{
		{forms.Choice{Value: "inbox", Label: "To decide"}, c.toDecide,
			ui.Empty{Icon: "check", Title: "Nothing to decide", Text: "Requests that need your approval are listed here."}},
		{forms.Choice{Value: "mine", Label: "My requests"},
			func(db *gorm.DB) *gorm.DB { return c.visibleApprovals(db).Where("initiator_id = ?", c.actor.ID) },
			ui.Empty{Icon: "shield", Title: "You have made no requests", Text: "Submitting an action that needs approval makes one."}},
		{forms.Choice{Value: "ready", Label: "Ready to run"}, c.readyToRun,
			ui.Empty{Icon: "play", Title: "Nothing is waiting for you", Text: "A request of yours is here once it is approved, until it starts."}},
		{forms.Choice{Value: "all", Label: "All"}, c.visibleApprovals,
			ui.Empty{Icon: "shield", Title: "No requests yet", Text: "Submitting an action that needs approval makes one."}},
	}
	if !c.Dispatcher.Access.IsApprover(c.actor) {
		return all[1:]
	}
	return all
}

func (c *request) approvalTabs(current string) []ui.Link {
	var tabs []ui.Link
	for _, view := range c.approvalViews() {
		tabs = append(tabs, ui.Link{Label: view.Label, URL: c.root + "/approvals?view=" + view.Value, Current: view.Value == current})
	}
	return append(tabs, ui.Link{Label: "Rules", URL: c.root + "/approvals/rules", Current: current == "rules"})
}

func approvalTitle(a *models.Approval) string {
	return words.Title(a.ActionLabel, a.Total, a.Noun, a.Nouns)
}

func approvalStatus(a *models.Approval) ui.Cell {
	switch {
	// The sweep may not have come yet.
	case a.State == models.Lapsed, a.Overdue():
		return ui.Cell{Text: "Expired", Tone: "neutral"}
	case a.State == models.Undecided:
		return ui.Cell{Text: "Waiting for approval", Tone: "warn"}
	case a.ReadyToCall():
		return ui.Cell{Text: "Ready to run", Tone: "info"}
	case a.State == models.Approved:
		return ui.Cell{Text: "Approved", Tone: "good"}
	case a.State == models.Denied:
		return ui.Cell{Text: "Denied", Tone: "bad"}
	}
	return ui.Cell{Text: "Withdrawn", Tone: "neutral"}
}

func showApprovals(c *request) error {
	l, err := readList(c.root+"/approvals", c.query, []string{"view"}, nil, "-created_at")
	if err != nil {
		return err
	}
	available := c.approvalViews()
	var view approvalView
	for _, candidate := range available {
		if candidate.Value == cmp.Or(l.match.Get("view"), available[0].Value) {
			view = candidate
		}
	}
	if view.scope == nil {
		return errNoPage
	}
	found, err := runstore.ApprovalTable.All(c.db).Scope(view.scope).Page(l.request)
	if err != nil {
		return err
	}
	runs, err := runstore.RunsOf(c.db, found.Records)
	if err != nil {
		return err
	}
	page := ui.ListPage{Tabs: c.approvalTabs(view.Value), Table: ui.Table{
		Headers: c.withTenantHeader("Request", "Status", "Run", "Asked by", "Asked", "Decided by"), Empty: view.empty,
		Pager: l.pager(found, words.Count(len(found.Records), "request", "requests")+" on this page"),
	}}
	for _, record := range found.Records {
		a := record.(*models.Approval)
		var ran ui.Cell
		if run := runs[a.ID]; run != nil {
			ran = statusOf(run)
		}
		page.Table.Rows = append(page.Table.Rows, c.withTenantCell(a.TenantName,
			ui.Cell{Text: approvalTitle(a), URL: c.approvalURL(a.ID)}, approvalStatus(a), ran, ui.Cell{Text: a.InitiatorName},
			ui.Cell{Text: c.when(a.CreatedAt, minuteLayout)}, ui.Cell{Text: a.ApproverName}))
	}
	if page.Frame, err = c.frame("Approvals", approvalsSection); err != nil {
		return err
	}
	return c.render(http.StatusOK, views.TablePage(page))
}

func (c *request) showsTenants() bool { return !c.portal.Tenanted() && c.catalog.HasTenants() }

func (c *request) withTenantHeader(labels ...string) []ui.Header {
	if c.showsTenants() {
		labels = append(labels, "Tenant")
	}
	headers := make([]ui.Header, len(labels))
	for i, label := range labels {
		headers[i].Label = label
	}
	return headers
}

func (c *request) withTenantCell(tenant string, cells ...ui.Cell) []ui.Cell {
	if c.showsTenants() {
		return append(cells, ui.Cell{Text: tenant})
	}
	return cells
}

// ruleCovers says what a rule lets through.
func ruleCovers(label string, maxTargets int64, noun, nouns string, sameInput bool) string {
	targets := ""
	if maxTargets > 0 {
		targets = "up to " + words.Count(maxTargets, noun, nouns)
	}
	if sameInput {
		return words.Phrase(label, targets) + ", with the same inputs"
	}
	return words.Phrase(label, targets)
}

func showRules(c *request) error {
	var rules []runstore.Rule
	err := c.visibleApprovals(c.db).Session(&gorm.Session{QueryFields: true}).
		Where(runstore.IsLive).Order("created_at DESC").Limit(shownRules).Find(&rules).Error
	if err != nil {
		return err
	}
	page := ui.Rules{
		Tabs:    c.approvalTabs("rules"),
		Headers: append(c.withTenantHeader("Needs no approval", "For", "Status", "Until", "Made by"), ui.Header{Label: "Change"}),
		Empty:   ui.Empty{Icon: "shield", Title: "No rules", Text: "An approver makes one with “Approve and remember”."},
		Note:    words.Count(len(rules), "rule", "rules"),
	}
	if len(rules) == shownRules {
		page.Note = "The newest " + strconv.Itoa(shownRules) + " rules"
	}
	for _, rule := range rules {
		status := ui.Cell{Text: "Once its call has run", Tone: "neutral"}
		if rule.InForce {
			status = ui.Cell{Text: "In force", Tone: "good"}
		}
		covers := ruleCovers(rule.ActionLabel, rule.MaxTargets, rule.Noun, rule.Nouns, rule.SameInput)
		page.Rules = append(page.Rules, ui.Rule{
			RevokeURL: c.root + "/approvals/rules/" + rule.ID + "/revoke",
			Cells: c.withTenantCell(rule.TenantName, ui.Cell{Text: covers, URL: c.approvalURL(rule.ApprovalID)},
				ui.Cell{Text: rule.InitiatorName}, status, ui.Cell{Text: c.when(rule.ExpiresAt, minuteLayout)},
				ui.Cell{Text: rule.ApproverName}),
		})
	}
	if page.Frame, err = c.frame("Approvals", approvalsSection); err != nil {
		return err
	}
	return c.render(http.StatusOK, views.RulesPage(page))
}

// revokeRule is open to all who can see the rule: revoking only ever takes leave away.
func revokeRule(c *request) error {
	rule, err := runstore.FindRule(c.visibleApprovals(c.db), c.param("rule"))
	if err == nil {
		err = c.Dispatcher.Runs.RevokeRule(c.ctx, rule, c.decider().By())
	}
	if err != nil {
		return err
	}
	c.flash("good", "The rule is revoked. "+rule.InitiatorName+" needs approval again.")
	return c.redirect(c.root + "/approvals/rules")
}
