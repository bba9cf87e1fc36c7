package web

import (
	"cmp"
	"net/http"
	"strings"
	"time"

	"github.com/google/uuid"
	"gorm.io/gorm"

	"github.com/rundesk/rundesk/internal/declared/access"
	"github.com/rundesk/rundesk/internal/frontend/ui"
	"github.com/rundesk/rundesk/internal/input/forms"
	"github.com/rundesk/rundesk/internal/store/records"
	"github.com/rundesk/rundesk/internal/store/runstore"
	"github.com/rundesk/rundesk/internal/text/fault"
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
	{Value: string(models.RunResultRead), Label: "Result read"},
	{Value: string(models.CallFailed), Label: "Rolled back"},
	{Value: string(models.ApprovalRequested), Label: "Approval asked"},
	{Value: string(models.ApprovalApproved), Label: "Approved"},
	{Value: string(models.ApprovalDenied), Label: "Denied"},
	{Value: string(models.ApprovalWithdrawn), Label: "Withdrawn"},
	{Value: string(models.ApprovalExpired), Label: "Request expired"},
	{Value: string(models.RuleMade), Label: "Rule made"},
	{Value: string(models.RuleRevoked), Label: "Rule revoked"},
}

func (c *request) auditFilters() []listFilter {
	var actions, from, ended []forms.Choice
	seen := map[string]bool{}
	for _, resource := range c.portal.Resources {
		for _, action := range resource.Actions {
			if name := resource.Name + "." + action.Name; !seen[name] {
				actions, seen[name] = append(actions, forms.Choice{Value: name, Label: resource.Label + ": " + action.Label}), true
			}
		}
	}
	for _, origin := range []string{"form", "json", "cli", "go", "rule"} {
		from = append(from, forms.Choice{Value: origin, Label: origins[origin]})
	}
	for _, outcome := range []models.Outcome{"completed", models.CompletedWithErrors, "failed", "cancelled", "expired"} {
		ended = append(ended, forms.Choice{Value: string(outcome), Label: outcomes[outcome].Text})
	}
	periods := []forms.Choice{{Value: "24h", Label: "Last day"}, {Value: "168h", Label: "Last 7 days"}, {Value: "720h", Label: "Last 30 days"}}
	return []listFilter{
		{"event", "Event", auditEvents, equals("event")},
		{"action", "Action", actions, equals("resource || '.' || action")},
		{"origin", "From", from, equals("origin")},
		{"outcome", "Outcome", ended, equals("outcome")},
		{"within", "Time", periods, func(db *gorm.DB, period string) *gorm.DB {
			span, _ := time.ParseDuration(period) // One of the choices.
			return db.Where("at > ?", time.Now().Add(-span))
		}},
	}
}

// searchAudit finds a run's or an approval's entries by its id, and otherwise a person's by name.
func searchAudit(set records.Query, text string) records.Query {
	if id, err := uuid.Parse(text); err == nil {
		return set.Where(gorm.Expr("(run_id = ? OR approval_id = ?)", id.String(), id.String()))
	}
	return set.Where(set.Table.Matches("actor_name", text))
}

func showAudit(c *request) error {
	if !c.actor.Admin {
		return fault.New(fault.Forbidden, "The audit log is for admins.")
	}
	set := runstore.AuditTable.All(c.db).Scope(func(db *gorm.DB) *gorm.DB { return access.InSight(db, c.actor) })
	f, err := filtered(set, c.root+"/audit", c.query, c.auditFilters(), search{"q", "Name, or a run's id", searchAudit}, nil, "-id")
	if err != nil {
		return err
	}
	found, err := f.set.Page(f.request)
	if err != nil {
		return err
	}
	page := ui.ListPage{Toolbar: f.bar, Table: ui.Table{
		Headers: c.withTenantHeader("What", "Event", "Who", "When"), Empty: f.noMatch("entries"),
		Pager: f.pager(found, words.Count(len(found.Records), "entry", "entries")+" on this page"),
	}}
	if len(f.match) == 0 {
		page.Table.Empty = ui.Empty{Icon: "file", Title: "Nothing has been recorded yet", Text: "Every run, decision and cancel is recorded here."}
	}
	for _, record := range found.Records {
		page.Table.Rows = append(page.Table.Rows, c.auditRow(record.(*models.AuditEntry)))
	}
	if page.Frame, err = c.frame("Audit log", auditSection); err != nil {
		return err
	}
	return c.render(http.StatusOK, views.TablePage(page))
}

func (c *request) auditRow(e *models.AuditEntry) []ui.Cell {
	what := ui.Cell{Text: e.Title, Note: e.Detail, Wrap: true}
	if e.RunID != nil {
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
	who := ui.Cell{Text: cmp.Or(e.ActorName, c.AppName), Note: origins[e.Origin]}
	return c.withTenantCell(e.TenantName, what, event, who, ui.Cell{Text: c.when(e.At, dateLayout), Note: c.when(e.At, "15:04:05 MST")})
}
