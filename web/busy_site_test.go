package web_test

import (
	"context"
	"net/http"
	"path"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/rundesk/rundesk"
	ix "github.com/rundesk/rundesk/interactions"
	"github.com/rundesk/rundesk/internal/testkit/webtest"
	"github.com/rundesk/rundesk/web"
)

// busySite has something behind every route, all of it Acme's.
type busySite struct {
	*site
	routes []web.Route
	// The runs: an undoable edit with a failure, and an import with one.
	edit, imported, runFile string
	approval, approvalFile  string
	rule, schedule          string
}

func withRepeat(_ *helpDesk, c *rundesk.Config) { c.StaffSchedules = true }

func newBusySite(t *testing.T) *busySite {
	t.Helper()
	s, requester, manager := newGatedSite(t, withRename, withImport(ix.Continue), withContacts, withMail, withRepeat)
	b, v := &busySite{site: s.addContacts().work()}, s.signIn("staff")
	s.exec("UPDATE tickets SET status = 'stuck' WHERE id = 2")
	b.edit = path.Base(choose(v, "Rename", "1", "2").Submit(form("prefix", "private")).Follow().Ends("Completed with errors").Path)
	b.imported = path.Base(uploadSheet(v, "ticket,note\n2,private\n").Submit(nil).Follow().Ends("Completed with errors").Path)
	requester.ended(manager.post(requester.refund("3").pending()+"/approve", `{"remember":true}`).execution(), "completed")
	b.approval = path.Base(requester.callWithParts("call", callJSON("sign", `"input":{"key":"k"}`), "paper", "private").pending())
	b.rule = s.texts("SELECT id FROM rundesk.approval_rules")[0]
	b.runFile = s.texts("SELECT file_id FROM rundesk.run_files WHERE run_id = ?", b.imported)[0]
	b.approvalFile = s.texts("SELECT id FROM rundesk.files WHERE name = 'paper.bin'")[0]
	daily := form("prefix", "private", "_repeat.every", "daily", "_repeat.at", time.Now().UTC().Add(12*time.Hour).Format("15:04"))
	b.schedule = path.Base(v.Get(tickets+"?select=all").Press("Rename", nil).Follow().Submit(daily).Follow().Path)
	var err error
	if b.routes, err = web.RoutesOf(s.app.Handler()); err != nil {
		t.Fatal(err)
	}
	return b
}

var variable = regexp.MustCompile(`\{(\w+)[^}]*\}`)

// address fills in a route's variables with what exists.
func (b *busySite) address(template string) string {
	values := map[string]string{
		"tenant": "acme", "run": b.edit, "id": b.edit, "approval": b.approval, "rule": b.rule, "file": "base.css",
		"key": "1", "parent": "1", "action": "close", "user": "2", "format": "csv", "check": b.edit, "resource": "tickets",
	}
	switch has := func(part string) bool { return strings.Contains(template, part) }; {
	case has("/v1/resources/"):
		values["name"], values["id"] = "tickets", "1"
	case has("/approvals/"):
		values["id"], values["file"] = b.approval, b.approvalFile
	case has("/schedules/"):
		values["id"], values["schedule"] = b.schedule, b.schedule
	case has("/files/"), has("/failed-rows"):
		values["run"], values["file"] = b.imported, b.runFile
	case has("/contacts"):
		values["key"], values["action"] = path.Base(ada), "delete"
	case has("/runs/banner"):
		template += "?resource=tickets&since=1"
	}
	return variable.ReplaceAllStringFunc(template, func(match string) string { return values[variable.FindStringSubmatch(match)[1]] })
}

// pages returns each page that an admin can open by a route, and those forms that take a step to reach.
func (b *busySite) pages(admin *webtest.Visitor) (pages []*webtest.Page) {
	seen := map[string]bool{}
	for _, route := range b.routes {
		if route.Method != http.MethodGet || strings.HasPrefix(route.Template, "/inbox") {
			continue
		}
		page := admin.Get(b.address(route.Template))
		for page.Status == 303 {
			page = admin.Get(page.Location())
		}
		if page.Status == 200 && page.Find("main").Length() > 0 && !seen[page.Path] {
			pages, seen[page.Path] = append(pages, page), true
		}
	}
	return append(pages,
		admin.Get(ada).Click("Edit"), admin.Get(contacts).Click("Add contact"), choose(admin, "Rename", "4", "5"),
		admin.Get(tickets).Click("Import"), admin.Get(runs+"/"+b.imported), admin.Get("/t/acme/approvals?view=all"))
}

// nowhere is a Mailer that drops its mail.
type nowhere struct{}

func (nowhere) Send(context.Context, rundesk.Mail) error { return nil }

func withMail(_ *helpDesk, c *rundesk.Config) {
	c.Mailer, c.BaseURL = nowhere{}, "https://desk.example"
}
