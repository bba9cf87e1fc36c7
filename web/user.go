package web

import (
	"strconv"
	"strings"

	"github.com/rundesk/rundesk/internal/frontend/ui"
	"github.com/rundesk/rundesk/internal/input/forms"
	"github.com/rundesk/rundesk/internal/service"
)

// This file is a user's page, as admins see it.

// userPage is a request about one user, from an admin.
type userPage struct {
	*request
	accounts service.Accounts
	user     *service.Account
}

// onUser serves a route about the user that its path names.
func onUser(handle func(userPage) error) handler {
	return onAccounts(func(c *request, accounts service.Accounts) error {
		user, err := accounts.Get(c.Param("user"))
		if err != nil {
			return err
		}
		return handle(userPage{c, accounts, user})
	})
}

func showUser(p userPage) error { return p.show(attempt{secret: p.takeSecret()}) }

// button posts one of the userSteps.
func (p userPage) button(label, step string) ui.Link {
	return ui.Link{Label: label, URL: p.userURL(p.user.ID) + "/" + step}
}

func (p userPage) show(tried attempt) error {
	user := p.user
	roles, err := p.accounts.Roles(user)
	if err != nil {
		return err
	}
	var page ui.Settings
	if p.Service.Catalog.HasTenants() {
		panel, err := p.rolesPanel(roles[user.ID])
		if err != nil {
			return err
		}
		page.Panels = append(page.Panels, panel)
	}
	tokens, err := p.tokensPanel(roles[user.ID])
	if err != nil {
		return err
	}
	admin := ui.Field{Name: "admin", Label: "Admin", Control: ui.Checkbox, Help: "An admin enters every tenant, controls every run, and manages users."}
	profile := []ui.Field{textField("name", "Name", user.Name, ""), admin}
	if user.Admin {
		profile[1].Value, page.Status = "true", ui.Cell{Text: "Admin", Tone: "info"}
	}
	if user.Admin && !user.IsMine() {
		profile = append(profile, endTokensField("If they stop being an admin, revoke their API tokens too"))
	}
	page.Panels = append(page.Panels, ui.Panel{
		ID: "profile", Title: "Profile", Text: "Signs in as " + user.Email + ".",
		Fields: profile, Submit: p.button("Save profile", "profile"),
	}, tokens)
	if !user.IsMine() {
		remove := p.button("Remove "+user.Name, "remove")
		remove.Danger = true
		page.Panels = append(page.Panels, ui.Panel{
			ID: "password", Title: "Password", Text: "Makes a new password, shows it once, and signs them out everywhere.",
			Fields: []ui.Field{
				{Name: "sure", Label: "I want their present password to stop working", Control: ui.Checkbox, Required: true},
				endTokensField("Revoke their API tokens too"),
			},
			Hidden: newFormID(),
			Submit: p.button("Reset password", "password"),
		}, ui.Panel{
			ID: "remove", Title: "Remove", Text: "Ends their sessions and tokens, and fails their runs that have yet to end. Past runs and the audit log keep their name.",
			Fields: []ui.Field{{Name: "sure", Label: "I want to remove this account for good", Control: ui.Checkbox, Required: true}}, Submit: remove,
		})
	}
	if page.Frame, err = frameOf(p.request, user.Name, usersSection, ui.Link{Label: "Users", URL: p.usersURL()}); err != nil {
		return err
	}
	return showPanels(p.request, page, tried)
}

// tenantField is a menu, or a box for the slug where there are too many for one.
func tenantField(name string, choices []forms.Choice, chosen string) ui.Field {
	if len(choices) > service.MaxTenantsListed {
		return textField(name, "Tenant", chosen, "Its name as in an address.")
	}
	return ui.Field{Name: name, Label: "Tenant", Control: ui.Menu, Plain: true, Options: options(choices, []string{chosen})}
}

func (p userPage) tenantChoices() ([]forms.Choice, error) {
	tenants, err := p.accounts.Tenants(service.MaxTenantsListed + 1)
	var choices []forms.Choice
	for _, tenant := range tenants {
		choices = append(choices, forms.Choice{Value: tenant.Slug, Label: tenant.Name})
	}
	return choices, err
}

// roleField offers the declared roles. Where there are none, any name can be typed.
func (p userPage) roleField() (ui.Field, error) {
	if declared := p.accounts.DeclaredRoles(); declared != nil {
		field := ui.Field{Name: "role", Label: "Role", Control: ui.Radios, Required: true}
		for _, role := range declared {
			field.Options = append(field.Options, ui.Option{Value: role.Name, Label: role.Name, Detail: role.Description})
		}
		return field, nil
	}
	field := textField("role", "Role", "", "")
	inUse, err := p.accounts.CommonRoles()
	if len(inUse) > 0 {
		field.Help = "In use: " + strings.Join(inUse, ", ") + "."
	}
	return field, err
}

func (p userPage) rolesPanel(roles []service.Role) (ui.Panel, error) {
	tenants, err := p.tenantChoices()
	if err != nil {
		return ui.Panel{}, err
	}
	role, err := p.roleField()
	panel := ui.Panel{
		ID: "roles", Title: "Roles", Text: "A user has one role in a tenant, so a new one replaces it. Revoking a role signs them out, and can revoke their API tokens for that tenant.",
		Headers: []ui.Header{{Label: "Tenant"}, {Label: "Role"}, {Label: "Change", Number: true}},
		Fields:  []ui.Field{tenantField("tenant", tenants, p.actor.TenantSlug), role},
		Submit:  p.button("Give role", "grant"),
	}
	for _, held := range roles {
		panel.Rows = append(panel.Rows, ui.Removable{
			Cells:  []ui.Cell{{Text: held.TenantName}, {Text: held.Role}},
			Remove: p.button("Revoke role", "revoke"), Value: ui.Hidden{Name: "tenant", Value: held.Slug},
			Also: ui.Option{Value: endTokensName, Label: "With its tokens", Selected: true},
		})
	}
	return panel, err
}

func (p userPage) tokensPanel(roles []service.Role) (panel ui.Panel, err error) {
	var tenants []forms.Choice
	for _, held := range roles {
		tenants = append(tenants, forms.Choice{Value: held.Slug, Label: held.TenantName})
	}
	if p.user.Admin {
		if tenants, err = p.tenantChoices(); err != nil {
			return panel, err
		}
	}
	panel = ui.Panel{
		ID: "tokens", Title: "API tokens", Text: "A token acts as this user, with the roles that they have at the time. It cannot approve a request of whoever made it.",
		Headers: []ui.Header{{Label: "For"}, {Label: "Tenant"}, {Label: "Made"}, {Label: "Last used"}, {Label: "Change", Number: true}},
		Fields:  []ui.Field{textField("purpose", "What it is for", "", "")},
		Hidden:  newFormID(),
		Submit:  p.button("Make token", "token"),
	}
	if len(tenants) > 0 {
		where := tenantField("within", append(tenants, forms.Choice{Label: "None"}), p.actor.TenantSlug)
		where.Required = false
		panel.Fields = append(panel.Fields, where)
	}
	tokens, err := p.accounts.Tokens(p.user.Email)
	for _, token := range tokens {
		lastUsed := "Not seen"
		if token.LastUsedAt != nil {
			lastUsed = p.when(*token.LastUsedAt, minuteLayout)
		}
		panel.Rows = append(panel.Rows, ui.Removable{
			Cells:  []ui.Cell{{Text: token.Name}, {Text: token.Tenant}, {Text: p.when(token.CreatedAt, minuteLayout)}, {Text: lastUsed}},
			Remove: p.button("Revoke token", "revoke-token"),
			Value:  ui.Hidden{Name: "token", Value: strconv.FormatInt(token.ID, 10)},
		})
	}
	return panel, err
}
