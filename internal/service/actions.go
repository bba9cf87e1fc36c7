package service

import (
	"errors"

	"github.com/rundesk/rundesk/internal/declared/access"
	"github.com/rundesk/rundesk/internal/declared/catalog"
	"github.com/rundesk/rundesk/internal/text/fault"
	"github.com/rundesk/rundesk/internal/text/storable"
)

// newForm makes every Form that can be submitted, so that a token's limits hold for all that is done with one.
func (c *Caller) newForm(grant *access.Grant) (*Form, error) {
	if err := c.checkMayRun(grant.Name()); err != nil {
		return nil, err
	}
	return &Form{Grant: grant, caller: c}, nil
}

// Actions returns the forms of the actions that the caller may run, one for each name, as FormNamed would find them.
func (c *Caller) Actions() []*Form {
	var offered []*Form
	for _, grant := range c.service.access.Offered(c.Actor) {
		if form, refusal := c.newForm(grant); refusal == nil {
			offered = append(offered, form)
		}
	}
	return offered
}

// FormNamed opens the form of an action as a script names it, if the caller may run it.
func (c *Caller) FormNamed(reference access.Reference) (*Form, error) {
	grant, err := c.service.access.Resolve(c.db, c.Actor, reference)
	if errors.Is(err, access.ErrNoAction) {
		return nil, fault.New(fault.NotFound, "There is no action %q.", storable.Clean(reference.Name, 130))
	}
	if err != nil {
		return nil, err
	}
	return c.newForm(grant)
}

// Form opens the form of a resource's action, in the first of the placements that has it, if the caller may run it.
func (rs Records) Form(name string, placements ...catalog.Placement) (*Form, error) {
	for _, placement := range placements {
		action := rs.view.Resource.Action(name, placement)
		if action == nil {
			continue
		}
		grant, err := access.AllowHere(rs.view, action)
		if err != nil {
			return nil, err
		}
		return rs.caller.newForm(grant)
	}
	return nil, ErrNotFound
}

// Actions lists the actions that the caller may run in a placement.
func (rs Records) Actions(placement catalog.Placement) []*catalog.Action {
	var actions []*catalog.Action
	for _, grant := range access.Grants(rs.view, placement) {
		if rs.view.Offers(grant.Action) {
			actions = append(actions, grant.Action)
		}
	}
	return actions
}

// ActionsOn lists, for each of some records as it is, the actions that the caller may run on it. It takes at most a query
// for each action, however many records there are.
func (rs Records) ActionsOn(records ...any) [][]*catalog.Action {
	actions := make([][]*catalog.Action, len(records))
	for _, grant := range access.Grants(rs.view, catalog.OnRecord) {
		if len(records) == 0 || !rs.view.Offers(grant.Action) {
			continue
		}
		// A rule that fails refuses, as one that panics does.
		refusalOf, err := grant.Refusals(rs.caller.db, rs.view.Resource.Table.KeysOf(records...))
		for i, record := range records {
			if err == nil && refusalOf(record) == nil {
				actions[i] = append(actions[i], grant.Action)
			}
		}
	}
	return actions
}
