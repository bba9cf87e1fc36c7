package web

import (
	"cmp"
	"slices"
	"strconv"

	"gorm.io/gorm"

	"github.com/rundesk/rundesk/internal/declared/catalog"
	"github.com/rundesk/rundesk/internal/frontend/ui"
	"github.com/rundesk/rundesk/internal/store/runstore"
	"github.com/rundesk/rundesk/internal/text/fault"
	"github.com/rundesk/rundesk/models"
)

const (
	runsSection = "runs"
	// An admin reaches any further tenant by its address.
	switcherTenants = 200
)

// frame builds what surrounds a page. section names its entry in the navigation.
func (c *request) frame(title, section string, crumbs ...ui.Link) (ui.Frame, error) {
	places, err := c.places()
	nav := append([]ui.Link{{Label: "Home", URL: c.root, Icon: "home", Current: section == homeSection}}, c.navigation(section)...)
	if err == nil {
		err = c.addCounts(nav)
	}
	return ui.Frame{
		App: c.AppName, Title: title, Home: c.root, Place: c.placeName(c.portal, c.actor), Places: places,
		Nav: nav, User: c.actor.Name, Email: c.actor.Email, Crumbs: crumbs, SignIn: c.signInURL(), SignOut: c.signOutURL(), Account: c.accountURL(),
		Flash: ui.Notice{
			Text: c.sessions.PopString(c.ctx, flashKey), Tone: c.sessions.PopString(c.ctx, flashToneKey),
		},
		UsedSelection: c.sessions.PopString(c.ctx, usedSelectionKey),
	}, err
}

func (c *request) navigation(section string) []ui.Link {
	var links []ui.Link
	for _, resource := range c.portal.Resources {
		if view, err := c.portal.View(c.actor, resource.Name); err == nil {
			links = append(links,
				ui.Link{Label: resource.Label, URL: listURL(view), Icon: resource.Icon, Current: resource.Name == section})
		}
	}
	if c.portal.HasRuns {
		links = append(links, ui.Link{Label: "Runs", URL: c.root + "/runs", Icon: "pulse", Current: section == runsSection})
	}
	if c.catalog.HasApprovals() {
		links = append(links, ui.Link{Label: "Approvals", URL: c.root + "/approvals", Icon: "shield", Current: section == approvalsSection})
	}
	if c.actor.Admin {
		links = append(links, ui.Link{Label: "Audit log", URL: c.root + "/audit", Icon: "file", Current: section == auditSection})
	}
	if c.actor.Admin && c.Identity == nil {
		links = append(links, ui.Link{Label: "Users", URL: c.usersURL(), Icon: "lock", Current: section == usersSection})
	}
	return links
}

// addCounts marks the navigation with what waits for the actor, in one query.
func (c *request) addCounts(nav []ui.Link) error {
	const most = 99
	some := func(query *gorm.DB) *gorm.DB { return query.Select("1").Limit(most + 1) }
	var waiting struct{ Runs, Approvals int }
	err := c.db.Raw("SELECT (SELECT count(*) FROM (?) AS unseen) AS runs, "+
		"(SELECT count(*) FROM (?) AS to_decide) + (SELECT count(*) FROM (?) AS ready) AS approvals",
		some(runstore.Unseen(c.visibleRuns().Model(&models.Run{}), c.actor.ID)),
		some(c.toDecide(c.db.Model(&models.Approval{}))), some(c.readyToRun(c.db.Model(&models.Approval{})))).Scan(&waiting).Error
	for i, link := range nav {
		n, meaning := 0, ""
		switch link.URL {
		case c.root + "/runs":
			n, meaning = waiting.Runs, "ended and not yet seen"
		case c.root + "/approvals":
			n, meaning = waiting.Approvals, "waiting for you"
		}
		if n > most {
			nav[i].Count, nav[i].CountMeans = strconv.Itoa(most)+"+", meaning
		} else if n > 0 {
			nav[i].Count, nav[i].CountMeans = strconv.Itoa(n), meaning
		}
	}
	return err
}

// places lists the portals, tenant by tenant, that the actor may enter.
func (c *request) places() ([]ui.Link, error) {
	inTenants, err := c.inTenants()
	outside := c.actor
	outside.TenantID, outside.TenantSlug, outside.TenantName, outside.Roles = "", "", "", nil
	// An application's own identity may give roles outside any tenant.
	if c.Identity != nil && err == nil {
		if outside, err = c.Identity.Actor(c.ctx, c.db, c.userID, ""); fault.Is(err, fault.Forbidden) {
			err = nil
		}
	}
	var links []ui.Link
	for _, actor := range append([]catalog.Actor{outside}, inTenants...) {
		for _, portal := range c.catalog.Portals {
			if root := portal.Root(actor.TenantSlug); portal.Admits(actor) {
				links = append(links, ui.Link{Label: c.placeName(portal, actor), URL: root, Current: root == c.root})
			}
		}
	}
	return links, err
}

func (c *request) inTenants() ([]catalog.Actor, error) {
	if c.Identity != nil {
		return c.Identity.InTenants(c.ctx, c.db, c.userID, switcherTenants)
	}
	return c.accounts.InTenants(c.ctx, c.userID, switcherTenants)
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
