package web

import (
	"cmp"
	"net/http"
	"slices"

	"github.com/rundesk/rundesk/internal/frontend/ui"
	"github.com/rundesk/rundesk/internal/service"
	"github.com/rundesk/rundesk/internal/text/words"
	"github.com/rundesk/rundesk/models"
	"github.com/rundesk/rundesk/views"
)

const approvalsSection = "approvals"

// approvalTab is one list of the approvals page.
type approvalTab struct {
	name, label string
	filter      service.ApprovalFilter
	empty       ui.Empty
}

// approvalTabs starts with the reader's inbox, if they are an approver of anything.
func approvalTabs(caller *service.Caller) []approvalTab {
	all := []approvalTab{
		{"inbox", "To decide", service.ApprovalFilter{ToDecide: []bool{true}},
			ui.Empty{Icon: "check", Title: "Nothing to decide", Text: "Requests that need your approval are listed here."}},
		{"mine", "My requests", service.ApprovalFilter{Mine: true},
			ui.Empty{Icon: "shield", Title: "You have made no requests", Text: "Submitting an action that needs approval makes one."}},
		{"ready", "Ready to run", service.ApprovalFilter{ReadyToCall: []bool{true}},
			ui.Empty{Icon: "play", Title: "Nothing is waiting for you", Text: "A request of yours is here once it is approved, until it starts."}},
		{"all", "All", service.ApprovalFilter{},
			ui.Empty{Icon: "shield", Title: "No requests yet", Text: "Submitting an action that needs approval makes one."}},
	}
	if !caller.Approvals().IsApprover() {
		return all[1:]
	}
	return all
}

func approvalTabLinks(c *request, current string) []ui.Link {
	var links []ui.Link
	for _, tab := range approvalTabs(c.caller) {
		links = append(links, ui.Link{Label: tab.label, URL: c.root + "/approvals?view=" + tab.name, Current: tab.name == current})
	}
	return append(links, ui.Link{Label: "Rules", URL: c.root + "/approvals/rules", Current: current == "rules"})
}

func approvalTitle(a *service.Approval) string {
	return words.Title(a.ActionLabel, a.Total, a.Noun, a.Nouns)
}

func approvalStatus(a *service.Approval) ui.Cell {
	switch {
	case a.State == models.Lapsed:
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
	l, err := readList(c.root+"/approvals", c.query, firstValues(c.query, "view"), nil, "-created_at")
	if err != nil {
		return err
	}
	tabs := approvalTabs(c.caller)
	name := cmp.Or(l.match.Get("view"), tabs[0].name)
	current := slices.IndexFunc(tabs, func(tab approvalTab) bool { return tab.name == name })
	if current < 0 {
		return service.ErrNotFound
	}
	found, err := c.caller.Approvals().List(tabs[current].filter, l.request)
	if err != nil {
		return err
	}
	page := ui.ListPage{Tabs: approvalTabLinks(c, name), Table: ui.Table{
		Headers: c.withTenantHeader("Request", "Status", "Run", "Asked by", "Asked", "Decided by"), Empty: tabs[current].empty,
		Pager: l.pager(found.Previous, found.Next, words.Count(len(found.Items), "request", "requests")+" on this page"),
	}}
	for _, a := range found.Items {
		var ran ui.Cell
		if a.Run != nil {
			ran = statusOf(a.Run)
		}
		page.Table.Rows = append(page.Table.Rows, c.withTenantCell(a.TenantName,
			ui.Cell{Text: approvalTitle(a), URL: c.approvalURL(a.ID)}, approvalStatus(a), ran, ui.Cell{Text: a.InitiatorName},
			ui.Cell{Text: c.when(a.CreatedAt, minuteLayout)}, ui.Cell{Text: a.ApproverName}))
	}
	if page.Frame, err = frameOf(c, "Approvals", approvalsSection); err != nil {
		return err
	}
	return c.render(http.StatusOK, views.TablePage(page))
}
