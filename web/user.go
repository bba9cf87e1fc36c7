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
	admin := ui.Field{Name: "admin", Label: p.lang.Say("Admin"), Control: ui.Checkbox, Help: p.lang.Say("An admin enters every tenant, controls every run, and manages users.")}
	profile := []ui.Field{textField("name", p.lang.Say("Name"), user.Name, ""), admin}
	if user.Admin {
		profile[1].Value, page.Status = "true", ui.Cell{Text: p.lang.Say("Admin"), Tone: "info"}
	}
	if user.Admin && !user.IsMine() {
		profile = append(profile, endTokensField(p.lang.Say("If they stop being an admin, revoke their API tokens too")))
	}
	page.Panels = append(page.Panels, ui.Panel{
		ID: "profile", Title: p.lang.Say("Profile"), Text: p.lang.Say("Signs in as %s.", user.Email),
		Fields: profile, Submit: p.button(p.lang.Say("Save profile"), "profile"),
	}, tokens)
	if !user.IsMine() {
		remove := p.button(p.lang.Say("Remove %s", user.Name), "remove")
		remove.Danger = true
		page.Panels = append(page.Panels, ui.Panel{
			ID: "password", Title: p.lang.Say("Password"), Text: p.lang.Say("Makes a new password, shows it once, and signs them out everywhere."),
			Fields: []ui.Field{
				{Name: "sure", Label: p.lang.Say("I want their present password to stop working"), Control: ui.Checkbox, Required: true},
				endTokensField(p.lang.Say("Revoke their API tokens too")),
			},
			Hidden: newFormID(),
			Submit: p.button(p.lang.Say("Reset password"), "password"),
		}, ui.Panel{
			ID: "remove", Title: p.lang.Say("Remove"), Text: p.lang.Say("Ends their sessions and tokens, and fails their runs that have yet to end. Past runs and the audit log keep their name."),
			Fields: []ui.Field{{Name: "sure", Label: p.lang.Say("I want to remove this account for good"), Control: ui.Checkbox, Required: true}}, Submit: remove,
		})
	}
	if page.Frame, err = frameOf(p.request, user.Name, usersSection, ui.Link{Label: p.lang.Say("Users"), URL: p.usersURL()}); err != nil {
		return err
	}
	return showPanels(p.request, page, tried)
}

// tenantField is a menu, or a box for the slug where there are too many for one.
func (p userPage) tenantField(name string, choices []forms.Choice, chosen string) ui.Field {
	if len(choices) > service.MaxTenantsListed {
		return textField(name, p.lang.Say("Tenant"), chosen, p.lang.Say("Its name as in an address."))
	}
	return ui.Field{Name: name, Label: p.lang.Say("Tenant"), Control: ui.Menu, Plain: true, Options: options(choices, []string{chosen})}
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
		field := ui.Field{Name: "role", Label: p.lang.Say("Role"), Control: ui.Radios, Required: true}
		for _, role := range declared {
			field.Options = append(field.Options, ui.Option{Value: role.Name, Label: p.lang.Label(role.Name), Detail: p.lang.Label(role.Description)})
		}
		return field, nil
	}
	field := textField("role", p.lang.Say("Role"), "", "")
	inUse, err := p.accounts.CommonRoles()
	if len(inUse) > 0 {
		field.Help = p.lang.Say("In use: %s.", strings.Join(inUse, ", "))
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
		ID: "roles", Title: p.lang.Say("Roles"), Text: p.lang.Say("A user has one role in a tenant, so a new one replaces it. Revoking a role signs them out, and can revoke their API tokens for that tenant."),
		Headers: []ui.Header{{Label: p.lang.Say("Tenant")}, {Label: p.lang.Say("Role")}, {Label: p.lang.Say("Change"), Number: true}},
		Fields:  []ui.Field{p.tenantField("tenant", tenants, p.actor.TenantSlug), role},
		Submit:  p.button(p.lang.Say("Give role"), "grant"),
	}
	for _, held := range roles {
		panel.Rows = append(panel.Rows, ui.Removable{
			Cells:  []ui.Cell{{Text: held.TenantName}, {Text: p.lang.Label(held.Role)}},
			Remove: p.button(p.lang.Say("Revoke role"), "revoke"), Value: ui.Hidden{Name: "tenant", Value: held.Slug},
			Also: ui.Option{Value: endTokensName, Label: p.lang.Say("With its tokens"), Selected: true},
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
		ID: "tokens", Title: p.lang.Say("API tokens"), Text: p.lang.Say("A token acts as this user, with the roles that they have at the time. It cannot approve a request of whoever made it. Revoking it withdraws its open requests, and stops no run."),
		Headers: []ui.Header{{Label: p.lang.Say("For")}, {Label: p.lang.Say("Tenant")}, {Label: p.lang.Say("Made")}, {Label: p.lang.Say("Last used")}, {Label: p.lang.Say("Change"), Number: true}},
		Fields:  []ui.Field{textField("purpose", p.lang.Say("What it is for"), "", "")},
		Hidden:  newFormID(),
		Submit:  p.button(p.lang.Say("Make token"), "token"),
	}
	if len(tenants) > 0 {
		where := p.tenantField("within", append(tenants, forms.Choice{Label: p.lang.Say("None")}), p.actor.TenantSlug)
		where.Required = false
		panel.Fields = append(panel.Fields, where)
	}
	panel.Fields = append(panel.Fields, p.tokenLimitFields()...)
	tokens, err := p.accounts.Tokens(p.user.Email)
	for _, token := range tokens {
		lastUsed := p.lang.Say("Not seen")
		if token.LastUsedAt != nil {
			lastUsed = p.when(*token.LastUsedAt, minuteLayout)
		}
		panel.Rows = append(panel.Rows, ui.Removable{
			Cells:  []ui.Cell{{Text: token.Name}, {Text: token.Tenant}, {Text: p.when(token.CreatedAt, minuteLayout)}, {Text: lastUsed}},
			Remove: p.button(p.lang.Say("Revoke token"), "revoke-token"),
			Note:   p.tokenNote(token),
			Value:  ui.Hidden{Name: "token", Value: strconv.FormatInt(token.ID, 10)},
		})
	}
	return panel, err
}
