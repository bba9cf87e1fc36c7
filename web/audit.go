package web

import (
	"cmp"
	"net/http"
	"strings"
	"time"

	"github.com/rundesk/rundesk/internal/frontend/ui"
	"github.com/rundesk/rundesk/internal/input/forms"
	"github.com/rundesk/rundesk/internal/service"
	"github.com/rundesk/rundesk/internal/text/message"
	"github.com/rundesk/rundesk/models"
	"github.com/rundesk/rundesk/views"
)

const auditSection = "audit"

var auditEvents = []namedValue{
	{string(models.RunSubmitted), message.New("Submitted")},
	{string(models.RunEnded), message.New("Ended")},
	{string(models.RunCancelAsked), message.New("Cancel asked")},
	{string(models.RunPauseAsked), message.New("Pause asked")},
	{string(models.RunResumed), message.New("Resumed")},
	{string(models.RunRateLimited), message.New("Rate limit changed")},
	{string(models.RunResultRead), message.New("Result read")},
	{string(models.CallFailed), message.New("Rolled back")},
	{string(models.ApprovalRequested), message.New("Approval asked")},
	{string(models.ApprovalApproved), message.New("Approved")},
	{string(models.ApprovalTokenApproved), message.New("Approved for a token")},
	{string(models.ApprovalDenied), message.New("Denied")},
	{string(models.ApprovalWithdrawn), message.New("Withdrawn")},
	{string(models.ApprovalExpired), message.New("Request expired")},
	{string(models.RuleMade), message.New("Rule made")},
	{string(models.RuleRevoked), message.New("Rule revoked")},
	{string(models.RunFromOutside), message.New("Submitted outside the tenant")},
	{string(models.ScheduleMade), message.New("Schedule made")},
	{string(models.ScheduleChanged), message.New("Schedule changed")},
	{string(models.SchedulePaused), message.New("Schedule paused")},
	{string(models.ScheduleResumed), message.New("Schedule resumed")},
	{string(models.ScheduleRemoved), message.New("Schedule removed")},
	{string(models.ScheduleFailed), message.New("Schedule could not run")},
	{string(models.UserAdded), message.New("User added")},
	{string(models.UserRenamed), message.New("User renamed")},
	{string(models.UserRemoved), message.New("User removed")},
	{string(models.PasswordSet), message.New("Password set")},
	{string(models.AdminGranted), message.New("Admin made")},
	{string(models.AdminRevoked), message.New("Admin revoked")},
	{string(models.RoleGranted), message.New("Role given")},
	{string(models.RoleRevoked), message.New("Role revoked")},
	{string(models.TokenMade), message.New("Token made")},
	{string(models.TokenRevoked), message.New("Token revoked")},
	{string(models.AuditExported), message.New("Log exported")},
	{string(models.WebhookResent), message.New("Webhook sent again")},
}

func auditFilters(c *request) []menuFilter {
	var ended []forms.Choice
	for _, outcome := range []models.Outcome{"completed", models.CompletedWithErrors, "failed", "cancelled", "expired"} {
		ended = append(ended, c.outcomeChoice(outcome))
	}
	return []menuFilter{
		{"event", c.lang.Say("Event"), c.menuOf(auditEvents)}, {"action", c.lang.Say("Action"), actionChoices(c)}, {"origin", c.lang.Say("From"), c.menuOf(origins)}, {"outcome", c.lang.Say("Outcome"), ended},
	}
}

var auditPeriods = []namedValue{{"24h", message.New("Last day")}, {"168h", message.New("Last 7 days")}, {"720h", message.New("Last 30 days")}}

// readAuditList reads the address of the audit log, or of its export.
func readAuditList(c *request) (list, ui.Toolbar, service.AuditFilter, error) {
	menus := auditFilters(c)
	// Dates have taken its place, but links to it still work.
	if c.query.Get("within") != "" {
		menus = append(menus, menuFilter{"within", c.lang.Say("Time"), c.menuOf(auditPeriods)})
	}
	l, toolbar, err := readFilteredList(c.lang, c.root+"/audit", c.query, historySearchBox(c), menus, nil, "-id")
	if err != nil {
		return l, toolbar, service.AuditFilter{}, err
	}
	filter := service.AuditFilter{
		Search: l.match.Get("q"), Event: l.match.Get("event"), Action: l.match.Get("action"),
		Origin: l.match.Get("origin"), Outcome: l.match.Get("outcome"),
	}
	filter.Dates, err = readDates(c, l, &toolbar, c.lang.Say("When"))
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
		return showBadFilter(c, c.lang.Say("Audit log"), auditSection, toolbar, err)
	}
	found, err := log.List(filter, l.request)
	if err != nil {
		return showBadFilter(c, c.lang.Say("Audit log"), auditSection, toolbar, err)
	}
	listed := int64(len(found.Items))
	page := ui.ListPage{Toolbar: toolbar, Table: ui.Table{
		Headers: c.withTenantHeader(c.lang.Say("What"), c.lang.Say("Event"), c.lang.Say("Who"), c.lang.Say("When")), Empty: l.noMatch(message.New("entries")),
		Pager: l.pager(found.Previous, found.Next, c.lang.Plural(listed, "%s entry on this page", "%s entries on this page", message.Number(listed))),
	}}
	if len(l.match) == 0 {
		page.Table.Empty = ui.Empty{Icon: "file", Title: c.lang.Say("Nothing has been recorded yet"), Text: c.lang.Say("Every run, decision and cancel is recorded here.")}
	}
	sayHowFar(c.place, found.SearchedTo, &page.Table.Pager, &page.Table.Empty)
	for _, entry := range found.Items {
		page.Table.Rows = append(page.Table.Rows, auditRow(c, entry))
	}
	page.Actions = []ui.Link{
		{Label: c.lang.Say("Export CSV"), Icon: "download", URL: withQuery(l.path+"/export.csv", l.match)},
		{Label: c.lang.Say("Export XLSX"), Icon: "download", URL: withQuery(l.path+"/export.xlsx", l.match)},
	}
	if page.Frame, err = frameOf(c, c.lang.Say("Audit log"), auditSection); err != nil {
		return err
	}
	return c.render(http.StatusOK, views.TablePage(page))
}

func auditRow(c *request, e service.AuditEntry) []ui.Cell {
	what := ui.Cell{Text: c.lang.Text(e.Title), Note: c.lang.Text(e.Detail), Wrap: true}
	// A tenant's portal does not have the runs that were started outside it.
	if e.RunID != nil && (e.Event != models.RunFromOutside || !c.portal.HasTenants()) {
		what.URL = c.runURL(*e.RunID)
	}
	if e.ScheduleID != nil && c.Service.HasSchedules() && e.Event != models.ScheduleRemoved && e.Event != models.RunFromOutside {
		what.More = ui.Link{Label: c.lang.Say("See its schedule"), URL: c.scheduleURL(*e.ScheduleID)}
	}
	if e.ApprovalID != nil {
		what.More = ui.Link{Label: c.lang.Say("See its approval"), URL: c.approvalURL(*e.ApprovalID)}
	}
	if e.Event == models.RunEnded && e.Succeeded < e.Total {
		what.Note = strings.TrimSpace(c.lang.Say("%s applied.", message.Number(e.Succeeded)) + " " + what.Note)
	}
	event := ui.Cell{Text: cmp.Or(c.nameOf(auditEvents, string(e.Event)), string(e.Event))}
	if e.Event == models.RunEnded {
		event = c.badge(outcomes[e.Outcome])
	}
	if e.LeftAlone() > 0 {
		event, what.Note = c.completedLeaving(e.LeftAlone()), c.lang.Say("%s put back.", message.Number(e.Succeeded))
	}
	who := ui.Cell{Text: cmp.Or(c.person(e.ActorName), c.Name), Note: c.origin(e.Origin)}
	// An operator has no name but where they came from.
	if e.ActorID == "" && who.Note != "" {
		who = ui.Cell{Text: who.Note}
	}
	return c.withTenantCell(e.TenantName, what, event, who, ui.Cell{Text: c.when(e.At, dateLayout), Note: c.when(e.At, "15:04:05 MST")})
}
