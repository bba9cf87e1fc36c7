package web

import (
	"strconv"
	"strings"

	"github.com/rundesk/rundesk/internal/frontend/ui"
	"github.com/rundesk/rundesk/internal/input/forms"
	"github.com/rundesk/rundesk/internal/store/accounts"
)

// This file is a user's page, as admins see it.

func onUser(handle func(*request, accounts.User) error) handler {
	return forAdmins(func(c *request) error {
		user, err := c.accounts.UserByID(c.ctx, c.param("user"))
		if err != nil {
			return err
		}
		return handle(c, user)
	})
}

func showUser(c *request, user accounts.User) error { return c.renderUser(user, attempt{}) }

func (c *request) isSelf(user accounts.User) bool {
	return c.actor.ID == strconv.FormatInt(user.ID, 10)
}

func (c *request) renderUser(user accounts.User, tried attempt) error {
	post := func(label, step string) ui.Link { return ui.Link{Label: label, URL: c.userURL(user) + "/" + step} }
	roles, err := c.accounts.Roles(c.ctx, user.ID)
	if err != nil {
		return err
	}
	var page ui.Settings
	if c.catalog.HasTenants() {
		panel, err := c.rolesPanel(user, roles[user.ID])
		if err != nil {
			return err
		}
		page.Panels = append(page.Panels, panel)
	}
	tokens, err := c.tokensPanel(user, roles[user.ID])
	if err != nil {
		return err
	}
	admin := ui.Field{Name: "admin", Label: "Admin", Control: ui.Checkbox, Help: "An admin enters every tenant, controls every run, and manages users."}
	if user.Admin {
		admin.Value, page.Status = "true", ui.Cell{Text: "Admin", Tone: "info"}
	}
	page.Panels = append(page.Panels, ui.Panel{
		ID: "profile", Title: "Profile", Text: "Signs in as " + user.Email + ".",
		Fields: []ui.Field{textField("name", "Name", user.Name, ""), admin}, Submit: post("Save profile", "profile"),
	}, tokens)
	if !c.isSelf(user) {
		remove := post("Remove "+user.Name, "remove")
		remove.Danger = true
		page.Panels = append(page.Panels, ui.Panel{
			ID: "password", Title: "Password", Text: "Makes a new password, shows it once, and signs them out everywhere. Their API tokens work until they are revoked.",
			Submit: post("Reset password", "password"),
		}, ui.Panel{
			ID: "remove", Title: "Remove", Text: "Ends their sessions and tokens, and fails their runs that have yet to end. Past runs and the audit log keep their name.",
			Fields: []ui.Field{{Name: "sure", Label: "I want to remove this account for good", Control: ui.Checkbox, Required: true}}, Submit: remove,
		})
	}
	if page.Frame, err = c.frame(user.Name, usersSection, ui.Link{Label: "Users", URL: c.usersURL()}); err != nil {
		return err
	}
	return c.showPanels(page, tried)
}

// tenantField is a menu, or a box for the slug where there are too many for one.
func tenantField(name string, choices []forms.Choice, chosen string) ui.Field {
	if len(choices) > switcherTenants {
		return textField(name, "Tenant", chosen, "Its name as in an address.")
	}
	return ui.Field{Name: name, Label: "Tenant", Control: ui.Menu, Plain: true, Options: options(choices, []string{chosen})}
}

func (c *request) tenantChoices() ([]forms.Choice, error) {
	tenants, err := c.accounts.Tenants(c.ctx, switcherTenants+1)
	var choices []forms.Choice
	for _, tenant := range tenants {
		choices = append(choices, forms.Choice{Value: tenant.Slug, Label: tenant.Name})
	}
	return choices, err
}

func (c *request) rolesPanel(user accounts.User, roles []accounts.Role) (ui.Panel, error) {
	tenants, err := c.tenantChoices()
	if err != nil {
		return ui.Panel{}, err
	}
	inUse, err := c.accounts.RoleNames(c.ctx)
	role := textField("role", "Role", "", "")
	if len(inUse) > 0 {
		role.Help = "In use: " + strings.Join(inUse, ", ") + "."
	}
	panel := ui.Panel{
		ID: "roles", Title: "Roles", Text: "A user has one role in a tenant, so a new one replaces it. Revoking a role signs them out.",
		Headers: []ui.Header{{Label: "Tenant"}, {Label: "Role"}, {Label: "Change", Number: true}},
		Fields:  []ui.Field{tenantField("tenant", tenants, c.actor.TenantSlug), role},
		Submit:  ui.Link{Label: "Give role", URL: c.userURL(user) + "/grant"},
	}
	for _, held := range roles {
		panel.Rows = append(panel.Rows, ui.Removable{
			Cells:  []ui.Cell{{Text: held.TenantName}, {Text: held.Role}},
			Remove: ui.Link{Label: "Revoke role", URL: c.userURL(user) + "/revoke"}, Value: ui.Hidden{Name: "tenant", Value: held.Slug},
		})
	}
	return panel, err
}

func (c *request) tokensPanel(user accounts.User, roles []accounts.Role) (panel ui.Panel, err error) {
	var tenants []forms.Choice
	for _, held := range roles {
		tenants = append(tenants, forms.Choice{Value: held.Slug, Label: held.TenantName})
	}
	if user.Admin {
		if tenants, err = c.tenantChoices(); err != nil {
			return panel, err
		}
	}
	panel = ui.Panel{
		ID: "tokens", Title: "API tokens", Text: "A token acts as this user, with the roles that they have at the time.",
		Headers: []ui.Header{{Label: "For"}, {Label: "Tenant"}, {Label: "Made"}, {Label: "Change", Number: true}},
		Fields:  []ui.Field{textField("purpose", "What it is for", "", "")},
		Submit:  ui.Link{Label: "Make token", URL: c.userURL(user) + "/token"},
	}
	if len(tenants) > 0 {
		where := tenantField("within", append(tenants, forms.Choice{Label: "None"}), c.actor.TenantSlug)
		where.Required = false
		panel.Fields = append(panel.Fields, where)
	}
	tokens, err := c.accounts.Tokens(c.ctx, user.Email)
	for _, token := range tokens {
		panel.Rows = append(panel.Rows, ui.Removable{
			Cells:  []ui.Cell{{Text: token.Name}, {Text: token.Tenant}, {Text: c.when(token.CreatedAt, minuteLayout)}},
			Remove: ui.Link{Label: "Revoke token", URL: c.userURL(user) + "/revoke-token"},
			Value:  ui.Hidden{Name: "token", Value: strconv.FormatInt(token.ID, 10)},
		})
	}
	return panel, err
}
