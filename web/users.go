package web

import (
	"net/http"
	"strconv"
	"strings"

	"gorm.io/gorm"
	"gorm.io/gorm/clause"

	"github.com/rundesk/rundesk/internal/frontend/ui"
	"github.com/rundesk/rundesk/internal/input/forms"
	"github.com/rundesk/rundesk/internal/store/accounts"
	"github.com/rundesk/rundesk/internal/store/records"
	"github.com/rundesk/rundesk/internal/text/fault"
	"github.com/rundesk/rundesk/internal/text/storable"
	"github.com/rundesk/rundesk/internal/text/words"
	"github.com/rundesk/rundesk/views"
)

// This file is the admins' list of users, and the form that adds one.

const usersSection = "-users"

func (c *request) usersURL() string { return c.root + "/-/users" }

func (c *request) userURL(user accounts.User) string {
	return c.usersURL() + "/" + strconv.FormatInt(user.ID, 10)
}

func forAdmins(handle handler) handler {
	return func(c *request) error {
		if !c.actor.Admin {
			return fault.New(fault.Forbidden, "Users are managed by admins.")
		}
		return handle(c)
	}
}

func searchUsers(set records.Query, text string) records.Query {
	return set.Where(records.AnyOf([]clause.Expr{set.Table.Matches("email", text), set.Table.Matches("name", text)}))
}

func showUsers(c *request) error {
	access := listFilter{"access", "Access", []forms.Choice{{Value: "admin", Label: "Admins"}}, func(db *gorm.DB, value string) *gorm.DB {
		if value == "admin" {
			return db.Where("admin")
		}
		return db.Where("id IN (SELECT user_id FROM rundesk.memberships WHERE tenant_id = ?)", c.actor.TenantID)
	}}
	if c.actor.TenantID != "" {
		access.choices = append(access.choices, forms.Choice{Value: "member", Label: "With a role in " + c.actor.TenantName})
	}
	f, err := filtered(accounts.UserTable.All(c.db), c.usersURL(), c.query, []listFilter{access},
		search{"q", "Name or email address", searchUsers}, []string{"email", "name"}, "email")
	if err != nil {
		return err
	}
	found, err := f.set.Page(f.request)
	if err != nil {
		return err
	}
	var ids []int64
	for _, record := range found.Records {
		ids = append(ids, record.(*accounts.User).ID)
	}
	roles, err := c.accounts.Roles(c.ctx, ids...)
	if err != nil {
		return err
	}
	page := ui.ListPage{
		Actions: []ui.Link{{Label: "Add user", Icon: "plus", URL: c.usersURL() + "/new"}}, Toolbar: f.bar,
		Table: ui.Table{
			Headers: []ui.Header{f.sortHeader("Email address", "email"), f.sortHeader("Name", "name"), {Label: "Access"}},
			Empty:   f.noMatch("users"), Pager: f.pager(found, words.Count(len(ids), "user", "users")+" on this page"),
		},
	}
	for _, record := range found.Records {
		user, held := *record.(*accounts.User), []string{}
		if user.Admin {
			held = append(held, "Admin")
		}
		for _, role := range roles[user.ID] {
			held = append(held, role.Role+" in "+role.TenantName)
		}
		page.Table.Rows = append(page.Table.Rows, []ui.Cell{
			{Text: user.Email, URL: c.userURL(user)}, {Text: user.Name}, {Text: storable.Clean(strings.Join(held, ", "), 300), Wrap: true},
		})
	}
	if page.Frame, err = c.frame("Users", usersSection); err != nil {
		return err
	}
	return c.render(http.StatusOK, views.TablePage(page))
}

func showNewUser(c *request) error { return c.renderNewUser(attempt{}) }

func (c *request) renderNewUser(tried attempt) (err error) {
	email := textField("email", "Email address", "", "")
	email.Type = "email"
	page := ui.Settings{Panels: []ui.Panel{{
		ID: "new", Title: "Who", Text: "The next page shows their first password, and lets you give them roles.",
		Fields: []ui.Field{email, textField("name", "Name", "", "")},
		Submit: ui.Link{Label: "Add user", URL: c.usersURL() + "/new", Current: true},
	}}}
	if page.Frame, err = c.frame("Add user", usersSection, ui.Link{Label: "Users", URL: c.usersURL()}); err != nil {
		return err
	}
	return c.showPanels(page, tried)
}

func addUser(c *request) error {
	typed, err := c.readForm(maxSmallForm)
	if err != nil {
		return err
	}
	password := accounts.NewPassword()
	if err = c.accounts.AddUser(c.ctx, typed.Get("email"), strings.TrimSpace(typed.Get("name")), password); mendable(err) {
		return c.renderNewUser(attempt{panel: "new", typed: typed, problem: err})
	}
	if err != nil {
		return err
	}
	user, err := c.accounts.User(c.ctx, typed.Get("email"))
	if err != nil {
		return err
	}
	c.Log.Info("an admin changed an account", "admin", c.actor.Email, "user", user.Email, "change", "add")
	return c.renderUser(user, attempt{secret: passwordSecret(password)})
}

// Secrets go into the reply itself. A flash would leave them in the session's row.
func passwordSecret(password string) ui.Secret {
	return ui.Secret{Text: "Pass this password on to them. It is shown only now.", Value: password}
}
