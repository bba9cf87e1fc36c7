package web

import (
	"cmp"
	"slices"

	"github.com/rundesk/rundesk/internal/declared/catalog"
	"github.com/rundesk/rundesk/internal/declared/matching"
	"github.com/rundesk/rundesk/internal/frontend/ui"
	"github.com/rundesk/rundesk/internal/text/fault"
)

const runsSection = "runs"

// frameOf builds what surrounds a page. section names its entry in the navigation.
func frameOf(c *request, title, section string, crumbs ...ui.Link) (ui.Frame, error) {
	places, err := destinations(c)
	if err != nil {
		return ui.Frame{}, err
	}
	nav := append([]ui.Link{{Label: c.lang.Say("Home"), URL: c.root, Icon: "home", Current: section == homeSection}}, navigation(c, section)...)
	pulse, err := countInbox(c, nav)
	if err != nil {
		return ui.Frame{}, err
	}
	if !c.Service.Catalog.HasApprovals() {
		// A token can still ask for approval.
		nav = slices.DeleteFunc(nav, func(link ui.Link) bool { return link.URL == c.root+"/approvals" && link.Count == "" && !link.Current })
	}
	frame := ui.Frame{
		App: c.Name, Title: title, Home: c.root, Place: placeName(c, c.portal, c.actor), Places: places,
		Nav: nav, Pulse: pulse, User: c.actor.Name, Email: c.actor.Email, Crumbs: c.crumbsAsLeft(crumbs), SignIn: signInURL(c), SignOut: signOutURL(c),
		Search:        ui.Search{URL: c.searchURL(), Limit: matching.MaxSearch},
		Flash:         ui.Notice{Text: c.sessions.PopString(c.ctx, flashKey), Tone: c.sessions.PopString(c.ctx, flashToneKey)},
		UsedSelection: c.sessions.PopString(c.ctx, usedSelectionKey),
	}
	if c.Service.Identity() == nil || c.Service.HasMail() {
		frame.Account = c.accountURL()
	}
	return frame, nil
}

// navigation lists the parts of the portal that the reader can open.
func navigation(c *request, section string) []ui.Link {
	links := pageLinks(c, 0, section)
	for i, resource := range c.portal.Resources {
		if view, err := c.caller.Open(resource.Name); err == nil {
			links = append(links,
				ui.Link{Label: c.lang.Label(resource.Label), URL: listURL(view), Icon: resource.Icon, Current: resource.Name == section})
		}
		links = append(links, pageLinks(c, i+1, section)...)
	}
	if c.portal.HasRuns {
		links = append(links, ui.Link{Label: c.lang.Say("Runs"), URL: c.root + "/runs", Icon: "pulse", Current: section == runsSection})
	}
	if c.Service.HasSchedules() {
		links = append(links, ui.Link{Label: c.lang.Say("Schedules"), URL: c.schedulesURL(), Icon: "clock", Current: section == schedulesSection})
	}
	links = append(links, ui.Link{Label: c.lang.Say("Approvals"), URL: c.root + "/approvals", Icon: "shield", Current: section == approvalsSection})
	links = append(links, ui.Link{Label: c.lang.Say("Notices"), URL: c.noticesURL(), Icon: "bell", Current: section == noticesSection})
	if c.actor.Admin {
		links = append(links, ui.Link{Label: c.lang.Say("Audit log"), URL: c.root + "/audit", Icon: "file", Current: section == auditSection})
	}
	links = append(links, webhookLinks(c, section)...)
	if c.actor.Admin && c.Service.Identity() == nil {
		links = append(links, ui.Link{Label: c.lang.Say("Users"), URL: c.usersURL(), Icon: "lock", Current: section == usersSection})
	}
	return links
}

// destinations lists the portals, tenant by tenant, that the reader may enter.
func destinations(c *request) ([]ui.Link, error) {
	found, err := c.caller.Destinations()
	var links []ui.Link
	for _, to := range found {
		root := to.Portal.Root(to.Actor.TenantSlug)
		links = append(links, ui.Link{Label: placeName(c, to.Portal, to.Actor), URL: root, Current: root == c.root})
	}
	return links, err
}

// placeName names a portal in the switcher. The first portal with tenants goes by the tenant's name alone.
func placeName(c *request, portal *catalog.Portal, actor catalog.Actor) string {
	declared, label := c.Service.Catalog, c.lang.Label(portal.Label)
	first := slices.IndexFunc(declared.Portals, (*catalog.Portal).HasTenants)
	if portal.HasTenants() && declared.Portals[first] != portal {
		return actor.TenantName + " · " + label
	}
	return cmp.Or(actor.TenantName, label)
}

// home leads to the first portal that the reader may enter.
func home(c *request) error {
	if err := c.identify(""); err != nil {
		return err
	}
	places, err := destinations(c)
	if err != nil {
		return err
	}
	if len(places) == 0 {
		return fault.New(fault.Forbidden, "Your account has not been given access to anything yet. Ask an admin for a role.")
	}
	return c.redirect(places[0].URL)
}
