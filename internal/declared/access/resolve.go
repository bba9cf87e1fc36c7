package access

import (
	"cmp"
	"slices"
	"strings"

	"gorm.io/gorm"

	"github.com/rundesk/rundesk/internal/declared/catalog"
	"github.com/rundesk/rundesk/internal/text/fault"
)

// Reference names an action as a script does, with no page to say where it is.
type Reference struct {
	// Name is "orders.archive".
	Name string
	// Portal is optional. The default is the first that offers the action to the actor.
	Portal string
	// Parent is optional: "customers/7".
	Parent string
	// OneRecord prefers the action as it is offered on a record.
	OneRecord bool
}

// ErrNoAction is in the error for a name that is no action of any portal that the actor may enter.
var ErrNoAction = fault.New(fault.NotFound, "There is no such action.")

// Resolve finds an action for an actor, and asks whether they may run it.
func (auth *Authorizer) Resolve(db *gorm.DB, actor catalog.Actor, ref Reference) (*Grant, error) {
	resourceName, actionName, _ := strings.Cut(ref.Name, ".")
	placements := []catalog.Placement{catalog.InBulk, catalog.OnResource, catalog.OnRecord}
	if ref.OneRecord {
		placements = []catalog.Placement{catalog.OnRecord, catalog.InBulk, catalog.OnResource}
	}
	var refusal error
	for _, portal := range auth.Catalog.Portals {
		if !portal.Admits(actor) || ref.Portal != "" && ref.Portal != portal.Name {
			continue
		}
		for _, placement := range placements {
			action := portal.Resource(resourceName).Action(actionName, placement)
			if action == nil {
				continue
			}
			grant, err := grantIn(db, portal, actor, action, ref)
			if err == nil {
				return grant, nil
			}
			refusal = cmp.Or(refusal, err)
		}
	}
	return nil, cmp.Or(refusal, error(ErrNoAction))
}

// grantIn asks whether an actor may run the action that a reference names in one portal.
func grantIn(db *gorm.DB, portal *catalog.Portal, actor catalog.Actor, action *catalog.Action, ref Reference) (*Grant, error) {
	resourceName, _, _ := strings.Cut(ref.Name, ".")
	view, err := portal.View(actor, resourceName)
	if err != nil {
		return nil, err
	}
	if _, err := Allow(view, action); err != nil {
		return nil, err
	}
	if ref.Parent != "" {
		parent, key, _ := strings.Cut(ref.Parent, "/")
		if view, err = view.UnderParent(db, parent, key); err != nil {
			return nil, err
		}
	}
	return AllowHere(view, action)
}

// Declares reports whether any portal that a reference allows has its action, whoever may run it.
func (auth *Authorizer) Declares(ref Reference) bool {
	resourceName, actionName, _ := strings.Cut(ref.Name, ".")
	return slices.ContainsFunc(auth.Catalog.Portals, func(p *catalog.Portal) bool {
		resource := p.Resource(resourceName)
		return resource != nil && (ref.Portal == "" || ref.Portal == p.Name) &&
			slices.ContainsFunc(resource.Actions, func(a *catalog.Action) bool { return a.Name == actionName })
	})
}

// Offered lists the actions that an actor may run, one for each name, as Resolve would find them.
func (auth *Authorizer) Offered(actor catalog.Actor) []*Grant {
	var grants []*Grant
	seen := map[string]bool{}
	for _, portal := range auth.Catalog.Portals {
		for _, resource := range portal.Resources {
			view, err := portal.View(actor, resource.Name)
			if err != nil {
				continue
			}
			for _, placement := range []catalog.Placement{catalog.InBulk, catalog.OnResource, catalog.OnRecord} {
				for _, grant := range Grants(view, placement) {
					if name := grant.Name(); !seen[name] {
						seen[name] = true
						grants = append(grants, grant)
					}
				}
			}
		}
	}
	return grants
}

// Name is the action's full name: "orders.archive".
func (g *Grant) Name() string { return g.Resource.Name + "." + g.Action.Name }
