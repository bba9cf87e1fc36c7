package web

import (
	"cmp"
	"net/http"
	"strings"
	"time"

	"github.com/rundesk/rundesk/internal/frontend/ui"
	"github.com/rundesk/rundesk/internal/input/forms"
	"github.com/rundesk/rundesk/internal/service"
	"github.com/rundesk/rundesk/internal/text/words"
	"github.com/rundesk/rundesk/models"
	"github.com/rundesk/rundesk/views"
)

const auditSection = "audit"

var auditEvents = []forms.Choice{
	{Value: string(models.RunSubmitted), Label: "Submitted"},
	{Value: string(models.RunEnded), Label: "Ended"},
	{Value: string(models.RunCancelAsked), Label: "Cancel asked"},
	{Value: string(models.RunPauseAsked), Label: "Pause asked"},
	{Value: string(models.RunResumed), Label: "Resumed"},
	{Value: string(models.RunRateLimited), Label: "Rate limit changed"},
	{Value: string(models.RunResultRead), Label: "Result read"},
	{Value: string(models.CallFailed), Label: "Rolled back"},
	{Value: string(models.ApprovalRequested), Label: "Approval asked"},
	{Value: string(models.ApprovalApproved), Label: "Approved"},
	{Value: string(models.ApprovalDenied), Label: "Denied"},
	{Value: string(models.ApprovalWithdrawn), Label: "Withdrawn"},
	{Value: string(models.ApprovalExpired), Label: "Request expired"},
	{Value: string(models.RuleMade), Label: "Rule made"},
	{Value: string(models.RuleRevoked), Label: "Rule revoked"},
	{Value: string(models.RunFromOutside), Label: "Submitted outside the tenant"},
	{Value: string(models.UserAdded), Label: "User added"},
	{Value: string(models.UserRenamed), Label: "User renamed"},
	{Value: string(models.UserRemoved), Label: "User removed"},
	{Value: string(models.PasswordSet), Label: "Password set"},
	{Value: string(models.AdminGranted), Label: "Admin made"},
	{Value: string(models.AdminRevoked), Label: "Admin revoked"},
	{Value: string(models.RoleGranted), Label: "Role given"},
	{Value: string(models.RoleRevoked), Label: "Role revoked"},
	{Value: string(models.TokenMade), Label: "Token made"},
	{Value: string(models.TokenRevoked), Label: "Token revoked"},
	{Value: string(models.AuditExported), Label: "Log exported"},
}

func auditFilters(c *request) []menuFilter {
	var from, ended []forms.Choice
	for _, origin := range []string{"form", "json", "cli", "go", "rule"} {
		from = append(from, forms.Choice{Value: origin, Label: origins[origin]})
	}
	for _, outcome := range []models.Outcome{"completed", models.CompletedWithErrors, "failed", "cancelled", "expired"} {
		ended = append(ended, outcomeChoice(outcome))
	}
	return []menuFilter{
		{"event", "Event", auditEvents}, {"action", "Action", actionChoices(c)}, {"origin", "From", from}, {"outcome", "Outcome", ended},
	}
}

var auditPeriods = []forms.Choice{{Value: "24h", Label: "Last day"}, {Value: "168h", Label: "Last 7 days"}, {Value: "720h", Label: "Last 30 days"}}

// readAuditList reads the address of the audit log, or of its export.
func readAuditList(c *request) (list, ui.Toolbar, service.AuditFilter, error) {
	menus := auditFilters(c)
	// Dates have taken its place, but links to it still work.
	if c.query.Get("within") != "" {
		menus = append(menus, menuFilter{"within", "Time", auditPeriods})
	}
	l, toolbar, err := readFilteredList(c.root+"/audit", c.query, historySearchBox(c), menus, nil, "-id")
	if err != nil {
		return l, toolbar, service.AuditFilter{}, err
	}
	filter := service.AuditFilter{
		Search: l.match.Get("q"), Event: l.match.Get("event"), Action: l.match.Get("action"),
		Origin: l.match.Get("origin"), Outcome: l.match.Get("outcome"),
	}
	filter.Dates, err = readDates(c, l, &toolbar, "When")
	if within, _ := time.ParseDuration(l.match.Get("within")); within > 0 && time.Since(filter.Dates.From) > within {
		filter.Dates.From = time.Now().Add(-within)
	}
	return l, toolbar, filter, err
}

func showAudit(c *request) error {
	log, err := c.caller.AuditLog()
	if err != nil {
		return err
	}
	l, toolbar, filter, err := readAuditList(c)
	if err != nil {
		return showBadFilter(c, "Audit log", auditSection, toolbar, err)
	}
	found, err := log.List(filter, l.request)
	if err != nil {
		return showBadFilter(c, "Audit log", auditSection, toolbar, err)
	}
	page := ui.ListPage{Toolbar: toolbar, Table: ui.Table{
		Headers: c.withTenantHeader("What", "Event", "Who", "When"), Empty: l.noMatch("entries"),
		Pager: l.pager(found.Previous, found.Next, words.Count(len(found.Items), "entry", "entries")+" on this page"),
	}}
	if len(l.match) == 0 {
		page.Table.Empty = ui.Empty{Icon: "file", Title: "Nothing has been recorded yet", Text: "Every run, decision and cancel is recorded here."}
	}
	sayHowFar(c.place, found.SearchedTo, &page.Table.Pager, &page.Table.Empty)
	for _, entry := range found.Items {
		page.Table.Rows = append(page.Table.Rows, auditRow(c, entry))
	}
	page.Actions = []ui.Link{
		{Label: "Export CSV", Icon: "download", URL: withQuery(l.path+"/export.csv", l.match)},
		{Label: "Export XLSX", Icon: "download", URL: withQuery(l.path+"/export.xlsx", l.match)},
	}
	if page.Frame, err = frameOf(c, "Audit log", auditSection); err != nil {
		return err
	}
	return c.render(http.StatusOK, views.TablePage(page))
}

func auditRow(c *request, e service.AuditEntry) []ui.Cell {
	what := ui.Cell{Text: e.Title.String(), Note: e.Detail.String(), Wrap: true}
	// A tenant's portal does not have the runs that were started outside it.
	if e.RunID != nil && (e.Event != models.RunFromOutside || !c.portal.HasTenants()) {
		what.URL = c.runURL(*e.RunID)
	}
	if e.ApprovalID != nil {
		what.More = ui.Link{Label: "See its approval", URL: c.approvalURL(*e.ApprovalID)}
	}
	if e.Event == models.RunEnded && e.Succeeded < e.Total {
		what.Note = strings.TrimSpace(words.Number(e.Succeeded) + " applied. " + what.Note)
	}
	event := ui.Cell{Text: string(e.Event)}
	for _, choice := range auditEvents {
		if choice.Value == event.Text {
			event.Text = choice.Label
		}
	}
	if e.Event == models.RunEnded {
		event = outcomes[e.Outcome]
	}
	if e.LeftAlone() > 0 {
		event, what.Note = completedLeaving(e.LeftAlone()), words.Number(e.Succeeded)+" put back."
	}
	who := ui.Cell{Text: cmp.Or(e.ActorName, c.Name), Note: origins[e.Origin]}
	// An operator has no name but where they came from.
	if e.ActorID == "" && who.Note != "" {
		who = ui.Cell{Text: who.Note}
	}
	return c.withTenantCell(e.TenantName, what, event, who, ui.Cell{Text: c.when(e.At, dateLayout), Note: c.when(e.At, "15:04:05 MST")})
}
