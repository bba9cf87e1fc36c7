package web

import (
	"net/http"
	"strings"

	"github.com/rundesk/rundesk/internal/frontend/ui"
	"github.com/rundesk/rundesk/internal/input/forms"
	"github.com/rundesk/rundesk/internal/service"
	"github.com/rundesk/rundesk/internal/text/storable"
	"github.com/rundesk/rundesk/internal/text/words"
	"github.com/rundesk/rundesk/views"
)

// This file is the admins' list of users, and the form that adds one.

const usersSection = "-users"

// onAccounts serves a route for those who manage accounts.
func onAccounts(handle func(*request, service.Accounts) error) handler {
	return func(c *request) error {
		accounts, err := c.caller.Accounts()
		if err != nil {
			return err
		}
		return handle(c, accounts)
	}
}

func showUsers(c *request, accounts service.Accounts) error {
	byAccess := menuFilter{"access", "Access", []forms.Choice{{Value: "admin", Label: "Admins"}}}
	if c.actor.TenantID != "" {
		byAccess.choices = append(byAccess.choices, forms.Choice{Value: "member", Label: "With a role in " + c.actor.TenantName})
	}
	l, toolbar, err := readFilteredList(c.usersURL(), c.query, searchBox{"q", "Name or email address"}, []menuFilter{byAccess},
		[]string{"email", "name"}, "email")
	if err != nil {
		return err
	}
	found, err := accounts.List(service.AccountFilter{
		Search: l.match.Get("q"), Admins: l.match.Get("access") == "admin", Members: l.match.Get("access") == "member",
	}, l.request)
	if err != nil {
		return err
	}
	roles, err := accounts.Roles(found.Items...)
	if err != nil {
		return err
	}
	page := ui.ListPage{
		Actions: []ui.Link{{Label: "Add user", Icon: "plus", URL: c.usersURL() + "/new"}}, Toolbar: toolbar,
		Table: ui.Table{
			Headers: []ui.Header{l.sortHeader("Email address", "email"), l.sortHeader("Name", "name"), {Label: "Access"}},
			Empty:   l.noMatch("users"),
			Pager:   l.pager(found.Previous, found.Next, words.Count(len(found.Items), "user", "users")+" on this page"),
		},
	}
	for _, user := range found.Items {
		var held []string
		if user.Admin {
			held = append(held, "Admin")
		}
		for _, role := range roles[user.ID] {
			held = append(held, role.Role+" in "+role.TenantName)
		}
		page.Table.Rows = append(page.Table.Rows, []ui.Cell{
			{Text: user.Email, URL: c.userURL(user.ID)}, {Text: user.Name}, {Text: storable.Clean(strings.Join(held, ", "), 300), Wrap: true},
		})
	}
	if page.Frame, err = frameOf(c, "Users", usersSection); err != nil {
		return err
	}
	return c.render(http.StatusOK, views.TablePage(page))
}

func showNewUser(c *request, _ service.Accounts) error { return renderNewUser(c, attempt{}) }

func renderNewUser(c *request, tried attempt) (err error) {
	email := textField("email", "Email address", "", "")
	email.Type, email.Focus = "email", true
	page := ui.Settings{Panels: []ui.Panel{{
		ID: "new", Title: "Who", Text: "The next page shows their first password, and lets you give them roles.",
		Fields: []ui.Field{email, textField("name", "Name", "", "")},
		Submit: ui.Link{Label: "Add user", URL: c.usersURL() + "/new", Current: true},
	}}}
	if page.Frame, err = frameOf(c, "Add user", usersSection, ui.Link{Label: "Users", URL: c.usersURL()}); err != nil {
		return err
	}
	return showPanels(c, page, tried)
}

func addUser(c *request, accounts service.Accounts) error {
	typed, err := c.readForm(maxSmallForm)
	if err != nil {
		return err
	}
	password := service.NewPassword()
	user, err := accounts.Add(typed.Get("email"), strings.TrimSpace(typed.Get("name")), password)
	if belongsInForm(err) {
		return renderNewUser(c, attempt{panel: "new", typed: typed, problem: err})
	}
	if err != nil {
		return err
	}
	c.Log.Info("an admin changed an account", "admin", c.actor.Email, "user", user.Email, "change", "add")
	return userPage{c, accounts, user}.showSecret(passwordSecret(password))
}
