package web

import (
	"cmp"
	"net/http"
	"slices"

	"github.com/rundesk/rundesk/internal/frontend/ui"
	"github.com/rundesk/rundesk/internal/service"
	"github.com/rundesk/rundesk/internal/text/message"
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
func approvalTabs(c *request) ([]approvalTab, error) {
	all := []approvalTab{
		{"inbox", c.lang.Say("To decide"), service.ApprovalFilter{ToDecide: []bool{true}},
			ui.Empty{Icon: "check", Title: c.lang.Say("Nothing to decide"), Text: c.lang.Say("Requests that need your approval are listed here.")}},
		{"mine", c.lang.Say("My requests"), service.ApprovalFilter{Mine: true},
			ui.Empty{Icon: "shield", Title: c.lang.Say("You have made no requests"), Text: c.lang.Say("Submitting an action that needs approval makes one.")}},
		{"ready", c.lang.Say("Ready to run"), service.ApprovalFilter{ReadyToCall: []bool{true}},
			ui.Empty{Icon: "play", Title: c.lang.Say("Nothing is waiting for you"), Text: c.lang.Say("A request of yours is here once it is approved, until it starts.")}},
		{"all", c.lang.Say("All"), service.ApprovalFilter{},
			ui.Empty{Icon: "shield", Title: c.lang.Say("No requests yet"), Text: c.lang.Say("Submitting an action that needs approval makes one.")}},
	}
	isApprover, err := c.caller.Approvals().IsApprover()
	if !isApprover {
		return all[1:], err
	}
	return all, err
}

func approvalTabLinks(c *request, tabs []approvalTab, current string) []ui.Link {
	var links []ui.Link
	for _, tab := range tabs {
		links = append(links, ui.Link{Label: tab.label, URL: c.root + "/approvals?view=" + tab.name, Current: tab.name == current})
	}
	return append(links, ui.Link{Label: c.lang.Say("Rules"), URL: c.root + "/approvals/rules", Current: current == "rules"})
}

func (p place) approvalTitle(a *service.Approval) string {
	return p.lang.Text(message.Title(a.ActionLabel, a.Total, a.Noun, a.Nouns))
}

func (p place) approvalStatus(a *service.Approval) ui.Cell {
	switch {
	case a.State == models.Lapsed:
		return ui.Cell{Text: p.lang.Say("Expired"), Tone: "neutral"}
	case a.State == models.Undecided:
		return ui.Cell{Text: p.lang.Say("Waiting for approval"), Tone: "warn"}
	case a.ReadyToCall():
		return ui.Cell{Text: p.lang.Say("Ready to run"), Tone: "info"}
	case a.State == models.Approved:
		return ui.Cell{Text: p.lang.Say("Approved"), Tone: "good"}
	case a.State == models.Denied:
		return ui.Cell{Text: p.lang.Say("Denied"), Tone: "bad"}
	}
	return ui.Cell{Text: p.lang.Say("Withdrawn"), Tone: "neutral"}
}

func showApprovals(c *request) error {
	l, err := readList(c.lang, c.root+"/approvals", c.query, firstValues(c.query, "view"), nil, "-created_at")
	if err != nil {
		return err
	}
	tabs, err := approvalTabs(c)
	if err != nil {
		return err
	}
	name := cmp.Or(l.match.Get("view"), tabs[0].name)
	current := slices.IndexFunc(tabs, func(tab approvalTab) bool { return tab.name == name })
	if current < 0 {
		return service.ErrNotFound
	}
	found, err := c.caller.Approvals().List(tabs[current].filter, l.request)
	if err != nil {
		return err
	}
	listed := int64(len(found.Items))
	page := ui.ListPage{Tabs: approvalTabLinks(c, tabs, name), Table: ui.Table{
		Headers: c.withTenantHeader(c.lang.Say("Request"), c.lang.Say("Status"), c.lang.Say("Run"), c.lang.Say("Asked by"), c.lang.Say("Asked"), c.lang.Say("Decided by")), Empty: tabs[current].empty,
		Pager: l.pager(found.Previous, found.Next, c.lang.Plural(listed, "%s request on this page", "%s requests on this page", message.Number(listed))),
	}}
	for _, a := range found.Items {
		var ran ui.Cell
		if a.Run != nil {
			ran = c.statusOf(a.Run)
		}
		page.Table.Rows = append(page.Table.Rows, c.withTenantCell(a.TenantName,
			ui.Cell{Text: c.approvalTitle(a), URL: c.approvalURL(a.ID)}, c.approvalStatus(a), ran, ui.Cell{Text: a.InitiatorName},
			ui.Cell{Text: c.when(a.CreatedAt, minuteLayout)}, ui.Cell{Text: a.ApproverName}))
	}
	if page.Frame, err = frameOf(c, c.lang.Say("Approvals"), approvalsSection); err != nil {
		return err
	}
	return c.render(http.StatusOK, views.TablePage(page))
}
