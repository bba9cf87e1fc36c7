package web

import (
	"cmp"
	"slices"

	"github.com/rundesk/rundesk/internal/catalog"
	"github.com/rundesk/rundesk/internal/fault"
	"github.com/rundesk/rundesk/views"
)

const (
	runsSection = "runs"
	// An admin reaches any further tenant by its address.
	switcherTenants = 200
)

// frame builds what surrounds a page. section names its entry in the navigation.
func (c *request) frame(title, section string, crumbs ...views.Link) (views.Frame, error) {
	places, err := c.places()
	return views.Frame{
		App: c.AppName, Title: title, Home: c.root, Place: c.placeName(c.portal, c.actor), Places: places,
		Nav: c.navigation(section), User: c.actor.Name, Email: c.actor.Email, Crumbs: crumbs, SignIn: c.signInURL(),
		Flash: views.Notice{
			Text: c.sessions.PopString(c.ctx, flashKey), Tone: c.sessions.PopString(c.ctx, flashToneKey),
		},
		UsedSelection: c.sessions.PopString(c.ctx, usedSelectionKey),
	}, err
}

func (c *request) navigation(section string) []views.Link {
	var links []views.Link
	for _, resource := range c.portal.Resources {
		if view, err := c.portal.View(c.actor, resource.Name); err == nil {
			links = append(links,
				views.Link{Label: resource.Label, URL: listURL(view), Icon: resource.Icon, Current: resource.Name == section})
		}
	}
	if c.portal.HasRuns {
		links = append(links, views.Link{Label: "Runs", URL: c.root + "/runs", Icon: "pulse", Current: section == runsSection})
	}
	return links
}

// places lists the portals, tenant by tenant, that the actor may enter.
func (c *request) places() ([]views.Link, error) {
	inTenants, err := c.accounts.InTenants(c.ctx, c.actor.ID, switcherTenants)
	outside := c.actor
	outside.TenantID, outside.TenantSlug, outside.TenantName, outside.Roles = "", "", "", nil
	var links []views.Link
	for _, actor := range append([]catalog.Actor{outside}, inTenants...) {
		for _, portal := range c.catalog.Portals {
			if root := portal.Root(actor.TenantSlug); portal.Admits(actor) {
				links = append(links, views.Link{Label: c.placeName(portal, actor), URL: root, Current: root == c.root})
			}
		}
	}
	return links, err
}

func (s *server) placeName(portal *catalog.Portal, actor catalog.Actor) string {
	// The first portal with tenants goes by the tenant's name alone.
	first := slices.IndexFunc(s.catalog.Portals, (*catalog.Portal).Tenanted)
	if portal.Tenanted() && s.catalog.Portals[first] != portal {
		return actor.TenantName + " · " + portal.Label
	}
	return cmp.Or(actor.TenantName, portal.Label)
}

var errNowhere = fault.New(fault.Forbidden, "Your account has not been given access to anything yet. Ask an admin for a role.")

func home(c *request) error {
	if err := c.identify(""); err != nil {
		return err
	}
	places, err := c.places()
	if len(places) == 0 {
		return cmp.Or(err, error(errNowhere))
	}
	return c.redirect(places[0].URL)
}

func portalHome(c *request) error {
	links := c.navigation("")
	if len(links) == 0 {
		return errNowhere
	}
	return c.redirect(links[0].URL)
}
