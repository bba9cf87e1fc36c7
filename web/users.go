package web

import (
	"net/http"
	"strings"

	"github.com/rundesk/rundesk/internal/frontend/ui"
	"github.com/rundesk/rundesk/internal/input/forms"
	"github.com/rundesk/rundesk/internal/service"
	"github.com/rundesk/rundesk/internal/text/message"
	"github.com/rundesk/rundesk/internal/text/storable"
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
	byAccess := menuFilter{"access", c.lang.Say("Access"), []forms.Choice{{Value: "admin", Label: c.lang.Say("Admins")}}}
	if c.actor.TenantID != "" {
		byAccess.choices = append(byAccess.choices, forms.Choice{Value: "member", Label: c.lang.Say("With a role in %s", c.actor.TenantName)})
	}
	l, toolbar, err := readFilteredList(c.lang, c.usersURL(), c.query, searchBox{"q", c.lang.Say("Name or email address")}, []menuFilter{byAccess},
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
		Actions: []ui.Link{{Label: c.lang.Say("Add user"), Icon: "plus", URL: c.usersURL() + "/new"}}, Toolbar: toolbar,
		Table: ui.Table{
			Headers: []ui.Header{l.sortHeader(c.lang.Say("Email address"), "email"), l.sortHeader(c.lang.Say("Name"), "name"), {Label: c.lang.Say("Access")}},
			Empty:   l.noMatch(message.New("users")),
			Pager:   l.pager(found.Previous, found.Next, c.lang.Say("%s on this page", message.Count(len(found.Items), "user", "users"))),
		},
	}
	for _, user := range found.Items {
		var held []string
		if user.Admin {
			held = append(held, c.lang.Say("Admin"))
		}
		for _, role := range roles[user.ID] {
			held = append(held, c.lang.Say("%s in %s", message.Label(role.Role), role.TenantName))
		}
		page.Table.Rows = append(page.Table.Rows, []ui.Cell{
			{Text: user.Email, URL: c.userURL(user.ID)}, {Text: user.Name}, {Text: storable.Clean(strings.Join(held, ", "), 300), Wrap: true},
		})
	}
	if page.Frame, err = frameOf(c, c.lang.Say("Users"), usersSection); err != nil {
		return err
	}
	return c.render(http.StatusOK, views.TablePage(page))
}

func showNewUser(c *request, _ service.Accounts) error { return renderNewUser(c, attempt{}) }

func renderNewUser(c *request, tried attempt) (err error) {
	email := textField("email", c.lang.Say("Email address"), "", "")
	email.Type, email.Focus = "email", true
	page := ui.Settings{Panels: []ui.Panel{{
		ID: "new", Title: c.lang.Say("Who"), Text: c.lang.Say("The next page shows their first password, and lets you give them roles."),
		Fields: []ui.Field{email, textField("name", c.lang.Say("Name"), "", "")},
		Submit: ui.Link{Label: c.lang.Say("Add user"), URL: c.usersURL() + "/new", Current: true},
	}}}
	if page.Frame, err = frameOf(c, c.lang.Say("Add user"), usersSection, ui.Link{Label: c.lang.Say("Users"), URL: c.usersURL()}); err != nil {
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
	return userPage{c, accounts, user}.showSecret(passwordSecret(c.lang, password))
}
